"""`/re-run` and `/cancel` while a GitHub Actions run is still going."""

import pytest

from harness.scenery import STRANGER
from harness.waiting import await_reaction, eventually
from standin.calls import CANCEL, RERUNS
from standin.faults import bad_gateway

POLL_OFTEN = pytest.mark.server(timers={"poll-seconds": 0.3})


@pytest.fixture
def busy_run(server, pull):
    run = pull.add_run("CI", {"cpu": "failure", "gpu": "in_progress"})
    server.settle()
    return run


@pytest.fixture
def waiting(server, pull, busy_run):
    comment = server.ask(pull, "/re-run cpu")
    assert (comment.reactions, len(comment.replies), busy_run.attempt) == ({"eyes"}, 1, 1)
    return comment


def assert_fires_once(server, comment, run, reruns):
    await_reaction(comment, "rocket")
    run.finish_all("failure")
    server.settle()
    assert (run.reruns, comment.reactions, len(comment.replies)) == (reruns, {"eyes", "rocket"}, 1)


def assert_dropped(github, server, comment, run):
    await_reaction(comment, "confused")
    run.finish_all()
    server.settle()
    assert (run.attempt, comment.reactions, len(comment.replies)) == (1, {"eyes", "confused"}, 2)
    assert 201 not in {call.status for call in github.calls(*RERUNS)}


def test_a_request_waits_and_fires_when_the_run_ends(server, busy_run, waiting):
    assert "cpu" in waiting.answer
    busy_run.finish_all()
    assert_fires_once(server, waiting, busy_run, {"cpu": 1})


def test_a_waiting_request_survives_a_restart(server, busy_run, waiting):
    server.crash_and_restart()
    server.settle()
    busy_run.finish_all()
    assert_fires_once(server, waiting, busy_run, {"cpu": 1})


def test_a_run_that_ends_unannounced_while_we_are_down_is_noticed_at_start_up(github, server, busy_run, waiting):
    server.stop()
    with github.hooks.held():
        busy_run.finish_all()
    server.start()
    assert_fires_once(server, waiting, busy_run, {"cpu": 1})


@POLL_OFTEN
def test_a_request_fires_even_if_the_event_never_comes(github, server, busy_run, waiting):
    with github.hooks.held():
        busy_run.finish_all()
    assert_fires_once(server, waiting, busy_run, {"cpu": 1})


def test_githubs_403_turns_a_request_into_a_wait(github, server, pull, failed_run):
    """Someone starts another job of the run just as our call is on its way."""
    stall = github.faults.add(*RERUNS, delay=20)
    comment = pull.comment("/re-run test")
    eventually(lambda: stall.hits, "the rerun call")
    failed_run.rerun_job(failed_run.jobs[0])
    stall.lift()
    await_reaction(comment, "eyes")
    assert stall.hits[0].status == 403
    failed_run.finish_all()
    assert_fires_once(server, comment, failed_run, {"lint": 1, "test": 1})


def test_all_failed_fires_for_finished_runs_and_waits_for_the_rest(server, pull, busy_run):
    finished = pull.add_run("Docs", {"docs": "failure"})
    comment = server.ask(pull, "/re-run")
    assert (finished.reruns, busy_run.reruns) == ({"docs": 1}, {})
    assert "eyes" in comment.reactions
    finished.finish_all("failure")
    busy_run.finish_all()
    eventually(lambda: busy_run.reruns, "the waiting rerun")
    server.settle()
    assert (finished.reruns, busy_run.reruns) == ({"docs": 1}, {"cpu": 1})


def test_two_waiting_requests_for_one_job_make_one_rerun(server, pull, busy_run, waiting):
    busy_run.reruns_end_as = "failure"
    server.ask(pull, "/re-run cpu")
    busy_run.finish_all()
    await_reaction(waiting, "rocket")
    server.settle()
    assert busy_run.reruns == {"cpu": 1}


def test_a_job_that_fails_during_anothers_rerun_is_rerun_too(server, pull):
    run = pull.add_run("CI", {"cpu": "failure", "gpu": "failure"})
    server.ask(pull, "/re-run")
    run.finish({"gpu": "failure"})
    comment = server.ask(pull, "/re-run")
    run.finish({"cpu": "success"})
    assert_fires_once(server, comment, run, {"cpu": 1, "gpu": 2})


def test_a_job_of_another_run_that_fails_during_a_rerun_is_rerun_too(server, pull, failed_run):
    other = pull.add_run("GPU", {"gpu": "in_progress"})
    server.ask(pull, "/re-run test")
    other.finish_all("failure")
    server.ask(pull, "/re-run")
    assert (failed_run.reruns, other.reruns) == ({"test": 1}, {"gpu": 1})


def test_a_job_that_someone_reran_meanwhile_is_not_rerun_again(server, repo, busy_run, waiting):
    busy_run.reruns_end_as = "failure"
    with repo.world.lock:
        busy_run.finish_all()
        busy_run.rerun_failed()
    server.settle()
    assert busy_run.reruns == {"cpu": 1}


@pytest.mark.parametrize("change", ["push", "close"])
def test_a_waiting_request_is_dropped_when_the_head_moves_or_the_pull_closes(
    github, server, pull, busy_run, waiting, change
):
    getattr(pull, change)()
    assert_dropped(github, server, waiting, busy_run)


@pytest.mark.parametrize("change", ["push", "close"])
def test_it_is_dropped_even_if_that_event_never_comes(github, server, pull, busy_run, waiting, change):
    with github.hooks.held():
        getattr(pull, change)()
    busy_run.finish_all()
    assert_dropped(github, server, waiting, busy_run)


@pytest.mark.server(timers={"wait-seconds": 2, "poll-seconds": 0.3})
def test_a_wait_has_a_deadline(github, server, pull, busy_run):
    comment = pull.comment("/re-run cpu")
    assert_dropped(github, server, comment, busy_run)
    assert "cpu" in comment.replies[-1].body


def test_cancel_stops_every_unfinished_run(github, server, pull, busy_run):
    also_busy = pull.add_run("Docs", {"docs": "in_progress"})
    pull.add_run("Lint", {"lint": "failure"})
    assert server.ask(pull, "/cancel").reactions == {"rocket"}
    assert (busy_run.cancelling, also_busy.cancelling, len(github.calls(CANCEL))) == (True, True, 2)


def test_cancel_by_name_works_when_it_covers_a_runs_unfinished_jobs(server, pull, busy_run):
    matrix = pull.add_run("Unit", {"unit (1)": "in_progress", "unit (2)": "in_progress", "lint": "success"})
    assert server.ask(pull, "/cancel unit").reactions == {"rocket"}
    assert (matrix.cancelling, busy_run.cancelling) == (True, False)


def test_cancel_of_part_of_a_run_is_refused_and_names_the_rest(server, pull):
    run = pull.add_run("CI", {"cpu": "in_progress", "gpu": "in_progress"})
    comment = server.ask(pull, "/cancel cpu")
    assert (comment.reactions, run.cancelling) == ({"confused"}, False)
    assert "gpu" in comment.answer


@pytest.mark.parametrize(("body", "by"), [("/cancel", STRANGER), ("/cancel nonsense", None)])
def test_cancel_by_a_stranger_or_of_an_unknown_job_is_refused(server, pull, busy_run, body, by):
    comment = server.ask(pull, body, by)
    assert (comment.reactions, len(comment.replies), busy_run.cancelling) == ({"confused"}, 1, False)


def test_a_run_that_ends_just_before_its_cancel_is_left_at_that(github, server, pull, busy_run):
    stall = github.faults.add(CANCEL, delay=20)
    comment = pull.comment("/cancel")
    eventually(lambda: stall.hits, "the cancel call")
    busy_run.finish_all()
    stall.lift()
    server.settle()
    assert [call.status for call in github.calls(CANCEL)] == [409]
    assert comment.reactions


def test_a_rerun_after_a_cancel_waits_for_the_run_to_end(server, pull, busy_run):
    server.ask(pull, "/cancel")
    comment = server.ask(pull, "/re-run cpu")
    assert busy_run.attempt == 1
    busy_run.finish_all("cancelled")
    assert_fires_once(server, comment, busy_run, {"cpu": 1})


def test_a_waiting_rerun_does_not_restart_a_job_that_was_cancelled_by_name(server, pull):
    run = pull.add_run("CI", {"lint": "failure", "slow": "in_progress"})
    server.ask(pull, "/re-run")
    assert server.ask(pull, "/cancel slow").reactions == {"rocket"}
    run.finish_all("cancelled")
    eventually(lambda: run.reruns, "the rerun")
    assert run.reruns == {"lint": 1}


def test_a_withdrawn_request_stays_withdrawn(server, pull):
    run = pull.add_run("CI", {"cpu": "failure", "gpu": "failure", "docs": "in_progress"})
    server.ask(pull, "/re-run")
    assert server.ask(pull, "/cancel gpu").reactions == {"rocket"}
    run.finish_all()
    eventually(lambda: run.reruns, "the rerun")
    assert run.reruns == {"cpu": 1}


def test_a_rerun_whose_answer_was_lost_does_not_swallow_the_next_request(github, server, pull, failed_run):
    failed_run.reruns_end_as = "failure"
    github.hooks.muted.add("workflow_run")  # Which would prompt another look.
    github.faults.add(*RERUNS, refusal=bad_gateway(), after_effect=True, delay=0.5)
    first = pull.comment("/re-run test")
    eventually(lambda: failed_run.reruns, "the first rerun")
    second = server.ask(pull, "/re-run test")
    assert (first.reactions, second.reactions, failed_run.reruns) == ({"rocket"}, {"rocket"}, {"test": 2})
