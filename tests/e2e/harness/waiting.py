"""Waiting by polling."""

import time
from collections.abc import Callable
from typing import TypeVar

from standin import CheckRun, Comment, Pull, Repository

from .scenery import said

Value = TypeVar("Value")


def eventually(probe: Callable[[], Value | None], what: str, seconds: float = 20) -> Value:
    """Returns the probe's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(0.01)
    return value


def await_reaction(comment: Comment, content: str, seconds: float = 20) -> None:
    eventually(lambda: content in comment.reactions, f"{content} on {comment.body!r}", seconds)


def await_check_on(repo: Repository, sha: str, name: str, *states: str) -> CheckRun:
    """The check that GitHub shows under `name`, once it has one of these statuses or conclusions."""

    def probe() -> CheckRun | None:
        check = repo.shown_checks(sha).get(name)
        return check if check and check.state in states else None

    return eventually(probe, f"the check {name!r} to be {' or '.join(states)}")


def await_said(repo: Repository, sha: str, name: str) -> list[str]:
    """What a job said, once it has succeeded."""
    check = await_check_on(repo, sha, name, "success", "failure", "cancelled", "skipped")
    if check.state != "success":
        raise AssertionError(f"{check}\n{check.text}")
    return said(check.text)


def await_check(pull: Pull, name: str, *states: str) -> CheckRun:
    return await_check_on(pull.repo, pull.head, name, *states)


def await_summary(pull: Pull, name: str, text: str) -> CheckRun:
    def probe() -> CheckRun | None:
        check = pull.checks.get(name)
        return check if check and text in check.summary else None

    return eventually(probe, f"the check {name!r} to say {text!r}")


def await_attempt(pull: Pull, name: str, attempt: int) -> CheckRun:
    """A quick attempt can end before its check is shown as pending, so check runs cannot be counted instead."""

    def probe() -> CheckRun | None:
        check = pull.checks.get(name)
        has_ended = check and check.state not in ("queued", "in_progress")
        return check if check and has_ended and check.summary.startswith(f"Attempt {attempt} ") else None

    return eventually(probe, f"attempt {attempt} of {name!r} to end")
