"""Runs probot-app.js against a stand-in."""

from pathlib import Path

from harness.process import Process
from standin import GitHub
from standin.accounts import APP_ID

_HERE = Path(__file__).resolve().parent


class Probot(Process):
    def __init__(self, folder: Path, github: GitHub, app: str = "rerun") -> None:
        self._github = github
        folder.mkdir()
        environment = {
            "NODE_ENV": "production",
            "APP_ID": str(APP_ID),
            "PRIVATE_KEY_PATH": str(github.key.file),
            "WEBHOOK_SECRET": github.hooks.secret,
            "API_URL": github.api_url,
        }
        # Probot needs a newer Node than Debian 12 has.
        super().__init__(folder, [_HERE / "node_modules/.bin/node", _HERE / "probot-app.js", app], environment)

    def start(self) -> None:
        super().start()
        self._github.hooks.url = f"{self.await_address()}/webhook"

    def settle(self) -> None:
        """Probot finishes its work before it answers a webhook."""
        self._github.hooks.flush()

    def stop_and_count(self) -> int:
        """The webhooks that reached the empty handler."""
        self.stop()
        return int(self.output.split()[-1])
