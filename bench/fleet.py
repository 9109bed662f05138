"""Times the assignment of a free card, with one runner and with a thousand, and weighs the server and a runner."""

import asyncio
import contextlib
import gc
import math
import random
import resource
import sqlite3
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness.paddock import Runner, Server
from harness.scenery import WRITER, job, say, uses, workflow
from harness.waiting import await_said, eventually
from simulated_runner import CARDS, SimulatedRunner
from stage import github_with_repository
from standin import Certificate, GitHub, Repository

RUNNERS = 1000
QUEUED_JOBS = 100_000
TARGET_MILLISECONDS = 10
TARGET_SERVER_MIB = 300
TARGET_RUNNER_MIB = 15
MATRIX_JOBS = 256
# Hosts take turns through the first list, and each pull request's jobs through the second.
HOSTS = [("gpu", ["ssd"]), ("gpu", []), ("gpu", []), ("xpu", []), ("npu", [])]
RUNS_ON: list[str | list[str]] = [*["gpu"] * 6, *["xpu", "npu", "cpu"] * 2, ["gpu", "ssd"], "gpu:2", "gpu:4", "xpu:2"]


@dataclass
class Figures:
    runners: int
    queued: int = 0  # The fewest, which is after the last sample.
    seconds_to_fill: float = 0
    peak_mib: float = 0
    from_well: list[float] = field(default_factory=list)  # These three are in seconds.
    from_finish: list[float] = field(default_factory=list)
    pulses: list[float] = field(default_factory=list)
    untimed: int = 0  # Times that freed cards were kept for a larger job, or that their host had no slot for them.
    idle_cards: int = 0


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[tuple[GitHub, Repository, Server]]:
    """A new server, which its runners reach over TLS."""
    folder.mkdir()
    with (
        github_with_repository(folder) as (github, repo),
        contextlib.closing(Server(folder / "server", github, Certificate(folder))) as server,
    ):
        server.start()
        yield github, repo, server


def count_jobs(server: Server, status: str) -> int:
    with contextlib.closing(sqlite3.connect(f"file:{server.folder}/data/paddock.db?mode=ro", uri=True)) as database:
        return int(
            database.execute("SELECT count(*) FROM jobs WHERE status = ? AND NOT is_call", [status]).fetchone()[0]
        )


def fill_queue(github: GitHub, repo: Repository, server: Server, runs_on: list[str | list[str]], pulls: int) -> None:
    # GitHub takes 5,000 calls an hour, so a real server would hold these jobs' checks back too. With the quota down to
    # the reserve for commands, it holds them all, and the stand-in is idle while we measure.
    github.limits.hourly, github.limits.used = 10**6, 960_000
    matrix = {"on": runs_on, "shard": list(range(MATRIX_JOBS // len(runs_on)))}
    steps = uses("checkout"), "ci/test.sh ${{ matrix.shard }}"
    github.hooks.muted.add("push")  # Each would cost a fetch, and start nothing.
    repo.push(workflow(job("test", *steps, runs_on="${{ matrix.on }}", strategy={"matrix": matrix})))
    for _ in range(pulls):
        repo.open_pull(WRITER)
    github.hooks.flush()
    if refused := [delivery for delivery in github.hooks.deliveries if not delivery.succeeded]:
        raise AssertionError(f"the server did not take {len(refused)} webhooks in time")

    def all_are_planned() -> bool:
        time.sleep(0.5)
        planned = count_jobs(server, "queued") + count_jobs(server, "running")
        return planned == pulls * MATRIX_JOBS and server.health()["inbox"] == 0

    eventually(all_are_planned, "every job to be planned", 900)


async def catch_up(runner: SimulatedRunner) -> None:
    """Once a second pulse is answered, the server has done all that it had to do at the first."""
    await runner.pulse()
    await runner.pulse()


async def time_handover(runner: SimulatedRunner, chance: random.Random, from_finish: bool) -> float | None:
    """Ends one job, and returns the seconds until its cards had another; None if the server keeps them free."""
    if not (leases := [lease for lease, assignment in runner.held.items() if assignment.cards]):
        return None
    lease = chance.choice(leases)
    cards = runner.held[lease].cards
    finished = await runner.finish(lease)
    if not from_finish:
        await runner.await_release()
        # The health check, which may end at any point in the round of the server's timers.
        await asyncio.sleep(chance.uniform(0.002, 0.02))
    well = await runner.declare_cards_well()
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(runner.await_assignment(cards), 0.02)
    await catch_up(runner)  # So that a slow assignment counts in full, and is not taken for none.
    arrived = runner.assigned_at(cards)
    return None if arrived is None else arrived - (finished if from_finish else well)


async def take_samples(runners: list[SimulatedRunner], figures: Figures, samples: int) -> None:
    chance = random.Random(1)
    for _ in range(samples):
        for timings in (figures.from_well, figures.from_finish):
            from_finish = timings is figures.from_finish
            while (seconds := await time_handover(chance.choice(runners), chance, from_finish)) is None:
                figures.untimed += 1
                if figures.untimed > samples:
                    raise AssertionError(f"freed cards got no job {figures.untimed} times, though jobs are queued")
            timings.append(seconds)
        figures.pulses.append(await chance.choice(runners).pulse())
    figures.idle_cards = sum(CARDS - sum(len(each.cards) for each in runner.held.values()) for runner in runners)


async def measure(folder: Path, count: int, queued: int, samples: int) -> Figures:
    runners = [SimulatedRunner(f"host-{number}", *HOSTS[number % len(HOSTS)]) for number in range(count)]
    runs_on: list[str | list[str]] = RUNS_ON if count >= len(HOSTS) else ["gpu"]
    # Enough to fill every slot and replace each job that we end, even if it frees four cards.
    jobs = queued + count * (CARDS + 1) + samples * 2 * (4 if count >= len(HOSTS) else 1)
    figures = Figures(count)
    with serving(folder) as (github, repo, server):
        assert server.certificate
        trust = server.certificate.client_context()
        async with asyncio.TaskGroup() as tasks:
            for runner in runners:
                await runner.connect(server, trust, tasks)
            start = time.monotonic()
            await asyncio.to_thread(fill_queue, github, repo, server, runs_on, math.ceil(jobs / MATRIX_JOBS))
            await catch_up(runners[0])
            figures.seconds_to_fill = time.monotonic() - start
            gc.freeze()  # Or Python's pauses would count as the server's.
            await take_samples(runners, figures, samples)
            gc.unfreeze()
            figures.queued, figures.peak_mib = count_jobs(server, "queued"), server.memory_mib("VmHWM")
            seen = server.health()["runners"], count_jobs(server, "running")
            if seen != (count, sum(len(runner.held) for runner in runners)) or figures.queued < queued:
                raise AssertionError(f"the server ended with {figures.queued} jobs queued, and (runners, jobs) {seen}")
            for runner in runners:
                runner.disconnect()
    return figures


def weigh_idle_runner(folder: Path) -> tuple[float, float]:
    """Resident MiB once connected, and again after a job."""
    cards = [{"kind": "gpu", "index": index} for index in range(CARDS)]
    with (
        serving(folder) as (_, repo, server),
        contextlib.closing(Runner(folder / "runner", server, devices=cards)) as runner,
    ):
        runner.start()
        eventually(lambda: server.health()["runners"], "the runner to connect")
        fresh = runner.memory_mib()
        pull = repo.open_pull(WRITER, workflow(job("test", uses("checkout"), say("$(cat README.md)"), runs_on="gpu")))
        if await_said(repo, pull.head, "test") != ["A tensor library."]:
            raise AssertionError("the runner's job did not get its checkout")
        time.sleep(11)  # It hands free memory back every 10 seconds.
        return fresh, runner.memory_mib()


def milliseconds(timings: list[float]) -> tuple[float, float, float]:
    """The median, the 99th percentile and the worst."""
    ranked = sorted(seconds * 1000 for seconds in timings)
    return statistics.median(ranked), ranked[math.ceil(len(ranked) * 0.99) - 1], ranked[-1]


def report(folder: Path, samples: int, scale: float) -> dict[str, bool]:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    results = []
    for count, queued in [(1, 1), (max(int(RUNNERS * scale), len(HOSTS)), int(QUEUED_JOBS * scale))]:
        print(f"Timing assignments: runners {count:,}, queued jobs {queued:,} or more", file=sys.stderr)
        try:
            results.append(asyncio.run(measure(folder / str(count), count, queued, samples)))
        except ExceptionGroup as failures:
            raise AssertionError(f"the simulated fleet failed: {failures.exceptions[0]!r}") from failures
    fresh, used = weigh_idle_runner(folder / "idle")

    print(f"From a simulated runner's message to the server's answer, over TLS: milliseconds, of {samples} each\n")
    print(f"{'Runners':>7} {'Queued':>8}  {'From, to':22} {'Median':>7} {'p99':>7} {'Worst':>7}")
    targets = {}
    for each in results:
        rows = {"Card well, Assign": each.from_well, "Finish, Assign": each.from_finish, "Pulse, Pulse": each.pulses}
        for name, timings in rows.items():
            print(f"{each.runners:7,} {each.queued:8,}  {name:22}", *(f"{ms:7.2f}" for ms in milliseconds(timings)))
        median, p99, _ = milliseconds(each.from_well)
        size = "one runner" if each.runners == 1 else f"{each.runners:,} runners and {each.queued:,} queued jobs"
        target = f"{size}: a card assigned within {TARGET_MILLISECONDS} ms (median {median:.2f}, p99 {p99:.2f})"
        targets[target] = p99 < TARGET_MILLISECONDS
    large = results[-1]
    print(f"\nFilling the large queue took {large.seconds_to_fill:.0f} s.")
    print(f"{large.untimed} more jobs ended whose cards got no other at once; {large.idle_cards} cards ended idle.")
    print(f"The server's peak memory: {results[0].peak_mib:.1f} MiB with one runner, {large.peak_mib:.1f} with many")
    print(f"A real idle runner: {fresh:.1f} MiB resident once connected, {used:.1f} after a job")
    return targets | {
        f"{size}: the server under {TARGET_SERVER_MIB} MiB ({large.peak_mib:.1f})": large.peak_mib < TARGET_SERVER_MIB,
        f"an idle runner under {TARGET_RUNNER_MIB} MiB ({max(fresh, used):.1f})": max(fresh, used) < TARGET_RUNNER_MIB,
    }
