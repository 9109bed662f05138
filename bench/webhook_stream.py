"""A stream of distinct signed webhooks, made from GitHub's recorded examples, in the form that webhooks.lua sends."""

import copy
import hmac
import itertools
import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from standin import Pull
from standin.accounts import INSTALLATION_ID
from standin.wire import Json

_EXAMPLES = Path(__file__).resolve().parent / "node_modules/@octokit/webhooks-examples/api.github.com/index.json"
_SERIAL, _RUN = 111111111111, 222222222222  # Stand in a template where each webhook has numbers of its own.
_EVENTS_OF_A_RUN = 25
_RUNS_AT_ONCE = 40

_OF_A_JOB = [
    ("workflow_job", "queued"),
    ("check_run", "created"),
    ("workflow_job", "in_progress"),
    ("workflow_job", "completed"),
    ("check_run", "completed"),
]
_OTHERS = [
    ("workflow_run", "requested"),
    ("check_suite", "completed"),
    ("workflow_run", "completed"),
    ("issue_comment", "created"),
]
_FOR_THE_INBOX = ("pull_request", "assigned")


@dataclass(frozen=True)
class Webhook:
    template: int
    serial: int
    run: int


def _kinds() -> Iterator[tuple[str, str]]:
    of_jobs, others = itertools.cycle(_OF_A_JOB), itertools.cycle(_OTHERS)
    for number in itertools.count(1):
        yield next(of_jobs) if number % 10 else next(others) if number % 1000 else _FOR_THE_INBOX


def _template(name: str, example: Json, pull: Pull) -> str:
    payload = copy.deepcopy(example)
    payload["installation"] = {"id": INSTALLATION_ID, "node_id": "I_paddock"}
    payload["repository"] |= {"id": pull.repo.id, "full_name": pull.repo.full_name}
    payload["sender"] = payload.pop("sender") | {"id": _SERIAL}  # Last, so that it follows the run.
    if name == "pull_request":
        payload["pull_request"] |= {"number": pull.number, "state": "open"}
        payload["pull_request"]["head"]["sha"] = pull.head
        payload["pull_request"]["base"]["ref"] = pull.base
    elif name == "issue_comment":
        payload["issue"] |= {"number": pull.number, "pull_request": {"url": payload["issue"]["url"]}}
    else:
        payload[name]["head_sha"] = pull.head
    if name.startswith("workflow_"):
        payload[name]["run_id" if name == "workflow_job" else "id"] = _RUN
    return json.dumps(payload, separators=(",", ":"))


class Stream:
    def __init__(self, pulls: list[Pull], length: int) -> None:
        examples = {event["name"]: event["examples"] for event in json.loads(_EXAMPLES.read_text())}
        self._templates: list[tuple[str, str]] = []
        first_of_kind: dict[tuple[str, str], int] = {}
        for name, action in [*_OF_A_JOB, *_OTHERS, _FOR_THE_INBOX]:
            fitting = [example for example in examples[name] if example["action"] == action]
            largest = max(fitting, key=lambda example: len(json.dumps(example)))
            first_of_kind[name, action] = len(self._templates)
            self._templates += [(name, _template(name, largest, pull)) for pull in pulls]
        self.webhooks: list[Webhook] = []
        for number, kind in enumerate(itertools.islice(_kinds(), length)):
            wave, place = divmod(number, _EVENTS_OF_A_RUN * _RUNS_AT_ONCE)
            run = wave * _RUNS_AT_ONCE + place // len(_OF_A_JOB) % _RUNS_AT_ONCE
            pull = (wave if kind == _FOR_THE_INBOX else run) % len(pulls)
            self.webhooks.append(Webhook(first_of_kind[kind] + pull, _SERIAL + number, _RUN + run))

    def mean_bytes(self) -> float:
        return sum(len(self._templates[hook.template][1]) for hook in self.webhooks) / len(self.webhooks)

    def runs_named(self, start: int, stop: int) -> set[int]:
        hooks = self.webhooks[start:stop]
        return {hook.run for hook in hooks if self._templates[hook.template][0].startswith("workflow_")}

    def write(self, folder: Path, secret: str) -> None:
        """A line of `templates` is an event's name and its body, cut by tabs where the run and the serial go."""
        cut = []
        for name, text in self._templates:
            start, end = text.split(str(_SERIAL))
            before_run, _, after_run = start.partition(str(_RUN))
            cut.append((name, before_run, after_run, end))
        (folder / "templates").write_text("".join("\t".join(pieces) + "\n" for pieces in cut))
        with (folder / "webhooks").open("w") as file:
            for hook in self.webhooks:
                _, before_run, after_run, end = cut[hook.template]
                run = str(hook.run) if after_run else ""
                body = f"{before_run}{run}{after_run}{hook.serial}{end}".encode()
                signature = hmac.digest(secret.encode(), body, "sha256").hex()
                print(hook.template + 1, uuid.uuid4(), signature, hook.serial, hook.run, file=file)
