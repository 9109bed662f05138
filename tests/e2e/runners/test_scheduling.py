"""Which queued job goes next, and what the others say meanwhile."""

import pytest

from harness.scenery import WRITER, job, workflow
from harness.waiting import await_attempt, await_check, await_summary, eventually

TWO_GPUS = [{"kind": "gpu", "index": 0}, {"kind": "gpu", "index": 1}]


class Order:
    """The names of jobs as they start."""

    def __init__(self, file):
        self._file = file
        file.touch()

    def job(self, name, *steps, **keys):
        return job(name, f"echo {name} >> {self._file}", *steps, **keys)

    def first(self, count):
        eventually(lambda: len(self._file.read_text().split()) >= count, f"{count} jobs to start")
        return self._file.read_text().split()[:count]


@pytest.fixture
def order(tmp_path):
    return Order(tmp_path / "order")


def test_a_large_pull_request_does_not_starve_a_small_one(server, repo, start_runner, order):
    large = repo.open_pull(WRITER, workflow(order.job("large", strategy={"matrix": {"leg": list(range(40))}})))
    await_check(large, "Paddock", "in_progress")
    await_check(repo.open_pull(WRITER, workflow(order.job("small") + order.job("tiny"))), "Paddock", "in_progress")
    start_runner(server, sandbox="none", slots=1)
    assert order.first(5) == ["large", "small", "large", "tiny", "large"]


def test_a_rerun_goes_first(server, repo, start_runner, gates, order):
    start_runner(server, sandbox="none", slots=1)
    failed = repo.open_pull(WRITER, workflow(order.job("again", "false")))
    await_check(failed, "again", "failure")
    repo.open_pull(WRITER, workflow(order.job("busy", gates.step("busy"))))
    gates.await_starts("busy")
    await_check(repo.open_pull(WRITER, workflow(order.job("waiting"))), "waiting", "queued")
    server.ask(failed, "/re-run")
    gates.open("busy")
    assert order.first(4) == ["again", "busy", "again", "waiting"]


def test_the_longest_remaining_path_goes_first(server, repo, start_runner, order):
    start_runner(server, sandbox="none", slots=1)
    chain = order.job("build") + order.job("test", needs="build") + order.job("report", needs="test")
    repo.open_pull(WRITER, workflow(order.job("lint") + chain))
    assert order.first(4) == ["build", "test", "lint", "report"]


def test_paths_are_measured_by_earlier_runs(server, repo, start_runner, order):
    start_runner(server, sandbox="none", slots=1)
    pull = repo.open_pull(WRITER, workflow(order.job("quick") + order.job("slow", "sleep 2")))
    await_attempt(pull, "slow", 1)
    pull.push()
    assert order.first(3) == ["quick", "slow", "slow"]


def test_a_job_for_all_cards_is_not_starved_by_small_ones(server, repo, start_runner, gates, order):
    start_runner(server, sandbox="none", devices=TWO_GPUS)
    legs = {"matrix": {"leg": list(range(6))}}
    small = repo.open_pull(
        WRITER, workflow(order.job("small", gates.step("card-$PADDOCK_CARDS"), runs_on="gpu", strategy=legs))
    )
    order.first(2)
    await_check(repo.open_pull(WRITER, workflow(order.job("every", runs_on="gpu:all"))), "every", "queued")
    gates.open("card-0")
    eventually(lambda: any(check.state == "success" for check in small.checks.values()), "a card to come free")
    server.settle()
    gates.open("card-1")
    assert order.first(4) == ["small", "small", "every", "small"]


def test_a_queued_job_says_what_it_waits_for(server, repo, start_runner, gates):
    runner = start_runner(server, sandbox="none", devices=TWO_GPUS, labels=["ssd"])
    repo.open_pull(WRITER, workflow(job("busy", gates.step("busy"), runs_on="gpu")))
    gates.await_starts("busy")
    pull = repo.open_pull(WRITER, workflow(job("test", "true", runs_on="[ssd, gpu:2]")))
    assert "ssd, gpu:2" in await_summary(pull, "test", "waits for its turn").summary
    runner.stop()
    await_summary(pull, "test", "runner-1: it is not connected")
    gates.open("busy")
    runner.start()
    await_check(pull, "test", "success")


@pytest.mark.parametrize("runs_on", ["gpu:4", "xpu", "liquid-cooled"])
def test_a_job_that_no_known_runner_could_take_says_so_at_once(server, repo, start_runner, runs_on):
    start_runner(server, sandbox="none", devices=TWO_GPUS)
    pull = repo.open_pull(WRITER, workflow(job("test", "true", runs_on=runs_on)))
    summary = await_check(pull, "test", "queued").summary
    assert ("There is no runner with" in summary, runs_on in summary, "30 minutes" in summary) == (True, True, True)


@pytest.mark.server(timers={"no-runner-seconds": 1})
def test_only_such_a_job_fails_after_no_runner_seconds(server, repo, start_runner):
    runner = start_runner(server, sandbox="none", devices=TWO_GPUS)
    runner.stop()
    server.crash_and_restart()
    pull = repo.open_pull(
        WRITER, workflow(job("away", "true", runs_on="gpu:2") + job("never", "true", runs_on="gpu:4"))
    )
    assert "No runner with gpu:4 took this job" in await_check(pull, "never", "failure").summary
    runner.start()
    await_check(pull, "away", "success")
    await_check(pull, "Paddock", "failure")


def test_a_local_run_skips_what_the_host_lacks_and_says_so(project, make_cards):
    project.environment |= make_cards(gpu=2).environment
    wants = {"two": "gpu:2", "every": "gpu:all", "four": "gpu:4", "other": "npu"}
    result = project.run_jobs("".join(job(name, "true", runs_on=runs_on) for name, runs_on in wants.items()))
    assert result.each("conclusion") == {"two": "success", "every": "success", "four": "skipped", "other": "skipped"}
    assert (result.status, "2 could not run on this host" in result.log) == (0, True)
    assert "It needs gpu:4, which this host lacks." in result.log


def test_a_local_run_with_nothing_left_to_run_exits_1(project, make_cards):
    project.environment |= make_cards(gpu=0).environment
    result = project.run_jobs(job("test", "true", runs_on="gpu") + job("report", "true", needs="test"))
    assert (result.status, "Nothing ran." in result.log) == (1, True)


def test_a_local_run_does_not_take_a_failed_probe_for_no_cards(project, make_cards):
    cards = make_cards(gpu=1)
    cards.break_tool("gpu")
    project.environment |= cards.environment
    result = project.run_jobs(job("test", "true", runs_on="gpu") + job("plain", "true"))
    assert (result.status, result.each("conclusion")) == (1, {"test": "failure", "plain": "success"})
    assert "the driver is not loaded" in result.log
