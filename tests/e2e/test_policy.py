"""The welcome, the template and config.yml itself, in a repository that has no workflows for Paddock."""

import pytest

from harness.scenery import CONFIG, OUTSIDER, STRANGER, WRITER, job, workflow
from harness.waiting import await_check, await_check_on, eventually
from standin.calls import CREATE_COMMENT, GET_CONTENT, GET_PULL, UPDATE_COMMENT
from standin.faults import FOREVER, bad_gateway

TEMPLATE, APPROVAL, CONFIG_CHECK = "PR template", "Check approval", "Paddock config"
POLICY = """\
welcome: Thanks for your **contribution**!
template:
  - {heading: PR Types, values: [New features, Bug fixes]}
  - {heading: Description}
  - {links-pull-request: true, branches: ["release/*"]}
"""
GOOD = "### PR Types\nBug fixes\n### Description\nMends it.\n"
BROKEN = POLICY + "approvals:\n  - {name: API, aprovers: [alice]}\n"
often = pytest.mark.server(timers={"recover-seconds": 0.3})


@pytest.fixture
def policy(repo):
    repo.push({CONFIG: POLICY})


def await_said(pull, topic, start):
    return eventually(lambda: next((text for text in pull.said_on(topic) if text.startswith(start)), None), start)


@pytest.mark.usefixtures("policy")
def test_a_new_pull_request_is_welcomed_once(github, server, repo):
    with github.hooks.held() as events:
        pull = repo.open_pull(OUTSIDER, body=GOOD)
    github.hooks.send(*events, *(event.with_new_guid() for event in events))
    server.settle()
    assert pull.said_on("welcome") == ["Thanks for your **contribution**!"]
    pull.replies[0].delete()
    pull.push()
    pull.close()
    pull.reopen()
    server.settle()
    assert pull.said_on("welcome") == []


@pytest.mark.usefixtures("policy")
def test_one_comment_turns_with_the_description(server, repo):
    pull = repo.open_pull(OUTSIDER, body="### PR Types\nBug fixs\n")
    check = await_check(pull, TEMPLATE, "failure")
    comment = await_said(pull, "template", "❌")
    for text in (check.summary, comment):
        assert "Did you mean `Bug fixes`?" in text
        assert "`### Description` is missing" in text

    pull.edit("Some words first.\r\n\r\n# pr types\r\nbug fixes，NEW FEATURES\r\n#### DESCRIPTION\r\nMends it.\r\n")
    await_check(pull, TEMPLATE, "success")
    await_said(pull, "template", "✅")
    pull.edit("")
    await_check(pull, TEMPLATE, "failure")
    await_said(pull, "template", "❌")
    assert len(pull.said_on("template")) == 1
    assert repo.git_requests == []


@pytest.mark.usefixtures("policy")
def test_a_new_base_brings_its_own_rules(server, repo):
    repo.push({"v.txt": "1\n"}, branch="release/1")
    pull = repo.open_pull(WRITER, body=GOOD)
    await_check(pull, TEMPLATE, "success")
    pull.change_base("release/1")
    assert "must link the original" in await_check(pull, TEMPLATE, "failure").summary
    pull.edit(GOOD + "From #77.")
    await_check(pull, TEMPLATE, "success")


@pytest.mark.usefixtures("policy")
def test_a_description_stays_text(server, repo):
    pull = repo.open_pull(OUTSIDER, body="### PR Types\nx @admin \\`\\`\\` x\n\n/re-run all\n### Description\nx")
    comment = await_said(pull, "template", "❌")
    assert "````x @admin ``` x````, `/re-run all`" in comment
    server.settle()
    assert [reply.reactions for reply in pull.replies] == [frozenset(), frozenset()]


@pytest.mark.usefixtures("policy")
@pytest.mark.parametrize("is_announced", [True, False])
def test_a_deleted_comment_is_made_anew_and_a_forged_one_is_left_alone(github, server, repo, is_announced):
    pull = repo.open_pull(OUTSIDER)
    server.settle()
    with github.hooks.held() as events:
        next(reply for reply in pull.replies if reply.topic == "template").delete()
    github.hooks.send(*(events if is_announced else []))
    forged = [pull.comment("<!-- paddock: template -->\n✅ Fine", by) for by in (STRANGER, "other[bot]")]
    pull.edit("Still wrong" if is_announced else GOOD)
    await_said(pull, "template", "❌" if is_announced else "✅")
    assert {comment.body for comment in forged} == {"<!-- paddock: template -->\n✅ Fine"}


@pytest.mark.usefixtures("policy")
@pytest.mark.parametrize("topic", ["welcome", "template"])
def test_a_kill_after_a_comment_has_landed_does_not_repeat_it(github, server, repo, topic):
    stall = github.faults.add(
        CREATE_COMMENT, when=lambda call: topic in call.body["body"][:30], delay=FOREVER, after_effect=True
    )
    pull = repo.open_pull(OUTSIDER)
    eventually(lambda: pull.said_on(topic), "the comment")
    server.crash_and_restart()
    stall.lift()
    server.settle()
    assert sorted(reply.topic for reply in pull.replies) == ["template", "welcome"]


@pytest.mark.usefixtures("policy")
def test_updates_of_a_comment_replace_each_other_while_they_wait(github, server, repo):
    pull = repo.open_pull(OUTSIDER)
    server.settle()
    outage = github.faults.add(UPDATE_COMMENT, refusal=bad_gateway(), times=FOREVER)
    for value in ("one", "two"):
        pull.edit(f"### PR Types\n{value}")
        eventually(lambda value=value: f"`{value}`" in pull.checks[TEMPLATE].summary, "the check")
    outage.lift()
    server.settle()
    assert [call.status for call in github.calls(UPDATE_COMMENT)].count(200) == 1
    assert "`two`" in pull.said_on("template")[0]


def test_a_policy_reaches_open_pull_requests_and_leaves_them_again(server, repo):
    good, bad = repo.open_pull(WRITER, body=GOOD), repo.open_pull(WRITER)
    server.settle()
    assert bad.checks == {}
    repo.push({CONFIG: POLICY})
    await_check(bad, TEMPLATE, "failure")
    await_check(good, TEMPLATE, "success")
    server.settle()
    assert (good.replies, [reply.topic for reply in bad.replies]) == ([], ["template"])
    repo.push({CONFIG: None})
    await_check(bad, TEMPLATE, "skipped")
    await_said(bad, "template", "✅")


@pytest.mark.usefixtures("policy")
def test_a_broken_file_fails_closed_and_names_its_line(server, repo):
    pull = repo.open_pull(WRITER, body=GOOD)
    await_check(pull, TEMPLATE, "success")
    sha = repo.push({CONFIG: BROKEN})
    checks = [await_check(pull, name, "failure") for name in (CONFIG_CHECK, TEMPLATE, APPROVAL)]
    for check in [*checks, await_check_on(repo, sha, CONFIG_CHECK, "failure")]:
        assert f'{CONFIG}:7:17: error: unknown key "aprovers"' in check.summary

    mending = repo.open_pull(WRITER, {CONFIG: POLICY}, body=GOOD)
    await_check(mending, CONFIG_CHECK, "success")
    await_check(mending, TEMPLATE, "failure")
    mending.merge()
    await_check(pull, TEMPLATE, "success")
    await_check(pull, CONFIG_CHECK, "success")
    await_check(pull, APPROVAL, "skipped")


def test_a_pull_requests_own_file_is_checked_but_never_obeyed(server, repo):
    pull = repo.open_pull(OUTSIDER, {CONFIG: BROKEN})
    assert f"{CONFIG}:7:17: error" in await_check(pull, CONFIG_CHECK, "failure").summary
    pull.push({CONFIG: POLICY})
    await_check(pull, CONFIG_CHECK, "success")
    server.settle()
    assert (list(pull.checks), pull.replies, repo.git_requests) == ([CONFIG_CHECK], [], [])


def test_a_broken_file_that_a_branch_only_inherited_is_not_its_fault(server, repo):
    old = repo.push({CONFIG: BROKEN})
    repo.push({CONFIG: POLICY})
    await_check(repo.open_pull(WRITER, branched_from=old), CONFIG_CHECK, "success")


@pytest.mark.usefixtures("policy")
@pytest.mark.parametrize("operation", [GET_PULL, GET_CONTENT])
def test_a_pass_does_not_outlive_an_edit_that_cannot_be_read(github, server, repo, operation):
    pull = repo.open_pull(WRITER, body=GOOD)
    server.settle()
    outage = github.faults.add(operation, refusal=bad_gateway(), times=FOREVER)
    pull.edit(GOOD + "More.")
    await_check(pull, TEMPLATE, "in_progress", "failure")
    assert "502" in await_check(pull, TEMPLATE, "failure").summary
    outage.lift()
    await_check(pull, TEMPLATE, "success")


@often
@pytest.mark.usefixtures("policy")
def test_the_timer_makes_up_for_events_that_never_come(github, server, repo):
    pull = repo.open_pull(WRITER, body=GOOD)
    await_check(pull, TEMPLATE, "success")
    with github.hooks.held():
        pull.edit("")
        unseen = repo.open_pull(WRITER)
        await_check(pull, TEMPLATE, "failure")
        repo.push({CONFIG: "template: [{heading: Why, optional: true}]"})
        await_check(pull, TEMPLATE, "success")
        await_check(unseen, TEMPLATE, "success")


@pytest.mark.usefixtures("policy")
def test_policy_checks_count_as_jobs(server, repo):
    pull = repo.open_pull(OUTSIDER)
    server.settle()
    assert "`/re-run PR template` (failed)" in server.ask(pull, "/re-run help").answer
    for attempt, command in enumerate(["/re-run", "/re-run template", "/re-run all"], 2):
        assert server.ask(pull, command).reactions == {"rocket"}
        assert f"attempt {attempt}." in await_check(pull, TEMPLATE, "failure").summary
    pull.checks[TEMPLATE].press_rerun(STRANGER)
    server.settle()
    pull.checks[TEMPLATE].press_rerun(WRITER)
    server.settle()
    assert (pull.checks[TEMPLATE].state, pull.checks[TEMPLATE].summary[-11:]) == ("failure", "attempt 5.\n")


@pytest.mark.usefixtures("policy")
def test_a_shared_head_shows_the_worst_of_the_open_and_trusted(server, repo):
    pull = repo.open_pull(WRITER, body=GOOD)
    server.settle()
    repo.open_pull(OUTSIDER, same_head_as=pull)
    server.settle()
    assert pull.checks[TEMPLATE].state == "success"
    second = repo.open_pull(WRITER, same_head_as=pull)
    assert f"#{second.number}" in await_check(pull, TEMPLATE, "failure").summary
    second.close()
    await_check(pull, TEMPLATE, "success")


@pytest.mark.usefixtures("policy")
def test_a_merge_queue_gets_the_results_too(server, repo):
    pull = repo.open_pull(WRITER, body=GOOD)
    server.settle()
    await_check_on(repo, pull.enqueue().head, TEMPLATE, "success")


def test_without_a_policy_edits_labels_and_reviews_cost_nothing(github, server, repo, pull):
    before = len(github.log)
    pull.edit("Other words")
    pull.label("bug")
    pull.review("admin")
    server.settle()
    assert (github.log[before:], repo.git_requests, pull.checks, pull.replies) == ([], [], {}, [])


@pytest.mark.usefixtures("policy")
def test_a_new_head_that_cannot_be_judged_says_so(github, server, repo):
    pull = repo.open_pull(WRITER, body=GOOD)
    server.settle()
    github.faults.add(GET_CONTENT, refusal=bad_gateway(), times=FOREVER)
    pull.push()
    assert await_check(pull, TEMPLATE, "in_progress", "failure").title == "Cannot be judged"


def test_an_administrators_approval_lets_a_broken_file_be_mended(server, repo):
    def states(pull):
        server.settle()
        return {pull.checks[name].state for name in (TEMPLATE, APPROVAL)}

    repo.roles["ada"] = "admin"
    repo.push({CONFIG: BROKEN})
    repo.push({"v.txt": "1\n"}, branch="release")
    mending = repo.open_pull("ada", {CONFIG: POLICY})
    mending.review("ada")
    mending.review(WRITER)
    assert states(mending) == {"failure"}
    assert "An administrator must approve" in mending.checks[APPROVAL].title
    mending.review("admin")
    assert (states(mending), mending.checks[CONFIG_CHECK].state) == ({"success"}, "success")
    mending.push({CONFIG: POLICY + "trust: everyone\n"})
    assert states(mending) == {"failure"}

    for other in [
        repo.open_pull(WRITER, {CONFIG: POLICY, "kernel.cc": "more\n"}),
        repo.open_pull(WRITER, {CONFIG: BROKEN + "\n"}),
        repo.open_pull(WRITER, {CONFIG: POLICY}, base="release"),
    ]:
        other.review("admin")
        assert states(other) == {"failure"}


@pytest.mark.usefixtures("policy", "runner")
def test_the_check_paddock_is_about_the_run_alone(repo):
    repo.push(workflow(job("test", "true")))
    pull = repo.open_pull(WRITER)
    await_check(pull, TEMPLATE, "failure")
    await_check(pull, "Paddock", "success")
