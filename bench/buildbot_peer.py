"""A Buildbot master and its workers on loopback, as buildbot-master.cfg describes them."""

import contextlib
import json
import secrets
import shutil
import socket
import sqlite3
import subprocess
import zlib
from pathlib import Path
from urllib.parse import urlencode

from harness.process import ROOT, Process
from harness.waiting import eventually
from standin.webhooks import connect

_PROGRAMS = ROOT / "build/buildbot/bin"
_SUCCESS = 0


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _daemon(folder: Path, environment: dict[str, str] | None = None) -> Process:
    """Without `buildbot start`, whose own modules would count as the daemon's memory."""
    options: list[str | Path] = ["--nodaemon", "--pidfile=", "--rundir", folder, "--python", folder / "buildbot.tac"]
    return Process(folder, [_PROGRAMS / "twistd", *options], environment)


def _create(program: str, *arguments: str | Path) -> None:
    subprocess.run([_PROGRAMS / program, *arguments], check=True, stdout=subprocess.DEVNULL)


class Buildbot:
    def __init__(self, folder: Path, workers: int, slots: int, script: str, pooled: bool) -> None:
        """In `script`, %(prop:n)s is the job's number. Unless `pooled`, it opens SQLite anew for each query."""
        names = [f"worker-{number}" for number in range(workers)]
        web_port, worker_port = _free_ports(2)
        password = secrets.token_hex(16)
        self._url = f"http://127.0.0.1:{web_port}"
        folder.mkdir()
        _create("buildbot", "create-master", "--quiet", "--no-logrotate", folder / "master")
        shutil.copy(Path(__file__).with_name("buildbot-master.cfg"), folder / "master/master.cfg")
        settings = {"WORKERS": " ".join(names), "SLOTS": slots, "SCRIPT": script, "PASSWORD": password}
        settings |= {"WEB_PORT": web_port, "WORKER_PORT": worker_port, "POOLED": "yes" if pooled else ""}
        self.server = _daemon(folder / "master", {name: str(value) for name, value in settings.items()})
        for name in names:
            address = f"127.0.0.1:{worker_port}"
            _create("buildbot-worker", "create-worker", "--no-logrotate", folder / name, address, name, password)
        self.runners = [_daemon(folder / name) for name in names]
        self._database = sqlite3.connect(folder / "master/state.sqlite")
        self._earlier_requests = 0

    def start(self) -> None:
        self.server.start()
        self.server.await_output("BuildMaster is running")
        for worker in self.runners:
            worker.start()
        for worker in self.runners:
            worker.await_output("message from master: attached")

    def close(self) -> None:
        self._database.close()
        for process in (*self.runners, self.server):
            process.close()

    def prepare(self, jobs: int) -> None:
        self._earlier_requests = self._database.execute("SELECT count(*) FROM buildrequests").fetchone()[0]

    def run(self, jobs: int, seconds: float) -> None:
        """Watches the database, as asking the master would slow it."""
        change = {"branch": "main", "author": "writer", "comments": "Change", "revision": secrets.token_hex(20)}
        self._announce(change | {"properties": json.dumps({"jobs": jobs})})
        ended = "SELECT count(*) FROM buildrequests WHERE id > ? AND complete"
        eventually(
            lambda: self._database.execute(ended, [self._earlier_requests]).fetchone()[0] == jobs,
            "Buildbot's builds to end",
            seconds,
        )

    def logs_of_passed_jobs(self) -> list[str]:
        chunks = self._database.execute(
            "SELECT content, compressed FROM logchunks JOIN logs ON logs.id = logid JOIN steps ON steps.id = stepid "
            "JOIN builds ON builds.id = buildid WHERE buildrequestid > ? AND builds.results = ?",
            [self._earlier_requests, _SUCCESS],
        )
        return [(zlib.decompress(content) if compressed else content).decode() for content, compressed in chunks]

    def _announce(self, change: dict[str, str]) -> None:
        with contextlib.closing(connect(self._url)) as connection:
            form = {"Content-Type": "application/x-www-form-urlencoded"}
            connection.request("POST", "/change_hook/base", urlencode(change), form)
            if (response := connection.getresponse()).status // 100 != 2:
                raise AssertionError(f"Buildbot answered the change with {response.status}: {response.read()!r}")
