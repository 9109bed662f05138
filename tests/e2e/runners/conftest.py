import pytest

from harness.hosts import Sleepers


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
def sleepers():
    made = Sleepers()
    yield made
    made.close()
