"""What a job can see and change, and that nothing of it is left afterwards."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from harness.hosts import AS_A_USER, parent_of, with_mounts
from harness.paddock import Runner
from harness.process import BINARY
from harness.scenery import CONFIG, OUTSIDER, WRITER, job, run, said, say, workflow
from harness.waiting import await_check, await_said, await_summary, eventually

either_user = pytest.mark.parametrize("wrapper", [(), AS_A_USER], ids=["as we are", "as a user"])
either_sandbox = pytest.mark.parametrize("sandbox", ["none", "bubblewrap"])


def tries(command):
    return say(f"$({{ {command}; }} > /dev/null 2>&1 && echo yes || echo no)")


@either_user
def test_a_job_sees_no_secret_of_the_host_and_no_other_job(server, repo, start_runner, gates, sleepers, wrapper):
    runner = start_runner(server, wrapper=wrapper, folders=gates.shared(), environment={"HOST_SECRET": "hunter2"})
    repo.open_pull(WRITER, workflow(job("other", f"touch mine; {sleepers.command}")))
    sleepers.await_count(1)
    (others,) = (runner.folder / "work/jobs").rglob("mine")
    files = [runner.folder / "runner.token", runner.folder / "work/credential", server.folder / "data", others]
    assert all(file.exists() for file in files)
    refused = [f"test -e {file}" for file in [*files, "/etc/shadow"]] + [
        "grep -x sleep /proc/[0-9]*/comm",
        "grep 'hunter[2]' /proc/[0-9]*/environ",
        "touch /usr/made-by-a-job",
        'test "$(id -u)" = 0',
        "grep -E 'CapEff:.*[1-9a-f]$' /proc/self/status",
    ]
    allowed = ["touch here", "touch /tmp/here", 'touch "$HOME/here"', "grep -x bash /proc/[0-9]*/comm"]
    pull = repo.open_pull(WRITER, workflow(job("peek", *map(tries, refused + allowed))))
    answers = dict(zip(refused + allowed, await_said(repo, pull.head, "peek"), strict=True))
    assert answers == dict.fromkeys(refused, "no") | dict.fromkeys(allowed, "yes")


@either_user
def test_the_runners_files_stay_hidden_within_a_shared_folder(tmp_path, server, repo, start_runner, wrapper):
    tmp_path.chmod(0o755)
    (tmp_path / "public").touch()
    runner = start_runner(server, wrapper=wrapper, folders=[str(tmp_path)])
    files = [tmp_path / "public", runner.folder / "runner.token", runner.folder / "work/credential"]
    pull = repo.open_pull(WRITER, workflow(job("peek", *(tries(f"cat {file}") for file in files))))
    assert await_said(repo, pull.head, "peek") == ["yes", "no", "no"]


def test_a_server_under_opt_is_hidden_from_jobs_of_its_own_user(server, repo, start_runner):
    mounts = "mount -t tmpfs -o mode=755 opt /opt", "mkdir -p /opt/ci/data", "touch /opt/ci/data/db /opt/ci/public"
    start_runner(server, wrapper=[*with_mounts(*mounts, "chmod 700 /opt/ci/data"), *AS_A_USER])
    pull = repo.open_pull(WRITER, workflow(job("peek", tries("cat /opt/ci/public"), tries("cat /opt/ci/data/db"))))
    assert await_said(repo, pull.head, "peek") == ["yes", "no"]


@either_user
def test_host_folders_are_opt_in_and_never_writable_by_a_fork(tmp_path, server, repo, start_runner, wrapper):
    data, cache, unlisted = folders = [tmp_path / "data", tmp_path / "data/ccache", tmp_path / "unlisted"]
    for folder in folders:
        folder.mkdir()
        folder.chmod(0o777)
        (folder / "file").touch()
    start_runner(server, wrapper=wrapper, folders=[{"path": str(cache), "writable": True}, str(data)])
    steps = [tries(f"cat {folder}/file") for folder in folders] + [
        tries(f"touch {f}/$GITHUB_ACTOR") for f in folders[:2]
    ]
    repo.push(workflow(job("test", *steps)) | {CONFIG: "trust: everyone\n"})
    assert await_said(repo, repo.open_pull(WRITER).head, "test") == ["yes", "yes", "no", "no", "yes"]
    assert await_said(repo, repo.open_pull(OUTSIDER).head, "test") == ["yes", "yes", "no", "no", "no"]
    assert sorted(file.name for file in cache.iterdir()) == ["file", WRITER]


@pytest.mark.skipif(os.geteuid() != 0, reason="only a root runner's jobs change user")
def test_a_root_runner_warns_of_a_folder_that_its_jobs_cannot_write_to(tmp_path, server, start_runner):
    for name in "roots", "nobodys":
        (tmp_path / name).mkdir(0o755)
    os.chown(tmp_path / "nobodys", 65534, 65534)
    runner = start_runner(server, folders=[{"path": f"../{name}", "writable": True} for name in ("roots", "nobodys")])
    assert (runner.output.count("cannot write to"), f"cannot write to {tmp_path}/roots" in runner.output) == (1, True)


@pytest.mark.parametrize("bwrap", [None, "echo 'bwrap: No permissions to create new namespace'; exit 1"])
def test_a_runner_whose_sandbox_cannot_start_refuses_to(tmp_path, server, processes, bwrap):
    (tools := tmp_path / "bin").mkdir()
    if bwrap:
        (tools / "bwrap").write_text(f"#!/bin/sh\n{bwrap}\n")
        (tools / "bwrap").chmod(0o755)
    processes.append(runner := Runner(tmp_path / "runner", server, environment={"PATH": str(tools)}))
    runner.start()
    assert (runner.await_exit(), server.roster()) == (2, {})
    assert "the sandbox cannot start" in runner.output
    assert ("No permissions" if bwrap else 'cannot find "bwrap"') in runner.output


def test_a_runner_that_can_no_longer_start_jobs_fails_none(tmp_path, server, repo, start_runner):
    (cache := tmp_path / "ccache").mkdir()
    start_runner(server, folders=[str(cache)])
    cache.rmdir()
    pull = repo.open_pull(WRITER, workflow(job("test", "true")))
    await_summary(pull, "test", "runner-1: it cannot start jobs: bwrap")
    assert server.roster()["runner-1"]["state"] == "paused"
    cache.mkdir()
    assert "no fault of this change" in await_check(pull, "test", "success").summary


def test_jobs_still_start_once_the_runners_program_is_replaced(tmp_path, server, repo, start_runner):
    installed = shutil.copy(BINARY, tmp_path / "installed")
    start_runner(server, wrapper=["sh", "-c", 'shift; exec "$0" "$@"', str(installed)])
    Path(shutil.copy("/bin/false", tmp_path / "upgrade")).replace(installed)
    check = await_check(repo.open_pull(WRITER, workflow(job("test", "true"))), "test", "success")
    assert check.summary.startswith("Attempt 1 ")


def leaving(sleepers):
    """Three processes, of which two have left the step's session and one its environment."""
    return f"setsid {sleepers.command} &\n(setsid env -i {sleepers.command} &)\n{sleepers.command} &"


def ancestors(pid, runner):
    """From a job's process up to the runner's child."""
    while (pid := parent_of(pid)) != runner.pid:
        yield pid


def workers_of(pid, runner):
    """The worker first, and then what stands between it and the runner."""
    return [one for one in ancestors(pid, runner) if b"job-worker\0" in Path(f"/proc/{one}/cmdline").read_bytes()]


@either_sandbox
@pytest.mark.parametrize("ending", ["job ends", "worker is killed"])
def test_no_process_outlives_its_job(server, repo, start_runner, gates, sleepers, sandbox, ending):
    runner = start_runner(server, sandbox=sandbox, folders=gates.shared())
    pull = repo.open_pull(WRITER, workflow(job("test", leaving(sleepers), gates.step("test"))))
    sleepers.await_count(3)
    gates.await_starts("test")
    if ending == "job ends":
        gates.open("test")
        await_check(pull, "test", "success")
    else:
        os.kill(workers_of(sleepers.pids()[0], runner)[0], signal.SIGKILL)
        assert "worker ended with code 137" in await_check(pull, "test", "failure").summary
    assert sleepers.pids() == []
    eventually(lambda: not any((runner.folder / "work/jobs").iterdir()), "the job's folder to be removed")


@either_sandbox
@pytest.mark.parametrize("worker_too", [False, True], ids=["alone", "with the worker"])
def test_no_process_outlives_a_killed_runner(server, repo, start_runner, sleepers, sandbox, worker_too):
    runner = start_runner(server, sandbox=sandbox)
    repo.open_pull(WRITER, workflow(job("test", leaving(sleepers), sleepers.command)))
    sleepers.await_count(4)
    runner.send_signal(signal.SIGSTOP)
    if worker_too:
        os.kill(workers_of(sleepers.pids()[0], runner)[0], signal.SIGKILL)
    runner.kill()
    sleepers.await_count(0)


def test_a_runner_ends_what_was_left_when_it_was_killed_with_its_workers(server, repo, start_runner, sleepers):
    runner = start_runner(server, sandbox="none")
    script = f"setsid {sleepers.command} &\nenv -i {sleepers.command} &\nwait"
    pull = repo.open_pull(WRITER, workflow(job("test", script)))
    sleepers.await_count(2)
    workers = workers_of(sleepers.pids()[0], runner)
    runner.send_signal(signal.SIGSTOP)
    for pid in reversed(workers):
        os.kill(pid, signal.SIGKILL)
    runner.kill()
    server.ask(pull, "/cancel")
    assert len(sleepers.pids()) == 2
    runner.start()
    runner.await_output("connected to", 2)
    assert sleepers.pids() == []


@pytest.mark.parametrize(
    ("sandbox", "on_term"),
    [("none", "exit"), ("bubblewrap", "exit"), pytest.param("bubblewrap", ":", id="ignoring the signal")],
)
def test_cancelling_signals_waits_kills_and_runs_always_steps(server, repo, start_runner, sleepers, sandbox, on_term):
    start_runner(server, sandbox=sandbox)
    script = f"trap 'sleep 0.3; echo = asked; {on_term}' TERM\nwhile :; do {sleepers.command} & wait || :; done"
    pull = repo.open_pull(WRITER, workflow(job("test", script, say("next"), run(say("tidied"), if_="always()"))))
    sleepers.await_count(1)
    url = await_check(pull, "test", "in_progress").log_url
    server.ask(pull, "/cancel")
    await_check(pull, "test", "cancelled")
    eventually(lambda: "tidied" in said(server.get(url)[1]), "the always() step")
    assert said(server.get(url)[1]) == ["asked", "tidied"]
    sleepers.await_count(0)


def test_a_silent_job_is_stopped_and_a_talking_one_is_not(server, repo, start_runner, sleepers):
    start_runner(server, **{"silence-seconds": 2})
    silent = job("silent", sleepers.command, run(say("tidied"), if_="always()"))
    pull = repo.open_pull(WRITER, workflow(silent + job("talking", "for _ in $(seq 15); do printf .; sleep 0.2; done")))
    check = await_check(pull, "silent", "failure")
    assert ("printed nothing for 2 seconds" in check.summary, said(check.text), sleepers.pids()) == (
        True,
        ["tidied"],
        [],
    )
    await_check(pull, "talking", "success")


@pytest.fixture
def disk(make_disk):
    return make_disk("disk", 20)


@pytest.fixture
def small_runner(disk, server, start_runner):
    return start_runner(server, wrapper=disk.wrapper, work=str(disk.folder))


def test_a_nearly_full_disk_takes_the_runner_out_of_service(disk, server, repo, small_runner):
    disk.fill(leave_mib=1)
    pull = repo.open_pull(WRITER, workflow(job("test", "true")))
    await_summary(pull, "test", "its disk is nearly full")
    assert server.roster()["runner-1"]["state"] == "paused"
    disk.make_room()
    assert "no fault of this change" not in await_check(pull, "test", "success").summary


def test_a_job_that_fails_on_a_full_disk_runs_elsewhere(server, repo, small_runner, start_runner):
    script = "head -c 30M /dev/zero > large"
    small_runner.send_signal(signal.SIGSTOP)
    pull = repo.open_pull(WRITER, workflow(job("test", script)))
    await_check(pull, "test", "in_progress")
    start_runner(server)
    small_runner.send_signal(signal.SIGCONT)
    assert "On runner-1: its disk was full" in await_check(pull, "test", "success").summary
