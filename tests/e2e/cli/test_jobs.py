"""The job graph, matrices, contexts and inputs, run locally."""

import json

import pytest

from harness.scenery import job, run, say, uses, workflow


def test_a_skip_travels_down_the_graph_until_a_status_function_stops_it(project):
    result = project.run_jobs(
        job("off", "true", if_="false")
        + job("child", "true", needs="off")
        + job("rescue", say("${{ needs.child.result }}"), needs="child", if_="${{ !cancelled() }}")
        + job("grandchild", "true", needs="rescue")
        + job("on-failure", "true", needs="child", if_="failure()")
    )
    assert [name for name, state in result.each("conclusion").items() if state != "skipped"] == ["rescue"]
    assert (result.conclusion, result.said("rescue")) == ("success", ["skipped"])


def test_failure_sees_a_distant_ancestor(project):
    report = job("report", say("${{ join(needs.*.result) }}"), needs="test", if_="failure()")
    result = project.run_jobs(job("build", "false") + job("test", "true", needs="build") + report)
    assert (result.conclusion, result.said("report")) == ("failure", ["skipped"])


def test_a_tolerated_job_shows_its_failure_and_stops_nothing(project):
    after = job("after", say("${{ needs.shaky.result }}"), needs="shaky")
    result = project.run_jobs(job("shaky", "false", continue_on_error=True) + after)
    assert result.each("conclusion") == {"shaky": "failure", "after": "success"}
    assert (result.status, result.conclusion, result.said("after")) == (0, "success", ["success"])


def test_a_job_is_stopped_at_its_timeout_and_still_tidies_up(project):
    result = project.run_steps("sleep 60", say("next"), run(say("tidy"), if_="always()"), timeout_minutes=0.005)
    assert (result.status, result.said()) == (1, ["tidy"])


def test_matrix_jobs_are_named_as_on_github(project):
    matrix = {
        "device": ["gpu", "npu"],
        "bits": [16, 32],
        "exclude": [{"device": "npu", "bits": 16}],
        "include": [{"device": "gpu", "flags": "-O3"}, {"device": "xpu", "bits": 8}],
    }
    named = job("named", "true", name="On ${{ matrix.os }}", strategy={"matrix": {"os": ["a", "b"]}})
    result = project.run_jobs(job("test", say("[${{ matrix.flags }}]"), strategy={"matrix": matrix}) + named)
    legs = {"test (gpu, 16)": "[-O3]", "test (gpu, 32)": "[-O3]", "test (npu, 32)": "[]", "test (xpu, 8)": "[]"}
    assert set(result.jobs) == {*legs, "On a", "On b"}
    assert {name: result.said(name)[0] for name in legs} == legs


@pytest.mark.parametrize(
    ("fail_fast", "tolerated", "last"), [(True, False, "cancelled"), (False, False, "success"), (True, True, "success")]
)
def test_fail_fast_cancels_siblings_unless_the_failure_is_tolerated(project, fail_fast, tolerated, last):
    strategy = {"fail-fast": fail_fast, "max-parallel": 1, "matrix": {"status": [1, 0]}}
    keys = {"continue_on_error": "${{ matrix.status == 1 }}"} if tolerated else {}
    result = project.run_steps("exit ${{ matrix.status }}", strategy=strategy, **keys)
    assert result.each("conclusion") == {"test (1)": "failure", "test (0)": last}


def test_max_parallel_bounds_the_legs_at_once(project, tmp_path):
    project.write({"runner.yml": "{slots: 4, sandbox: none, devices: []}"})
    alone = f"mkdir {tmp_path}/lock; sleep 0.1; rmdir {tmp_path}/lock"
    jobs = job("test", alone, strategy={"max-parallel": 1, "matrix": {"n": [1, 2, 3]}})
    assert list(project.run_jobs(jobs, "--runner", "runner.yml").each("conclusion").values()) == ["success"] * 3


def test_the_nearest_defaults_and_env_win(project):
    show = say("$LEVEL $(basename $PWD) ${BASH_VERSION:+bash}")
    steps = [uses("checkout"), show, run(show, shell="bash", working_directory="other", env={"LEVEL": "step"})]
    own = job("own", *steps, env={"LEVEL": "job"}, defaults={"run": {"working-directory": "inner"}})
    project.write({f"{folder}/file": "" for folder in ("outer", "inner", "other")})
    defaults = {"run": {"shell": "sh", "working-directory": "outer"}}
    result = project.run_jobs(job("plain", uses("checkout"), show) + own, env={"LEVEL": "workflow"}, defaults=defaults)
    assert result.said("plain") + result.said("own") == ["workflow outer ", "job inner ", "step other bash"]


def test_every_context_has_its_values(project):
    expected = {
        "github.event_name": "push",
        "github.workflow": "ci",
        "github.job": "test",
        "env.COLOUR": "red",
        "env.HERE == github.workspace && github.workspace != ''": "true",
        "vars.REGION": "east",
        "secrets.PIN == 'hunter2'": "true",
        "job.status": "success",
        "steps.first.outcome": "success",
        "steps.missing.outputs.anything": "",
        "runner.os": "Linux",
        "strategy.job-index": "0",
        "strategy.job-total": "1",
        "matrix.size": "8",
        "needs.plan.outputs.shards": "4",
        "inputs.anything": "",
    }
    steps = [run("true", id="first"), *(say(f"${{{{ {name} }}}}") for name in expected)]
    jobs = job("plan", "true", outputs={"shards": "4"})
    jobs += job("test", *steps, needs="plan", strategy={"matrix": {"size": [8]}})
    env = {"COLOUR": "red", "HERE": "${{ github.workspace }}"}
    result = project.run_jobs(jobs, "--var", "REGION=east", "--secret", "PIN=hunter2", env=env)
    assert dict(zip(expected, result.said("test (8)"), strict=True)) == expected


def test_anchors_share_jobs_and_steps(project):
    result = project.run_jobs(
        f"a: &job\n  runs-on: cpu\n  steps:\n    - &step\n      run: {say('$GITHUB_JOB')}\n    - *step\nb: *job"
    )
    assert (result.said("a"), result.said("b")) == (["a", "a"], ["b", "b"])


@pytest.mark.parametrize(("start", "line_end"), [("", "\r\n"), ("\ufeff", "\n")], ids=["CRLF", "BOM"])
def test_files_read_the_same_in_any_form(project, start, line_end):
    files = workflow(job("test", f"{say('一')}\n{say('二')}", name="测试 é"), on="push", name="流水线")
    files[".paddock/config.yml"] = "rerun:\n  rules:\n    单元: 测试 é\n"
    project.write({path: start + text.replace("\n", line_end) for path, text in files.items()})
    assert project.result("run").said("测试 é") == ["一", "二"]
    assert project.result("rerun", "单元").each("attempt") == {"测试 é": 2}


@pytest.mark.parametrize("key", ["on", "'on'"])
def test_on_is_one_key_and_a_bare_3_10_is_a_number(project, key):
    [(path, text)] = workflow(job("test", "true") + "  strategy: {matrix: {python: [3.10, '3.20']}}", on="push").items()
    project.write({path: text.replace("\non:", f"\n{key}:")})
    assert list(project.result("run").jobs) == ["test (3.1)", "test (3.20)"]


@pytest.mark.parametrize("keys", [{"environment": "live"}, {"snapshot": "image"}])
def test_what_paddock_does_not_do_is_refused_by_name_before_any_job_starts(project, tmp_path, keys):
    result = project.run_jobs(job("early", f"touch {tmp_path}/started") + job("late", "true", needs="early", **keys))
    assert (result.status, (tmp_path / "started").exists()) == (1, False)
    assert next(iter(keys)) in result.log


@pytest.fixture
def dispatchable(project):
    inputs = {
        "target": {"type": "choice", "options": ["gpu", "npu"], "required": True},
        "fast": {"type": "boolean", "default": False},
        "note": {"default": "none"},
    }
    show = "echo '= [${{ toJSON(inputs.fast) }}, ${{ toJSON(github.event.inputs.fast) }}]'"
    jobs = job("test", show, say("${{ inputs.target }} ${{ inputs.note }}"))
    project.write(workflow(jobs, on={"workflow_dispatch": {"inputs": inputs}}))
    return ["run", "--event", "workflow_dispatch"]


def test_dispatch_inputs_keep_their_type_except_in_the_event(project, dispatchable):
    flags, words = project.result(*dispatchable, "--input", "target=npu", "--input", "fast=true").said()
    assert (json.loads(flags), words) == ([True, "true"], "npu none")


@pytest.mark.parametrize(
    ("inputs", "culprit"),
    [([], "target"), (["target=tpu"], "tpu"), (["target=gpu", "fast=maybe"], "fast"), (["target=gpu", "x9=1"], "x9")],
)
def test_a_bad_dispatch_input_is_bad_usage(project, dispatchable, inputs, culprit):
    result = project.paddock(*dispatchable, *(word for each in inputs for word in ("--input", each)))
    assert (result.returncode, culprit in result.stderr) == (2, True)
