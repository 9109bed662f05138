"""When artifacts, caches and the files beside them go. The server sweeps them as it starts, and then each hour."""

import os
import time

import pytest

from harness.scenery import WRITER, job, say, uses, workflow
from harness.waiting import await_attempt, await_check, await_check_on, await_said, eventually

pytestmark = pytest.mark.usefixtures("trusted_runner")

DAY = 86_400
GIB = 2**30


@pytest.fixture
def pass_days(server, sql):
    """Gives the names of what is left."""

    def run(days):
        server.settle()
        server.kill()
        sql(server, "UPDATE stashes SET expires_at = expires_at - ?", days * DAY * 1000)
        blobs = server.folder / "data/blobs"
        for file in blobs.iterdir():
            os.utime(file, (then := file.stat().st_mtime - days * DAY, then))
        (bait := blobs / "bait").touch()
        os.utime(bait, (0, 0))
        server.start()
        eventually(lambda: not bait.exists() and server.health()["runners"], "a sweep, and the runner")
        assert all((blobs / blob).exists() for blob in sql(server, "SELECT blob FROM stashes"))
        return set(sql(server, "SELECT name FROM stashes"))

    return run


def saving(*keys):
    return job("cache", "echo text > entry", *(uses("actions/cache/save@v4", path="entry", key=key) for key in keys))


def restoring(*keys):
    steps = []
    for key in keys:
        steps += [
            "rm -f entry",
            uses("actions/cache/restore@v4", path="entry", key=key),
            f"test ! -e entry || {say(key)}",
        ]
    return job("cache", *steps)


def on_main(repo, jobs):
    return await_said(repo, repo.push(workflow(jobs, on={"push": {"branches": ["main"]}})), "cache")


def test_an_artifact_lasts_its_days_and_90_at_most(server, repo, pass_days):
    days = {"brief": {"retention_days": 2}, "usual": {}, "endless": {"retention_days": 400}}
    uploads = [uses("upload-artifact", name=name, path="file", **more) for name, more in days.items()]
    await_check(repo.open_pull(WRITER, workflow(job("build", "touch file", *uploads))), "Paddock", "success")
    left = [pass_days(more) for more in (1.9, 0.2, 27.8, 0.2, 59.8, 0.2)]
    assert left == [set(days), *[{"usual", "endless"}] * 2, *[{"endless"}] * 2, set()]
    assert list(server.folder.glob("data/blobs/*")) == []


def test_an_expired_artifact_fails_its_download_until_it_is_built_again(server, repo, sql, pass_days):
    jobs = job("build", "touch file", uses("upload-artifact", name="wheel", path="file"))
    pull = repo.open_pull(WRITER, workflow(jobs + job("test", uses("download-artifact", name="wheel"), needs="build")))
    await_check(pull, "Paddock", "success")
    link = f"/api/v1/artifacts/{sql(server, 'SELECT blob FROM stashes')[0]}"
    assert server.get(link)[0] == 200
    pass_days(31)
    assert server.get(link)[0] == 404
    server.ask(pull, "/re-run test")
    check = await_attempt(pull, "test", 2)
    assert (check.state, "wheel" in check.summary) == ("failure", True)
    server.ask(pull, "/re-run build")
    assert await_attempt(pull, "test", 3).state == "success"


def test_a_cache_lasts_a_week_from_its_last_use(repo, pass_days):
    on_main(repo, saving("used", "idle"))
    assert pass_days(6.9) == {"used", "idle"}
    assert on_main(repo, restoring("used")) == ["used"]
    assert pass_days(6.9) == {"used"}
    assert on_main(repo, restoring("used", "idle")) == ["used"]
    assert pass_days(7.1) == set()


def test_past_20_gb_the_caches_of_pulls_go_first_and_then_the_least_used(github, server, repo, sql):
    def weigh_each(gib):
        sql(server, "UPDATE stashes SET size = ? WHERE name != 'used'", gib * GIB)

    def left():
        return set(sql(server, "SELECT name FROM stashes"))

    on_main(github.create_repository("acme/vision"), saving("elsewhere"))
    on_main(repo, saving("used", "idle", "newer"))
    on_main(repo, restoring("used"))
    await_said(repo, repo.open_pull(WRITER, workflow(saving("pull"), name="pull")).head, "cache")
    weigh_each(7)
    on_main(repo, saving("small"))
    assert left() == {"elsewhere", "used", "idle", "newer", "small"}
    weigh_each(7)
    blob = server.folder / "data/blobs" / sql(server, "SELECT blob FROM stashes WHERE name = 'idle'")[0]
    on_main(repo, saving("last"))
    assert (left(), blob.exists()) == ({"elsewhere", "used", "newer", "small", "last"}, False)


def test_packs_go_after_a_day_and_are_made_again(server, start_runner, trusted_runner, repo, pass_days):
    sha = repo.push(workflow(job("test", uses("checkout"), "test -s README.md"), on="push"))
    await_check_on(repo, sha, "Paddock", "success")
    [pack] = server.folder.glob("data/blobs/*")
    assert (pass_days(0.9), pack.exists()) == (set(), True)
    assert (pass_days(0.2), pack.exists()) == (set(), False)
    trusted_runner.stop()
    eventually(lambda: not server.health()["runners"], "the runner to go")
    start_runner(server)
    repo.shown_checks(sha)["test"].press_rerun(WRITER)
    eventually(lambda: (check := repo.shown_checks(sha)["test"]).completed and "Attempt 2" in check.summary, "a rerun")
    assert repo.shown_checks(sha)["test"].state == "success"


def test_a_copy_of_another_repository_goes_after_a_week_unused(github, server, repo, pass_days):
    github.create_repository("other/library", public=True)
    pull = repo.open_pull(WRITER, workflow(job("test", uses("checkout", repository="other/library"))))
    await_check(pull, "Paddock", "success")
    for days, left in (6.9, 2), (7.1, 1):
        for mirror in server.folder.glob("data/mirrors/*"):
            os.utime(mirror, (then := time.time() - days * DAY, then))
        pass_days(0)
        assert len(list(server.folder.glob("data/mirrors/*"))) == left
    assert (server.folder / f"data/mirrors/{repo.id}.git").exists()
