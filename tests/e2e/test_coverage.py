"""`paddock/coverage@v1` and the check `Coverage`."""

import pytest

from harness.reports import await_report
from harness.scenery import CONFIG, OUTSIDER, WRITER, job, uses, workflow
from harness.suite import Suite
from harness.waiting import await_attempt, await_check, await_check_on, eventually

ON = {"pull_request": None, "push": {"branches": ["main"]}}
OLD = "".join(f"old_{n}()\n" for n in range(4))
NEW = OLD + "".join(f"new_{n}()\n" for n in range(4))


def lcov(hit, lines=8, path="/container/src/ops.cc"):
    return f"SF:{path}\n" + "".join(f"DA:{n},{int(n in hit)}\n" for n in range(1, lines + 1)) + "end_of_record\n"


def coverage(files="coverage.info", **inputs):
    return uses("paddock/coverage@v1", files=files, **{"min_patch": 90} | inputs)


def await_title(pull, text):
    return eventually(lambda: (check := pull.checks.get("Coverage")) and text in check.title and check, repr(text))


def test_changed_lines_are_gated_and_compared_with_the_base(repo, runner):
    jobs = workflow(job("test", uses("checkout"), coverage()), on=ON)
    base = repo.push({"src/ops.cc": OLD, "coverage.info": lcov({1, 2, 3, 4}, 4)} | jobs)
    assert "project 100%" in await_check_on(repo, base, "Coverage", "success").title
    pull = repo.open_pull(WRITER, {"src/ops.cc": NEW, "coverage.info": lcov({1, 2, 3, 4, 5, 8})})
    check = await_check(pull, "Coverage", "failure")
    assert "| 50% (2 of 4) | 90% | 75%, -25.00 against the base |" in check.summary
    assert [(one["path"], one["start_line"], one["end_line"]) for one in check.annotations] == [("src/ops.cc", 6, 7)]
    assert await_check(pull, "Paddock", "failure").title == "Coverage did not pass"
    pull.push({"coverage.info": lcov({5, 6, 7, 8})})
    await_check(pull, "Coverage", "success")
    await_check(pull, "Paddock", "success")


def test_shards_are_awaited_and_merged_and_a_rerun_replaces_its_own(tmp_path, server, repo, runner, gates):
    for shard in (1, 2, 3, 4):
        (tmp_path / f"{shard}.info").write_text(lcov({4 + shard}))
    steps = gates.step("${{ matrix.shard }}"), coverage(f"{tmp_path}/${{{{ matrix.shard }}}}.info")
    repo.push({"src/ops.cc": OLD} | workflow(job("test", *steps, strategy={"matrix": {"shard": [1, 2, 3, 4]}})))
    pull = repo.open_pull(WRITER, {"src/ops.cc": NEW})
    for shard in "123":
        gates.open(shard)
    assert not await_title(pull, "Waiting for 1 of 4").completed
    gates.open("4")
    assert "100% (4 of 4)" in await_check(pull, "Coverage", "success").title

    gates.shut("2")
    (tmp_path / "2.info").write_text(lcov(set()))
    server.ask(pull, "/re-run test (2)")
    assert not await_title(pull, "Waiting for 1 of 4").completed
    gates.open("2")
    assert "75% (3 of 4)" in await_check(pull, "Coverage", "failure").title


@pytest.mark.parametrize(
    ("report", "words"),
    [
        (None, "coverage.info"),
        ("", "empty"),
        (lcov(set(), lines=0), "measure no line"),
        (lcov({1})[:-15], "cut short"),
        (lcov({1}, path="/a/b.cc"), "none of the"),
    ],
)
def test_missing_data_fails_even_where_the_step_may(repo, runner, report, words):
    files = workflow(job("test", uses("checkout"), coverage() | {"continue-on-error": True}))
    pull = repo.open_pull(WRITER, files | {"src/ops.cc": NEW} | ({} if report is None else {"coverage.info": report}))
    check = await_check(pull, "Coverage", "failure")
    assert (check.title, words in check.summary) == ("Coverage data is missing", True)
    await_check(pull, "Paddock", "failure")


def test_a_nul_byte_hides_no_line(repo, runner):
    repo.push({"src/ops.cc": OLD} | workflow(job("test", uses("checkout"), coverage())))
    files = {"src/ops.cc": NEW + "// \0\n", "src/logo.png": "\0\nPNG\n", "coverage.info": lcov({1, 2, 3, 4, 5})}
    check = await_check(repo.open_pull(WRITER, files), "Coverage", "success", "failure")
    assert (check.state, "25% (1 of 4)" in check.title) == ("failure", True)


def test_a_source_too_large_to_compare_fails_unless_excluded(repo, runner):
    jobs = job("test", uses("checkout"), coverage(name="all"), coverage(name="rest", exclude="src/table.cc"))
    repo.push({"src/ops.cc": OLD} | workflow(jobs))
    large = dict.fromkeys(["src/table.cc", "src/table.csv"], "x" * (16 << 20) + "\n")
    pull = repo.open_pull(WRITER, large | {"src/ops.cc": NEW, "coverage.info": lcov(set(range(9)))})
    summary = await_check(pull, "Coverage", "success", "failure").summary
    assert ("❌ `all` | not known" in summary, "✅ `rest` | 100% (4 of 4)" in summary) == (True, True)
    assert "name them in `exclude`: `src/table.cc`\n" in summary


def test_a_shard_that_dies_before_it_reports_fails_the_check(repo, runner):
    steps = uses("checkout"), "test ${{ matrix.shard }} = 1", coverage()
    jobs = job("test", *steps, strategy={"fail-fast": False, "matrix": {"shard": [1, 2]}})
    pull = repo.open_pull(WRITER, workflow(jobs) | {"src/ops.cc": NEW, "coverage.info": lcov(set(range(9)))})
    assert "`test (2)`: it ended before it reported" in await_check(pull, "Coverage", "failure").summary


def test_one_report_does_not_stand_in_for_another_that_is_absent(repo, runner):
    jobs = workflow(job("test", uses("checkout"), coverage("coverage.info\ncoverage.xml")))
    pull = repo.open_pull(WRITER, jobs | {"src/ops.cc": NEW, "coverage.info": lcov(set(range(9)))})
    check = await_check(pull, "Coverage", "success", "failure")
    assert (check.state, "coverage.xml" in check.summary) == ("failure", True)


def test_a_job_that_dies_between_two_reports_fails_the_check(repo, runner):
    jobs = workflow(job("test", uses("checkout"), coverage(name="C++"), "false", coverage("py.xml", name="Python")))
    pull = repo.open_pull(WRITER, jobs | {"src/ops.cc": NEW, "coverage.info": lcov(set(range(9)))})
    assert await_check(pull, "Coverage", "success", "failure").title == "Coverage data is missing"


def test_each_name_is_judged_by_itself(repo, runner):
    xml = """<coverage><packages><package><classes><class filename="ops.py"><lines><line number="1" hits="0"/></lines>
    </class></classes></package></packages></coverage>"""
    jobs = job("test", uses("checkout"), coverage(name="C++", min_patch=80), coverage("coverage.xml", name="Python"))
    files = {"src/ops.cc": NEW, "coverage.info": lcov(set(range(9))), "py/ops.py": "run()\n", "coverage.xml": xml}
    summary = await_check(repo.open_pull(WRITER, workflow(jobs) | files), "Coverage", "failure").summary
    assert "✅ `C++` | 100% (8 of 8)" in summary
    assert "❌ `Python` | 0% (0 of 1)" in summary


@pytest.mark.parametrize(("condition", "cases_rerun"), [("success()", 4), ("!cancelled()", 1)])
def test_a_rerun_of_cases_loses_no_coverage(tmp_path, server, repo, runner, condition, cases_rerun):
    suite = Suite(tmp_path / "suite", 4)
    suite.fail(2, times=1)
    ran = f"for n in $(cut -d' ' -f1 {tmp_path}/suite/ran); do echo DA:$((n + 5)),1; done"
    report = f"(echo SF:src/ops.cc; printf 'DA:%s,0\\n' 5 6 7 8; {ran}; echo end_of_record) > coverage.info"
    jobs = job("test", *suite.steps(), {"run": report, "if": "always()"}, coverage() | {"if": condition})
    repo.push({"src/ops.cc": OLD} | suite.files | workflow(jobs))
    pull = repo.open_pull(WRITER, {"src/ops.cc": NEW})
    await_attempt(pull, "test", 1)
    suite.take_ran()
    server.ask(pull, "/re-run")
    await_attempt(pull, "test", 2)
    assert "100% (4 of 4)" in await_check(pull, "Coverage", "success").title
    assert len(suite.take_ran()) == cases_rerun


def under_covered(repo, config=""):
    jobs = workflow(job("unit", uses("checkout"), coverage()) + job("coverage-docs", "true"))
    repo.push({"src/ops.cc": OLD, CONFIG: f"skip: {{allowed: [{WRITER}]}}\n{config}"} | jobs)
    return {"src/ops.cc": NEW, "coverage.info": lcov({5})}


def test_comments_and_the_button_treat_the_check_as_a_job(server, repo, runner):
    pull = repo.open_pull(WRITER, under_covered(repo))
    assert "| 25% (1 of 4) | 90% |" in await_report(pull, "❌ Coverage did not pass")
    assert "Push tests" in server.ask(pull, "/re-run").answer
    assert server.ask(pull, "/re-run Coverage").reactions == {"rocket"}
    await_attempt(pull, "unit", 2)
    server.settle()
    await_check(pull, "Coverage", "failure").press_rerun(WRITER)
    await_attempt(pull, "unit", 3)
    assert pull.checks["coverage-docs"].summary.startswith("Attempt 1 ")
    server.ask(pull, "/skip-ci Coverage")
    assert await_check(pull, "Coverage", "success").title == f"Waived by {WRITER}"
    await_check(pull, "Paddock", "success")


def test_a_rule_keeps_its_keyword(server, repo, runner):
    pull = repo.open_pull(WRITER, under_covered(repo, "rerun: {rules: {coverage: coverage-docs}}"))
    await_check(pull, "Paddock", "failure")
    server.ask(pull, "/re-run coverage")
    await_attempt(pull, "coverage-docs", 2)
    assert pull.checks["unit"].summary.startswith("Attempt 1 ")


def test_it_can_be_waived_before_the_run_has_jobs(server, repo, runner):
    pull = repo.open_pull(OUTSIDER, under_covered(repo))
    server.settle()
    server.ask(pull, f"/skip-ci coverage {pull.head}", WRITER)
    server.ask(pull, f"/ok-to-test {pull.head}", WRITER)
    await_check(pull, "Paddock", "success")
    assert (pull.checks["Coverage"].title, pull.checks["coverage-docs"].title) == (f"Waived by {WRITER}", "Passed")
