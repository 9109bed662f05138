"""The log viewer."""

import re

import pytest
from playwright.sync_api import expect

from harness.scenery import WRITER, job, run, workflow
from harness.waiting import await_check, eventually


@pytest.fixture
def open_log(repo, runner, visit):
    def start(state, *steps):
        pull = repo.open_pull(WRITER, workflow(job("test", *steps)))
        user = visit()
        eventually(lambda: "test" in pull.checks and pull.checks["test"].state == state, f"the job to be {state}", 90)
        return user, user.open(await_check(pull, "test", state).details_url)

    return start


def colour(locator):
    return locator.evaluate("element => getComputedStyle(element).color")


def test_colours_folds_search_links_and_the_first_failure(open_log):
    prepare = r"""
        printf '\033[38;2;200;40;90mtinted\nstill tinted\033[0m\nplain\n10%%\r50%%\r100%%\r\n'
        echo ::group::Packages; echo 'a (Needle)'; echo ::endgroup::
        echo 'Error: harmless'; seq 300"""
    test = r"seq 1000 1300; printf 'a (nee\033[1mdle)\033[0m too\n'; echo FAILED test_add; seq 2000 2300; exit 1"
    user, page = open_log("failure", run(prepare, name="Prepare"), run(test, name="Test"))
    selected = page.locator(".log-row.selected .log-text")
    expect(selected).to_have_text("FAILED test_add")
    expect(selected).to_be_in_viewport()

    page.get_by_label("Go to a step").select_option(label="Prepare")
    assert colour(page.get_by_text("still tinted")) == colour(page.get_by_text("tinted", exact=True))
    assert colour(page.get_by_text("still tinted")) != colour(page.get_by_text("plain", exact=True))
    expect(user.log_line("100%")).to_be_visible()
    expect(user.log_line("a (Needle)")).to_have_count(0)
    page.get_by_role("button", name="Packages").click()
    expect(user.log_line("a (Needle)")).to_be_visible()
    page.keyboard.press("Home")
    page.keyboard.press("Enter")
    expect(user.log_line("plain")).to_have_count(0)
    user.button("Fold all").click()
    expect(page.locator(".log-row")).to_have_count(2)
    user.button("Unfold all").click()
    expect(user.log_line("a (Needle)")).to_be_visible()
    user.button("Fold all").click()

    page.keyboard.press("/")
    page.keyboard.type("(needle)")
    expect(page.locator("output")).to_have_text("1 of 2")
    expect(selected).to_have_text("a (Needle)")
    user.button("Next match").click()
    expect(selected.locator("mark")).to_have_text(["(nee", "dle)"])
    user.button("Previous match").click()
    expect(page.locator("output")).to_have_text("1 of 2")
    page.keyboard.press("N")
    expect(page.locator("output")).to_have_text("2 of 2")
    page.get_by_label("Search the log").fill("nowhere")
    expect(page.locator("output")).to_have_text("No matches")

    page.keyboard.press("Escape")
    page.keyboard.press("f")
    page.keyboard.press("f")
    expect(selected).to_contain_text("Error: Test: ")
    user.button("First failure").click()
    user.log_line("2001").locator("a").click()
    user.log_line("2003").locator("a").click(modifiers=["Shift"])
    expect(page).to_have_url(re.compile(r"#L\d+-L\d+$"))
    page.reload()
    expect(selected).to_have_text(["2001", "2002", "2003"])
    expect(selected.first).to_be_in_viewport()
    assert "##[group]Packages" in page.request.get(user.link("Raw").get_attribute("href")).text()


@pytest.mark.slow
def test_a_live_log_is_followed_until_the_reader_scrolls_away(open_log, gates):
    script = f"seq 500; {gates.step('a')}; seq 501 1000; {gates.step('b')}; seq 1001 1500; {gates.step('c')}; echo bye"
    user, page = open_log("in_progress", run(script, name="Count"))
    expect(user.log_line("500").last).to_be_in_viewport()
    gates.open("a")
    expect(user.log_line("1000").last).to_be_in_viewport()
    page.locator(".log-scroller").hover()
    page.mouse.wheel(0, -4000)
    expect(user.button("Follow")).to_have_attribute("aria-pressed", "false")
    expect(user.log_line("790").last).to_be_in_viewport()
    gates.open("b")
    expect(page.locator(".log-size")).to_have_text("1,501 lines")
    expect(user.log_line("790").last).to_be_in_viewport()
    user.button("Follow").click()
    gates.open("c")
    expect(user.log_line("bye")).to_be_in_viewport()
    user.await_status("Passed")
    expect(user.button("Follow")).to_have_count(0)


# Scrolls for 120 frames, and gives the milliseconds that each took.
FRAMES = """async (scroller, pixels) => {
  const times = [];
  for (let i = 0; i < 120; i++) {
    const start = performance.now();
    scroller.scrollTop += pixels;
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b);
}"""


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_two_million_lines_are_all_within_reach(open_log):
    """At 20 pixels each, they are taller than any browser lets an element be."""
    script = r"seq 2 2000000 | sed 's/.*/\x1b[32m通过\x1b[0m line & of the log/'"
    user, page = open_log("success", run(script, name="Print"))
    ranges = []
    page.on("request", lambda request: "/log" in request.url and ranges.append(request.url))
    page.goto(page.url.partition("#")[0] + "?again#L1234567")
    expect(page.locator(".selected .log-text")).to_have_text("通过 line 1234567 of the log", timeout=90_000)
    expect(page.locator(".log-size")).to_have_text("2,000,000 lines", timeout=90_000)
    expect(page.locator(".selected")).to_be_in_viewport()
    assert len(ranges) > 10
    assert page.locator(".log-row").count() < 200

    scroller = page.locator(".log-scroller")
    before = page.locator(".selected").bounding_box()["y"]
    scroller.evaluate("scroller => { scroller.scrollTop += 100 }")
    eventually(lambda: page.locator(".selected").bounding_box()["y"] == before - 100, "the rows to move by 100 pixels")
    times = scroller.evaluate(FRAMES, 200)
    print(f"frames while scrolling: median {times[60]:.0f} ms, 95th percentile {times[114]:.0f} ms")
    scroller.evaluate("scroller => { scroller.scrollTop = scroller.scrollHeight }")
    expect(page.locator("[data-line='2000000']")).to_be_in_viewport()
    scroller.press("Home")
    expect(page.locator("[data-line='1']")).to_be_in_viewport()

    page.get_by_label("Search the log").fill("通过 line ")
    expect(page.locator("output")).to_have_text("1 of 1,999,999", timeout=90_000)
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".selected .log-text")).to_have_text("通过 line 2000000 of the log")
