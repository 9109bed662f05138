"""Runners that are overloaded, paused, lost or stopped, and a server that goes away."""

import contextlib
import signal
import sqlite3

import pytest

from harness.scenery import WRITER, job, say, workflow
from harness.scripted_runner import ScriptedRunner
from harness.waiting import await_check, await_said, await_summary, eventually

LEASE = 3
short_lease = pytest.mark.server(runners={"lease-seconds": LEASE})


@pytest.mark.slow
@short_lease
def test_the_lease_holds_while_a_job_saturates_every_core(repo, sandboxed_runner):
    script = f"for _ in $(seq $((8 * $(nproc)))); do while :; do :; done & done; sleep {3 * LEASE}"
    check = await_check(repo.open_pull(WRITER, workflow(job("test", script))), "test", "success")
    assert (check.summary.startswith("Attempt 1 "), sandboxed_runner.output.count("connected to")) == (True, 1)


@short_lease
@pytest.mark.parametrize("old_attempt", ["still runs", "has failed", "has passed"])
def test_a_runner_that_resumes_after_its_lease_has_no_say(server, repo, runner, start_runner, gates, old_attempt):
    pull = repo.open_pull(WRITER, workflow(job("test", say("$RUNNER_NAME"), gates.step("$RUNNER_NAME"))))
    gates.await_starts("runner-1")
    start_runner(server, sandbox="none")
    runner.send_signal(signal.SIGSTOP)
    gates.await_starts("runner-2")
    if old_attempt != "still runs":
        gates.open("runner-1", int(old_attempt == "has failed"))
        gates.await_waiting("runner-1", 0)
    runner.send_signal(signal.SIGCONT)
    gates.await_waiting("runner-1", 0)
    eventually(lambda: not any((runner.folder / "work/jobs").iterdir()), "the old attempt to be released")
    server.settle()
    assert (pull.checks["test"].state, gates.waiting("runner-2")) == ("in_progress", 1)
    gates.open("runner-2")
    assert await_said(repo, pull.head, "test") == ["runner-2"]
    assert "no fault of this change" in pull.checks["test"].summary
    assert [check.state for check in repo.checks_on(pull.head, "test") if check.completed] == ["success"]


@short_lease
def test_a_resumed_runner_keeps_its_card_until_the_old_attempt_has_stopped(tmp_path, server, repo, start_runner, gates):
    runner = start_runner(server, sandbox="none", devices=[{"kind": "gpu", "index": 0}])
    script = f"exec 9> {tmp_path}/card; flock --nonblock 9; trap 'sleep 0.5' TERM; {gates.step('test')}"
    pull = repo.open_pull(WRITER, workflow(job("test", script, runs_on="gpu")))
    gates.await_starts("test")
    runner.send_signal(signal.SIGSTOP)
    await_summary(pull, "test", "stopped answering")
    runner.send_signal(signal.SIGCONT)
    gates.await_starts("test", 2)
    gates.open("test")
    await_check(pull, "Paddock", "success")


def test_a_job_that_loses_three_runners_fails_as_our_fault(repo, runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test"))))
    for attempt in 1, 2, 3:
        gates.await_starts("test", attempt)
        runner.kill()
        runner.start()
    summary = await_check(pull, "test", "failure").summary
    assert (summary.count("On runner-1:"), "no fault of this change" in summary, gates.starts("test")) == (3, True, 3)
    await_check(pull, "Paddock", "failure")


def test_no_log_byte_is_lost_or_doubled_across_restarts(server, repo, runner, gates):
    parts = [f"seq {part}000000 {part}200000; {gates.step(f'part-{part}')}" for part in (1, 2, 3)]
    pull = repo.open_pull(WRITER, workflow(job("test", "\n".join(parts))))
    url = await_check(pull, "test", "in_progress").log_url
    for part in 1, 2:
        gates.await_starts(f"part-{part}")
        server.kill()
        gates.open(f"part-{part}")
        gates.await_starts(f"part-{part + 1}")
        server.start()
        eventually(lambda: server.health()["runners"] == 1, "the runner to come back")
    gates.open("part-3")
    await_check(pull, "test", "success")
    numbers = [int(line) for line in server.get(url)[1].split("\n") if line.isdigit()]
    assert numbers == [part * 1000000 + number for part in (1, 2, 3) for number in range(200001)]


@short_lease
def test_a_server_that_stood_still_holds_that_against_no_runner(server, repo, runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("start"), f"sleep {LEASE + 1}", gates.step("test"))))
    gates.await_starts("start")
    server.send_signal(signal.SIGSTOP)
    gates.open("start")
    gates.await_starts("test")
    server.send_signal(signal.SIGCONT)
    gates.open("test")
    assert await_check(pull, "test", "success").summary.startswith("Attempt 1 ")


def test_a_server_that_cannot_write_its_roster_still_takes_a_runner_back(server, repo, runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test"))))
    gates.await_starts("test")
    server.kill()
    (file,) = (server.folder / "data").glob("*.db")
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.execute(
            "CREATE TRIGGER no_room BEFORE UPDATE OF offer ON runners BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
    server.start()
    gates.open("test")
    assert await_check(pull, "test", "success").summary.startswith("Attempt 1 ")


def test_sigterm_lets_jobs_finish_and_takes_no_more(server, repo, runner, start_runner, gates):
    running = repo.open_pull(WRITER, workflow(job("test", gates.step("test"))))
    gates.await_starts("test")
    runner.send_signal(signal.SIGTERM)
    runner.await_output("draining")
    later = repo.open_pull(WRITER, workflow(job("test", say("$RUNNER_NAME"))))
    await_summary(later, "test", "runner-1: it is draining")
    gates.open("test")
    assert runner.await_exit() == 0
    assert await_check(running, "test", "success").summary.startswith("Attempt 1 ")
    eventually(lambda: server.health()["runners"] == 0, "the server to see it go")
    start_runner(server, sandbox="none")
    assert await_said(repo, later.head, "test") == ["runner-2"]


def test_a_draining_runner_waits_for_the_server_to_take_its_results(server, repo, runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test"), say("the end"))))
    gates.await_starts("test")
    server.kill()
    runner.send_signal(signal.SIGTERM)
    gates.open("test")
    runner.await_output("passed")
    server.start()
    assert (runner.await_exit(), await_said(repo, pull.head, "test"), gates.starts("test")) == (0, ["the end"], 1)


def test_an_idle_runner_ends_at_the_first_signal(runner):
    runner.send_signal(signal.SIGTERM)
    assert runner.await_exit() == 0


def test_jobs_that_a_second_signal_hands_back_use_up_no_retry(repo, runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test"))))
    for attempt in 1, 2, 3:
        gates.await_starts("test", attempt)
        runner.stop()
        runner.start()
    gates.await_starts("test", 4)
    gates.open("test")
    await_check(pull, "Paddock", "success")


def test_the_log_of_a_job_that_was_given_up_is_not_asked_for_again(server):
    with contextlib.closing(ScriptedRunner(server, "back")) as runner:
        runner.send("hello", instance="1", offer=runner.offer, held={"lost": []})
        assert runner.receive("stored")["size"] > 2**40
        assert runner.receive("cancel")["lease"] == "lost"
