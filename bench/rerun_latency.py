"""Times a /re-run comment, from its webhook to the rerun POST, for Paddock and Probot side by side."""

import contextlib
import gc
import math
import statistics
import sys
from dataclasses import dataclass, field
from pathlib import Path

from harness.paddock import Server
from harness.scenery import WRITER
from probot import Probot
from scenarios import SCENARIOS, Sample, Scenario, measure
from standin import AppKey, Certificate, GitHub

API_LATENCY_MS = 50
TARGET_MS = 75
TARGET_RATIO = 2.5
TARGET_ROUND_TRIPS = 1
TARGET_IDLE_MIB = 20
Bot = type[Server] | type[Probot]
BOTS: dict[str, Bot] = {"Paddock": Server, "Probot": Probot}


@dataclass
class Contender:
    name: str
    bot: Server | Probot
    github: GitHub
    idle_mib: list[float] = field(default_factory=list)
    samples: dict[Scenario, list[Sample]] = field(default_factory=dict)

    def note_memory(self) -> None:
        self.bot.settle()
        self.idle_mib.append(self.bot.memory_mib())

    def median(self, scenario: Scenario) -> float:
        return statistics.median(sample.milliseconds for sample in self.samples[scenario])

    def p95(self, scenario: Scenario) -> float:
        ordered = sorted(sample.milliseconds for sample in self.samples[scenario])
        return ordered[math.ceil(0.95 * len(ordered)) - 1]

    def round_trips(self, scenario: Scenario) -> int:
        return max(sample.round_trips for sample in self.samples[scenario])


def start(
    name: str, kind: Bot, folder: Path, key: AppKey, cleanup: contextlib.ExitStack, tls: Certificate | None = None
) -> Contender:
    """Each bot gets a stand-in of its own, so neither sees the other's reruns."""
    github = cleanup.enter_context(contextlib.closing(GitHub(folder / f"github-{name}", key, tls, validate=False)))
    github.latency = API_LATENCY_MS / 1000
    github.limits.hourly = 1_000_000
    github.create_repository("acme/tensor").roles[WRITER] = "write"
    bot = kind(folder / name, github)
    cleanup.callback(bot.close)
    bot.start()
    return Contender(name, bot, github)


def race(contenders: list[Contender], samples: int) -> None:
    for contender in contenders:
        contender.note_memory()
    for scenario in SCENARIOS:
        print(f"Timing {scenario.command} on the {scenario.size} PR", file=sys.stderr)
        # The bots take turns, so that a busy moment on the host falls on both. Round 0 gets tokens and connections.
        for round_number in range(samples + 1):
            for contender in contenders:
                sample = measure(contender.bot, contender.github, scenario)
                if round_number:
                    contender.samples.setdefault(scenario, []).append(sample)
    for contender in contenders:
        contender.note_memory()


def print_figures(contenders: list[Contender], samples: int) -> None:
    print(f"From the comment's webhook to the rerun POST: API {API_LATENCY_MS} ms away, {samples} samples\n")
    print(f"{'PR':6} {'Command':19} {'Bot':12} {'Median ms':>9} {'p95 ms':>7} {'Round trips':>11} {'Ratio':>6}")
    for scenario in SCENARIOS:
        for each in contenders:
            median, ratio = each.median(scenario), each.median(scenario) / contenders[0].median(scenario)
            figures = f"{median:9.1f} {each.p95(scenario):7.1f} {each.round_trips(scenario):11} {ratio:5.1f}x"
            print(f"{scenario.size:6} {scenario.command:19} {each.name:12} {figures}")
    print(f"\n{'Idle VmRSS, MiB':16} {'At start':>9} {'After the work':>15}")
    for each in contenders:
        print(f"{each.name:16} {each.idle_mib[0]:9.1f} {each.idle_mib[1]:15.1f}")


def targets(paddock: Contender, over_tls: Contender) -> dict[str, bool]:
    median = max(map(paddock.median, SCENARIOS))
    round_trips = max(map(paddock.round_trips, SCENARIOS))
    plain, secure = max(paddock.idle_mib), max(over_tls.idle_mib)
    return {
        f"every median under {TARGET_MS} ms (worst {median:.1f})": median < TARGET_MS,
        f"at most {TARGET_ROUND_TRIPS} round trip (worst {round_trips})": round_trips <= TARGET_ROUND_TRIPS,
        f"idle under {TARGET_IDLE_MIB} MiB with GitHub on HTTP (worst {plain:.1f})": plain < TARGET_IDLE_MIB,
        f"idle under {TARGET_IDLE_MIB} MiB with GitHub on TLS (worst {secure:.1f})": secure < TARGET_IDLE_MIB,
    }


def ratio_targets(paddock: Contender, probot: Contender) -> dict[str, bool]:
    worst: dict[str, float] = {}
    for scenario in SCENARIOS:
        ratio = probot.median(scenario) / paddock.median(scenario)
        worst[scenario.command] = min(ratio, worst.get(scenario.command, ratio))
    return {
        f"{command} {TARGET_RATIO}x sooner than Probot ({ratio:.1f}x)": ratio >= TARGET_RATIO
        for command, ratio in worst.items()
    }


def report(folder: Path, samples: int, only: str | None) -> dict[str, bool]:
    with contextlib.ExitStack() as cleanup:
        # A collection in the stand-in would count against whichever bot was being timed.
        gc.disable()
        cleanup.callback(gc.enable)
        key = AppKey(folder / "app.pem")
        names = [name for name in BOTS if only in (None, name)]
        contenders = [start(name, BOTS[name], folder, key, cleanup) for name in names]
        if "Paddock" in names:
            # The real GitHub is behind TLS, for which Paddock also loads the system's certificates.
            contenders.append(start("Paddock, TLS", Server, folder, key, cleanup, Certificate(folder)))
        try:
            race(contenders, samples)
        except AssertionError as failure:
            outputs = "".join(f"\n--- {each.name}\n{each.bot.output[-4000:]}" for each in contenders)
            raise AssertionError(f"{failure}{outputs}") from failure
    print_figures(contenders, samples)
    if "Paddock" not in names:
        return {}
    return targets(contenders[0], contenders[-1]) | ({} if only else ratio_targets(*contenders[:2]))
