import pytest

from harness.cards import Cards
from harness.hosts import Sleepers
from harness.process import run_paddock
from harness.project import Project


@pytest.fixture
def make_cards(tmp_path, paddock_binary):
    if "there are cards at" in run_paddock(["devices"], tmp_path, {}).stdout:
        pytest.skip("this host has real cards, which the stand-in tools would not list")
    return lambda name="tools", **counts: Cards(tmp_path / name, **counts)


@pytest.fixture
def start_host(server, start_runner):
    """A runner that finds these cards by itself, and looks at them often."""

    def start(cards, health=None, environment=None, **changes):
        return start_runner(
            server,
            environment=cards.environment | (environment or {}),
            health={"interval-seconds": 0.3, "settle-seconds": 0.1} | (health or {}),
            **{"devices": "auto", "sandbox": "none", "slots": None} | changes,
        )

    return start


@pytest.fixture
def project(tmp_path, paddock_binary, github):
    return Project(tmp_path, github.git_url)


@pytest.fixture
def sleepers():
    made = Sleepers()
    yield made
    made.close()
