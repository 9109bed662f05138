"""actions/checkout, and whatever else the server fetches from git for its runners."""

import base64
import re
import secrets
import subprocess

import pytest

from harness.scenery import CONFIG, OUTSIDER, WRITER, call, composite, job, say, uses, workflow
from harness.waiting import await_attempt, await_check, await_check_on, await_said
from standin import Gitlink

pytestmark = pytest.mark.usefixtures("sandboxed_runner")

DEPTH = "$(git rev-list --count HEAD)"

ENDED = ("success", "failure", "cancelled", "skipped")


def on_push(repo, *steps):
    return repo.push(workflow(job("test", *steps), on="push"), branch="try")


def fetched_bytes(check):
    return sum(map(int, re.findall(r"Fetched (\d+) bytes from the server", check.text)))


def modules(**urls):
    return {".gitmodules": "".join(f'[submodule "{name}"]\npath = {name}\nurl = {url}\n' for name, url in urls.items())}


def test_ref_depth_and_path(repo):
    first = repo.push({"version": "commit"})
    repo.push({"version": "tag"})
    repo.tag("v1")
    repo.push({"version": "branch"}, branch="release")
    repo.push({"version": "own"})
    cases = {
        "own 1": {},
        "own 2": {"fetch_depth": 2},
        "own 5": {"fetch_depth": 0},
        "commit 1": {"ref": first},
        "tag 1": {"ref": "v1"},
        "branch 1": {"ref": "release"},
    }
    steps = []
    for number, inputs in enumerate(cases.values()):
        steps += [uses("checkout", path=f"in/{number}", **inputs), f"cd in/{number}; {say(f'$(cat version) {DEPTH}')}"]
    names = say("$(git -C in/5 branch --show-current) $(git -C in/2 tag) $(git -C in/2 show origin/release:version)")
    sound = 'for each in in/*; do git -C $each fsck; test -z "$(git -C $each status --porcelain)"; done'
    assert await_said(repo, on_push(repo, *steps, names, sound), "test") == [*cases, "release v1 branch"]


def test_files_of_any_size_arrive_whole(repo):
    sizes = [0, 15, 16, 2047, 2048, 256 << 10, 700_000]
    repo.push({f"files/{size}": secrets.token_hex(size)[:size] for size in sizes})
    steps = [uses("checkout"), "git fsck", say("$(cat files/* | wc -c)")]
    assert await_said(repo, on_push(repo, *steps), "test") == [str(sum(sizes))]


def test_small_fetches_leave_no_packs_and_a_new_branch_fetches_only_its_own(server, repo):
    repo.push({f"files/{number}": str(number) for number in range(300)} | workflow(job("test", "true"), on="push"))
    for number in range(3):
        server.settle()
        repo.git_requests.clear()
        sha = repo.push({"number": str(number)}, branch=f"topic-{number}")
    await_check_on(repo, sha, "test", "success")
    [mirror] = (server.folder / "data/mirrors").iterdir()
    assert len(list(mirror.glob("objects/pack/*.pack"))) == 1
    assert [request.method for request in repo.git_requests].count("GET") == 1
    subprocess.run(["git", "fsck"], cwd=mirror, check=True)


def test_a_pull_can_check_out_its_head_instead_of_the_merge(repo):
    jobs = job("test", uses("checkout", ref="${{ github.event.pull_request.head.sha }}"), say("$(git rev-parse HEAD)"))
    repo.push(workflow(jobs) | {CONFIG: "trust: everyone\n"})
    pull = repo.open_pull(OUTSIDER)
    assert await_said(repo, pull.head, "test") == [pull.head]


@pytest.mark.parametrize(
    ("inputs", "culprit"), [({"ref": "no-such-ref"}, "no-such-ref"), ({"path": "../out"}, "../out")]
)
def test_a_bad_ref_or_path_fails_by_name(repo, inputs, culprit):
    assert culprit in await_check_on(repo, on_push(repo, uses("checkout", **inputs)), "test", "failure").text


def test_a_runner_downloads_only_what_its_mirror_lacks(repo):
    steps = [uses("checkout"), "test $(wc -c < large) = 2000000"]
    repo.push(
        workflow(job("first", *steps) + job("second", *steps, needs="first")) | {"large": secrets.token_hex(10**6)}
    )
    pull = repo.open_pull(WRITER)
    assert fetched_bytes(await_check(pull, "first", "success")) > 900_000
    assert "Fetched 0 bytes from the server" in await_check(pull, "second", "success").text
    pull.push()
    assert 0 < fetched_bytes(await_check(pull, "first", "success")) < 10_000


def test_a_job_cannot_spoil_the_mirror_for_the_next(repo):
    spoil = "find .git/objects -type f -exec sh -c 'chmod u+w $0; echo spoilt > $0' {} ';' || true"
    jobs = job("first", uses("checkout"), spoil) + job(
        "second", uses("checkout"), "git fsck", say("$(cat a)"), needs="first"
    )
    assert await_said(repo, repo.open_pull(WRITER, workflow(jobs) | {"a": "whole"}).head, "second") == ["whole"]


@pytest.mark.parametrize(("submodules", "expected"), [(False, ""), (True, "middle"), ("recursive", "middle deep")])
def test_submodules_come_at_their_recorded_commits(github, repo, submodules, expected):
    deep, middle = (github.create_repository(name, public=True) for name in ("tools/deep", "acme/middle"))
    link = {"deep": Gitlink(deep.push({"name": "deep\n"}))}
    pinned = middle.push({"name": "middle\n"} | modules(deep=f"{github.git_url}/tools/deep.git") | link)
    middle.push({"name": "moved on\n"})
    repo.push(modules(middle="../middle.git") | {"middle": Gitlink(pinned)})
    show = say("$(cat middle/name middle/deep/name 2>/dev/null | xargs)")
    sha = on_push(repo, uses("checkout", submodules=submodules), show, 'test -z "$(git status --porcelain)"')
    assert await_said(repo, sha, "test") == [expected]


def test_a_public_repository_is_fetched_without_our_credentials(github, repo):
    other = github.create_repository("tools/models", public=True)
    other.push({"name": "models"})
    sha = on_push(repo, uses("checkout", repository="tools/models", path="models"), say("$(cat models/name)"))
    assert await_said(repo, sha, "test") == ["models"]
    assert {request.headers.get("authorization") for request in other.git_requests} == {None}


def test_a_private_repository_needs_a_token_even_once_it_is_mirrored(github, server, repo):
    vault = github.create_repository("acme/vault")
    commit = vault.push({"name": "vault"})
    token = github.auth.issue_personal(vault.id)
    server.store(repo, "PAT", token)

    def attempt(name, needs="", **inputs):
        return job(name, uses("checkout", repository="acme/vault", **inputs), say("$(cat name)"), needs=needs)

    jobs = attempt("allowed", token="${{ secrets.PAT }}") + attempt("by-branch", "allowed")
    jobs += attempt("by-commit", "allowed", ref=commit) + attempt("wrong-token", "allowed", ref=commit, token="ghp_no")
    jobs += job("as-its-own", uses("checkout", ref=commit), needs="allowed")
    pull = repo.open_pull(WRITER, workflow(jobs))
    assert await_said(repo, pull.head, "allowed") == ["vault"]
    for name in ("by-branch", "by-commit", "wrong-token", "as-its-own"):
        assert await_check(pull, name, "success", "failure").state == "failure"
    assert token.encode() not in server.stored_bytes()


@pytest.mark.parametrize("kind", ["action", "workflow"])
def test_the_apps_access_does_not_open_another_private_repository(github, server, repo, kind):
    files = composite("action", "true") | {
        ".github/workflows/x.yml": "on: workflow_call\njobs:\n  x: {runs-on: cpu, steps: [run: 'true']}"
    }

    def outcome(source):
        jobs = {
            "action": job("test", uses(f"{source.full_name}/action@main")),
            "workflow": call("test", f"{source.full_name}/.github/workflows/x.yml@main"),
        }
        source.push(files)
        return await_check(repo.open_pull(WRITER, workflow(jobs[kind])), "Paddock", "success", "failure").state

    assert (outcome(repo), outcome(github.create_repository("acme/vault"))) == ("success", "failure")


def test_a_moved_tag_is_followed_by_the_next_run_and_a_rerun_keeps_its_called_workflow(github, server, repo):
    library = github.create_repository("tools/library", public=True)

    def release(version):
        [text] = workflow(job("show", say(version)), on="workflow_call").values()
        library.push({".github/workflows/x.yml": text} | composite("action", say(version)))
        library.tag("v1")

    release("old")
    jobs = call("called", "tools/library/.github/workflows/x.yml@v1") + job("test", uses("tools/library/action@v1"))
    pull = repo.open_pull(WRITER, workflow(jobs))
    await_check(pull, "Paddock", "success")
    release("new")
    server.ask(pull, "/re-run show")
    await_attempt(pull, "called / show", 2)
    assert await_said(repo, pull.head, "called / show") == ["old"]
    pull.push()
    assert [await_said(repo, pull.head, name) for name in ("called / show", "test")] == [["new"], ["new"]]


def test_the_checkout_holds_none_of_the_apps_tokens(github, repo):
    sha = on_push(repo, uses("checkout"), say("$( (cat .git/config; env) | base64 -w0)"))
    seen = base64.b64decode(await_said(repo, sha, "test")[0]).decode()
    assert "[core]" in seen
    assert [token for token in github.auth.tokens if token in seen] == []


@pytest.mark.usefixtures("sandboxed_runner")
def test_a_second_checkouts_token_does_not_replace_the_firsts(github, server, repo):
    github.create_repository("tools/library", public=True).push({"a": ""})
    server.store(repo, "OTHER", "another-token")
    header = "git config --get-urlmatch http.extraheader $(git remote get-url origin) | sha256sum"
    other = uses("checkout", repository="tools/library", path="library", token="${{ secrets.OTHER }}")
    jobs = job(
        "test", uses("checkout"), say(f"$({header})"), other, say(f"$({header})"), permissions={"contents": "write"}
    )
    before, after = await_said(repo, repo.open_pull(WRITER, workflow(jobs)).head, "test")
    assert before == after


@pytest.mark.usefixtures("trusted_runner")
def test_a_checkout_through_a_link_empties_nothing_outside_the_workspace(repo, tmp_path):
    kept = tmp_path / "outside/kept"
    kept.parent.mkdir()
    kept.touch()
    jobs = job("test", f"ln -s {kept.parent} library", uses("checkout", path="library"))
    await_check(repo.open_pull(WRITER, workflow(jobs)), "test", *ENDED)
    assert kept.exists()
