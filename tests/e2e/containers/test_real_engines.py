"""Jobs in real containers, under Podman and Docker, from a sandboxed `paddock run`."""

import json
import os
import signal
import subprocess

import pytest

from harness.engines import DOCKER, RealEngine, docker_action
from harness.hosts import AS_A_USER
from harness.process import BINARY
from harness.project import LocalResult, Project
from harness.scenery import composite, javascript, job, run, say, uses, workflow
from harness.suites import step, totals
from harness.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(240)]

BASE = "localhost/base"
CHECKOUT = uses("checkout")


@pytest.fixture(scope="module", params=["podman", "docker"])
def engine(request, tmp_path_factory):
    if os.geteuid() != 0 or not DOCKER.exists():
        pytest.skip("real engines need root, and scripts/setup-containers")
    made = RealEngine(tmp_path_factory.mktemp(request.param), request.param)
    try:
        made.start()
        yield made
    finally:
        made.close()


class Host(Project):
    def __init__(self, folder, git_url, engine):
        super().__init__(folder, git_url)
        self.environment |= engine.environment
        self.engine, self.state, self.wrapper = engine, folder / "state", []
        self.file = folder / "runner/runner.yml"
        self.file.parent.mkdir()
        self.file.write_text(json.dumps({"folders": ["/usr"], "containers": {"engine": engine.name}}))

    def begin(self, *steps, **keys):
        self.write(workflow(job("test", *steps, **keys), on="push"))
        command = [*self.engine.inside, "env", "-C", self.folder, *self.wrapper, BINARY, "run", "--json"]
        command += ["--runner", self.file, "--git-url", self.git_url]
        return subprocess.Popen(command, env=self.environment, stdout=-1, stderr=-1, text=True, start_new_session=True)

    def run_steps(self, *steps, **keys):
        process = self.begin(*steps, **keys)
        output, log = process.communicate()
        return LocalResult(subprocess.CompletedProcess([], process.returncode, output, log))


@pytest.fixture
def host(tmp_path, paddock_binary, github, engine):
    """Every test also shows that nothing is left."""
    before = engine.things()
    made = Host(tmp_path, github.git_url, engine)
    yield made
    eventually(lambda: not list(made.state.rglob("work/containers/*")), "the keeper to end", 60)
    assert engine.things() == before


def test_every_kind_of_step_runs_in_the_container(host):
    script = "console.log('= node in ' + require('fs').readFileSync('/etc/image', 'utf8').trim())"
    host.write(javascript("js", {"main": script}) | composite("both", run(say("composite $FROM"), shell="sh")))
    result = host.run_steps(
        CHECKOUT,
        say("$(cat /etc/image) $FROM $OWN $(ls /github/workspace/js /__w/*/*/js | grep -c main.js)"),
        say("$(ls /run/*.sock /var/run/*.sock 2> /dev/null | wc -l) sockets"),
        'mkdir /tools; echo "echo = tool" > /tools/tool; chmod +x /tools/tool; echo /tools >> $GITHUB_PATH',
        "tool; echo KEPT=yes >> $GITHUB_ENV; test ${{ github.workspace }} = $PWD",
        uses("./js"),
        uses("./both"),
        uses("upload-artifact", path="/tools/tool"),
        uses("download-artifact", name="artifact", path="/back"),
        say("$KEPT $(ls /back)"),
        uses(f"docker://{BASE}", args='sh -c "echo beside > /github/workspace/note"'),
        say("$(cat note)"),
        container={"image": BASE, "env": {"OWN": "own"}, "options": "--shm-size 8m"},
    )
    expected = ["base image own 2", "0 sockets", "tool", "node in base", "composite image", "yes tool", "beside"]
    assert (result.conclusion, result.said()) == ("success", expected)


def test_cases_run_in_the_container_as_its_user(host):
    code = "import os\ndef test_in(): assert os.path.exists('/etc/image') and os.getuid() == 1234\n"
    host.write({"test_a.py": code + "def test_bad(): assert 0\n"})
    container = {"image": BASE, "volumes": ["/usr:/usr"], "options": "--user 1234"}
    result = host.run_steps(CHECKOUT, step("pytest", "python3 -m pytest", workers=2), container=container)
    assert totals(result) == {"ran": 2, "passed": 1, "failed": 1}


WEB = {
    "image": BASE,
    "env": {"PAGE": "two\nlines"},
    "command": """sh -c 'echo serving; sleep 1; echo "$PAGE" > /www/index.html; exec httpd -f -h /www'""",
    "ports": ["80"],
    "volumes": ["site:/www"],
    "options": '--health-cmd "wget -q -O- http://127.0.0.1/" --health-interval 300ms --health-retries 50',
}


def test_a_service_is_reached_by_name_from_a_container(host):
    steps = say("$(wget -q -O- http://web/ | tail -1) $(head -1 /site/index.html)")
    result = host.run_steps(steps, services={"web": WEB}, container={"image": BASE, "volumes": ["site:/site"]})
    assert (result.conclusion, result.said()) == ("success", ["lines two"])
    assert "serving\n" in result.log_of("test")


def test_a_service_is_reached_on_loopback_from_the_host(host):
    step = say("$(busybox wget -q -O- http://127.0.0.1:${{ job.services.web.ports[80] }}/ | head -1)")
    assert host.run_steps(step, services={"web": WEB}).said() == ["two"]


def test_a_service_that_ends_fails_the_job_with_its_log(host):
    result = host.run_steps(say("ran"), services={"web": WEB | {"command": "sh -c 'echo no config; exit 7'"}})
    assert (result.conclusion, result.said()) == ("failure", [])
    assert "ended with code 7" in result.log
    assert "no config" in result.log


def test_a_dockerfile_action_is_built_and_run(host):
    dockerfile = f'FROM {BASE}\nCOPY go /go\nRUN echo built > /made\nUSER 1234\nENTRYPOINT ["sh", "/go"]\n'
    script = 'echo "= $(cat /made) $1 $# $INPUT_TEXT $(ls)"; echo out=7 >> $GITHUB_OUTPUT; echo ::add-mask::built\n'
    action = docker_action("box", {"text": {}}, image="Dockerfile", args=["${{ inputs.text }}"])
    host.write(action | {"box/Dockerfile": dockerfile, "box/go": script})
    steps = CHECKOUT, uses("./box", id="box", text="a b"), say("${{ steps.box.outputs.out }} built")
    result = host.run_steps(*steps, uses(f"docker://{BASE}", entrypoint="sh", args='-c "exit 5"'))
    assert result.said() == ["built a b 1 a b box", "7 ***"]
    assert "exit code 5" in result.log


@pytest.mark.parametrize("last", ["true", "exit 1", "sleep 200"])
def test_no_stage_of_a_build_is_left_however_it_ends(host, last):
    dockerfile = f'FROM {BASE} AS one\nRUN touch /a\nfrom {BASE}\r\nCOPY --from=one /a /a\nRUN {last}\nCMD ["true"]\n'
    host.write(docker_action("box", image="Dockerfile") | {"box/Dockerfile": dockerfile})
    result = host.run_steps(CHECKOUT, uses("./box") | {"timeout-minutes": 0.3 if "sleep" in last else 3})
    assert (result.status, f"RUN {last}" in result.log) == (int(last != "true"), True)


def test_a_disk_within_a_read_only_volume_is_read_only_too(host, tmp_path):
    (disk := tmp_path / "data/a disk").mkdir(parents=True)
    subprocess.run([*host.engine.inside, "sh", "-ec", 'mount -t tmpfs disk "$0"; touch "$0/old"', disk], check=True)
    host.file.write_text(json.dumps({"folders": [str(disk.parent)], "containers": {"engine": host.engine.name}}))
    steps = "touch '/data/a disk/new' || true", say("$(ls /data/*)")
    assert host.run_steps(*steps, container={"image": BASE, "volumes": [f"{disk.parent}:/data"]}).said() == ["old"]


def test_a_missing_image_gives_the_engines_words(host):
    result = host.run_steps("true", container="localhost:1/absent")
    assert (result.conclusion, f"{host.engine.name} pull failed" in result.log) == ("failure", True)
    assert "connection refused" in result.log


def test_files_of_other_users_go_with_the_job(host):
    if host.engine.name == "podman":
        pytest.skip("only a daemon gives containers to a runner that is shut in a user namespace")
    host.wrapper = AS_A_USER
    result = host.run_steps("mkdir -m 700 own; touch own/file", container={"image": BASE, "options": "-u 1234"})
    assert (result.conclusion, list(host.state.rglob("work/jobs/*"))) == ("success", [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_a_job_that_is_cancelled_or_whose_runner_is_killed(host, number):
    steps = "echo wait$((1 + 1)); sleep 200", run(say("tidied"), if_="always()")
    process = host.begin(*steps, services={"web": WEB}, container=BASE)
    assert any("wait2" in line for line in process.stderr)
    assert len(host.engine.ask("ps", "-q")) == 2
    os.killpg(process.pid, number)
    assert ("= tidied" in process.communicate()[1]) == (number == signal.SIGINT)
