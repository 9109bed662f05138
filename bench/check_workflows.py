"""Times `paddock check` beside actionlint, on the same workflows."""

import os
import re
import statistics
import subprocess
import time
from pathlib import Path

from harness.process import BINARY, ROOT
from harness.project import Project
from sample_workflows import planted_in, sample_repository

WORKFLOWS = 200
TARGET_RATIO = 1
GOAL_RATIO = 2
ACTIONLINT = Path(os.environ.get("ACTIONLINT_BINARY", ROOT / "build/actionlint/bin/actionlint"))

# With no outside linters for scripts, actionlint is at its fastest.
PROGRAMS: dict[str, list[str | Path]] = {
    "Paddock": [BINARY, "check"],
    "actionlint": [ACTIONLINT, "-shellcheck=", "-pyflakes=", "-no-color"],
}


def time_once(name: str, project: Project, paths: list[str], planted: set[tuple[str, int]]) -> tuple[float, float]:
    """Seconds from start to exit, and of CPU."""
    start = time.perf_counter()
    with subprocess.Popen(
        [*PROGRAMS[name], *paths], cwd=project.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    found = {(path, int(line)) for path, line in re.findall(r"^(\S+):(\d+):\d+: ", output, re.MULTILINE)}
    if found != planted or os.waitstatus_to_exitcode(status) != 1:
        raise AssertionError(f"{name} missed {planted - found} and added {found - planted}:\n{output[-2000:]}")
    return seconds, usage.ru_utime + usage.ru_stime


def report(folder: Path, samples: int) -> dict[str, bool]:
    files = sample_repository(WORKFLOWS)
    project = Project(folder, "")
    project.write(files)
    project.git("init")
    flawed = sorted((path for path, _ in planted_in(files)), key=lambda path: (len(files[path]), path))
    middling = flawed[len(flawed) // 2]

    print(f"`paddock check` beside actionlint, from start to exit: medians of {samples}\n")
    print("Workflows  Lines Mistakes Paddock ms   CPU actionlint ms   CPU Ratio")
    targets = {}
    for label, paths in {f"{WORKFLOWS} workflows": [], "one workflow": [middling]}.items():
        checked = {path: files[path] for path in paths or files}
        planted = planted_in(checked)
        # The programs take turns, so that a busy moment on the host falls on both. Round 0 warms the caches.
        rounds = [[time_once(name, project, paths, planted) for name in PROGRAMS] for _ in range(samples + 1)]
        (ours, our_cpu), (theirs, their_cpu) = (
            [statistics.median(seconds) * 1000 for seconds in zip(*timings, strict=True)]
            for timings in zip(*rounds[1:], strict=True)
        )
        lines, ratio = sum(text.count("\n") for text in checked.values()), theirs / ours
        print(
            f"{len(checked):9} {lines:6} {len(planted):8} {ours:10.1f} {our_cpu:5.0f} {theirs:13.1f} {their_cpu:5.0f} "
            f"{ratio:4.1f}x"
        )
        targets[f"checking {label}: no slower than actionlint ({ratio:.2f})"] = ratio >= TARGET_RATIO
        if not paths:
            targets[f"checking {label}: {GOAL_RATIO} times as fast as actionlint ({ratio:.2f})"] = ratio >= GOAL_RATIO
    return targets
