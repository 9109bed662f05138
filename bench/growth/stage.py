"""What a scenario works with, and the measuring of one step of it."""

import contextlib
import functools
import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.api import Client
from harness.paddock import Runner, Server
from harness.process import BINARY, Process
from harness.project import Project
from harness.scenery import WRITER
from harness.waiting import eventually
from standin import AppKey, GitHub, Pull, Repository

PATIENCE_SECONDS = 200


@dataclass
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0  # Paddock's, with its jobs'. The stand-in's share is only in `seconds`.
    peak_mib: float = 0  # Of the largest process.
    github_calls: int = 0


def expect(holds: object, what: str) -> None:
    if not holds:
        raise AssertionError(f"expected {what}")


def _cpu_seconds(pid: int) -> float:
    own = time.clock_gettime(~pid << 3 | 2)  # The clock that clock_getcpuclockid() names, which Python lacks.
    of_children = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[13:15]
    return own + sum(map(int, of_children)) / os.sysconf("SC_CLK_TCK")


def _cpu_seconds_of_commands() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Stage(contextlib.ExitStack):
    """The stand-in, the server and the runner each start when first used."""

    def __init__(self, folder: Path, key: AppKey) -> None:
        super().__init__()
        folder.mkdir()
        self.folder = folder
        self.costs: dict[str, Cost] = {}
        self.github = self.enter_context(contextlib.closing(GitHub(folder / "github", key, validate=False)))
        self.github.limits.hourly = 10**6  # The calls are counted here, so none may be held back.
        self.project = Project(folder, self.github.git_url)
        self._daemons: list[Process] = []
        self._cost = Cost()

    @functools.cached_property
    def repo(self) -> Repository:
        repo = self.github.create_repository("acme/tensor")
        repo.roles[WRITER] = "write"
        return repo

    @functools.cached_property
    def server(self) -> Server:
        server = self.enter_context(contextlib.closing(Server(self.folder / "server", self.github)))
        server.start()
        self._daemons.append(server)
        self.project.environment |= {"PADDOCK_SERVER": server.url, "PADDOCK_TOKEN": server.host_token}
        return server

    @functools.cached_property
    def api(self) -> Client:
        return Client(self.server.url, self.server.host_token)

    def start_runner(self) -> None:
        runner = self.enter_context(contextlib.closing(Runner(self.folder / "runner", self.server)))
        runner.start()
        self._daemons.append(runner)
        self.wait(lambda: self.server.health()["runners"], "the runner")

    def wait(self, probe: Callable[[], object], what: str) -> None:
        eventually(probe, what, PATIENCE_SECONDS)

    def settle(self) -> None:
        self.server.settle(PATIENCE_SECONDS)

    def ask(self, pull: Pull, command: str) -> None:
        comment = pull.comment(command, WRITER)
        self.wait(lambda: comment.reactions, f"a reaction to {command}")
        self.settle()
        expect("rocket" in comment.reactions, f"{command} to be carried out, not {pull.replies}")

    def paddock(self, *words: str | Path, status: int = 0) -> str:
        """Gives both its streams. GNU time starts it, as a child of ours would inherit our own peak of memory."""
        peak, output = self.folder / "peak", self.folder / "output"
        remote = ["--git-url", self.github.git_url] if words[0] == "run" else []
        before = _cpu_seconds_of_commands()
        with output.open("wb") as file:
            ended = subprocess.call(
                ["time", "--quiet", "--format=%M", f"--output={peak}", BINARY, *words, *remote],
                cwd=self.project.folder,
                env=self.project.environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        self._cost.cpu_seconds += _cpu_seconds_of_commands() - before
        self._cost.peak_mib = max(self._cost.peak_mib, int(peak.read_text()) / 1024)
        text = output.read_text(errors="replace")
        expect(ended == status, f"paddock {words[0]} to end with {status}, not {ended}:\n{text[-2000:]}")
        return text

    @contextlib.contextmanager
    def timing(self, name: str) -> Iterator[None]:
        for daemon in self._daemons:
            Path(f"/proc/{daemon.pid}/clear_refs").write_text("5")  # Forgets its peak so far.
        before = {daemon.pid: _cpu_seconds(daemon.pid) for daemon in self._daemons}
        cost = self._cost = self.costs[name] = Cost()
        calls, start = len(self.github.log), time.perf_counter()
        yield
        cost.seconds, cost.github_calls = time.perf_counter() - start, len(self.github.log) - calls
        for daemon in self._daemons:
            cost.cpu_seconds += _cpu_seconds(daemon.pid) - before.get(daemon.pid, 0)
            cost.peak_mib = max(cost.peak_mib, daemon.memory_mib("VmHWM"))
        self._cost = Cost()


@dataclass(frozen=True)
class Scenario:
    play: Callable[[Stage, int], None]
    usual: int
    unit: str
