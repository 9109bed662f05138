"""Sends trivial jobs through a server and two sandboxed runners, beside Buildbot, and weighs both when idle."""

import contextlib
import os
import re
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from buildbot_peer import Buildbot
from harness.paddock import Runner, Server
from harness.scenery import WRITER, job, workflow
from harness.waiting import eventually
from local_runs import mark
from standin import AppKey, GitHub

JOBS = 100
RUNNERS = 2
SLOTS = os.cpu_count() or 1  # A runner's default.
TARGET_RATE_RATIO = 15
TARGET_MEMORY_RATIO = 5
IDLE_SECONDS = 5
DEADLINE_SECONDS = 300


class Paddock:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._github = GitHub(folder / "github", AppKey(folder / "app.pem"), validate=False)
        self._github.limits.hourly = 1_000_000
        self._repo = self._github.create_repository("acme/tensor")
        self._repo.roles[WRITER] = "write"
        self.server = Server(folder / "server", self._github)
        self.runners = [Runner(folder / f"runner-{number}", self.server, slots=None) for number in range(RUNNERS)]

    def start(self) -> None:
        for process in (self.server, *self.runners):
            process.start()
        eventually(lambda: self.server.health()["runners"] == RUNNERS, "the runners to connect")
        for runner in self.runners:
            runner.await_output(f"has {SLOTS} slots, no card, a sandbox")

    def close(self) -> None:
        for process in (*self.runners, self.server):
            process.close()
        self._github.close()

    def prepare(self, jobs: int) -> None:
        matrix = {"matrix": {"n": list(range(1, jobs + 1))}}
        with self._github.hooks.held() as self._events:
            self._pull = self._repo.open_pull(WRITER, workflow(job("a", mark("${{ matrix.n }}"), strategy=matrix)))

    def run(self, jobs: int, seconds: float) -> None:
        """The check that sums up is completed after all the others."""
        self._github.hooks.send(*self._events)
        summary = eventually(lambda: self._pull.checks.get("Paddock"), "the run to start")
        eventually(lambda: summary.completed, "the run to end", seconds)
        self._logs = [check.text for check in self._pull.checks.values() if check.state == "success"]

    def logs_of_passed_jobs(self) -> list[str]:
        """As GitHub had them when the clock stopped."""
        self.server.settle()
        return self._logs


@dataclass
class Side:
    name: str
    system: Paddock | Buildbot
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[dict[str, float]] = field(default_factory=list)
    idle_mib: dict[tuple[str, str], dict[str, float]] = field(default_factory=dict)  # By moment and measure.

    def used_cpu_seconds(self) -> dict[str, float]:
        server = process_seconds(self.system.server.pid)
        bench = time.process_time()  # With GitHub's stand-in.
        # A sandbox's time is not added to its runner's, so this is all that is left on the host.
        return {"Server": server, "Runners": host_seconds() - server - bench, "Bench": bench}

    def time_round(self, jobs: int) -> None:
        self.system.prepare(jobs)
        before, start = self.used_cpu_seconds(), time.perf_counter()
        self.system.run(jobs, DEADLINE_SECONDS)
        self.seconds.append(time.perf_counter() - start)
        self.cpu_seconds.append({name: used - before[name] for name, used in self.used_cpu_seconds().items()})
        marks = sorted(int(n) for log in self.system.logs_of_passed_jobs() for n in re.findall(r"did-(\d+)", log))
        if marks != list(range(1, jobs + 1)):
            raise AssertionError(f"{self.name} did not pass each of {jobs} jobs once, but these: {marks}")

    def note_memory(self, moment: str) -> None:
        for measure in ("VmRSS", "RssAnon"):
            server = self.system.server.memory_mib(measure)
            runner = max(runner.memory_mib(measure) for runner in self.system.runners)
            self.idle_mib[moment, measure] = {"server": server, "runner": runner, "both": server + runner}


def process_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:13])) / os.sysconf("SC_CLK_TCK")


def host_seconds() -> float:
    user, nice, system, _idle, _waiting, *interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + sum(interrupts)) / os.sysconf("SC_CLK_TCK")


def note_idle_memory(sides: list[Side], moment: str) -> None:
    time.sleep(IDLE_SECONDS)
    for side in sides:
        side.note_memory(moment)


def race(sides: list[Side], jobs: int, samples: int) -> None:
    note_idle_memory(sides, "at start")
    # The sides take turns, so that a busy moment on the host falls on both. A short first round warms their caches.
    for size in [RUNNERS * SLOTS] + [jobs] * samples:
        for side in reversed(sides):
            print(f"Timing {size} jobs on {side.name}", file=sys.stderr)
            side.time_round(size)
    note_idle_memory(sides, "after the work")


def report_rates(sides: list[Side], jobs: int, samples: int) -> dict[str, bool]:
    print(f"{jobs} trivial jobs from one webhook, {RUNNERS * SLOTS} at once: medians of {samples}\n")
    print(
        f"{'':16} {'Seconds':>8} {'Jobs/s':>7} {'Ratio':>6}   CPU ms a job: {'Server':>7} {'Runners':>7} {'Bench':>7}"
    )
    rates = []
    for side in sides:
        seconds = statistics.median(side.seconds[1:])
        rates.append(jobs / seconds)
        used = (statistics.median(each[name] for each in side.cpu_seconds[1:]) for name in side.cpu_seconds[0])
        figures = f"{seconds:8.2f} {rates[-1]:7.1f} {rates[0] / rates[-1]:5.1f}x"
        print(f"{side.name:16} {figures} {'':15}", *(f"{1000 * each / jobs:7.1f}" for each in used))
    ratio = rates[0] / rates[1]
    name = f"trivial jobs at {TARGET_RATE_RATIO} times Buildbot's rate, both by default ({ratio:.1f})"
    return {name: ratio >= TARGET_RATE_RATIO}


def report_memory(ours: Side, theirs: Side) -> dict[str, bool]:
    print(
        f"\nAfter {IDLE_SECONDS} idle seconds, in MiB: resident (VmRSS), and the part of it that is not mapped files\n"
    )
    print(f"{'':22} {'Paddock':>8} {'Buildbot':>8} {'Ratio':>6}    {'Paddock':>8} {'Buildbot':>8} {'Ratio':>6}")
    targets = {}
    for moment in dict.fromkeys(moment for moment, _ in ours.idle_mib):
        for part in ours.idle_mib[moment, "VmRSS"]:
            pairs = [[side.idle_mib[moment, kind][part] for side in (ours, theirs)] for kind in ("VmRSS", "RssAnon")]
            print(f"{f'{part}, {moment}':22}", "    ".join(f"{a:8.1f} {b:8.1f} {b / a:5.1f}x" for a, b in pairs))
            ratio = pairs[0][1] / pairs[0][0]
            name = f"idle {part} {moment}: 1/{TARGET_MEMORY_RATIO} of Buildbot's memory (1/{ratio:.1f})"
            targets[name] = ratio >= TARGET_MEMORY_RATIO
    return targets


def report(folder: Path, samples: int, scale: float) -> dict[str, bool]:
    jobs = max(int(JOBS * scale), 1)
    with contextlib.ExitStack() as cleanup:
        sides = [Side("Paddock", cleanup.enter_context(contextlib.closing(Paddock(folder / "paddock"))))]
        for name, pooled in ("Buildbot", False), ("Buildbot, pooled", True):
            peer = Buildbot(folder / f"buildbot-{len(sides)}", RUNNERS, SLOTS, mark("%(prop:n)s"), pooled)
            sides.append(Side(name, cleanup.enter_context(contextlib.closing(peer))))
        try:
            for side in sides:
                side.system.start()
            race(sides, jobs, samples)
        except AssertionError as failure:
            outputs = "".join(f"\n--- {side.name}\n{side.system.server.output[-4000:]}" for side in sides)
            raise AssertionError(f"{failure}{outputs}") from failure
    return report_rates(sides, jobs, samples) | report_memory(*sides[:2])
