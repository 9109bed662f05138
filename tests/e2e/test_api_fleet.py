"""The fleet through the API: who holds each card, what waits, and an operator's drains and withdrawals."""

import time

import pytest

from harness.api import Client, sign_in
from harness.scenery import WRITER, job, say, workflow
from harness.waiting import await_check, await_said, await_summary, eventually

pytestmark = pytest.mark.server(operators=["Olga"])


@pytest.fixture
def host(server, start_runner):
    return start_runner(server, name="gpu 01", sandbox="none", devices=[{"kind": "gpu", "index": n} for n in (0, 1)])


@pytest.fixture
def operator(server, github):
    return sign_in(server, github, "olga")


def only_runner(client):
    (runner,) = client.get("fleet")["runners"]
    return runner


def test_holders_and_the_queue_are_shown_only_to_their_readers(server, github, repo, host, gates, operator):
    repo.roles["olga"] = "none"
    public = github.create_repository("acme/open", public=True)
    public.roles[WRITER] = "write"
    jobs = job("holder", gates.step("held"), runs_on="gpu") + job("waiter", "true", runs_on="xpu")
    pull = repo.open_pull(WRITER, workflow(jobs))
    gates.await_starts("held")
    await_check(public.open_pull(WRITER, workflow(job("open", "true", runs_on="npu"))), "open", "queued")

    writer = sign_in(server, github, WRITER)
    fleet = writer.get("fleet")
    busy, free = fleet["runners"][0]["cards"]
    assert (busy["state"], busy["holder"]["name"], busy["holder"]["pull"]) == ("busy", "holder", pull.number)
    assert (free["state"], free["holder"]) == ("free", None)
    assert [(each["name"], each["runs_on"]) for each in fleet["queue"]] == [("waiter", "xpu"), ("open", "npu")]

    for outsider in (Client(server.url), operator):
        answer = outsider.send("GET", "fleet")
        assert [word for word in ["tensor", "waiter", '"name":"holder"'] if word in answer.text] == []
        assert (answer.json["queued"], answer.json["runners"][0]["cards"][0]["state"]) == (1, "busy")

    gates.open("held")
    await_check(pull, "holder", "success")
    ended = writer.get(f"jobs/{busy['holder']['job']}")
    answer = writer.send("GET", "fleet/usage?hours=1")
    usage, kinds = answer.json, {kind["kind"]: kind for kind in answer.json["kinds"]}
    last_step = int(answer.headers["paddock-now"]) - usage["from"] - 95 * usage["step"]
    used = sum(kinds["gpu"]["busy"][:-1]) * usage["step"] + kinds["gpu"]["busy"][-1] * last_step
    assert used == pytest.approx(ended["finished_at"] - ended["started_at"], abs=50)
    assert (kinds["gpu"]["capacity"], sum(kinds["xpu"]["waiting"]) > 0, sum(kinds["xpu"]["busy"])) == (2, True, 0)


def test_a_drained_runner_finishes_its_job_and_stays_drained(server, github, repo, host, gates, operator):
    running = repo.open_pull(WRITER, workflow(job("test", gates.step("test"))))
    gates.await_starts("test")
    drain = "runners/gpu%2001/drain"
    assert (Client(server.url).post(drain).status, sign_in(server, github, "admin").post(drain).status) == (401, 403)
    assert operator.post(drain, reason="new driver").status == 200
    assert (only_runner(operator)["state"], only_runner(operator)["drained"]["by"]) == ("draining", "olga")
    gates.open("test")
    await_check(running, "test", "success")

    host.stop()
    server.crash_and_restart()
    host.start()
    eventually(lambda: only_runner(operator)["state"] == "drained", "the runner to come back")
    waiting = repo.open_pull(WRITER, workflow(job("next", "true")))
    assert await_summary(waiting, "next", "drained by olga (new driver)").state == "queued"
    assert operator.post("runners/gpu%2001/resume").status == 200
    await_check(waiting, "next", "success")
    records = operator.get("requests")["requests"]
    assert [each["what"] for each in records] == ["resume gpu 01", "drain gpu 01: new driver"]
    assert records[0]["at"] == pytest.approx(time.time() * 1000, abs=60_000)


def test_a_withdrawn_card_takes_no_job(server, repo, host, operator):
    cards = "runners/gpu%2001/cards"
    assert operator.post(f"{cards}/gpu/0/withdraw", reason="fan").status == 200
    server.crash_and_restart()
    jobs = job("one", say("$PADDOCK_CARDS"), runs_on="gpu") + job("both", say("$PADDOCK_CARDS"), runs_on="gpu:2")
    pull = repo.open_pull(WRITER, workflow(jobs))
    assert await_said(repo, pull.head, "one") == ["1"]
    await_summary(pull, "both", "gpu 0 is withdrawn: by olga (fan)")
    assert only_runner(operator)["cards"][0]["state"] == "withdrawn"

    assert server.runners_command("restore", "gpu 01", "gpu:0").returncode == 0
    assert await_said(repo, pull.head, "both") == ["0,1"]
    for path in [f"{cards}/gpu/7/withdraw", f"{cards}/gpu/0/drain", "runners/other/drain", "runners/gpu%2001/withdraw"]:
        assert operator.post(path).status == 404, path
    assert operator.post(f"{cards}/gpu/0/withdraw", reason="x" * 201).status == 400
