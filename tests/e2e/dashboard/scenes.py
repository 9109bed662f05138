"""Pull requests as the dashboard's tests need them."""

from harness.scenery import WRITER
from harness.waiting import eventually
from standin import Pull, Repository


def open_titled_pull(repo: Repository, title: str, files: dict[str, str]) -> Pull:
    with repo.world.lock:
        number = len(repo.pulls) + 1
        pull = repo.pulls[number] = Pull(repo, number, WRITER, "main")
        pull.title = title
        pull.commit(repo.head("main"), files)
        pull.announce("opened")
        return pull


def run_page(pull: Pull) -> str:
    """Where its check links. The number cannot be guessed, as the push of its branch makes a run too."""
    return eventually(lambda: pull.checks.get("Paddock"), "the run's check").details_url
