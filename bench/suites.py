"""The test suites that are timed, as files to write."""

import itertools
import random
from collections.abc import Iterator

FILES = 20
OPERATORS = ["add", "subtract", "multiply", "maximum"]

# Each case notes that it ran, in a file outside the checkout, so that neither side is taken at its word.
CASE = """\
import os
import time


def case(number, seconds, fails):
    began = time.time()
    if seconds and "HURRY" not in os.environ:
        time.sleep(seconds)
    with open(os.environ["LEDGER"], "a") as ledger:
        ledger.write(f"{number} {began} {time.time()}\\n")
    assert not fails
"""

# The same work as a tensor case with no reference: seeded inputs, and the call.
TENSOR_TEST = """\
import numpy
import pytest

with open("calls.txt") as calls:
    CALLS = calls.read().splitlines()
generator = numpy.random.RandomState(0)


@pytest.mark.parametrize("number", range(len(CALLS)))
def test_call(number):
    operator, *shapes = CALLS[number].split()
    generator.seed(number)
    inputs = [generator.uniform(-1, 1, list(map(int, shape.split(",")))).astype("float32") for shape in shapes]
    getattr(numpy, operator)(*inputs)
"""


def pytest_suite(seconds: list[float], failing: list[int]) -> dict[str, str]:
    """A test function for each duration, in that order."""
    files = {"tests/ledger.py": CASE}
    for number, duration in enumerate(seconds):
        name = f"tests/test_{number * FILES // len(seconds):02}.py"
        files.setdefault(name, "from ledger import case\n")
        files[name] += f"\n\ndef test_{number}():\n    case({number}, {duration}, {number in failing})\n"
    return files


def skewed_durations(count: int, total: float) -> list[float]:
    """By Zipf's law, in no order: a few cases are most of the work."""
    weights = [1 / rank for rank in range(3, count + 3)]
    random.Random(1).shuffle(weights)
    return [total * weight / sum(weights) for weight in weights]


def _calls(count: int, failing: list[int]) -> Iterator[tuple[str, list[int], list[int]]]:
    """No two are alike. The failing ones have a last axis that does not broadcast."""
    axes = [(1, 1), (2, 1), (1, 2), (2, 2), (3, 1), (1, 3), (3, 3)]
    shapes = itertools.chain.from_iterable(itertools.product(axes, repeat=rank) for rank in itertools.count(1))
    calls = ((operator, shape) for shape in shapes for operator in OPERATORS)
    for number, (operator, shape) in enumerate(itertools.islice(calls, count)):
        first, second = zip(*shape, *([(2, 3)] if number in failing else []), strict=True)
        yield operator, list(first), list(second)


def tensor_list(count: int, failing: list[int]) -> dict[str, str]:
    lines = (f'numpy.{name}(Tensor({a},"float32"), Tensor({b},"float32"), )\n' for name, a, b in _calls(count, failing))
    return {"cases.txt": "".join(lines)}


def tensor_calls_for_pytest(count: int, failing: list[int]) -> dict[str, str]:
    lines = (f"{name} {','.join(map(str, a))} {','.join(map(str, b))}\n" for name, a, b in _calls(count, failing))
    return {"calls.txt": "".join(lines), "tests/test_calls.py": TENSOR_TEST}
