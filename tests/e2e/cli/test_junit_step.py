"""paddock/results, on JUnit XML as tools write it."""

import pytest

from harness.scenery import uses
from harness.suites import PYTHON, failures, run_suite, totals

RESULTS = uses("paddock/results@v1", files="reports/*.xml")
PASS = '<testcase classname="a" name="passes" time="0.5"/>'


def read(project, *reports):
    project.write({f"reports/{number}.xml": text for number, text in enumerate(reports)})
    return run_suite(project, RESULTS)


def suite(body, attributes=""):
    return f'<testsuite name="s" {attributes}>{body}</testsuite>'


@pytest.mark.parametrize("root", ["{}", "<testsuites>{}</testsuites>", '\ufeff<?xml version="1.0"?>\r\n{}\r\n'])
def test_either_root_and_a_raw_escape_byte(project, root):
    failure = '<failure message="\x1b[31mwanted 2\x1b[0m"><![CDATA[at \x1b[2mmain.js]]></failure>'
    result = read(project, root.format(suite(f'{PASS}<testcase classname="a" name="fails">{failure}</testcase>')))
    assert (result.status, totals(result)) == (1, {"ran": 2, "passed": 1, "failed": 1})
    assert failures(result) == {"a.fails": "wanted 2\n  | wanted 2\n  | at main.js\n"}


def test_skipped_and_flaky(project):
    cases = """<testcase name="a" status="run" result="skipped"/><testcase name="b" status="notrun"/>
        <testcase name="c"><skipped/></testcase><testcase name="d"><flakyFailure message="late"/></testcase>"""
    result = read(project, suite(PASS + cases))
    assert (result.status, totals(result)) == (0, {"ran": 5, "passed": 1, "flaky": 1, "skipped": 3})


@pytest.mark.parametrize("order", [1, -1])
def test_a_repeated_name_hides_no_failure(project, order):
    reports = [suite(PASS * 2), suite(PASS.replace("/>", "><error/></testcase>"))][::order]
    result = read(project, *reports)
    assert (result.status, totals(result)) == (1, {"ran": 3, "passed": 2, "failed": 1})


@pytest.mark.parametrize(
    ("reports", "want"),
    [
        ([], 'no file matches "reports/*.xml"'),
        (["<testsuites/>"], "no cases were found"),
        ([suite(PASS), ""], "reports/1.xml: it is cut short"),
        ([suite(PASS), suite(PASS).removesuffix("</testsuite>")], "reports/1.xml: it is cut short"),
        ([suite(PASS), "<coverage/>"], "its root is <coverage>"),
        ([suite(PASS + '<error message="no database"/>')], "no database"),
        ([suite(PASS, 'errors="1"')], "counts 1 failures and errors, but shows 0"),
        (["<testsuite>" * 5000 + PASS + "</testsuite>" * 5000], "nested more than"),
    ],
)
def test_failures_that_are_no_cases(project, reports, want):
    result = read(project, *reports)
    assert result.status == 1
    assert want in result.log


def test_reports_of_real_tools(project):
    project.write(
        {
            "test_a.py": "import pytest\ndef test_a(): pass\ndef test_b(): assert 0\ndef test_c(): pytest.skip()",
            "CTestTestfile.cmake": "add_test(good true)\nadd_test(bad false)\nadd_test(unbuilt ./missing)",
        }
    )
    write = f"{PYTHON} -m pytest --junitxml reports/py.xml || ctest --output-junit reports/c.xml || true"
    result = run_suite(project, write, RESULTS)
    assert totals(result) == {"ran": 6, "passed": 2, "failed": 3, "skipped": 1}
    assert "Problem" not in result.log
