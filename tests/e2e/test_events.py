"""Events are hints: they come late, twice, out of order or never."""

import itertools
import random

import pytest

from harness.scenery import WRITER, job, workflow
from harness.waiting import await_check, await_reaction, eventually
from standin.calls import GET_PULL, LIST_DELIVERIES, REDELIVER, RERUNS
from standin.faults import FOREVER, bad_gateway
from standin.webhooks import Event
from standin.wire import not_found

RECOVER_OFTEN = pytest.mark.server(timers={"recover-seconds": 0.3})


def repeated_and_shuffled(events, seed):
    copies = [*events, *events, *(event.with_new_guid() for event in events)]
    random.Random(seed).shuffle(copies)
    return copies


def test_a_comment_created_edited_and_delivered_again_makes_one_rerun(github, server, pull, failed_run):
    failed_run.reruns_end_as = "failure"
    comment = server.ask(pull, "/re-run test, nonsense")
    created = next(event for event in github.hooks.events if event.name == "issue_comment")
    comment.edit("/re-run lint")
    github.hooks.send(created, created.with_new_guid())
    server.settle()
    server.crash_and_restart()
    github.hooks.send(created, created.with_new_guid())
    server.settle()
    assert (failed_run.reruns, len(comment.replies)) == ({"test": 1}, 1)


def test_a_pull_opened_and_commented_on_while_we_are_down_is_handled_once(github, server, repo, runner, gates):
    repo.push(workflow(job("build", gates.step("build"))))
    gates.open("build")
    server.settle()
    server.stop()
    pull = repo.open_pull(WRITER)
    run = pull.add_run("CI", {"test": "failure"})
    run.reruns_end_as = "failure"
    comment = pull.comment("/re-run test")
    github.hooks.flush()
    server.start()
    await_reaction(comment, "rocket")
    await_check(pull, "Paddock", "success")
    server.settle()
    server.crash_and_restart()
    server.settle()
    assert (run.reruns, gates.starts("build")) == ({"test": 1}, 1)


@RECOVER_OFTEN
@pytest.mark.parametrize("status_code", [0, 502], ids=["outside the failure filter", "inside the failure filter"])
def test_a_missed_delivery_is_found_on_the_timer_and_asked_for_until_it_arrives(
    github, server, pull, failed_run, status_code
):
    github.quirks.unanswered_status_code = status_code
    github.hooks.reachable = False
    comment = pull.comment("/re-run")
    eventually(lambda: any(delivery.redelivery for delivery in github.hooks.deliveries), "a redelivery that fails too")
    github.hooks.reachable = True
    await_reaction(comment, "rocket")
    assert failed_run.reruns == {"test": 1}


@RECOVER_OFTEN
def test_deliveries_that_arrived_are_not_asked_for(github, server, failed_run):
    scans = len(github.calls(LIST_DELIVERIES))
    eventually(lambda: len(github.calls(LIST_DELIVERIES)) >= scans + 3, "more scans")
    assert github.calls(REDELIVER) == []


def miss_a_command_pages_ago(github, server, pull):
    github.hooks.reachable = False
    comment = pull.comment("/re-run")
    github.hooks.flush()
    github.hooks.reachable = True
    github.hooks.send(*(Event("star", {"action": "created"}) for _ in range(220)))
    server.settle()
    return comment


def test_a_missed_delivery_is_found_behind_pages_of_newer_ones(github, server, pull, failed_run):
    comment = miss_a_command_pages_ago(github, server, pull)
    server.crash_and_restart()
    await_reaction(comment, "rocket")
    assert len(github.calls(REDELIVER)) == 1


def test_a_search_of_the_delivery_log_goes_on_from_a_page_that_failed(github, server, pull, failed_run):
    comment = miss_a_command_pages_ago(github, server, pull)
    every_other = itertools.cycle([False, True])
    github.faults.add(LIST_DELIVERIES, when=lambda _: next(every_other), times=FOREVER, refusal=bad_gateway())
    server.crash_and_restart()
    await_reaction(comment, "rocket")


@pytest.mark.parametrize("seed", range(4))
def test_repeated_and_shuffled_run_events_give_the_same_state(github, server, pull, seed):
    with github.hooks.held() as events:
        run = pull.add_run("CI", {"cpu": "failure", "gpu": "failure"})
        run.rerun_job(run.jobs[0])
        run.finish_all("success")
    github.hooks.send(*repeated_and_shuffled(events, seed))
    server.settle()
    comment = server.ask(pull, "/re-run gpu")
    assert (comment.reactions, run.reruns) == ({"rocket"}, {"cpu": 1, "gpu": 1})
    assert [call.status for call in github.calls(*RERUNS)] == [201]


@pytest.mark.parametrize("same_second", [False, True], ids=["seconds apart", "in one second"])
@pytest.mark.parametrize("seed", range(2))
def test_repeated_and_shuffled_pull_events_end_at_the_true_head(github, server, repo, runner, seed, same_second):
    with github.hooks.held() as events:
        pull = repo.open_pull(WRITER, workflow(job("build", "false")))
        github.clock.stopped = same_second
        pull.close()
        pull.reopen()
        pull.push(workflow(job("build", "true")))
    github.hooks.send(*repeated_and_shuffled(events, seed))
    server.settle()
    await_check(pull, "Paddock", "success")
    github.hooks.send(*(event.with_new_guid() for event in reversed(events)))
    server.settle()
    assert {name: check.state for name, check in pull.checks.items()} == {"Paddock": "success", "build": "success"}


def test_a_pull_whose_events_never_came_still_takes_commands(github, server, repo):
    with github.hooks.held():
        pull = repo.open_pull(WRITER)
        run = pull.add_run("CI", {"test": "failure"})
    assert server.ask(pull, "/re-run test").reactions == {"rocket"}
    assert run.reruns == {"test": 1}


def test_a_command_that_overtakes_a_push_acts_on_the_new_head(github, server, pull, failed_run):
    with github.hooks.held():
        pull.push()
        newer = pull.add_run("CI", {"test": "failure"})
    server.ask(pull, "/re-run test")
    assert (failed_run.reruns, newer.reruns) == ({}, {"test": 1})


def test_job_ids_of_an_attempt_that_we_never_heard_of_are_looked_up(github, server, pull, failed_run):
    with github.hooks.held():
        failed_run.rerun_job(failed_run.jobs[0])
        failed_run.finish_all()
    assert server.ask(pull, "/re-run test").reactions == {"rocket"}
    assert failed_run.reruns == {"lint": 1, "test": 1}


def test_a_missed_cancel_does_not_stop_a_later_head(github, server, repo, runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test"))))
    gates.await_starts("test")
    with github.hooks.held() as late:
        comment = pull.comment("/cancel")
    late[0].payload["comment"]["created_at"] = "2020-01-01T00:00:00Z"
    pull.push()
    gates.await_starts("test", 2)
    github.hooks.send(*late, redelivery=True)
    eventually(lambda: comment.reactions, "a reaction")
    server.settle()
    assert pull.checks["test"].state == "in_progress"


def test_an_open_pull_gets_a_run_once_its_base_gains_workflows(server, repo, runner, pull):
    repo.push(workflow(job("test", "true")))
    await_check(pull, "Paddock", "success")


def test_a_new_pull_that_reads_do_not_show_yet_still_runs(github, server, repo, runner):
    repo.push(workflow(job("test", "true")))
    github.faults.add(GET_PULL, refusal=not_found())
    await_check(repo.open_pull(WRITER), "Paddock", "success")
