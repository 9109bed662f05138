"""Who may waive what, and for how long."""

import pytest

from harness.scenery import CONFIG, OUTSIDER, WRITER
from harness.waiting import await_check
from standin.calls import GET_CONTENT
from standin.faults import FOREVER, bad_gateway

TEMPLATE, APPROVAL = "PR template", "Check approval"
RULES = "template: [{heading: Description}]\napprovals: [{name: All, approvers: [bob]}]\n"


@pytest.fixture(autouse=True)
def policy(github, repo):
    github.teams["acme/leads"] = {"lena": "active", "pete": "pending"}
    repo.push({CONFIG: RULES + "skip: {allowed: [Alice, acme/leads]}\n"})


def states(server, pull):
    server.settle()
    return pull.checks[TEMPLATE].state, pull.checks[APPROVAL].state


@pytest.mark.parametrize("by", ["alice", "lena"])
def test_a_waived_check_says_who_waived_it(server, pull, by):
    assert server.ask(pull, "/skip-ci template", by).reactions == {"rocket"}
    assert states(server, pull) == ("success", "failure")
    assert pull.checks[TEMPLATE].title == f"Waived by {by}"
    assert pull.said_on("template") == [f"✅ The template: `Waived by {by}`.\n"]
    server.ask(pull, "/re-run all")
    assert states(server, pull) == ("success", "failure")


@pytest.mark.parametrize("by", [WRITER, "admin", "pete"])
def test_nobody_else_may(server, pull, by):
    comment = server.ask(pull, "/skip-ci all", by)
    assert (comment.reactions, "Only `Alice`, `acme/leads` can waive" in comment.answer) == ({"confused"}, True)
    pull.label("skip-ci: all", by)
    assert (states(server, pull), pull.labels) == (("failure", "failure"), [])
    assert "is taken off: Only" in pull.said_on("label")[0]


def test_waivers_are_off_until_configured(server, repo, pull):
    repo.push({CONFIG: RULES})
    assert "Waivers are off" in server.ask(pull, "/skip-ci all", "admin").answer
    pull.label("skip-ci: all", "admin")
    assert (states(server, pull), pull.label_names, pull.said_on("label")) == (
        ("failure", "failure"),
        ["skip-ci: all"],
        [],
    )


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        ("", "Name what"),
        ("{head}", "Name what"),
        ("aproval", "`/skip-ci Check approval`"),
        ("all 1234567", "is not the head"),
    ],
)
def test_an_unclear_command_waives_nothing(server, pull, arguments, answer):
    comment = server.ask(pull, f"/skip-ci {arguments.format(head=pull.head)}", "alice")
    assert (comment.reactions, answer in comment.answer) == ({"confused"}, True)
    assert states(server, pull) == ("failure", "failure")


@pytest.mark.parametrize("by_label", [False, True])
@pytest.mark.parametrize("change", ["head", "base"])
def test_a_waiver_ends_with_its_head_or_base(server, repo, pull, by_label, change):
    repo.push({"v.txt": "1\n"}, branch="release")
    pull.label("skip-ci: all", "alice") if by_label else pull.comment("/skip-ci all", "alice")
    assert states(server, pull) == ("success", "success")
    pull.push() if change == "head" else pull.change_base("release")
    assert (states(server, pull), pull.labels) == (("failure", "failure"), [])


def test_taking_a_label_off_ends_its_waiver_and_no_other(server, pull):
    pull.label("skip-ci: all", "alice")
    server.ask(pull, "/skip-ci approval", "lena")
    pull.unlabel("skip-ci: all")
    assert states(server, pull) == ("failure", "success")


def test_a_label_that_arrives_after_the_next_push_waives_nothing(github, server, pull):
    with github.hooks.held() as events:
        pull.label("skip-ci: all", "alice")
        pull.push()
    github.hooks.send(*reversed(events))
    assert (states(server, pull), pull.labels) == (("failure", "failure"), [])


def test_an_outsiders_fresh_head_takes_its_full_sha(server, repo):
    pull = repo.open_pull(OUTSIDER)
    server.settle()
    for arguments in ("all", f"all {pull.head[:12]}"):
        assert f"`/skip-ci all {pull.head}`" in server.ask(pull, f"/skip-ci {arguments}", "alice").answer
    pull.label("skip-ci: all", "alice")
    assert states(server, pull) == ("failure", "failure")
    assert f"`/skip-ci all {pull.head}`" in pull.said_on("label")[0]
    server.ask(pull, f"/skip-ci all {pull.head}", "alice")
    assert states(server, pull) == ("success", "success")


def test_another_pull_request_on_the_commit_is_not_waived(server, repo, pull):
    server.ask(pull, "/skip-ci all", "alice")
    assert states(server, repo.open_pull(WRITER, same_head_as=pull)) == ("failure", "failure")


@pytest.mark.usefixtures("failed_run")
def test_a_job_in_github_actions_cannot_be_waived(server, pull):
    comment = server.ask(pull, "/skip-ci test, approval", "alice")
    assert comment.reactions == {"rocket", "confused"}
    assert "GitHub Actions cannot waive a job, so this does nothing for `test`" in comment.answer
    pull.label("skip-ci: test", "alice")
    assert (states(server, pull), pull.label_names) == (("failure", "success"), ["skip-ci: test"])


def test_a_waiver_does_not_follow_to_a_new_base_that_cannot_be_judged(github, server, repo, pull):
    repo.push({"v.txt": "1\n"}, branch="release")
    server.ask(pull, "/skip-ci all", "alice")
    github.faults.add(GET_CONTENT, refusal=bad_gateway(), times=FOREVER)
    pull.change_base("release")
    await_check(pull, APPROVAL, "in_progress", "failure")
