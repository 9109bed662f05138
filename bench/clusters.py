"""Times what Paddock adds to a job's start on real Slurm and Kubernetes daemons, and counts its status queries."""

import contextlib
import shutil
import statistics
import time
from pathlib import Path

from harness.kubernetes import Kubernetes
from harness.paddock import Runner, Server
from harness.process import BINARY
from harness.scenery import WRITER, job, workflow
from harness.slurm import Slurm
from harness.waiting import eventually
from stage import github_with_repository
from standin import Repository

TARGET_MS = 200
QUEUED_JOBS = 200
POLL_SECONDS = 2
WATCHED_POLLS = 10
Engine = Slurm | Kubernetes


class Diary:
    """When programs were started, noted by a shell script in front of each."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir()
        folder.chmod(0o777)
        self._file = folder / "diary"
        self._file.touch()
        self._file.chmod(0o666)

    def note(self, what: str) -> str:
        return f'echo "$EPOCHREALTIME {what}" >> {self._file}'

    def put_before(self, program: str) -> str:
        script = self.folder / Path(program).name
        script.write_text(f'#!/bin/bash\n{self.note(script.name + " $*")}\nexec {program} "$@"\n')
        script.chmod(0o755)
        return str(script)

    def times(self, *words: str) -> list[float]:
        """Of the entries that have any of these words."""
        entries = (line.split() for line in self._file.read_text().splitlines())
        return [float(entry[0]) for entry in entries if set(words) & set(entry)]


def time_starts(repo: Repository, diary: Diary, samples: int) -> tuple[float, float]:
    """Medians of Paddock's milliseconds and the engine's, over a chain of jobs that each note one moment."""
    jobs = [job(f"j{n}", diary.note("step"), runs_on="gpu", needs=f"j{n - 1}" if n else "") for n in range(samples + 1)]
    pull = repo.open_pull(WRITER, workflow("".join(jobs)))
    eventually(lambda: "Paddock" in pull.checks and pull.checks["Paddock"].completed, "the chain", 30 * (samples + 1))
    steps, calls, starts = diary.times("step"), diary.times("sbatch", "create"), diary.times("--one-job")
    if pull.checks["Paddock"].state != "success" or {len(steps), len(starts)} != {samples + 1}:
        raise AssertionError(f"the chain did not run each job once: {pull.checks['Paddock']}")
    # Kubernetes gets a Job and then its Secret, so a submission begins with the first call after the last step.
    engines = [(starts[n] - min(at for at in calls if at > steps[n - 1])) * 1000 for n in range(1, samples + 1)]
    ours = [(steps[n] - steps[n - 1]) * 1000 - engines[n - 1] for n in range(1, samples + 1)]
    return statistics.median(ours), statistics.median(engines)


def count_queries(repo: Repository, engine: Engine, diary: Diary) -> int:
    """Every call of the engine's programs, while jobs wait behind two that fill the cluster."""
    count = QUEUED_JOBS + 2
    jobs = job("wait", "sleep 3600", runs_on="gpu:2", strategy={"matrix": {"n": list(range(count))}})
    pull = repo.open_pull(WRITER, workflow(jobs))

    def all_wait() -> bool:
        time.sleep(0.5)
        return sum(check.title == f"Waiting in {engine.name}" for check in pull.checks.values()) == QUEUED_JOBS

    eventually(lambda: all_wait() and len(engine.jobs()) == count, f"{QUEUED_JOBS} jobs to wait in {engine.name}", 300)
    time.sleep(POLL_SECONDS)
    before = len(diary.times(*engine.tools))
    time.sleep(WATCHED_POLLS * POLL_SECONDS)
    return len(diary.times(*engine.tools)) - before


def measure(folder: Path, kind: type[Engine], samples: int) -> dict[str, bool]:
    if obstacle := kind.obstacle():
        raise AssertionError(obstacle)
    folder.mkdir()
    with contextlib.ExitStack() as cleanup:
        engine: Engine = kind(folder / "engine")
        cleanup.callback(engine.close)
        engine.start()
        github, repo = cleanup.enter_context(github_with_repository(folder))
        github.limits.hourly = 1_000_000
        server = Server(folder / "server", github)
        cleanup.callback(server.close)
        server.start()

        diary = Diary(folder / "diary")
        for tool in engine.tools:
            diary.put_before(str(shutil.which(tool, path=engine.environment["PATH"])))
        runner = Runner(
            folder / "runner",
            server,
            environment=engine.environment | {"PATH": f"{diary.folder}:{engine.environment['PATH']}"},
            cluster=engine.settings | {"program": diary.put_before(str(BINARY)), "poll-seconds": POLL_SECONDS},
            slots=QUEUED_JOBS + 2,
            folders=[{"path": str(diary.folder), "writable": True}],
        )
        cleanup.callback(runner.close)
        runner.start()
        ours, engines = time_starts(repo, diary, samples)
        queries = count_queries(repo, engine, diary)
    print(f"{kind.name}: Paddock adds {ours:.0f} ms to the engine's {engines:.0f} ms (medians of {samples})")
    print(f"{kind.name}: {queries} calls in {WATCHED_POLLS} poll intervals, with {QUEUED_JOBS} jobs waiting")
    return {
        f"under {TARGET_MS} ms added to a start on {kind.name}": ours < TARGET_MS,
        f"one query a poll for {QUEUED_JOBS} jobs on {kind.name}": 0 < queries <= WATCHED_POLLS,
    }


def report(folder: Path, samples: int) -> dict[str, bool]:
    return measure(folder / "slurm", Slurm, samples) | measure(folder / "kubernetes", Kubernetes, samples)
