"""Gathers sanitizers' reports from every process of a sanitized build, wherever its own output goes."""

import mmap
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

_VARIABLES = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")
_IN_SANDBOX = "/run/sanitizers"


def is_sanitized(binary: Path) -> bool:
    with binary.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        return content.find(b"SAN_OPTIONS") >= 0


def sanitizer_environment() -> dict[str, str]:
    """For a process that is given an environment of its own."""
    return {name: os.environ[name] for name in _VARIABLES if name in os.environ}


def _options(folder: str | Path) -> dict[str, str]:
    # A process may be killed at any moment, so it must not wait for names before it writes.
    return dict.fromkeys(_VARIABLES, f"log_path={folder}/report:symbolize=0:print_stacktrace=1")


class Reports:
    """Takes effect on all processes that this one starts from now on."""

    def __init__(self, binary: Path) -> None:
        self._binary = binary
        self._home = Path(tempfile.mkdtemp(prefix="paddock-sanitizers-"))
        self._home.chmod(0o755)
        self._folder = self._home / "reports"
        self._folder.mkdir()
        self._folder.chmod(0o1777)  # A root runner's jobs run as nobody.
        self._taken: dict[Path, int] = {}
        os.environ.update(_options(self._folder))
        self._reach_into_sandboxes()

    def take(self) -> str:
        """What has been reported since the last call. The files stay, as their processes may write more."""
        news = b""
        for path in sorted(self._folder.iterdir()):
            content = path.read_bytes()
            news += content[self._taken.get(path, 0) :]
            self._taken[path] = len(content)
        return self._with_names(news.decode(errors="replace"))

    def close(self) -> None:
        shutil.rmtree(self._home)

    def _reach_into_sandboxes(self) -> None:
        """A job's sandbox shows neither the folder nor the variables, so a `bwrap` before the real one adds them."""
        if not (real := shutil.which("bwrap")):
            return
        added = ["--bind", str(self._folder), _IN_SANDBOX]
        added += [word for pair in _options(_IN_SANDBOX).items() for word in ("--setenv", *pair)]
        script = self._home / "bwrap"
        script.write_text(
            f'#!/bin/sh\ncase "$*" in *" /run/paddock "*) set -- {shlex.join(added)} "$@" ;; esac\nexec {real} "$@"\n'
        )
        script.chmod(0o755)
        os.environ["PATH"] = f"{self._home}:{os.environ['PATH']}"

    def _with_names(self, text: str) -> str:
        frame = re.compile(r"(?:<null> )*\(\S*(?:paddock|exe)\+(0x[0-9a-f]+)\).*")
        if not (offsets := sorted(set(frame.findall(text)))):
            return text
        command = ["addr2line", "--exe", str(self._binary), "--functions", "--demangle", "--pretty-print", *offsets]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        names = dict(zip(offsets, lines, strict=True))
        return frame.sub(lambda match: names[match[1]], text)
