"""A pull request's report."""

from standin import Pull

from .waiting import eventually


def await_report(pull: Pull, text: str) -> str:
    """Also asserts that there is only one."""
    eventually(lambda: any(text in report.body for report in pull.reports), f"a report with {text!r}", 40)
    [report] = pull.reports
    return report.body
