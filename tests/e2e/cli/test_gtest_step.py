"""paddock/test with a real GoogleTest program."""

import fcntl
import os
import subprocess
from pathlib import Path

import pytest

from harness.suites import failures, reproduce, run_suite, started, step, totals


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Compiled once for all of xdist's workers."""
    folder = tmp_path_factory.getbasetemp()
    binary = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "gtest_sample"
    with binary.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not binary.exists():
            source = Path(__file__).with_name("gtest_sample.cc")
            subprocess.run(["clang++-19", source, "-o", binary, "-lgtest", "-pthread"], check=True)
    return binary


@pytest.fixture
def run(project, program):
    def run(wanted, before="", after="", **inputs):
        return run_suite(project, step("gtest", f"{before} {program} --gtest_filter='{wanted}' {after}", **inputs))

    return run


@pytest.mark.parametrize("flags", ["", "--gtest_brief=1 --gtest_color=yes --gtest_fail_fast --gtest_shuffle"])
def test_each_kind_of_outcome(project, run, flags):
    result = run("Plain*", after=flags)
    assert (result.status, totals(result)) == (1, {"ran": 8, "passed": 3, "failed": 3, "skipped": 2})
    found = failures(result)
    assert set(found) == {"Plain.Fails", "PlainDeathTest.Survives", "PlainTyped/1.IsWhole"}
    assert "my own words" in found["Plain.Fails"]
    assert "no line break" not in result.log
    assert "1 test from 1 test suite ran" in reproduce(project, found["PlainTyped/1.IsWhole"]).stdout


def test_no_name_is_too_odd_to_run(project, run):
    result = run("Plain.Passes:Odd*")
    found = failures(result)
    assert set(found) == {"Odd.two words", "Odd.a-b.txt", "Odd.std::string", "Odd/unsigned int.One"}
    assert totals(result) == {"ran": 5, "passed": 1, "failed": 4}
    assert "1 test from 1 test suite ran" in reproduce(project, found["Odd.a-b.txt"]).stdout


def test_a_disabled_case_runs_if_asked(run):
    assert totals(run("Plain.DISABLED*", after="--gtest_also_run_disabled_tests")) == {"ran": 1, "failed": 1}


def test_cases_share_processes_and_a_rerun_runs_the_failure(project, run, tmp_path):
    result = run("Sizes/*", f"NOTES={tmp_path}/notes", workers=2)
    assert totals(result) == {"ran": 200, "passed": 199, "failed": 1}
    notes = (tmp_path / "notes").read_text().split()
    assert sorted(int(note) for note in notes if note != "start") == list(range(200))
    assert notes.count("start") < 60
    second = project.result("rerun")
    assert (second.status, started(second)) == (0, ["Sizes/Many.Runs/42"])


@pytest.mark.parametrize("flags", ["", "--gtest_output=xml:report.xml"])
def test_a_segfault_in_a_batch_is_blamed_on_its_case(run, flags):
    result = run("Sizes/*", "TROUBLE='one crash'", flags)
    assert totals(result) == {"ran": 200, "passed": 198, "failed": 2}
    assert failures(result)["Sizes/Many.Runs/100"].startswith("crash: SIGSEGV")


def test_crashes_exits_and_hangs(run):
    result = run("Rough.*", case_timeout=2)
    assert totals(result) == {"ran": 4, "passed": 1, "failed": 3}
    found = failures(result)
    assert "last words" in found["Rough.Segfaults"]
    assert found["Rough.Leaves"].startswith("crash: exit code 0")
    assert found["Rough.Hangs"].startswith("timeout")


@pytest.mark.parametrize(("trouble", "want"), [("suite set-up", "no card"), ("suite crash", "SIGABRT")])
def test_a_suites_set_up_fails_its_own_cases(run, trouble, want):
    result = run("Fixture.*:*.Passes", f"TROUBLE='{trouble}'")
    assert totals(result) == {"ran": 4, "passed": 2, "failed": 2}
    assert all(want in failures(result)[name] for name in ("Fixture.One", "Fixture.Two"))


@pytest.mark.parametrize(
    ("trouble", "want"),
    [
        ("global set-up", "no card"),
        ("global teardown", "no card"),
        ("suite teardown", "no card"),
        ("suite exit", "outside any case, with exit code 0"),
        ("exit code", "outside any case, with exit code 3"),
    ],
)
def test_failures_that_are_no_cases(run, trouble, want):
    result = run("Fixture.*", f"TROUBLE='{trouble}'")
    assert (result.status, failures(result)) == (1, {})
    assert want in result.log


def test_a_global_skip_skips_every_case(run):
    assert totals(run("Fixture.*", "TROUBLE='global skip'")) == {"ran": 2, "skipped": 2}


def test_no_case_or_no_program_fails(project, run):
    assert "no cases were found" in run("Nothing.*").log
    result = run_suite(project, step("gtest", "./missing"))
    assert result.status == 1
    assert "could not be listed: exit code 127" in result.log
