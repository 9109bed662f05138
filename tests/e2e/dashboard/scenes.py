"""What the stand-in's own methods do not arrange."""

from harness.scenery import WRITER
from standin import Pull, Repository


def open_titled_pull(repo: Repository, title: str, files: dict[str, str]) -> Pull:
    with repo.world.lock:
        number = len(repo.pulls) + 1
        pull = repo.pulls[number] = Pull(repo, number, WRITER, "main")
        pull.title = title
        pull.commit(repo.head("main"), files)
        pull.announce("opened")
        return pull
