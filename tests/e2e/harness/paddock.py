"""`paddock serve` and `paddock runner`, each with its settings file."""

import contextlib
import functools
import json
import secrets
import shutil
import signal
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from standin import Certificate, Comment, GitHub, Pull, Repository
from standin.accounts import APP_ID
from standin.oauth import CLIENT_ID
from standin.webhooks import connect
from standin.wire import Json

from .process import BINARY, Process, run_paddock
from .waiting import eventually


def _merged(base: Json, changes: Json) -> Json:
    """Merges sections key by key; None removes a key."""
    merged = dict(base)
    for key, value in changes.items():
        merged[key] = _merged(base.get(key, {}), value) if isinstance(value, dict) else value
    return {key: value for key, value in merged.items() if value is not None}


def _command(name: str, folder: Path, settings: Json) -> list[str | Path]:
    file = folder / f"{name}.yml"
    file.write_text(json.dumps(settings, indent=2))  # JSON is YAML.
    return [BINARY, name, "--config", file]


def _reserve_port() -> socket.socket:
    """Bound but not listening: the server can take the port, and no other test can while it restarts."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation


class Server(Process):
    def __init__(
        self,
        folder: Path,
        standin: GitHub,
        certificate: Certificate | None = None,
        environment: dict[str, str] | None = None,
        wrapper: Sequence[str] = (),
        **changes: Any,
    ) -> None:
        self._github, self.certificate = standin, certificate
        self._trust = certificate.client_context() if certificate else None
        self._reservation = _reserve_port()
        address = f"127.0.0.1:{self._reservation.getsockname()[1]}"
        self.url = f"{'https' if certificate else 'http'}://{address}"
        self.runner_token = secrets.token_hex(16)
        folder.mkdir()
        shutil.copy(standin.key.file, folder / "app.pem")
        (folder / "webhook.secret").write_text(standin.hooks.secret + "\n")
        (folder / "client.secret").write_text(standin.oauth.secret + "\n")
        (folder / "runner.token").write_text(self.runner_token + "\n")
        settings: Json = {
            "listen": address,
            "public-url": self.url,
            "data": "data",
            "github": {
                "api-url": standin.api_url,
                "git-url": standin.git_url,
                "app-id": APP_ID,
                "private-key-file": "app.pem",
                "webhook-secret-file": "webhook.secret",
                "client-id": CLIENT_ID,
                "client-secret-file": "client.secret",
                "owners": ["acme"],
            },
            "runners": {"token-file": "runner.token"},
        }
        if standin.certificate:
            settings["github"]["ca-file"] = str(standin.certificate.file)
        if certificate:
            settings["tls"] = {"cert-file": str(certificate.file), "key-file": str(certificate.key_file)}
        super().__init__(folder, [*wrapper, *_command("serve", folder, _merged(settings, changes))], environment)

    def start(self) -> None:
        # Set first, since the server may ask for redeliveries before we have read its address.
        self._github.hooks.url, self._github.hooks.trust = f"{self.url}/webhook", self._trust
        super().start()
        self.url = self.await_address()
        self._github.hooks.url = f"{self.url}/webhook"

    def crash_and_restart(self) -> None:
        self.kill()
        self.start()

    def close(self) -> None:
        super().close()
        self._reservation.close()

    def administer(self, repo: Repository, *words: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Runs `paddock WORDS` for a repository, with this server's file."""
        options: list[str | Path] = ["--repo", repo.full_name, "--config", self.folder / "serve.yml"]
        return run_paddock([*words, *options], self.folder.parent, self._environment, stdin)

    def runners_command(self, *words: str) -> subprocess.CompletedProcess[str]:
        arguments: list[str | Path] = ["runners", *words, "--config", self.folder / "serve.yml"]
        return run_paddock(arguments, self.folder.parent, self._environment)

    def roster(self) -> dict[str, Json]:
        """`paddock runners --json`, by name."""
        return {runner["name"]: runner for runner in json.loads(self.runners_command("--json").stdout)["runners"]}

    def store(self, repo: Repository, name: str, value: str, *options: str) -> None:
        """Sets a secret, or with `--var` a variable."""
        result = self.administer(repo, "secret", "set", name, *options, stdin=value)
        if result.returncode:
            raise AssertionError(f"paddock secret set failed:\n{result.stderr}")

    def stored_bytes(self) -> bytes:
        """All that lies in the data folder."""
        return b"".join(path.read_bytes() for path in (self.folder / "data").rglob("*") if path.is_file())

    @functools.cached_property
    def host_token(self) -> str:
        arguments: list[str | Path] = ["token", "create", "tests", "--config", self.folder / "serve.yml"]
        return run_paddock(arguments, self.folder.parent, self._environment).stdout.strip()

    def get(self, url: str) -> tuple[int, str]:
        """Takes a path, or an address on this server. The API is asked with every right."""
        path = url.removeprefix(self.url)
        if not path.startswith("/"):
            raise AssertionError(f"{url!r} is not under {self.url}")
        headers = {"Authorization": f"Bearer {self.host_token}"} if path.startswith("/api/") else {}
        with contextlib.closing(connect(self.url, self._trust)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode(errors="replace")

    def health(self) -> Json:
        health: Json = json.loads(self.get("/healthz")[1])
        return health

    def settle(self, seconds: float = 20) -> None:
        """Waits until all that has happened is handled, so that a test can assert what did not follow."""
        previous = None

        def quiet() -> bool:
            nonlocal previous
            self._github.hooks.flush()
            health = self.health()
            idle = health["inbox"] == health["outbox"] == 0 and all(call.answered for call in self._github.log)
            activity = (len(self._github.log), len(self._github.hooks.deliveries)) if idle else None
            unchanged, previous = idle and activity == previous, activity
            return unchanged

        eventually(quiet, "the server to be idle", seconds)

    def ask(self, pull: Pull, body: str, by: str | None = None) -> Comment:
        """Comments, and returns once the bot has reacted and has nothing left to do."""
        comment = pull.comment(body, by)
        eventually(lambda: comment.reactions, f"a reaction to {body!r}")
        self.settle()
        return comment


class Runner(Process):
    def __init__(
        self,
        folder: Path,
        server: Server,
        token: str | None = None,
        environment: dict[str, str] | None = None,
        wrapper: Sequence[str] = (),
        **changes: Any,
    ) -> None:
        """`wrapper` is a command that ends by executing its remaining arguments."""
        folder.mkdir()
        (folder / "runner.token").write_text((token or server.runner_token) + "\n")
        settings: Json = {
            "server": server.url,
            "token-file": "runner.token",
            "name": folder.name,
            "work": "work",
            "slots": 4,
            "devices": [],
        }
        if server.certificate:
            settings["ca-file"] = str(server.certificate.file)
        self._settings = _merged(settings, changes)
        super().__init__(folder, [*wrapper, *_command("runner", folder, self._settings)], environment)

    def reconfigure(self, **changes: Any) -> None:
        """For its next start."""
        self._settings = _merged(self._settings, changes)
        _command("runner", self.folder, self._settings)

    def stop(self) -> None:
        """One signal would wait for its jobs. Two of one kind could merge."""
        self._end(signal.SIGTERM, signal.SIGINT, expected_status=0)
