"""Times each feature that no other part covers, at a usual size and at ten times that."""

import shutil
import sys
from pathlib import Path

from standin import AppKey

from . import local, served
from .stage import Cost, Scenario, Stage

GROWTH = 10
NOISE = 1.2  # Each figure is of one run, so work that grows exactly with the job would otherwise miss half the time.


def play(scenario: Scenario, size: int, folder: Path, key: AppKey) -> dict[str, Cost]:
    print(f"Timing: {scenario.play.__name__}, with {size} {scenario.unit}", file=sys.stderr)
    with Stage(folder / "stage", key) as stage:
        scenario.play(stage, size)
    shutil.rmtree(stage.folder)
    return stage.costs


def compare(usual: Cost, large: Cost) -> tuple[str, float]:
    """A row's figures, and the worst of its ratios that are Paddock's own."""
    pairs = [
        (usual.seconds * 1000, large.seconds * 1000),
        (usual.cpu_seconds * 1000, large.cpu_seconds * 1000),
        (usual.peak_mib, large.peak_mib),
        *([(max(usual.github_calls, 1), large.github_calls)] if large.github_calls else []),
    ]
    row = "  ".join(f"{before:5.0f} {after:6.0f} {after / before:4.1f}x" for before, after in pairs)
    return row, max(after / before for before, after in pairs[1:])


def report(folder: Path) -> dict[str, bool]:
    key = AppKey(folder / "app.pem")
    rows, ratios = [], {}
    for scenario in [*local.SCENARIOS, *served.SCENARIOS]:
        size = scenario.usual
        usual, large = (play(scenario, each, folder, key) for each in (size, size * GROWTH))
        for name in usual:
            figures, ratios[name] = compare(usual[name], large[name])
            rows.append(f"{name:34} {size:6} {scenario.unit:8} {figures}")
    print(f"Each at a usual size and at {GROWTH} times that, with their ratio\n")
    print(
        f"{'What':34} {'Usual size':15} "
        + "  ".join(f"{each:>18}" for each in ["ms", "CPU ms", "Peak MiB", "GitHub calls"])
    )
    print(*rows, sep="\n")
    worst = max(ratios, key=ratios.__getitem__)
    target = "CPU, memory and calls grow no faster than the job"
    missed = {f"{target}: {name} ({ratio:.1f})": False for name, ratio in ratios.items() if ratio > GROWTH * NOISE}
    return missed or {f"{target}, within {NOISE - 1:.0%} for noise (worst: {worst}, {ratios[worst]:.1f})": True}
