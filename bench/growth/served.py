"""What a server does: through comments, the API, the dashboard's endpoints and the operator's commands."""

import contextlib
import os
import sqlite3
import time

from harness.scenery import WRITER, job, uses, workflow
from standin import Pull

from .local import rules, source_files
from .stage import Scenario, Stage, expect

MATRIX = 50


def await_verdict(stage: Stage, pull: Pull, state: str) -> None:
    stage.wait(lambda: "Paddock" in pull.checks and pull.checks["Paddock"].completed, "the verdict")
    stage.settle()
    expect(pull.checks["Paddock"].state == state, f"{state}, not {pull.checks}")


def own_jobs(stage: Stage, count: int) -> None:
    """No runner is connected, so the jobs stay in the queue."""
    legs = {"fail-fast": False, "matrix": {"n": list(range(MATRIX))}}
    jobs = "".join(job(f"test{n}", "true", strategy=legs) for n in range(count // MATRIX))
    stage.github.hooks.muted.add("check_run")  # Echoes of our own checks, which the stand-in is slow to send.
    server, api = stage.server, stage.api

    def expect_all(state: str) -> None:
        shown = sum(check.state == state for name, check in pull.checks.items() if name != "Paddock")
        expect(shown == count, f"{count} checks to be {state}, not {shown}")

    with stage.timing("A pull request opens"):
        pull = stage.repo.open_pull(WRITER, workflow(jobs))
        stage.settle()
    expect_all("queued")
    run = api.get("repos/acme/tensor/pulls/1")["run"]["id"]
    with stage.timing("API: the run's graph"):
        expect(len(api.get(f"runs/{run}")["jobs"]) == count, "every job")
    with stage.timing("API: the fleet's queue"):
        expect(api.get("fleet")["queued"] == count, "every job")
    with stage.timing("status"):
        expect(stage.paddock("status", "--pull", "1").count("test") >= count, "every job")
    with stage.timing("A restart with that queue"):
        server.crash_and_restart()
        expect(api.get("fleet")["queued"] == count, "every job")
        stage.settle()
    with stage.timing("/cancel"):
        stage.ask(pull, "/cancel")
    expect_all("cancelled")
    with stage.timing("/re-run"):
        stage.ask(pull, "/re-run")
    expect_all("queued")
    with stage.timing("API: cancel"):
        expect(api.post(f"runs/{run}/cancel").status == 200, "a cancellation")
        stage.settle()
    expect_all("cancelled")
    with stage.timing("rerun, remotely"):
        stage.paddock("rerun", "--pull", "1")
        stage.settle()
    expect_all("queued")
    with stage.timing("A push replaces the run"):
        pull.push()
        stage.settle()
    expect_all("queued")


def actions_jobs(stage: Stage, count: int) -> None:
    """Each has a rule, and every other one has failed."""
    stage.repo.push(rules(count))
    stage.settle()
    pull = stage.repo.open_pull(WRITER)
    stage.settle()
    with stage.timing("The report on failures in Actions"):
        run = pull.add_run("CI", {f"Test {n}": "success" if n % 2 else "failure" for n in range(count)})
        stage.wait(lambda: pull.reports, "the report")
    expect(f"{count // 2} jobs did not pass" in pull.reports[0].body, "the report to count them")
    run.reruns_end_as = "failure"
    with stage.timing("/re-run by a rule, in Actions"):
        stage.ask(pull, "/re-run suite2 test")
    expect(list(run.reruns) == ["Test 2"], "one rerun")
    with stage.timing("/re-run all-failed, in Actions"):
        stage.ask(pull, "/re-run all-failed")
    expect(len(run.reruns) == count // 2, "a rerun of each failure")


def repository(stage: Stage, count: int) -> None:
    """Each pull request changes one file in 100."""
    sources = source_files(count)
    stage.repo.push(sources | workflow(job("test", uses("checkout"), f"test $(find src -type f | wc -l) = {count}")))
    stage.repo.push({"version": "1\n"}, branch="release")
    stage.start_runner()
    for number, name in enumerate(["The first checkout", "A later checkout"]):
        with stage.github.hooks.held() as events:
            changes = {path: text + "// Changed.\n" for path, text in list(sources.items())[number::100]}
            pull = stage.repo.open_pull(WRITER, changes)
        with stage.timing(name):
            stage.github.hooks.send(*events)
            await_verdict(stage, pull, "success")
    pull.merge("squash")
    stage.settle()
    with stage.timing("/cherry-pick"):
        stage.ask(pull, "/cherry-pick release")
    backport = stage.repo.pulls[3]
    expect(stage.repo.git.changes_between(stage.repo.head("release"), backport.head) == changes, "the same changes")


def history(stage: Stage, count: int) -> None:
    """Each pull request has run, and left its refs and what was fetched for it in the mirror."""
    stage.repo.push(workflow(job("test", "true")))
    stage.settle()
    with stage.timing("Pull requests open"):
        for _ in range(count):
            stage.repo.open_pull(WRITER)
        stage.settle()
    expect(stage.api.get("fleet")["queued"] == count, "a job for each")
    with stage.timing("A push to their base"):
        stage.repo.push({"more": ""})
        stage.settle()
    with stage.timing("One more opens"):
        pull = stage.repo.open_pull(WRITER)
        stage.settle()
    expect(pull.checks["test"].state == "queued", "its job")

    archive, config = stage.folder / "backup.tar.zst", stage.server.folder / "serve.yml"
    with stage.timing("backup"):
        stage.paddock("backup", "--config", config, archive)
    for each in stage.repo.pulls.values():
        each.close()
        stage.repo.delete_branch(each.branch)
    stage.settle()
    with contextlib.closing(sqlite3.connect(stage.server.folder / "data/paddock.db")) as database:
        with database:
            database.execute("UPDATE runs SET created_at = 1")
            database.execute("UPDATE jobs SET finished_at = 1 WHERE finished_at")
        with stage.timing("Retention drops their runs"):
            stage.server.crash_and_restart()
            stage.wait(lambda: not database.execute("SELECT 1 FROM runs WHERE pull").fetchall(), "the sweep")


def artifacts(stage: Stage, count: int) -> None:
    """All are a week old, and every other one has expired."""
    data, week_ago = stage.server.folder / "data", time.time() - 7 * 86400
    blobs = [f"{n:064x}" for n in range(count)]
    for blob in blobs:
        (data / "blobs" / blob).touch()
        os.utime(data / "blobs" / blob, (week_ago, week_ago))
    with contextlib.closing(sqlite3.connect(data / "paddock.db")) as database, database:
        rows = ((blob, n % 2 * 2**50) for n, blob in enumerate(blobs))
        database.executemany("INSERT INTO stashes VALUES (NULL, 1, 'artifact', '1', ?1, '', 1, ?1, 0, '', ?2)", rows)
    with stage.timing("A restart, with its sweep"):
        stage.server.crash_and_restart()
        stage.server.health()
        stage.wait(lambda: len(os.listdir(data / "blobs")) == count // 2, "the sweep")


def log(stage: Stage, megabytes: int) -> None:
    stage.start_runner()
    pull = stage.repo.open_pull(WRITER, workflow(job("test", f"yes {'x' * 99} | head -n {megabytes * 10_000}")))
    await_verdict(stage, pull, "success")
    with stage.timing("logs"):
        expect(len(stage.paddock("logs", "--pull", "1", "test")) >= megabytes * 10**6, "the whole log")


SCENARIOS = [
    Scenario(own_jobs, 50, "jobs"),
    Scenario(actions_jobs, 60, "jobs"),
    Scenario(repository, 1000, "files"),
    Scenario(history, 10, "pulls"),
    Scenario(artifacts, 1000, "blobs"),
    Scenario(log, 5, "MB"),
]
