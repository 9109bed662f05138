"""One pull request, from its opening to its backport and its revert."""

import re

import pytest

from harness.reports import await_report
from harness.scenery import CONFIG, MAINTAINER, WRITER, job, workflow
from harness.suite import Suite, case
from harness.waiting import await_attempt, await_check, await_check_on, eventually

RELEASE = "release/1"
POLICY = f"""\
welcome: Thanks for your change!
template:
  - {{heading: PR Types, values: [Bug fixes]}}
approvals:
  - {{name: Kernels, paths: [kernels], approvers: [{MAINTAINER}]}}
"""


def opened_into(repo, base):
    ours = (pull for pull in repo.pulls.values() if pull.author.endswith("[bot]") and pull.base == base)
    return next(ours, None)


def changes_of(pull):
    return pull.repo.git.changes_between(pull.repo.head(pull.base), pull.head)


@pytest.mark.timeout(180)
def test_from_a_bad_template_to_a_backport_and_a_revert(tmp_path, server, start_runner, repo):
    start_runner(
        server, sandbox="none", group="XPU", devices=[{"kind": "xpu", "index": 0}], **{"default-cards": {"xpu": 1}}
    )
    suite = Suite(tmp_path / "suite", 6)
    on = {"pull_request": None, "push": {"branches": ["main"]}}
    jobs = workflow(job("xpu", *suite.steps(), runs_on="{group: XPU}"), on=on)
    await_check_on(repo, repo.push({CONFIG: POLICY, "kernels/add.cc": "old\n"} | suite.files | jobs), "xpu", "success")
    repo.push({"version.txt": "1\n"}, branch=RELEASE)

    pull = repo.open_pull(WRITER, {"kernels/add.cc": "draft\n", "breaks-1": ""}, body="Fixes add.")
    await_check(pull, "PR template", "failure")
    assert f"`{case(1)}`: **this PR**" in await_report(pull, "1 job did not pass")
    assert pull.said_on("welcome") == ["Thanks for your change!"]
    assert [text[0] for text in pull.said_on("template")] == ["❌"]
    pull.edit("### PR Types\r\nBug fixes\r\n")
    await_check(pull, "PR template", "success")
    pull.review(MAINTAINER)
    await_check(pull, "Check approval", "success")

    suite.fail(3, times=1)
    head = pull.force_push({"kernels/add.cc": "new\n"})
    await_check(pull, "Check approval", "failure")  # The approval was of another head.
    report = await_report(pull, case(3))
    assert (head in report, case(1) in report, "on xpu" in report) == (True, False, True)
    suite.take_ran()
    server.ask(pull, re.search("comment `(/re-run)`", report)[1])
    assert (await_attempt(pull, "xpu", 2).state, suite.take_ran()) == ("success", [3])
    report = await_report(pull, "A policy check did not pass")
    assert re.search(rf"1 \*\*flaky\*\*.*{re.escape(case(3))}", report)
    assert "Kernels" in report
    assert "Do what `Check approval` asks for" in report

    pull.review(MAINTAINER)
    await_report(pull, "✅ Passed")
    assert {check.state for check in pull.checks.values()} == {"success"}
    assert ([text[0] for text in pull.said_on("template")], len(pull.reports)) == (["✅"], 1)
    pull.merge("squash")

    server.ask(pull, f"/cherry-pick {RELEASE}")
    backport = eventually(lambda: opened_into(repo, RELEASE), "the backport")
    assert changes_of(backport) == {"kernels/add.cc": "new\n"}
    await_check(backport, "Paddock", "success")
    server.ask(pull, "/revert", MAINTAINER)
    revert = eventually(lambda: opened_into(repo, "main"), "the revert")
    assert changes_of(revert) == {"kernels/add.cc": "old\n"}
    await_check(revert, "Paddock", "success")
