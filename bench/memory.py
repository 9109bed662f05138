"""The memory of the processes that Paddock starts."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from harness.process import BINARY, memory_mib


def descendants(pid: int) -> Iterator[int]:
    with contextlib.suppress(OSError):  # It has just ended.
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                yield child
                yield from descendants(child)


def worker_peaks(parent: int) -> Iterator[float]:
    """Of its descendants that are Paddock itself, wherever the sandbox has put the binary."""
    for pid in descendants(parent):
        with contextlib.suppress(OSError):
            if os.path.samefile(f"/proc/{pid}/exe", BINARY):
                yield memory_mib(pid, "VmHWM")
