"""What the API shows of runs, jobs, logs and test cases, and what its buttons do."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from harness.api import Client, sign_in
from harness.scenery import CONFIG, OUTSIDER, STRANGER, WRITER, call, job, uses, workflow
from harness.suite import Suite, case
from harness.waiting import await_attempt, await_check, await_check_on, eventually

RUNS = "repos/acme/tensor/runs"


@pytest.fixture
def writer(server, github, repo):
    return sign_in(server, github, WRITER)


def newest_run(client):
    run = client.get(f"runs/{client.get(RUNS)['runs'][0]['id']}")
    return run | {"named": {node["name"]: node for node in run["jobs"]}}


def test_a_run_is_a_graph_through_calls_and_matrices(server, repo, runner, writer):
    inner = workflow(job("first", "true") + job("last", "true", needs="first"), on="workflow_call", name="inner")
    jobs = (
        job("build", "echo made > wheel", uses("upload-artifact", name="<b>", path="wheel"), continue_on_error=True)
        + job("pack", "echo made > wheel", uses("upload-artifact", name="wheel", path="wheel"))
        + call("linux", "inner", needs="pack", strategy={"matrix": {"n": [1, 2]}})
        + job("report", "true", needs="linux")
        + job("card", "true", runs_on="gpu:2")
    )
    called = {".github/workflows/inner.yml": inner[".paddock/workflows/inner.yml"]}
    pull = repo.open_pull(WRITER, workflow(jobs) | called)
    check = await_check(pull, "report", "success")
    await_check(pull, "build", "success", "failure")

    run = newest_run(writer)
    names = {node["id"]: node["name"] for node in run["jobs"]}
    assert {node["name"]: sorted(map(names.get, node["needs"])) for node in run["jobs"]} == {
        "build": [],
        "pack": [],
        "linux (1) / first": ["pack"],
        "linux (1) / last": ["linux (1) / first"],
        "linux (2) / first": ["pack"],
        "linux (2) / last": ["linux (2) / first"],
        "report": ["linux (1) / last", "linux (2) / last"],
        "card": [],
    }
    assert (run["status"], run["pull"], run["actor"], run["sha"]) == ("queued", pull.number, WRITER, pull.head)
    card, report = run["named"]["card"], run["named"]["report"]
    assert (card["runs_on"], card["started_at"], card["waits_for"]) == (
        "gpu:2",
        None,
        "No known runner can take this job",
    )
    assert report["queued_at"] <= report["started_at"] <= report["finished_at"]
    assert check.details_url == f"{server.url}/jobs/{report['id']}"
    assert pull.checks["Paddock"].details_url == f"{server.url}/runs/{run['id']}"

    (artifact,) = [each for each in run["artifacts"] if each["name"] == "wheel"]
    assert writer.get(f"jobs/{artifact['job']}")["artifacts"] == [artifact]
    download = writer.send("GET", artifact["url"])
    assert (download.status, download.headers["content-disposition"][:10]) == (200, "attachment")


def test_lists_are_paged_and_filtered(server, repo, writer):
    repo.push(workflow(job("a", "true", if_="false"), on={"push": {"branches": ["main"]}, "pull_request": None}))
    server.settle()
    first, second = repo.open_pull(WRITER), repo.open_pull(WRITER)
    server.settle()
    first.push()
    second.close()
    server.settle()

    page = writer.get(f"{RUNS}?limit=3")
    rest = writer.get(f"{RUNS}?limit=3&after={page['next']}")
    assert (len(page["runs"]), len(rest["runs"]), rest["next"]) == (3, 1, None)
    assert [run["current"] for run in writer.get(f"{RUNS}?pull={first.number}")["runs"]] == [True, False]
    assert writer.get(f"{RUNS}?branch=main")["runs"] == writer.get(f"{RUNS}?kind=push")["runs"] == rest["runs"]
    assert [run["pull"] for run in writer.get(f"{RUNS}?sha={second.head}")["runs"]] == [second.number]

    pulls = writer.get("repos/ACME/tensor/pulls")["pulls"]
    assert [(each["number"], each["open"], each["author"]) for each in pulls] == [(1, True, WRITER), (2, False, WRITER)]
    assert pulls[0]["title"] == first.title
    assert writer.get("repos/acme/tensor/pulls?open=1")["pulls"] == [writer.get("repos/acme/tensor/pulls/1")]
    assert writer.get("repos")["repositories"][0]["last_run"] == page["runs"][0]

    tag = writer.send("GET", RUNS).headers["etag"]
    assert writer.send("GET", RUNS, if_none_match=tag).status == 304
    first.push()
    server.settle()
    assert writer.send("GET", RUNS, if_none_match=tag).status == 200

    for query in ["limit=0", "limit=501", "after=x", "kind=tag", "pull=-1"]:
        answer = writer.send("GET", f"{RUNS}?{query}")
        assert (answer.status, query.partition("=")[0] in answer.json["error"]) == (400, True)
    assert {
        writer.status(path) for path in ["runs/99", "runs/x", "jobs/0", "nothing", "repos/acme/tensor/pulls/9"]
    } == {404}
    assert writer.send("DELETE", RUNS).headers["allow"] == "GET"


def test_a_log_is_read_in_ranges_and_followed(repo, runner, writer, gates):
    script = f"echo '<script>'; {gates.step('middle')}; echo second-$((1+1)); {gates.step('end')}"
    pull = repo.open_pull(WRITER, workflow(job("test", script)))
    gates.await_starts("middle")
    log = f"jobs/{newest_run(writer)['jobs'][0]['id']}/log"
    eventually(lambda: "\n<script>\n" in writer.send("GET", log).text, "the first line")
    start = writer.send("GET", f"{log}?offset=0")
    size = int(start.headers["paddock-log-size"])
    assert (start.headers["paddock-log-ended"], len(start.text.encode())) == ("false", size)
    assert start.headers["content-type"].startswith("text/plain")
    assert (start.headers["x-content-type-options"], start.headers["content-security-policy"][:7]) == (
        "nosniff",
        "sandbox",
    )
    assert writer.send("GET", f"{log}?offset=2&limit=3").text == start.text[2:5]
    assert writer.send("GET", f"{log}?offset={size + 9}").text == ""

    with ThreadPoolExecutor() as pool:
        following = pool.submit(writer.send, "GET", f"{log}?offset={size}&wait=20")
        with pytest.raises(TimeoutError):
            following.result(0.3)
        gates.open("middle")
        assert following.result().text.startswith("second-2")
    gates.open("end")
    await_check(pull, "test", "success")
    assert writer.send("GET", f"{log}?offset=99999&wait=25").headers["paddock-log-ended"] == "true"


def test_buttons_have_the_rights_of_comments(server, github, repo, runner, writer, gates):
    repo.push({CONFIG: "trust: everyone\nrerun: {rules: {quick: lint}}"})
    pull = repo.open_pull(OUTSIDER, workflow(job("test", gates.step("test")) + job("lint", "true")))
    author, stranger = sign_in(server, github, OUTSIDER), sign_in(server, github, STRANGER)
    gates.await_starts("test")
    await_check(pull, "lint", "success")
    run = newest_run(writer)
    path = f"runs/{run['id']}"
    assert [each.get(path)["can"]["cancel"] for each in (writer, author, stranger)] == [True, True, False]
    assert (stranger.post(f"{path}/cancel").status, stranger.post(f"{path}/rerun").status) == (403, 403)
    assert author.post(f"{path}/rerun", jobs=[run["named"]["test"]["id"]]).status == 409

    assert author.post(f"{path}/cancel", jobs=[run["named"]["test"]["id"]]).status == 200
    assert f"Cancelled by {OUTSIDER}" in await_check(pull, "test", "cancelled").summary
    assert author.post(f"{path}/cancel").status == 409
    gates.open("test")
    assert author.post(f"{path}/rerun").status == 200
    assert await_attempt(pull, "test", 2).state == "success"
    assert [each["status"] for each in newest_run(writer)["named"]["test"]["attempts"]] == ["cancelled", "success"]

    for attempt in range(2, 11):
        assert author.post(f"{path}/rerun", targets="Quick").status == 200
        await_attempt(pull, "lint", attempt)
    spent = author.post(f"{path}/rerun", targets="lint")
    assert (spent.status, "10 attempts" in spent.json["error"]) == (409, True)
    assert writer.post(f"{path}/rerun", targets="lint").status == 200
    await_attempt(pull, "lint", 11)

    for body in [{"targets": "lnit"}, {"jobs": []}, {"jobs": [9999]}, {"jobs": "1"}, {"job": [1]}, {"full": "yes"}]:
        assert writer.post(f"{path}/rerun", **body).status == 400, body
    assert writer.post(f"{path}/rerun", targets="all").json["run"] > run["id"]
    assert writer.post(f"{path}/rerun", targets="lint").status == 409

    server.ask(pull, "/cancel everything", by=STRANGER)
    records = stranger.get(f"repos/acme/tensor/requests?pull={pull.number}")["requests"]
    told = [(each["who"], each["via"], each["what"], each["refused"]) for each in records]
    assert told[0] == (STRANGER, "comment", "/cancel everything", True)
    assert told[-1] == (STRANGER, "dashboard", "/cancel", True)
    assert (OUTSIDER, "dashboard", "/cancel test", False) in told


def test_a_locked_conversation_shuts_its_authors_buttons(server, github, repo, runner, writer):
    repo.push({CONFIG: "trust: everyone"})
    pull = repo.open_pull(OUTSIDER, workflow(job("test", "false")))
    await_check(pull, "test", "failure")
    pull.locked = True
    path = f"runs/{newest_run(writer)['id']}/rerun"
    refused = sign_in(server, github, OUTSIDER).post(path)
    assert (refused.status, "locked" in refused.text) == (403, True)
    assert writer.post(path, jobs=[newest_run(writer)["jobs"][0]["id"]] * 501).status == 400
    assert writer.post(path).status == 200


def test_a_run_whose_coverage_failed_is_not_green(repo, runner, writer):
    steps = uses("checkout"), uses("paddock/coverage@v1", files="a.info", min_patch=90)
    files = {"a.cc": "a()\n", "a.info": "SF:a.cc\nDA:1,0\nend_of_record\n"}
    pull = repo.open_pull(WRITER, workflow(job("test", *steps)) | files)
    await_check(pull, "Paddock", "failure")
    run = newest_run(writer)
    assert (run["status"], run["problem"], run["counts"]["success"]) == ("failure", "Coverage did not pass", 1)
    assert run["problem_detail"] == await_check(pull, "Coverage", "failure").title
    pull.push({"a.info": files["a.info"].replace("1,0", "1,1")})
    await_check(pull, "Paddock", "success")
    assert [each["status"] for each in writer.get(RUNS)["runs"]] == ["success", "failure"]


def test_a_forks_head_cannot_be_dispatched(server, repo, writer):
    pull = repo.open_pull(OUTSIDER, workflow(job("test", "true"), on="workflow_dispatch"))
    server.settle()
    for ref in [f"refs/pull/{pull.number}/head", f"pull/{pull.number}/merge"]:
        answer = writer.post("repos/acme/tensor/dispatch", workflow="ci.yml", ref=ref)
        assert (answer.status, "a branch or a tag" in answer.text) == (400, True)


def test_a_branchs_run_is_for_writers_as_they_are_now(server, github, repo, runner, writer):
    sha = repo.push(workflow(job("deploy", "false"), on="push"))
    await_check_on(repo, sha, "deploy", "failure")
    path = f"runs/{newest_run(writer)['id']}/rerun"
    assert sign_in(server, github, STRANGER).post(path).status == 403
    repo.roles[WRITER] = "read"
    assert writer.post(path).status == 403
    repo.roles[WRITER] = "write"
    assert writer.post(path).status == 200


def test_a_held_run_cannot_be_started_by_its_author(server, github, repo, runner):
    pull = repo.open_pull(OUTSIDER, workflow(job("test", "true")))
    server.settle()
    author = sign_in(server, github, OUTSIDER)
    run = newest_run(author)
    answer = author.post(f"runs/{run['id']}/rerun", targets="all")
    assert (run["status"], answer.status, "/ok-to-test" in answer.json["error"]) == ("held", 409, True)
    server.settle()
    assert "test" not in pull.checks


def test_the_grid_the_history_and_the_cost_of_flakes(tmp_path, server, repo, start_runner, writer):
    start_runner(server, sandbox="none", devices=[{"kind": "gpu", "index": index} for index in (0, 1)])
    suite = Suite(tmp_path / "suite", 12)
    jobs = job("cpu", *suite.steps()) + job("gpu", *suite.steps(), runs_on="gpu:2", needs="cpu", if_="always()")
    sha = repo.push(suite.files | workflow(jobs, on={"pull_request": None, "push": {"branches": ["main"]}}))
    await_check_on(repo, sha, "Paddock", "success")
    suite.take_ran()
    suite.fail(4, times=2)
    pull = repo.open_pull(WRITER, {"breaks-7": ""})
    await_check(pull, "gpu", "failure")
    run = newest_run(writer)
    assert writer.post(f"runs/{run['id']}/rerun", jobs=[run["named"]["gpu"]["id"]]).status == 200
    await_attempt(pull, "gpu", 2)

    tests = f"runs/{run['id']}/tests"
    grid = writer.get(tests)
    assert grid["devices"] == [
        {"device": "cpu", "failed": 2, "flaky": 0, "passed": 10, "skipped": 0},
        {"device": "gpu", "failed": 1, "flaky": 1, "passed": 10, "skipped": 0},
    ]
    outcomes = [(row["name"], [cell["outcome"] for cell in row["cells"]]) for row in grid["rows"]]
    assert outcomes[:2] == [(case(4), ["failed", "flaky"]), (case(7), ["failed", "failed"])]
    assert outcomes[2:] == sorted((case(n), ["passed", "passed"]) for n in set(range(12)) - {4, 7})

    paged, after = [], ""
    while after is not None:
        page = writer.get(f"{tests}?limit=5&after={quote(after)}")
        paged, after = paged + page["rows"], page["next"]
    assert paged == grid["rows"]

    def names(query):
        return [row["name"] for row in writer.get(f"{tests}?{query}")["rows"]]

    assert (names("outcome=failed"), names("outcome=flaky")) == ([case(4), case(7)], [])
    assert names(f"outcome=flaky&job={run['named']['gpu']['id']}") == [case(4)]
    assert (names(f"q={quote(case(7).upper())}"), names("q=%25")) == ([case(7)], [])

    broken = grid["rows"][1]
    detail = writer.get(f"suites/{broken['cells'][0]['suite']}/cases/{broken['key']}")
    assert "breaks-7" in detail["output"]
    assert [(each["outcome"], each["pull"]) for each in detail["history"]] == [
        ("failed", pull.number),
        ("passed", None),
    ]
    (report,) = writer.get(f"jobs/{detail['job']}")["suites"]
    assert {each["key"]: each["verdict"] for each in report["failures"]}[broken["key"]] == "this PR"

    rerun = newest_run(writer)["named"]["gpu"]
    (flaky,) = writer.get("repos/acme/tensor/flaky")["cases"]
    assert (flaky["name"], flaky["device"], flaky["flakes"], rerun["tests"]["ran"]) == (case(4), "gpu", 1, 2)
    assert 0 < flaky["milliseconds"] <= rerun["finished_at"] - rerun["started_at"]
    assert flaky["card_milliseconds"] == 2 * flaky["milliseconds"]
    assert Client(server.url).status(f"suites/{flaky['suite']}/cases/{flaky['key']}") == 404
