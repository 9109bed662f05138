"""A long-lived child process whose output goes to a file."""

import os
import re
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .sanitizers import sanitizer_environment
from .waiting import eventually

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("PADDOCK_BINARY", ROOT / "build/paddock")).resolve()

_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


def direct_environment() -> dict[str, str]:
    """Without a developer's proxy, which must not come between two loopback ports, or bundle of certificates."""
    own = {name for name in os.environ if name.lower().endswith("_proxy") or name == "SSL_CERT_FILE"}
    return {name: value for name, value in os.environ.items() if name not in own}


def run_paddock(
    arguments: Sequence[str | Path], folder: Path, environment: dict[str, str], stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    """Runs a command that ends by itself."""
    environment = environment | sanitizer_environment()
    result = subprocess.run(
        [BINARY, *arguments], cwd=folder, env=environment, input=stdin, capture_output=True, text=True, errors="replace"
    )
    if result.returncode not in (0, 1, 2) or "Sanitizer" in result.stderr:
        raise AssertionError(f"paddock crashed, with status {result.returncode}:\n{result.stderr}")
    return result


def memory_mib(pid: int, measure: str) -> float:
    """Zero for a process that has ended and not yet been reaped."""
    match = re.search(rf"^{measure}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    return int(match[1]) / 1024 if match else 0


class Process:
    def __init__(self, folder: Path, command: Sequence[str | Path], environment: dict[str, str] | None = None) -> None:
        self.folder = folder
        self.command = command
        self._environment = direct_environment() | (environment or {})
        self._child: subprocess.Popen[bytes] | None = None
        self._output_file = folder / "output.log"
        self._output_file.touch()
        self._life_start = 0
        self._bad_exits: list[str] = []

    @property
    def output(self) -> str:
        """Of all its lives."""
        return self._output_file.read_text(errors="replace")

    @property
    def pid(self) -> int:
        return self._running().pid

    def await_output(self, text: str, count: int = 1) -> None:
        eventually(lambda: self.output.count(text) >= count, f"{self.folder.name} to print {text!r}")

    def start(self) -> None:
        self._life_start = len(self.output)
        with self._output_file.open("ab") as output:
            # Not in `folder`, so that relative paths can only work by starting at the settings file.
            self._child = subprocess.Popen(
                self.command,
                cwd=self.folder.parent,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def await_address(self) -> str:
        def probe() -> re.Match[str] | None:
            if self._running().poll() is not None:
                raise AssertionError(f"{self.folder.name} ended at start-up:\n{self.output}")
            return re.search(r"listening on (https?://127\.0\.0\.1:\d+)\D", self.output[self._life_start :])

        return eventually(probe, f"{self.folder.name} to listen")[1]

    def send_signal(self, number: signal.Signals) -> None:
        self._running().send_signal(number)

    def stop(self) -> None:
        self._end(signal.SIGTERM, expected_status=0)

    def await_exit(self) -> int:
        """For a process that should end by itself."""
        status = self._running().wait(20)
        self._child = None
        return status

    def kill(self) -> None:
        self._end(signal.SIGKILL, expected_status=-signal.SIGKILL)

    def close(self) -> None:
        self.stop()

    def memory_mib(self, measure: str = "VmRSS") -> float:
        return memory_mib(self.pid, measure)

    def problems(self) -> list[str]:
        """Crashes, unclean exits and sanitizer reports so far."""
        reports = [line for line in self.output.splitlines() if _SANITIZER_REPORT.search(line)]
        return [f"{self.folder.name}: {problem}" for problem in self._bad_exits + reports]

    def _running(self) -> subprocess.Popen[bytes]:
        if not self._child:
            raise RuntimeError(f"{self.folder.name} is not running")
        return self._child

    def _end(self, *numbers: signal.Signals, expected_status: int) -> None:
        if not (child := self._child):
            return
        self._child = None
        if child.poll() is not None:
            self._bad_exits.append(f"ended by itself, with status {child.returncode}")
            return
        for number in (*numbers, signal.SIGCONT):
            child.send_signal(number)
        try:
            child.wait(20)
        except subprocess.TimeoutExpired:
            child.kill()
        if child.wait() != expected_status:
            self._bad_exits.append(f"status {child.returncode} after {numbers[0].name}")
