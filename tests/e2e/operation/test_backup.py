"""`paddock backup` and `paddock restore`, and the data that a server refuses."""

import re
import shutil
import subprocess
import threading

import pytest

from harness.api import sign_in
from harness.scenery import WRITER, job, run, say, uses, workflow
from harness.waiting import await_attempt, await_check, await_said

KEPT = job(
    "build",
    uses("checkout"),
    "echo built > out.txt; echo a line of the log",
    uses("upload-artifact", name="out", path="out.txt"),
) + job(
    "test",
    uses("checkout"),
    uses("download-artifact", name="out"),
    run(say("$(cat out.txt) ${#TOKEN}") + "; test $GITHUB_RUN_ATTEMPT = 2", env={"TOKEN": "${{ secrets.TOKEN }}"}),
    needs="build",
)


@pytest.fixture
def admin(paddock, server):
    return lambda *words: paddock(*words, "--config", server.folder / "serve.yml")


def lose_data(server):
    server.stop()
    shutil.rmtree(server.folder / "data")


def test_a_busy_server_is_restored_with_all_that_a_rerun_needs(tmp_path, server, trusted_runner, repo, admin, sql):
    server.store(repo, "TOKEN", "seven-7")
    base = repo.head()
    repo.push({"moved": "so that the merge is the server's own"})
    pull = repo.open_pull(WRITER, workflow(KEPT), branched_from=base)
    await_check(pull, "Paddock", "failure")
    stop, others = threading.Event(), []

    def keep_busy():
        noisy = job("noise", uses("checkout"), "seq 50000 | tee out", uses("upload-artifact", name="out", path="out"))
        while not stop.wait(0.05) and len(others) < 12:
            others.append(repo.open_pull(WRITER, workflow(noisy) | {"number": str(len(others))}))

    load = threading.Thread(target=keep_busy)
    load.start()
    try:
        archives = []
        while len(others) < 12 or len(archives) < 3:
            archives.append(tmp_path / f"{len(archives)}.tar.zst")
            result = admin("backup", archives[-1])
            assert result.returncode == 0, result.stderr
    finally:
        stop.set()
        load.join()
    assert "secrets.key, which is not in it" in result.stdout
    assert archives[0].stat().st_mode & 0o777 == 0o600
    for other in others:
        await_check(other, "Paddock", "success")
    assert sorted(path.name for path in (server.folder / "data").iterdir() if path.is_dir()) == [
        "blobs",
        "logs",
        "mirrors",
    ]

    for archive in [archives[0], archives[-1], archives[len(archives) // 2]]:
        lose_data(server)
        assert admin("restore", archive).returncode == 0
        data = server.folder / "data"
        assert sql(server, "PRAGMA integrity_check") == ["ok"]
        assert sorted(sql(server, "SELECT blob FROM stashes")) == sorted(path.name for path in data.glob("blobs/*"))
        assert {int(path.stem) for path in data.glob("logs/*")} <= set(sql(server, "SELECT id FROM jobs"))
        for commit in sql(server, "SELECT tested_commit FROM runs WHERE tested_commit != ''"):
            subprocess.run(["git", "-C", data / f"mirrors/{repo.id}.git", "archive", "-o/dev/null", commit], check=True)
    server.start()
    [(number, key)] = [row.split() for row in sql(server, "SELECT id || ' ' || log_key FROM jobs WHERE name = 'build'")]
    assert "a line of the log" in server.get(f"/api/v1/jobs/{number}/log?key={key}")[1]
    pull.comment("/re-run test")
    await_attempt(pull, "test", 2)
    assert await_said(repo, pull.head, "test") == ["built 7"]
    assert sql(server, "SELECT max(id) FROM jobs")[0] > 10_000_000


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-1],
        lambda data: data[: len(data) // 2],
        lambda data: data[:100] + bytes([data[100] ^ 1]) + data[101:],
        lambda data: b"",
    ],
)
def test_a_damaged_archive_is_refused(tmp_path, server, pull, admin, damage):
    archive = tmp_path / "backup"
    admin("backup", archive)
    archive.write_bytes(damage(archive.read_bytes()))
    lose_data(server)
    result = admin("restore", archive)
    assert (result.returncode, list((server.folder / "data").iterdir())) == (1, [])
    assert re.search("damaged|cut short", result.stderr)


def test_a_restore_signs_nobody_back_in(server, github, admin):
    browser = sign_in(server, github, WRITER)
    cookies = dict(browser.cookies)
    assert admin("backup", "backup").returncode == 0
    browser.send("POST", "/auth/logout")
    lose_data(server)
    assert admin("restore", "backup").returncode == 0
    server.start()
    browser.cookies = cookies
    assert browser.get("me")["user"] is None


def test_nothing_is_replaced(tmp_path, server, admin):
    assert admin("backup", "backup").returncode == 0
    before = (tmp_path / "backup").read_bytes()
    assert (admin("backup", "backup").returncode, (tmp_path / "backup").read_bytes()) == (2, before)
    assert "another paddock" in admin("restore", "backup").stderr
    server.stop()
    result = admin("restore", "backup")
    assert (result.returncode, "replaces nothing" in result.stderr) == (2, True)


def test_secrets_need_their_key(server, repo, admin, sql):
    server.store(repo, "TOKEN", "hush")
    key = server.folder / "secrets.key"
    text = key.read_text()
    admin("backup", "bare")
    admin("backup", "keyed", "--with-key")
    lose_data(server)
    key.unlink()
    result = admin("restore", "bare")
    assert (result.returncode, "--without-secrets" in result.stderr, key.exists()) == (1, True, False)
    assert admin("restore", "bare", "--without-secrets").returncode == 0
    assert sql(server, "SELECT name FROM variables") == []

    lose_data(server)
    key.write_text("0" * 64)
    assert (admin("restore", "keyed").returncode, key.read_text()) == (1, "0" * 64)
    key.unlink()
    assert admin("restore", "keyed").returncode == 0
    assert (key.read_text(), key.stat().st_mode & 0o777) == (text, 0o600)
    assert sql(server, "SELECT name FROM variables") == ["TOKEN"]


def test_a_second_server_on_the_same_data_is_refused(server, admin):
    result = admin("serve")
    assert (result.returncode, "another paddock is using" in result.stderr) == (2, True)
    assert server.health()["status"] == "ok"


def test_a_database_from_a_newer_release_is_refused_and_left_alone(tmp_path, server, admin, sql):
    server.stop()
    sql(server, "PRAGMA user_version = 999")
    before = server.stored_bytes()
    for words in [["serve"], ["backup", "backup"]]:
        result = admin(*words)
        assert (result.returncode > 0, "newer release" in result.stderr) == (True, True)
    assert (server.stored_bytes() == before, (tmp_path / "backup").exists()) == (True, False)
