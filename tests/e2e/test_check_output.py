"""What reaches a check run: annotations, step summaries, and the names and results of called or tolerated jobs."""

import pytest

from harness.scenery import WRITER, call, job, workflow
from harness.waiting import await_check
from standin.calls import CREATE_CHECK, UPDATE_CHECK

pytestmark = pytest.mark.usefixtures("runner")

ENDED = ("success", "failure", "cancelled", "skipped")


def check_of(repo, *steps):
    return await_check(repo.open_pull(WRITER, workflow(job("test", *steps))), "test", "success")


def printing(*lines):
    return "\n".join(f"echo '{line}'" for line in lines)


def test_messages_become_annotations(repo):
    check = check_of(
        repo,
        printing(
            "::error file=src/a%2Cb.cc,line=3,col=5,endColumn=9,title=Shape%3A wrong::expected 2%0Agot 3",
            "::warning file=b.py,line=4,endLine=6,col=1::spans lines",
            "::notice::nowhere in particular",
            f"::warning file=b.py,line=soon,title={'t' * 300}::odd place",
        ),
    )
    error, warning, notice, odd = check.annotations
    assert error == {
        "annotation_level": "failure",
        "path": "src/a,b.cc",
        "start_line": 3,
        "end_line": 3,
        "start_column": 5,
        "end_column": 9,
        "title": "Shape: wrong",
        "message": "expected 2\ngot 3",
    }
    assert (warning["annotation_level"], warning["start_line"], warning["end_line"]) == ("warning", 4, 6)
    assert (notice["annotation_level"], notice["message"]) == ("notice", "nowhere in particular")
    assert odd["message"] == "odd place"


def test_a_job_gets_fifty_annotations_at_most_and_its_log_all(repo):
    check = check_of(repo, *(f"seq -f '::warning::number %g' {first} {first + 9}" for first in range(1, 61, 10)))
    assert [each["message"] for each in check.annotations] == [f"number {number}" for number in range(1, 51)]
    assert "##[warning]number 60" in check.text


def test_annotations_are_not_repeated_when_the_answer_is_lost(github, server, repo):
    def annotates(each):
        return "annotations" in each.body.get("output", {})

    fault = github.faults.add(CREATE_CHECK, UPDATE_CHECK, when=annotates, drop=True, after_effect=True)
    check = check_of(repo, printing("::error::once"))
    server.settle()
    assert (len(fault.hits), [each["message"] for each in check.annotations]) == (1, ["once"])


def test_step_summaries_are_shown_in_order(repo):
    first = "echo '## Draft' >> $GITHUB_STEP_SUMMARY; printf '## Résumé' > $GITHUB_STEP_SUMMARY"
    summary = check_of(repo, first, "echo '| a | b |' > $GITHUB_STEP_SUMMARY").summary
    assert [line for line in summary.splitlines() if line.startswith(("## ", "| a"))] == ["## Résumé", "| a | b |"]


def test_a_summary_too_long_for_github_is_cut(repo):
    assert "测试 1\n" in check_of(repo, "seq -f '测试 %g' 30000 > $GITHUB_STEP_SUMMARY").summary


def test_called_skipped_and_tolerated_jobs_show_as_on_github(server, repo):
    jobs = call("Linux", "leaf", strategy={"matrix": {"device": ["gpu"]}}) + call("off", "leaf", if_="false")
    jobs += job("shaky", "false", continue_on_error=True) + job("after", "true", needs="shaky")
    pull = repo.open_pull(WRITER, workflow(jobs) | workflow(job("test", "true"), on="workflow_call", name="leaf"))
    await_check(pull, "Paddock", "success")
    server.settle()
    assert {name: check.state for name, check in pull.checks.items()} == {
        "Paddock": "success",
        "Linux (gpu) / test": "success",
        "off": "skipped",
        "shaky": "failure",
        "after": "success",
    }


def test_a_refused_workflow_fails_the_summary_by_name_and_starts_nothing(server, repo, gates):
    jobs = job("early", gates.step("early")) + job("late", "true", needs="early", environment="live")
    check = await_check(repo.open_pull(WRITER, workflow(jobs)), "Paddock", "failure")
    server.settle()
    assert ("environment" in check.summary + check.text, gates.starts("early")) == (True, 0)


@pytest.mark.usefixtures("runner")
def test_a_bad_input_in_one_leg_respects_fail_fast_false(repo):
    leaf = workflow(job("test", "true"), on={"workflow_call": {"inputs": {"n": {"type": "number"}}}}, name="leaf")
    strategy = {"fail-fast": False, "matrix": {"n": [1, "x"]}}
    pull = repo.open_pull(WRITER, workflow(call("a", "leaf", strategy=strategy, with_={"n": "${{ matrix.n }}"})) | leaf)
    assert await_check(pull, "a (1) / test", *ENDED).state == "success"
