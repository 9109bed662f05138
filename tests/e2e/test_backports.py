"""`/cherry-pick`, its label, and `/revert`."""

import random
import re
import subprocess
import time

import pytest

from harness.scenery import CONFIG, OUTSIDER, STRANGER, WRITER, job, uses, workflow
from harness.waiting import await_check, eventually
from standin.calls import CREATE_COMMENT, CREATE_PULL
from standin.faults import FOREVER, bad_gateway
from standin.git import GIT_ENVIRONMENT

RELEASE = "release/V1"
METHODS = pytest.mark.parametrize("method", ["merge", "squash", "rebase"])


def lines(**changed):
    return "".join(f"{changed.get(f'line{number}', number)}\n" for number in range(12))


@pytest.fixture(autouse=True)
def release(repo):
    repo.push({"kernel.cc": lines()})
    repo.push({"version.txt": "1\n"}, branch=RELEASE)


@pytest.fixture
def change(server, repo):
    """Two commits, on a base that moves on meanwhile."""
    pull = repo.open_pull(OUTSIDER, {"kernel.cc": lines(line1="first")})
    pull.push({"test.py": "second\n"})
    repo.push({"unrelated.txt": "new\n"})
    server.settle()
    return pull


def opened(repo):
    return [pull for pull in repo.pulls.values() if pull.author.endswith("[bot]")]


def diff(pull):
    return pull.repo.git.changes_between(pull.repo.head(pull.base), pull.head)


def test_prose_reverts_nothing_and_a_request_can_be_withdrawn(server, repo, change):
    assert server.ask(change, "/revert the last commit please", WRITER).reactions == {"confused"}
    for command in "/revert", f"/cherry-pick: {RELEASE} please":
        assert "confused" not in server.ask(change, command, WRITER).reactions
        assert server.ask(change, command.removesuffix(" please") + " --cancel", WRITER).reactions == {"rocket"}
    change.merge()
    server.settle()
    assert opened(repo) == []


@METHODS
def test_a_backport_holds_the_whole_change_and_nothing_else(server, repo, change, method):
    repo.push({"kernel.cc": lines(line10="release")}, branch=RELEASE)
    merged = change.merge(method)
    assert server.ask(change, "/Cherry-Pick release/v1", WRITER).reactions == {"rocket"}
    [backport] = opened(repo)
    assert (backport.title, backport.base) == (f"[{RELEASE}] Change 1", RELEASE)
    assert diff(backport) == {"kernel.cc": lines(line1="first", line10="release"), "test.py": "second\n"}
    assert len(repo.git.commits_between(repo.head(RELEASE), backport.head)) == (2 if method == "rebase" else 1)
    assert repo.git.describe(backport.head, "%an %b") == f"Dev (cherry picked from commit {merged})"
    assert "#1" in backport.body
    assert change.said_on("pick") == [f"@{WRITER}\n\nThe backport to `{RELEASE}` is #2."]


@METHODS
def test_a_revert_undoes_the_whole_change_and_nothing_else(server, repo, change, method):
    change.merge(method)
    repo.push({"kernel.cc": lines(line1="first", line10="later")})
    server.ask(change, "/revert", WRITER)
    [revert] = opened(repo)
    assert (revert.title, revert.base) == ('Revert "Change 1"', "main")
    assert diff(revert) == {"kernel.cc": lines(line10="later"), "test.py": None}


def test_a_request_waits_for_the_merge_across_a_restart(server, repo, change):
    comment = server.ask(change, f"/cherry-pick {RELEASE}", WRITER)
    assert (comment.reactions, opened(repo)) == ({"eyes"}, [])
    assert "once this pull request is merged" in comment.answer
    server.crash_and_restart()
    change.merge("squash")
    server.settle()
    assert (comment.reactions, len(opened(repo))) == ({"eyes", "rocket"}, 1)


def test_a_label_asks_before_or_after_the_merge_and_can_be_taken_back(server, repo, change):
    for branch in ("early", "withdrawn"):
        repo.push({"version.txt": "2\n"}, branch=branch)
        change.label(f"cherry-pick: {branch}", WRITER)
    server.settle()
    change.unlabel("cherry-pick: withdrawn", WRITER)
    change.merge()
    change.label(f"cherry-pick: {RELEASE}", WRITER)
    server.settle()
    assert sorted(pull.base for pull in opened(repo)) == ["early", RELEASE]


def test_only_writers_may_ask(server, repo, change):
    change.merge()
    for command in (f"/cherry-pick {RELEASE}", "/revert"):
        assert server.ask(change, command).reactions == {"confused"}
    change.label(f"cherry-pick: {RELEASE}", STRANGER)
    server.settle()
    assert (opened(repo), change.labels) == ([], [])
    assert "write access" in change.said_on("label")[0]


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        ("", "Name the branch"),
        ("release/v2", f"Try `/cherry-pick {RELEASE}`"),
        ("main", "own base"),
        ("@admin", "no branch `@admin`"),
    ],
)
def test_a_wrong_branch_is_refused_at_once(server, change, arguments, answer):
    comment = server.ask(change, f"/cherry-pick {arguments}", WRITER)
    assert (comment.reactions, answer in comment.answer) == ({"confused"}, True)


def test_closing_without_a_merge_drops_the_request(server, repo, change):
    comment = server.ask(change, "/revert", WRITER)
    change.close()
    server.settle()
    assert (comment.reactions, "closed without merging" in change.said_on("pick")[0]) == ({"eyes", "confused"}, True)
    assert server.ask(change, "/revert", WRITER).reactions == {"confused"}
    assert opened(repo) == []


def test_asking_again_opens_another_only_once_the_first_is_closed(server, repo, change):
    change.merge()
    server.ask(change, f"/cherry-pick {RELEASE}", WRITER)
    assert "is #2 already" in server.ask(change, f"/cherry-pick {RELEASE}", WRITER).answer
    opened(repo)[0].close()
    assert "is #3." in server.ask(change, f"/cherry-pick {RELEASE}", WRITER).answer
    assert len({pull.branch for pull in opened(repo)}) == 2


def test_a_branch_that_has_the_change_gets_no_empty_pull_request(server, repo, change):
    change.merge("rebase")
    repo.push({"kernel.cc": lines(line1="first"), "test.py": "second\n"}, branch=RELEASE)
    assert "has this change already" in server.ask(change, f"/cherry-pick {RELEASE}", WRITER).answer
    assert opened(repo) == []


@METHODS
@pytest.mark.parametrize("branch", [RELEASE, "main"])
def test_a_conflict_gets_its_files_and_commands_that_work(tmp_path, server, repo, change, method, branch):
    change.merge(method)
    repo.push({"kernel.cc": lines(line1="other")}, branch=branch)
    comment = server.ask(change, "/revert" if branch == "main" else f"/cherry-pick {branch}", WRITER)
    assert ("confused" in comment.reactions, opened(repo)) == (True, [])
    assert "it conflicts in `kernel.cc`" in comment.answer

    identity = {f"GIT_{role}_{part}": "dev" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    commands = re.search(r"```text\n(.*?)# After", comment.answer, re.DOTALL)[1]
    finish = f"git commit -qam settled; git {'revert' if branch == 'main' else 'cherry-pick'} --continue"
    script = f"git clone -q {tmp_path}/github/{repo.id}.git clone && cd clone || exit\n{commands}{finish}"
    done = subprocess.run(
        ["sh", "-c", script], cwd=tmp_path, env=GIT_ENVIRONMENT | identity, capture_output=True, text=True, check=False
    )
    assert "Merge conflict in kernel.cc" in done.stdout
    assert (tmp_path / "clone/test.py").exists() == (branch == RELEASE)


@pytest.mark.parametrize(
    ("permission", "name"), [("contents", "Contents: write"), ("pull_requests", "Pull requests: write")]
)
def test_a_missing_permission_is_named_and_granting_it_works_at_once(github, server, repo, change, permission, name):
    github.auth.granted[permission] = "read"
    change.merge()
    answer = server.ask(change, f"/cherry-pick {RELEASE}", WRITER).answer
    assert (name in answer, f"git cherry-pick -x -m 1 {change.merged_as}" in answer, opened(repo)) == (True, True, [])
    github.auth.granted[permission] = "write"
    server.ask(change, f"/cherry-pick {RELEASE}", WRITER)
    assert len(opened(repo)) == 1


def test_a_refused_push_gives_githubs_reason(server, repo):
    pull = repo.open_pull(WRITER, {".github/workflows/ci.yml": "on: push\n"})
    pull.merge()
    answer = server.ask(pull, f"/cherry-pick {RELEASE}", WRITER).answer
    assert ("`Workflows: write`" in answer, "git cherry-pick" in answer, opened(repo)) == (True, True, [])


@pytest.mark.parametrize(
    ("operation", "after_effect"), [(CREATE_PULL, False), (CREATE_PULL, True), (CREATE_COMMENT, True)]
)
def test_a_kill_opens_no_second_pull_request(github, server, repo, change, operation, after_effect):
    change.merge()
    stall = github.faults.add(operation, delay=FOREVER, after_effect=after_effect)
    change.comment(f"/cherry-pick {RELEASE}", WRITER)
    eventually(lambda: stall.hits, "the call")
    server.crash_and_restart()
    eventually(lambda: change.said_on("pick"), "the answer")
    stall.lift()
    server.settle()
    assert (len(opened(repo)), len(change.replies)) == (1, 1)


def test_an_answer_that_is_lost_opens_no_second_pull_request(github, server, repo, change):
    change.merge()
    github.faults.add(CREATE_PULL, refusal=bad_gateway(), after_effect=True)
    assert "is #2." in server.ask(change, "/revert", WRITER).answer
    assert len(github.calls(CREATE_PULL)) == 1


@pytest.mark.usefixtures("trusted_runner")
def test_a_backport_runs_unasked_and_meets_the_template_with_the_originals_words_as_text(server, repo):
    template = (
        "[{heading: Type, values: [Fix]}, {heading: Description}, {links-pull-request: true, branches: release/*}]"
    )
    repo.push({CONFIG: f"welcome: Hello\ntemplate: {template}\n"})
    repo.push(workflow(job("test", uses("checkout"), "test -f change-1.txt")), branch=RELEASE)
    pull = repo.open_pull(OUTSIDER, body="# Type\nFix\n# Description\nFixes #9, @admin.\n\n\\`\\`\\`\n\n/revert")
    pull.merge()
    server.ask(pull, f"/cherry-pick {RELEASE}", WRITER)
    [backport] = opened(repo)
    assert backport.body.endswith("### Description\n\n````text\nFixes #9, @admin.\n```\n/revert\n````\n")
    await_check(backport, "PR template", "success")
    await_check(backport, "Paddock", "success")
    assert backport.said_on("welcome") == []


@pytest.mark.github(tls={})
def test_a_large_change_is_pushed_over_https(server, repo):
    files = {"table.txt": random.Random(1).randbytes(2_000_000).hex()}
    pull = repo.open_pull(WRITER, files)
    pull.merge()
    server.ask(pull, f"/cherry-pick {RELEASE}", WRITER)
    assert [diff(backport) == files for backport in opened(repo)] == [True]


@pytest.mark.server(timers={"poll-seconds": 0.5, "recover-seconds": 0.5})
def test_kills_at_random_moments_lose_and_repeat_nothing(server, repo):
    repo.push({CONFIG: "welcome: Hello\ntemplate: [{heading: Why}]\n"})
    chance, pulls = random.Random(1), []
    for _ in range(6):
        pulls.append(pull := repo.open_pull(WRITER))
        pull.comment(f"/cherry-pick {RELEASE}")
        eventually(lambda pull=pull: pull.said_on("welcome"), "the welcome")
        pull.merge("squash")
        time.sleep(chance.uniform(0, 0.3))
        server.crash_and_restart()
    eventually(lambda: all(pull.said_on("pick") for pull in pulls), "every answer", 40)
    assert sorted(backport.title for backport in opened(repo)) == sorted(f"[{RELEASE}] {pull.title}" for pull in pulls)
    for pull in repo.pulls.values():
        topics = [reply.topic for reply in pull.replies]
        assert len(topics) == len(set(topics))


def test_a_title_mentions_nobody(server, repo, change):
    change.title = "Fix a@b for @admin (@acme/core)"
    change.merge()
    server.ask(change, "/revert", WRITER)
    assert opened(repo)[0].title == 'Revert "Fix a@b for @\u200badmin (@\u200bacme/core)"'


@pytest.mark.parametrize("way", ["within another", "as a merge", "after a merge"])
def test_a_change_that_reached_the_base_in_another_way_is_not_guessed_at(server, repo, change, way):
    git, now, ref = repo.git, repo.world.clock.now(), f"refs/pull/{change.number}/head"
    if way == "within another":
        larger = git.commit("refs/heads/larger", change.head, {"other.txt": "1\n"}, now)
        tip = git.commit("refs/heads/main", repo.head(), git.changes_between(repo.head(), larger), now, larger)
    else:
        change.move_head(git.commit(ref, change.head, {"unrelated.txt": "new\n"}, now, repo.head()))
        tip = change.push() if way == "after a merge" else change.head
        change.announce("edited", changes={})
        git.point("refs/heads/main", tip)
    change.state, change.merged_as = "closed", tip
    answer = server.ask(change, f"/cherry-pick {RELEASE}", WRITER).answer
    assert (opened(repo), "which of them are its own" in answer) == ([], True)
