"""How the server talks to GitHub: transport, authentication, paging, redirects, ETags and rate limits."""

import contextlib

import pytest

from harness.proxy import Proxy
from harness.scenery import WRITER, job, workflow
from harness.waiting import await_check, await_reaction, eventually
from standin.calls import CREATE_TOKEN, LIST_RUNS, RERUN_FAILED, RERUNS
from standin.faults import FOREVER, bad_gateway
from standin.limits import secondary_limit


def red_pull(repo):
    pull = repo.open_pull(WRITER)
    return pull, pull.add_run("CI", {"test": "failure"})


def assert_reruns_work(server, repo):
    pull, run = red_pull(repo)
    assert server.ask(pull, "/re-run").reactions == {"rocket"}
    assert run.reruns == {"test": 1}


def concerns(run):
    return lambda call: call.parameters.get("run_id") == str(run.id)


def test_requests_carry_the_headers_that_github_asks_for(github, server, repo):
    assert_reruns_work(server, repo)
    sent = {(call.request.headers["accept"], call.request.headers["x-github-api-version"]) for call in github.log}
    assert sent == {("application/vnd.github+json", "2022-11-28")}


@pytest.mark.github(tls={}, api_prefix="/api/v3")
def test_an_enterprise_server_has_a_path_prefix_a_private_authority_and_no_limits(github, server, repo, runner):
    github.quirks.rate_limit_headers = False
    assert_reruns_work(server, repo)
    await_check(repo.open_pull(WRITER, workflow(job("build", "true"))), "Paddock", "success")


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param({"github": {"ca-file": None}}, marks=pytest.mark.github(tls={}), id="unknown authority"),
        pytest.param({}, marks=pytest.mark.github(tls={"names": "DNS:other.invalid"}), id="wrong name"),
    ],
)
def test_nothing_is_sent_past_a_bad_certificate(github, start_server, repo, changes):
    server = start_server(**changes)
    red_pull(repo)[0].comment("/re-run")
    eventually(lambda: github.server.handshakes >= 3, "the server to try, and try again")
    eventually(lambda: "certificate" in server.output.lower(), "the cause in the server's log")
    assert github.log == []


@pytest.mark.github(tls={})
def test_https_proxy_is_used(github, start_server, repo):
    with contextlib.closing(Proxy(github.server.port)) as proxy:
        server = start_server(environment={"HTTPS_PROXY": f"http://127.0.0.1:{proxy.port}"})
        assert_reruns_work(server, repo)
        eventually(lambda: len(proxy.tunnels) == github.server.handshakes, "every connection to be a tunnel")


@pytest.mark.github(tls={})
def test_no_proxy_exempts_a_host(github, start_server, repo):
    with contextlib.closing(Proxy(github.server.port)) as proxy:
        server = start_server(environment={"HTTPS_PROXY": f"http://127.0.0.1:{proxy.port}", "NO_PROXY": "localhost"})
        assert_reruns_work(server, repo)
        assert proxy.tunnels == []


def test_connections_and_the_token_are_kept(github, server, repo):
    for _ in range(8):
        assert_reruns_work(server, repo)
    assert len({call.request.connection for call in github.log}) <= len(github.log) / 3
    assert len(github.calls(CREATE_TOKEN)) == 1


def test_a_kept_connection_that_github_closed_is_replaced(github, server, pull, failed_run):
    github.server.hang_up()
    assert server.ask(pull, "/re-run").reactions == {"rocket"}
    assert failed_run.reruns == {"test": 1}


def test_jobs_and_runs_past_the_first_page_are_found(github, server, pull):
    with github.hooks.held():
        oldest = pull.add_run("Large", {f"shard {number}": "success" for number in range(205)})
        for number in range(100):
            pull.add_run(f"Small {number}", {f"lint {number}": "success"})
    server.ask(pull, "/re-run shard 204")
    assert oldest.reruns == {"shard 204": 1}


def test_redirects_of_a_renamed_repository_are_followed(github, server, repo, pull, failed_run):
    with github.hooks.held() as events:
        comment = pull.comment("/re-run")
        repo.rename("arrays")
    github.hooks.send(events[0])
    await_reaction(comment, "rocket")
    assert failed_run.reruns == {"test": 1}
    assert {301, 307} & {call.status for call in github.log}


def test_a_waiting_request_follows_its_repository_through_a_rename(server, repo, pull):
    run = pull.add_run("CI", {"test": "failure", "slow": "in_progress"})
    comment = server.ask(pull, "/re-run test")
    repo.rename("arrays")
    run.finish_all()
    await_reaction(comment, "rocket")
    assert run.reruns == {"test": 1}


@pytest.mark.server(timers={"poll-seconds": 0.2})
def test_polling_uses_etags_and_still_sees_a_change(github, server, pull):
    run = pull.add_run("CI", {"test": "failure", "slow": "in_progress"})
    comment = pull.comment("/re-run test")
    eventually(lambda: [call.status for call in github.calls(LIST_RUNS)].count(304) >= 2, "reads that cost no quota")
    with github.hooks.held():
        run.finish_all()
    await_reaction(comment, "rocket")


def test_a_token_is_renewed_before_it_expires(github, start_server, repo):
    github.auth.token_lifetime = 3
    server = start_server()
    assert_reruns_work(server, repo)
    expiry = max(token.expires for token in github.auth.tokens.values())
    eventually(lambda: github.clock.now() > expiry, "the token to expire")
    assert_reruns_work(server, repo)
    assert 401 not in {call.status for call in github.log}


def test_calls_that_find_the_token_expired_share_one_renewal_and_outlast_its_failure(github, server, repo):
    pulls = [red_pull(repo) for _ in range(5)]
    server.settle()
    minted = len(github.auth.tokens)
    github.clock.drift = 3601
    github.faults.add(CREATE_TOKEN, times=2, refusal=bad_gateway())
    for comment in [pull.comment("/re-run") for pull, _ in pulls]:
        await_reaction(comment, "rocket")
    assert ([run.reruns for _, run in pulls], len(github.auth.tokens) - minted) == ([{"test": 1}] * 5, 1)


def test_a_token_is_renewed_for_git_too(github, start_server, start_runner, repo):
    github.auth.token_lifetime = 2
    start_runner(start_server())
    pull = repo.open_pull(WRITER, workflow(job("test", "true")))
    await_check(pull, "Paddock", "success")
    expiry = max(token.expires for token in github.auth.tokens.values())
    eventually(lambda: github.clock.now() > expiry, "the token to expire")
    pull.push()
    assert await_check(pull, "Paddock", "success", "failure").state == "success"


def test_a_revoked_token_is_replaced(github, server, repo):
    assert_reruns_work(server, repo)
    github.auth.revoke_all()
    assert_reruns_work(server, repo)


def test_a_fresh_token_that_is_not_yet_accepted_is_tried_again(github, server, repo):
    github.quirks.fresh_token_seconds = 1
    assert_reruns_work(server, repo)


@pytest.mark.parametrize("drift", [-300, 900], ids=["our clock is fast", "our clock is slow"])
def test_clock_drift_is_corrected(github, start_server, repo, drift):
    github.clock.drift = drift
    assert_reruns_work(start_server(), repo)


def test_no_secret_reaches_the_log(github, server, repo):
    github.faults.add(RERUN_FAILED, refusal=bad_gateway())
    assert_reruns_work(server, repo)
    secrets = [*github.auth.tokens, github.hooks.secret, server.runner_token, "PRIVATE KEY"]
    assert [secret for secret in secrets if secret in server.output] == []


def test_retries_back_off(github, pull, failed_run):
    outage = github.faults.add(refusal=bad_gateway(), times=FOREVER)
    comment = pull.comment("/re-run")

    def tries():
        return [call.arrived for call in outage.hits if call.request.path == outage.hits[0].request.path]

    eventually(lambda: len(tries()) >= 3, "three tries")
    outage.lift()
    assert tries()[2] - tries()[0] >= 1.4
    await_reaction(comment, "rocket")
    assert failed_run.reruns == {"test": 1}


def test_a_spent_quota_is_left_alone_until_its_reset(github, pull, failed_run):
    github.limits.exhaust(4)
    await_reaction(pull.comment("/re-run"), "rocket")
    refused = [call.arrived for call in github.log if call.status == 403]
    assert refused[-1] - refused[0] < 1, "only calls already under way may follow the first refusal"
    assert failed_run.reruns == {"test": 1}


@pytest.mark.parametrize("status", [403, 429])
def test_a_secondary_limit_pauses_only_the_work_that_hit_it(github, server, repo, pull, failed_run, status):
    other_pull, other_run = red_pull(repo)
    limit = github.faults.add(RERUN_FAILED, when=concerns(failed_run), refusal=secondary_limit(4, status))
    comment = pull.comment("/re-run")
    eventually(lambda: limit.hits, "the limit to strike")
    other_pull.comment("/re-run")
    await_reaction(comment, "rocket")
    limited, other, resent = github.calls(*RERUNS)
    assert concerns(other_run)(other)
    assert other.arrived - limited.arrived < 4 <= resent.arrived - limited.arrived
    assert "confused" not in comment.reactions


@pytest.mark.parametrize("every_write", [False, True], ids=["comments are content", "every write is content"])
def test_a_limit_on_content_loses_nothing(github, server, pull, failed_run, every_write):
    github.quirks.every_write_is_content = every_write
    github.limits.block_content(1.5)
    comment = server.ask(pull, "/re-run test, nonsense")
    assert 403 in {call.status for call in github.log}
    reactions = {"rocket", "confused", "eyes"} if every_write else {"rocket", "confused"}  # The rerun had to wait.
    assert (comment.reactions, len(comment.replies), failed_run.reruns) == (reactions, 1, {"test": 1})


def test_slow_calls_for_some_pulls_hold_up_no_other(github, server, repo, pull, failed_run):
    stuck = [red_pull(repo) for _ in range(6)]
    server.settle()
    stall = github.faults.add(*RERUNS, when=lambda call: not concerns(failed_run)(call), delay=FOREVER, times=FOREVER)
    comments = [stuck_pull.comment("/re-run") for stuck_pull, _ in stuck]
    eventually(lambda: len(stall.hits) >= len(stuck), "every slow call to be under way")
    await_reaction(pull.comment("/re-run"), "rocket", seconds=5)
    stall.lift()
    for comment in comments:
        await_reaction(comment, "rocket")
    assert [run.reruns for _, run in stuck] == [{"test": 1}] * len(stuck)
