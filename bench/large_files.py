"""Sends a large artifact and a large log through a server and a sandboxed runner, and watches their memory."""

import contextlib
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.paddock import Runner, Server
from harness.scenery import WRITER, job, say, uses, workflow
from harness.waiting import await_said, eventually
from memory import worker_peaks
from stage import github_with_repository
from standin import Pull
from standin.webhooks import connect

ARTIFACT_BYTES = 2 * 10**9
LOG_BYTES = 10**9
LINE_BYTES = 100
TARGET_MIB = 100
DEADLINE_SECONDS = 900


@dataclass(frozen=True)
class Transfer:
    name: str
    jobs: str
    verify: Callable[[Server, Pull], None]


def artifact(size: int) -> Transfer:
    # A worker ends with its job, so the last step leaves time for one more look at it.
    digest = say("$(stat -c %s data) $(sha256sum data)")
    make = f"head -c {size} /dev/urandom > data"
    jobs = job("up", make, uses("upload-artifact", name="data", path="data"), digest, "sleep 0.1")
    jobs += job("down", uses("download-artifact", name="data"), digest, "sleep 0.1", needs="up")

    def verify(server: Server, pull: Pull) -> None:
        sent, received = (await_said(pull.repo, pull.head, name) for name in ("up", "down"))
        if sent != received or len(sent[0].split()) != 3 or not sent[0].startswith(f"{size} "):
            raise AssertionError(f"the artifact went up as {sent} and came down as {received}")

    return Transfer(f"{size / 10**9:g} GB artifact", jobs, verify)


def log(size: int) -> Transfer:
    first, padding = 10**8, b"x" * (LINE_BYTES - 11)
    numbers = range(first, first + size // LINE_BYTES)
    jobs = job("noisy", f"seq {numbers[0]} {numbers[-1]} | sed 's/$/ {padding.decode()}/'", "sleep 0.1")

    def verify(server: Server, pull: Pull) -> None:
        expected = (b"%d %s\n" % (number, padding) for number in numbers)
        with contextlib.closing(connect(server.url)) as connection:
            path = pull.checks["noisy"].log_url.removeprefix(server.url)
            connection.request("GET", path, headers={"Authorization": f"Bearer {server.host_token}"})
            arrived = (line for line in connection.getresponse() if line[:1].isdigit())
            if any(line != next(arrived, None) for line in expected) or next(arrived, None):
                raise AssertionError("the log that the server gives is not what the job printed")

    return Transfer(f"{size / 10**9:g} GB log", jobs, verify)


def watch_workers(runner: Runner, pull: Pull) -> float:
    """Returns their peak, once the run has passed."""
    peak = 0.0

    def ended() -> bool:
        nonlocal peak
        peak = max([peak, *worker_peaks(runner.pid)])
        return "Paddock" in pull.checks and pull.checks["Paddock"].completed

    eventually(ended, "the run to end", DEADLINE_SECONDS)
    if pull.checks["Paddock"].state != "success":
        raise AssertionError("\n".join(f"{check}\n{check.text[-2000:]}" for check in pull.checks.values()))
    if not peak:
        raise AssertionError("no worker was seen among the runner's processes")
    return peak


def measure(folder: Path, transfer: Transfer) -> tuple[float, dict[str, float]]:
    """The seconds that the run took, and each process's peak. All are new, since a peak never falls."""
    folder.mkdir()
    with contextlib.ExitStack() as cleanup:
        github, repo = cleanup.enter_context(github_with_repository(folder))
        server = cleanup.enter_context(contextlib.closing(Server(folder / "server", github)))
        server.start()
        runner = cleanup.enter_context(contextlib.closing(Runner(folder / "runner", server)))
        runner.start()
        eventually(lambda: server.health()["runners"], "the runner to connect")

        start = time.monotonic()
        pull = repo.open_pull(WRITER, workflow(transfer.jobs))
        worker = watch_workers(runner, pull)
        seconds = time.monotonic() - start
        server.settle()
        transfer.verify(server, pull)
        return seconds, {"server": server.memory_mib("VmHWM"), "runner": runner.memory_mib("VmHWM"), "worker": worker}


def report(folder: Path, scale: float) -> dict[str, bool]:
    results = {}
    for number, transfer in enumerate([artifact(int(ARTIFACT_BYTES * scale)), log(int(LOG_BYTES * scale))]):
        print(f"Sending a {transfer.name}", file=sys.stderr)
        results[transfer.name] = measure(folder / str(number), transfer)
    print("Through a server and a sandboxed runner, and back: peak memory (VmHWM) in MiB\n")
    print(f"{'':18} {'Run, s':>7} {'Server':>7} {'Runner':>7} {'Worker':>7}")
    targets = {}
    for name, (seconds, peaks) in results.items():
        print(f"{name:18}", *(f"{figure:7.1f}" for figure in (seconds, *peaks.values())))
        worst = max(peaks.values())
        targets[f"{name}: each process under {TARGET_MIB} MiB (worst {worst:.1f})"] = worst < TARGET_MIB
    return targets
