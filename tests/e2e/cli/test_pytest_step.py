"""paddock/test with real pytest, and what the pool does for every framework."""

import textwrap

import pytest

from harness.scenery import job, run, say, uses, workflow
from harness.suites import CARDS, PYTHON, failures, reproduce, run_suite, started, step, totals

PYTEST = f"{PYTHON} -m pytest"
HEAD = """\
import os, pathlib, signal, subprocess, sys, time, unittest
import pytest
NOTES = pathlib.Path({notes!r})
FIRST = os.environ.get("GITHUB_RUN_ATTEMPT", "1") == "1"
def note(text):
    with NOTES.open("a") as file:
        print(text, file=file)
def await_notes(count):
    while len(NOTES.read_text().splitlines()) < count:
        time.sleep(0.02)
"""


class Suite:
    def __init__(self, project):
        self.project = project
        self._notes = project.folder.parent / "notes"
        self._notes.touch()

    def write(self, code, name="test_a.py"):
        self.project.write({name: HEAD.format(notes=str(self._notes)) + textwrap.dedent(code)})

    def run(self, code="", command=PYTEST, **inputs):
        if code:
            self.write(code)
        return run_suite(self.project, step("pytest", command, **inputs))

    def take_notes(self):
        notes = self._notes.read_text().splitlines()
        self._notes.write_text("")
        return notes


@pytest.fixture
def suite(project):
    return Suite(project)


@pytest.mark.parametrize("python", [PYTHON, "/usr/bin/python3"], ids=["ours", "debian"])
def test_each_kind_of_outcome(suite, python):
    suite.write("pytest.importorskip('no_such_module')", "test_optional.py")
    code = """
        @pytest.fixture
        def bad_start(): raise OSError("no card")
        @pytest.fixture
        def bad_end():
            yield
            raise OSError("leak")
        def test_passes(): print("quiet")
        def test_fails():
            print("my own words")
            assert 1 + 1 == 3
        @pytest.mark.skip(reason="later")
        def test_skipped(): pass
        @pytest.mark.xfail
        def test_expected(): assert False
        @pytest.mark.xfail
        def test_unexpected(): pass
        @pytest.mark.xfail(strict=True)
        def test_strict(): pass
        def test_setup(bad_start): pass
        def test_teardown(bad_end): pass
    """
    result = suite.run(code, f"{python} -m pytest")
    assert (result.status, totals(result)) == (1, {"ran": 9, "passed": 2, "failed": 4, "skipped": 3})
    found = {name.removeprefix("test_a.py::test_"): text for name, text in failures(result).items()}
    assert set(found) == {"fails", "strict", "setup", "teardown"}
    assert found["fails"].startswith("assert (1 + 1) == 3")
    assert "my own words" in found["fails"]
    assert found["setup"].startswith("in setup: OSError: no card")
    assert found["teardown"].startswith("in teardown: OSError: leak")
    assert "quiet" not in result.log
    assert "[2/9] Testing test_a.py::test_fails\n" in result.log


def test_subtests(suite):
    result = suite.run("""
        def test_one_fails(subtests):
            for n in range(3):
                with subtests.test(n=n):
                    assert n != 1
        def test_one_is_skipped(subtests):
            with subtests.test():
                pytest.skip()
        class Old(unittest.TestCase):
            def test_old(self):
                with self.subTest(size=0):
                    self.fail("empty")
    """)
    assert totals(result) == {"ran": 3, "passed": 1, "failed": 2}
    assert "size=0" in failures(result)["test_a.py::Old::test_old"]


def test_a_rerun_runs_only_the_failures_and_starts_no_worker_in_vain(suite):
    code = """
        note("import")
        @pytest.mark.parametrize("n", range(60))
        def test_n(n): assert not (FIRST and n == 7)
    """
    assert totals(suite.run(code, workers=3)) == {"ran": 60, "passed": 59, "failed": 1}
    suite.take_notes()
    second = suite.project.result("rerun")
    assert (second.status, totals(second)) == (0, {"ran": 1, "passed": 59, "flaky": 1})
    assert (started(second), suite.take_notes()) == (["test_a.py::test_n[7]"], ["import"])


def test_fixtures_live_between_cases_and_end_in_order(suite):
    suite.write(
        """
        @pytest.fixture(scope="session", autouse=True)
        def everything():
            note("session")
            yield
            note("session ends")
        @pytest.fixture(scope="module", autouse=True)
        def module(request):
            note(request.node.name)
            yield
            note("module ends")
        """,
        "conftest.py",
    )
    for name in ("test_a.py", "test_b.py"):
        suite.write("@pytest.mark.parametrize('n', range(50))\ndef test_n(n): pass", name)
    assert totals(suite.run()) == {"ran": 100, "passed": 100}
    assert suite.take_notes() == ["session", "test_a.py", "module ends", "test_b.py", "module ends", "session ends"]


def test_history_does_not_make_a_worker_rebuild_a_costly_fixture(suite):
    code = """
        @pytest.fixture(scope="module", autouse=True)
        def model():
            note(__name__)
            time.sleep(0.1)
        @pytest.mark.parametrize("n", range(4))
        def test_n(n): time.sleep(0.03 * n)
    """
    for name in ("test_a.py", "test_b.py"):
        suite.write(code, name)
    for _ in range(2):
        assert suite.run().status == 0
        assert sorted(suite.take_notes()) == ["test_a", "test_b"]


@pytest.mark.parametrize("end", ["raise OSError('leak')", "os.abort()"])
def test_a_module_that_ends_badly_fails_the_step_and_no_case(suite, end):
    suite.write("def test_b(): pass", "test_b.py")
    result = suite.run(f"""
        @pytest.fixture(scope="module")
        def module():
            yield
            {end}
        def test_a(module): pass
    """)
    assert (result.status, totals(result)) == (1, {"ran": 2, "passed": 2})
    assert "Problem: " in result.log
    assert totals(suite.project.result("rerun"))["ran"] == 2


def test_a_crash_or_a_timeout_is_blamed_on_its_case_and_the_rest_run(suite):
    code = """
        @pytest.mark.parametrize("n", range(5))
        def test_before(n): print("not mine")
        def test_segfault():
            os.write(1, b"last words")
            os.kill(os.getpid(), signal.SIGSEGV)
        def test_leaves(): os._exit(0)
        def test_gives_up(): pytest.exit("enough", returncode=0)
        def test_hangs():
            note(subprocess.Popen(["sleep", "100"]).pid)
            time.sleep(100)
        def test_its_child_has_gone(): assert not os.path.exists("/proc/" + NOTES.read_text().strip())
    """
    result = suite.run(code, case_timeout=3)
    assert totals(result) == {"ran": 10, "passed": 6, "failed": 4}
    found = {name.removeprefix("test_a.py::test_"): text for name, text in failures(result).items()}
    assert found["segfault"].startswith("crash: SIGSEGV")
    assert "last words" in found["segfault"]
    assert found["leaves"].startswith("crash: exit code 0")
    assert found["hangs"].startswith("timeout")
    assert "in test_hangs" in found["hangs"]
    assert "not mine" not in result.log


@pytest.mark.parametrize(
    ("code", "command", "want"),
    [
        ("def helper(): pass", PYTEST, "no cases were found"),
        ("def test_a(): pass", f"{PYTEST} -k other", "no cases were found"),
        ("import no_such_module", PYTEST, "No module named 'no_such_module'"),
        ("def test_a(): pass", f"{PYTEST} --no-such-option", "unrecognized arguments"),
        ("def test_a(): pass", "true", "ended before any case"),
        ("import atexit\ndef test_a(): atexit.register(os._exit, 7)", PYTEST, "exit code 7"),
        ("def test_a(): pass", f"{PYTEST} && {PYTEST}", "only once"),
    ],
)
def test_failures_that_are_no_cases(suite, code, command, want):
    result = suite.run(code, command)
    assert (result.status, failures(result)) == (1, {})
    assert want in result.log


def test_going_on_past_a_collection_error_still_fails(suite):
    suite.write("import no_such_module", "test_b.py")
    result = suite.run("def test_a(): pass", f"{PYTEST} --continue-on-collection-errors")
    assert (result.status, totals(result)) == (1, {"ran": 1, "passed": 1})


def test_a_worker_that_keeps_dying_at_its_start_is_given_up(suite):
    result = suite.run("""
        note("import")
        if len(NOTES.read_text().split()) > 1: os._exit(9)
        def test_crashes(): os.abort()
        def test_never_runs(): pass
    """)
    assert (result.status, len(suite.take_notes())) == (1, 4)
    assert "Problem: a worker ended before any case, with exit code 9" in result.log


def test_the_users_options_and_variables_hold_but_for_those_on_scheduling(suite):
    suite.project.write({"sub/pytest.ini": "[pytest]\naddopts = -x -n 2\nmarkers = slow", "sub/src/mine.py": ""})
    suite.write("@pytest.fixture\ndef plugged(): return 1", "sub/src/plugin.py")
    suite.write(
        """
        import mine
        @pytest.mark.parametrize("text", ["it's $HOME", "b"])
        def test_fails(text): assert text == "b"
        def test_goes_on(plugged, request): assert not hasattr(request.config, "workerinput")
        def test_starts_pytest(): subprocess.run([sys.executable, "-m", "pytest", "-n0", "-k", "goes_on"], check=True)
        @pytest.mark.slow
        def test_slow(): assert False
        def test_unwanted(): assert False
        """,
        "sub/tests/test_a.py",
    )
    variables = {"PYTEST_PLUGINS": "plugin", "PYTEST_ADDOPTS": "-m 'not slow'"}
    command = f"PYTHONPATH=src {PYTEST} tests -k 'not unwanted'"
    result = run_suite(suite.project, step("pytest", command, working_directory="sub") | {"env": variables})
    assert totals(result) == {"ran": 4, "passed": 3, "failed": 1}
    (failure,) = failures(result).values()
    assert "1 failed in" in reproduce(suite.project, failure).stdout


def test_a_case_that_fails_first_in_every_process_is_failed_not_flaky(suite):
    # It retries as pytest-rerunfailures does, and under its name.
    suite.write(
        """
        from _pytest.runner import runtestprotocol
        def pytest_runtest_protocol(item, nextitem):
            runtestprotocol(item, nextitem=nextitem, log=False)
        """,
        "rerunfailures.py",
    )
    code = """
        calls = []
        def test_cold():
            calls.append(1)
            assert len(calls) > 1
    """
    assert totals(suite.run(code, f"{PYTEST} -p rerunfailures")) == {"ran": 1, "failed": 1}
    assert totals(suite.project.result("rerun")) == {"ran": 1, "failed": 1}


def test_a_known_flaky_case_is_retried_in_a_process_of_its_own(suite):
    code = """
        def test_flaky():
            note(os.getpid())
            assert len(NOTES.read_text().split()) % 2 == 0
        def test_steady(): pass
    """
    assert (suite.run(code).status, suite.project.result("rerun").status) == (1, 0)
    suite.take_notes()
    result = suite.run()
    assert (result.status, totals(result)) == (0, {"ran": 2, "passed": 1, "flaky": 1})
    assert len(set(suite.take_notes())) == 2


def test_each_case_runs_once_however_timings_change(suite):
    code = """
        @pytest.mark.parametrize("n", range(120))
        def test_n(n):
            note(n)
            time.sleep(0.1 * (n % 20 == int(os.environ["GITHUB_RUN_ATTEMPT"])))
            assert not (FIRST and n % 30 == 0)
    """
    suite.run(code, workers=3)
    assert sorted(map(int, suite.take_notes())) == list(range(120))
    assert suite.project.result("rerun").status == 0
    assert sorted(map(int, suite.take_notes())) == [0, 30, 60, 90]
    assert suite.project.result("rerun", "test", "--full").status == 0
    assert sorted(map(int, suite.take_notes())) == list(range(120))


def test_long_cases_after_tiny_ones_are_shared_out(suite):
    code = """
        @pytest.mark.parametrize("n", range(300))
        def test_n(n):
            if 150 <= n < 153:
                note(n)
                await_notes(3)
    """
    assert totals(suite.run(code, workers=3, case_timeout=30)) == {"ran": 300, "passed": 300}


def test_each_card_has_one_worker(suite):
    suite.write("""
        @pytest.mark.parametrize("n", range(3))
        def test_n(n):
            note(os.environ["PADDOCK_CARDS"] + " " + os.environ["CUDA_VISIBLE_DEVICES"])
            await_notes(3)
    """)
    assert run_suite(suite.project, step("pytest", PYTEST, workers=""), runner=CARDS, runs_on="gpu:3").status == 0
    assert sorted(suite.take_notes()) == ["3 3", "5 5", "6 6"]


def test_jobs_of_a_suite_share_its_cases(suite):
    suite.write("""
        @pytest.mark.parametrize("n", range(40))
        def test_n(n):
            note(n)
            await_notes(2)
    """)
    suite.project.write({"runner.yml": "slots: 2\nsandbox: none"})
    steps = [uses("checkout"), step("pytest", PYTEST, suite="unit", case_timeout=30)]
    result = suite.project.run_jobs(job("a", *steps) + job("b", *steps), "--runner", "runner.yml")
    assert (result.status, totals(result, "a")["ran"] + totals(result, "b")["ran"]) == (0, 40)
    assert sorted(map(int, suite.take_notes())) == list(range(40))


def test_a_case_that_a_rerun_does_not_collect_fails_it(suite):
    suite.run("@pytest.mark.parametrize('first', [FIRST])\ndef test_a(first): assert not first")
    result = suite.project.result("rerun")
    assert result.status == 1
    assert "the case lists differ" in result.log


@pytest.mark.parametrize("capture", ["fd", "no"])
def test_names_and_output_stay_text_and_keep_secrets(suite, capture):
    suite.write("""
        def test_other(): print("not mine")
        @pytest.mark.parametrize("token", [os.environ["TOKEN"]])
        def test_a(token):
            print(f"\\n::set-output name=ran::forged\\n::add-mask::visible\\n\\x1b[31mvisible {token}")
            assert not FIRST, token
    """)
    tests = step("pytest", f"{PYTEST} --capture={capture}", id="t") | {"env": {"TOKEN": "${{ secrets.TOKEN }}"}}
    steps = [uses("checkout"), tests, run(say("${{ steps.t.outputs.ran }}"), if_="always()")]
    result = suite.project.run_jobs(job("test", *steps), "--secret", "TOKEN=hunter2")
    assert "  | visible ***\n" in failures(result)["test_a.py::test_a[***]"]
    assert ("hunter2" in result.log, "not mine" in result.log, result.said()) == (False, False, ["2"])
    assert totals(suite.project.result("rerun", "--secret", "TOKEN=hunter2")) == {"ran": 1, "passed": 1, "flaky": 1}


def test_a_step_that_runs_out_of_time_keeps_its_results(suite):
    suite.write("def test_a(): pass\ndef test_b(): time.sleep(100 * FIRST)\ndef test_c(): pass")
    first = run_suite(suite.project, step("pytest", PYTEST) | {"timeout-minutes": 0.15})
    assert (first.status, totals(first)["passed"]) == (1, 1)
    second = suite.project.result("rerun")
    assert (second.status, sorted(started(second))) == (0, ["test_a.py::test_b", "test_a.py::test_c"])


def test_a_cancelled_job_keeps_its_results(suite):
    suite.write("""
        def test_a(): pass
        def test_b():
            note("waiting")
            time.sleep(100)
    """)
    breaks = run(f"until [ -s {suite.project.folder.parent}/notes ]; do sleep 0.05; done; false", if_="matrix.n == 2")
    legs = job("test", uses("checkout"), breaks, step("pytest", PYTEST), strategy={"matrix": {"n": [1, 2]}})
    suite.project.write({"runner.yml": "slots: 2\nsandbox: none"})
    result = suite.project.run_jobs(legs, "--runner", "runner.yml")
    assert (result.jobs["test (1)"]["conclusion"], totals(result, "test (1)")["passed"]) == ("cancelled", 1)


def test_a_quiet_case_outlasts_the_runners_silence_limit(suite):
    suite.write("def test_a(): time.sleep(2.5)")
    runner = "silence-seconds: 1\nsandbox: none"
    assert run_suite(suite.project, step("pytest", PYTEST), runner=runner).status == 0


def test_it_runs_in_the_sandbox(project):
    project.write({"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os.abort()"})
    result = run_suite(project, step("pytest", "/usr/bin/python3 -m pytest"), runner="sandbox: bubblewrap")
    assert totals(result) == {"ran": 2, "passed": 1, "failed": 1}


@pytest.mark.parametrize(
    ("inputs", "want"),
    [
        ({"run": "x"}, 'needs the input "framework"'),
        ({"framework": "pytset", "run": "x"}, "pytest"),
        ({"framework": "pytest"}, 'needs the input "run"'),
        ({"framework": "gtest", "run": "x", "derive": "zero-size"}, "only for the framework tensor"),
        ({"framework": "tensor", "run": "x"}, 'needs the input "cases"'),
        ({"framework": "tensor", "run": "x", "cases": "x", "derive": "zero"}, "zero-size"),
        ({"framework": "tensor", "run": "x", "cases": "x", "reference": "jax"}, "torch"),
        ({"framework": "ctest", "run": "x", "workers": 0}, "workers must be"),
        ({"framework": "${{ vars.KIND }}", "run": "x", "cases": "x", "workers": "${{ vars.N }}"}, ""),
    ],
)
def test_check_knows_the_inputs(project, inputs, want):
    project.write(workflow(job("test", uses("paddock/test@v1", **inputs))))
    checked = project.paddock("check")
    assert checked.returncode == (1 if want else 0)
    assert want in checked.stdout + checked.stderr
