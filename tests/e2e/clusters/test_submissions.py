"""Cluster runners, before stand-ins for the engines' programs."""

import contextlib
import json
import signal

import pytest

from harness.api import sign_in
from harness.cluster_standin import StandInEngine, token_of
from harness.process import run_paddock
from harness.scenery import CONFIG, OUTSIDER, WRITER, job, run, say, uses, workflow
from harness.suites import PYTHON, step
from harness.waiting import await_check, await_said, await_summary, eventually

slurm_only = pytest.mark.parametrize("engine", ["slurm"], indirect=True)
kubernetes_only = pytest.mark.parametrize("engine", ["kubernetes"], indirect=True)
CARDS = say("$PADDOCK_DEVICE $PADDOCK_CARDS [$CUDA_VISIBLE_DEVICES]")


@pytest.fixture(params=["slurm", "kubernetes"])
def engine(request, tmp_path):
    with contextlib.closing(StandInEngine(tmp_path / "engine", request.param)) as made:
        yield made


def open_job(repo, *steps, runs_on="gpu", **keys):
    return repo.open_pull(WRITER, workflow(job("test", *steps or ["true"], runs_on=runs_on, **keys)))


def count_submissions(engine):
    return len(engine.calls("create")) / (2 if engine.name == "Kubernetes" else 1)  # A Job, and its Secret.


@pytest.mark.parametrize("sandbox", ["none", "bubblewrap"])
def test_a_job_waits_with_the_engines_reason_and_runs_on_its_cards(server, repo, engine, start_cluster, sandbox):
    start_cluster(sandbox=sandbox)
    pull = open_job(repo, CARDS, say("${PADDOCK_ORDER:-no order}"), runs_on="gpu:2")
    submitted = engine.await_job()
    check = await_summary(pull, "test", "Resources")
    assert (check.state, check.title) == ("queued", f"Waiting in {engine.name}")
    engine.set_state(submitted, "waiting", "Priority")
    await_summary(pull, "test", "Priority")

    node = engine.start(submitted, CUDA_VISIBLE_DEVICES="GPU-b,GPU-a", SLURM_JOB_GPUS="5,6")
    assert await_said(repo, pull.head, "test") == ["gpu 5,6 [GPU-b,GPU-a]", "no order"]
    assert "on `runner-1/node1` with `gpu 5, gpu 6`" in pull.checks["test"].summary
    assert (node.wait(20), list((engine.folder / "work").iterdir())) == (0, [])
    assert list(server.roster()) == ["runner-1"]


@slurm_only
def test_a_job_with_a_container_is_left_to_a_host(repo, engine, start_cluster):
    start_cluster()
    check = await_summary(open_job(repo, runs_on="cpu", container="localhost/base"), "test", "containers, cpu")
    assert check.title == "No known runner can take this job"


@slurm_only
def test_the_fleet_shows_a_clusters_waiting_and_running_jobs(server, github, repo, engine, start_cluster, gates):
    start_cluster()
    pull = open_job(repo, gates.step("test"))
    await_summary(pull, "test", "Resources")
    client = sign_in(server, github, WRITER)
    assert client.get("fleet")["queue"][0]["waits_for"].endswith("is PENDING: Resources")
    engine.start(engine.await_job())
    gates.await_starts("test")
    assert [[job["name"] for job in runner["jobs"]] for runner in client.get("fleet")["runners"]] == [["test"]]


@slurm_only
def test_each_test_worker_gets_one_of_the_engines_cards(repo, engine, start_cluster, tmp_path):
    start_cluster()
    source = f"""import os, pathlib, time, pytest
@pytest.mark.parametrize("n", range(2))
def test(n):
    seen = pathlib.Path("{tmp_path}")
    (seen / ("card " + os.environ["PADDOCK_CARDS"] + " " + os.environ["CUDA_VISIBLE_DEVICES"])).touch()
    while len(list(seen.glob("card *"))) < 2:
        time.sleep(0.02)
"""
    steps = uses("checkout"), step("pytest", f"{PYTHON} -m pytest -p no:xdist", workers=2)
    pull = repo.open_pull(WRITER, {"test_cards.py": source} | workflow(job("test", *steps, runs_on="gpu:2")))
    engine.start(engine.await_job(), CUDA_VISIBLE_DEVICES="0,1", SLURM_JOB_GPUS="4,7")
    await_check(pull, "test", "success")
    assert sorted(file.name for file in tmp_path.glob("card *")) == ["card 4 0", "card 7 1"]


@slurm_only
def test_a_cpu_job_asks_for_no_card_and_sees_none(repo, engine, start_cluster):
    start_cluster()
    pull = open_job(repo, CARDS, runs_on="cpu")
    submitted = engine.await_job()
    engine.start(submitted, CUDA_VISIBLE_DEVICES="0")
    assert await_said(repo, pull.head, "test") == ["cpu  []"]
    assert not any(word.startswith("--gres") for word in submitted["arguments"])


@slurm_only
def test_the_timeout_starts_with_the_job(repo, engine, start_cluster):
    start_cluster()
    pull = open_job(repo, timeout_minutes=0.05)
    submitted = engine.await_job()
    engine.await_polls(12)
    engine.start(submitted)
    await_check(pull, "test", "success")


def test_a_token_lets_in_one_process_and_is_written_nowhere(server, repo, engine, start_cluster, gates):
    runner = start_cluster()
    pull = open_job(repo, gates.step("test"))
    submitted = engine.await_job()
    engine.start(submitted)
    gates.await_starts("test")
    assert engine.start(submitted).wait(20) == 2
    server.crash_and_restart()
    assert engine.start(submitted).wait(20) == 2
    gates.open("test")
    assert (await_check(pull, "test", "success").summary[:10], gates.starts("test")) == ("Attempt 1 ", 1)
    assert engine.start(submitted).wait(20) == 2

    log = (engine.folder / "node.log").read_text()
    assert log.count("this token has been used") == 3
    shown = json.dumps([engine.calls(), submitted.get("manifest")]) + server.output + runner.output + log
    assert token_of(submitted).encode() not in shown.encode() + server.stored_bytes()
    assert list(server.roster()) == ["runner-1"]


def test_cancelling_removes_a_waiting_job_and_spends_its_token(server, repo, engine, start_cluster):
    start_cluster()
    pull = open_job(repo)
    submitted = engine.await_job()
    server.ask(pull, "/cancel")
    engine.await_removal(submitted)
    assert (engine.start(submitted).wait(20), pull.checks["test"].state) == (2, "cancelled")


@slurm_only
def test_cancelling_a_running_job_lets_it_wind_up(server, repo, engine, start_cluster, gates):
    start_cluster()
    pull = open_job(repo, gates.step("test"), run(gates.step("always"), if_="always()"))
    node = engine.start(engine.await_job())
    gates.await_starts("test")
    server.ask(pull, "/cancel")
    gates.await_starts("always")
    gates.open("always")
    assert (node.wait(20), await_check(pull, "test", "cancelled").state) == (0, "cancelled")


def test_a_preempted_job_runs_again_as_no_fault_of_the_change(repo, engine, start_cluster, gates):
    start_cluster()
    pull = open_job(repo, gates.step("test"))
    first = engine.await_job()
    node = engine.start(first)
    gates.await_starts("test")
    node.send_signal(signal.SIGTERM)
    node.wait(20)
    engine.set_state(first, "ended", "Preempting")
    engine.start(engine.await_job(first))
    gates.open("test")
    summary = await_check(pull, "test", "success").summary
    assert ("no fault of this change" in summary, "Preempting" in summary) == (True, True)
    assert gates.waiting("test") == 0


def test_a_refused_job_shows_the_engines_words_and_is_tried_again(repo, engine, start_cluster):
    start_cluster()
    engine.refuse("create", "error: Invalid account @everyone")
    pull = open_job(repo)
    assert await_summary(pull, "test", "Invalid account").state == "queued"
    engine.accept("create")
    engine.start(engine.await_job())
    assert await_check(pull, "test", "success").summary.startswith("Attempt 1 ")


@slurm_only
def test_a_refused_job_goes_to_a_host_that_has_room(server, repo, engine, start_cluster, start_runner):
    start_cluster()
    engine.refuse("create", "Requested node configuration is not available")
    pull = open_job(repo, say("$RUNNER_NAME"))
    await_summary(pull, "test", "is not available")
    start_runner(server, devices=[{"kind": "gpu", "index": 0}])
    assert await_said(repo, pull.head, "test") == ["runner-2"]


def test_a_missing_engine_is_named_and_loses_no_job(repo, engine, start_cluster):
    engine.uninstall()
    start_cluster()
    pull = open_job(repo)
    assert await_summary(pull, "test", "in PATH").state == "queued"
    engine.install()
    engine.start(engine.await_job())
    await_check(pull, "test", "success")


def test_the_doctor_asks_the_engine(engine, start_cluster):
    runner = start_cluster()
    command = ["doctor", "--runner", runner.folder / "runner.yml"]
    assert f"{engine.name} answers" in run_paddock(command, runner.folder, engine.environment).stdout
    engine.refuse("get", "Access denied")
    result = run_paddock(command, runner.folder, engine.environment)
    assert (result.returncode, "Access denied" in result.stdout) == (1, True)


@slurm_only
def test_a_failing_query_ends_no_job(server, repo, engine, start_cluster):
    start_cluster()
    pull = open_job(repo)
    submitted = engine.await_job()
    engine.refuse("get", "Unable to contact slurm controller")
    engine.await_polls()
    assert "Unable to contact" in server.runners_command().stdout
    engine.start(submitted)
    await_check(pull, "test", "success")
    assert len(engine.calls("create")) == 1


@slurm_only
def test_a_node_whose_sandbox_cannot_start_says_so_and_runs_nothing(repo, engine, start_cluster):
    start_cluster(sandbox="bubblewrap")
    pull = open_job(repo)
    submitted = engine.await_job()
    assert engine.start(submitted, PATH="/nowhere").wait(20) == 2
    engine.set_state(submitted, "ended", "NonZeroExitCode")
    assert await_summary(pull, "test", "On node1: the sandbox cannot start").state == "queued"


def test_restarts_keep_wanted_jobs_and_remove_only_our_own_orphans(server, repo, engine, start_cluster):
    other = start_cluster(group="other", slots=1)
    repo.open_pull(WRITER, workflow(job("test", "true", runs_on="{group: other}")))
    strangers = engine.await_job()
    runner = start_cluster()
    other.stop()
    kept = open_job(repo)
    wanted = engine.await_job(strangers)
    cancelled = open_job(repo)
    orphan = engine.await_job(strangers, wanted)
    runner.kill()
    server.ask(cancelled, "/cancel")
    server.crash_and_restart()
    runner.start()
    engine.await_removal(orphan)
    engine.await_polls()
    assert engine.ids() == {strangers["id"], wanted["id"]}
    engine.start(wanted)
    assert (await_check(kept, "test", "success").summary[:10], count_submissions(engine)) == ("Attempt 1 ", 3)


@slurm_only
@pytest.mark.server(runners={"lease-seconds": 3})
def test_jobs_that_wait_behind_a_lost_cluster_runner_go_elsewhere(server, repo, engine, start_cluster, start_runner):
    runner = start_cluster()
    pull = open_job(repo, say("$RUNNER_NAME"), runs_on="cpu")
    submitted = engine.await_job()
    start_runner(server)
    runner.kill()
    assert await_said(repo, pull.head, "test") == ["runner-2"]
    assert engine.start(submitted).wait(20) == 2


@slurm_only
@pytest.mark.server(runners={"lease-seconds": 8})
def test_a_runner_that_returns_as_a_host_leaves_no_job_waiting_in_the_engine(repo, engine, start_cluster):
    runner = start_cluster()
    pull = open_job(repo, say("$RUNNER_NAME"), runs_on="cpu")
    submitted = engine.await_job()
    runner.stop()
    runner.reconfigure(cluster=None)
    for name in "bash", "sh":
        (engine.folder / "bin" / name).symlink_to(f"/bin/{name}")
    runner.start()
    assert await_said(repo, pull.head, "test") == ["runner-1"]
    assert engine.start(submitted).wait(20) == 2


@slurm_only
def test_revoking_a_cluster_runner_stops_its_jobs(server, repo, engine, start_cluster, gates):
    runner = start_cluster()
    pull = open_job(repo, gates.step("test"))
    node = engine.start(engine.await_job())
    await_check(pull, "test", "in_progress")
    server.runners_command("revoke", "runner-1")
    node.wait(20)
    assert (runner.await_exit(), await_check(pull, "test", "queued").state) == (2, "queued")


def test_slots_bound_the_jobs_in_the_engine_and_one_query_covers_them(repo, engine, start_cluster):
    start_cluster(slots=3)
    open_job(repo, strategy={"matrix": {"n": list(range(5))}})
    eventually(lambda: len(engine.ids()) == 3, "three submissions")
    engine.await_polls()
    assert (count_submissions(engine), len({tuple(call) for call in engine.calls("get")})) == (3, 1)
    assert not any(name in " ".join(engine.calls("get")[0]) for name in engine.ids())


@slurm_only
def test_all_cards_means_a_nodes_once_the_file_says_how_many(repo, engine, start_cluster):
    runner = start_cluster()
    await_summary(open_job(repo, runs_on="gpu:all"), "test", "gpu:all needs cluster.cards-per-node")
    runner.stop()
    runner.reconfigure(cluster={"cards-per-node": {"gpu": 8}})
    runner.start()
    assert "--gres=gpu:8" in engine.await_job()["arguments"]
    too_many = open_job(repo, runs_on="gpu:9")
    assert await_summary(too_many, "test", "There is no runner").state == "queued"


@slurm_only
def test_a_forks_job_needs_a_sandbox(repo, engine, start_cluster):
    repo.push({CONFIG: "trust: everyone"})
    runner = start_cluster()
    peek = f"cat {runner.folder}/work/credential || {say('hidden')}"
    pull = repo.open_pull(OUTSIDER, workflow(job("test", peek, runs_on="gpu")))
    await_summary(pull, "test", "that takes forks' jobs")
    runner.stop()
    runner.reconfigure(sandbox=None)
    runner.start()
    engine.start(engine.await_job())
    assert await_said(repo, pull.head, "test") == ["hidden"]


@slurm_only
@pytest.mark.parametrize(("forks", "shown"), [(False, "5"), (True, "0")])
def test_nodes_that_take_forks_with_no_sandbox_get_no_secret(server, repo, engine, start_cluster, forks, shown):
    repo.open_pull(WRITER)
    server.settle()
    server.store(repo, "KEY", "sesam")
    start_cluster(forks=forks)
    pull = open_job(repo, run(say("${#KEY}"), env={"KEY": "${{ secrets.KEY }}"}))
    engine.start(engine.await_job())
    assert await_said(repo, pull.head, "test") == [shown]


HOSTILE = "a'b\"; $(touch x)\n#SBATCH --uid=0 | %j"


@slurm_only
def test_what_sbatch_is_given(repo, engine, start_cluster):
    options = {"partition": "ci", "account": "lab", "gres": {"gpu": "gpu:a100"}, "options": ["--mem=8G"]}
    start_cluster(options | {"time-limit-minutes": 30, "work": str(engine.folder / "work/it's $here")})
    pull = open_job(repo, runs_on="gpu:2", name=HOSTILE)
    submitted = engine.await_job()
    expected = {"--partition=ci", "--account=lab", "--gres=gpu:a100:2", "--mem=8G", "--time=30", "--no-requeue"}
    assert expected | {"--job-name=paddock-a-b-touch-x-SBATCH-uid-0-j"} <= set(submitted["arguments"])
    assert "touch" not in submitted["script"]
    engine.start(submitted)
    await_check(pull, "Paddock", "success")
    assert (engine.folder / "work/it's $here").is_dir()


@slurm_only
def test_the_runners_variables_set_no_option_that_is_paddocks(repo, engine, start_cluster):
    engine.environment |= {f"SBATCH_{name}": "1" for name in ("ARRAY_INX", "GRES", "GPUS_PER_NODE", "WAIT", "ACCOUNT")}
    start_cluster()
    open_job(repo, runs_on="cpu")
    assert [name for name in engine.await_job()["variables"] if name.startswith("SBATCH_")] == ["SBATCH_ACCOUNT"]


@kubernetes_only
@pytest.mark.parametrize(("runs_on", "denied"), [("cpu", ["NVIDIA", "ASCEND"]), ("gpu", ["ASCEND"])])
def test_a_pods_image_cannot_ask_for_cards(repo, engine, start_cluster, runs_on, denied):
    start_cluster()
    open_job(repo, runs_on=runs_on)
    variables = engine.await_job()["manifest"]["spec"]["template"]["spec"]["containers"][0]["env"]
    expected = [{"name": f"{vendor}_VISIBLE_DEVICES", "value": "void"} for vendor in denied]
    assert [variable for variable in variables if "value" in variable] == expected


@kubernetes_only
def test_what_kubectl_is_given(repo, engine, start_cluster):
    container = {"resources": {"limits": {"memory": "8Gi"}}, "env": [{"name": "A", "value": "b"}]}
    template = {"spec": {"nodeSelector": {"pool": "ci"}, "containers": [container]}}
    cluster = {"kinds": ["xpu"], "resources": {"xpu": "baidu.com/xpu"}, "namespace": "ci", "image": "localhost/ci:1"}
    start_cluster(cluster | {"pod-template": template})
    open_job(repo, runs_on="xpu:2", name='$(A) "x": {y}', timeout_minutes=10)
    submitted = engine.await_job()
    manifest = submitted["manifest"]
    pod = manifest["spec"]["template"]["spec"]
    made = pod["containers"][0]
    assert (made["image"], made["resources"]) == ("localhost/ci:1", {"limits": {"memory": "8Gi", "baidu.com/xpu": "2"}})
    assert (made["env"][0], pod["nodeSelector"]) == ({"name": "A", "value": "b"}, {"pool": "ci"})
    assert (pod["automountServiceAccountToken"], pod["activeDeadlineSeconds"]) == (False, 17 * 60)
    assert (manifest["metadata"]["annotations"], manifest["spec"]["backoffLimit"]) == (
        {"paddock/job": '$(A) "x": {y}'},
        0,
    )
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": submitted["id"], "uid": "uid-of-job"}
    assert submitted["secret"]["metadata"]["ownerReferences"] == [owner]
    assert all("--namespace=ci" in call for call in engine.calls())


@kubernetes_only
def test_a_job_whose_secret_never_came_is_submitted_again(repo, engine, start_cluster):
    start_cluster()
    pull = open_job(repo)
    first = engine.await_job()
    engine.set_state(first, "waiting", f'CreateContainerConfigError: secret "{first["id"]}" not found')
    engine.await_removal(first)
    engine.start(engine.await_job(first))
    await_check(pull, "test", "success")


@slurm_only
def test_an_engines_answer_has_a_limit(repo, engine, start_cluster):
    (engine.folder / "bin/squeue").write_text("#!/bin/sh\nexec /usr/bin/truncate -s 1G /dev/stdout\n")
    start_cluster()
    assert await_summary(open_job(repo), "test", "squeue printed over 256 MiB").state == "queued"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("cluster: {kinds: [gpu]}", "engine: slurm"),
        ("cluster: {engine: slrum}", "slurm"),
        ("cluster: {engine: slurm, kinds: [tpu]}", "tpu"),
        ("cluster: {engine: slurm, partiton: a}", "partition"),
        ("cluster: {engine: slurm, image: a}", "Slurm has no use for image"),
        ("cluster: {engine: slurm, options: [--gres=gpu:1]}", "Paddock's to decide"),
        ("cluster: {engine: slurm, options: [-p a]}", "--mem=32G"),
        ("cluster: {engine: slurm, kinds: [gpu], gres: {gpu: 'gpu:2'}}", "gpu:a100"),
        ("cluster: {engine: slurm, kinds: [gpu], cards-per-node: {npu: 8}}", "npu is not among cluster.kinds"),
        ("cluster: {engine: slurm, cpu-jobs: false}", "would take no job"),
        ("cluster: {engine: slurm, work: scratch}", "/scratch"),
        ("cluster: {engine: slurm}\ndevices: [{kind: gpu, index: 0}]", "has no devices"),
        ("cluster: {engine: kubernetes, namespace: A_b}", "ci-jobs"),
        ("cluster: {engine: kubernetes, pod-template: {spec: {containers: 3}}}", "not a pod template"),
        ("cluster: {engine: kubernetes, pod-template: {spec: {containers: [{}, {}]}}}", "sidecar"),
        ("cluster: {engine: kubernetes, pod-template: {spec: {containers: [{args: []}]}}}", "cluster.program"),
    ],
)
def test_a_bad_cluster_section_is_refused(tmp_path, paddock_binary, text, complaint):
    (tmp_path / "token").write_text("a" * 32)
    (tmp_path / "runner.yml").write_text(f"server: http://127.0.0.1:1\ntoken-file: token\n{text}\n")
    result = run_paddock(["runner", "--config", "runner.yml"], tmp_path, {"PATH": str(tmp_path)})
    hints = "\n".join(line for line in result.stderr.splitlines() if " | " not in line)
    assert (result.returncode, complaint in hints) == (2, True), result.stderr
