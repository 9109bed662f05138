"""Wrappers that give a runner a made-up host, and a view of the processes that its jobs leave."""

import contextlib
import os
import secrets
import signal
import subprocess
from pathlib import Path

import pytest

from .waiting import eventually

# The runner takes itself for an ordinary user, who owns what the test does.
AS_A_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]

_USUAL_NODES = {"null": "1 3", "zero": "1 5", "full": "1 7", "random": "1 8", "urandom": "1 9", "tty": "5 0"}


def with_mounts(*commands: str) -> list[str]:
    """Runs these first, in a mount namespace of the runner's own."""
    if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("only root can make mounts and device nodes")
    return ["unshare", "--mount", "sh", "-ec", "\n".join([*commands, 'exec "$@"']), "sh"]


def with_nodes(names: list[str], *more: str) -> list[str]:
    """/dev holds only the usual nodes and these, which are all /dev/null underneath."""
    nodes = _USUAL_NODES | dict.fromkeys(names, _USUAL_NODES["null"])
    made = (f"mknod -m 666 /dev/{name} c {numbers}" for name, numbers in nodes.items())
    return with_mounts("mount -t tmpfs -o mode=755 dev /dev", *made, *more)


def parent_of(pid: int) -> int:
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


class Sleepers:
    """Processes that can be told from all others on the host, even in a sandbox, by how long they sleep."""

    def __init__(self) -> None:
        self._seconds = f"100.{secrets.randbelow(10**12):012}"
        self.command = f"sleep {self._seconds}"

    def pids(self) -> list[int]:
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (folder / "cmdline").read_bytes() == f"sleep\0{self._seconds}\0".encode():
                    found.append(int(folder.name))
        return found

    def await_count(self, count: int) -> None:
        eventually(lambda: len(self.pids()) == count, f"{count} of the job's processes")

    def close(self) -> None:
        for pid in self.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
