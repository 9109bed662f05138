"""Chromium on the real server. Any error in a page's console fails its test."""

import functools
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from dashboard.visitor import Visitor
from harness.scenery import MAINTAINER, WRITER

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or pytest.fail("chromium is missing: run scripts/setup test", pytrace=False)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, LOOPBACK_ONLY])


@pytest.fixture
def server(start_server):
    return start_server(operators=[MAINTAINER])


@pytest.fixture
def visit_at(browser, github, processes):
    """Opens a browser of its own for a user, or with None for someone who is signed out."""
    visitors = []

    def start(url, user=WRITER, **options):
        visitors.append(Visitor(browser, url, github, user, **options))
        return visitors[-1]

    yield start
    assert [problem for visitor in visitors for problem in visitor.close()] == []


@pytest.fixture
def visit(server, visit_at):
    return functools.partial(visit_at, server.url)
