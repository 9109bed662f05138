"""paddock/test on lists of NumPy calls, and `paddock case`."""

import pytest

from harness.suites import PYTHON, failures, reproduce, run_suite, started, step, totals

GOOD = 'numpy.abs(Tensor([2, 3],"float32"), )'
BAD = 'numpy.matmul(Tensor([2, 3],"float32"), Tensor([4, 5],"float32"), )'

# Python imports this by itself. It gives NumPy operators that misbehave.
FAULTS = """
import os, time, numpy
def mend(name, fault):
    real = getattr(numpy, name)
    def operator(x): return fault() if os.environ["GITHUB_RUN_ATTEMPT"] == "1" else real(x)
    operator.__module__ = "numpy"
    setattr(numpy, name, operator)
def no_memory(): raise MemoryError
mend("cbrt", lambda: (os.write(2, b"last words"), os.abort()))
mend("sinh", lambda: time.sleep(100))
mend("cosh", no_memory)
"""


def run_lines(project, *lines, python=PYTHON, **inputs):
    project.write({"cases/list.txt": "".join(f"{line}\n" for line in lines)})
    return run_suite(project, step("tensor", python, cases="cases/*.txt", **inputs))


def test_a_call_that_raises_fails_and_its_line_reproduces_it(project):
    result = run_lines(project, GOOD, BAD, GOOD)
    assert (result.status, totals(result)) == (1, {"ran": 2, "passed": 1, "failed": 1})
    assert "only checked to work" in result.log
    again = reproduce(project, failures(result)[BAD])
    assert again.returncode == 1
    assert "failed: error: ValueError" in again.stdout
    assert started(project.result("rerun")) == [BAD]


def test_derived_cases_run_too_and_invalid_ones_are_skipped(project):
    result = run_lines(project, 'numpy.max(Tensor([2],"float32"), )', derive="zero-size, zero-dim")
    assert (result.status, totals(result)) == (0, {"ran": 3, "passed": 2, "skipped": 1})


def test_faults_are_blamed_among_pipelined_cases(project):
    project.write({"site/sitecustomize.py": FAULTS})
    lines = [f'numpy.abs(Tensor([{size}],"float32"), )' for size in range(1, 601)]
    faults = [f'numpy.{name}(Tensor([2],"float32"), )' for name in ("cbrt", "sinh", "cosh")]
    for place, line in zip((100, 300, 500), faults, strict=True):
        lines.insert(place, line)
    result = run_lines(project, *lines, python=f"PYTHONPATH=site {PYTHON}", workers=2, case_timeout=3)
    assert totals(result) == {"ran": 603, "passed": 600, "failed": 3}
    assert sorted(started(result)) == sorted(lines)
    assert [failures(result)[line].split(":")[0] for line in faults] == ["crash", "timeout", "out of memory"]
    assert totals(project.result("rerun")) == {"ran": 3, "passed": 600, "flaky": 3}


def test_a_very_long_case_arrives_whole(project):
    long = "numpy.concatenate(list[" + 'Tensor([1],"float32"),' * 900 + "], )"
    assert totals(run_lines(project, GOOD, long, long.replace("[1]", "[2]"))) == {"ran": 3, "passed": 3}


@pytest.mark.parametrize(
    ("lines", "inputs", "want"),
    [
        ([], {}, "no cases were found"),
        ([GOOD, "numpy.abs(open('x'))"], {}, "cases/list.txt:2:11: error"),
        ([GOOD], {"reference": "numpy"}, "with itself"),
        ([GOOD], {"python": f"{PYTHON} -S"}, "cannot import numpy"),
        ([GOOD], {"python": "no-such-python"}, "exit code 127"),
        ([GOOD], {"working_directory": "cases"}, "no file matches"),
    ],
)
def test_failures_that_are_no_cases(project, lines, inputs, want):
    result = run_lines(project, *lines, **inputs)
    assert (result.status, started(result)) == (1, [])
    assert want in result.log


@pytest.mark.parametrize(
    ("arguments", "status", "want"),
    [
        ([GOOD], 0, "passed: with no reference"),
        (["--derived", BAD], 0, "skipped: invalid"),
        (["numpy.abs("], 2, "error"),
        (["--device", "tpu", GOOD], 2, "the device must be"),
        (["--reference", "numpy", GOOD], 2, "with itself"),
    ],
)
def test_one_case_by_hand(project, arguments, status, want):
    ran = project.paddock("case", "--python", PYTHON, *arguments)
    assert ran.returncode == status
    assert want in ran.stdout + ran.stderr
