"""Which cases `paddock rerun` executes, how they are counted, and the order that history gives them."""

import subprocess
import sys

import pytest

from harness.scenery import CONFIG, job, run, say, uses
from harness.suite import Suite, case

EVERY = list(range(12))


@pytest.fixture
def suite(tmp_path, project):
    made = Suite(tmp_path / "suite")
    project.write(made.files)
    return made


def counts(ran, passed, failed=0, flaky=0):
    return {"ran": ran, "passed": passed, "failed": failed, "flaky": flaky, "skipped": 0}


def test_a_rerun_executes_only_the_failures_and_counts_the_whole_suite(project, suite):
    suite.fail(3, 5, times=1)
    suite.fail(8)
    assert project.run_steps(*suite.steps()).each("tests") == {"test": counts(12, 9, 3)}
    suite.take_ran()
    again = project.result("rerun")
    assert (again.status, again.each("tests")) == (1, {"test": counts(3, 9, 1, 2)})
    assert sorted(suite.take_ran()) == [3, 5, 8]
    assert "[3/3] Testing" in again.log
    assert f"Flaky: {case(3)}" in again.log
    assert project.result("rerun").each("tests") == {"test": counts(1, 9, 1, 2)}


@pytest.mark.parametrize("words", [["--full"], ["test", "--full"], ["build"], ["build,", "test"], ["all"]])
def test_every_case_runs_if_asked_or_once_a_needed_job_has(project, suite, words):
    suite.fail(3, times=1)
    project.run_jobs(job("build", "true") + job("test", *suite.steps(), needs="build"))
    suite.take_ran()
    assert project.result("rerun", *words).jobs["test"]["tests"] == counts(12, 11, flaky=1)
    assert sorted(suite.take_ran()) == EVERY


def test_every_case_runs_if_the_job_had_passed(project, suite):
    project.run_steps(*suite.steps())
    assert project.result("rerun", "test").each("tests") == {"test": counts(12, 12)}


def test_every_case_runs_if_the_failure_was_no_cases(project, suite):
    assert project.run_steps(*suite.steps(), run("exit 1", if_="github.run_attempt == 1")).status == 1
    assert project.result("rerun").each("tests") == {"test": counts(12, 12)}


def test_a_job_with_no_test_step_has_no_counts(project):
    assert "tests" not in project.run_steps("true").jobs["test"]


def test_shards_run_each_case_once_however_timings_change(project, suite):
    for number in EVERY:
        suite.slow(number, 0.01 * number)
    suite.fail(2, 9, times=1)
    jobs = job("test", *suite.steps(suite="unit"), strategy={"fail-fast": False, "matrix": {"shard": [1, 2]}})
    first = project.run_jobs(jobs).each("tests").values()
    assert sorted(suite.take_ran()) == EVERY
    assert [sum(each[field] for each in first) for field in ("ran", "passed", "failed")] == [12, 10, 2]
    suite.slow(2, 0.2)
    suite.slow(9, 0)
    again = project.result("rerun")
    assert (again.status, sorted(suite.take_ran())) == (0, [2, 9])
    assert [sum(each[field] for each in again.each("tests").values()) for field in ("passed", "flaky")] == [10, 2]


def test_a_failure_that_a_rerun_skips_stands(project, suite):
    suite.fail(3)
    project.run_steps(*suite.steps())
    suite.skip(3)
    again = project.result("rerun")
    assert (again.status, again.each("tests")) == (1, {"test": counts(1, 11, 1)})
    assert f"Failed: {case(3)}" in again.log
    assert project.result("rerun", "--full").status == 0


def test_a_job_that_may_fail_takes_no_case_from_one_that_may_not(project, suite):
    suite.fail(3)
    steps = suite.steps(suite="unit")
    result = project.run_jobs(job("trial", *steps, continue_on_error=True) + job("test", *steps, needs="trial"))
    assert (result.status, result.jobs["test"]["tests"]) == (1, counts(12, 11, 1))


def test_two_steps_of_one_job_cannot_share_a_suite(project, suite):
    checkout, tests = suite.steps(suite="unit")
    result = project.run_steps(checkout, tests, "touch breaks-3", tests)
    assert result.status == 1
    assert "an earlier step of this job has run the suite" in result.log


def test_history_puts_the_longest_cases_first(project, suite):
    suite.slow(4, 0.5)
    suite.slow(9, 1)
    project.run_steps(*suite.steps())
    assert suite.take_ran() == EVERY
    project.result("run")
    assert suite.take_ran()[:2] == [9, 4]


def quarantine(expires, pattern="test_suite.py::test[3]", more=""):
    return {CONFIG: f"quarantine:\n  - {{case: '{pattern}', owner: alice, expires: {expires}{more}}}\n"}


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        (quarantine("2999-01-01"), 0, "quarantined until 2999-01-01, owner alice"),
        (quarantine("2999-01-01", "*::test[*]"), 0, "1 quarantined"),
        (quarantine("2020-01-01"), 1, "quarantine expired on 2020-01-01, owner alice"),
        (quarantine("2999-01-01", "test_suite.py::test[4]"), 1, "1 case failed"),
        (quarantine("2999-01-01", more=", device: xpu"), 1, "1 case failed"),
        (quarantine("2999-02-30"), 1, "is not a date"),
    ],
)
def test_a_quarantined_case_runs_and_is_shown_but_fails_no_job(project, suite, files, status, words):
    suite.fail(3)
    project.write(files)
    result = project.run_steps(*suite.steps())
    assert (result.status, result.each("tests")) == (status, {"test": counts(12, 11, 1)})
    assert words in result.log
    assert f"Failed: {case(3)}" in result.log


def test_a_rerun_keeps_the_runs_runner_file(project):
    project.write({"host/runner.yml": "sandbox: none\ndevices: [{kind: xpu, index: 3}]"})
    project.run_jobs(job("test", say("$PADDOCK_CARDS"), runs_on="xpu"), "--runner", "host/runner.yml")
    assert project.result("rerun", "test").said() == ["3"]


def test_the_line_that_reproduces_a_failure_sets_the_variables_that_it_needs(project):
    project.write({"test_x.py": "import os\ndef test(): assert os.environ['DTYPE'] != 'half float'\n"})
    step = uses("paddock/test@v1", framework="pytest", run="$PYTHON -m pytest") | {"env": {"DTYPE": "half float"}}
    log = project.run_steps(uses("checkout"), step, env={"PYTHON": sys.executable, "OTHER": "unused"}).log
    line = log.partition("Reproduce: ")[2].partition("\n")[0]
    pasted = subprocess.run(["bash", "-c", line], cwd=project.folder, capture_output=True, text=True)
    assert "'half float' != 'half float'" in pasted.stdout
    assert "OTHER" not in line


def test_names_stay_the_same_where_the_data_folder_lies_in_a_pytest_project(tmp_path, project, suite):
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    suite.fail(3, times=1)
    assert f"Failed: {case(3)}" in project.run_steps(*suite.steps()).log
    assert project.result("rerun").each("tests") == {"test": counts(1, 11, flaky=1)}
