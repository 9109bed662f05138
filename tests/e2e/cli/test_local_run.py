import shutil
import signal
import subprocess

import pytest

from harness.gates import Gates
from harness.process import BINARY, ROOT
from harness.scenery import job, say, uses, workflow

FAILS_ONCE = 'test "$GITHUB_RUN_ATTEMPT" != 1'


def on_push(jobs):
    return workflow(jobs, on="push")


def test_the_example_fails_once_and_only_that_runs_again(project):
    shutil.copytree(ROOT / "examples/tensor", project.folder, dirs_exist_ok=True)
    first = project.result("run")
    assert (first.status, first.conclusion) == (1, "failure")
    assert [name for name, state in first.each("conclusion").items() if state != "success"] == [
        "test (float16)",
        "report",
    ]
    second = project.result("rerun", "half")
    assert (second.status, second.conclusion) == (0, "success")
    assert [name for name, attempt in second.each("attempt").items() if attempt == 2] == ["test (float16)", "report"]
    assert first.jobs["test (float16)"]["tests"] == {"ran": 7, "passed": 6, "failed": 1, "flaky": 0, "skipped": 0}
    assert second.jobs["test (float16)"]["tests"] == {"ran": 1, "passed": 6, "failed": 0, "flaky": 1, "skipped": 0}


def test_uncommitted_edits_run_and_the_checkout_is_left_alone(project):
    check = 'test "$(cat edited new forced)" = abc -a ! -e deleted -a ! -e ignored && git log --oneline'
    project.write(on_push(job("look", uses("checkout"), check)) | {"edited": "old", "deleted": "", "forced": "c"})
    project.git("init", "--initial-branch=trunk")
    project.git("add", ".")
    project.git("commit", "--message=first")
    project.write({"edited": "a", "new": "b", "ignored": "", ".gitignore": "ignored\nforced\n"})
    (project.folder / "deleted").unlink()
    before = project.git("status", "--porcelain"), project.git("count-objects")
    assert project.result("run").conclusion == "success"
    assert (project.git("status", "--porcelain"), project.git("count-objects")) == before


def test_rerun_keeps_the_tree_and_all_takes_a_new_one(project):
    project.write(on_push(job("test", uses("checkout"), "test -e fixed")))
    assert project.result("run", "--data", "runs").conclusion == "failure"
    project.write({"fixed": ""})
    assert project.result("rerun", "--data", "runs").conclusion == "failure"
    fresh = project.result("rerun", "all", "--data", "runs")
    assert (fresh.conclusion, fresh.each("attempt")) == ("success", {"test": 3})
    assert project.result("run", "--data", "runs").each("attempt") == {"test": 1}


def test_a_named_job_reruns_with_its_dependents(project):
    project.write(on_push(job("build", "true") + job("test", "true", needs="build") + job("lint", "true")))
    project.result("run")
    assert project.result("rerun", "Build").each("attempt") == {"build": 2, "test": 2, "lint": 1}


def test_rerun_explains_what_it_cannot_do(project):
    project.write(on_push(job("build", FAILS_ONCE)))
    assert "paddock run" in project.paddock("rerun").stderr
    project.result("run")
    result = project.paddock("rerun", "biuld")
    assert result.returncode == 2
    assert '"/re-run build"' in result.stderr


def test_outputs_pass_between_steps_and_jobs(project):
    jobs = """
    plan:
      runs-on: ubuntu-latest
      outputs: {sizes: "${{ steps.pick.outputs.sizes }}"}
      steps:
        - run: echo "LARGEST=8" >> "$GITHUB_ENV"
        - id: pick
          run: printf 'sizes<<END\\n[1,\\n%s]\\nEND\\n' "$LARGEST" >> "$GITHUB_OUTPUT"
    test:
      needs: plan
      runs-on: {group: ignored-here, labels: [ssd]}
      strategy: {matrix: {size: "${{ fromJSON(needs.plan.outputs.sizes) }}"}}
      steps:
        - {run: "print('size', ${{ matrix.size }})", shell: python}
    """
    project.write(on_push(jobs))
    result = project.result("run")
    assert result.each("outputs") == {"plan": {"sizes": "[1,\n8]"}, "test (1)": {}, "test (8)": {}}
    assert "[test (8)] size 8\n" in result.log


def test_conditions_timeouts_and_tolerated_failures(project):
    jobs = """
    test:
      runs-on: cpu
      steps:
        - {id: soft, run: exit 3, continue-on-error: true}
        - {run: "echo saw ${{ steps.soft.outcome }} ${{ steps.soft.conclusion }}"}
        - {name: hang, run: sleep 60, timeout-minutes: 0.005}
        - {name: next, run: echo not-reached}
        - {name: tidy, run: "echo tidy after ${{ job.status }}", if: always()}
    """
    project.write(on_push(jobs))
    result = project.result("run")
    assert result.conclusion == "failure"
    assert "not-reached" not in result.log
    for line in ["saw failure success", "hang: the step ran past its timeout-minutes", "tidy after failure"]:
        assert line in result.log


def test_a_secret_reaches_the_job_but_no_log_output_or_file(project, tmp_path):
    jobs = """
    test:
      runs-on: cpu
      outputs: {leak: "${{ secrets.PIN }}"}
      steps:
        - run: echo "pin ${{ secrets.PIN }} of ${#PIN}"
          env: {PIN: "${{ secrets.PIN }}"}
    """
    project.write(on_push(jobs))
    result = project.result("run", "--secret", "PIN=hunter=2")
    assert "pin *** of 8" in result.log
    assert result.each("outputs") == {"test": {}}
    stored = b"".join(path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file())
    assert b"pin ***" in stored
    assert b"hunter=2" not in stored + result.log.encode()


def test_a_job_for_a_missing_device_is_skipped_and_says_so(project):
    project.write(on_push(job("npu", "true", runs_on="npu:64")))
    result = project.result("run")
    assert (result.status, result.each("conclusion")) == (1, {"npu": "skipped"})
    assert "npu:64" in result.log


def test_a_runner_file_gives_cards_and_a_sandbox(project):
    script = (
        f'test "$PADDOCK_CARDS" = 2,5 -a ! -e {project.folder} -a ! -e /etc/shadow -a "$(id -u)" != 0 > /dev/stdout'
    )
    project.write(on_push(job("test", uses("checkout"), script, runs_on="xpu:2")))
    project.write({"runner.yml": "devices: [{kind: xpu, index: 5}, {kind: xpu, index: 2}]"})
    assert project.result("run", "--runner", "runner.yml").each("conclusion") == {"test": "success"}


@pytest.mark.parametrize(("event", "status"), [("push", 1), ("pull_request", 0)])
def test_it_falls_back_to_githubs_folder_and_picks_by_event(project, event, status):
    project.write({".github/workflows/ci.yml": next(iter(workflow(job("test", "true")).values()))})
    assert project.result("run", "--event", event).status == status


def test_a_broken_workflow_fails_with_its_line(project):
    project.write(on_push(job("test", "true", needs="biuld")))
    result = project.result("run")
    assert result.status == 1
    assert ".paddock/workflows/ci.yml:6:" in result.log


def test_no_process_outlives_its_job(project, tmp_path):
    gates = Gates(tmp_path / "gates")
    wait = f"until test -e {tmp_path}/gates/daemon.starts; do sleep 0.01; done"
    project.write(on_push(job("test", f"setsid {gates.step('daemon')} &", wait)))
    assert project.result("run").conclusion == "success"
    assert (gates.starts("daemon"), gates.waiting("daemon")) == (1, 0)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_stops_its_steps_and_can_be_taken_up(project, tmp_path, how):
    gates = Gates(tmp_path / "gates")
    project.write(on_push(job("test", gates.step("test"))))
    command = [BINARY, "run", "--git-url", project.git_url]
    with subprocess.Popen(command, cwd=project.folder, env=project.environment) as process:
        gates.await_starts("test")
        assert "another paddock" in project.paddock("run").stderr
        process.send_signal(how)
    assert process.returncode != 0
    gates.await_waiting("test", 0)
    gates.open("test")
    assert project.result("rerun").each("conclusion") == {"test": "success"}


def test_a_bad_target_does_not_stop_a_good_one_locally(project):
    project.write(workflow(job("test", "true"), on="push"))
    project.result("run")
    assert "attempt 2" in project.paddock("rerun", "test, nonsense").stdout


def test_a_second_checkout_keeps_untracked_files_only_when_told_not_to_clean(project):
    project.write({"tracked": "first"})
    look = say("$(cat tracked) $(ls | xargs)")
    steps = [uses("checkout"), "touch built; echo edited > tracked", uses("checkout", clean=False), look]
    assert project.run_steps(*steps, uses("checkout"), look).said() == ["first built tracked", "first tracked"]


def test_an_annotated_tag_is_checked_out_with_its_annotation(project):
    project.write({"file": ""})
    for command in (["init"], ["add", "."], ["commit", "-m", "first"], ["tag", "-m", "One", "v1"]):
        project.git(*command)
    assert project.run_steps(uses("checkout", ref="v1"), say("$(git describe)")).said() == ["v1"]


def test_a_subfolder_obeys_the_ignore_rules_around_it(project):
    project.git("init", str(project.folder.parent))
    (project.folder.parent / ".gitignore").write_text("secret.env\n")
    project.write({"secret.env": "", "kept": ""})
    assert project.run_steps(uses("checkout"), say("$(ls)")).said() == ["kept"]


def test_a_job_that_times_out_is_cancelled_as_on_github(project):
    result = project.run_jobs(job("test", "sleep 60", timeout_minutes=0.005))
    assert (result.status, result.each("conclusion")) == (1, {"test": "cancelled"})
