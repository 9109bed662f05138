"""`paddock runner`: enrolment, labels, cards, live logs, and outliving the server or dying."""

import re

import pytest

from harness.paddock import Runner
from harness.scenery import WRITER, job, workflow
from harness.waiting import await_check, eventually


def cards(kind, *indices):
    return [{"kind": kind, "index": index} for index in indices]


def test_a_wrong_token_is_turned_away(tmp_path, server):
    runner = Runner(tmp_path / "intruder", server, token="not-the-enrolment-secret")
    runner.start()
    try:
        eventually(lambda: re.search(r"token|401", runner.output), "the runner to report the refusal")
        assert server.health()["runners"] == 0
    finally:
        runner.kill()


def test_a_runner_dials_an_https_server(start_server, start_runner, make_certificate, repo):
    start_runner(start_server(certificate=make_certificate()))
    jobs = "build:\n  runs-on: cpu\n  steps: [{uses: actions/checkout@v4}, {run: test -f README.md}]"
    await_check(repo.open_pull(WRITER, workflow(jobs)), "Paddock", "success")


@pytest.mark.parametrize(
    ("runs_on", "settings"),
    [
        ("[self-hosted, linux, ssd]", {"labels": ["ssd"]}),
        ("{group: Kunlun}", {"group": "Kunlun"}),
        ("{group: Kunlun, labels: [ssd]}", {"group": "Kunlun", "labels": ["ssd"]}),
        ("npu", {"devices": cards("npu", 0)}),
        ("gpu:2", {"devices": cards("gpu", 0, 1)}),
    ],
)
def test_a_job_waits_for_a_runner_that_fits(server, start_runner, repo, runs_on, settings):
    start_runner(server, sandbox="none", labels=["hdd"], group="Other", devices=cards("gpu", 0))
    pull = repo.open_pull(WRITER, workflow(job("special", "pwd", runs_on=runs_on) + job("plain", "true")))
    await_check(pull, "plain", "success")
    server.settle()
    assert (pull.checks["special"].state, pull.checks["Paddock"].completed) == ("queued", False)
    fitting = start_runner(server, sandbox="none", **settings)
    assert str(fitting.folder) in await_check(pull, "special", "success").text


@pytest.mark.server(timers={"wait-seconds": 1, "poll-seconds": 0.3})
def test_a_job_that_no_runner_fits_fails_at_the_deadline_and_names_the_cause(repo, runner):
    pull = repo.open_pull(WRITER, workflow(job("test", "true", runs_on="[xpu, liquid-cooled]")))
    check = await_check(pull, "test", "failure", "timed_out")
    assert "liquid-cooled" in check.summary + check.text
    await_check(pull, "Paddock", "failure")


@pytest.mark.parametrize(
    ("kind", "variable"),
    [("gpu", "CUDA_VISIBLE_DEVICES"), ("xpu", "XPU_VISIBLE_DEVICES"), ("npu", "ASCEND_RT_VISIBLE_DEVICES")],
)
def test_a_job_is_told_its_cards(server, start_runner, repo, kind, variable):
    start_runner(server, sandbox="none", devices=cards(kind, 2, 3))
    show = f'echo "got $PADDOCK_DEVICE [$PADDOCK_CARDS] [${variable}]"'
    jobs = job("one", show, runs_on=kind) + job("every", show, runs_on=f"{kind}:all") + job("none", show)
    pull = repo.open_pull(WRITER, workflow(jobs))
    assert re.search(rf"got {kind} \[([23])\] \[\1\]", await_check(pull, "one", "success").text)
    assert f"got {kind} [2,3] [2,3]" in await_check(pull, "every", "success").text
    assert "got cpu []" in await_check(pull, "none", "success").text


def test_a_card_serves_one_job_at_a_time(server, start_runner, repo, gates):
    start_runner(server, sandbox="none", devices=cards("gpu", 0, 1))
    jobs = "".join(job(name, gates.step("card-$PADDOCK_CARDS"), runs_on="gpu") for name in "abc")
    pull = repo.open_pull(WRITER, workflow(jobs + job("plain", "true")))
    gates.await_starts("card-0")
    gates.await_starts("card-1")
    await_check(pull, "plain", "success")
    server.settle()
    assert (gates.starts("card-0"), gates.starts("card-1")) == (1, 1)
    gates.open("card-1")
    gates.await_starts("card-1", 2)
    gates.open("card-0")
    await_check(pull, "Paddock", "success")
    assert gates.starts("card-0") == 1


def test_slots_bound_the_jobs_at_once(server, start_runner, repo, gates):
    start_runner(server, sandbox="none", slots=2)
    pull = repo.open_pull(WRITER, workflow("".join(job(name, gates.step("work")) for name in "abc")))
    gates.await_starts("work", 2)
    server.settle()
    assert sorted(pull.checks[name].state for name in "abc") == ["in_progress", "in_progress", "queued"]
    gates.open("work")
    await_check(pull, "Paddock", "success")


def test_the_log_can_be_read_while_the_job_runs(server, repo, runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", f"echo so-far-$((6 * 7)); {gates.step('test')}")))
    check = await_check(pull, "test", "in_progress")
    eventually(lambda: "so-far-42" in server.get(check.log_url)[1], "the first line")
    assert not pull.checks["Paddock"].completed


@pytest.mark.parametrize("ends_meanwhile", [False, True], ids=["still running", "ends while the server is down"])
def test_a_job_outlives_a_server_restart(server, repo, runner, gates, ends_meanwhile):
    test = job("test", f"echo before-$((6 * 7)); {gates.step('test')}; echo after-$((6 * 7))")
    pull = repo.open_pull(WRITER, workflow(test + job("report", "true", needs="test")))
    gates.await_starts("test")
    server.kill()
    if ends_meanwhile:
        gates.open("test")
        gates.await_waiting("test", 0)
    server.start()
    eventually(lambda: server.health()["runners"] == 1, "the runner to come back")
    gates.open("test")
    await_check(pull, "Paddock", "success")
    log = server.get(await_check(pull, "test", "success").log_url)[1]
    assert (gates.starts("test"), log.count("before-42"), log.count("after-42")) == (1, 1, 1)


@pytest.mark.server(runners={"lease-seconds": 3})
def test_a_dead_runners_job_runs_elsewhere(server, repo, runner, start_runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test"))))
    gates.await_starts("test")
    start_runner(server, sandbox="none")
    runner.kill()
    gates.await_starts("test", 2)
    gates.open("test")
    await_check(pull, "Paddock", "success")
    assert [check for check in repo.checks_on(pull.head) if "failure" in check.history] == []


def test_a_leg_for_windows_fails_at_once_with_no_runner(server, repo):
    matrix = {"matrix": {"os": ["windows-latest"]}}
    pull = repo.open_pull(WRITER, workflow(job("test", "true", runs_on="${{ matrix.os }}", strategy=matrix)))
    assert "Linux" in await_check(pull, "test (windows-latest)", "failure").summary


def test_a_stopped_runner_hands_its_job_on_at_once(server, repo, runner, start_runner, gates):
    pull = repo.open_pull(WRITER, workflow(job("test", gates.step("test"))))
    gates.await_starts("test")
    start_runner(server, sandbox="none")
    runner.stop()
    gates.await_starts("test", 2)
    gates.await_waiting("test", 1)
    gates.open("test")
    await_check(pull, "Paddock", "success")
