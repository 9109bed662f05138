"""The check `Check approval`."""

import pytest

from harness.scenery import CONFIG, OUTSIDER, WRITER
from harness.waiting import await_check, eventually
from standin import Gitlink
from standin.calls import LIST_PULLS, LIST_REVIEWS
from standin.faults import FOREVER, bad_gateway

CHECK = "Check approval"
POLICY = f"""\
approvals:
  - {{name: Public API, paths: ["python/api/**"], approvers: [Alice, {WRITER}, acme/core]}}
  - {{name: Casts, added: const_cast, approvers: [bob], message: Avoid it if you can.}}
  - {{name: Checks, removed: 'ENFORCE', approvers: [bob]}}
  - {{name: Tests, paths: [tests], change: deleted, approvers: [bob]}}
  - {{name: Submodules, paths: [third_party], approvers: [bob]}}
  - {{name: Precision, answer: {{heading: Precision, is: yes}}, approvers: [alice, bob, carol], count: 2}}
"""
API = {"python/api/add.py": "def add(): ...\n"}
KERNEL = "".join(f"int line_{number};\n" for number in range(20)) + "ENFORCE(x);\n"


@pytest.fixture(autouse=True)
def policy(repo):
    repo.push({CONFIG: POLICY, "kernel.cc": KERNEL, "tests/test_add.py": KERNEL})


def state(server, pull):
    server.settle()
    return pull.checks[CHECK].state


def test_it_lists_each_unmet_rule_with_its_cause_and_its_approvers(server, repo):
    kernel = KERNEL.replace("ENFORCE(x);\n", "auto p = const_cast<T*>(q);\r\n")
    changes = {"kernel.cc": kernel, "tests/test_add.py": None, "old_add.py": KERNEL, "third_party/x": Gitlink("1" * 40)}
    pull = repo.open_pull(OUTSIDER, API | changes)
    check = await_check(pull, CHECK, "failure")
    assert check.title == "Approval is missing for 5 of 5 rules"
    for part in [
        "`python/api/add.py` is added\n\nNeeds approval from one of `Alice`, `wendy`, `acme/core`.",
        "Avoid it if you can.\n\n- `kernel.cc:21` adds `auto p = const_cast<T*>(q);`\n\nNeeds approval from `bob`.",
        "`kernel.cc:21` removes `ENFORCE(x);`",
        "`tests/test_add.py` is renamed to `old_add.py`",
        "`third_party/x` is added",
    ]:
        assert part in check.summary
    pull.review("alice")
    assert state(server, pull) == "failure"
    pull.review("bob")
    assert state(server, pull) == "success"


def test_what_the_base_gained_meanwhile_is_not_the_pull_requests(server, repo):
    old = repo.head()
    repo.push(API)
    assert state(server, repo.open_pull(OUTSIDER, branched_from=old)) == "success"


def test_the_pull_requests_own_rules_count_for_nothing(server, repo):
    assert state(server, repo.open_pull(OUTSIDER, API | {CONFIG: "approvals: []\n"})) == "failure"


def test_a_line_is_found_where_github_would_have_cut_the_diff_off(server, repo):
    files = {f"a/{number}.txt": f"{number}\n" for number in range(3100)}
    pull = repo.open_pull(OUTSIDER, files | {"z.cc": "// \0\n/* `@admin` | */ const_cast\n"})
    assert "- `z.cc:2` adds ``/* `@admin` | */ const_cast``\n" in await_check(pull, CHECK, "failure").summary


def test_only_a_standing_approval_of_this_head_and_base_counts(server, repo):
    repo.push({"v.txt": "1\n"}, branch="release")
    pull = repo.open_pull(OUTSIDER, API)
    undoings = [
        pull.push,
        lambda: pull.review("alice", "CHANGES_REQUESTED"),
        lambda: pull.dismiss("alice"),
        lambda: pull.change_base("release"),
    ]
    for undo in undoings:
        pull.review("alice")
        pull.review("alice", "COMMENTED")
        assert state(server, pull) == "success"
        undo()
        assert state(server, pull) == "failure"
    assert "`alice` approved an earlier head or base" in pull.checks[CHECK].summary


def test_an_approval_just_after_a_new_base_counts(github, server, repo):
    repo.push({"v.txt": "1\n"}, branch="release")
    pull = repo.open_pull(OUTSIDER, API)
    server.settle()
    with github.hooks.held() as events:
        pull.change_base("release")
        pull.review("alice")
        pull.comment("Thanks!")
    github.hooks.send(*events)
    assert state(server, pull) == "success"


def test_the_author_never_counts(github, server, repo):
    github.teams["acme/core"] = {WRITER: "active"}
    pull = repo.open_pull(WRITER, API)
    pull.review(WRITER)
    assert state(server, pull) == "failure"
    assert "one of `Alice`, `acme/core`" in pull.checks[CHECK].summary


def test_an_answer_can_ask_for_several_approvals_and_needs_no_second_fetch(server, repo):
    pull = repo.open_pull(OUTSIDER, body="## Precision\nNo")
    assert state(server, pull) == "success"
    fetches = len(repo.git_requests)
    pull.edit("## Precision\nYes, slightly.")
    pull.review("carol")
    pull.review("carol")
    assert state(server, pull) == "failure"
    assert "one of `alice`, `bob`. Approved so far by `carol`." in pull.checks[CHECK].summary
    pull.review("bob")
    assert (state(server, pull), len(repo.git_requests)) == ("success", fetches)


@pytest.mark.server(timers={"recover-seconds": 0.3})
def test_teams_are_followed_without_any_event(github, server, repo):
    team = github.teams["acme/core"] = {"dave": "pending"}
    pull = repo.open_pull(OUTSIDER, API)
    pull.review("dave")
    eventually(lambda: any(call.parameters.get("username") == "dave" for call in github.log), "a look at the team")
    await_check(pull, CHECK, "failure")
    team["dave"] = "active"
    await_check(pull, CHECK, "success")
    team.clear()
    await_check(pull, CHECK, "failure")
    with github.hooks.held():
        pull.review("alice")
        await_check(pull, CHECK, "success")


def test_a_team_that_the_app_may_not_read_approves_nothing(github, start_server, repo):
    del github.auth.granted["members"]
    github.teams["acme/core"] = {"dave": "active"}
    server = start_server()
    pull = repo.open_pull(OUTSIDER, API)
    pull.review("dave")
    assert state(server, pull) == "failure"
    assert "Members: read" in pull.checks[CHECK].summary


def test_it_fails_closed_while_reviews_cannot_be_read(github, server, repo):
    pull = repo.open_pull(OUTSIDER, API)
    pull.review("alice")
    assert state(server, pull) == "success"
    outage = github.faults.add(LIST_REVIEWS, refusal=bad_gateway(), times=FOREVER)
    pull.dismiss("alice")
    await_check(pull, CHECK, "in_progress", "failure")
    outage.lift()
    eventually(lambda: "Needs approval" in pull.checks[CHECK].summary, "the verdict")
    assert pull.checks[CHECK].state == "failure"


def test_a_file_too_large_to_search_sets_its_rules_off(server, repo):
    pull = repo.open_pull(OUTSIDER, {"table.cc": "0, 1, 2, 3\n" * 1_600_000})
    assert "`table.cc` is too large to search" in await_check(pull, CHECK, "failure").summary


@pytest.mark.server(timers={"recover-seconds": 0.3})
def test_a_round_in_which_nothing_has_changed_costs_no_quota_and_no_fetch(github, server, repo):
    github.teams["acme/core"] = {"dave": "active"}
    pull = repo.open_pull(OUTSIDER, API)
    pull.review("dave")
    await_check(pull, CHECK, "success")

    def await_rounds():
        goal = len(github.calls(LIST_PULLS)) + 3
        eventually(lambda: len(github.calls(LIST_PULLS)) >= goal, "three rounds")
        return len(github.log), len(repo.git_requests)

    (start, fetches), (end, later_fetches) = await_rounds(), await_rounds()
    paid = [call for call in github.log[start:end] if not call.needs_jwt and call.status not in (304, None)]
    assert (paid, later_fetches) == ([], fetches)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("notes.txt", "src/a.cc", "`src/a.cc:21` adds"), ("src/a.cc", "notes.txt", "`src/a.cc:21` removes")],
)
def test_a_file_that_moves_into_or_out_of_a_rules_paths_takes_its_lines_along(server, repo, old, new, cause):
    rule = "approvals: [{name: Checks, paths: [src], added: ENFORCE, removed: ENFORCE, approvers: [bob]}]"
    repo.push({CONFIG: rule, old: KERNEL, "src/plain.cc": "int x;\n"})
    pull = repo.open_pull(OUTSIDER, {old: None, new: KERNEL})
    assert (state(server, pull), cause in pull.checks[CHECK].summary) == ("failure", True)
    assert state(server, repo.open_pull(OUTSIDER, {"src/plain.cc": None, "plain.txt": "int x;\n"})) == "success"


def test_a_change_follows_a_file_that_the_base_has_renamed(server, repo):
    old = repo.head()
    repo.push({"kernel.cc": None, "python/api/kernel.cc": KERNEL})
    pull = repo.open_pull(OUTSIDER, {"kernel.cc": KERNEL + "int more;\n"}, branched_from=old)
    assert state(server, pull) == "failure"
    assert "`python/api/kernel.cc` is modified" in pull.checks[CHECK].summary


def test_a_head_with_two_fork_points_cannot_undo_one_unseen(server, repo):
    git, start, now = repo.git, repo.head(), repo.world.clock.now()
    api = git.commit("refs/heads/api", start, API, now + 1)
    other = git.commit("refs/heads/other", start, {"other.txt": "1\n"}, now + 2)
    git.commit("refs/heads/main", other, API, now + 3, merges=api)
    pull = repo.open_pull(OUTSIDER, branched_from=other)
    assert state(server, pull) == "success"
    before = pull.head
    pull.move_head(git.commit(f"refs/pull/{pull.number}/head", before, {}, now + 4, merges=api))  # As `-s ours` does.
    pull.announce("synchronize", before=before, after=pull.head)
    assert state(server, pull) == "failure"
    assert "`python/api/add.py` is deleted" in pull.checks[CHECK].summary


def test_a_name_that_is_not_utf8_is_still_within_its_folder(server, repo):
    assert state(server, repo.open_pull(OUTSIDER, {r'"python/api/\377.py"': "x\n"})) == "failure"


def test_a_closed_pull_requests_pass_does_not_serve_the_next_on_its_head(github, server, repo):
    pull = repo.open_pull(OUTSIDER, API)
    pull.review("alice")
    assert state(server, pull) == "success"
    pull.close()
    server.settle()
    stall = github.faults.add(LIST_REVIEWS, delay=FOREVER)
    second = repo.open_pull(OUTSIDER, same_head_as=pull)
    await_check(second, CHECK, "in_progress")
    stall.lift()


def test_teams_are_not_asked_about_once_their_rules_are_met(github, server, repo):
    github.teams["acme/core"] = {}
    pull = repo.open_pull(OUTSIDER, API)
    pull.review("alice")
    pull.review("dave")
    assert state(server, pull) == "success"
    assert [call for call in github.log if "team_slug" in call.parameters] == []


def test_an_emoji_before_an_answer_does_not_hide_it(server, repo):
    assert state(server, repo.open_pull(OUTSIDER, body="## Precision\n:warning: Yes")) == "failure"
