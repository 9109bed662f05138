"""The App's check runs."""

import re
from typing import TYPE_CHECKING, Any

from .accounts import BOT, app_json
from .description import shaped
from .wire import Json, Refusal

if TYPE_CHECKING:
    from .repository import Repository

_OUTPUT_BYTES = 65535


def _holds_null(value: Any) -> bool:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return value is None or any(map(_holds_null, children))


def _require_valid(fields: Json) -> None:
    if _holds_null(fields):
        raise Refusal(422, "Invalid request.\n\nnil is not a string.")
    if fields.get("status") == "completed" and "conclusion" not in fields:
        raise Refusal(422, 'Invalid request.\n\n"conclusion" wasn\'t supplied.')
    if "output" in fields and not {"title", "summary"} <= fields["output"].keys():
        raise Refusal(422, 'Invalid request.\n\n"summary", "title" weren\'t supplied.')
    for annotation in fields.get("output", {}).get("annotations", []):
        if annotation["start_line"] != annotation["end_line"] and annotation.keys() & {"start_column", "end_column"}:
            raise Refusal(422, "Validation Failed: columns need start_line and end_line to be the same")
        if len(annotation.get("title", "")) > 255 or len(annotation["message"].encode()) > _OUTPUT_BYTES:
            raise Refusal(422, "Validation Failed: an annotation is too long")
    for part in ("summary", "text"):
        if len(fields.get("output", {}).get(part, "").encode()) > _OUTPUT_BYTES:
            raise Refusal(422, f"Validation Failed: {part} exceeds a maximum bytesize of {_OUTPUT_BYTES}")


class CheckRun:
    def __init__(self, repo: "Repository", fields: Json) -> None:
        _require_valid(fields)
        if fields.get("head_sha") not in repo.git.files:
            raise Refusal(422, f"No commit found for SHA: {fields.get('head_sha')}")
        self._repo = repo
        self.id = repo.world.new_id()
        self.head_sha: str = fields["head_sha"]
        self.name: str = fields["name"]
        self.state = "queued"  # The status, or once completed the conclusion.
        self.history: list[str] = []
        self.annotations: list[Json] = []
        self._fields: Json = {}
        self._announce("created", BOT)
        self.update(fields)

    @property
    def completed(self) -> bool:
        return self.state not in ("queued", "in_progress")

    @property
    def log_url(self) -> str:
        """Where its summary's link to the raw log leads."""
        return "".join(re.findall(r"^\[Raw log\]\((\S+)\)$", self.summary, re.MULTILINE)[:1])

    @property
    def details_url(self) -> str:
        return str(self._fields.get("details_url", ""))

    @property
    def title(self) -> str:
        return str(self._fields.get("output", {}).get("title", ""))

    @property
    def summary(self) -> str:
        return str(self._fields.get("output", {}).get("summary", ""))

    @property
    def text(self) -> str:
        return str(self._fields.get("output", {}).get("text", ""))

    def update(self, fields: Json) -> None:
        _require_valid(fields)
        self._fields |= fields
        self.annotations += fields.get("output", {}).get("annotations", [])  # Never replaced.
        self.name = self._fields["name"]
        if "conclusion" in fields:
            self.state = fields["conclusion"]
            self._announce("completed", BOT)
        elif not self.completed:  # An attempt to reopen is accepted, and changes nothing.
            self.state = fields.get("status", self.state)
        self.history.append(self.state)

    def press_rerun(self, by: str) -> None:
        with self._repo.world.lock:
            self._announce("rerequested", by)

    def press_rerun_suite(self, by: str) -> None:
        with self._repo.world.lock:
            self._repo.emit("check_suite", by, action="rerequested", check_suite=self._suite_json())

    def json(self) -> Json:
        output = {"title": None, "summary": None, "text": None} | self._fields.get("output", {})
        output.pop("annotations", None)
        suite = self._suite_json()
        return shaped(
            "check-run",
            id=self.id,
            name=self.name,
            head_sha=self.head_sha,
            status="completed" if self.completed else self.state,
            conclusion=self.state if self.completed else None,
            output=output | {"annotations_count": len(self.annotations), "annotations_url": "https://github.invalid/"},
            app=app_json(),
            check_suite=suite,
            pull_requests=suite["pull_requests"],
            **{name: self._fields.get(name) for name in ("external_id", "details_url", "started_at", "completed_at")},
        )

    def _suite_json(self) -> Json:
        pulls = [mention for pull in self._repo.pulls.values() for mention in pull.mentions_json(self.head_sha)]
        return {
            "id": self._repo.id_of(f"suite {self.head_sha}"),
            "head_sha": self.head_sha,
            "head_branch": pulls[0]["head"]["ref"] if pulls else None,
            "pull_requests": pulls,
            "app": app_json(),
        }

    def _announce(self, action: str, sender: str) -> None:
        self._repo.emit("check_run", sender, action=action, check_run=self.json())

    def __repr__(self) -> str:
        return f"{self.name} on {self.head_sha[:7]}: {' > '.join(self.history)} {self.summary[:200]!r}"
