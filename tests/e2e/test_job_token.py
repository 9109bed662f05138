"""A job's GITHUB_TOKEN: when it is made, what it may do, and when it ends."""

import pytest

from harness.scenery import CONFIG, OUTSIDER, WRITER, call, composite, job, say, uses, workflow
from harness.waiting import await_check, await_check_on, await_said, eventually
from standin.accounts import BOT
from standin.calls import CREATE_TOKEN, REVOKE_TOKEN
from standin.faults import bad_gateway

ENV = {"TOKEN": "${{ github.token }}"}
SHOW = say("$TOKEN ${TOKEN: -6}")  # The tail tells which token it was.
READ_ONLY = {"contents": "read", "metadata": "read"}

ENDED = ("success", "failure", "cancelled", "skipped")


def job_tokens(github):
    return [token for token in github.auth.tokens.values() if token.repository_ids]


def token_of(github, pull, name="test"):
    [line] = await_said(pull.repo, pull.head, name)
    masked, tail = line.split()
    assert masked == "***"
    [token] = [token for token in job_tokens(github) if token.text.endswith(tail)]
    return token


@pytest.mark.usefixtures("sandboxed_runner")
@pytest.mark.parametrize("mention", ["github.token", "secrets.GITHUB_TOKEN"])
def test_it_reads_one_repository_and_ends_with_the_job(github, server, repo, mention):
    pull = repo.open_pull(WRITER, workflow(job("test", SHOW, env={"TOKEN": f"${{{{ {mention} }}}}"})))
    token = token_of(github, pull)
    assert (token.repository_ids, token.permissions) == ([repo.id], READ_ONLY)
    eventually(lambda: token.revoked, "the token to be revoked")
    assert token.text not in server.get(pull.checks["test"].log_url)[1] + server.output


@pytest.mark.usefixtures("sandboxed_runner")
def test_a_job_that_does_not_mention_it_gets_none(github, repo):
    await_check(repo.open_pull(WRITER, workflow(job("test", uses("checkout")))), "Paddock", "success")
    assert job_tokens(github) == []


@pytest.mark.usefixtures("sandboxed_runner")
@pytest.mark.parametrize("action", ["./action", "tools/library/action@main"])
def test_an_actions_default_input_counts_as_a_mention(github, repo, action):
    step = {"run": SHOW, "shell": "bash", "env": {"TOKEN": "${{ inputs.token }}"}}
    files = composite("action", step, inputs={"token": {"description": "-", "default": "${{ github.token }}"}})
    github.create_repository("tools/library", public=True).push(files)
    pull = repo.open_pull(WRITER, workflow(job("test", uses("checkout"), uses(action))) | files)
    assert token_of(github, pull).permissions == READ_ONLY


@pytest.mark.usefixtures("sandboxed_runner")
def test_permissions_are_the_jobs_own_within_what_may_be_given(github, repo):
    asked = {
        "own": {"pull-requests": "write"},
        "checks": {"checks": "write", "statuses": "write"},
        "ungranted": {"packages": "write", "contents": "read"},
        "nothing": {},
    }
    jobs = "".join(job(name, SHOW, env=ENV, permissions=permissions) for name, permissions in asked.items())
    jobs += job("inherits", SHOW, env=ENV) + job("everything", SHOW, env=ENV, permissions="write-all")
    pull = repo.open_pull(WRITER, workflow(jobs, permissions={"contents": "write"}))
    given = {name: token_of(github, pull, name).permissions for name in [*asked, "inherits"]}
    assert given == {
        "own": {"pull_requests": "write", "metadata": "read"},
        "checks": {"checks": "read", "statuses": "read", "metadata": "read"},
        "ungranted": READ_ONLY,
        "nothing": {"metadata": "read"},
        "inherits": {"contents": "write", "metadata": "read"},
    }
    everything = token_of(github, pull, "everything").permissions
    assert {name for name, level in everything.items() if level == "write"} == {
        "actions",
        "contents",
        "issues",
        "pull_requests",
    }


@pytest.mark.usefixtures("sandboxed_runner")
def test_a_called_workflow_cannot_exceed_its_caller(github, repo):
    leaf = job("test", SHOW, env=ENV, permissions={"contents": "write", "issues": "write"})
    caller = call("a", "leaf", permissions={"contents": "read", "issues": "write", "actions": "write"})
    pull = repo.open_pull(WRITER, workflow(caller) | workflow(leaf, on="workflow_call", name="leaf"))
    assert token_of(github, pull, "a / test").permissions == READ_ONLY | {"issues": "write"}


@pytest.mark.parametrize(
    ("author", "settings"), [(OUTSIDER, {}), (WRITER, {"sandbox": "none", "forks": True})], ids=["fork", "bare runner"]
)
def test_only_a_privileged_run_can_write(github, server, start_runner, repo, author, settings):
    start_runner(server, **settings)
    repo.push(workflow(job("test", SHOW, env=ENV), permissions={"contents": "write"}) | {CONFIG: "trust: everyone\n"})
    assert token_of(github, repo.open_pull(author)).permissions == READ_ONLY


@pytest.mark.usefixtures("trusted_runner")
@pytest.mark.parametrize("upset", ["restart", "cancel", "revoking fails once"])
def test_it_lives_as_long_as_the_job_whatever_happens(github, server, repo, gates, upset):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test"), env=ENV)))
    gates.await_starts("test")
    if upset == "restart":
        server.crash_and_restart()
        eventually(lambda: server.health()["runners"] == 1, "the runner to come back")
    elif upset == "revoking fails once":
        github.faults.add(REVOKE_TOKEN, refusal=bad_gateway())
    server.settle()
    [token] = job_tokens(github)
    assert not token.revoked
    assert token.text.encode() not in server.stored_bytes()
    if upset == "cancel":
        server.ask(pull, "/cancel")
    else:
        gates.open("test")
    eventually(lambda: token.revoked, "the token to be revoked")


@pytest.mark.usefixtures("sandboxed_runner")
def test_a_passing_fault_in_making_it_does_not_fail_the_job(github, repo):
    fault = github.faults.add(
        CREATE_TOKEN, when=lambda each: "repository_ids" in (each.body or {}), refusal=bad_gateway()
    )
    pull = repo.open_pull(WRITER, workflow(job("test", SHOW, env=ENV)))
    assert (token_of(github, pull).permissions, len(fault.hits)) == (READ_ONLY, 1)


@pytest.mark.usefixtures("sandboxed_runner")
def test_a_called_workflow_cannot_exceed_a_caller_that_asks_for_nothing(github, repo):
    leaf = job("test", "true", env={"TOKEN": "${{ github.token }}"}, permissions="write-all")
    [text] = workflow(leaf, on="workflow_call").values()
    github.create_repository("tools/library", public=True).push({".github/workflows/leaf.yml": text})
    pull = repo.open_pull(WRITER, workflow(call("a", "tools/library/.github/workflows/leaf.yml@main")))
    await_check(pull, "Paddock", *ENDED)
    tokens = [token for token in github.auth.tokens.values() if token.repository_ids]
    assert [name for token in tokens for name, level in token.permissions.items() if level == "write"] == []


@pytest.mark.usefixtures("runner")
def test_a_push_with_a_jobs_token_starts_nothing(server, repo):
    await_check_on(repo, repo.push(workflow(job("bump", "true"), on="push")), "Paddock", "success")
    sha = repo.push({"version": "2"}, by=BOT)
    server.settle()
    assert "bump" not in repo.shown_checks(sha)
