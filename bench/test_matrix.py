"""Times `paddock/test` beside pytest and pytest-xdist: a rerun, a skewed suite, tiny cases, and a very long list."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import suites
from harness.process import BINARY, memory_mib
from harness.project import Project
from harness.scenery import job, uses, workflow
from harness.waiting import eventually
from memory import worker_peaks
from stage import medians

PYTEST = [sys.executable, "-m", "pytest", "-q", "tests"]
CORES = len(os.sched_getaffinity(0))
SKEWED_WORKERS = 8
NO_REMOTE = "http://127.0.0.1:1"  # These workflows fetch nothing.


@dataclass(frozen=True)
class Comparison:
    title: str
    seconds: dict[str, float]
    targets: dict[str, bool]
    note: str = ""


class Suite:
    """A project whose one job is a test step. Each run is checked, and returns its seconds from start to exit."""

    def __init__(self, folder: Path, files: dict[str, str], framework: str, workers: int) -> None:
        folder.mkdir()
        self._project = Project(folder, NO_REMOTE)
        self._ledger, self._output, self.log = folder / "ledger", folder / "output", folder / "log"
        # CI starts from a fresh checkout, so neither side finds its tests compiled.
        self._environment = self._project.environment | {"LEDGER": str(self._ledger), "PYTHONDONTWRITEBYTECODE": "1"}
        inputs = {"cases": "cases.txt"} if framework == "tensor" else {}
        run = shlex.join(PYTEST[:1] if framework == "tensor" else PYTEST)
        step = uses("paddock/test@v1", framework=framework, run=run, workers=workers, **inputs)
        self._project.write(files | workflow(job("test", uses("checkout"), step), on="push"))
        self._project.git("init", "--quiet")

    def paddock(self, command: str, **totals: int) -> float:
        seconds = self._time(self.paddock_command(command))
        jobs = json.loads(self._output.read_text() or "{}").get("jobs", [{}])
        if (found := {kind: count for kind, count in jobs[0].get("tests", {}).items() if count}) != totals:
            raise AssertionError(f"paddock {command} counted {found}, not {totals}:\n{self.log.read_text()[-4000:]}")
        return seconds

    def pytest(self, *options: str, ending: str, **variables: str) -> float:
        seconds = self._time([*PYTEST, *options], **variables)
        if not (text := self._output.read_text()).rstrip().rpartition("\n")[2].startswith(ending):
            raise AssertionError(f"pytest {options} did not end with {ending!r}:\n{text[-4000:]}")
        return seconds

    def expect_ran(self, numbers: Iterable[int]) -> float:
        """Just these ran, once each. Returns the seconds from the first one's start to the last one's end."""
        rows = [line.split() for line in self._ledger.read_text().splitlines()]
        if sorted(int(row[0]) for row in rows) != (wanted := sorted(numbers)):
            raise AssertionError(f"{len(rows)} cases ran, which are not the {len(wanted)} that should have")
        return max(float(row[2]) for row in rows) - min(float(row[1]) for row in rows)

    @staticmethod
    def paddock_command(command: str) -> list[str]:
        return [str(BINARY), command, "--json", *(["--git-url", NO_REMOTE] if command == "run" else [])]

    def start(self, command: list[str], **variables: str) -> subprocess.Popen[bytes]:
        self._ledger.write_text("")
        folder, environment = self._project.folder, self._environment | variables
        with self._output.open("wb") as output, self.log.open("wb") as log:
            return subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=log
            )

    def _time(self, command: list[str], **variables: str) -> float:
        start = time.perf_counter()
        self.start(command, **variables).wait()
        return time.perf_counter() - start


def three_of(count: int) -> list[int]:
    return [count // 7, count // 2, count - 1]


def rerun(folder: Path, samples: int, count: int) -> Comparison:
    failing = three_of(count)
    suite = Suite(folder, suites.pytest_suite([0.03] * count, failing), "pytest", workers=1)
    first = suite.paddock("run", ran=count, passed=count - 3, failed=3)
    suite.expect_ran(range(count))
    suite.pytest(ending=f"3 failed, {count - 3} passed", HURRY="1")  # Only to fill its cache.

    def ours() -> float:
        seconds = suite.paddock("rerun", ran=3, passed=count - 3, failed=3)
        suite.expect_ran(failing)
        return seconds

    def last_failed() -> float:
        seconds = suite.pytest("--last-failed", ending="3 failed")
        suite.expect_ran(failing)
        return seconds

    again, theirs = medians(samples, ours, last_failed)
    title = f"Rerunning 3 failures of {count:,} cases"
    return Comparison(
        title,
        {"The first attempt": first, "paddock rerun": again, "pytest --last-failed": theirs},
        {f"{title}: under 5% of the first attempt ({again / first:.1%})": again < first * 0.05},
    )


def skewed(folder: Path, ideal: float) -> Comparison:
    durations = suites.skewed_durations(400, total=ideal * SKEWED_WORKERS)
    count = len(durations)
    suite = Suite(folder, suites.pytest_suite(durations, []), "pytest", SKEWED_WORKERS)
    theirs = suite.pytest(f"-n{SKEWED_WORKERS}", "--dist=worksteal", ending=f"{count} passed")
    suite.expect_ran(range(count))
    first = suite.paddock("run", ran=count, passed=count)
    suite.expect_ran(range(count))
    second = suite.paddock("run", ran=count, passed=count)
    busy = suite.expect_ran(range(count))
    title = f"A skewed suite on {SKEWED_WORKERS} workers"
    return Comparison(
        title,
        {"The ideal": ideal, "Paddock, with history": second, "Paddock, with none": first, "xdist, stealing": theirs},
        {f"{title}: within 5% of the ideal ({second / ideal - 1:.1%} over)": second < ideal * 1.05},
        f"With history, {busy:.2f} s lay between the first case's start and the last one's end.",
    )


def tensor_cases(folder: Path, samples: int, count: int) -> Comparison:
    failing = three_of(count)  # Only a side that makes the calls can find these.
    files = suites.tensor_list(count, failing) | suites.tensor_calls_for_pytest(count, failing)
    suite = Suite(folder, files, "tensor", CORES)
    ours, theirs = medians(
        samples,
        lambda: suite.paddock("run", ran=count, passed=count - 3, failed=3),
        lambda: suite.pytest(f"-n{CORES}", ending=f"3 failed, {count - 3} passed"),
    )
    title = f"{count:,} tiny tensor cases"
    targets = {f"{title}: at least twice as fast as pytest-xdist ({theirs / ours:.2f})": theirs >= ours * 2}
    return Comparison(title, {"Paddock": ours, "pytest-xdist": theirs}, targets)


def pytest_cases(folder: Path, samples: int, count: int) -> Comparison:
    suite = Suite(folder, suites.pytest_suite([0] * count, []), "pytest", CORES)

    def checked(seconds: float) -> float:
        suite.expect_ran(range(count))
        return seconds

    ours, theirs = medians(
        samples,
        lambda: checked(suite.paddock("run", ran=count, passed=count)),
        lambda: checked(suite.pytest(f"-n{CORES}", ending=f"{count} passed")),
    )
    title = f"{count:,} tiny pytest cases"
    targets = {f"{title}: no slower than pytest-xdist ({theirs / ours:.2f} times as fast)": ours <= theirs}
    return Comparison(title, {"Paddock": ours, "pytest-xdist": theirs}, targets)


def planning(folder: Path, count: int) -> Comparison:
    """Until the first case starts: by then the list is parsed, and the server has ordered all of it."""
    fewer = count // 10  # pytest would need gigabytes for them all.
    suite = Suite(folder, suites.tensor_list(count, []) | suites.tensor_calls_for_pytest(fewer, []), "tensor", CORES)
    start = time.perf_counter()
    with suite.start(suite.paddock_command("run")) as process:

        def first_case() -> re.Match[str] | None:
            if process.poll() is not None:
                raise AssertionError(f"paddock run ended before any case:\n{suite.log.read_text()[-4000:]}")
            return re.search(r"\[\d+/(\d+)\] Testing numpy", suite.log.read_text(errors="replace"))

        try:
            planned = int(eventually(first_case, "the first case", 300)[1])
            seconds = time.perf_counter() - start
            peaks = [memory_mib(process.pid, "VmHWM"), *worker_peaks(process.pid)]
        finally:
            process.send_signal(signal.SIGINT)
    if planned != count or len(peaks) < 2:
        raise AssertionError(f"{planned} of {count} cases were planned, by {len(peaks)} processes")
    theirs = suite.pytest("--collect-only", "-q", ending=f"tests/test_calls.py: {fewer}")
    title = f"Planning {count:,} tensor cases"
    return Comparison(
        title,
        {"Paddock": seconds, f"pytest collects {fewer:,}": theirs},
        {
            f"{title}: under 10 s ({seconds:.2f})": seconds < 10,
            f"{title}: under 500 MiB ({sum(peaks):.0f})": sum(peaks) < 500,
        },
        f"Peak memory: {peaks[0]:.0f} MiB in `paddock run`, and {sum(peaks[1:]):.0f} in the job's worker.",
    )


def report(folder: Path, samples: int, scale: float) -> dict[str, bool]:
    def scaled(count: int) -> int:
        return max(int(count * scale), 20)

    measures: dict[str, Callable[[Path], Comparison]] = {
        "rerun": lambda within: rerun(within, samples, scaled(2000)),
        "skewed": lambda within: skewed(within, 40 * scale),
        "tensor": lambda within: tensor_cases(within, samples, scaled(20_000)),
        "pytest": lambda within: pytest_cases(within, samples, scaled(5000)),
        "planning": lambda within: planning(within, scaled(1_000_000)),
    }
    print("`paddock/test` in a local run, beside pytest: seconds from start to exit")
    targets: dict[str, bool] = {}
    for name, measure in measures.items():
        comparison = measure(folder / name)
        print(f"\n{comparison.title}")
        for side, seconds in comparison.seconds.items():
            print(f"  {side:26} {seconds:7.2f}", flush=True)
        if comparison.note:
            print(f"  {comparison.note}")
        targets |= comparison.targets
    return targets
