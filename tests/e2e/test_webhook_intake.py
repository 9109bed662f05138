"""POST /webhook: what is accepted, what is refused, and that neither harms what follows."""

import contextlib
import hmac
import json
import select
import signal
import socket
import time
from urllib.parse import urlsplit

import pytest

from harness.scenery import WRITER
from harness.waiting import await_reaction, eventually
from standin.accounts import INSTALLATION_ID
from standin.calls import RERUNS
from standin.description import OCTOKIT
from standin.faults import FOREVER
from standin.webhooks import Event


@pytest.fixture
def command(github, pull, failed_run):
    """The event of a `/re-run` comment, not yet sent."""
    with github.hooks.held() as events:
        pull.comment("/re-run")
    return events[0]


def post(github, event):
    return github.hooks.post(*github.hooks.encode(event))


def open_socket(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=10)


def request_head(headers):
    lines = ["POST /webhook HTTP/1.1", "Host: localhost", *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def has_answered(client, seconds):
    return bool(select.select([client], [], [], seconds)[0])


def assert_was_not_stored(github, server, command, failed_run):
    """Had its GUID been stored, the sound copy would be dropped as a repeat."""
    server.settle()
    assert (failed_run.attempt, server.health()["set_aside"]) == (1, 0)
    assert post(github, command) == 202
    eventually(lambda: failed_run.attempt == 2, "the sound delivery to be carried out")


def test_an_idle_server_on_any_free_port_reports_its_health(start_server):
    server = start_server(listen="127.0.0.1:0", runners=None)
    server.settle()
    assert server.health() == {"status": "ok", "inbox": 0, "outbox": 0, "set_aside": 0, "runners": 0}
    assert server.get("/no/such/page")[0] == 404


@pytest.mark.parametrize("as_form", [False, True], ids=["json", "form"])
def test_both_body_types_are_read(github, server, pull, as_form):
    github.hooks.as_form = as_form
    run = pull.add_run("CI", {"c++ 100% & 测试": "failure", "other": "failure"})
    server.ask(pull, "/re-run c++ 100% & 测试")
    assert run.reruns == {"c++ 100% & 测试": 1}
    assert {delivery.status_code for delivery in github.hooks.deliveries} == {202}


def test_https_is_served(start_server, make_certificate, repo):
    server = start_server(certificate=make_certificate())
    pull = repo.open_pull(WRITER)
    run = pull.add_run("CI", {"test": "failure"})
    server.ask(pull, "/re-run")
    assert server.url.startswith("https://")
    assert run.reruns == {"test": 1}


def test_header_names_ignore_case(github, command, failed_run):
    headers, body = github.hooks.encode(command)
    assert github.hooks.post({name.lower(): value for name, value in headers.items()}, body) == 202
    eventually(lambda: failed_run.attempt == 2, "the rerun")


def test_an_accepted_delivery_outlives_an_immediate_kill(github, server, command, failed_run):
    outage = github.faults.add(drop=True, times=FOREVER)
    assert post(github, command) == 202
    server.kill()
    outage.lift()
    server.start()
    eventually(lambda: failed_run.attempt == 2, "the rerun")


def test_deliveries_that_share_a_commit_are_each_answered_and_stored(github, server, repo):
    pulls = [repo.open_pull(WRITER) for _ in range(12)]
    runs = [pull.add_run("CI", {"test": "failure"}) for pull in pulls]
    server.settle()
    with github.hooks.held() as events:
        for pull in pulls:
            pull.comment("/re-run")
    with contextlib.ExitStack() as sockets:
        clients = [sockets.enter_context(open_socket(server)) for _ in events]
        server.send_signal(signal.SIGSTOP)  # So that it finds them all at once.
        for client, (headers, body) in zip(clients, map(github.hooks.encode, events), strict=True):
            client.sendall(request_head(headers | {"Content-Length": len(body)}) + body)
        server.send_signal(signal.SIGCONT)
        assert {client.recv(12) for client in clients} == {b"HTTP/1.1 202"}
    eventually(lambda: all(run.attempt == 2 for run in runs), "every rerun")


def test_the_answer_does_not_wait_for_github(github, command, failed_run):
    stall = github.faults.add(delay=FOREVER, times=FOREVER)
    assert post(github, command) == 202
    stall.lift()
    eventually(lambda: failed_run.attempt == 2, "the rerun")


@pytest.mark.parametrize("flaw", ["missing", "empty", "other secret", "cut short", "no prefix", "sha1", "other body"])
def test_a_wrong_signature_gets_401(github, server, command, failed_run, flaw):
    headers, body = github.hooks.encode(command)
    genuine = headers.pop("X-Hub-Signature-256")
    headers |= {
        "missing": {},
        "empty": {"X-Hub-Signature-256": ""},
        "other secret": {"X-Hub-Signature-256": "sha256=" + hmac.new(b"other", body, "sha256").hexdigest()},
        "cut short": {"X-Hub-Signature-256": genuine[:-2]},
        "no prefix": {"X-Hub-Signature-256": genuine.removeprefix("sha256=")},
        "sha1": {"X-Hub-Signature": "sha1=" + hmac.new(github.hooks.secret.encode(), body, "sha1").hexdigest()},
        "other body": github.hooks.headers(command.name, body + b" ", command.guid),
    }[flaw]
    assert github.hooks.post(headers, body) == 401
    assert_was_not_stored(github, server, command, failed_run)


def test_the_signature_is_checked_before_parsing(github, start_server):
    """With GitHub's documented example, whose body is not JSON."""
    github.hooks.secret = "It's a Secret to Everybody"
    start_server()
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = github.hooks.headers("ping", b"") | {"X-Hub-Signature-256": signature}
    assert github.hooks.post(headers, b"Hello, World!") == 400
    assert github.hooks.post(headers, b"Hello, World?") == 401


@pytest.mark.parametrize(
    ("as_form", "body"),
    [
        pytest.param(False, b"", id="empty"),
        pytest.param(False, b'{"action": "created"', id="unclosed"),
        pytest.param(False, b"{} {}", id="two values"),
        pytest.param(False, b'{"action": "\xff"}', id="not UTF-8"),
        pytest.param(False, b"[" * 500_000, id="endlessly nested"),
        pytest.param(True, b"other=%7B%7D", id="form without payload"),
        pytest.param(True, b"payload=%7B%", id="form with half an escape"),
    ],
)
def test_broken_json_gets_400(github, server, command, failed_run, as_form, body):
    github.hooks.as_form = as_form
    assert github.hooks.post(github.hooks.headers(command.name, body, command.guid), body) == 400
    assert_was_not_stored(github, server, command, failed_run)


def test_deeply_nested_json_does_no_harm(github, server, pull, failed_run):
    body = b'{"action": "created", "comment": ' + b"[" * 200_000 + b"]" * 200_000 + b"}"
    assert github.hooks.post(github.hooks.headers("issue_comment", body), body) in (202, 400)
    assert server.ask(pull, "/re-run").reactions == {"rocket"}


def test_a_body_just_under_the_limit_is_accepted(github, command, failed_run):
    command.payload["padding"] = "x" * 24_000_000
    assert post(github, command) == 202
    eventually(lambda: failed_run.attempt == 2, "the rerun")


@pytest.mark.parametrize("framing", [{"Content-Length": "27000000"}, {"Transfer-Encoding": "chunked"}], ids=str)
def test_a_body_over_25_mb_gets_413(github, server, command, failed_run, framing):
    piece = b" " * 100_000
    if "Transfer-Encoding" in framing:
        piece = b"%x\r\n%s\r\n" % (len(piece), piece)
    with open_socket(server) as client:
        client.sendall(request_head(github.hooks.encode(command)[0] | framing))
        for _ in range(270):
            if has_answered(client, 0):
                break
            try:
                client.sendall(piece)
            except ConnectionError:
                break
        assert client.recv(100).startswith(b"HTTP/1.1 413")
    assert_was_not_stored(github, server, command, failed_run)


@pytest.mark.server(timers={"request-seconds": 1})
@pytest.mark.parametrize("slow_part", ["silence", "head", "body"])
def test_a_slow_client_gets_a_deadline(github, server, command, failed_run, slow_part):
    headers, body = github.hooks.encode(command)
    head = request_head(headers | {"Content-Length": len(body)})
    prompt, trickled = {"silence": (b"", b""), "head": (b"", head), "body": (head, body)}[slow_part]
    with open_socket(server) as client:
        began = time.monotonic()
        client.sendall(prompt)
        # A byte now and then must not renew the deadline.
        while not has_answered(client, 0.1):
            assert time.monotonic() - began < 8, "the connection is still open"
            client.sendall(trickled[:1])
            trickled = trickled[1:]
    assert_was_not_stored(github, server, command, failed_run)


@pytest.mark.server(timers={"request-seconds": 60})
def test_stalled_and_garbled_clients_hold_up_nobody(server, pull, failed_run):
    clients = [open_socket(server) for _ in range(50)]
    for number, client in enumerate(clients):
        client.sendall(b"POST /webhook HTTP/1.1\r\n" if number % 2 else b"\x00\x16 not http\r\n\r\n")
    assert server.ask(pull, "/re-run").reactions == {"rocket"}
    for client in clients:
        client.close()


def test_unknown_events_and_actions_are_accepted_and_ignored(github, server, command, failed_run):
    assert post(github, Event("ping", {"zen": "Keep it logically awesome.", "hook_id": 1})) == 202
    assert post(github, Event("teleport", command.payload)) == 202
    assert post(github, Event("issue_comment", command.payload | {"action": "teleported"})) == 202
    server.settle()
    assert (failed_run.attempt, server.health()["set_aside"]) == (1, 0)


def test_an_event_that_cannot_be_handled_is_set_aside_and_blocks_nothing(github, server, pull, command, failed_run):
    command.payload["comment"]["id"] = command.payload["issue"]["number"] = {"not": "a number"}
    assert post(github, command) == 202
    assert server.ask(pull, "/re-run").reactions == {"rocket"}
    server.crash_and_restart()
    server.settle()
    assert server.health()["set_aside"] == 1
    assert failed_run.reruns == {"test": 1}


def test_a_comment_on_a_plain_issue_is_ignored(github, server, command):
    del command.payload["issue"]["pull_request"]
    github.hooks.send(command)
    server.settle()
    assert github.calls(*RERUNS) == []


@pytest.mark.parametrize("user", [None, {"login": "ghost", "id": 10137, "type": "User"}], ids=["null", "ghost"])
def test_a_deleted_account_is_never_taken_for_the_author(github, server, repo, user):
    pull = repo.open_pull("ghost")
    run = pull.add_run("CI", {"test": "failure"})
    with github.hooks.held() as events:
        pull.comment("/re-run")
    events[0].payload["comment"]["user"] = events[0].payload["issue"]["user"] = user
    github.hooks.send(*events)
    server.settle()
    assert run.attempt == 1


def test_another_accounts_repository_is_not_served(github, server):
    foreign = github.create_repository("other/tensor")
    foreign.roles[WRITER] = "write"
    pull = foreign.open_pull(WRITER)
    pull.add_run("CI", {"test": "failure"})
    pull.comment("/re-run")
    server.settle()
    assert [call for call in github.log if call.parameters.get("owner") == "other"] == []


@pytest.mark.parametrize("readdressed", [False, True], ids=["as published", "addressed to a served repository"])
def test_every_published_example_is_accepted(github, server, pull, failed_run, readdressed):
    served = github.create_repository("acme/examples").json()
    identity = {key: served[key] for key in ("id", "name", "full_name", "owner")}
    kinds = json.loads((OCTOKIT / "webhooks-examples/api.github.com/index.json").read_bytes())
    events = [Event(kind["name"], payload) for kind in kinds for payload in kind["examples"]]
    for event in events:
        if readdressed and event.payload.get("repository"):
            event.payload["repository"] |= identity
            event.payload["installation"] = {"id": INSTALLATION_ID}
    assert len(events) > 300
    assert [(event.name, status) for event in events if (status := post(github, event)) != 202] == []
    await_reaction(pull.comment("/re-run"), "rocket")
    eventually(lambda: server.health()["inbox"] == 0, "an empty inbox")
    # Readdressed examples name pull requests that this repository lacks. Nothing else may be beyond the server.
    set_aside = [line for line in server.output.splitlines() if "is set aside" in line]
    assert [line for line in set_aside if not (readdressed and "GitHub answered 404" in line)] == []
    assert failed_run.reruns == {"test": 1}


@pytest.mark.server(timers={"request-seconds": 600})
def test_stalled_large_bodies_hold_up_no_large_webhook(github, server):
    address = urlsplit(server.url)
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            client = stack.enter_context(socket.create_connection((address.hostname, address.port)))
            client.sendall(b"POST /webhook HTTP/1.1\r\nHost: x\r\nContent-Length: 300000\r\n\r\n")
        server.health()
        body = b'{"zen": "%s"}' % (b"x" * 300_000)
        assert github.hooks.post(github.hooks.headers("ping", body), body) == 202
