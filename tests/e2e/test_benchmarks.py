"""`paddock/benchmark@v1`: baselines, measuring again, and models of device."""

import json

import pytest

from harness.scenery import WRITER, job, uses, workflow
from harness.waiting import await_check, await_check_on

ON = {"pull_request": None, "push": {"branches": ["main"]}}
# Each call prints the next line of the file, and then the last one again.
BENCH = 'echo "filter [$BENCHMARK_FILTER]" >&2; head -1 times; sed -i "1{$ !d}" times'


def times(*measurements):
    def report(add):
        entries = [{"name": name, "real_time": time, "time_unit": "ms"} for name, time in [("add/8", add), ("mul", 5)]]
        return json.dumps({"context": {}, "benchmarks": entries}) + "\n"

    return {"times": "".join(map(report, measurements))}


def start_main(repo, runs_on="cpu"):
    steps = uses("checkout"), uses("paddock/benchmark@v1", run=BENCH, max_slowdown=1.15)
    sha = repo.push(workflow(job("bench", *steps, runs_on=runs_on), on=ON) | times(10))
    assert "0 compared" in await_check_on(repo, sha, "bench", "success").summary
    return sha


@pytest.mark.parametrize(
    ("measurements", "state", "again", "ratio"),
    [([11], "success", 0, "1.10"), ([30, 10], "success", 1, "1.00"), ([30, 12, 13], "failure", 2, "1.20 ❌")],
)
def test_a_doubtful_case_is_measured_again_before_it_fails(repo, runner, measurements, state, again, ratio):
    base = start_main(repo)
    check = await_check(repo.open_pull(WRITER, times(*measurements)), "bench", "success", "failure")
    assert (check.state, check.text.count("filter [^(add/8)$]")) == (state, again)
    assert f"2 compared with {base[:7]}" in check.summary
    assert f" | {ratio} |" in check.summary


def test_only_a_push_moves_the_baseline(repo, runner):
    start_main(repo)
    await_check(repo.open_pull(WRITER, times(1)), "bench", "success")
    assert "| 1.05 |" in await_check(repo.open_pull(WRITER, times(10.5)), "bench", "success").summary
    await_check_on(repo, repo.push(times(20)), "bench", "success")
    assert "| 1.10 |" in await_check(repo.open_pull(WRITER, times(22)), "bench", "success").summary


def test_another_model_of_device_is_not_compared(server, start_runner, repo):
    first = start_runner(server, sandbox="none", labels=["any"], group="A")
    start_main(repo, "{group: A}")
    first.kill()
    start_runner(
        server, sandbox="none", group="A", devices=[{"kind": "gpu", "index": 0}], **{"default-cards": {"gpu": 1}}
    )
    assert "0 compared" in await_check(repo.open_pull(WRITER, times(99)), "bench", "success").summary


def test_output_with_no_benchmark_fails(repo, runner):
    start_main(repo)
    assert "no JSON" in await_check(repo.open_pull(WRITER, {"times": "nothing\n"}), "bench", "failure").summary
