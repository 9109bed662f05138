"""What the server hands out, who sees what, and text that would like to be markup."""

import contextlib
import shlex

import pytest
from playwright.sync_api import expect

from dashboard.scenes import open_titled_pull, run_page
from harness.scenery import MAINTAINER, OUTSIDER, STRANGER, WRITER, job, run, uses, workflow
from harness.waiting import await_check
from standin.webhooks import connect

HOSTILE = """<img src=/planted onerror="console.error('ran')"><b id=planted>&amp;"""


def fetch(server, path, **headers):
    with contextlib.closing(connect(server.url, None)) as connection:
        connection.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def test_files_have_types_tags_and_a_policy_and_other_paths_are_missing(server):
    pages = [
        "/",
        "/r/a/b.c",
        "/r/a/b/pull/1",
        "/r/a/b/flaky",
        "/runs/1?view=jobs",
        "/runs/1/tests",
        "/jobs/1/",
        "/fleet",
    ]
    types = dict.fromkeys(pages, "text/html") | {
        "/assets/main.js": "text/javascript",
        "/assets/styles/base.css": "text/css",
        "/assets/icon.svg": "image/svg+xml",
    }
    for path, kind in types.items():
        status, headers, _ = fetch(server, path)
        assert (status, headers.get_content_type(), headers["x-content-type-options"]) == (200, kind, "nosniff"), path
        policy = headers["content-security-policy"].split("; ")
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)
        assert fetch(server, path, if_none_match=headers["etag"])[::2] == (304, b"")
        assert fetch(server, path, if_none_match='"older"')[0] == 200
    for path in ["/runs", "/runs/x", "/r/a", "/main.js", "/assets/", "/assets/index.html", "/assets/../files.cpp"]:
        assert fetch(server, path)[0] == 404, path


@pytest.mark.slow
def test_hostile_text_stays_text_on_every_page(server, repo, start_runner, visit):
    start_runner(server, sandbox="none", name="gpu #1/?", labels=["<b>"])
    failure = "<failure message='&lt;img src=/planted&gt;'/>"
    report = f"<testsuite><testcase name='&lt;b id=planted&gt;'>{failure}</testcase></testsuite>"
    script = f"""
        text={shlex.quote(HOSTILE)}
        echo "$text"; echo "::warning title=$text::$text"; echo "$text" > $GITHUB_STEP_SUMMARY; echo "$text" > page.html
        printf '\\033]8;;javascript:alert(1)\\007linked\\033]8;;\\007\\033[38;5;999;48;2m\\033[2J\\377\\n\\033[0m'
        head -c 300000 /dev/zero | tr '\\0' x; echo needle
        echo {shlex.quote(report)} > report.xml"""
    steps = [
        run(script, name=HOSTILE),
        uses("upload-artifact", name="page", path="page.html"),
        uses("paddock/results@v1", files="report.xml"),
    ]
    pull = open_titled_pull(repo, HOSTILE, workflow(job("test", *steps, name=HOSTILE)))
    check = await_check(pull, HOSTILE, "failure")
    user = visit(MAINTAINER)
    lists = ["/", "/r/acme/tensor", "/r/acme/tensor?view=pulls", "/r/acme/tensor?view=history", "/r/acme/tensor/pull/1"]
    views = [run_page(pull) + view for view in ("", "?view=timeline", "?view=jobs", "/tests")]
    for path in [*lists, *views, check.details_url]:
        page = user.open(path)
        expect(page.locator("main")).to_contain_text(HOSTILE)
        expect(page.locator("#planted, main img")).to_have_count(0)
        assert not user.overflows(), path

    for title in ["1 annotation", "Summary", "1 artifact"]:
        page.get_by_text(title, exact=True).click()
    expect(page.locator("[data-key=summary] pre")).to_have_text(HOSTILE)
    with page.expect_download():
        user.link("page").click()
    expect(page.locator(".log-text").filter(has_text="linked")).to_have_text("linked\ufffd")
    expect(page.locator(".log-text a, #planted")).to_have_count(0)
    page.get_by_label("Search the log").fill("needle")
    expect(page.locator("mark")).to_be_in_viewport()
    page.locator(".findings").get_by_role("link", name="<b id=planted>").click()
    expect(page.get_by_role("dialog")).to_contain_text("<img src=/planted>")

    user.open("/fleet")
    user.button("Drain gpu #1/?").click()
    page.get_by_label("Reason").fill(HOSTILE)
    user.confirm("Drain")
    expect(page.locator(".runner .notice")).to_contain_text(HOSTILE)


def test_a_private_run_asks_for_sign_in_and_shows_nothing_to_a_stranger(server, repo, visit):
    pull = open_titled_pull(repo, "Secret plan", workflow(job("test", "true")))
    server.settle()
    repo.roles[STRANGER] = "none"
    user = visit(None)
    user.expect_refusals(401, 404)
    expect(user.open("/").get_by_text("No public repositories")).to_be_visible()
    page = user.open(f"{run_page(pull)}?view=jobs")
    expect(page.get_by_text("Sign in to see this")).to_be_visible()
    user.sign_in(WRITER, user.link("Sign in with GitHub"))
    expect(page).to_have_url(f"{run_page(pull)}?view=jobs")
    expect(page.locator("h1")).to_contain_text("Secret plan")
    user.button("Sign out").click()
    expect(page.get_by_text("No public repositories")).to_be_visible()
    user.sign_in(STRANGER, user.link("Sign in"))
    expect(user.open(run_page(pull)).get_by_role("heading", name="Not found")).to_be_visible()


@pytest.mark.slow
def test_a_public_run_is_open_to_all_but_its_buttons_are_not(server, github, runner, visit):
    public = github.create_repository("acme/open", public=True)
    public.roles |= {"admin": "admin", WRITER: "write"}
    pull = public.open_pull(WRITER, workflow(job("test", "false")))
    await_check(pull, "test", "failure")
    visitor, stranger = visit(None), visit(STRANGER)
    visitor.open(run_page(pull))
    expect(visitor.link("Sign in to rerun")).to_be_visible()
    stranger.open(run_page(pull))
    expect(stranger.button("Rerun failed")).to_be_disabled()

    public.open_pull(OUTSIDER, workflow(job("test", "true")))
    server.settle()
    visitor.open("/r/acme/open?view=pulls")
    visitor.link("Change 2").click()
    visitor.page.locator(".runs a").click()
    expect(visitor.page.locator(".notice")).to_contain_text("/ok-to-test")


@pytest.mark.slow
def test_a_token_is_shown_once_and_works_until_it_is_revoked(server, repo, visit):
    user = visit()
    page = user.open("/")
    user.link("Tokens").click()
    user.button("New token").click()
    page.get_by_label("Name").fill("laptop")
    user.confirm("Create")
    authorization = f"Bearer {page.locator('.secret').inner_text()}"
    assert WRITER.encode() in fetch(server, "/api/v1/me", authorization=authorization)[2]
    page.reload()
    expect(user.row("laptop")).to_be_visible()
    expect(page.locator(".secret")).to_have_count(0)
    user.button("Revoke laptop").click()
    user.confirm("Revoke")
    expect(page.get_by_text("No tokens")).to_be_visible()
    assert fetch(server, "/api/v1/me", authorization=authorization)[0] == 401
