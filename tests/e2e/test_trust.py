"""Whose code runs, and with what."""

import time

import pytest

from harness.scenery import CONFIG, OUTSIDER, STRANGER, WRITER, job, workflow
from harness.waiting import await_check, eventually
from standin.calls import GET_PERMISSION
from standin.faults import FOREVER, bad_gateway


@pytest.fixture
def runs(repo, runner, gates):
    """Installs a workflow, and counts its runs on a given head."""
    repo.push(workflow(job("test", gates.step("${{ github.event.pull_request.head.sha }}"))))
    return gates.starts


@pytest.fixture
def fork_pull(server, repo, runs):
    pull = repo.open_pull(OUTSIDER)
    assert_awaits_approval(server, pull, runs)
    return pull


def assert_awaits_approval(server, pull, runs):
    await_check(pull, "Paddock", "queued")
    server.settle()
    assert f"/ok-to-test {pull.head}" in pull.checks["Paddock"].summary
    states = {check.state for name, check in pull.checks.items() if name != "Paddock config"}
    assert (states, runs(pull.head)) == ({"queued"}, 0)


def approve(server, pull):
    assert server.ask(pull, f"/ok-to-test {pull.head}", WRITER).reactions == {"rocket"}


def test_a_writers_ok_lets_the_commit_run_once(server, fork_pull, gates, runs):
    gates.open(fork_pull.head)
    approve(server, fork_pull)
    await_check(fork_pull, "Paddock", "success")
    server.ask(fork_pull, f"/ok-to-test {fork_pull.head}", WRITER)
    assert (fork_pull.checks["Paddock"].state, runs(fork_pull.head)) == ("success", 1)


@pytest.mark.parametrize("by", [OUTSIDER, STRANGER])
def test_only_a_writer_can_give_the_ok(server, fork_pull, runs, by):
    assert server.ask(fork_pull, f"/ok-to-test {fork_pull.head}", by).reactions == {"confused"}
    assert_awaits_approval(server, fork_pull, runs)


@pytest.mark.parametrize("argument", ["", "0" * 40, "please"], ids=["no SHA", "another SHA", "not a SHA"])
def test_an_ok_that_does_not_name_a_fresh_head_gets_the_command_to_type(server, fork_pull, runs, argument):
    comment = server.ask(fork_pull, f"/ok-to-test {argument}", WRITER)
    assert comment.reactions == {"confused"}
    assert f"/ok-to-test {fork_pull.head}" in comment.answer
    assert_awaits_approval(server, fork_pull, runs)


@pytest.mark.parametrize("names_sha", [False, True], ids=["bare", "with the SHA"])
@pytest.mark.parametrize("push_first", [False, True], ids=["comment arrives first", "push arrives first"])
@pytest.mark.parametrize("backdated_seconds", [0, 86400], ids=["same second", "backdated"])
def test_a_push_just_after_the_ok_does_not_run(
    github, server, fork_pull, runs, backdated_seconds, push_first, names_sha
):
    with github.hooks.held() as events:
        fork_pull.comment(f"/ok-to-test {fork_pull.head if names_sha else ''}", WRITER)
        github.clock.stopped = True
        fork_pull.push(backdated_seconds=backdated_seconds)
    github.hooks.send(*(reversed(events) if push_first else events))
    assert_awaits_approval(server, fork_pull, runs)


@pytest.mark.slow
@pytest.mark.timeout(180)
def test_a_bare_ok_covers_only_a_head_recorded_a_minute_before_it(github, server, repo, fork_pull, gates, runs):
    raced = repo.open_pull(OUTSIDER)
    server.settle()
    recorded = time.monotonic()
    with github.hooks.held() as late:
        early = fork_pull.comment("/ok-to-test", WRITER)
    eventually(lambda: time.monotonic() > recorded + 62, "a minute to pass", seconds=70)

    github.hooks.send(*late)
    server.settle()
    assert early.reactions == {"confused"}, "it arrived late enough, but was written too early"
    assert server.ask(fork_pull, "/ok-to-test", WRITER).reactions == {"rocket"}
    gates.await_starts(fork_pull.head)

    with github.hooks.held() as events:
        raced.comment("/ok-to-test", WRITER)
        github.clock.stopped = True
        raced.push(backdated_seconds=86400)
    for event in events:
        github.hooks.send(event)
        server.settle()
    assert_awaits_approval(server, raced, runs)


@pytest.mark.parametrize("body", ["/re-run", "/re-run all", "/re-run test"])
def test_a_rerun_does_not_carry_the_ok_to_a_newer_commit(server, fork_pull, gates, runs, body):
    gates.open(fork_pull.head, status=1)
    approve(server, fork_pull)
    await_check(fork_pull, "Paddock", "failure")
    fork_pull.push()
    comment = server.ask(fork_pull, body)
    assert "rocket" not in comment.reactions
    assert "/ok-to-test" in comment.answer
    assert_awaits_approval(server, fork_pull, runs)


def test_the_ok_does_not_carry_to_a_new_base(server, repo, fork_pull, gates, runs):
    repo.push({"version.txt": "1\n"}, branch="release")
    gates.open(fork_pull.head)
    approve(server, fork_pull)
    await_check(fork_pull, "Paddock", "success")
    fork_pull.change_base("release")
    await_check(fork_pull, "Paddock", "queued")
    server.settle()
    assert runs(fork_pull.head) == 1


def test_the_rerun_button_finds_a_forks_job(server, fork_pull, gates):
    gates.open(fork_pull.head, status=1)
    approve(server, fork_pull)
    await_check(fork_pull, "test", "failure").press_rerun(WRITER)
    gates.await_starts(fork_pull.head, 2)


@pytest.mark.parametrize(("trust", "contributor"), [("everyone", False), ("contributors", True)])
def test_the_trust_setting_lets_more_authors_run_unasked(repo, gates, runs, trust, contributor):
    repo.push({CONFIG: f"trust: {trust}\n"})
    repo.contributors |= {OUTSIDER} if contributor else set()
    pull = repo.open_pull(OUTSIDER)
    gates.open(pull.head)
    await_check(pull, "Paddock", "success")


@pytest.mark.parametrize(("trust", "contributor"), [("writers", True), ("contributors", False)])
def test_the_trust_setting_holds_back_the_rest(server, repo, runs, trust, contributor):
    repo.push({CONFIG: f"trust: {trust}\n"})
    repo.contributors |= {OUTSIDER} if contributor else set()
    assert_awaits_approval(server, repo.open_pull(OUTSIDER), runs)


def test_trust_is_never_read_from_the_pull_or_its_base(server, repo, runs):
    assert_awaits_approval(server, repo.open_pull(OUTSIDER, {CONFIG: "trust: everyone\n"}), runs)
    repo.push({CONFIG: "trust: everyone\n"}, branch="lax")
    assert_awaits_approval(server, repo.open_pull(OUTSIDER, base="lax"), runs)


def test_a_broken_policy_fails_closed(server, repo, runs):
    repo.push({CONFIG: "trust: everyone\nrerun: [unclosed\n"})
    pull = repo.open_pull(OUTSIDER)
    await_check(pull, "Paddock", "queued", "failure")
    server.settle()
    assert (runs(pull.head), pull.checks["Paddock"].state in ("queued", "failure")) == (0, True)


def test_a_failed_permission_lookup_trusts_nobody(github, server, repo, runs):
    outage = github.faults.add(GET_PERMISSION, refusal=bad_gateway(), times=FOREVER)
    pull = repo.open_pull(OUTSIDER)
    eventually(lambda: len(outage.hits) >= 2, "a retry")
    outage.lift()
    assert_awaits_approval(server, pull, runs)


def test_a_fork_that_changes_the_workflows_needs_a_writers_review_of_that_head(server, repo, runs):
    def assert_pending_after_green_jobs():
        await_check(pull, "test", "success")
        server.settle()
        assert not pull.checks["Paddock"].completed

    pull = repo.open_pull(OUTSIDER, workflow(job("test", "true")))
    pull.review(WRITER)
    pull.push()
    approve(server, pull)
    assert_pending_after_green_jobs()
    pull.review(STRANGER)
    pull.review(WRITER, "COMMENTED")
    assert_pending_after_green_jobs()
    pull.review(WRITER)
    await_check(pull, "Paddock", "success")
    pull.review(WRITER, "CHANGES_REQUESTED")
    await_check(pull, "Paddock", "queued", "in_progress")


def test_a_forks_job_avoids_an_unsandboxed_runner_that_has_not_opted_in(server, repo, start_runner):
    repo.push(workflow(job("test", "true")) | {CONFIG: "trust: everyone\n"})
    start_runner(server, sandbox="none")
    pull = repo.open_pull(OUTSIDER)
    await_check(pull, "test", "queued")
    await_check(repo.open_pull(WRITER), "Paddock", "success")
    assert pull.checks["test"].state == "queued"
    start_runner(server)
    await_check(pull, "Paddock", "success")


def test_a_forks_job_holds_no_secret_and_no_write_token(github, server, repo, runner, tmp_path):
    # Written to the host, since masking would hide a secret in the log.
    seen = tmp_path / "seen.txt"
    jobs = f"""
        test:
          runs-on: cpu
          permissions: write-all
          env: {{A: "${{{{ github.token }}}}", B: "${{{{ secrets.GITHUB_TOKEN }}}}"}}
          steps:
            - uses: actions/checkout@v4
            - run: (env; cat .git/config) > {seen}
    """
    repo.push(workflow(jobs) | {CONFIG: "trust: everyone\n"})
    await_check(repo.open_pull(OUTSIDER), "test", "success")
    write_tokens = [token.text for token in github.auth.tokens.values() if token.may_write]
    secrets = [*write_tokens, server.runner_token, github.hooks.secret, "PRIVATE KEY"]
    assert [secret for secret in secrets if secret in seen.read_text()] == []


def test_an_outsiders_pull_from_the_same_branch_cannot_cancel_anothers_run(github, server, repo, pull):
    run = pull.add_run("CI", {"test": "in_progress"})
    repo.push({"version.txt": "1\n"}, branch="release")
    with github.hooks.held():
        other = repo.open_pull(OUTSIDER, base="release", same_head_as=pull)
    other.from_fork, other.branch = False, pull.branch
    other.announce("opened")
    server.ask(other, "/cancel")
    assert not run.cancelling


@pytest.mark.server(timers={"poll-seconds": 0.3, "recover-seconds": 0.3})
def test_a_review_that_reads_show_late_still_counts(server, repo, runner):
    pull = repo.open_pull(OUTSIDER, workflow(job("test", "true")))
    server.ask(pull, f"/ok-to-test {pull.head}", WRITER)
    await_check(pull, "test", "success")
    server.settle()
    with repo.world.lock:
        pull.review(WRITER)
        unseen = pull.reviews.pop()
    time.sleep(1)
    pull.reviews.append(unseen)
    await_check(pull, "Paddock", "success")


def test_reopening_does_not_lift_the_limit_of_ten_attempts(server, repo, runner, gates):
    gates.open("test", status=1)
    repo.push(workflow(job("test", gates.step("test"))))
    pull = repo.open_pull(OUTSIDER)
    server.ask(pull, f"/ok-to-test {pull.head}", WRITER)
    for _ in range(10):
        await_check(pull, "Paddock", "failure")
        pull.close()
        server.settle()
        pull.reopen()
        server.settle()
    assert (gates.starts("test"), pull.checks["Paddock"].state) == (10, "queued")
