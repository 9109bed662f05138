"""The fleet's page."""

from playwright.sync_api import expect

from harness.scenery import MAINTAINER, WRITER, job, workflow


def test_cards_their_holders_the_queue_and_an_operators_buttons(server, repo, start_runner, gates, visit):
    start_runner(server, name="gpu-01", sandbox="none", devices=[{"kind": "gpu", "index": index} for index in (0, 1)])
    user = visit(MAINTAINER)
    page = user.open("/")
    user.link("Fleet").click()
    cards = page.locator(".card")
    user.button("Withdraw gpu 1 of gpu-01").click()
    page.get_by_label("Reason").fill("noisy fan")
    page.keyboard.press("Enter")
    expect(cards.nth(1)).to_contain_text(f"Withdrawn by {MAINTAINER} just now: noisy fan")

    repo.open_pull(WRITER, workflow(job("test", gates.step("test"), runs_on="gpu", strategy={"matrix": {"n": [1, 2]}})))
    expect(cards.nth(0)).to_contain_text("acme/tensor #1")
    expect(page.locator(".queue tbody tr")).to_have_count(1)
    expect(page.locator(".figures dd").nth(1)).to_have_text("1 of 2")
    user.button("Restore gpu 1 of gpu-01").click()
    gates.await_waiting("test", 2)
    expect(page.get_by_text("No job is waiting")).to_be_visible()

    user.button("Drain gpu-01").click()
    user.confirm("Drain")
    expect(page.locator(".runner .badge")).to_have_text("draining")
    gates.open("test")
    expect(page.locator(".runner .badge")).to_have_text("drained")
    user.button("Resume gpu-01").click()
    expect(page.locator(".runner .badge")).to_have_text("online")
    expect(page.locator(".requests tbody tr")).to_have_count(4)
    user.link("Hour").click()
    expect(page.locator(".chart[data-key=gpu]")).to_contain_text("1h ago")
    assert page.locator(".chart[data-key=gpu] .in-use").evaluate("path => path.getBBox().height") > 0

    writer = visit(WRITER)
    expect(writer.open("/fleet").locator(".card")).to_have_count(2)
    expect(writer.page.locator(".runner button")).to_have_count(0)
    writer.page.get_by_label("Filter runners").fill("sick")
    expect(writer.page.get_by_text("No runners match")).to_be_visible()
