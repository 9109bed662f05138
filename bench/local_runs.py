"""Times `paddock run` beside act's host mode, on the same workflows."""

import contextlib
import functools
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from harness.act import prepare_for_both, run_act
from harness.process import BINARY
from harness.project import Project
from harness.scenery import job, workflow
from stage import medians
from standin import AppKey, GitHub

TARGET_RATIO = 2
LOG_LINES = 500_000
HOSTED = "ubuntu-latest"


@dataclass(frozen=True)
class Workload:
    name: str
    jobs: str
    marks: int  # The steps print `did-N` once for each N from 1 to this.


def mark(number: int | str) -> str:
    """Split, so that a program that only shows the script does not seem to have run it."""
    return f"echo did'-'{number}"


def workloads(folder: Path) -> list[Workload]:
    log = folder / "log.txt"  # Written beforehand, so that making it is not timed.
    log.write_text("".join(f"did-{number} ".ljust(99, "x") + "\n" for number in range(1, LOG_LINES + 1)))
    matrix = {"matrix": {"n": list(range(1, 101))}}
    chain = (job(f"j{n}", mark(n), runs_on=HOSTED, needs=f"j{n - 1}" if n > 1 else "") for n in range(1, 21))
    return [
        Workload("One job", job("a", mark(1), runs_on=HOSTED), 1),
        Workload("100-job matrix", job("a", mark("${{ matrix.n }}"), runs_on=HOSTED, strategy=matrix), 100),
        Workload("Chain of 20", "".join(chain), 20),
        Workload("100 steps", job("a", *map(mark, range(1, 101)), runs_on=HOSTED), 100),
        Workload("50 MB of log", job("a", f"cat {log}", runs_on=HOSTED), LOG_LINES),
    ]


def run_paddock(project: Project, output: IO[bytes]) -> int:
    command = [str(BINARY), "run", "--git-url", project.git_url]
    return subprocess.call(
        command, cwd=project.folder, env=project.environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
    )


Program = Callable[[Project, IO[bytes]], int]
PROGRAMS: dict[str, Program] = {"Paddock": run_paddock, "act": run_act}


def time_once(name: str, project: Project, workload: Workload) -> float:
    file = project.folder.parent / "output"
    with file.open("wb") as output:
        start = time.perf_counter()
        status = PROGRAMS[name](project, output)
        seconds = time.perf_counter() - start
    text = file.read_bytes()
    if status or sorted(map(int, re.findall(rb"did-(\d+)", text))) != list(range(1, workload.marks + 1)):
        ending = text[-4000:].decode(errors="replace")
        raise AssertionError(f"{name} did not do the work of {workload.name!r} (status {status}):\n{ending}")
    return seconds


def time_both(project: Project, workload: Workload, samples: int) -> list[float]:
    timings = [functools.partial(time_once, name, project, workload) for name in PROGRAMS]
    medians(1, *timings)  # Warms their caches.
    return medians(samples, *timings)


def report(folder: Path, samples: int) -> dict[str, bool]:
    results = {}
    with contextlib.closing(GitHub(folder / "github", AppKey(folder / "app.pem"))) as github:
        for number, workload in enumerate(workloads(folder)):
            print(f"Timing: {workload.name}", file=sys.stderr)
            (folder / str(number)).mkdir()
            project = Project(folder / str(number), github.git_url)
            prepare_for_both(project, workflow(workload.jobs, on="push"))
            results[workload.name] = time_both(project, workload, samples)
    print(f"`paddock run` beside act's host mode, from start to exit: medians of {samples}\n")
    print(f"{'Workflow':16} {'Paddock s':>9} {'act s':>7} {'Ratio':>6}")
    targets = {}
    for name, (ours, theirs) in results.items():
        ratio = theirs / ours
        print(f"{name:16} {ours:9.3f} {theirs:7.3f} {ratio:5.1f}x")
        targets[f"{name}: at least {TARGET_RATIO} times as fast as act ({ratio:.2f})"] = ratio >= TARGET_RATIO
    return targets
