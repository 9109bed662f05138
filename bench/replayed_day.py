"""Replays a seeded day of pull requests on the real scheduler, beside whole-job reruns. See bench/replay."""

import json
import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(__file__).parents[1] / "build" / "replay"
DAY, BASELINE, RETRYING, OURS = "the day", "whole-job reruns", "whole-job reruns, four retries", "Paddock"
MEASURES = ("card-hours", "median time to green", "p90 time to green")
TARGET = 0.5


@dataclass
class Replay:
    scenario: str
    side: str
    pulls: int
    card_hours: float
    needed_hours: float
    stranded_hours: float
    reruns: int
    minutes: list[float]


def play(seed: int) -> list[Replay]:
    result = subprocess.run([PROGRAM, str(seed)], capture_output=True, text=True, check=False)
    if result.returncode:
        raise AssertionError(f"the replay of seed {seed} failed: {result.stderr}")
    replays = [Replay(**json.loads(line)) for line in result.stdout.splitlines()]
    for replay in replays:
        if len(replay.minutes) != replay.pulls:
            raise AssertionError(f"{replay.side}, {replay.scenario}, seed {seed}: a pull request never turned green")
    return replays


def measure(days: list[Replay]) -> tuple[float, float, float]:
    minutes = [time for day in days for time in day.minutes]
    hours = statistics.mean(day.card_hours for day in days)
    return hours, statistics.median(minutes), statistics.quantiles(minutes, n=10)[-1]


def ratios(days: list[Replay], others: list[Replay]) -> list[float]:
    return [ours / theirs for ours, theirs in zip(measure(days), measure(others), strict=True)]


def in_a_row(values: list[float]) -> str:
    return "".join(f"{value:7.2f}" for value in values)


def report(seeds: int) -> dict[str, bool]:
    scenarios: dict[str, dict[str, list[Replay]]] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for replays in pool.map(play, range(1, seeds + 1)):
            for replay in replays:
                scenarios.setdefault(replay.scenario, {}).setdefault(replay.side, []).append(replay)

    print(f"A replayed day, {seeds} seeds: card-hours a day, and minutes to green over all pull requests\n")
    print(f"{'':32}  hours median    p90 reruns stranded   over {BASELINE}")
    for scenario, sides in scenarios.items():
        print(scenario)
        for side, days in sides.items():
            figures = "".join(f"{value:7.0f}" for value in (*measure(days), statistics.mean(d.reruns for d in days)))
            stranded = statistics.mean(day.stranded_hours for day in days)
            print(f"  {side:30}{figures}{stranded:9.1f}{in_a_row(ratios(days, sides[BASELINE]))}")

    day = scenarios[DAY]
    by_seed = [ratios([ours], [theirs]) for ours, theirs in zip(day[OURS], day[BASELINE], strict=True)]
    floor = sum(one.needed_hours for one in day[OURS]) / sum(one.card_hours for one in day[BASELINE])
    print(f"\n{OURS} on {DAY}: {', '.join(MEASURES)}")
    print(f"  {'least ratio of a seed':30}{in_a_row([min(column) for column in zip(*by_seed, strict=True)])}")
    print(f"  {'greatest':30}{in_a_row([max(column) for column in zip(*by_seed, strict=True)])}")
    print(f"  {'over four retries':30}{in_a_row(ratios(day[OURS], day[RETRYING]))}")
    print(f"Running each case of each push once, with no set-up, takes {floor:.2f} of the card-hours of {BASELINE}")
    return {
        f"a replayed day takes half the {name} of {BASELINE} ({ratio:.2f})": ratio <= TARGET
        for name, ratio in zip(MEASURES, ratios(day[OURS], day[BASELINE]), strict=True)
    }
