"""paddock/test with real CMake and CTest."""

import textwrap

import pytest

from harness.suites import CARDS, failures, reproduce, run_suite, started, step, totals

HEAD = """\
cmake_minimum_required(VERSION 3.20)
project(sample NONE)
enable_testing()
function(check name script)
  add_test(NAME "${name}" COMMAND sh -c "${script}" "${name}")
  if(ARGN)
    set_tests_properties("${name}" PROPERTIES ${ARGN})
  endif()
endfunction()
set(note "echo $0 >> $NOTES")
set(first "[ $GITHUB_RUN_ATTEMPT = 1 ]")
"""


@pytest.fixture
def run(project, tmp_path):
    def run(tests, flags="", runner="", runs_on="cpu", **inputs):
        project.write({"CMakeLists.txt": HEAD + textwrap.dedent(tests)})
        steps = ["cmake -B build -G Ninja", step("ctest", f"ctest --test-dir build {flags}", **inputs)]
        return run_suite(project, *steps, runner=runner, runs_on=runs_on, env={"NOTES": str(tmp_path / "notes")})

    return run


@pytest.fixture
def take_notes(tmp_path):
    def take():
        notes = (tmp_path / "notes").read_text().splitlines()
        (tmp_path / "notes").unlink()
        return notes

    return take


def test_a_tests_own_properties_hold(project, run):
    tests = """
        check(passes "[ $COLOUR = red ]" ENVIRONMENT COLOUR=red)
        check("fails (a+b)" "echo my own words && false")
        check(inverted false WILL_FAIL ON)
        check(matches "echo fine && false" PASS_REGULAR_EXPRESSION fine)
        check(alarms "echo LEAK" FAIL_REGULAR_EXPRESSION LEAK)
        check(skips "exit 77" SKIP_RETURN_CODE 77)
        check(disabled false DISABLED ON)
        check(slow "sleep 100" TIMEOUT 0.3)
        check(hangs "echo last words && sleep 100")
        check(crashes "kill -SEGV $$")
        check(lies "echo '1/1 Test #1: lies ....   Passed    0.00 sec' && false")
        add_test(NAME unbuilt COMMAND ./missing)
    """
    result = run(tests, workers=2, case_timeout=4)
    assert (result.status, totals(result)) == (1, {"ran": 12, "passed": 3, "failed": 7, "skipped": 2})
    found = failures(result)
    assert "my own words" in found["fails (a+b)"]
    assert [found[name].split(":")[0] for name in ("slow", "hangs", "crashes")] == ["timeout", "timeout", "crash"]
    assert "last words" in found["hangs"]
    assert "Could not find executable" in found["unbuilt"]
    assert (
        "1 tests failed out of 1"
        in reproduce(project, "cmake -B build -G Ninja && " + found["fails (a+b)"].rpartition("Reproduce: ")[2]).stdout
    )


FIXTURES = """
    check(a "${note} && kill -0 $(cat server) && ! ${first}" FIXTURES_REQUIRED db LABELS wanted)
    check(b "${note}" FIXTURES_REQUIRED db LABELS wanted)
    check(other "${note}")
    check(stop "${note}" FIXTURES_CLEANUP db FIXTURES_REQUIRED disk)
    check(start "${note} && (sleep 100 >/dev/null 2>&1 & echo $! > server)" FIXTURES_SETUP db FIXTURES_REQUIRED disk)
    check(unmount "${note}" FIXTURES_CLEANUP disk)
    check(mount "${note}" FIXTURES_SETUP disk)
"""


@pytest.mark.parametrize("flags", ["-L wanted", "-R '^[ab]$'", "-E other"])
def test_fixtures_run_once_a_job_and_again_on_a_rerun(project, run, take_notes, flags):
    assert totals(run(FIXTURES, flags, workers=3)) == {"ran": 2, "passed": 1, "failed": 1}
    notes = take_notes()
    assert (notes[:2], sorted(notes[2:4]), notes[4:]) == (["mount", "start"], ["a", "b"], ["stop", "unmount"])
    second = project.result("rerun")
    assert (second.status, started(second)) == (0, ["a"])
    assert take_notes() == ["mount", "start", "a", "stop", "unmount"]


def test_a_failed_set_up_fails_its_cases_and_is_cleaned_up(run, take_notes):
    result = run("""
        check(start "echo no port && false" FIXTURES_SETUP db)
        check(a "${note}" FIXTURES_REQUIRED db)
        check(b true)
        check(stop "${note}" FIXTURES_CLEANUP db)
    """)
    assert (totals(result), take_notes()) == ({"ran": 2, "passed": 1, "failed": 1}, ["stop"])
    assert "no port" in failures(result)["a"]


def test_a_failed_clean_up_fails_the_step(run):
    result = run("check(a true FIXTURES_REQUIRED db)\ncheck(stop false FIXTURES_CLEANUP db)")
    assert (result.status, totals(result)) == (1, {"ran": 1, "passed": 1})
    assert "the clean-up stop failed" in result.log


def test_a_test_follows_what_it_depends_on(project, run, take_notes):
    tests = """
        check(reads "${note} && cat made && ! ${first}" DEPENDS makes)
        check(makes "sleep 0.2 && ${note} && touch made" DEPENDS no_such_test)
    """
    for workers in (1, 2):
        project.environment["XDG_STATE_HOME"] += "-anew"
        assert totals(run(tests, workers=workers)) == {"ran": 2, "passed": 1, "failed": 1}
        assert take_notes() == ["makes", "reads"]
    assert totals(project.result("rerun")) == {"ran": 1, "passed": 1, "flaky": 1}
    assert take_notes() == ["makes", "reads"]


def test_a_test_that_fails_when_run_for_anothers_sake_fails_the_step(project, run):
    assert run('check(makes "${first}")\ncheck(reads "! ${first}" DEPENDS makes)').status == 1
    again = project.result("rerun")
    assert again.status == 1
    assert "makes failed when it ran for the cases that depend on it" in again.log


def test_locks_and_serial_tests_exclude_others(run):
    tests = """
        foreach(n RANGE 3)
          check(locked${n} "mkdir lock && sleep 0.1 && rmdir lock" RESOURCE_LOCK port)
          check(plain${n} "touch busy$0 && sleep 0.1 && rm busy$0")
          check(serial${n} "! ls -d busy* && ! ls -d lock && sleep 0.1 && ! ls -d busy*" RUN_SERIAL ON)
        endforeach()
    """
    assert totals(run(tests, workers=3)) == {"ran": 12, "passed": 12}


LABELS = """
    set(cards "echo $0 $CUDA_VISIBLE_DEVICES >> $NOTES")
    check(one "${cards}")
    check(two "${cards}" LABELS RUN_TYPE=DIST)
    check(all "${cards}" LABELS RUN_TYPE=EXCLUSIVE:NIGHTLY)
"""


def test_labels_give_several_cards(run, take_notes):
    assert run(LABELS, runner=CARDS, runs_on="gpu:3", workers="").status == 0
    cards = {name: set(ids.split(",")) for name, ids in map(str.split, take_notes())}
    assert (len(cards["one"]), len(cards["two"]), cards["all"]) == (1, 2, {"3", "5", "6"})
    assert "it needs 2 cards" in failures(run(LABELS, runner=CARDS, runs_on="gpu"))["two"]


def test_two_tests_of_one_name_both_count(project, run):
    project.write({"inner/CMakeLists.txt": "check(same false)"})
    assert totals(run("check(same true)\nadd_subdirectory(inner)")) == {"ran": 2, "passed": 1, "failed": 1}


@pytest.mark.parametrize(
    ("tests", "want"), [("", "no cases were found"), ("check(a true DEPENDS b)\ncheck(b true DEPENDS a)", "Problem: ")]
)
def test_no_tests_or_a_cycle_fails(run, tests, want):
    result = run(tests)
    assert (result.status, started(result)) == (1, [])
    assert want in result.log
