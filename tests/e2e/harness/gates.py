"""Lets a test decide when a job's step ends, and how. The runner needs `sandbox: none` or `shared()`."""

from pathlib import Path

from .waiting import eventually

# Also ends by itself, since the step of a killed runner has nobody left to stop it.
_SCRIPT = """\
cd "$(dirname "$0")"
echo $$ >> "$1.starts"
for _ in $(seq 3000); do
  [ -s "$1.status" ] && exit "$(cat "$1.status")"
  [ -e test-over ] && exit 1
  sleep 0.04
done
exit 1
"""


def _is_alive(pid: str) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Gates:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir()
        (folder / "gate.sh").write_text(_SCRIPT)

    def shared(self) -> list[dict[str, object]]:
        """`folders` for a sandboxed runner. Its process ids are not the host's, so `waiting` is then of no use."""
        self._folder.chmod(0o777)
        return [{"path": str(self._folder), "writable": True}]

    def step(self, name: str) -> str:
        """The shell command that waits at this gate."""
        return f"sh {self._folder}/gate.sh {name}"

    def open(self, name: str, status: int = 0) -> None:
        (self._folder / f"{name}.status").write_text(str(status))

    def shut(self, name: str) -> None:
        (self._folder / f"{name}.status").unlink()

    def starts(self, name: str) -> int:
        return len(self._pids(name))

    def waiting(self, name: str) -> int:
        return sum(map(_is_alive, self._pids(name)))

    def await_starts(self, name: str, count: int = 1) -> None:
        eventually(lambda: self.starts(name) >= count, f"start {count} of the step at gate {name}")

    def await_waiting(self, name: str, count: int) -> None:
        eventually(lambda: self.waiting(name) == count, f"{count} live steps at gate {name}")

    def close(self) -> None:
        (self._folder / "test-over").touch()

    def _pids(self, name: str) -> list[str]:
        file = self._folder / f"{name}.starts"
        return file.read_text().split() if file.exists() else []
