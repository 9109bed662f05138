"""What all pages share: themes, the keyboard, polling, and a server that goes away."""

import pytest
from playwright.sync_api import expect

from dashboard.scenes import open_titled_pull, run_page
from harness.scenery import WRITER, job, workflow

pytestmark = pytest.mark.slow

SET_HIDDEN = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def is_dark(page):
    return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0]) < 128


def test_the_theme_follows_the_system_until_one_is_chosen(visit):
    user = visit(None, color_scheme="dark")
    page = user.open("/")
    assert is_dark(page)
    user.button("Theme: system").click()
    page.reload()
    assert not is_dark(page)
    user.button("Theme: light").click()
    assert is_dark(page)


def test_the_keyboard_alone_reaches_a_log(repo, runner, visit):
    open_titled_pull(repo, "Fix add", workflow(job("build", "echo made")))
    user = visit()
    page = user.open("/")
    for target in [
        user.link("acme/tensor"),
        user.link("Fix add"),
        user.node("build"),
        page.get_by_label("Log", exact=True),
    ]:
        expect(target).to_be_visible()
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("element => element.matches(':focus-visible')"):
                break
        expect(target).to_be_focused()
        page.keyboard.press("Enter")
    expect(user.log_line("made")).to_be_visible()
    page.keyboard.press("End")
    expect(page.locator(".selected .log-text")).to_have_text("made")


def test_a_hidden_tab_asks_nothing_and_catches_up(repo, runner, gates, visit):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test"))))
    gates.await_starts("test")
    user = visit()
    page = user.open(run_page(pull))
    page.evaluate(SET_HIDDEN, True)
    page.wait_for_timeout(1000)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    gates.open("test")
    page.wait_for_timeout(4500)  # Over two polls.
    assert asked == []
    page.evaluate(SET_HIDDEN, False)
    user.await_status("Passed")


def test_a_page_outlives_a_restart_of_the_server(server, repo, runner, gates, visit):
    pull = repo.open_pull(WRITER, workflow(job("test", f"echo before; {gates.step('test')}; echo after")))
    gates.await_starts("test")
    user = visit()
    user.expect_refusals("ERR_CONNECTION", "ERR_EMPTY_RESPONSE")
    page = user.open(run_page(pull))
    user.node("test").click()
    expect(user.log_line("before")).to_be_visible()
    server.kill()
    expect(page.locator("#trouble")).to_contain_text("may be out of date")
    user.button("Cancel").click()
    user.confirm("Cancel the job")
    expect(page.locator(".toast")).to_contain_text("Not done: The server does not answer.")
    user.button("Dismiss").click()
    expect(page.locator(".toast")).to_have_count(0)
    server.start()
    gates.open("test")
    expect(user.log_line("after")).to_be_visible()
    expect(user.log_line("before")).to_have_count(1)
    expect(page.locator("#trouble")).to_be_empty()

    server.kill()
    page.get_by_label("Breadcrumbs").get_by_text("Run ").click()
    user.button("Try again").click()
    server.start()
    user.await_node("test", "Passed")
