"""Who sees and does what through the API: sign-in, private repositories, tokens and requests from other sites."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from harness.api import Client, fetch, sign_in
from harness.process import run_paddock
from harness.scenery import OUTSIDER, STRANGER, WRITER, job, uses, workflow
from harness.suite import Suite
from harness.waiting import await_check, eventually
from standin.calls import GET_PERMISSION
from standin.faults import bad_gateway

REPO = "repos/acme/tensor"
FORGETFUL = {"access-seconds": 0.2}


def test_signing_in_and_out(server, github):
    browser = Client(server.url)
    assert (browser.get("me")["user"], browser.get("me")["sign_in"]) == (None, True)
    answer = browser.send("GET", browser.visit_github(github, WRITER, "/runs/7/tests?q=a%20b"))
    assert (answer.status, answer.headers["location"]) == (302, "/runs/7/tests?q=a%20b")
    assert {"HttpOnly", "SameSite=Lax"} <= set(answer.headers["set-cookie"].split("; "))

    server.crash_and_restart()
    assert browser.get("me")["user"] == WRITER
    session = browser.cookies["paddock_session"]
    for secret in [session, *github.oauth.tokens, github.oauth.secret]:
        assert secret.encode() not in server.stored_bytes() + server.output.encode()
    assert Client(server.url, session).status("me") == 401

    assert browser.send("POST", "/auth/logout").status == 204
    browser.cookies["paddock_session"] = session
    assert browser.get("me")["user"] is None


@pytest.mark.server(timers={"session-seconds": 2})
def test_a_session_expires_on_the_server(server, github):
    browser = sign_in(server, github, WRITER)
    eventually(lambda: browser.get("me")["user"] is None, "the session to end")


def test_a_sign_in_is_bound_to_the_browser_that_began_it(server, github):
    first, second, third = Client(server.url), Client(server.url), Client(server.url)
    callback = first.visit_github(github, STRANGER)
    own_callback = second.visit_github(github, WRITER)
    assert (second.send("GET", callback).status, third.send("GET", callback).status) == (400, 400)
    state = parse_qs(urlsplit(own_callback).query)["state"][0]
    assert second.send("GET", f"{callback.partition('&')[0]}&state={state}").status == 400
    assert [each.get("me")["user"] for each in (second, third)] == [None, None]


def test_a_sign_in_that_is_declined_or_misconfigured_gives_no_session(server, github):
    browser = Client(server.url)
    assert browser.send("GET", browser.visit_github(github, None, "/fleet")).headers["location"] == "/fleet"
    github.oauth.secret = "changed"
    answer = browser.send("GET", browser.visit_github(github, WRITER))
    assert (answer.status, "client_secret" in answer.text, browser.get("me")["user"]) == (400, True, None)


def test_a_sign_in_leads_back_only_to_this_server(server, github):
    for place in ["//a.invalid", "/\\a.invalid", "https://a.invalid", "/\t/a.invalid", "/a\r\nSet-Cookie: b=c", "a"]:
        browser = Client(server.url)
        assert browser.send("GET", browser.visit_github(github, WRITER, place)).headers["location"] == "/"


def test_over_https_cookies_are_for_this_host_alone(start_server):
    server = start_server(**{"public-url": "https://localhost"})
    cookie = fetch(f"{server.url}/auth/login").headers["set-cookie"]
    assert (cookie.startswith("__Host-"), "Secure" in cookie.split("; ")) == (True, True)


@pytest.mark.server(github={"client-id": None, "client-secret-file": None})
def test_without_a_client_nobody_signs_in(server):
    visitor = Client(server.url)
    assert visitor.get("me")["sign_in"] is False
    assert "client-id" in visitor.send("GET", "/auth/login").json["error"]


@pytest.mark.server(timers=FORGETFUL)
def test_a_private_repository_shows_nothing_to_others(tmp_path, server, github, repo, runner):
    suite = Suite(tmp_path / "suite", 2)
    await_check(repo.open_pull(WRITER, suite.files | workflow(job("test", *suite.steps()))), "test", "success")
    repo.roles[STRANGER] = "none"
    visitor, stranger, reader = Client(server.url), sign_in(server, github, STRANGER), sign_in(server, github, "rita")
    run = f"runs/{reader.get(f'{REPO}/pulls/1')['run']['id']}"
    job_path = f"jobs/{reader.get(run)['jobs'][0]['id']}"
    row = reader.get(f"{run}/tests")["rows"][0]
    paths = [REPO, *(f"{REPO}/{part}" for part in ["runs", "pulls", "pulls/1", "flaky", "requests"])]
    paths += [run, f"{run}/tests", job_path, f"{job_path}/log", f"{job_path}/log?key="]
    paths += [f"suites/{row['cells'][0]['suite']}/cases/{row['key']}"]

    assert {reader.status(path) for path in paths} == {200}
    for client in (visitor, stranger):
        missing = client.send("GET", "runs/999")
        assert {(each.status, each.text) for each in (client.send("GET", path) for path in paths)} == {
            (404, missing.text)
        }
        assert client.get("repos") == {"repositories": []}
        assert client.post(f"{run}/rerun", targets="test").status == 404
    assert (visitor.status("fleet"), stranger.status("fleet"), reader.status("fleet")) == (401, 403, 200)

    repo.public = True
    eventually(lambda: {visitor.status(path) for path in paths} == {200}, "the repository to be open")
    assert visitor.post(f"{run}/rerun", targets="test").status == 401
    repo.public = False
    repo.roles["rita"] = "none"
    eventually(lambda: visitor.status(run) == reader.status(run) == 404, "the repository to be closed again")


def links_of_a_check(server, repo):
    """The paths of a job's raw log and of its artifact."""
    steps = "echo made > wheel", uses("upload-artifact", name="wheel", path="wheel")
    check = await_check(repo.open_pull(WRITER, workflow(job("build", *steps))), "build", "success")
    log, artifact = re.findall(rf"\]\({server.url}(/api/\S+)\)", check.summary)
    return log, artifact


@pytest.mark.server(timers=FORGETFUL)
def test_a_checks_links_end_with_the_right_to_read(server, github, repo, runner):
    repo.public = True
    links = links_of_a_check(server, repo)
    visitor, reader = Client(server.url), sign_in(server, github, "rita")
    assert {visitor.status(link) for link in links} == {200}
    repo.public = False
    eventually(lambda: visitor.status(REPO) == 404, "the repository to be closed")
    assert [(visitor.status(link), reader.status(link)) for link in links] == [(404, 200)] * 2

    # A browser that follows one from GitHub is brought back to it, signed in.
    browser = Client(server.url)
    github.oauth.person = "rita"
    there = browser.send("GET", browser.send("GET", links[0], accept="text/html").headers["location"])
    back = browser.send("GET", fetch(there.headers["location"]).headers["location"].removeprefix(server.url))
    assert (back.headers["location"], browser.status(links[0])) == (links[0], 200)

    repo.roles["rita"] = "none"
    eventually(lambda: {reader.status(link) for link in links} == {404}, "the reader to lose them")
    assert reader.send("GET", links[0], accept="text/html").status == 404


@pytest.mark.server(github={"client-id": None, "client-secret-file": None})
def test_where_nobody_can_sign_in_a_link_is_its_own_key(server, repo, runner):
    log, artifact = links_of_a_check(server, repo)
    visitor = Client(server.url)
    assert (visitor.status(log), visitor.status(artifact)) == (200, 200)
    assert {visitor.status(path) for path in [log[:-1], log.replace("/log", ""), artifact[:-1]]} == {404}


@pytest.mark.server(timers=FORGETFUL)
def test_a_new_repository_with_an_old_name_opens_nothing_of_the_old(server, github, repo, runner):
    await_check(repo.open_pull(WRITER, workflow(job("test", "true"))), "Paddock", "success")
    server.settle()
    repo.roles[STRANGER] = "none"
    stranger = sign_in(server, github, STRANGER)
    # The App does not ask to hear of a rename.
    repo.full_name = "acme/tensor-internal"
    github.create_repository("acme/tensor", public=True)
    assert (server.get("/api/v1/runs/1")[0], stranger.status("runs/1")) == (200, 404)
    assert stranger.get("repos") == {"repositories": []}


def test_a_stranger_can_use_up_neither_the_quota_nor_the_record(server, github, repo):
    repo.open_pull(WRITER, workflow(job("test", "true", if_="false")))
    server.settle()
    stranger, outsider, writer = (sign_in(server, github, login) for login in (STRANGER, OUTSIDER, WRITER))
    answers = [stranger.post("runs/1/cancel").status for _ in range(65)]
    assert (answers[:60], answers[-1]) == ([403] * 60, 429)
    calls = len(github.calls("pulls/get"))
    assert (stranger.post("runs/1/rerun").status, len(github.calls("pulls/get"))) == (429, calls)
    assert len(writer.get(f"{REPO}/requests?limit=500")["requests"]) == answers.count(403)
    assert {writer.post("runs/1/cancel").status for _ in range(65)} == {409}

    kept = outsider.post("tokens", name="kept").json
    for _ in range(65):
        if (made := outsider.post("tokens", name="a")).status == 200:
            outsider.send("DELETE", f"tokens/{made.json['id']}")
    assert made.status == 429
    assert outsider.send("DELETE", f"tokens/{kept['id']}").status == 200
    assert outsider.send("POST", "/auth/logout").status == 204


@pytest.mark.server(timers=FORGETFUL)
def test_what_github_does_not_confirm_is_hidden(server, github, repo, pull):
    repo.public = True
    visitor = Client(server.url)
    assert visitor.status(REPO) == 200
    github.faults.add("repos/get", refusal=bad_gateway(), times=10_000)
    eventually(lambda: visitor.status(REPO) == 404, "the answer to lapse")


def test_reading_pages_asks_github_once(server, github, pull):
    reader = sign_in(server, github, "rita")
    before = len(github.calls("repos/get", GET_PERMISSION))
    for _ in range(20):
        reader.get(f"{REPO}/runs")
    assert len(github.calls("repos/get", GET_PERMISSION)) - before == 3


@pytest.mark.server(**{"public-url": "http://localhost:1"})
def test_another_site_cannot_act_with_a_browsers_cookie(server, github):
    browser = Client(server.url)
    browser.send("GET", browser.visit_github(github, WRITER).removeprefix("http://localhost:1"))

    def attempt(**headers):
        return browser.send("POST", "tokens", {"name": "a"}, **headers).status

    assert attempt(paddock_request="") == 403
    assert {attempt(origin=origin) for origin in ["https://a.invalid", "null", "http://127.0.0.1:1"]} == {403}
    assert attempt(content_type="text/plain") == 415
    assert browser.send("POST", "/auth/logout", paddock_request="").status == 403
    preflight = browser.send("OPTIONS", "tokens", origin="https://a.invalid")
    assert [name for name in preflight.headers if name.startswith("access-control")] == []
    assert browser.get("tokens") == {"tokens": []}
    assert (attempt(origin=server.url), attempt(origin="http://localhost:1")) == (200, 200)


def test_a_persons_token_is_theirs_alone(server, github, repo, pull):
    repo.roles[STRANGER] = "none"
    writer, stranger = sign_in(server, github, WRITER), sign_in(server, github, STRANGER)
    made = writer.post("tokens", name="laptop", days=2).json
    holder = Client(server.url, made["token"])
    assert (holder.get("me")["user"], holder.status(REPO), holder.status("requests")) == (WRITER, 200, 403)
    assert Client(server.url, stranger.post("tokens", name="laptop").json["token"]).status(REPO) == 404
    assert made["token"].encode() not in server.stored_bytes()
    (listed,) = writer.get("tokens")["tokens"]
    assert ("token" in listed, listed["expires_at"] - listed["created_at"]) == (False, 2 * 86_400_000)
    assert listed["used_at"] >= listed["created_at"]

    assert holder.post("tokens", name="another").status == 403
    assert {writer.post("tokens", **body).status for body in [{}, {"name": "a\nb"}, {"name": "a", "days": 367}]} == {
        400
    }
    assert stranger.send("DELETE", f"tokens/{made['id']}").status == 404
    assert writer.send("DELETE", f"tokens/{made['id']}").status == 200
    assert holder.status("me") == 401


def test_tokens_from_the_servers_host(server, repo, pull):
    def token(*words):
        return run_paddock(["token", *words, "--config", server.folder / "serve.yml"], server.folder, {})

    host = Client(server.url, token("create", "deploy").stdout.strip())
    assert (host.get("me")["can"]["operate"], host.get(REPO)["can"]["dispatch"]) == (True, True)
    reader = Client(server.url, json.loads(token("create", "r", "--user", "rita", "--json").stdout)["token"])
    assert (reader.get("me")["can"]["operate"], reader.get(REPO)["can"]["dispatch"]) == (False, False)
    assert {
        token("create", "a", *more).returncode for more in [("--user", ""), ("--user", "a/b"), ("--days", "0")]
    } == {2}

    listed = json.loads(token("list", "--json").stdout)["tokens"]
    assert [(each["name"], each["user"]) for each in listed] == [("deploy", None), ("r", "rita")]
    assert [token("revoke", str(listed[1]["id"])).returncode for _ in range(2)] == [0, 2]
    assert reader.status("me") == 401
    assert [each["what"].split()[0] for each in host.get("requests")["requests"]] == ["revoke", "create", "create"]
