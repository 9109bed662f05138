import contextlib
import json
import re

from harness.scenery import WRITER, job, workflow
from harness.waiting import await_attempt, await_check, eventually
from standin import calls
from standin.webhooks import connect
from standin.wire import Refusal

SAMPLE = re.compile(r'((\w+)(?:\{\w+="[^"\\]*"(?:,\w+="[^"\\]*")*\})?) ([\d.e+-]+)')


def scrape(server):
    """Holds the text to Prometheus's format, too."""
    status, text = server.get("/metrics")
    assert (status, text[-1]) == (200, "\n")
    figures, families, names = {}, [], []
    for line in text.splitlines():
        if line.startswith("# TYPE "):
            family, kind = line.split()[2:]
            assert family not in families
            assert family.endswith("_total") == (kind == "counter")
            families.append(family)
            names = [family + end for end in (("_bucket", "_sum", "_count") if kind == "histogram" else [""])]
        elif not line.startswith("# HELP "):
            series, name, value = SAMPLE.fullmatch(line).groups()
            assert name in names
            assert series not in figures
            figures[series] = float(value)
    return {series.removeprefix("paddock_"): value for series, value in figures.items()}


def test_waits_cards_and_reruns_are_measured(server, start_runner, repo, gates):
    pull = repo.open_pull(WRITER, workflow(job("hushed", gates.step("a"), runs_on="gpu:2")))
    eventually(lambda: scrape(server)['queue_oldest_age_seconds{device="gpu"}'] > 0.3, "the job to wait")
    assert scrape(server)['jobs_queued{device="gpu"}'] == 1
    start_runner(server, sandbox="none", devices=[{"kind": "gpu", "index": index} for index in range(3)])
    gates.await_starts("a")
    eventually(lambda: scrape(server)['card_busy_seconds_total{device="gpu"}'] > 0.4, "the cards' time to add up")
    figures = scrape(server)
    assert (figures['cards_busy{device="gpu"}'], figures['cards{device="gpu",state="in_service"}']) == (2, 3)
    assert figures['queue_wait_seconds_sum{device="gpu"}'] > 0.3
    buckets = [value for series, value in figures.items() if series.startswith('queue_wait_seconds_bucket{device="g')]
    assert (buckets[0], buckets[-1], buckets) == (0, 1, sorted(buckets))
    assert (figures['jobs_queued{device="gpu"}'], figures["rerun_latency_seconds_count"]) == (0, 0)

    gates.open("a", 1)
    await_check(pull, "hushed", "failure")
    server.ask(pull, "/re-run")
    await_attempt(pull, "hushed", 2)
    figures = scrape(server)
    assert figures['jobs_finished_total{conclusion="failure",device="gpu"}'] == 2
    assert (figures['cards_busy{device="gpu"}'], figures["rerun_latency_seconds_count"]) == (0, 1)
    assert not re.search(f"acme|tensor|hushed|runner-1|{WRITER}", server.get("/metrics")[1])


def test_what_an_operator_holds_back_is_not_in_service(server, start_runner):
    start_runner(server, name="box", sandbox="none", devices=[{"kind": "gpu", "index": index} for index in range(2)])
    assert server.runners_command("withdraw", "box", "gpu:1").returncode == 0
    assert server.runners_command("drain", "box").returncode == 0
    figures = scrape(server)
    assert (figures.get('cards{device="gpu",state="withdrawn"}'), figures['runners{state="paused"}']) == (1, 1)


def test_the_outbox_and_the_rate_limit_are_measured(server, github, pull, failed_run):
    fault = github.faults.add(calls.CREATE_REACTION, times=float("inf"), refusal=Refusal(502, "Bad Gateway"))
    pull.comment("/re-run")
    eventually(lambda: scrape(server)["outbox_oldest_age_seconds"] > 0.2, "the outbox to age")
    fault.lift()
    server.settle()
    figures = scrape(server)
    assert (figures["outbox_items"], figures["outbox_oldest_age_seconds"]) == (0, 0)
    assert figures['github_calls_total{status="502"}'] >= 1
    left = figures['github_rate_limit_remaining{installation="77001"}']
    assert 0 < left < figures['github_rate_limit{installation="77001"}']


def test_a_token_can_guard_them(tmp_path, start_server):
    (tmp_path / "metrics.token").write_text("hush\r\n")
    server = start_server(metrics={"token-file": "../metrics.token"})
    for header, status in [("", 401), ("Bearer hus", 401), ("Bearer hush", 200)]:
        with contextlib.closing(connect(server.url)) as connection:
            connection.request("GET", "/metrics", headers={"Authorization": header})
            assert connection.getresponse().status == status


def provoke(server, github, repo, message):
    pull = repo.open_pull(WRITER)
    server.settle()
    github.faults.add(calls.CREATE_REACTION, refusal=Refusal(422, message))
    pull.comment("/re-run help")
    server.await_output("set aside")


def test_json_logs_keep_any_text_within_its_entry(start_server, start_runner, github, repo):
    server = start_server(**{"log-format": "json"})
    runner = start_runner(server, sandbox="none", **{"log-format": "JSON"})
    message = '"}\n{"level":"forged"} \x1b[2J \\ é'
    provoke(server, github, repo, message)
    runner.await_output("connected")
    entries = [json.loads(line) for line in (server.output + runner.output).splitlines()]
    assert {tuple(entry) for entry in entries} == {("time", "level", "message")}
    assert [entry["level"] for entry in entries if message in entry["message"]] == ["error"]


def test_so_do_text_logs(server, github, repo):
    provoke(server, github, repo, "one\nforged \x1b[2J")
    assert "one forged  [2J" in server.output
