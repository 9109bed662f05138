"""Workflows on Paddock's own runners: what is merged, what runs, and what the checks say."""

import re

import pytest

from harness.scenery import WRITER, job, workflow
from harness.waiting import await_check, await_check_on, eventually

SHOW_FILES = """
    show:
      runs-on: ubuntu-latest
      steps:
        - uses: actions/checkout@v4
        - run: echo "files:" $(cat *.txt)
        - run: echo "commit $(git rev-parse HEAD) $GITHUB_SHA"
"""

pytestmark = pytest.mark.usefixtures("sandboxed_runner")


def states(pull):
    return {name: check.state for name, check in pull.checks.items()}


def test_a_pull_runs_on_its_merge_into_the_base(repo):
    before_the_workflow = repo.head()
    repo.push(workflow(SHOW_FILES) | {"b.txt": "from-the-base\n"})
    pull = repo.open_pull(WRITER, {"a.txt": "from-the-pull\n"}, branched_from=before_the_workflow)
    await_check(pull, "Paddock", "success")
    log = await_check(pull, "show", "success").text
    assert "files: from-the-pull from-the-base" in log
    checked_out, announced = re.search(r"commit (\w{40}) (\w{40})", log).groups()
    assert checked_out == announced
    assert checked_out not in (pull.head, repo.head())


def test_a_conflict_is_a_failed_check_that_names_the_files(repo):
    common = repo.push(workflow(SHOW_FILES) | {"src/a.txt": "old\n", "src/b.txt": "old\n"})
    repo.push({"src/a.txt": "theirs\n", "src/b.txt": "theirs\n"})
    ours = dict.fromkeys(["src/a.txt", "src/b.txt", "src/calm.txt"], "ours\n")
    pull = repo.open_pull(WRITER, ours, branched_from=common)
    check = await_check(pull, "Paddock", "failure")
    named = [name for name in ours if name in check.summary + check.text]
    assert named == ["src/a.txt", "src/b.txt"]
    assert "show" not in pull.checks


def test_a_push_runs_the_workflows_whose_filter_it_meets(server, repo):
    show = job("deploy", 'echo "event $GITHUB_EVENT_NAME $GITHUB_REF $GITHUB_SHA"')
    sha = repo.push(workflow(show, on="{push: {branches: [main]}}") | workflow(job("pr", "true"), name="pr"))
    check = await_check_on(repo, sha, "deploy", "success")
    await_check_on(repo, sha, "Paddock", "success")
    assert f"event push refs/heads/main {sha}" in check.text
    other = repo.push({"a.txt": "a\n"}, branch="other")
    repo.delete_branch("other")
    server.settle()
    assert ("pr" in repo.shown_checks(sha), "deploy" in repo.shown_checks(other)) == (False, False)
    assert server.health()["set_aside"] == 0


def test_a_repository_without_such_workflows_gets_no_checks(server, repo):
    pull = repo.open_pull(WRITER, {".github/workflows/ci.yml": "on: pull_request\n"})
    server.settle()
    assert pull.checks == {}


def test_a_head_on_which_no_workflow_runs_still_gets_the_summary(repo):
    repo.push(workflow(job("deploy", "false"), on="{push: {branches: [release]}}"))
    pull = repo.open_pull(WRITER)
    await_check(pull, "Paddock", "success")
    assert states(pull) == {"Paddock": "success"}


def test_needs_conditions_matrix_and_env(repo):
    jobs = """
        build:
          runs-on: cpu
          outputs: {version: "${{ steps.name.outputs.version }}"}
          steps:
            - id: name
              run: echo version=1.2 >> "$GITHUB_OUTPUT"
        test:
          needs: build
          runs-on: cpu
          strategy:
            matrix:
              dtype: [float32, int8]
              rank: [1, 2]
              exclude: [{dtype: int8, rank: 2}]
          env: {DTYPE: "${{ matrix.dtype }}", LEVEL: job}
          steps:
            - run: echo CARRIED=over >> "$GITHUB_ENV"
            - if: matrix.rank == 7
              run: exit 1
            - env: {LEVEL: step, VERSION: "${{ needs.build.outputs.version }}"}
              run: echo "saw $DTYPE $LEVEL $CARRIED $VERSION"
        nightly:
          if: github.event_name == 'schedule'
          runs-on: cpu
          steps: [{run: exit 1}]
    """
    pull = repo.open_pull(WRITER, workflow(jobs))
    await_check(pull, "Paddock", "success")
    passed = ["Paddock", "build", "test (float32, 1)", "test (float32, 2)", "test (int8, 1)"]
    expected = dict.fromkeys(passed, "success") | {"nightly": "skipped"}
    eventually(lambda: states(pull) == expected, f"the checks {expected}")
    assert "saw int8 step over 1.2" in pull.checks["test (int8, 1)"].text


def test_a_failed_build_skips_its_tests_and_fails_the_summary(server, repo):
    cleanup = "cleanup:\n  needs: build\n  if: always()\n  runs-on: cpu\n  steps: [{run: 'true'}]\n"
    build = job("build", "echo the-compiler-said-no; exit 3", "echo never-$((6 * 7))")
    pull = repo.open_pull(WRITER, workflow(build + job("test", "true", needs="build") + cleanup))
    await_check(pull, "cleanup", "success")
    server.settle()
    assert states(pull) == {"Paddock": "failure", "build": "failure", "test": "skipped", "cleanup": "success"}
    assert "build" in pull.checks["Paddock"].summary
    assert "the-compiler-said-no" in pull.checks["build"].text
    assert "never-42" not in pull.checks["build"].text
    assert [check for check in repo.checks_on(pull.head, "Paddock") if "success" in check.history] == []


def test_jobs_that_share_a_name_show_the_worst_result(server, repo):
    files = workflow(job("test", "false"), name="a") | workflow(
        job("first", "true") + job("test", "true", needs="first")
    )
    pull = repo.open_pull(WRITER, files)
    await_check(pull, "first", "success")
    await_check(pull, "Paddock", "failure")
    server.settle()
    assert pull.checks["test"].state == "failure"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(
            "on: pull_request\njobs:\n  a:\n    runs-on: cpu\n    needs: b\n    steps: [{run: x}]\n", id="need"
        ),
        pytest.param("on: pull_request\njobs: [unclosed\n", id="syntax"),
        pytest.param("on: pull_request\njobs: " + "[" * 50_000 + "]" * 50_000, id="too deep"),
        pytest.param(
            "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)), id="aliases"
        ),
    ],
)
def test_a_broken_workflow_fails_the_summary_and_names_the_file(repo, text):
    check = await_check(repo.open_pull(WRITER, {".paddock/workflows/broken.yml": text}), "Paddock", "failure")
    assert "broken.yml:" in check.summary + check.text


def test_the_check_holds_the_end_of_a_long_log_and_its_link_the_whole(server, repo):
    script = "seq -f 'línea 测试 %g' 40000; printf 'not UTF-8: \\377\\376\\n'; echo to-stderr-$((6 * 7)) >&2"
    check = await_check(repo.open_pull(WRITER, workflow(job("noisy", script))), "noisy", "success")
    assert "línea 测试 40000\n" in check.text
    assert "línea 测试 1\n" not in check.text
    status, log = server.get(check.log_url)
    assert status == 200
    assert "".join(f"línea 测试 {number}\n" for number in range(1, 40001)) in log
    assert "to-stderr-42" in log


def test_the_sandbox_hides_the_hosts_secrets(server, repo, sandboxed_runner):
    secrets = [server.folder / "app.pem", sandboxed_runner.folder / "runner.token"]
    assert all(secret.exists() for secret in secrets)
    pull = repo.open_pull(WRITER, workflow(job("peek", *(f"test ! -e {secret}" for secret in secrets))))
    assert await_check(pull, "peek", "success", "failure").state == "success"


def test_a_file_name_that_is_not_utf8_holds_up_no_other_job(server, repo, start_runner):
    files = workflow(job("test", "true"))
    repo.push(files)
    (text,) = workflow(job("odd", "true")).values()
    repo.open_pull(WRITER, {r'".paddock/workflows/caf\351.yml"': text})
    server.settle()
    server.crash_and_restart()
    pull = repo.open_pull(WRITER)
    start_runner(server, sandbox="none")
    await_check(pull, "Paddock", "success")


def test_a_job_that_no_runner_can_read_fails(server, repo, runner):
    deep = "[" * 198 + "]" * 198
    leg = "${{ fromJSON('" + deep + "') }}"
    jobs = job("test", "true") + "  name: t${{ 1 }}\n  strategy:\n    matrix:\n      x:\n        - " + leg
    pull = repo.open_pull(WRITER, workflow(jobs))
    await_check(pull, "Paddock", "success", "failure")


def test_a_run_of_too_many_jobs_is_refused(server, repo):
    legs = list(range(256))
    jobs = "".join(job(f"j{n}", "true") + f"  strategy: {{matrix: {{x: {legs}}}}}\n" for n in range(200))
    pull = repo.open_pull(WRITER, workflow(jobs))
    await_check(pull, "Paddock", "failure")
