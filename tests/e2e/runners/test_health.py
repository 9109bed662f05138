"""Sick cards are withdrawn and brought back, and no pull request is blamed for them."""

import contextlib
import ctypes
import json
import os
import resource
import signal
from pathlib import Path

import pytest

from harness.cards import HOLDER_PID, MEMORY_MIB
from harness.scenery import WRITER, job, say, workflow
from harness.waiting import await_check, await_said, await_summary, eventually

NOT_YOUR_FAULT = "no fault of this change"
RARELY = {"interval-seconds": 600}  # Leaves only the check between jobs.


def withdrawn(server):
    (runner,) = server.roster().values()
    return {entry["card"]["index"]: entry["reason"] for entry in runner["withdrawn"]}


def await_withdrawn(server, *indices):
    eventually(lambda: sorted(withdrawn(server)) == list(indices), f"exactly the cards {indices} to be withdrawn")
    return withdrawn(server)


def on_card(repo, gates, runs_on="gpu"):
    return repo.open_pull(WRITER, workflow(job("test", gates.step("card-$PADDOCK_CARDS"), runs_on=runs_on)))


def card_of_next_job(repo, kind="gpu"):
    pull = repo.open_pull(WRITER, workflow(job("next", say("$PADDOCK_CARDS"), runs_on=kind)))
    return await_said(repo, pull.head, "next")[0]


def never_failed(pull):
    return all("failure" not in check.history for check in pull.repo.checks_on(pull.head))


@pytest.mark.parametrize("kind", ["gpu", "xpu", "npu"])
def test_an_idle_card_that_sickens_is_withdrawn_until_it_is_well(server, repo, make_cards, start_host, kind):
    cards = make_cards(**{kind: 2})
    start_host(cards)
    cards.sicken(kind, 0)
    await_withdrawn(server, 0)
    assert card_of_next_job(repo, kind) == "1"
    every = repo.open_pull(WRITER, workflow(job("every", say("$PADDOCK_CARDS"), runs_on=f"{kind}:all")))
    await_summary(every, "every", f"{kind} 0 is withdrawn")
    cards.heal(kind, 0)
    assert await_said(repo, every.head, "every") == ["0,1"]


@pytest.mark.parametrize("kind", ["gpu", "npu"])
def test_a_card_left_half_full_is_withdrawn_and_its_holder_named(server, repo, make_cards, start_host, gates, kind):
    cards = make_cards(**{kind: 2})
    start_host(cards, RARELY)
    pull = on_card(repo, gates, kind)
    gates.await_starts("card-0")
    cards.fill(kind, 0, MEMORY_MIB // 2)
    gates.open("card-0")
    await_check(pull, "test", "success")
    assert card_of_next_job(repo, kind) == "1"
    assert await_withdrawn(server, 0) == {
        0: f"over 20% of its memory is taken, with no job on it; it is held by train (pid {HOLDER_PID})"
    }


def test_a_running_jobs_memory_is_its_own_business(server, repo, make_cards, start_host, gates):
    cards = make_cards(gpu=1)
    start_host(cards)
    on_card(repo, gates)
    gates.await_starts("card-0")
    seen = cards.calls("gpu")
    eventually(lambda: cards.calls("gpu") > seen, "a probe that began after the lease")
    cards.fill("gpu", 0)
    eventually(lambda: cards.calls("gpu") > seen + 3, "more probes")
    assert (withdrawn(server), cards.calls("gpu", "compute-apps")) == ({}, 0)


def test_memory_that_is_slow_to_come_back_withdraws_nothing(repo, make_cards, start_host, gates):
    cards = make_cards(gpu=1)
    runner = start_host(cards, RARELY | {"settle-seconds": 60})
    pull = on_card(repo, gates)
    gates.await_starts("card-0")
    cards.fill("gpu", 0)
    gates.open("card-0", 1)
    eventually(lambda: cards.calls("gpu", "compute-apps"), "the memory to be found taken")
    cards.heal("gpu", 0)
    assert NOT_YOUR_FAULT not in await_check(pull, "test", "failure").summary
    assert card_of_next_job(repo) == "0"
    assert "withdrawn" not in runner.output


def test_a_hung_tool_withdraws_the_cards_and_blames_no_pull_request(server, repo, make_cards, start_host, gates):
    cards = make_cards(gpu=2)
    start_host(cards, {"probe-seconds": 2})
    pull = on_card(repo, gates)
    gates.await_starts("card-0")
    cards.hang_tool("gpu")
    gates.open("card-0", 1)
    assert all("nvidia-smi did not answer within" in reason for reason in await_withdrawn(server, 0, 1).values())
    await_summary(pull, "test", "out of service")
    await_check(repo.open_pull(WRITER, workflow(job("plain", "true"))), "plain", "success")
    gates.open("card-0")
    gates.open("card-1")
    cards.mend_tool("gpu")
    assert NOT_YOUR_FAULT in await_check(pull, "test", "success").summary
    assert never_failed(pull)


def test_calls_that_cannot_be_killed_do_not_pile_up(server, make_cards, start_host):
    """Its parent cannot reap a process that we trace, just as if it were stuck in a driver."""
    ptrace, seize = ctypes.CDLL(None).ptrace, 0x4206
    cards = make_cards(gpu=1)
    runner = start_host(cards, {"probe-seconds": 0.5, "interval-seconds": 0.1})
    cards.hang_tool("gpu")
    held = set()

    def hold_each_call():
        for file in Path(f"/proc/{runner.pid}/task").glob("*/children"):
            with contextlib.suppress(OSError):
                held.update(pid for pid in map(int, file.read_text().split()) if ptrace(seize, pid, None, None) == 0)
        return len(held) >= 3

    try:
        eventually(hold_each_call, "three calls")
        eventually(lambda: "cannot be killed" in withdrawn(server).get(0, ""), "the runner to stop calling")
    finally:
        cards.mend_tool("gpu")
        for pid in held:
            os.kill(pid, signal.SIGKILL)
            while os.WIFSTOPPED(os.waitpid(pid, 0)[1]):
                pass
    await_withdrawn(server)


@pytest.mark.server(timers={"no-runner-seconds": 0.2})
def test_a_tool_that_is_broken_at_the_start_does_not_mean_no_cards(server, repo, make_cards, start_host):
    cards = make_cards(gpu=2)
    cards.break_tool("gpu")
    start_host(cards)
    pull = repo.open_pull(WRITER, workflow(job("test", say("$PADDOCK_CARDS"), runs_on="gpu:2")))
    await_summary(pull, "test", "the driver is not loaded")
    cards.mend_tool("gpu")
    assert await_said(repo, pull.head, "test") == ["0,1"]


def test_a_card_that_vanishes_is_withdrawn(server, make_cards, start_host):
    cards = make_cards(gpu=2)
    start_host(cards)
    cards.remove("gpu", 1)
    assert await_withdrawn(server, 1) == {1: "its vendor's tool does not list it"}
    cards.heal("gpu", 1)
    await_withdrawn(server)


@pytest.mark.parametrize("kind", ["xpu", "npu"])
def test_a_leased_card_that_moves_to_another_index_is_not_leased_again(
    server, repo, make_cards, start_host, gates, kind
):
    cards = make_cards(**{kind: 2})
    cards.sicken(kind, 0)
    start_host(cards)
    on_card(repo, gates, kind)
    gates.await_starts("card-1")
    cards.move(kind, 1, to=0)
    eventually(lambda: "another card has taken its index" in withdrawn(server).get(0, ""), "the move to be noticed")
    assert gates.starts("card-0") == 0


def test_a_card_at_a_new_index_does_not_count_twice(server, make_cards, start_host):
    cards = make_cards(xpu=1)
    start_host(cards)
    cards.move("xpu", 0, to=1)
    await_withdrawn(server, 0)
    assert server.roster()["runner-1"]["cards"] == [{"kind": "xpu", "index": 0}]


def test_an_idle_chip_is_not_withdrawn_for_the_memory_of_its_own_system(server, make_cards, start_host):
    cards = make_cards()
    table = "| NPU Name | Health | Power(W) |\n| Chip Device | Bus-Id | Memory-Usage(MB) |\n"
    for index, used in enumerate([3628, 7900]):
        table += f"| {index} 310B4 | OK | 0.0 |\n| 0 {index} | NA | 0 {used} / 15609 |\n"
    (tool := cards.folder / "npu-smi").write_text(f"#!/bin/sh\necho '{table}'\n")
    tool.chmod(0o755)
    start_host(cards)
    assert list(withdrawn(server)) == [1]


def test_a_probe_that_gets_no_thread_leaves_no_job_or_card_stuck(server, repo, make_cards, start_host, gates):
    runner = start_host(
        make_cards(gpu=1), {"interval-seconds": 3}, {"GLIBC_TUNABLES": "glibc.pthread.stack_cache_size=0"}
    )
    pull = on_card(repo, gates)
    gates.await_starts("card-0")
    mapped = int(Path(f"/proc/{runner.pid}/statm").read_text().split()[0]) * resource.getpagesize()
    usual = resource.prlimit(runner.pid, resource.RLIMIT_AS)
    resource.prlimit(runner.pid, resource.RLIMIT_AS, (mapped + (4 << 20), usual[1]))  # Less than a stack is left.
    gates.open("card-0", 1)
    eventually(lambda: "could not be probed" in withdrawn(server).get(0, ""), "the card to be withdrawn")
    gates.open("card-0")
    resource.prlimit(runner.pid, resource.RLIMIT_AS, usual)
    assert NOT_YOUR_FAULT in await_check(pull, "test", "success").summary


def test_cards_that_appear_later_bring_their_slots(server, make_cards, start_host):
    count = os.cpu_count() + 1
    cards = make_cards(gpu=count)
    cards.break_tool("gpu")
    start_host(cards)
    cards.mend_tool("gpu")
    eventually(lambda: server.roster()["runner-1"]["slots"] == count + 1, "a slot for each card")


def test_a_self_test_finds_what_the_tool_does_not(tmp_path, server, repo, make_cards, start_host, gates):
    script = f'if test -e {tmp_path}/bad-"$XPU_VISIBLE_DEVICES"; then echo 1 + 1 = 3; exit 7; fi'
    (tmp_path / "bad-0").touch()
    start_host(make_cards(xpu=2), {"self-test": {"xpu": script}})
    assert await_withdrawn(server, 0) == {0: "its self-test failed with exit code 7. 1 + 1 = 3"}
    pull = on_card(repo, gates, "xpu")
    gates.await_starts("card-1")
    (tmp_path / "bad-1").touch()
    gates.open("card-1", 1)
    await_withdrawn(server, 0, 1)
    gates.open("card-0")
    (tmp_path / "bad-0").unlink()
    assert "xpu 1 proved sick: its self-test failed" in await_check(pull, "test", "success").summary


def test_a_self_test_that_hangs_is_ended(server, make_cards, start_host, sleepers):
    start_host(make_cards(gpu=1), RARELY | {"self-test": {"gpu": sleepers.command}, "self-test-seconds": 0.3})
    assert "its self-test did not finish" in await_withdrawn(server, 0)[0]
    sleepers.await_count(0)


def test_a_job_that_fails_on_a_sick_card_runs_elsewhere(repo, make_cards, start_host, gates):
    cards = make_cards(gpu=2)
    start_host(cards, RARELY)
    pull = on_card(repo, gates)
    gates.await_starts("card-0")
    cards.sicken("gpu", 0)
    gates.open("card-1")
    gates.open("card-0", 1)
    summary = await_check(pull, "test", "success").summary
    assert NOT_YOUR_FAULT in summary
    assert "On runner-1: gpu 0 proved sick: 2 uncorrected ECC errors" in summary
    await_check(pull, "Paddock", "success")
    assert never_failed(pull)


def test_a_job_that_fails_on_a_well_card_just_fails(repo, make_cards, start_host, gates):
    cards = make_cards(gpu=2)
    start_host(cards, RARELY)
    pull = on_card(repo, gates)
    gates.await_starts("card-0")
    cards.sicken("gpu", 1)
    gates.open("card-0", 1)
    assert NOT_YOUR_FAULT not in await_check(pull, "test", "failure").summary
    assert (gates.starts("card-0"), gates.starts("card-1")) == (1, 0)


def test_a_job_that_sickens_each_card_is_tried_on_three(server, repo, make_cards, start_host, gates):
    cards = make_cards(gpu=4)
    start_host(cards, RARELY)
    pull = on_card(repo, gates)
    for index in range(3):
        gates.await_starts(f"card-{index}")
        cards.sicken("gpu", index)
        gates.open(f"card-{index}", 1)
    summary = await_check(pull, "test", "failure").summary
    assert (summary.count("proved sick"), "failed 3 times" in summary, gates.starts("card-3")) == (3, True, 0)
    await_check(pull, "Paddock", "failure")
    await_withdrawn(server, 0, 1, 2)


@pytest.mark.parametrize(("count", "status", "conclusion"), [(2, 0, "success"), (1, 1, "failure")])
def test_a_local_run_blames_the_card_too(tmp_path, project, make_cards, count, status, conclusion):
    project.environment |= make_cards(gpu=count).environment
    health = {"self-test": {"gpu": f"test ! -e {tmp_path}/bad-$PADDOCK_CARDS"}}
    project.write({"runner.yml": json.dumps({"sandbox": "none", "health": health})})
    script = f"test -e {tmp_path}/once || {{ touch {tmp_path}/once {tmp_path}/bad-$PADDOCK_CARDS; exit 1; }}"
    result = project.run_jobs(job("test", script, runs_on="gpu"), "--runner", "runner.yml")
    assert (result.status, result.each("conclusion")) == (status, {"test": conclusion})
    assert "Not the code's fault" in result.log
    assert "gpu 0 proved sick: its self-test failed" in result.log
