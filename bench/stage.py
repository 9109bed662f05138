"""What several parts need around the thing that they time."""

import contextlib
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from harness.scenery import WRITER
from standin import AppKey, GitHub, Repository


@contextlib.contextmanager
def github_with_repository(folder: Path) -> Iterator[tuple[GitHub, Repository]]:
    """The stand-in checks no request against GitHub's description here, as that would be timed too."""
    with contextlib.closing(GitHub(folder / "github", AppKey(folder / "app.pem"), validate=False)) as github:
        repo = github.create_repository("acme/tensor")
        repo.roles[WRITER] = "write"
        yield github, repo


def medians(samples: int, *timings: Callable[[], float]) -> list[float]:
    """They take turns, so that a busy moment on the host falls on all."""
    rounds = [[timing() for timing in timings] for _ in range(samples)]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]
