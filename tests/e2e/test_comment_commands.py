"""Which comments are commands, who may give them, and how their targets find jobs."""

import json

import pytest

from harness.reports import await_report
from harness.scenery import CONFIG, MAINTAINER, OUTSIDER, STRANGER, WRITER
from harness.waiting import await_reaction, eventually
from standin.calls import GET_CONTENT, GET_PERMISSION, RERUNS
from standin.faults import FOREVER, bad_gateway

RULES_FILE = ".github/workflows/re-run.yml"
RULES = """\
name: Re-run
on:
  issue_comment:
    types: [created]
jobs:
  again:
    if: github.event.issue.pull_request && contains(github.event.comment.body, '/re-run')
    runs-on: ubuntu-latest
    steps:
      - if: contains(github.event.comment.body, 'all-failed')
        uses: ./.github/actions/again
        with: {JOB_NAME: all-failed}
      - if: ${{ contains(github.event.comment.body, 'wheel') }}
        uses: ./.github/actions/again
        with: {JOB_NAME: Packaging / Gate}
      - if: ${{ contains(github.event.comment.body, 'wheel') && contains(github.event.comment.body, 'smoke') }}
        uses: ./.github/actions/again
        with: {JOB_NAME: Packaging / Install}
      - if: contains(github.event.comment.body, 'he') || contains(github.event.comment.body, 'half_precision')
        uses: ./.github/actions/again
        with: {JOB_NAME: Kernels / fp16}
      - if: contains(github.event.comment.body, 'legacy')
        uses: ./.github/actions/again
        with: {JOB_NAME: Removed long ago}
"""
JOBS = {
    "Packaging / Gate": "success",
    "Packaging / Install": "failure",
    "Kernels / fp16": "failure",
    "Unit (gpu, 1)": "failure",
    "Unit (gpu, 2)": "success",
    "Docs site build": "failure",
    "Docs link build": "success",
}


def one_run_per_job(pull, jobs):
    """Returns a function that lists the jobs rerun so far. Apart like this, no rerun has to wait for another."""
    runs = [pull.add_run(f"Workflow {number}", {name: jobs[name]}) for number, name in enumerate(jobs)]
    return lambda: sorted(name for run in runs for name in run.reruns.elements())


@pytest.fixture
def rerun_jobs(repo, pull):
    repo.push({RULES_FILE: RULES, CONFIG: "rerun:\n  rules: {manual pages: Docs link build}\n"})
    return one_run_per_job(pull, JOBS)


@pytest.mark.parametrize(
    ("body", "jobs"),
    [
        ("/re-run wheel", ["Packaging / Gate"]),  # `he` is inside `wheel`, and must not match.
        ("/re-run smoke wheel", ["Packaging / Install"]),
        ("/re-run half_precision", ["Kernels / fp16"]),
        ("/re-run wheel please", ["Packaging / Gate"]),
        ("/re-run manual pages", ["Docs link build"]),
        ("/re-run unit", ["Unit (gpu, 1)", "Unit (gpu, 2)"]),
        ("/re-run Unit (gpu, 2), he", ["Kernels / fp16", "Unit (gpu, 2)"]),
        ("/re-run build docs", ["Docs site build"]),
        ("/rerun WHEEL.", ["Packaging / Gate"]),
        ("／re-run　wheel", ["Packaging / Gate"]),
        ("@someone /re-run wheel  # the mirror was down", ["Packaging / Gate"]),
        ("Unrelated.\r\n\r\n/re-run wheel\r\n/re-run he\r\n", ["Kernels / fp16", "Packaging / Gate"]),
        ("flaky again, so /re-run wheel", ["Packaging / Gate"]),
    ],
)
def test_targets_resolve_by_rules_and_names(server, pull, rerun_jobs, body, jobs):
    comment = server.ask(pull, body)
    assert (rerun_jobs(), comment.reactions, comment.replies) == (jobs, {"rocket"}, [])


@pytest.mark.parametrize(
    ("body", "named"),
    [("/re-run whele", "wheel"), ("/re-run wheel smoek", "smoke"), ("/re-run legacy", "Removed long ago")],
)
def test_a_target_that_finds_no_job_is_explained(server, pull, rerun_jobs, body, named):
    comment = server.ask(pull, body)
    assert (rerun_jobs(), comment.reactions, len(comment.replies)) == ([], {"confused"}, 1)
    assert named in comment.answer


def test_a_bad_target_does_not_stop_a_good_one(server, pull, rerun_jobs):
    comment = server.ask(pull, "/re-run wheel, nonsense")
    assert (rerun_jobs(), comment.reactions) == (["Packaging / Gate"], {"rocket", "confused"})
    assert "nonsense" in comment.answer


def test_help_lists_this_pulls_keywords(server, pull, rerun_jobs):
    comment = server.ask(pull, "/re-run help")
    assert [word for word in ("all-failed", "wheel", "manual pages") if word not in comment.answer] == []
    assert (rerun_jobs(), len(comment.replies)) == ([], 1), "the bot must not obey the commands in its own reply"


def test_prose_code_quotes_and_edits_fire_nothing(github, server, pull, failed_run):
    bodies = [
        "LGTM",
        "> /re-run\n\nthanks",
        "Is it `/re-run test` here?",
        "```\n/re-run\n```",
        "    /re-run",
        "<!--\n/re-run\n-->",
        "should I /re-run test?",
        "I will /re-run it when the cluster is back",
        "/re-running did not help",
    ]
    comments = [pull.comment(body) for body in bodies]
    comments[0].edit("/re-run")
    server.settle()
    assert [comment for comment in comments if comment.reactions] == []
    assert (github.calls(*RERUNS), pull.replies) == ([], [])


def test_rules_are_also_read_from_rerun_yml(server, repo, pull):
    repo.push({".github/workflows/rerun.yml": RULES})
    rerun_jobs = one_run_per_job(pull, JOBS)
    server.ask(pull, "/re-run wheel")
    assert rerun_jobs() == ["Packaging / Gate"]


def test_rules_come_from_the_default_branch_as_it_is_now(server, repo):
    pull = repo.open_pull(WRITER, {RULES_FILE: RULES})
    rerun_jobs = one_run_per_job(pull, JOBS)
    assert server.ask(pull, "/re-run wheel").reactions == {"confused"}
    repo.push({RULES_FILE: RULES})
    server.ask(pull, "/re-run wheel")
    assert rerun_jobs() == ["Packaging / Gate"]


def test_a_failed_read_of_the_rules_is_not_taken_for_no_rules(github, server, repo, pull):
    outage = github.faults.add(GET_CONTENT, refusal=bad_gateway(), times=FOREVER)
    repo.push({RULES_FILE: RULES})
    rerun_jobs = one_run_per_job(pull, JOBS)
    comment = pull.comment("/re-run wheel")
    eventually(lambda: outage.hits and outage.hits[-1].arrived - outage.hits[0].arrived > 0.4, "a retry")
    outage.lift()
    await_reaction(comment, "rocket")
    assert (rerun_jobs(), comment.reactions) == (["Packaging / Gate"], {"rocket"})


def test_the_first_users_comments(server, repo, shared_cases):
    folder = shared_cases / "rerun"
    repo.push({RULES_FILE: (folder / "re-run.yml").read_text()})
    names = (folder / "jobs.txt").read_text().splitlines()
    pull = repo.open_pull(WRITER)
    runs = [pull.add_run(f"Workflow {number}", {name: "success"}) for number, name in enumerate(names)]
    for run in runs:
        run.reruns_end_as = "success"
    for line in (folder / "comments.jsonl").read_text().splitlines():
        case = json.loads(line)
        comment = pull.comment(case["comment"])
        server.settle()
        assert sorted(name for run in runs for name in run.reruns.elements()) == sorted(case["jobs"]), case
        # With every job green, `all-failed` has nothing to start, and may say so.
        assert case["all_failed"] or ("confused" in comment.reactions) == case["problem"], case
        for run in runs:
            run.reruns.clear()


@pytest.mark.parametrize("by", [OUTSIDER, WRITER, MAINTAINER, "admin"])
def test_the_author_and_writers_may_rerun(server, repo, by):
    pull = repo.open_pull(OUTSIDER)
    run = pull.add_run("CI", {"test": "failure"})
    assert server.ask(pull, "/re-run", by).reactions == {"rocket"}
    assert run.reruns == {"test": 1}


@pytest.mark.parametrize("role", ["read", "triage", "none"])
def test_anyone_else_is_refused(server, repo, pull, failed_run, role):
    repo.roles[STRANGER] = role
    comment = server.ask(pull, "/re-run", STRANGER)
    assert (comment.reactions, len(comment.replies), failed_run.attempt) == ({"confused"}, 1, 1)


def test_access_that_was_taken_away_stops_counting(server, repo, pull, failed_run):
    failed_run.reruns_end_as = "failure"
    server.ask(pull, "/re-run", MAINTAINER)
    del repo.roles[MAINTAINER]
    assert server.ask(pull, "/re-run", MAINTAINER).reactions == {"confused"}
    assert failed_run.reruns == {"test": 1}


def test_a_failed_permission_lookup_grants_nothing(github, server, pull, failed_run):
    github.faults.add(GET_PERMISSION, refusal=bad_gateway(), times=2)
    assert server.ask(pull, "/re-run", STRANGER).reactions == {"confused"}
    assert failed_run.attempt == 1


def test_refusals_stop_getting_replies_after_ten_per_user(server, pull, failed_run):
    for _ in range(13):
        pull.comment("/re-run", STRANGER)
    server.settle()
    assert len(pull.replies) == 10
    assert len(server.ask(pull, "/re-run", OUTSIDER).replies) == 1


def test_a_writers_good_command_is_heard_after_many_that_started_nothing(server, pull, failed_run):
    for _ in range(30):
        pull.comment("/re-run help")
    server.settle(60)
    pull.comment("/re-run")
    server.settle()
    assert failed_run.reruns == {"test": 1}


def test_a_strangers_prose_stops_costing_calls(github, server, pull, failed_run):
    def cost(count):
        before = len(github.log)
        for _ in range(count):
            pull.comment("try /re-run nonsense", STRANGER)
        server.settle(60)
        return [call for call in github.log[before:] if call.status != 304]

    await_report(pull, "did not pass")
    cost(35)
    assert len(cost(5)) == 0
