"""Runs the tests, and prints the library's coverage as lcov."""

import sys
import trace
import unittest
from collections.abc import Iterator
from pathlib import Path
from types import CodeType


def lines_of(code: CodeType) -> Iterator[int]:
    yield from (line for _, _, line in code.co_lines() if line)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from lines_of(inner)


tracer = trace.Trace(trace=False, ignoredirs=[sys.base_prefix])
result = tracer.runfunc(lambda: unittest.TextTestRunner().run(unittest.TestLoader().discover("tests")))
counts = tracer.results().counts
for source in sorted(Path("src").resolve().rglob("*.py")):
    print(f"SF:{source}")
    for number in sorted(set(lines_of(compile(source.read_text(), source, "exec")))):
        print(f"DA:{number},{counts.get((str(source), number), 0)}")
    print("end_of_record")
sys.exit(not result.wasSuccessful())
