"""The grid of test cases, a case's history, and the flakiest cases."""

import re

import pytest
from playwright.sync_api import expect

from dashboard.scenes import run_page
from harness.scenery import WRITER, job, uses, workflow
from harness.suite import Suite, case
from harness.suites import PYTHON, step
from harness.waiting import await_check, await_check_on


@pytest.fixture
def host(server, start_runner):
    return start_runner(server, sandbox="none", devices=[{"kind": "gpu", "index": 0}])


@pytest.mark.slow
def test_a_failure_is_traced_rerun_and_then_listed_as_flaky(tmp_path, repo, host, visit):
    suite = Suite(tmp_path / "suite", 120)
    suite.fail(7, times=1)
    jobs = job("on-gpu", *suite.steps(), runs_on="gpu") + job("on-cpu", *suite.steps(), needs="on-gpu", if_="always()")
    await_check_on(repo, repo.push(suite.files | workflow(jobs, on="push")), "Paddock", "failure")
    user = visit()
    page = user.open("/runs/1/tests")
    expect(page.locator("thead b")).to_have_text(["cpu", "gpu"])
    expect(page.locator("tbody tr").first).to_contain_text(case(7))
    assert [icon.get_attribute("aria-label") for icon in user.row(case(7)).get_by_role("img").all()] == [
        "Passed",
        "Failed",
    ]
    user.link("Next page").click()
    expect(page.locator("tbody tr")).to_have_count(20)
    user.link("First page").click()
    page.get_by_label("Filter by name").fill("[11")
    expect(page.locator("tbody tr")).to_have_count(11)
    user.link("Failed").click()
    expect(page.get_by_text("No cases match")).to_be_visible()
    page.get_by_label("Filter by name").fill("")
    user.row(case(7)).get_by_role("link", name="Failed").click()
    expect(page.get_by_role("dialog")).to_contain_text("case 7 went wrong")
    user.link("Job log").click()
    expect(page.locator(".findings")).to_contain_text("1 failed, 119 passed")

    suite.take_ran()
    user.button("Rerun every case").click()
    user.await_status("Passed")
    assert len(suite.take_ran()) >= 120
    await_check_on(repo, repo.push({"later": ""}), "Paddock", "success")
    user.link("acme/tensor").click()
    user.link("Flaky cases").click()
    user.link("Most card time").click()
    expect(user.row(case(7)).locator("td").nth(4)).to_have_text(re.compile(r"\d"))
    user.link(case(7)).click()
    expect(page.get_by_role("dialog")).to_contain_text("2 runs: 1 flaky, 1 passed")
    user.button("Close").click()
    expect(page).not_to_have_url(re.compile("case="))


@pytest.mark.slow
def test_a_long_history_comes_in_pages(repo, runner, visit):
    report = """echo '<testsuite><testcase name="steady"/></testsuite>' > report.xml"""
    files = workflow(job("test", report, uses("paddock/results@v1", files="report.xml")), on="push")
    for number in range(22):
        check = await_check_on(repo, repo.push(files | {"number": str(number)}), "test", "success")
    user = visit()
    page = user.open(check.details_url)
    page.locator("[data-key=tests] summary").click()
    user.link("All of this job's cases").click()
    user.row("steady").get_by_role("link").click()
    expect(page.locator(".past tbody tr")).to_have_count(20)
    user.button("Older runs").click()
    expect(page.locator(".past tbody tr")).to_have_count(22)
    expect(user.button("Older runs")).to_have_count(0)


def test_tensor_cases_are_grouped_by_operator(repo, runner, visit):
    calls = [f'numpy.abs(Tensor([{size}],"float32"), )' for size in (1, 2, 3)]
    calls.append('numpy.matmul(Tensor([2, 3],"float32"), Tensor([4, 5],"float32"), )')
    files = workflow(job("test", uses("checkout"), step("tensor", PYTHON, cases="cases.txt")))
    pull = repo.open_pull(WRITER, files | {"cases.txt": "\n".join(calls)})
    user = visit()
    await_check(pull, "test", "failure")
    page = user.open(run_page(pull))
    user.link("Tests").click()
    user.link("Operators").click()
    expect(page.locator("tbody th")).to_have_text(["numpy.matmul", "numpy.abs"])
    user.row("numpy.abs").get_by_role("link", name="Passed 3").click()
    expect(page.locator("tbody th")).to_have_text(calls[:3])
    page.get_by_title("Remove this filter").click()
    user.row("matmul").get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text("ValueError")
    page.keyboard.press("Escape")
    expect(user.row("matmul").get_by_role("link")).to_be_focused()
    user.link("acme/tensor").click()
    user.link("Flaky cases").click()
    expect(page.get_by_text("No flaky cases")).to_be_visible()
