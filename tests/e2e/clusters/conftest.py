import pytest


@pytest.fixture
def start_cluster(server, start_runner, engine):
    """The runner that stands before `engine`."""

    def start(cluster=None, **changes):
        cluster = engine.settings | {"poll-seconds": 0.3} | (cluster or {})
        return start_runner(server, environment=engine.environment, cluster=cluster, **{"sandbox": "none"} | changes)

    return start
