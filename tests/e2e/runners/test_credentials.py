"""The token only enrols. Each runner then has a credential of its own."""

import contextlib
import re
import socket

import pytest

from harness.paddock import Runner
from harness.scenery import WRITER, job, say, workflow
from harness.scripted_runner import PROTOCOL, ScriptedRunner
from harness.waiting import await_check, await_said, eventually
from standin.wire import Listener


@pytest.fixture
def refusal(tmp_path, server, processes):
    """What a new runner says as it exits with 2."""

    def start(credential=None, url=server.url):
        processes.append(runner := Runner(tmp_path / "refused", server, sandbox="none"))
        runner.reconfigure(server=url)
        if credential is not None:
            (runner.folder / "work").mkdir()
            (runner.folder / "work/credential").write_text(credential)
        runner.start()
        assert runner.await_exit() == 2
        return runner.output

    return start


def test_the_server_keeps_no_credential_in_the_clear(server, runner):
    file = runner.folder / "work/credential"
    assert file.stat().st_mode & 0o777 == 0o600
    assert file.read_bytes().strip() not in server.stored_bytes()


def test_a_new_token_leaves_enrolled_runners_working(server, repo, runner, refusal):
    (server.folder / "runner.token").write_text("another-token-of-good-length\n")
    server.crash_and_restart()
    assert "token differs" in refusal()
    runner.stop()
    (runner.folder / "runner.token").unlink()
    runner.start()
    await_check(repo.open_pull(WRITER, workflow(job("test", "true"))), "test", "success")
    assert list(server.roster()) == ["runner-1"]


def test_a_credential_is_bound_to_its_group(server, start_runner):
    runner = start_runner(server, sandbox="none", group="Public")
    runner.stop()
    runner.reconfigure(group="Release")
    runner.start()
    assert runner.await_exit() == 2
    assert 'enrolled in the group "Public", and cannot join "Release"' in runner.output
    (runner.folder / "work/credential").unlink()
    runner.start()
    eventually(lambda: server.roster()["runner-1"]["group"] == "Release", "it to enrol again")


def test_a_runner_cannot_change_its_group_while_connected(server, repo):
    with contextlib.closing(ScriptedRunner(server, "scripted")) as runner:
        runner.send("hello", instance="1", offer=runner.offer | {"group": "Public"})
        runner.send("update", offer=runner.offer | {"group": "Release"})
        jobs = job("release", "true", runs_on="{group: Release}") + job("public", "true", runs_on="{group: Public}")
        repo.open_pull(WRITER, workflow(jobs))
        assert runner.receive("assign")["name"] == "public"


def test_a_runner_reaches_only_its_own_jobs(server, repo):
    with (
        contextlib.closing(ScriptedRunner(server, "owner")) as owner,
        contextlib.closing(ScriptedRunner(server, "other")) as other,
    ):
        owner.send("hello", instance="1", offer=owner.offer)
        pull = repo.open_pull(WRITER, workflow(job("test", "true", runs_on="owner")))
        lease = owner.receive("assign")["lease"]
        other.send("hello", instance="1", offer=other.offer, held={lease: []})
        assert other.receive("cancel") == {"lease": lease}
        other.send("log", b"forged\n", lease=lease, offset=0)
        other.send("call", lease=lease, number=1, operation="credentials", arguments={})
        assert other.receive("answer")["error"] == "the job no longer holds its lease"
        other.send("finish", lease=lease, succeeded=True)
        other.receive("release")
        owner.send("log", b"genuine\n", lease=lease, offset=0)
        owner.send("finish", lease=lease, succeeded=False)
        assert server.get(await_check(pull, "test", "failure").log_url)[1] == "genuine\n"


def test_the_list_shows_each_runner_and_its_state(server, start_runner):
    assert server.runners_command().stdout == "No runner has enrolled.\n"
    start_runner(server, sandbox="none", group="Kunlun", devices=[{"kind": "xpu", "index": 3}])
    start_runner(server, sandbox="none").stop()
    eventually(lambda: server.roster()["runner-2"]["state"] == "offline", "the second to be seen gone")
    lines = server.runners_command().stdout.splitlines()
    assert lines[:2] == ["online   runner-1: group Kunlun, 4 slots, xpu 3", "offline  runner-2: 4 slots, no card"]
    assert "last seen" in lines[2]


def test_a_revoked_runner_loses_its_jobs_and_cannot_come_back(server, repo, runner, start_runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", say("$RUNNER_NAME"), gates.step("$RUNNER_NAME"))))
    gates.await_starts("runner-1")
    start_runner(server, sandbox="none")
    gates.open("runner-2")
    assert server.runners_command("revoke", "runner-1").returncode == 0
    assert runner.await_exit() == 2
    assert await_said(repo, pull.head, "test") == ["runner-2"]
    gates.await_waiting("runner-1", 0)
    runner.start()
    assert (runner.await_exit(), runner.output.count("credential was revoked")) == (2, 2)
    assert {name: entry["state"] for name, entry in server.roster().items()} == {
        "runner-1": "revoked",
        "runner-2": "online",
    }


def test_revoking_an_unknown_runner_is_an_error(server):
    result = server.runners_command("revoke", "nobody")
    assert (result.returncode, 'no runner named "nobody"' in result.stderr) == (2, True)


def test_of_two_hosts_with_one_credential_the_first_stops(tmp_path, server, runner, processes):
    processes.append(twin := Runner(tmp_path / "twin", server, sandbox="none"))
    (twin.folder / "work").mkdir()
    (twin.folder / "work/credential").write_bytes((runner.folder / "work/credential").read_bytes())
    twin.start()
    assert (runner.await_exit(), "a work folder of its own" in runner.output) == (2, True)
    assert server.health()["runners"] == 1


def test_a_damaged_credential_is_named(refusal):
    assert "credential is damaged; delete it" in refusal(credential="")


def test_mismatched_versions_get_a_clear_message(server, refusal):
    def as_a_later_release(client):
        request = re.sub(rb"(paddock-protocol): \d+", rb"\1: 99", client.recv(65536))
        with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as upstream:
            upstream.sendall(re.sub(rb"(paddock-release): \S+", rb"\1: 9.0", request))
            while answer := upstream.recv(65536):
                client.sendall(answer)

    with contextlib.closing(Listener(as_a_later_release)) as relay:
        output = refusal(url=f"http://127.0.0.1:{relay.port}")
    assert f"with protocol {PROTOCOL}, and this runner is 9.0 with protocol 99; run the same release on both" in output
