"""Floods Paddock and Probot in turn with the same distinct webhooks."""

import contextlib
import os
import sqlite3
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from harness.paddock import Server
from harness.process import Process
from harness.scenery import WRITER
from harness.waiting import eventually
from probot import Probot
from stage import github_with_repository
from webhook_stream import Stream

CONNECTIONS = 64
OPEN_PULLS = 20
SECONDS = 2
MOST_A_SECOND = 80_000
TARGET_RATIO = 2
TARGET_DRAIN_SECONDS = 1


@dataclass(frozen=True)
class Flood:
    sent: int
    answered: int
    errors: int
    microseconds: int
    median_us: int
    p99_us: int

    @property
    def rate(self) -> float:
        return self.answered / self.microseconds * 1e6


class Target:
    """A bot, which gets each webhook of the stream once."""

    def __init__(self, bot: Process, folder: Path) -> None:
        self._url, self._folder = bot.await_address(), folder
        self.floods: list[Flood] = []

    @property
    def sent(self) -> int:
        return sum(flood.sent for flood in self.floods)

    @property
    def answered(self) -> int:
        return sum(flood.answered for flood in self.floods)

    def flood(self) -> None:
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "-s", str(Path(__file__).with_suffix(".lua"))]
        command = ["wrk", *options, self._url, "--", str(self._folder), str(self.sent)]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        self.floods.append(Flood(*map(int, output.splitlines()[-1].split())))
        if self.floods[-1].errors:
            raise AssertionError(f"{self._url} did not accept every webhook:\n{output}")

    def medians(self) -> tuple[float, float, float]:
        """Rate, and median and p99 in ms. The first flood only warms up, which Node needs."""
        rows = [(flood.rate, flood.median_us / 1000, flood.p99_us / 1000) for flood in self.floods[1:]]
        rate, median, p99 = map(statistics.median, zip(*rows, strict=True))
        return rate, median, p99


def seconds_to_drain(server: Server) -> float:
    start = time.monotonic()
    eventually(lambda: server.health()["inbox"] == 0, "the inbox to drain", 60)
    return time.monotonic() - start


def check_stored(server: Server, stream: Stream, paddock: Target) -> None:
    server.kill()
    with contextlib.closing(sqlite3.connect(server.folder / "data/paddock.db")) as database:
        stored = {run for (run,) in database.execute("SELECT run FROM actions_runs")}
    start = 0
    for flood in paddock.floods:
        # wrk only inspects the first. It does not say which were in flight as it stopped, but they were among the last.
        if lost := stream.runs_named(start + 1, start + flood.sent - 4 * CONNECTIONS) - stored:
            raise AssertionError(f"{len(lost)} runs were acknowledged and not stored")
        start += flood.sent


def report(folder: Path, samples: int) -> dict[str, bool]:
    with contextlib.ExitStack() as cleanup:
        github, repo = cleanup.enter_context(github_with_repository(folder))
        probot, server = Probot(folder / "probot", github, "empty"), Server(folder / "paddock", github)
        for bot in (probot, server):
            cleanup.callback(bot.close)
            bot.start()
        pulls = [repo.open_pull(WRITER) for _ in range(OPEN_PULLS)]
        server.settle()
        stream = Stream(pulls, MOST_A_SECOND * SECONDS * (samples + 1))
        stream.write(folder, github.hooks.secret)
        os.sync()  # Or the first commits would wait for those files.

        paddock, peer = Target(server, folder), Target(probot, folder)
        drains = []
        for _ in range(samples + 1):
            paddock.flood()
            drains.append(seconds_to_drain(server))
            peer.flood()
        check_stored(server, stream, paddock)
        if (handled := probot.stop_and_count()) < peer.answered:
            raise AssertionError(f"Probot answered {peer.answered} webhooks, and handled {handled}")

    size = stream.mean_bytes() / 1000
    print(f"Distinct webhooks of {size:.1f} KB on average, on {CONNECTIONS} connections: medians of {samples}\n")
    print(f"{'Bot':8} {'A second':>9} {'Median ms':>10} {'p99 ms':>7}")
    for name, target in [("Paddock", paddock), ("Probot", peer)]:
        print("{:8} {:9,.0f} {:10.1f} {:7.1f}".format(name, *target.medians()))
    (rate, _, p99), (peer_rate, _, peer_p99) = paddock.medians(), peer.medians()
    drain = max(drains)
    return {
        f"webhooks at {TARGET_RATIO}x Probot's rate ({rate / peer_rate:.1f}x)": rate >= TARGET_RATIO * peer_rate,
        f"their p99 no worse ({p99:.1f} ms against {peer_p99:.1f})": p99 <= peer_p99,
        f"the inbox drains within {TARGET_DRAIN_SECONDS} s (worst {drain:.2f})": drain <= TARGET_DRAIN_SECONDS,
    }
