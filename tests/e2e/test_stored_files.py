"""Artifacts and caches on a server: checksums, restarts, and who can read whose."""

import contextlib
import os
import sqlite3

import pytest

from harness.scenery import CONFIG, OUTSIDER, WRITER, job, say, uses, workflow
from harness.waiting import await_attempt, await_check, await_said, eventually

pytestmark = pytest.mark.usefixtures("sandboxed_runner")

MAKE = "head -c 3000000 /dev/urandom > data"
DIGEST = say("$(sha256sum data)")


def corrupt_the_blob(server):
    [blob] = [path for path in (server.folder / "data/blobs").rglob("*") if path.is_file()]
    content = bytearray(blob.read_bytes())
    content[len(content) // 2] ^= 1
    blob.write_bytes(content)


@pytest.fixture
def built(repo):
    """A pull request whose `test` has had the artifact of its `build`."""
    build = job("build", MAKE, DIGEST, uses("upload-artifact", name="wheel", path="data"))
    test = job("test", uses("download-artifact", name="wheel"), DIGEST, needs="build")
    pull = repo.open_pull(WRITER, workflow(build + test))
    await_check(pull, "Paddock", "success")
    return pull


def test_an_artifact_outlives_a_restart_and_serves_a_rerun(server, repo, built):
    server.crash_and_restart()
    server.ask(built, "/re-run test")
    await_attempt(built, "test", 2)
    assert await_said(repo, built.head, "test") == await_said(repo, built.head, "build")
    await_attempt(built, "build", 1)


def test_the_sweep_takes_what_has_expired_and_old_strays_alone(server, built):
    server.stop()
    blobs = server.folder / "data/blobs"
    [live] = blobs.iterdir()
    expired, old_stray, new_stray = (blobs / (digit * 64) for digit in "012")
    for file in expired, old_stray, new_stray:
        file.touch()
    for file in live, old_stray:
        os.utime(file, (0, 0))
    with contextlib.closing(sqlite3.connect(server.folder / "data/paddock.db")) as database:
        with database:
            database.execute(
                "INSERT INTO stashes VALUES (NULL, 1, 'cache', '', 'k', '', 1, ?, 0, '', 1)", [expired.name]
            )
        server.start()
        eventually(lambda: not old_stray.exists(), "the sweep")
        server.settle()
        assert database.execute("SELECT blob FROM stashes").fetchall() == [(live.name,)]
    assert set(blobs.iterdir()) == {live, new_stray}


def test_a_damaged_artifact_fails_its_download(server, built):
    corrupt_the_blob(server)
    server.ask(built, "/re-run test")
    log = await_check(built, "test", "failure").text.lower()
    assert any(word in log for word in ("checksum", "sha256 ", "sha-256", "digest"))


def test_an_artifact_is_not_seen_by_the_next_head(built):
    built.push(workflow(job("test", uses("download-artifact", name="wheel"))))
    assert "wheel" in await_check(built, "test", "failure").text


def test_a_damaged_cache_is_never_a_hit(server, repo):
    steps = [uses("cache", id="c", path="data", key="k"), say("[${{ steps.c.outputs.cache-hit }}] [$(ls)]"), MAKE]
    assert await_said(repo, repo.push(workflow(job("test", *steps), on="push")), "test") == ["[] []"]
    corrupt_the_blob(server)
    assert await_said(repo, repo.push({"more": ""}), "test") == ["[] []"]


@pytest.mark.parametrize("author", [WRITER, OUTSIDER])
def test_a_pull_reads_its_bases_caches_and_writes_only_its_own(github, repo, author):
    keys = ["main", "release", "topic", "pull"]

    def saving(text, *chosen):
        saves = [uses("actions/cache/save@v4", path="entry", key=key) for key in chosen]
        return job("cache", f"echo {text} > entry", *saves)

    steps = []
    for key in keys:
        steps += ["rm -f entry", uses("actions/cache/restore@v4", path="entry", key=key), say("$(cat entry || echo -)")]
    reading = job("cache", *steps)

    def on_branch(branch, jobs, where=repo):
        return await_said(where, where.push(workflow(jobs, on={"push": {"branches": [branch]}}), branch), "cache")

    def on_pull(pull, jobs):
        return await_said(repo, pull.push(workflow(jobs)), "cache")

    repo.push({CONFIG: "trust: everyone\n"})
    for branch in keys[:3]:
        on_branch(branch, saving(branch, branch))
    pull, other = (repo.open_pull(author, base="release") for _ in range(2))
    assert on_pull(pull, reading) == ["main", "release", "-", "-"]
    on_pull(pull, saving("pull", *keys))
    assert on_pull(pull, reading)[2:] == ["pull", "pull"]
    assert on_pull(other, reading) == on_branch("release", reading) == ["main", "release", "-", "-"]
    assert on_branch("main", reading) == ["main", "-", "-", "-"]
    assert on_branch("main", reading, github.create_repository("acme/vision")) == ["-"] * 4
