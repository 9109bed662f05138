"""Real Slurm daemons, and a real Kubernetes API server and scheduler."""

import contextlib
import re

import pytest

from harness.kubernetes import Kubernetes
from harness.scenery import WRITER, job, say, workflow
from harness.slurm import Slurm
from harness.suite import Suite
from harness.waiting import await_check, await_said, await_summary, eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


@pytest.fixture(params=[Slurm, Kubernetes])
def engine(request, tmp_path):
    if obstacle := request.param.obstacle():
        pytest.skip(obstacle)
    with contextlib.closing(request.param(tmp_path / "engine")) as made:
        made.start()
        yield made


def patiently(probe, what):
    return eventually(probe, what, 90)


def has_state(pull, name, *states):
    return name in pull.checks and pull.checks[name].state in states


def run_a_matrix_and_its_failures(server, repo, suite):
    suite.fail(3, 17)
    suite.hold(0)
    matrix = {"matrix": {"shard": [1, 2, 3]}, "fail-fast": False}
    shards = job("test", *suite.steps(suite="unit"), runs_on="gpu", strategy=matrix)
    pull = repo.open_pull(WRITER, suite.files | workflow(shards))
    patiently(lambda: len({process for _, process in suite.starts()}) > 1, "several shards to take cases")
    suite.let_go(0)
    patiently(lambda: has_state(pull, "Paddock", "failure"), "the matrix to fail")
    assert sorted(suite.take_ran()) == list(range(suite.count))

    suite.fail(3, 17, times=0)
    server.ask(pull, "/re-run")
    patiently(lambda: has_state(pull, "Paddock", "success"), "the rerun to pass")
    assert sorted(suite.take_ran()) == [3, 17]


def cancel_waiting_and_running_jobs(server, repo, engine, gates):
    """Two of the three fill the cluster."""
    shards = job("big", gates.step("big"), runs_on="gpu:2", strategy={"matrix": {"n": [1, 2, 3]}})
    pull = repo.open_pull(WRITER, workflow(shards))
    patiently(lambda: gates.starts("big") == 2, "two jobs to start")
    reason = "Resources" if engine.name == "Slurm" else "Insufficient nvidia.com/gpu"
    waiting = patiently(lambda: [check for check in pull.checks.values() if reason in check.summary], "the reason")
    assert [(check.state, check.title) for check in waiting] == [("queued", f"Waiting in {engine.name}")]
    server.ask(pull, "/cancel")
    patiently(lambda: not engine.jobs(), "the engine to hold no job")
    assert ([pull.checks[f"big ({n})"].state for n in (1, 2, 3)], gates.starts("big")) == (["cancelled"] * 3, 2)


def lose_a_node(repo, engine, gates):
    steps = say("$RUNNER_NAME $PADDOCK_DEVICE $PADDOCK_CARDS $CUDA_VISIBLE_DEVICES"), gates.step("long")
    pull = repo.open_pull(WRITER, workflow(job("long", *steps, runs_on="gpu:2")))
    patiently(lambda: gates.starts("long"), "the job to start")
    lost = re.search(r"runner-1/(node\d)", await_check(pull, "long", "in_progress").summary)[1]
    engine.lose(lost)
    patiently(lambda: gates.starts("long") == 2, "the job to start elsewhere")
    gates.open("long")
    assert await_said(repo, pull.head, "long") == [f"{'node2' if lost == 'node1' else 'node1'} gpu 0,1 0,1"]
    assert ("NODE_FAIL" if engine.name == "Slurm" else "DeletionByTaintManager") in pull.checks["long"].summary
    assert "no fault of this change" in pull.checks["long"].summary


def test_a_matrix_its_rerun_a_cancel_and_a_lost_node(tmp_path, server, repo, engine, start_cluster, gates):
    start_cluster({"poll-seconds": 1})
    run_a_matrix_and_its_failures(server, repo, Suite(tmp_path / "suite", 24))
    patiently(lambda: not engine.jobs(), "the engine to hold no job")
    if engine.name == "Slurm":
        patiently(lambda: set(engine.endings()) == {"COMPLETED"}, "Slurm to record each job as completed")
    cancel_waiting_and_running_jobs(server, repo, engine, gates)
    lose_a_node(repo, engine, gates)
    patiently(lambda: not engine.jobs(), "the engine to hold no job")
    assert engine.name == "Slurm" or engine.secrets() == []
    assert list(server.roster()) == ["runner-1"]


def test_restarts_adopt_jobs_and_remove_orphans(server, repo, engine, start_cluster, gates):
    runner = start_cluster({"poll-seconds": 1}, sandbox="bubblewrap", folders=gates.shared())
    stranger = engine.add_stranger()
    kept = repo.open_pull(WRITER, workflow(job("kept", gates.step("kept"), runs_on="gpu")))
    patiently(lambda: gates.starts("kept"), "the job to start")
    if engine.name == "Kubernetes":
        owners = engine.secrets()[0]["metadata"]["ownerReferences"]
        assert [(owner["kind"], owner["name"] in engine.jobs()) for owner in owners] == [("Job", True)]
    before = set(engine.jobs())

    # No node has three cards. Slurm refuses that, and Kubernetes keeps it waiting.
    impossible = repo.open_pull(WRITER, workflow(job("huge", "true", runs_on="gpu:3")))
    words = "Requested node configuration is not available" if engine.name == "Slurm" else "Insufficient nvidia.com/gpu"
    assert await_summary(impossible, "huge", words).state == "queued"
    both = job("big", gates.step("big"), runs_on="gpu:2", strategy={"matrix": {"n": [1, 2]}})
    orphaned = repo.open_pull(WRITER, workflow(both))
    patiently(lambda: any(check.title.startswith("Waiting in") for check in orphaned.checks.values()), "a wait")

    runner.kill()
    server.ask(impossible, "/cancel")
    server.ask(orphaned, "/cancel")
    server.crash_and_restart()
    runner.start()
    patiently(lambda: set(engine.jobs()) == before, "the orphans to be removed")
    gates.open("kept")
    assert (await_check(kept, "kept", "success").summary[:10], gates.starts("kept")) == ("Attempt 1 ", 1)
    patiently(lambda: engine.jobs() == [stranger], "only the stranger's job to be left")


@pytest.mark.parametrize("engine", [Kubernetes], indirect=True)
def test_a_quota_is_named_on_the_check(repo, engine, start_cluster):
    start_cluster({"poll-seconds": 1})
    quota = {"metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}}
    quotas = "/api/v1/namespaces/ci/resourcequotas"
    engine.call("POST", quotas, quota)
    engine.call("PATCH", f"{quotas}/none/status", {"status": {"hard": {"pods": "0"}, "used": {"pods": "0"}}})
    pull = repo.open_pull(WRITER, workflow(job("test", "true", runs_on="gpu")))
    assert await_summary(pull, "test", "exceeded quota").state == "queued"
    engine.call("DELETE", f"{quotas}/none")
    patiently(lambda: has_state(pull, "test", "success"), "the job to pass")
