"""What a waiver does to jobs on Paddock's own runners."""

import pytest

from harness.scenery import CONFIG, OUTSIDER, WRITER, call, job, say, workflow
from harness.waiting import await_check, await_said, eventually

ALLOWED = "alice"


@pytest.fixture(autouse=True)
def policy(repo):
    repo.push({CONFIG: f"skip: {{allowed: [{ALLOWED}]}}\n"})


@pytest.fixture
def chain(server, repo, gates):
    """`build`, then `test`, then `ship`."""
    jobs = job("build", gates.step("build")) + job("test", gates.step("test"), needs="build")
    pull = repo.open_pull(WRITER, workflow(jobs + job("ship", say("${{ needs.test.result }}"), needs="test")))
    await_check(pull, "build", "queued", "in_progress")
    return pull


def await_waived(pull, name):
    eventually(
        lambda: name in pull.checks and pull.checks[name].title == f"Waived by {ALLOWED}", f"{name} to be waived"
    )
    assert pull.checks[name].state == "success"


@pytest.mark.usefixtures("runner")
@pytest.mark.parametrize("state", ["waiting", "running", "failed", "cancelled"])
def test_it_takes_effect_at_once_and_dependents_go_on(server, chain, gates, state):
    if state in ("running", "failed"):
        gates.open("build")
        gates.await_starts("test")
    if state == "failed":
        gates.open("test", status=1)
        await_check(chain, "Paddock", "failure")
    if state == "cancelled":
        server.ask(chain, "/cancel test")
    assert server.ask(chain, "/skip-ci test", ALLOWED).reactions == {"rocket"}
    await_waived(chain, "test")
    gates.await_waiting("test", 0)
    if state in ("waiting", "cancelled"):
        assert "ship" not in chain.checks or chain.checks["ship"].state == "queued", "it must wait for build"
        gates.open("build")
    await_check(chain, "ship", "success")
    assert await_said(chain.repo, chain.head, "ship") == ["success"]
    summary = await_check(chain, "Paddock", "success")
    assert (summary.title, f"`test`: waived by `{ALLOWED}`" in summary.summary) == (
        "2 passed, 0 skipped, 1 waived",
        True,
    )
    assert gates.starts("test") == (state in ("running", "failed"))


def test_all_needs_no_runner_and_lasts_for_this_head_only(server, chain):
    server.ask(chain, "/skip-ci all", ALLOWED)
    assert await_check(chain, "Paddock", "success").title == "0 passed, 0 skipped, 3 waived"
    assert "is waived" in server.ask(chain, "/re-run test").answer
    assert server.ask(chain, "/re-run").reactions == {"confused"}
    server.crash_and_restart()
    server.ask(chain, "/re-run all")
    eventually(lambda: "Attempt 2" in chain.checks["ship"].summary, "the new run")
    await_check(chain, "Paddock", "success")
    chain.push()
    await_check(chain, "build", "queued")


@pytest.mark.usefixtures("runner")
def test_it_excuses_nothing_that_came_before_the_job(server, chain, gates):
    server.ask(chain, "/skip-ci test", ALLOWED)
    gates.open("build", status=1)
    await_check(chain, "Paddock", "failure")
    await_check(chain, "ship", "skipped")


@pytest.mark.usefixtures("runner")
@pytest.mark.parametrize("has_failed", [False, True])
def test_taking_the_label_off_makes_the_job_count_again(server, chain, gates, has_failed):
    gates.open("build")
    gates.await_starts("test")
    if has_failed:
        gates.open("test", status=1)
        await_check(chain, "Paddock", "failure")
    chain.label("skip-ci: test", ALLOWED)
    await_check(chain, "Paddock", "success")
    chain.unlabel("skip-ci: test", ALLOWED)
    gates.open("test", status=1)
    await_check(chain, "Paddock", "failure")
    await_check(chain, "test", "failure")
    assert gates.starts("test") == (1 if has_failed else 2)


@pytest.mark.usefixtures("runner")
def test_it_waits_for_jobs_that_are_not_planned_yet(server, repo):
    matrix = {"matrix": {"card": ["gpu", "xpu"]}}
    jobs = job("test", "exit 1", strategy=matrix, name="Unit on ${{ matrix.card }}") + job("lint", "true")
    repo.push(workflow(jobs))
    pull = repo.open_pull(OUTSIDER)
    await_check(pull, "Paddock", "queued")
    assert "not planned" in server.ask(pull, f"/skip-ci unit {pull.head}", ALLOWED).answer
    assert pull.checks["Paddock"].state == "queued", "a waiver is no leave to run"
    server.ask(pull, f"/ok-to-test {pull.head}", WRITER)
    assert await_check(pull, "Paddock", "success").title == "1 passed, 0 skipped, 2 waived"
    await_waived(pull, "Unit on xpu")


@pytest.mark.usefixtures("runner")
def test_it_reaches_through_calls_and_brings_back_the_legs_that_fail_fast_stopped(server, repo, gates):
    legs = job("unit", gates.step("${{ matrix.card }}"), strategy={"matrix": {"card": ["gpu", "xpu"]}})
    outer = call("device", "inner") + job("ship", "true", needs="device")
    pull = repo.open_pull(WRITER, workflow(legs, on="workflow_call", name="inner") | workflow(outer))
    gates.await_starts("gpu")
    gates.open("xpu", status=1)
    await_check(pull, "Paddock", "failure")
    gates.open("gpu")
    server.ask(pull, "/skip-ci xpu", ALLOWED)
    assert await_check(pull, "Paddock", "success").title == "2 passed, 0 skipped, 1 waived"
    assert (gates.starts("gpu"), gates.starts("xpu")) == (2, 1)


@pytest.mark.usefixtures("runner")
@pytest.mark.parametrize("other", ["push", "pull_request"])
def test_another_run_on_the_commit_is_not_waived(server, repo, other):
    pull = repo.open_pull(WRITER, workflow(job("test", "exit 1"), on={"pull_request": None, other: None}))
    if other == "pull_request":
        repo.open_pull(WRITER, same_head_as=pull)
    await_check(pull, "Paddock", "failure")
    assert "rocket" in server.ask(pull, "/skip-ci test", ALLOWED).reactions
    await_check(pull, "test", "failure")
    await_check(pull, "Paddock", "failure")


@pytest.mark.usefixtures("runner")
@pytest.mark.parametrize("failing", ["job", "policy"])
def test_a_job_and_a_policy_check_of_one_name_show_the_worse(server, repo, failing):
    repo.push({CONFIG: "template: [{heading: Why}]\n"})
    files = workflow(job("own", "exit 1" if failing == "job" else "true", name="PR template"))
    pull = repo.open_pull(WRITER, files)
    await_check(pull, "Paddock", "success", "failure")
    pull.edit("# Why\nBecause." if failing == "job" else "Still wrong")
    server.settle()
    assert pull.checks["PR template"].state == "failure"
