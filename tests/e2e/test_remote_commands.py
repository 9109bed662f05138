"""status, logs, rerun, cancel, dispatch and runners, against a server."""

import json
import os
import pty
import subprocess

import pytest

from harness.process import BINARY, Process, direct_environment, run_paddock
from harness.scenery import STRANGER, WRITER, job, say, workflow
from harness.waiting import await_attempt, await_check, await_check_on, await_said, eventually


def token_for(server, *options):
    arguments = ["token", "create", "test", *options, "--config", server.folder / "serve.yml"]
    return run_paddock(arguments, server.folder, {}).stdout.strip()


@pytest.fixture
def environment(server, tmp_path):
    own = {"PADDOCK_SERVER": server.url + "/", "PADDOCK_TOKEN": token_for(server, "--user", WRITER)}
    return direct_environment() | own | {"XDG_STATE_HOME": str(tmp_path / "state")}


@pytest.fixture
def paddock(tmp_path, environment):
    return lambda *words, **changes: run_paddock(words, tmp_path, environment | changes)


def test_from_a_failure_to_its_log_and_a_rerun(server, repo, runner, gates, paddock):
    gates.open("test", 1)
    test = job("test", "echo why-$((6*7))", gates.step("test"), name="test (a)")
    pull = repo.open_pull(WRITER, workflow(job("lint", "true") + test))
    await_check(pull, "Paddock", "failure")
    await_check(pull, "lint", "success")
    assert "#1" in paddock("status").stdout

    status = paddock("status", "--pull", "1")
    assert (status.returncode, "\x1b" in status.stdout) == (1, False)
    assert [line.split()[0] for line in status.stdout.splitlines() if "lint" in line or "test (a)" in line] == [
        "success",
        "failure",
    ]
    suggested = status.stdout.partition("See why:")[2].splitlines()[0].split()[1:]
    log = paddock(*suggested)
    assert (log.returncode, "why-42" in log.stdout) == (0, True)
    assert json.loads(paddock("logs", "--pull", "1", "TEST", "--json").stdout)["log"] == log.stdout
    assert paddock("logs", "--pull", "1", "test (a)", "--follow").returncode == 1
    unclear = paddock("logs", "--pull", "1", "t")
    assert (unclear.returncode, "lint" in unclear.stderr) == (2, True)

    assert paddock("rerun", "--pull", "1", PADDOCK_TOKEN=token_for(server, "--user", STRANGER)).returncode == 2
    gates.open("test", 0)
    assert json.loads(paddock("rerun", "--pull", "1", "--json").stdout)["message"] == "Started."
    waited = paddock("status", "--pull", "1", "--wait", "--json")
    assert (waited.returncode, [each["attempt"] for each in json.loads(waited.stdout)["jobs"]]) == (0, [1, 2])
    assert (paddock("rerun", "--pull", "1").returncode, paddock("rerun", "--pull", "1", "lnit").returncode) == (1, 2)
    assert paddock("rerun", "--pull", "1", "--repo", "acme/tensor", "lint").returncode == 0
    await_attempt(pull, "lint", 2)
    assert "no local run" in paddock("rerun").stderr


def test_a_log_is_followed_across_a_restart(tmp_path, server, repo, runner, gates, environment, paddock, processes):
    script = f"{say('one')}; {gates.step('middle')}; {say('two')}; {gates.step('end')}"
    pull = repo.open_pull(WRITER, workflow(job("test", script)))
    gates.await_starts("middle")
    (tmp_path / "follower").mkdir()
    follower = Process(tmp_path / "follower", [BINARY, "logs", "--pull", "1", "--follow"], environment)
    processes.append(follower)
    follower.start()
    follower.await_output("\n= one\n")
    server.crash_and_restart()
    gates.open("middle")
    follower.await_output("\n= two\n")
    assert paddock("cancel", "--pull", "1").returncode == 0
    assert (follower.await_exit(), follower.output.count("\n= one\n")) == (1, 1)
    await_check(pull, "test", "cancelled")
    assert paddock("cancel", "--pull", "1").returncode == 1


@pytest.mark.parametrize(("no_color", "shown"), [("", b"\x1b[31mred%b\x1b[0m\r\n"), ("1", b"\nred%b\r\n")])
def test_a_log_can_only_colour_a_terminal(repo, runner, environment, no_color, shown):
    await_check(
        repo.open_pull(WRITER, workflow(job("a", r"printf '\033[31mred\033]0;title\007 \302\001\2332J 1\302\260\n'"))),
        "a",
        "success",
    )
    ours, theirs = pty.openpty()
    settings = environment | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([BINARY, "logs", "--pull", "1"], env=settings, stdout=theirs, check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert shown % b" \xc22J 1\xc2\xb0" in terminal.read(4096)


def test_dispatch(server, repo, runner, paddock):
    on = {"workflow_dispatch": {"inputs": {"who": {"required": True}}}}
    sha = repo.push(workflow(job("greet", say("${{ inputs.who }} by ${{ github.actor }}")), on=on, name="hello"))
    server.settle()
    for words in [("hello.yml",), ("other.yml",), ("hello.yml", "--input", "who=a", "--ref", "nowhere"), ("..",)]:
        assert paddock("dispatch", *words).returncode == 2, words
    stranger = token_for(server, "--user", STRANGER)
    assert "write access" in paddock("dispatch", "hello.yml", "--input", "who=a", PADDOCK_TOKEN=stranger).stderr
    assert "hello.yml" in json.loads(paddock("dispatch", "hello.yml", "--input", "who=you", "--json").stdout)["message"]
    assert await_said(repo, sha, "greet") == [f"you by {WRITER}"]
    assert paddock("status", "--branch", "main").returncode == 0


def test_runners(tmp_path, server, repo, start_runner, paddock):
    runner = start_runner(server, name="box", sandbox="none", devices=[{"kind": "xpu", "index": 2}])
    await_check_on(repo, repo.push(workflow(job("a", "true"), on="push")), "a", "success")
    refused = paddock("runners", "drain", "box")
    assert (refused.returncode, "operators" in refused.stderr) == (2, True)

    (tmp_path / "token").write_bytes(b"\xef\xbb\xbf" + token_for(server).encode() + b"\r\n")
    as_host = ["--token-file", "token"]
    assert paddock("runners", "withdraw", "box", "XPU:2", "--reason", "fan\x1b[2J", *as_host).returncode == 0
    assert paddock("runners", *as_host, "drain", "box").returncode == 0
    assert paddock("runners", "withdraw", "box", "2", *as_host).returncode == 2
    lines = paddock("runners").stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["drained", "box"], ["withdrawn", "xpu:2"]]
    assert lines[1].endswith("by token:test: fan [2J")

    assert paddock("runners", "revoke", "box", PADDOCK_TOKEN="", PADDOCK_TOKEN_FILE="token").returncode == 0
    assert runner.await_exit() != 0
    eventually(lambda: json.loads(paddock("runners", "--json").stdout)["runners"][0]["state"] == "revoked", "its state")


def test_mistakes_are_told_and_an_absent_server_is_a_failure(server, pull, paddock):
    for words, changes, advice in [
        (["status"], {"PADDOCK_SERVER": ""}, "PADDOCK_SERVER"),
        (["status", "--server", "http://ci.invalid"], {}, "https"),
        (["status"], {"PADDOCK_TOKEN": "pdk_wrong"}, "revoked"),
        (["status"], {"PADDOCK_TOKEN": "a\r\nb: c"}, "one word"),
        (["status"], {"PADDOCK_TOKEN": ""}, "PADDOCK_TOKEN"),
        (["status", "--repo", "tensor"], {}, "owner/name"),
        (["status", "--pull", "9"], {}, "no run"),
        (["status", "--pull", "1", "--run", "1"], {}, "excludes"),
        (["cancel"], {}, "--pull"),
        (["logs", "test"], {}, "--pull"),
        (["rerun", "--pull", "1", "--data", "x"], {}, "--data"),
    ]:
        result = paddock(*words, "--json", **changes)
        assert (result.returncode, result.stdout, advice in result.stderr) == (2, "", True), result
    server.stop()
    assert paddock("status").returncode == 1


@pytest.mark.parametrize(
    "command", ["run", "rerun", "dashboard", "status", "logs", "cancel", "dispatch", "runners", "token"]
)
def test_help_has_examples(tmp_path, paddock_binary, command):
    assert f"Examples:\n  paddock {command}" in run_paddock([command, "--help"], tmp_path, {}).stdout
