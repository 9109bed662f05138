"""What is dropped by age and by size, and what never is."""

import contextlib
import os
import sqlite3
import subprocess

import pytest

from harness.api import sign_in
from harness.project import Project
from harness.scenery import WRITER, job, uses, workflow
from harness.suite import Suite
from harness.waiting import await_attempt, await_check, await_check_on, eventually

pytestmark = pytest.mark.server(timers={"sweep-seconds": 0.1})

DAY = 86_400_000
ON = {"pull_request": None, "push": {"branches": ["main"]}}


@pytest.fixture
def age(server, sql):
    """Moves all that is stored into the past, and returns once a whole sweep has followed."""

    def run(days):
        server.settle()
        sql(server, "UPDATE jobs SET finished_at = finished_at - ? WHERE finished_at", days * DAY)
        for table in ("runs", "comments"):
            sql(server, f"UPDATE {table} SET created_at = created_at - ?", days * DAY)
        for _ in range(3):
            sql(server, "INSERT INTO flakes (series, at) VALUES ('bait', 1)")
            eventually(lambda: not sql(server, "SELECT 1 FROM flakes WHERE series = 'bait'"), "a sweep")
        return set(sql(server, "SELECT sha FROM runs"))

    return run


def test_old_runs_go_with_all_their_parts(tmp_path, server, runner, repo, age, sql):
    suite = Suite(tmp_path / "suite", 3)
    suite.fail(1)
    suite.slow(0, 0.3)  # So that its time is worth storing.
    steps = [uses("checkout"), uses("upload-artifact", name="a", path="README.md"), *suite.steps()[1:]]
    pull = repo.open_pull(WRITER, suite.files | workflow(job("test", *steps)))
    await_check(pull, "Paddock", "failure")
    server.ask(pull, "/re-run help")
    pull.close()
    repo.delete_branch(pull.branch)  # While it lives, its newest run stays, with the others of its commit.
    data = server.folder / "data"
    [artifact] = sql(server, "SELECT blob FROM stashes")
    tables = ["jobs", "run_documents", "suites", "suite_lists", "shares", "case_results", "case_failures", "case_times"]
    tables += ["stashes", "posted_checks", "comments"]

    def left():
        filled = [table for table in [*tables, "dropped"] if sql(server, f"SELECT 1 FROM {table}")]
        return filled, {file.parent.name for file in [*data.glob("logs/*"), *data.glob(f"blobs/{artifact}")]}

    assert (age(89), left()) == ({pull.head}, (tables, {"logs", "blobs"}))
    assert (age(2), left()) == (set(), ([], set()))
    assert pull.checks["Paddock"].state == "failure"


def test_the_newest_runs_of_open_pulls_and_branches_stay_whole(server, runner, repo, age):
    old = repo.push(workflow(job("test", "test ! -e x; echo marker; test $GITHUB_EVENT_NAME = push"), on=ON))
    await_check_on(repo, old, "Paddock", "success")
    pull = repo.open_pull(WRITER)
    await_check(pull, "Paddock", "failure")
    pull.push()
    await_check(pull, "Paddock", "failure")
    newest = repo.push({"more": ""})
    await_check_on(repo, newest, "Paddock", "success")
    assert age(400) == {pull.head, newest}
    assert len(list(server.folder.glob("data/logs/*"))) == 2
    server.ask(pull, "/re-run")
    assert await_attempt(pull, "test", 2).state == "failure"


def test_a_failure_is_never_outlived_by_a_success_on_its_commit(server, runner, repo, age, sql):
    sha = repo.push(workflow(job("test", "test $GITHUB_REF_TYPE = branch"), on="push"))
    await_check_on(repo, sha, "Paddock", "success")
    repo.tag("v1")
    await_check_on(repo, sha, "Paddock", "failure")
    await_check_on(repo, repo.push({"more": ""}), "Paddock", "success")
    age(400)
    assert len(sql(server, "SELECT id FROM runs WHERE sha = ?", sha)) == 2


def test_a_branch_keeps_the_results_that_pulls_are_compared_with(tmp_path, runner, repo, age):
    suite = Suite(tmp_path / "suite", 3)
    on = {"pull_request": None, "push": {"paths": ["breaks-*"]}}
    commits = []
    for change in [suite.files | workflow(job("test", *suite.steps()), on=on) | {"breaks-9": ""}, {"breaks-1": ""}]:
        commits.append(repo.push(change))
        await_check_on(repo, commits[-1], "Paddock", "success", "failure")
    untested = repo.push({"notes": ""})
    assert age(400) - {untested} == {commits[1]}
    assert "also failing on the base branch" in await_check(repo.open_pull(WRITER), "test", "failure").summary


def test_a_branch_keeps_its_newest_coverage_and_no_other(server, runner, repo, age, sql):
    def report(*hits):
        return {"lcov": "SF:ops.cc\n" + "".join(f"DA:{n},{hit}\n" for n, hit in enumerate(hits, 1)) + "end_of_record\n"}

    on = {"pull_request": None, "push": {"branches": ["main"], "paths": ["lcov"]}}
    files = workflow(job("test", uses("checkout"), uses("paddock/coverage@v1", files="lcov")), on=on)
    for change in files | {"ops.cc": "a()\nb()\n"} | report(0, 0), report(1, 0):
        measured = repo.push(change)
        await_check_on(repo, measured, "Coverage", "success")
    untested = repo.push({"notes": ""})
    assert age(400) == {measured, untested}
    tables = ["coverage_uploads", "coverage_files", "coverage_verdicts"]
    assert [sql(server, f"SELECT count(*) FROM {table}") for table in tables] == [[1]] * 3
    check = await_check(repo.open_pull(WRITER, report(1, 1)), "Coverage", "success")
    assert "100%, +50.00 against the base" in check.summary


def test_a_baseline_outlives_its_run_and_goes_with_its_branch(server, runner, repo, age, sql):
    times = '{"context": {}, "benchmarks": [{"name": "add", "real_time": 10, "time_unit": "ms"}]}'
    on = {"pull_request": None, "push": {"paths": ["times"]}}
    files = workflow(job("bench", uses("checkout"), uses("paddock/benchmark@v1", run="cat times")), on=on)
    measured = repo.push(files | {"times": times})
    await_check_on(repo, measured, "bench", "success")
    await_check_on(repo, repo.push({"times": times + "\n"}, "release"), "bench", "success")
    repo.push({"notes": ""})
    assert measured not in age(400)
    assert sql(server, "SELECT ref FROM baselines ORDER BY ref") == ["refs/heads/main", "refs/heads/release"]
    repo.delete_branch("release")
    age(400)
    assert sql(server, "SELECT ref FROM baselines") == ["refs/heads/main"]
    assert f"1 compared with {measured[:7]}" in await_check(repo.open_pull(WRITER), "bench", "success").summary


@pytest.mark.parametrize(
    "days", [pytest.param(max(kept, 7), marks=pytest.mark.server(retention={"days": kept})) for kept in (1, 30)]
)
def test_the_record_of_who_asked_stays_for_its_days_and_a_week_at_least(server, pull, age, sql, days):
    server.ask(pull, "/re-run help")
    for more, left in (days - 0.1, ["/re-run help"]), (0.2, []):
        sql(server, "UPDATE requests SET at = at - ?", round(more * DAY))
        age(0)
        assert sql(server, "SELECT what FROM requests") == left


def test_a_running_job_stays_however_old(runner, repo, gates, age):
    repo.push(workflow(job("test", gates.step("a")), on={"push": {"tags": ["*"]}}))
    sha = repo.tag("v1")
    gates.await_starts("a")
    repo.push({"more": ""})
    assert sha in age(400)
    gates.open("a")
    await_check_on(repo, sha, "Paddock", "success")


def test_repeats_on_a_quiet_branch_do_not_pile_up(server, runner, repo, age, sql):
    repo.push(workflow(job("test", "true"), on="workflow_dispatch"))
    server.settle()
    for count in (1, 2, 3):
        assert server.administer(repo, "dispatch", "ci.yml").returncode == 0
        eventually(lambda n=count: len(sql(server, "SELECT 1 FROM jobs WHERE key != '' AND finished_at")) == n, "it")
    newest = sql(server, "SELECT max(id) FROM runs")
    age(400)
    assert sql(server, "SELECT id FROM runs WHERE kind = 'dispatch'") == newest


@pytest.mark.server(retention={"max-gib": 8 / 1024})
def test_past_the_size_the_oldest_go_first(server, runner, repo, age):
    files = workflow(job("test", "yes 0123456789012345678 | head -c 3000000 || true"), on="push")
    commits = []
    for number in range(4):
        commits.append(repo.push(files | {"number": str(number)}))
        await_check_on(repo, commits[-1], "Paddock", "success")
    assert age(0) == set(commits[2:])
    assert sum(log.stat().st_size for log in server.folder.glob("data/logs/*")) < 8 << 20


@pytest.mark.server(retention={"max-gib": 0.001})
def test_what_is_needed_stays_past_the_size_with_a_warning(server, runner, repo, age):
    pull = repo.open_pull(WRITER, workflow(job("test", "seq 300000")))
    await_check(pull, "Paddock", "success")
    assert age(0) == {pull.head}
    assert "more than retention.max-gib" in server.output


def backdate(folder):
    for path in [folder, *folder.rglob("*")]:
        os.utime(path, (1, 1))


def test_a_mirror_loses_a_dropped_runs_commits_and_can_fetch_them_again(server, runner, repo, age, sql):
    repo.push(workflow(job("test", uses("checkout"), "cat own")))
    closed, kept = (repo.open_pull(WRITER, {"own": text}) for text in ("closed", "kept"))
    for pull in closed, kept:
        await_check(pull, "Paddock", "success")
    closed.close()
    repo.delete_branch(closed.branch)
    server.settle()  # Closing merges once more, and a merge stays until its base has moved on.
    await_check(repo.open_pull(WRITER, {"own": str(repo.push({"later": ""}))}), "Paddock", "success")
    assert closed.head not in age(400)
    [mirror] = server.folder.glob("data/mirrors/*")
    backdate(mirror)
    sql(server, "UPDATE marks SET at = 1 WHERE name LIKE 'pruned %'")
    server.await_output("pruned the mirror of acme/tensor")
    assert subprocess.run(["git", "--git-dir", mirror, "cat-file", "-e", closed.head], check=False).returncode == 1
    assert len(list(mirror.glob("objects/pack/*.pack"))) == 1

    backdate(runner.folder / "work/mirrors")
    server.ask(kept, "/re-run test")
    assert await_attempt(kept, "test", 2).state == "success"
    closed.reopen()
    eventually(lambda: sql(server, "SELECT 1 FROM runs WHERE sha = ? AND tested_commit != ''", closed.head), "a merge")


def test_a_runner_drops_the_mirrors_that_it_has_not_used(github, runner, repo):
    jobs = workflow(job("test", uses("checkout")), on="push")
    await_check_on(repo, repo.push(jobs), "test", "success")
    [unused] = runner.folder.glob("work/mirrors/*")
    backdate(unused)
    other = github.create_repository("acme/other")
    await_check_on(other, other.push(jobs), "test", "success")
    assert not unused.exists()
    await_check_on(repo, repo.push({"more": ""}), "test", "success")


def test_what_visitors_leave_behind_goes(server, github, age, sql):
    assert sign_in(server, github, WRITER).post("tokens", name="laptop").status == 200
    left = {"credentials": "expires_at", "requests": "at", "marks": "at"}

    def counts():
        rows = ["credentials", "requests", f"marks WHERE name LIKE '%{WRITER}'"]
        return [sql(server, f"SELECT count(*) FROM {each}")[0] for each in rows]

    age(0)
    assert counts() == [2, 1, 1]
    for table, column in left.items():
        sql(server, f"UPDATE {table} SET {column} = 1")
    age(0)
    assert counts() == [0, 0, 0]


def test_local_runs_are_dropped_too(tmp_path, paddock_binary, github):
    project = Project(tmp_path, github.git_url)
    for _ in range(3):
        project.run_steps("echo a line; false")
    [data] = tmp_path.glob("state/paddock/*")
    with contextlib.closing(sqlite3.connect(data / "paddock.db")) as database, database:
        for table, column in [("runs", "created_at"), ("jobs", "finished_at"), ("marks", "at")]:
            database.execute(f"UPDATE {table} SET {column} = {column} - ?", [15 * DAY])
    project.run_steps("echo a line; false")
    assert len(list(data.glob("logs/*"))) == 2
    assert project.result("rerun").each("attempt") == {"test": 2}
