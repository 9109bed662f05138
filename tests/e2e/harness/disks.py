"""A small disk that really fills. It is mounted in a namespace of its own, so it goes with the test."""

import errno
import os
import subprocess
from pathlib import Path

import pytest


class SmallDisk:
    def __init__(self, folder: Path, mib: int) -> None:
        folder.mkdir()
        self.folder = folder  # As programs that are started through `wrapper` see it.
        as_root = os.geteuid() == 0
        unshare = ["unshare", "--mount", *([] if as_root else ["--map-current-user", "--keep-caps"])]
        script = f'mount -t tmpfs -o size={mib}m,mode=700 disk "$0" && echo mounted && exec cat'
        self._holder = subprocess.Popen(
            [*unshare, "sh", "-c", script, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        if not (self._holder.stdout and self._holder.stdout.readline()):
            self.close()
            pytest.skip("mounting a disk takes root, or user namespaces")
        pid = self._holder.pid
        self.wrapper = ["nsenter", f"--target={pid}", "--mount", *([] if as_root else ["-U", "--preserve-credentials"])]
        self.view = Path(f"/proc/{pid}/root{folder}")  # As the test sees it.
        self._ballast = self.view / "ballast"

    def fill(self, leave_mib: float = 0) -> None:
        with self._ballast.open("ab") as ballast:
            while (excess := self._free_bytes() - int(leave_mib * 2**20)) > 0:
                try:
                    os.posix_fallocate(ballast.fileno(), os.fstat(ballast.fileno()).st_size, excess)
                except OSError as error:
                    if error.errno != errno.ENOSPC:  # Which means that another writer was quicker.
                        raise

    def make_room(self) -> None:
        self._ballast.unlink(missing_ok=True)

    def close(self) -> None:
        self._holder.communicate()

    def _free_bytes(self) -> int:
        status = os.statvfs(self.view)
        return status.f_bavail * status.f_frsize
