"""Makes pytest a worker of paddock/test: it collects once, then runs the cases that it is sent.

testing/line_worker.hpp has the protocol. This runs in the user's Python, so it keeps to Python 3.9 and pytest 6.2.
"""

from __future__ import annotations

import faulthandler
import fcntl
import functools
import os
import signal
import sys
from collections.abc import Generator
from json import dumps, loads
from time import perf_counter
from typing import Any

import pytest

PACKET_BYTES = 32768
MAX_OUTPUT = 131072
COSTLY_SECONDS = 0.01  # Of a module's or a class's fixtures.
RETRYING_PLUGINS = ("rerunfailures", "flaky", "pytest-retry")


def valid(text: str) -> str:
    """Without the lone surrogates that stand for bad bytes."""
    return text.encode(errors="backslashreplace").decode()


@functools.cache
def way_in(config: Any) -> str:
    """Settings found above the workspace would put the job's own folder, new each time, into every name."""
    way = os.path.relpath(os.environ.get("GITHUB_WORKSPACE", "/"), config.rootpath)
    return "" if way == "." or way.startswith("..") else way + "/"


def file_and_class(item: pytest.Item) -> str:
    return item.parent.nodeid if item.parent else ""


class Channel:
    def __init__(self) -> None:
        # Out of the way of tests that use low descriptors, and closed for the programs that they start.
        descriptor = fcntl.fcntl(3, fcntl.F_DUPFD_CLOEXEC, 100)
        os.close(3)
        self.requests = open(descriptor, "rb")  # noqa: SIM115
        self._writer = open(descriptor, "wb", buffering=0, closefd=False)  # noqa: SIM115
        self._output = open(os.dup(2), "wb", buffering=0)  # noqa: SIM115
        self._streams = [sys.stdout, sys.stderr]
        # A case that is stopped for its time shows where it was.
        faulthandler.register(signal.SIGTERM, file=self._output, chain=True)

    def answer(self, **answer: Any) -> None:
        for stream in self._streams:
            if not stream.closed:
                stream.flush()
        self._output.write(b"\x1e\n")
        self.send(**answer)

    def send(self, **message: Any) -> None:
        line = dumps(message).encode() + b"\n"
        for start in range(0, len(line), PACKET_BYTES):
            self._writer.write(line[start : start + PACKET_BYTES])


def describe(reports: list[Any]) -> str:
    parts = [f"{report.head_line or report.nodeid}\n{report.longreprtext}" for report in reports]
    sections = dict.fromkeys(section for report in reports for section in report.sections)
    return valid("\n".join([*(f"--- {title}\n{text}" for title, text in sections), *parts])[-MAX_OUTPUT:])


def skip_reason(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}".rstrip(": ")
    return str(report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr)


def judge(reports: list[Any]) -> dict[str, Any]:
    """A case's answer, from the reports of its set-up, its subtests, its call and its teardown."""
    failures = [report for report in reports if report.outcome not in ("passed", "skipped")]
    if failures:
        first = failures[0]
        message = getattr(getattr(first.longrepr, "reprcrash", None), "message", None)
        lines = first.longreprtext.splitlines()
        message = message or next((line[1:].strip() for line in lines if line.startswith("E ")), first.longreprtext)
        phase = "" if first.when == "call" else f"in {first.when}: "
        return {"outcome": "failed", "reason": valid(phase + message[:MAX_OUTPUT]), "output": describe(failures)}
    own = [report for report in reports if not hasattr(report, "context")]  # A skipped subtest skips nothing else.
    for report in own:
        if report.skipped:
            return {"outcome": "skipped", "reason": valid(skip_reason(report))}
    if any(report.when == "call" for report in reports):
        return {"outcome": "passed"}
    return {"outcome": "failed", "reason": "pytest did not call the test"}


class Worker:
    def __init__(self, lists: bool) -> None:
        self.channel = Channel()
        self.lists = lists
        self.collected: list[Any] = []  # Reports of files that failed or were skipped.
        self.reports: list[Any] = []
        self.shared_seconds = 0.0  # Spent on fixtures that outlive the running case.
        self.costly_scope = ""
        self.warm = ""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        start, before = perf_counter(), self.shared_seconds
        yield
        if fixturedef.scope == "function":
            return
        seconds = perf_counter() - start
        self.shared_seconds = before + seconds
        if seconds > COSTLY_SECONDS and fixturedef.scope != "session" and self.costly_scope != "class":
            self.costly_scope = fixturedef.scope

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.collected.append(report)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        errors = [report for report in self.collected if report.failed]
        problem = valid(f"pytest could not collect {', '.join(report.nodeid for report in errors)}\n") + describe(
            errors
        )
        if errors and not (session.config.option.continue_on_collection_errors and session.items):
            self.channel.send(problem=problem)
            return True
        cases: dict[str, Any] = {}
        skipped_files = [report for report in self.collected if report.skipped and session.items]
        for case in [*session.items, *skipped_files]:
            plain = valid(case.nodeid.removeprefix(way_in(session.config)))
            name, count = plain, 1
            while name in cases:
                count += 1
                name = f"{plain} #{count}"
            cases[name] = case
        self.greet(session.config, list(cases))
        if errors and self.lists:
            self.channel.send(problem=problem)
        self.serve(session, cases)
        session.testsfailed = 0  # The cases' failures are told, so a bad exit code now means something else.
        return True

    def greet(self, config: Any, names: list[str]) -> None:
        # If a case crashes, what it printed is only in these files.
        capture = getattr(config.pluginmanager.getplugin("capturemanager"), "_global_capturing", None)
        streams = [capture.out, capture.err] if capture and config.option.capture == "fd" else []
        captures = [f"/proc/{os.getpid()}/fd/{stream.tmpfile.fileno()}" for stream in streams]
        root = os.path.relpath(config.rootpath / way_in(config), config.invocation_params.dir)
        self.channel.send(
            ready=True,
            captures=captures,
            cases=names if self.lists else [],
            root="" if root == "." else f"{root}/",
            paths=[valid(str(path)) for path in config.option.file_or_dir],
        )

    def serve(self, session: pytest.Session, cases: dict[str, Any]) -> None:
        previous = None
        for line in self.channel.requests:
            name = loads(line)["name"]
            case = cases.get(name)
            if case is None:
                self.channel.send(problem=f"the case lists differ between workers, one of which did not collect {name}")
                self.channel.answer(outcome="failed", reason="its worker did not collect it: its name may be random")
            elif isinstance(case, pytest.Item):
                if previous and previous.parent is not case.parent:
                    self.channel.send(between=True)
                    self.tear_down(session, previous, case)
                    self.channel.send(ready=True)
                self.channel.answer(**self.run(case, name))
                previous = case
            else:
                self.channel.answer(outcome="skipped", reason=valid(skip_reason(case)))
        if previous:
            self.tear_down(session, previous, None)

    def run(self, item: pytest.Item, name: str) -> dict[str, Any]:
        self.reports, self.shared_seconds, self.costly_scope = [], 0.0, ""
        process, start = os.getpid(), perf_counter()
        # The next case is not known yet. With the parent in its place, only the case's own fixtures end.
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        if os.getpid() != process:  # The case forked, and its child came back here.
            os._exit(0)
        # Shared fixtures cost whichever case comes first, and would make that one look long.
        seconds = perf_counter() - start - self.shared_seconds
        if self.costly_scope:
            scope = file_and_class(item) if self.costly_scope == "class" else item.nodeid.partition("::")[0]
            self.warm = valid(scope.removeprefix(way_in(item.config))) + "::"
        elif not name.startswith(self.warm):
            self.warm = ""
        answer = judge(self.reports)
        if answer["outcome"] == "failed":
            answer["uncaptured"] = item.config.option.capture != "fd"
        return {**answer, "milliseconds": max(int(seconds * 1000), 0), "warm": self.warm}

    def tear_down(self, session: pytest.Session, previous: pytest.Item, following: pytest.Item | None) -> None:
        """Ends the fixtures that the following case does not share."""
        state: Any = session._setupstate
        old_form = [previous] if pytest.__version__.startswith("6.") else []
        call = pytest.CallInfo.from_call(lambda: state.teardown_exact(*old_form, following), "teardown")
        if call.excinfo:
            failure = previous.repr_failure(call.excinfo)
            self.channel.send(problem=valid(f"a fixture's teardown failed after {previous.nodeid}\n{failure}"))


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    # A pytest that a test starts is left alone.
    role = os.environ.pop("PADDOCK_PYTEST", "")
    if role:
        plugins = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name not in ("", __name__)]
        if plugins:
            os.environ["PYTEST_PLUGINS"] = ",".join(plugins)
        config.pluginmanager.register(Worker(lists=role == "list"), "paddock-worker")
        take_over(config)
    yield


def take_over(config: Any) -> None:
    """Paddock decides what runs where, what is tried again and when to stop."""
    option = config.option
    option.maxfail, option.stepwise, option.stepwise_skip = 0, False, False
    option.numprocesses, option.distload, option.dist, option.tx = 0, False, "no", []
    if option.basetemp:  # Each process empties it.
        os.makedirs(option.basetemp, exist_ok=True)
        option.basetemp = os.path.join(option.basetemp, f"worker-{os.environ['PADDOCK_WORKER']}")


def pytest_sessionstart(session: pytest.Session) -> None:
    """Only now, so that these plugins' options and markers are still known."""
    manager = session.config.pluginmanager
    if manager.has_plugin("paddock-worker"):
        for name in RETRYING_PLUGINS:
            if manager.has_plugin(name):
                manager.unregister(name=name)
