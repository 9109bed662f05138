"""With a sanitized binary, fails a test for a report from any process."""

import pytest

from harness.process import BINARY
from harness.sanitizers import Reports, is_sanitized

REPORTS = pytest.StashKey[Reports]()


def pytest_configure(config):
    """Before any test module is read, since some keep a copy of PATH."""
    runs_tests = hasattr(config, "workerinput") or not config.getoption("numprocesses", 0)
    if runs_tests and BINARY.is_file() and is_sanitized(BINARY):
        config.stash[REPORTS] = Reports(BINARY)
        config.add_cleanup(config.stash[REPORTS].close)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item):
    """Looks once the test's fixtures have stopped their processes."""
    try:
        return (yield)
    finally:
        if REPORTS in item.config.stash and (report := item.config.stash[REPORTS].take()):
            pytest.fail(f"a sanitizer reports:\n{report}", pytrace=False)
