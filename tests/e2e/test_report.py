"""The one report on each pull request."""

import re
import time

import pytest

from harness.reports import await_report
from harness.scenery import CONFIG, OUTSIDER, WRITER, job, uses, workflow
from harness.suite import Suite, case
from harness.waiting import await_attempt, await_check, await_check_on, eventually
from standin.calls import CREATE_COMMENT, LIST_JOBS
from standin.faults import FOREVER

ON = {"pull_request": None, "push": {"branches": ["main"]}}
QUIET_SECONDS = 5  # Longer than the report waits for more changes.


def prose(markdown):
    """What is left outside code blocks and spans."""
    outside = re.sub(r"^(`{3,})text\n.*?^\1$", "", markdown, flags=re.DOTALL | re.MULTILINE)
    return re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", outside)


def command_in(report):
    return re.search(r"To run it alone: `(.*?)`", report)[1]


def test_it_shows_both_hosts_and_its_commands_work(server, repo, runner):
    noisy = "printf '%s\\n' 'no such header' '```' '@everyone' '/cancel'; test $GITHUB_RUN_ATTEMPT = 2"
    rules = {CONFIG: "rerun: {rules: {build: lint, compile: build}}"}
    repo.push(rules | workflow(job("build", noisy) + job("lint", "true")))
    pull = repo.open_pull(WRITER)
    run = pull.add_run("CI", {"docs": "in_progress", "style": "success"})
    run.jobs[0].error = "a broken link"
    run.finish({"docs": "failure"})
    report = await_report(pull, "2 jobs did not pass")
    for expected in ["no such header", "at the step `Run docs`", "a broken link", f"/actions/runs/{run.id}/job/"]:
        assert expected in report
    assert not re.search("@everyone|/cancel|/re-run|`", prose(report))

    assert command_in(report) == "/re-run compile"  # Its name is a keyword for another job.
    server.ask(pull, command_in(report))
    assert await_attempt(pull, "build", 2).state == "success"
    run.reruns_end_as = "success"
    server.ask(pull, command_in(await_report(pull, "1 job did not pass")))
    assert "passed on attempt 2" in await_report(pull, "✅ Passed")


def test_cases_come_with_verdicts_and_it_follows_a_push(tmp_path, repo, runner):
    suite = Suite(tmp_path / "suite")
    quarantine = f"quarantine: [{{case: '{case(5)}', owner: ann, expires: {time.gmtime().tm_year + 1}-01-01}}]"
    files = suite.files | {CONFIG: quarantine} | workflow(job("test", *suite.steps()), on=ON)
    await_check_on(repo, repo.push(files), "Paddock", "success")
    pull = repo.open_pull(WRITER, {"breaks-2": "", "breaks-5": ""})
    report = await_report(pull, "1 job did not pass")
    assert f"`{case(2)}`: **this PR** (it passes at" in report
    assert "breaks-2" in report
    assert f"**quarantine**, which does not count: `{case(5)}`" in report
    head = pull.force_push({"fine": ""})
    assert head in await_report(pull, "✅ Passed")


def test_it_says_what_waits_and_for_what(server, repo):
    repo.push({"a.txt": "old\n"} | workflow(job("test", "true", runs_on="xpu") + job("next", "true", needs="test")))
    pull = repo.open_pull(OUTSIDER, {"a.txt": "mine\n"})
    server.ask(pull, re.search("`(/ok-to-test .*?)`", await_report(pull, "leave to run"))[1], WRITER)
    report = await_report(pull, "⏳ Running")
    assert re.search(r"`test`: .*runner with `.*xpu", report)
    assert "`next`: Waiting for earlier jobs" in report
    repo.push({"a.txt": "theirs\n"})
    server.ask(pull, "/re-run all", WRITER)
    assert "`a.txt`" in await_report(pull, "❌ Merge conflict")


def test_a_held_rerun_is_shown_and_closing_ends_the_advice(server, pull):
    pull.add_run("CI", {"quick": "failure", "slow": "in_progress"})
    server.ask(pull, "/re-run quick")
    assert "#### Next" not in await_report(pull, "`quick`: the rerun is held")
    pull.close()
    eventually(lambda: "#### Waiting" not in pull.reports[0].body, "the last edit")


def test_passing_is_no_news_and_a_key_turns_it_off(github, server, repo, runner):
    repo.push({CONFIG: "report: false"} | workflow(job("test", uses("checkout"), "test ! -e broken")))
    quiet = repo.open_pull(WRITER, {"broken": ""})
    await_check(quiet, "Paddock", "failure")
    time.sleep(QUIET_SECONDS)
    repo.push({CONFIG: "report: true"})
    server.settle()
    passing = repo.open_pull(WRITER)
    passing.add_run("CI", {"docs": "success"})
    await_check(passing, "Paddock", "success")
    await_report(repo.open_pull(WRITER, {"broken": ""}), "did not pass")
    assert (quiet.reports, passing.reports, github.calls(LIST_JOBS)) == ([], [], [])


def test_it_survives_kills_and_is_posted_once(github, server, pull):
    fault = github.faults.add(CREATE_COMMENT, delay=FOREVER, after_effect=True, of_report=True)
    run = pull.add_run("CI", {"test": "failure", "docs": "in_progress"})
    server.settle()
    server.crash_and_restart()
    eventually(lambda: pull.reports, "the report")
    server.crash_and_restart()
    assert len(fault.hits) == 1
    fault.lift()
    run.finish({"docs": "failure"})
    await_report(pull, "2 jobs did not pass")


@pytest.mark.timeout(240)
@pytest.mark.slow
def test_200_jobs_with_10000_failures_take_few_edits_and_fit(github, server, repo, start_runner):
    start_runner(server, sandbox="none", slots=8)
    failure = f"<failure message='wrong'>{'``` @all 错 ' * 100}</failure>"
    xml = "".join(f"<testcase classname='ops' name='t{n}'>{failure}</testcase>" for n in range(50))
    step = uses("paddock/results@v1", files="all.xml")
    strategy = {"fail-fast": False, "matrix": {"n": list(range(200))}}
    repo.push(
        {"all.xml": f"<testsuite>{xml}</testsuite>"} | workflow(job("t", uses("checkout"), step, strategy=strategy))
    )
    pull = repo.open_pull(WRITER)
    eventually(lambda: "Paddock" in pull.checks and pull.checks["Paddock"].completed, "the run to end", 200)
    report = await_report(pull, "200 jobs did not pass\n")
    assert 30_000 < len(report.encode()) < 59_000
    assert "50 failed" in report
    assert "more, which the checks show" in report
    assert not re.search("`|@all", prose(report))
    assert sum(call.writes_report for call in github.log) <= 7


@pytest.mark.timeout(120)
def test_a_failed_run_is_no_pass_even_if_github_lists_no_failed_job(pull):
    pull.add_run("CI", {"docs": "success"}, verdict="failure")
    eventually(lambda: pull.reports, "the report", 90)
    assert "in a job that GitHub Actions does not list" in await_report(pull, "1 job did not pass")


def test_missing_coverage_data_is_not_blamed_on_missing_tests(repo, runner):
    step = uses("paddock/coverage@v1", files="absent.info") | {"continue-on-error": True}
    report = await_report(repo.open_pull(WRITER, workflow(job("test", step))), "Coverage did not pass")
    assert ("Push a fix for the missing coverage data" in report, "Push tests" in report) == (True, False)


def test_a_hardware_fault_is_news_even_if_the_job_then_passes(repo, runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test"))))
    gates.await_starts("test")
    runner.kill()
    runner.start()
    gates.await_starts("test", 2)
    gates.open("test")
    report = await_report(pull, "✅ Passed")
    [line] = report.partition("#### Worth knowing")[2].strip().splitlines()
    assert re.fullmatch(r"- \[`test`\]\(\S+\) was let down by our hardware, .*: `On runner-1: .*started again.`", line)


def test_a_waived_job_is_named_with_who_waived_it_and_is_no_failure(server, repo, runner):
    repo.push({CONFIG: "skip: {allowed: [alice]}"} | workflow(job("test", "false") + job("lint", "true")))
    pull = repo.open_pull(WRITER)
    await_report(pull, "1 job did not pass")
    server.ask(pull, "/skip-ci test", "alice")
    report = await_report(pull, "✅ Passed")
    assert "Jobs: 1 passed, 1 waived." in report
    assert re.search(r"#### Worth knowing\n\n- \[`test`\]\(\S+\) is waived by `alice`.\n", report)
    assert not re.search("#### (Next|Did not pass|What went wrong)", report)
    head = pull.push()
    report = await_report(pull, f"❌ 1 job did not pass\n\nFor {head}")
    assert "waived" not in report
