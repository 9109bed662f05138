"""What the long-lived processes hold, as the kernel tells it."""

import contextlib
import os
from pathlib import Path

from harness.hosts import parent_of

# Growth that is not yet a leak. Memory is in MiB; a few connections and SQLite's temporary files may open late.
ALLOWANCE = {"memory": 3, "descriptors": 6, "threads": 0}
# Before this, caches still warm up. Sanitizers keep freed memory, and run only the short size.
SECONDS_FOR_MEMORY_TO_SETTLE = 300


def measure(process):
    folder = Path(f"/proc/{process.pid}")
    return {
        "memory": round(process.memory_mib("RssAnon"), 1),
        "descriptors": len(os.listdir(folder / "fd")),
        "threads": len(os.listdir(folder / "task")),
    }


def floor(samples):
    """Work comes and goes, but a leak raises the least that is ever held."""
    return {name: min(sample[name] for sample in samples) for name in ALLOWANCE}


def growth(early, late, seconds):
    judged = [name for name in ALLOWANCE if name != "memory" or seconds >= SECONDS_FOR_MEMORY_TO_SETTLE]
    return [
        f"{name} grew from {early[name]} to {late[name]}"
        for name in judged
        if late[name] > early[name] + ALLOWANCE[name]
    ]


def stray_processes(disks):
    """Children, dead or alive, and whatever still belongs to a job, even of a runner that was killed."""
    parents = {process.pid for process in disks}
    marks = [f"PADDOCK_JOB_FOLDER={disk.folder}/".encode() for disk in disks.values()]
    strays = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if parent_of(int(folder.name)) in parents or any(
                map((folder / "environ").read_bytes().__contains__, marks)
            ):
                strays.append(f"process {folder.name} {(folder / 'cmdline').read_bytes()}")
    return strays


def stray_files(disks):
    """Jobs' folders, and what an interrupted fetch leaves in a mirror."""
    patterns = ["jobs/*", "mirrors/**/*.lock", "mirrors/**/*_git2_*"]
    return [str(file) for disk in disks.values() for pattern in patterns for file in disk.view.glob(pattern)]
