"""A full disk, the server's or a runner's, puts work off and never turns a check red."""

import pytest

from harness.scenery import WRITER, job, uses, workflow
from harness.waiting import await_check, await_check_on


@pytest.fixture
def disk(make_disk):
    return make_disk("data", 300)


@pytest.fixture
def server(start_server, disk):
    return start_server(wrapper=disk.wrapper, data=str(disk.folder), timers={"recover-seconds": 0.5})


@pytest.mark.parametrize("step", [uses("checkout"), uses("upload-artifact", path="file")], ids=["checkout", "upload"])
def test_a_job_waits_for_room_on_the_server(server, repo, runner, gates, disk, step):
    pull = repo.open_pull(WRITER, workflow(job("test", f"touch file; {gates.step('first')}", step)))
    gates.await_starts("first")
    disk.fill()
    gates.open("first")
    runner.await_output("waits for room")
    disk.make_room()
    assert await_check(pull, "test", "success", "failure").state == "success"
    assert gates.starts("first") == 1


@pytest.mark.parametrize("is_mirrored", [False, True], ids=["first fetch", "merge"])
def test_a_run_waits_for_room_in_the_mirror(tmp_path, make_disk, start_server, start_runner, repo, is_mirrored):
    (tmp_path / "data").mkdir()
    mirrors = make_disk("data/mirrors", 4)  # So that git meets a full disk while the database does not.
    server = start_server(wrapper=mirrors.wrapper, data=str(tmp_path / "data"))
    start_runner(server)
    files = workflow(job("test", uses("checkout")), on={"pull_request": None, "push": {"branches": ["main"]}})
    if is_mirrored:
        pull = repo.open_pull(WRITER, files)
        await_check(pull, "Paddock", "success")
        await_check_on(repo, repo.push(files), "Paddock", "success")  # So a fresh start needs a merge, and no fetch.
        server.settle()
    mirrors.fill()
    if is_mirrored:
        pull.comment("/re-run all")
    else:
        sha = repo.push(files)
    server.await_output("disk is nearly full")
    mirrors.make_room()
    server.settle()
    assert await_check_on(repo, pull.head if is_mirrored else sha, "Paddock", "success", "failure").state == "success"
    assert server.health()["set_aside"] == 0


def test_a_job_runs_again_if_the_runners_disk_was_full_a_little_before_it_failed(
    make_disk, server, start_runner, repo, gates
):
    work = make_disk("work", 20)
    runner = start_runner(server, sandbox="none", wrapper=work.wrapper, work=str(work.folder))
    script = f"{gates.step('write')}; echo text > file || failed=1; {gates.step('end')}; exit $failed"
    pull = repo.open_pull(WRITER, workflow(job("test", f"exec 2> /dev/null; {script}")))
    gates.await_starts("write")
    work.fill()
    gates.open("write")
    gates.await_starts("end")
    runner.await_output("its disk is nearly full")
    work.make_room()
    gates.open("end")
    check = await_check(pull, "test", "success", "failure")
    assert (check.state, "its disk was full" in check.summary) == ("success", True)
