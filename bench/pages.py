"""Times every page's data and every remote command, on a server that has stored a great deal."""

import contextlib
import hashlib
import json
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import quote

from harness.api import Client
from harness.paddock import Runner, Server
from harness.process import direct_environment, run_paddock
from harness.scenery import WRITER, job, workflow
from harness.waiting import await_check, eventually
from stage import github_with_repository

TARGET_MS = 100
JOBS = 100_000
RESULTS = 10_000_000
LARGE_SUITE = 100_000  # The newest run has one of these on each device.
KEPT_TALLIES = 2000  # The server keeps the counts of a suite this large, once it has ended.
LOG_LINES = 1_000_000
LEGS = 48  # With a job before and one after, a run has 50.
CARDS = {"cpu": "", "gpu": "gpu 0, gpu 1", "xpu": "xpu 0"}
MONTH_MS = 29 * 86_400_000
REPO = "repos/acme/tensor"

Values = dict[str, str]  # SQL, by column.


def copy_rows(database: sqlite3.Connection, table: str, changes: Values, where: str) -> None:
    """Once for each row `n` of the table `numbers`."""
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changes.get(column, column) for column in columns)
    database.execute(f"INSERT INTO {table} SELECT {values} FROM numbers CROSS JOIN {table} WHERE {where}")


def copy_run(database: sqlite3.Connection, run: int, copies: int) -> None:
    """Spreads copies of a real run over a month, four to a pull request, all with lower ids than later runs."""
    database.execute("CREATE TEMP TABLE numbers (n INTEGER PRIMARY KEY)")
    database.executemany("INSERT INTO numbers VALUES (?)", ((n,) for n in range(1, copies + 1)))
    age = f"({copies + 1} - n) * {MONTH_MS // copies}"
    new_run, slot = "100 + n", "'refs/pull/' || (100 + n / 4) || '/merge'"
    runs = {"id": new_run, "pull": "100 + n / 4", "slot": slot, "ref": slot, "sha": "lower(hex(randomblob(20)))"}
    runs |= {"lineage": "n", "state": "'retired'", "created_at": f"created_at - {age}"}
    copy_rows(database, "runs", runs, f"id = {run}")
    copy_rows(database, "run_documents", {"run": new_run}, f"run = {run}")
    cards = " ".join(f"WHEN {index} THEN '{each}'" for index, each in enumerate(CARDS.values()))
    jobs = {name: f"iif({name}, {name} + 100 * n, 0)" for name in ("id", "root", "parent")}
    for name, earlier in {"queued_at": 900_000, "started_at": 600_000, "finished_at": 0}.items():
        jobs[name] = f"iif({name}, {name} - {earlier} - {age}, 0)"
    copy_rows(
        database, "jobs", jobs | {"run": new_run, "lease": "''", "cards": f"CASE id % 3 {cards} END"}, f"run = {run}"
    )
    database.execute(
        "INSERT INTO requests SELECT NULL, created_at, 'wendy', 'comment', '/re-run', repository, pull, id, 0, '' "
        "FROM runs"
    )


def add_suite(database: sqlite3.Connection, run: int, device: str, size: int) -> None:
    """Of tensor cases, of which one in 200 fails and one in 500 is flaky."""
    repository, job_id = database.execute(
        "SELECT repository, max(jobs.id) FROM runs JOIN jobs ON run = runs.id WHERE runs.id = ?", (run,)
    ).fetchone()
    series = f"{repository} tensor {device} suite operators"
    suite = database.execute(
        "INSERT INTO suites (run, key, framework, device, series, listed) VALUES (?, ?, 'tensor', ?, ?, ?)",
        (run, device, device, series, size),
    ).lastrowid
    report = json.dumps({"totals": {"ran": size}, "failures": []})
    database.execute(
        "INSERT INTO shares (id, suite, job, step, report) VALUES (?1, ?1, ?2, ?3, ?4)", (suite, job_id, device, report)
    )
    database.execute(
        "INSERT INTO case_results (suite, key, seat, share, attempt, outcome, tries, milliseconds, name, "
        "operator_name) "
        "SELECT ?1, key, ?1, ?1, 1, CASE WHEN (n + ?1) % 200 = 0 THEN 'failed' WHEN (n + ?1) % 500 = 1 THEN 'flaky' "
        "ELSE 'passed' END, 1, n % 900, name, operator_name FROM cases WHERE n < ?2",
        (suite, size),
    )
    if size >= KEPT_TALLIES:
        for operator in ("''", "operator_name"):
            database.execute(
                f"INSERT INTO suite_tallies SELECT suite, {operator}, outcome, count(*), 0 FROM case_results "
                "WHERE suite = ? GROUP BY 2, 3",
                (suite,),
            )
    database.execute(
        "INSERT INTO flake_costs SELECT ?, ?, key, share, suite, (SELECT created_at FROM runs WHERE id = ?), name, ?, "
        "milliseconds, milliseconds FROM case_results WHERE suite = ? AND outcome = 'flaky'",
        (repository, series, run, device, suite),
    )


def fill(file: Path, scale: float) -> tuple[int, int]:
    """Gives the numbers of jobs and results that are then stored."""
    copies, large = max(int(JOBS * scale) // (LEGS + 2), 1), max(int(LARGE_SUITE * scale), 1)
    usual = -(-(int(RESULTS * scale) - large * len(CARDS)) // (copies * len(CARDS)))
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000")
        (run,) = database.execute("SELECT id FROM runs WHERE kind = 'pull'").fetchone()
        copy_run(database, run, copies)
        database.execute("CREATE TEMP TABLE cases (n INTEGER PRIMARY KEY, key INT, name TEXT, operator_name TEXT)")
        for n in range(max(large, usual)):
            operator = f"paddle.operator_{n % 1000}"
            name = f'{operator}(Tensor([{n}, 3], "float32"), axis=1)'
            key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
            database.execute("INSERT INTO cases VALUES (?, ?, ?, ?)", (n, key, name, operator))
        for each, size in [*((100 + n, usual) for n in range(1, copies + 1)), (run, large)]:
            for device in CARDS:
                add_suite(database, each, device, size)
        database.commit()
        counts = database.execute(
            "SELECT (SELECT count(*) FROM jobs WHERE NOT is_call), (SELECT sum(listed) FROM suites)"
        )
        jobs, results = counts.fetchone()
        return jobs, results


def pages(client: Client, run: int, job_id: int) -> dict[str, str]:
    tests = f"runs/{run}/tests"
    row = client.get(tests)["rows"][0]
    late = quote("2:paddle.operator_9")
    return {
        "Who am I": "me",
        "Repositories": "repos",
        "Runs": f"{REPO}/runs",
        "Runs of a branch": f"{REPO}/runs?branch=main",
        "Pull requests": f"{REPO}/pulls",
        "Open pull requests": f"{REPO}/pulls?open=1",
        "A pull request's runs": f"{REPO}/runs?pull=100",
        "A run's graph": f"runs/{run}",
        "A job": f"jobs/{job_id}",
        "4 MiB of log": f"jobs/{job_id}/log?offset=0",
        "Cases by device": tests,
        "Cases, a late page": f"{tests}?after={late}",
        "Cases, a search that finds none": f"{tests}?q=float64",
        "Cases of an operator": f"{tests}?operator=paddle.operator_7",
        "Operators by device": f"{tests}?by=operator",
        "A case's history": f"suites/{row['cells'][0]['suite']}/cases/{row['key']}",
        "Flakiest cases": f"{REPO}/flaky",
        "The fleet": "fleet",
        "Use over a day": "fleet/usage",
        "Use over 30 days": "fleet/usage?hours=720",
        "Who asked for what": f"{REPO}/requests",
    }


def median_ms(work: Callable[[], object], samples: int, after: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(samples):
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
        after()
    return statistics.median(times)


def measure(server: Server, samples: int, scale: float) -> dict[str, float]:
    making = ["token", "create", "bench", "--config", str(server.folder / "serve.yml")]
    token = run_paddock(making, server.folder, {}).stdout.strip()
    client = Client(server.url, token)
    environment = direct_environment() | {"PADDOCK_SERVER": server.url, "PADDOCK_TOKEN": token}

    def fetch(path: str) -> None:
        if (answer := client.send("GET", path)).status != 200:
            raise AssertionError(f"{path} gave {answer.status}: {answer.text}")

    def paddock(*words: str) -> None:
        if (result := run_paddock(words, server.folder, environment)).returncode:
            raise AssertionError(f"paddock {' '.join(words)} failed: {result.stderr}")

    run = client.get(f"runs/{client.get(f'{REPO}/pulls/1')['run']['id']}")
    first, last = run["jobs"][0]["id"], run["jobs"][-1]["id"]
    (server.folder / f"data/logs/{last}.log").write_text(("x" * 79 + "\n") * max(int(LOG_LINES * scale), 1))
    times = {name: median_ms(partial(fetch, path), samples) for name, path in pages(client, run["id"], last).items()}
    for command in [
        "status",
        "status --pull 1",
        f"logs {first}",
        "runners",
        "runners drain box",
        "dispatch manual.yml",
    ]:
        times[f"paddock {command}"] = median_ms(partial(paddock, *command.split()), samples, server.settle)
    rerun, cancel = partial(paddock, "rerun", "--pull", "1", "report"), partial(paddock, "cancel", "--pull", "1")
    times["paddock rerun"] = median_ms(rerun, samples, cancel)
    rerun()
    times["paddock cancel"] = median_ms(cancel, samples, rerun)
    return times


def report(folder: Path, samples: int, scale: float) -> dict[str, bool]:
    with contextlib.ExitStack() as stack:
        github, repo = stack.enter_context(github_with_repository(folder))
        server = stack.enter_context(contextlib.closing(Server(folder / "server", github)))
        server.start()
        cards = [{"kind": "gpu", "index": index} for index in range(8)]
        runner = stack.enter_context(
            contextlib.closing(Runner(folder / "runner", server, name="box", sandbox="none", devices=cards))
        )
        runner.start()
        repo.push(workflow(job("manual", "true"), on="workflow_dispatch", name="manual"))
        matrix = job("test", "true", needs="build", strategy={"matrix": {"n": list(range(LEGS))}})
        pull = repo.open_pull(WRITER, workflow(job("build", "true") + matrix + job("report", "true", needs="test")))
        await_check(pull, "Paddock", "success")
        server.settle()
        server.stop()
        print("Filling the database", file=sys.stderr)
        jobs, results = fill(server.folder / "data/paddock.db", scale)
        size = (server.folder / "data/paddock.db").stat().st_size / 2**30
        server.start()
        eventually(lambda: server.health()["runners"], "the runner to connect again", 120)
        times = measure(server, samples, scale)

    print(f"With {jobs:,} jobs and {results:,} case results stored, in {size:.1f} GiB: medians of {samples}\n")
    for name, milliseconds in times.items():
        print(f"{name:34} {milliseconds:6.1f} ms")
    slowest = max(times, key=times.__getitem__)
    target = f"every page's data and command within {TARGET_MS} ms (slowest: {slowest}, {times[slowest]:.0f} ms)"
    return {target: times[slowest] <= TARGET_MS}
