"""Test cases on a server: verdicts, unasked retries, `/re-run`, and jobs or cards that die under a suite."""

import hashlib
from contextlib import closing

import pytest

from harness.cards import Cards
from harness.scenery import CONFIG, OUTSIDER, WRITER, job, uses, workflow
from harness.scripted_runner import ScriptedRunner
from harness.suite import Suite, case
from harness.waiting import await_attempt, await_check, await_check_on, eventually

ON = {"pull_request": None, "push": {"branches": ["main"]}}


@pytest.fixture
def suite(tmp_path):
    return Suite(tmp_path / "suite", 24)


def start_main(repo, suite, conclusion="success", files=None):
    sha = repo.push(suite.files | workflow(job("test", *suite.steps()), on=ON) | (files or {}))
    await_check_on(repo, sha, "Paddock", conclusion)
    suite.take_ran()
    return sha


def line_on(check, number):
    return next(line for line in check.summary.splitlines() if case(number) in line)


def test_each_failure_gets_a_verdict_with_its_evidence(repo, runner, suite):
    base = start_main(repo, suite, "failure", {"breaks-1": ""})
    check = await_check(repo.open_pull(WRITER, {"breaks-2": ""}), "test", "failure")
    assert f"**also failing on the base branch** (it fails at {base[:7]})" in line_on(check, 1)
    assert f"**this PR** (it passes at {base[:7]})" in line_on(check, 2)
    assert "22 passed, 2 failed" in check.title
    assert "breaks-2" in check.summary
    assert sorted(suite.take_ran()) == list(range(24))


def test_a_push_is_not_compared_with_a_later_one(tmp_path, repo, runner, suite):
    wait = f"while test $(cat speed) = slow && ! test -e {tmp_path}/go; do sleep 0.05; done"
    checkout, tests = suite.steps()
    overlapping = workflow(job("test", checkout, wait, tests), on=ON, concurrency="${{ github.sha }}")
    base = start_main(repo, suite, files={"speed": "fast"} | overlapping)
    culprit = repo.push({"speed": "slow", "breaks-1": ""})
    await_check_on(repo, culprit, "test", "in_progress")
    await_check_on(repo, repo.push({"speed": "fast"}), "test", "failure")
    (tmp_path / "go").touch()
    check = await_check_on(repo, culprit, "test", "failure")
    assert f"**this commit** (it passes at {base[:7]})" in line_on(check, 1)


def test_a_comment_reruns_the_failures_or_with_full_all(server, repo, runner, suite):
    start_main(repo, suite)
    suite.fail(4, times=2)
    pull = repo.open_pull(WRITER)
    await_attempt(pull, "test", 1)
    suite.take_ran()
    server.ask(pull, "/re-run")
    assert (await_attempt(pull, "test", 2).state, suite.take_ran()) == ("failure", [4])
    server.ask(pull, "/re-run test --full")
    check = await_attempt(pull, "test", 3)
    assert (check.state, len(suite.take_ran())) == ("success", 24)
    assert "**flaky**" in line_on(check, 4)


def make_flaky(server, repo, suite, *numbers, author=WRITER):
    suite.fail(*numbers, times=1)
    pull = repo.open_pull(author, {f"{author}.txt": "a change"})
    await_attempt(pull, "test", 1)
    server.ask(pull, "/re-run")
    assert await_attempt(pull, "test", 2).state == "success"
    suite.take_ran()
    return pull


def test_only_a_case_seen_flaky_on_a_merged_pull_request_is_retried(server, repo, runner, suite):
    start_main(repo, suite, files={CONFIG: "trust: everyone"})
    flaky = make_flaky(server, repo, suite, 4, author=OUTSIDER)
    suite.fail(4, times=1)
    assert "**this PR**" in line_on(await_check(repo.open_pull(WRITER), "test", "failure"), 4)
    assert suite.take_ran().count(4) == 1

    await_check_on(repo, flaky.merge(), "Paddock", "success")
    server.settle()
    suite.take_ran()
    suite.fail(4, times=2)
    assert "**flaky**" in line_on(await_check(repo.open_pull(WRITER), "test", "success"), 4)
    assert len({process for number, process in suite.starts() if number == 4}) == 3

    suite.fail(4)
    check = await_check(repo.open_pull(WRITER), "test", "failure")
    assert "**known flaky**" in line_on(check, 4)
    assert "here it failed 3 times" in line_on(check, 4)

    suite.take_ran()
    suite.fail(*range(12))
    await_check(repo.open_pull(WRITER), "test", "failure")
    assert sorted(suite.take_ran()) == list(range(24))


def test_a_failure_that_is_sent_twice_uses_up_no_retry(server, repo):
    key = hashlib.sha256(b"shaky").digest()[:8]

    def call(operation, data=b"", **arguments):
        runner.send("call", data, lease=lease, number=1, operation=operation, arguments=arguments)
        return runner.receive("answer")["result"]

    def hand_in(**result):
        return call("exchange cases", share=share, idle=1, results=[{"name": "shaky", **result}])["retries"]

    with closing(ScriptedRunner(server, "scripted")) as runner:
        runner.send("hello", instance="1", offer=runner.offer, held={})
        for outcome in ("flaky", "failed"):
            repo.push({outcome: ""} | workflow(job("test", "true", runs_on="scripted"), on=ON))
            lease = runner.receive("assign")["lease"]
            share = call("open suite", step="1", framework="pytest", device="cpu")["share"]
            call("add cases", key, share=share)
            call("exchange cases", share=share, idle=1)
            if not hand_in(outcome=outcome):
                runner.send("finish", lease=lease, succeeded=True)
                runner.receive("release")
        assert [len(hand_in(outcome="failed", tries=tries)) for tries in (1, 2, 2, 3)] == [1, 1, 1, 0]


def test_a_pull_request_cannot_quarantine_its_own_failure(repo, runner, suite):
    entry = {CONFIG: f"quarantine: [{{case: '{case(2)}', owner: alice, expires: 2999-01-01}}]"}
    start_main(repo, suite)
    await_check(repo.open_pull(WRITER, {"breaks-2": ""} | entry), "test", "failure")
    repo.push(entry)
    assert "owner alice" in line_on(await_check(repo.open_pull(WRITER, {"breaks-2": ""}), "test", "success"), 2)


def test_a_cancelled_job_fails_its_unrun_cases_and_a_rerun_takes_those(server, repo, runner, suite):
    suite.hold(20)
    pull = repo.open_pull(WRITER, suite.files | workflow(job("test", *suite.steps())))
    eventually(lambda: suite.has_started(20), "case 20 to start")
    server.ask(pull, "/cancel")
    eventually(lambda: "20 passed, 4 failed (4 with no result)" in pull.checks["test"].title, "the counts")
    suite.let_go(20)
    suite.take_ran()
    server.ask(pull, "/re-run")
    assert "24 passed" in await_attempt(pull, "test", 2).title
    assert sorted(suite.take_ran()) == [20, 21, 22, 23]


def test_a_restart_of_the_server_runs_no_case_twice(server, repo, runner, suite):
    suite.hold(10)
    jobs = job("test", *suite.steps(suite="unit"), strategy={"matrix": {"shard": [1, 2]}})
    pull = repo.open_pull(WRITER, suite.files | workflow(jobs))
    eventually(lambda: suite.has_started(10), "case 10 to start")
    server.crash_and_restart()
    suite.let_go(10)
    await_check(pull, "Paddock", "success")
    assert sorted(suite.take_ran()) == list(range(24))


@pytest.mark.server(runners={"lease-seconds": 3})
def test_other_jobs_take_the_cases_of_one_whose_host_dies(server, start_runner, repo, suite):
    doomed = start_runner(server, sandbox="none", slots=1)
    suite.hold(5)
    jobs = job("test", *suite.steps(suite="unit"), strategy={"matrix": {"shard": [1, 2]}})
    pull = repo.open_pull(WRITER, suite.files | workflow(jobs))
    eventually(lambda: suite.has_started(5), "case 5 to start")
    doomed.kill()
    suite.take_ran()
    suite.let_go(5)
    start_runner(server, sandbox="none", slots=1)
    await_check(pull, "Paddock", "success")
    ran = suite.take_ran()
    assert len(ran) == len(set(ran))
    assert set(ran) >= set(range(5, 24))
    assert sum(int(pull.checks[f"test ({shard})"].title.split()[1]) for shard in (1, 2)) == 24


LEAKY = """
import os, pytest

@pytest.fixture(scope="module")
def leaky():
    yield
    raise OSError("a leak")

def test(leaky): pass
"""


@pytest.mark.server(runners={"lease-seconds": 3})
def test_a_failure_that_is_no_cases_outlives_its_host(server, start_runner, repo, suite):
    doomed = start_runner(server, sandbox="none", slots=1)
    suite.hold(23)
    checkout, tests = suite.steps()
    tests["with"]["run"] = tests["with"]["run"].replace("test_suite.py", "test_leaky.py test_suite.py")
    pull = repo.open_pull(WRITER, suite.files | {"test_leaky.py": LEAKY} | workflow(job("test", checkout, tests)))
    eventually(lambda: suite.has_started(23), "the last case to start")
    doomed.kill()
    suite.let_go(23)
    start_runner(server, sandbox="none", slots=1)
    assert "teardown failed" in await_check(pull, "test", "failure").summary


def test_failures_on_a_sick_card_are_neither_the_changes_nor_flaky(tmp_path, server, start_runner, repo, suite):
    cards = Cards(tmp_path / "cards", gpu=2)
    start_runner(server, sandbox="none", devices="auto", environment=cards.environment)
    suite.fail(3, times=1)
    suite.hold(23)
    pull = repo.open_pull(WRITER, suite.files | workflow(job("test", *suite.steps(), runs_on="gpu")))
    eventually(lambda: suite.has_started(23), "the last case to start")
    cards.sicken("gpu", 0)
    suite.take_ran()
    suite.let_go(23)
    check = await_check(pull, "test", "success")
    assert "24 passed, 0 failed, 0 flaky" in check.title
    assert "gpu 0 proved sick" in check.summary
    assert suite.take_ran() == [3]


def test_a_failure_on_the_last_sick_card_is_infrastructure(tmp_path, server, start_runner, repo, suite):
    sick = tmp_path / "sick"
    health = {"self-test": {"gpu": f"! test -e {sick}-$PADDOCK_CARDS"}}
    start_runner(server, sandbox="none", devices=[{"kind": "gpu", "index": n} for n in range(3)], health=health)
    suite.fail(3)
    jobs = job("test", f"touch {sick}-$PADDOCK_CARDS", *suite.steps(), runs_on="gpu")
    check = await_check(repo.open_pull(WRITER, suite.files | workflow(jobs)), "test", "failure")
    assert "**infrastructure**" in line_on(check, 3)
    assert "self-test" in line_on(check, 3)


def test_checks_show_operators_by_device(server, start_runner, repo):
    start_runner(server, sandbox="none")
    lines = 'numpy.abs(Tensor([2],"float32"), )\nnumpy.reshape(Tensor([2],"float32"), list[3,], )\n'
    step = uses("paddock/test@v1", framework="tensor", run="/usr/bin/python3", cases="cases.txt")
    pull = repo.open_pull(WRITER, {"cases.txt": lines} | workflow(job("test", uses("checkout"), step)))
    table = "| Operator | cpu (not compared) |\n|---|---|\n"
    table += "| `numpy.reshape` | ❌ 1 of 1 failed |\n| `numpy.abs` | ✅ 1 |"
    assert table in await_check(pull, "test", "failure").summary
    assert table in await_check(pull, "Paddock", "failure").summary
