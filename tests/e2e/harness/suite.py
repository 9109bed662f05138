"""A pytest suite whose cases do as a test tells them. The runner needs `sandbox: none` to see these files."""

import sys
from pathlib import Path
from typing import Any

from .scenery import uses

_SOURCE = """\
import os, pathlib, time
import pytest

CONTROL = pathlib.Path({folder!r})

@pytest.mark.parametrize("n", range({count}))
def test(n):
    with open(CONTROL / "ran", "a") as ran:
        print(n, os.getpid(), file=ran)
    if (CONTROL / f"{{n}}.seconds").exists():
        time.sleep(float((CONTROL / f"{{n}}.seconds").read_text()))
    while (CONTROL / f"{{n}}.held").exists():
        time.sleep(0.02)
    if (CONTROL / f"{{n}}.skipped").exists():
        pytest.skip("not here")
    failures = CONTROL / f"{{n}}.failures"
    if failures.exists() and (left := int(failures.read_text())):
        failures.write_text(str(left - 1))
        pytest.fail(f"case {{n}} went wrong")
    assert not os.path.exists(f"breaks-{{n}}")
"""

ALWAYS = 1000


def case(number: int) -> str:
    return f"test_suite.py::test[{number}]"


class Suite:
    """A committed file `breaks-N` also fails case N."""

    def __init__(self, folder: Path, count: int = 12) -> None:
        self._folder, self.count = folder, count
        folder.mkdir()
        (folder / "ran").touch()

    @property
    def files(self) -> dict[str, str]:
        return {"test_suite.py": _SOURCE.format(folder=str(self._folder), count=self.count)}

    def steps(self, **inputs: Any) -> list[dict[str, Any]]:
        command = f"{sys.executable} -m pytest -p no:xdist test_suite.py"
        inputs.setdefault("workers", 1)
        return [uses("checkout"), uses("paddock/test@v1", framework="pytest", run=command, **inputs)]

    def fail(self, *numbers: int, times: int = ALWAYS) -> None:
        for number in numbers:
            (self._folder / f"{number}.failures").write_text(str(times))

    def skip(self, number: int) -> None:
        (self._folder / f"{number}.skipped").touch()

    def slow(self, number: int, seconds: float) -> None:
        (self._folder / f"{number}.seconds").write_text(str(seconds))

    def hold(self, number: int) -> None:
        (self._folder / f"{number}.held").touch()

    def let_go(self, number: int) -> None:
        (self._folder / f"{number}.held").unlink()

    def starts(self) -> list[tuple[int, int]]:
        """Each case's number and process, in order."""
        words = [int(word) for word in (self._folder / "ran").read_text().split()]
        return list(zip(words[::2], words[1::2], strict=True))

    def has_started(self, number: int) -> bool:
        return number in dict(self.starts())

    def take_ran(self) -> list[int]:
        """The cases that have started since this was last called."""
        numbers = [number for number, _ in self.starts()]
        (self._folder / "ran").write_text("")
        return numbers
