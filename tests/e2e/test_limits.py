"""Inputs beyond their limits. Those of one feature are tested with it."""

import contextlib
import http.server
import sqlite3
import threading

import pytest

from harness.api import fetch
from harness.cards import Cards
from harness.paddock import Runner
from harness.process import direct_environment, run_paddock
from harness.project import Project
from harness.scenery import WRITER, job, uses, workflow
from harness.waiting import await_check


class EndlessAnswer(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        name, value = self.server.framing
        self.send_response(200)
        self.send_header(name, value)
        self.end_headers()
        block = bytes(1 << 20)
        with contextlib.suppress(OSError):
            for _ in range(200):
                self.wfile.write(b"100000\r\n%b\r\n" % block if value == "chunked" else block)
                self.server.sent_mib += 1
        self.close_connection = True


@pytest.mark.parametrize(
    "framing", [("Content-Length", str(1 << 40)), ("Transfer-Encoding", "chunked"), ("Connection", "close")]
)
def test_an_endless_answer_is_given_up(tmp_path, paddock_binary, framing):
    with http.server.HTTPServer(("127.0.0.1", 0), EndlessAnswer) as server:
        server.framing, server.sent_mib = framing, 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            command = ["status", "--server", f"http://127.0.0.1:{server.server_port}"]
            result = run_paddock(command, tmp_path, direct_environment())
        finally:
            server.shutdown()
    assert ("is over 64 MiB" in result.stderr, server.sent_mib < 128) == (True, True), result.stderr


def test_long_headers_are_refused_as_such(server):
    assert fetch(f"{server.url}/healthz", headers={"Cookie": "x" * 31_000}).status == 200
    refusal = fetch(f"{server.url}/healthz", headers={"Cookie": "x" * 33_000})
    assert (refusal.status, "over 32 KiB" in refusal.text) == (431, True)


def test_a_runner_with_too_much_to_say_is_refused(tmp_path, server, processes):
    runner = Runner(tmp_path / "runner", server, sandbox="none", labels=[f"label-{n}" for n in range(30_000)])
    processes.append(runner)
    runner.start()
    assert (runner.await_exit(), "come to over 256 KiB" in runner.output, server.roster()) == (2, True, {})


@pytest.mark.parametrize(("count", "size"), [(2000, 1), (64, 32 << 10)])
def test_a_repository_has_only_so_many_variables(server, repo, count, size):
    server.store(repo, "V0", "x" * size, "--var")
    with contextlib.closing(sqlite3.connect(server.folder / "data/paddock.db", timeout=20)) as database, database:
        copy = "INSERT INTO variables SELECT repository, is_secret, ?, value FROM variables WHERE name = 'V0'"
        database.executemany(copy, [[f"V{number}"] for number in range(1, count)])
    refused = server.administer(repo, "secret", "set", "MORE", "--var", stdin="x")
    assert (refused.returncode, "2000 variables, of 2 MiB in all" in refused.stderr) == (2, True)
    server.store(repo, "V0", "y" * size, "--var")
    server.store(repo, "MORE", "a secret")


def test_what_is_too_large_for_a_step_is_named(tmp_path, paddock_binary, github):
    jobs = job("variable", 'printf "LARGE=%0200000d\\n" 0 >> "$GITHUB_ENV"', "true")
    jobs += job("output", 'truncate -s 17M "$GITHUB_OUTPUT"')
    jobs += job("report", "truncate -s 3G coverage.info", uses("paddock/coverage@v1", files="coverage.info"))
    result = Project(tmp_path, github.git_url).run_jobs(jobs)
    assert set(result.each("conclusion").values()) == {"failure"}
    assert "The largest variable is LARGE, with 195 KiB" in result.log_of("variable")
    assert "output is larger than 16 MiB" in result.log_of("output")
    assert "coverage.info is larger than 2 GiB" in result.log_of("report")


def test_a_vendors_answer_is_never_read_in_part(tmp_path, paddock_binary):
    cards = Cards(tmp_path / "tools", gpu=1)
    (cards.folder / "nvidia-smi").write_text("#!/bin/sh\nexec /usr/bin/head -c 5M /dev/zero\n")
    result = run_paddock(["devices"], tmp_path, {"PATH": str(cards.folder)})
    assert (result.returncode, "nvidia-smi printed 4 MiB or more" in result.stdout + result.stderr) == (1, True)


def test_a_head_with_folders_too_deep_fails_its_check(server, repo):
    pull = repo.open_pull(WRITER, workflow(job("test", "true")) | {"a/" * 201 + "file": ""})
    check = await_check(pull, "Paddock", "failure")
    assert "has folders over 200 deep" in check.title + check.summary
