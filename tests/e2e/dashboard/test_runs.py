"""Repositories, pull requests and runs: lists, the graph, the timeline and their buttons."""

import re

import pytest
from playwright.sync_api import expect

from dashboard.scenes import open_titled_pull, run_page
from harness.scenery import WRITER, job, workflow
from harness.waiting import await_attempt, await_check, await_check_on


def test_a_run_is_followed_live_rerun_and_cancelled(repo, runner, gates, visit):
    jobs = job("build", gates.step("build")) + job("test", gates.step("test"), needs="build")
    pull = open_titled_pull(repo, "Fix add", workflow(jobs))
    user = visit()
    page = user.open("/")
    user.link("acme/tensor").click()
    user.link("Pull requests").first.click()
    user.link("Fix add").click()
    page.locator(".runs").get_by_role("link").click()
    user.await_node("build", "Running")
    user.await_node("test", "Waiting")
    build, test = user.node("build").bounding_box(), user.node("test").bounding_box()
    assert build["x"] + build["width"] < test["x"]
    expect(page.locator(".edge")).to_have_count(1)

    user.node("test").focus()
    gates.open("build")
    gates.open("test", 1)
    user.await_node("test", "Failed")
    expect(user.node("test")).to_be_focused()
    expect(page.locator(".failures")).to_contain_text("test")

    gates.shut("test")
    user.button("Rerun failed").click()
    user.await_node("test", "Running")
    expect(user.node("test").get_by_label("attempt 2")).to_be_visible()
    assert gates.starts("build") == 1
    user.button("Cancel").click()
    user.confirm("Back")
    gates.await_waiting("test", 1)
    user.button("Cancel").click()
    user.confirm("Cancel the run")
    user.await_node("test", "Cancelled")
    await_check(pull, "test", "cancelled")

    user.link("Timeline").click()
    expect(page.locator("a.lane")).to_have_count(3)
    user.link("Jobs").click()
    user.row("test").get_by_role("link", name="Failed 1").click()
    user.await_status("Failed")
    page.go_back()
    gates.open("test")
    user.button("Rerun all").click()
    user.confirm("Rerun all")
    user.await_status("Passed")
    assert gates.starts("build") == 2

    user.link("#1").click()
    expect(page.locator(".requests")).to_contain_text("/cancel")
    pull.close()
    user.open("/r/acme/tensor?view=pulls")
    expect(page.get_by_text("No pull requests")).to_be_visible()
    user.link("All").click()
    expect(user.row("Fix add")).to_contain_text("closed")


@pytest.mark.slow
def test_a_job_is_cancelled_and_rerun_from_the_page_that_its_check_links_to(repo, runner, gates, visit):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test")) + job("other", gates.step("other"))))
    user = visit()
    page = user.open(await_check(pull, "test", "in_progress").details_url)
    user.button("Cancel").click()
    user.confirm("Cancel the job")
    user.await_status("Cancelled")
    assert gates.waiting("other") == 1
    gates.open("test")
    user.button("Rerun").click()
    expect(user.link("Passed Attempt 2")).to_have_attribute("aria-current", "page")
    assert await_attempt(pull, "test", 2).state == "success"
    user.link("Cancelled Attempt 1").click()
    user.await_status("Cancelled")
    expect(user.button("Rerun")).to_have_count(0)
    page.get_by_label("Jobs of this run").get_by_text("other").click()
    user.await_status("Running")


@pytest.mark.slow
def test_the_timeline_separates_waiting_from_running(server, repo, start_runner, gates, visit):
    start_runner(server, sandbox="none", slots=1)
    pull = repo.open_pull(WRITER, workflow(job("one", gates.step("all")) + job("two", gates.step("all"))))
    gates.await_starts("all")
    user = visit()
    page = user.open(f"{run_page(pull)}?view=timeline")
    queued = page.locator("a.lane").filter(has=page.get_by_label("Queued"))
    expect(queued.locator(".bar-waiting")).to_be_visible()
    expect(queued.locator(".bar-running")).to_have_count(0)
    late = page.locator("a.lane").filter(has_text=queued.locator(".name").inner_text())
    gates.open("all")
    user.await_status("Passed")
    waiting, running = late.locator(".bar-waiting").bounding_box(), late.locator(".bar-running").bounding_box()
    assert waiting["width"] > 100
    assert waiting["x"] + waiting["width"] == pytest.approx(running["x"], abs=1)

    page.wait_for_timeout(6000)  # Longer than the shortest pause that is cut.
    server.ask(pull, "/re-run one")
    expect(page.locator("a.lane")).to_have_count(3)
    expect(page.locator(".axis .cut")).to_have_count(1)


@pytest.mark.slow
def test_a_graph_of_240_jobs_stays_small_and_can_be_searched(server, repo, visit):
    matrix = {"matrix": {"shard": list(range(200))}}
    jobs = job("build", "true") + job("test", "true", strategy=matrix)
    jobs += "".join(job(f"check{n}", "true", needs="build") for n in range(38))
    pull = repo.open_pull(WRITER, workflow(jobs + job("report", "true", needs="build, test")))
    server.settle()
    user = visit()
    page = user.open(run_page(pull))
    expect(page.locator(".box")).to_have_count(4)
    page.get_by_label("Filter jobs").fill("(177)")
    expect(page.locator(".node:not(.faded)")).to_have_text([re.compile("177")])
    user.button("Show all 200").click()
    user.button("Show all 38").click()
    expect(page.locator(".node")).to_have_count(240)
    boxes = [box.bounding_box() for box in page.locator(".box").all()]
    for index, a in enumerate(boxes):
        for b in boxes[:index]:
            assert a["x"] != b["x"] or a["y"] >= b["y"] + b["height"] or b["y"] >= a["y"] + a["height"]
    for button, zoom in [("Zoom out", "80%"), ("Fit", "100%"), ("Zoom in", "125%")]:
        user.button(button).click()
        expect(page.locator("output")).to_have_text(zoom)


@pytest.mark.slow
def test_runs_are_filtered_compared_and_dispatched(server, repo, runner, visit):
    on = {"push": None, "workflow_dispatch": {"inputs": {"word": {"type": "string"}}}}
    files = workflow(job("test", "echo 'said ${{ inputs.word }}'; [ $GITHUB_REF_NAME = main ]"), on=on)
    await_check_on(repo, repo.push(files), "test", "success")
    await_check_on(repo, repo.push({"a": "1"}, branch="topic"), "test", "failure")
    user = visit()
    page = user.open("/r/acme/tensor?view=history")
    expect(page.locator(".history td a")).to_have_count(2)
    assert [cell.get_attribute("title") for cell in page.locator(".history td a").all()] == [
        "test: Failed",
        "test: Passed",
    ]
    user.link("Runs").click()
    page.locator("[data-key=runs]").get_by_label("Branch").fill("topic")
    expect(page.locator("tbody tr")).to_have_text([re.compile("topic")])
    page.get_by_label("Branch").fill("")
    expect(page.locator("tbody tr")).to_have_count(2)
    user.link("Dispatched").click()
    expect(page.get_by_text("No runs match")).to_be_visible()

    user.button("Run a workflow").click()
    page.get_by_label("Workflow file").fill("ci.yml")
    page.get_by_label("Inputs").fill("word = a=b\n")
    user.confirm("Run")
    page.locator("tbody a").click()
    user.node("test").click()
    expect(user.log_line("said a=b")).to_be_visible()
    user.link("acme/tensor").click()
    user.link("Requests").click()
    expect(user.row("ci.yml")).to_contain_text(WRITER)
