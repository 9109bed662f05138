"""Fixtures that put the real binary, the GitHub stand-in and a repository together."""

import contextlib
import itertools

import pytest

from harness.cards import Cards
from harness.disks import SmallDisk
from harness.gates import Gates
from harness.paddock import Runner, Server
from harness.process import BINARY, ROOT, run_paddock
from harness.project import Project
from harness.scenery import MAINTAINER, WRITER
from harness.waiting import eventually
from standin import AppKey, Certificate, GitHub


def marked_options(request, marker):
    """The closest marker wins, key by key."""
    markers = reversed(list(request.node.iter_markers(marker)))
    return {key: value for each in markers for key, value in each.kwargs.items()}


@pytest.fixture(scope="session")
def paddock_binary():
    if not BINARY.is_file():
        pytest.fail(f"{BINARY} is missing: run scripts/build, or set PADDOCK_BINARY", pytrace=False)
    return BINARY


@pytest.fixture(scope="session")
def shared_cases():
    folder = ROOT.parent / "shared/cases"
    if not folder.is_dir():
        pytest.skip("../shared/cases is missing")
    return folder


@pytest.fixture(scope="session")
def app_key(tmp_path_factory):
    return AppKey(tmp_path_factory.mktemp("app") / "app.pem")


@pytest.fixture
def make_certificate(tmp_path_factory):
    return lambda **options: Certificate(tmp_path_factory.mktemp("certificate"), **options)


@pytest.fixture
def github(request, tmp_path, app_key, make_certificate):
    """The marker's `tls` holds the options of a Certificate."""
    options = marked_options(request, "github")
    if "tls" in options:
        options["tls"] = make_certificate(**options["tls"])
    standin = GitHub(tmp_path / "github", app_key, **options)
    yield standin
    standin.close()
    # pytest shows this only for a test that failed.
    print("--- the last API calls", *standin.log[-60:], sep="\n")
    for repository in standin.repositories:
        things = [*repository.comments.values(), *repository.runs.values(), *repository.checks.values()]
        print(f"--- {repository.full_name}", *things[-60:], sep="\n")
    assert standin.violations == []


@pytest.fixture
def repo(github):
    repository = github.create_repository("acme/tensor")
    repository.roles |= {"admin": "admin", WRITER: "write", MAINTAINER: "maintain"}
    return repository


@pytest.fixture
def processes(paddock_binary, github):
    """Everything in this list is stopped after the test, which fails if any of it crashed."""
    started = []
    yield started
    for process in reversed(started):
        process.close()
        print(f"--- output of {process.folder.name}\n{process.output[-20000:]}")
    assert [problem for process in started for problem in process.problems()] == []


@pytest.fixture
def start_server(request, tmp_path, github, processes):
    def start(**changes):
        server = Server(tmp_path / "server", github, **marked_options(request, "server") | changes)
        processes.append(server)
        server.start()
        return server

    return start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def start_runner(tmp_path, processes):
    """Returns once the server counts the new runner."""
    numbers = itertools.count(1)

    def start(server, **changes):
        before = server.health()["runners"]
        runner = Runner(tmp_path / f"runner-{next(numbers)}", server, **changes)
        processes.append(runner)
        runner.start()
        eventually(lambda: server.health()["runners"] > before, "the runner to connect")
        return runner

    return start


@pytest.fixture
def runner(server, start_runner):
    """Without a sandbox, so that its jobs can wait at gates."""
    return start_runner(server, sandbox="none", forks=True)


@pytest.fixture
def sandboxed_runner(server, start_runner):
    """Takes forks' jobs, and may be given secrets."""
    return start_runner(server)


@pytest.fixture
def trusted_runner(server, start_runner):
    """Its jobs can wait at gates and may be given secrets, so it takes no fork's."""
    return start_runner(server, sandbox="none")


@pytest.fixture
def project(tmp_path, paddock_binary, github):
    return Project(tmp_path, github.git_url)


@pytest.fixture
def make_cards(tmp_path, paddock_binary):
    if "there are cards at" in run_paddock(["devices"], tmp_path, {}).stdout:
        pytest.skip("this host has real cards, which the stand-in tools would not list")
    return lambda name="the tools", **counts: Cards(tmp_path / name, **counts)


@pytest.fixture
def gates(tmp_path):
    made = Gates(tmp_path / "gates")
    yield made
    made.close()


@pytest.fixture
def make_disk(tmp_path):
    with contextlib.ExitStack() as disks:
        yield lambda name, mib: disks.enter_context(contextlib.closing(SmallDisk(tmp_path / name, mib)))


@pytest.fixture
def pull(server, repo):
    """A writer's pull request that the server has seen."""
    opened = repo.open_pull(WRITER)
    server.settle()
    return opened


@pytest.fixture
def failed_run(server, pull):
    """A finished Actions run on `pull`, in which `test` failed."""
    run = pull.add_run("CI", {"lint": "success", "build": "success", "test": "failure"}, needs={"test": ["build"]})
    server.settle()
    return run
