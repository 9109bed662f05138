"""What the runner asks of Docker and Podman, and what it refuses to, seen by a stand-in that records it."""

import base64
import json
import os
import re
import signal
from pathlib import Path

import pytest

from harness.cards import Cards, uuid
from harness.engines import StandInEngine, docker_action
from harness.hosts import AS_A_USER, with_mounts, with_nodes
from harness.project import Project
from harness.scenery import CONFIG, OUTSIDER, WRITER, job, run, say, uses, workflow
from harness.waiting import await_check, await_said, eventually

either_engine = pytest.mark.parametrize("engine", ["docker", "podman"], indirect=True)
CHECKOUT = uses("checkout")


@pytest.fixture
def engine(request, tmp_path):
    return StandInEngine(tmp_path / "engine", getattr(request, "param", "docker"))


@pytest.fixture
def local(tmp_path, paddock_binary, github, engine):
    """Runs one job with `paddock run`."""
    project = Project(tmp_path, github.git_url)
    project.environment |= engine.path()
    file = tmp_path / "runner/runner.yml"
    file.parent.mkdir()

    def run_job(*steps, allowed=None, folders=(), **keys):
        containers = {"engine": engine.name} | (allowed or {})
        file.write_text(json.dumps({"sandbox": "none", "folders": folders, "containers": containers}))
        return project.run_jobs(job("test", *steps, **keys), "--runner", str(file))

    run_job.project = project
    return run_job


@pytest.fixture
def start_host(server, start_runner, engine):
    def start(allowed=None, path=os.environ["PATH"], **changes):
        containers = {"engine": engine.name} | (allowed or {})
        return start_runner(server, environment=engine.path(path), containers=containers, **changes)

    return start


def brief(call):
    """Its arguments, less the mounts of Paddock's own programs and with no random name."""
    words = [word for word in call["arguments"] if not re.search("target=(/__paddock/|/usr/share/nodejs)", word)]
    text = re.sub(r"/[^ =,]*/jobs/[\w-]{8}", "JOB", re.sub(r"/[^ =,]*/containers/\w+", "KEEPER", " ".join(words)))
    return re.sub(r"ld-linux[^ ]*", "ld.so", re.sub(r"[0-9a-f]{24}", "ID", text))


@either_engine
def test_the_commands_for_a_container_and_a_service(local, engine):
    service = {"image": "nginx", "ports": ["80", "8080:81/udp"], "volumes": ["data:/d:ro"], "options": "-m 1g --rm"}
    contexts = "${{ job.services.web.ports[80] }} ${{ job.container.network == job.services.web.network }}"
    result = local(say(contexts), container="ghcr.io/o/i:1", services={"web": service, "unused": {"image": ""}})
    assert result.said() == ["49153 true"]
    podman = engine.name == "podman"
    create = (
        "create --label=paddock.job=ID --pull=never --no-healthcheck --stop-timeout=0 --cap-drop=MKNOD "
        "--cap-drop=NET_RAW --env=NVIDIA_VISIBLE_DEVICES=void --env=ASCEND_VISIBLE_DEVICES=void "
        "--log-driver=json-file --log-opt=max-size=20m"
    ) + " --http-proxy=false" * podman
    program = (
        "--entrypoint=/__paddock/paddock/ld.so sha256:1 --library-path /__paddock/paddock /__paddock/paddock/paddock "
        "--container-launch /__paddock/program.json"
    )
    ours = "--quiet --filter=label=paddock.job=ID"
    assert [brief(call) for call in engine.calls() if call["command"] not in ("container inspect", "run")] == [
        "version",
        f"network create --label=paddock.job=ID{' --opt=isolate=true' * podman} paddock-ID",
        "pull --quiet docker.io/library/nginx:latest",
        "image inspect docker.io/library/nginx:latest",
        "volume create --label=paddock.job=ID paddock-ID-data",
        f"{create} --name=paddock-ID-1 --network=paddock-ID --network-alias=web --memory=1g --publish=127.0.0.1::80 "
        f"--publish=127.0.0.1:8080:81/udp --mount=type=volume,source=paddock-ID-data,target=/d,readonly {program}",
        "start paddock-ID-1",
        "port paddock-ID-1",
        "pull --quiet ghcr.io/o/i:1",
        "image inspect ghcr.io/o/i:1",
        f"{create} --name=paddock-ID-2 --network=paddock-ID --mount=type=bind,source=JOB/job,target=JOB/job "
        "--mount=type=bind,source=JOB/packs,target=JOB/packs,readonly "
        "--mount=type=bind,source=KEEPER/scratch/w,target=/__w,readonly "
        f"--mount=type=bind,source=KEEPER/scratch/github,target=/github,readonly {program}",
        "start paddock-ID-2",
        "logs --tail=200 paddock-ID-1",
        f"ps --all {ours}",
        "rm --force --volumes paddock-ID-1 paddock-ID-2",
        f"network ls {ours}",
        "network rm paddock-ID",
        f"volume ls {ours}",
        "volume rm --force paddock-ID-data",
        f"images {ours}",
    ]


def test_a_job_without_containers_never_calls_the_engine(local, engine):
    assert local(say("plain")).said() == ["plain"]
    assert local(say("empty"), container="${{ '' }}").said() == ["empty"]
    assert engine.calls() == []


def test_a_containers_steps_have_its_variables_and_sh(local):
    container = {"image": "a", "env": {"A": "1", "B": "container"}, "options": "-e 'C=x y'"}
    steps = say("$A $B $C ${BASH:-sh} $HOME"), run(say("${BASH:+bash}"), shell="bash"), "exit 3"
    result = local(*steps, container=container, env={"B": "job"})
    assert (result.conclusion, result.said()) == ("failure", ["1 job x y sh /github/home", "bash"])


REFUSALS = [
    ({"image": "--privileged"}, "is not the name of an image"),
    ({"image": "oci-archive:/etc/x"}, "is not the name of an image"),
    ({"options": "--privileged"}, '"--privileged" is not allowed'),
    ({"options": "--net host"}, '"--network" is not allowed'),
    ({"options": "--ipc=host"}, "containers.options"),
    ({"options": "--device /dev/null"}, '"--device" is not allowed'),
    ({"options": "--mount type=bind,source=/,target=/h"}, '"--mount" is not allowed'),
    ({"options": "--env-file /etc/passwd"}, '"--env-file" is not allowed'),
    ({"options": "--user --privileged"}, "--user cannot be"),
    ({"options": "--ulimit rtprio=99"}, "--ulimit cannot be"),
    ({"options": "--health-interval soon"}, "must be a time"),
    ({"options": "--cpus '1"}, "quote is not closed"),
    ({"options": "-v /etc:/h"}, "not within the runner file's `folders`"),
    ({"volumes": ["../x:/h"]}, "must be like NAME:/path"),
    ({"volumes": ["a:/h,source=/"]}, "must be like NAME:/path"),
    ({"volumes": ["a:/x/../__paddock/y"]}, "cannot be mounted at /__paddock/y"),
    ({"ports": ["192.0.2.1:80:80"]}, "127.0.0.1 only"),
]


@pytest.mark.parametrize(("keys", "words"), REFUSALS)
def test_what_would_give_more_of_the_host_is_refused_before_anything_starts(local, engine, keys, words):
    result = local(say("ran"), container={"image": "a"} | keys, services={"db": {"image": "b"}})
    assert (result.conclusion, result.said(), engine.calls()) == ("failure", [], [])
    assert words in result.log


def test_the_runner_file_allows_options_and_limits_images(local, engine):
    allowed = {"options": ["--ipc=host", "--privileged"], "images": ["ghcr.io/o/*"], "pull": "missing"}
    options = "--ipc host --privileged --gpus all"
    assert local("true", container={"image": "ghcr.io/o/a", "options": options}, allowed=allowed).status == 0
    assert "readonly --ipc=host --privileged --entrypoint" in brief(engine.calls("create")[0])
    assert engine.calls("pull") == []
    assert "docker.io/o/a:latest is not among" in local("true", container="o/a", allowed=allowed).log
    assert "runs no containers" in local("true", container="a", allowed={"engine": "none"}).log


def test_a_pattern_for_registries_matches_no_path(local):
    allowed = {"images": ["*.example.org/*"]}
    assert "is not among" in local("true", container="other.org/a.example.org/b", allowed=allowed).log
    assert local("true", container="a.example.org/b/c", allowed=allowed).status == 0


def test_an_image_cannot_ask_for_the_runners_variables(local, engine):
    assert 'has the variable "*" with no value' in local("true", container="bare").log
    assert engine.calls("create") == []


def test_a_read_only_folder_within_a_writable_one_stays_so(tmp_path, local, engine):
    (models := tmp_path / "cache/models").mkdir(parents=True)
    folders = [{"path": str(models.parent), "writable": True}, str(models)]
    result = local("true", container={"image": "a", "volumes": [f"{models.parent}:/c"]}, folders=folders)
    assert ("holds the read-only folder" in result.log, engine.calls()) == (True, [])
    assert local("true", container={"image": "a", "volumes": [f"{models.parent}:/c:ro"]}, folders=folders).status == 0


def test_a_mount_whose_path_a_job_could_change_is_no_source(tmp_path, repo, start_host, engine):
    (disk := tmp_path / "cache/a/disk").mkdir(parents=True)
    cache = disk.parents[1]
    start_host(folders=[{"path": str(cache), "writable": True}], wrapper=with_mounts(f"mount -t tmpfs disk {disk}"))
    pull = repo.open_pull(
        WRITER, workflow(job("test", "true", container={"image": "a", "volumes": [f"{cache}:/c:ro"]}))
    )
    assert ("lies too deep" in await_check(pull, "test", "failure").text, engine.calls()) == (True, [])


def test_volumes_stay_within_the_shared_folders(tmp_path, local, engine):
    data, cache = tmp_path / "data", tmp_path / "cache"
    for folder in (data / "part", cache / "part"):
        folder.mkdir(parents=True)
        (folder.parent / "out").symlink_to("/etc")

    def mount(*volumes, folders=(str(data), {"path": str(cache), "writable": True})):
        return local("true", container={"image": "a", "volumes": volumes}, folders=folders)

    assert "not within" in mount(f"{data}/out:/a").log
    assert "not within" in mount(f"{cache}/out:/a").log
    assert "not within" in mount(f"{data}/../runner:/a").log
    assert "not within" in mount(f"{tmp_path}/runner/runner.yml:/a", folders=[str(tmp_path)]).log
    assert "only be mounted whole" in mount(f"{cache}/part:/a").log
    assert engine.calls() == []
    assert mount(f"{data}/part:/a:rw", f"{cache}:/b").status == 0
    assert mount(f"{tmp_path}:/all", folders=[str(tmp_path)]).status == 0
    first, second = map(brief, engine.calls("create"))
    assert f"source={data}/part,target=/a,readonly --mount=type=bind,source={cache},target=/b " in first
    assert "source=KEEPER/scratch/empty,target=/all/runner,readonly" in second


@either_engine
def test_a_fork_gets_less(tmp_path, repo, start_host, engine):
    (cache := tmp_path / "cache").mkdir()
    start_host({"options": ["--privileged"]}, folders=[{"path": str(cache), "writable": True}])
    jobs = job("mounts", say("ran"), container={"image": "a", "volumes": [f"{cache}:/c"]})
    jobs += job("option", "true", container={"image": "a", "options": "--privileged"})
    jobs += job("port", "true", services={"web": {"image": "a", "ports": ["443:443"]}})
    jobs += job("build", CHECKOUT, uses("./box"))
    repo.push(workflow(jobs) | docker_action("box", image="Dockerfile") | {CONFIG: "trust: everyone\n"})
    pull = repo.open_pull(OUTSIDER)
    assert await_said(repo, pull.head, "mounts") == ["ran"]
    for name, words in {"option": "in a fork's job", "port": "port 443", "build": "builds no Dockerfile"}.items():
        assert words in await_check(pull, name, "failure").text
    (created,), (pulled,) = engine.calls("create"), engine.calls("pull")
    assert f"source={cache},target=/c,readonly" in brief(created)
    nobody = {"https://index.docker.io/v1/": {"auth": base64.b64encode(b":none").decode()}}
    assert pulled["login"] == {"none.invalid": {}} | (nobody if engine.name == "podman" else {})


def test_secrets_reach_the_container_but_not_the_engine_or_the_log(server, repo, start_host, engine):
    runner = start_host()
    server.store(repo, "KEY", "hunter2-key")
    secret = "${{ secrets.KEY }}"
    service = {
        "image": "ghcr.io/o/db",
        "credentials": {"username": "me", "password": secret},
        "env": {"KEY": secret, "LD_PRELOAD": "/x.so"},
        "options": f'--health-cmd "test $KEY = {secret}" --health-interval 10ms',
    }
    step = uses("docker://tool", args=f'"{secret} b" c')
    pull = repo.open_pull(WRITER, workflow(job("test", step, services={"db": service})))
    assert await_said(repo, pull.head, "test") == ["*** b c"]
    assert not re.search("hunter2|/x.so", str([(call["arguments"], call["environment"]) for call in engine.calls()]))
    private, public = engine.calls("pull")
    assert base64.b64decode(private["login"]["ghcr.io"]["auth"]) == b"me:hunter2-key"
    assert "login" not in public
    assert list((runner.folder / "work/containers").iterdir()) == []


@pytest.mark.parametrize(
    ("engine", "kind", "options", "variable"),
    [
        ("docker", "gpu", [f'--gpus="device={uuid(1)},{uuid(2)}"'], "CUDA_VISIBLE_DEVICES"),
        ("podman", "gpu", [f"--device=nvidia.com/gpu={uuid(index)}" for index in (1, 2)], "CUDA_VISIBLE_DEVICES"),
        ("docker", "xpu", [f"--device=/dev/xpu{name}" for name in (1, 2, "ctrl")], "XPU_VISIBLE_DEVICES"),
        ("podman", "npu", [f"--device=/dev/davinci{name}" for name in (1, 2, "_manager")], "ASCEND_RT_VISIBLE_DEVICES"),
    ],
    indirect=["engine"],
)
def test_only_the_leased_cards_go_in(tmp_path, repo, start_host, engine, kind, options, variable):
    nodes = {"gpu": [], "xpu": ["xpuctrl", "xpu0", "xpu1", "xpu2"]}.get(kind)
    nodes = ["davinci_manager", "davinci0", "davinci1", "davinci2"] if nodes is None else nodes
    cards = Cards(tmp_path / "tools", **{kind: 3})
    devices = [{"kind": kind, "index": index} for index in (1, 2)]
    start_host(path=cards.environment["PATH"], devices=devices, wrapper=with_nodes(nodes))
    keys = {"container": {"image": "a", "options": "--gpus all"}, "services": {"db": {"image": "b"}}}
    steps = say(f"${variable} $PADDOCK_CARDS"), uses("docker://c")
    pull = repo.open_pull(WRITER, workflow(job("test", *steps, runs_on=f"{kind}:2", **keys)))
    numbers = f"{uuid(1)},{uuid(2)}" if kind == "gpu" else "0,1"
    assert await_said(repo, pull.head, "test") == [f"{numbers} 1,2", "default"]
    created = engine.calls("create")
    given = [[word for word in call["arguments"] if word.startswith(("--gpus", "--device"))] for call in created]
    assert given == [[], options, options]
    assert created[2]["program"]["environment"][variable] == numbers


def test_a_docker_action_has_inputs_arguments_state_and_stages(github, repo, start_host, engine):
    start_host(sandbox="none")
    script = 'echo "= $0 $1 $INPUT_WHO $OWN [$STATE_n]"; echo n=1 >> $GITHUB_STATE; echo out=2 >> $GITHUB_OUTPUT'
    action = docker_action(
        "box",
        {"who": {"default": "world"}},
        image="Dockerfile",
        args=["-c", script, "${{ inputs.who }} wide", ""],
        env={"OWN": "${{ inputs.who }}!"},
        **dict.fromkeys(("pre_entrypoint", "entrypoint", "post_entrypoint"), "sh"),
    )
    commit = repo.push(action | {"box/Dockerfile": "FROM a\n"})
    steps = say("first"), uses(f"{repo.full_name}/box@{commit}", id="box"), say("${{ steps.box.outputs.out }}")
    pull = repo.open_pull(WRITER, workflow(job("test", *steps)))
    line = "world wide  world world!"
    assert await_said(repo, pull.head, "test") == [f"{line} []", "first", f"{line} [1]", "2", f"{line} [1]"]
    assert [brief(call) for call in engine.calls("build")] == [
        "build --no-cache --force-rm --label=paddock.job=ID --tag=localhost/paddock-ID:1 "
        "--file=KEEPER/scratch/context/Dockerfile KEEPER/scratch/context"
    ]
    assert engine.things() == []


def test_a_build_follows_no_link_of_the_jobs(local, engine):
    local.project.write(docker_action("box", image="Dockerfile") | {"box/Dockerfile": "FROM a\n"})
    assert "is a link" in local(CHECKOUT, "ln -sf /etc/hostname box/Dockerfile", uses("./box")).log
    assert "no symbolic link on the way" in local(CHECKOUT, "ln -s box other", uses("./other")).log
    assert engine.calls("build") == []
    assert local(CHECKOUT, "ln -s /etc box/out", uses("./box")).status == 0
    assert engine.calls("build")[0]["context"] == {"action.yml": False, "Dockerfile": False, "out": True}


def test_an_unhealthy_service_fails_the_job_with_its_checks_words(local, engine):
    options = "--health-cmd 'echo not yet; exit 4' --health-interval 10ms --health-retries 2"
    result = local(say("ran"), services={"db": {"image": "a", "options": options}})
    assert (result.said(), len(engine.calls("exec")), engine.things()) == ([], 2, [])
    assert "the service db: it is unhealthy after 2 checks: exit code 4 not yet" in result.log


@pytest.mark.parametrize("command", ["version", "pull", "create", "start"])
def test_the_engines_own_words_are_on_the_check(repo, start_host, engine, command):
    engine.fail(command, "no luck today")
    start_host()
    check = await_check(repo.open_pull(WRITER, workflow(job("test", "true", container="a"))), "test", "failure")
    assert f"docker {command} failed: no luck today" in check.summary
    assert engine.things() == []


def test_a_missing_engine_is_named(local):
    local.project.environment["PATH"] = "/nowhere"
    assert "no podman or docker in its PATH" in local("true", container="a", allowed={"engine": "auto"}).log


def test_an_action_that_runs_out_of_time_is_removed_before_the_next_step(local, engine):
    slow = uses("docker://a", entrypoint="sleep", args="100") | {"timeout-minutes": 0.05}
    result = local(slow, run(say(f"$(ls {engine.folder}/made | grep -c container)"), if_="always()"))
    assert (result.conclusion, result.said()) == ("failure", ["0"])
    assert "ran past its timeout-minutes" in result.log


def test_a_runner_that_is_not_root_has_its_files_handed_back(repo, start_host, engine):
    start_host(wrapper=AS_A_USER)
    await_check(repo.open_pull(WRITER, workflow(job("test", uses("docker://a")))), "test", "success")
    (call,) = engine.calls("run")
    assert "--rm --network=none --user=0:0 --mount=type=bind,source=JOB/job,target=JOB/job --entrypoint" in brief(call)
    assert brief(call).endswith("--container-hand-back JOB/job /__paddock/owner")


@pytest.mark.parametrize("keeper_too", [False, True])
def test_a_killed_runner_leaves_nothing_and_touches_only_its_own(server, repo, start_host, engine, keeper_too):
    (engine.folder / "made/container other").write_text(json.dumps(["--label=paddock.job=another"]))
    runner = start_host()
    repo.open_pull(WRITER, workflow(job("test", "sleep 100", services={"db": {"image": "a", "volumes": ["v:/v"]}})))
    eventually(lambda: engine.calls("port"), "the service to start")
    mine = [thing for thing in engine.things() if "paddock" in thing]
    assert len(mine) == 3
    if keeper_too:
        children = Path(f"/proc/{runner.pid}/task/{runner.pid}/children").read_text().split()
        (keeper,) = (pid for pid in children if b"--container-keeper" in Path(f"/proc/{pid}/cmdline").read_bytes())
        runner.send_signal(signal.SIGSTOP)
        os.kill(int(keeper), signal.SIGKILL)
    runner.kill()
    if keeper_too:
        assert set(mine) < set(engine.things())
        runner.start()
        eventually(lambda: server.health()["runners"] and runner.output.count(" slots, ") == 2, "the runner to return")
    eventually(lambda: not set(mine) & set(engine.things()), "the job's things to go")
    assert "container other" in engine.things()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"container": {"options": "--init"}}, "image"),
        ({"container": {"image": "a", "ports": 80}}, "expected a list"),
        ({"container": {"image": "a", "command": "b"}}, "command"),
        ({"services": {"db": {"image": "a", "credentials": {"user": "b"}}}}, "username"),
    ],
)
def test_check_finds_mistakes_in_containers(local, keys, words):
    local.project.write(workflow(job("test", "true", **keys)))
    result = local.project.paddock("check")
    assert (result.returncode, words in result.stdout + result.stderr) == (1, True)
