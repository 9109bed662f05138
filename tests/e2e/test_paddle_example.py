"""examples/paddle, on a server with a runner in each of its groups, and locally."""

import re
import shutil

import pytest

from harness.process import ROOT
from harness.project import Project
from harness.scenery import WRITER
from harness.waiting import await_check, eventually

EXAMPLE = ROOT / "examples/paddle"
SHARED_CASES = ROOT.parent / "shared/cases/tensor"
TENSOR_JOB = "Tensor cases"
POLICY_CHECKS = {"PR template", "Check approval", "Paddock config"}
DESCRIPTION = "### PR Category\nCINN\n### PR Types\nDevs\n### Description\nA test.\n### 是否引起精度变化\n否\n"
FAILS_ONCE_ON_XPU = """\
import os, unittest

class Card(unittest.TestCase):
    def test_it_is_warm(self):
        self.assertNotEqual((os.environ["PADDOCK_DEVICE"], os.environ["GITHUB_RUN_ATTEMPT"]), ("xpu", "1"))
"""


@pytest.fixture
def example(repo):
    files = [path for path in EXAMPLE.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    repo.push({str(path.relative_to(EXAMPLE)): path.read_text() for path in files})


def await_summary(pull):
    eventually(lambda: "Paddock" in pull.checks and pull.checks["Paddock"].completed, "the run to end", seconds=90)
    return pull.checks["Paddock"].state


def build_in(log):
    return re.search(r"(?:Made|Testing) build (xpu-\w{32})", log)[1]


@pytest.mark.usefixtures("example")
def test_rerunning_the_xpu_test_runs_it_alone_on_the_first_build(server, start_runner, repo):
    start_runner(server, group="CPU")
    for kind, count, each_job in [("gpu", 2, 1), ("xpu", 2, 2), ("npu", 4, 4)]:
        cards = [{"kind": kind, "index": index} for index in range(count)]
        start_runner(server, group=kind.upper(), devices=cards, **{"default-cards": {kind: each_job}})
    pull = repo.open_pull(WRITER, {"tests/test_card.py": FAILS_ONCE_ON_XPU}, body=DESCRIPTION)
    assert await_summary(pull) == "failure"
    server.settle()
    states = {name: check.state for name, check in pull.checks.items() if check.state != "success"}
    assert states == {"Paddock": "failure", "Linux-XPU / Test": "failure", TENSOR_JOB: "skipped"}

    assert server.ask(pull, "/re-run xpu test").reactions == {"rocket"}
    await_check(pull, "Paddock", "success")
    server.settle()
    repeated = {name for name, check in pull.checks.items() if not check.summary.startswith("Attempt 1 ")}
    assert repeated - {TENSOR_JOB} == {"Paddock", "Coverage", "Linux-XPU / Test", *POLICY_CHECKS}
    assert pull.checks["Coverage"].title == "Python: changed lines none measured, project 100%"
    build = build_in(pull.checks["Linux-XPU / Build"].text)
    assert f"Testing build {build} on xpu [0,1]" in pull.checks["Linux-XPU / Test"].text


@pytest.mark.usefixtures("example")
def test_a_label_waives_a_pipeline_and_closing_stops_the_rest(server, start_runner, repo):
    pull = repo.open_pull(WRITER)
    pull.label("skip-ci: xpu", "ci-lead")
    server.settle()
    start_runner(server, group="CPU")
    assert await_check(pull, "Linux-XPU / Test", "success").title == "Waived by ci-lead"
    await_check(pull, "PR-CI-Inference / Test", "queued")
    pull.close()
    await_check(pull, "Cancel", "success")
    await_check(pull, "PR-CI-Inference / Test", "cancelled", "skipped")


def test_it_checks_runs_and_reruns_locally_and_every_rule_has_its_job(tmp_path, paddock_binary, github):
    project = Project(tmp_path, github.git_url)
    shutil.copytree(EXAMPLE, project.folder, dirs_exist_ok=True)
    checked = project.paddock("check")
    assert (checked.returncode, re.findall(r".*(?:error|warning):.*", checked.stdout + checked.stderr)) == (0, [])

    first = project.result("run")
    assert {name: end for name, end in first.each("conclusion").items() if end != "success"} == {TENSOR_JOB: "skipped"}
    rules = re.findall(
        r"^    .+?: (.+)$", (EXAMPLE / ".paddock/config.yml").read_text().partition("\nrerun:")[2], re.MULTILINE
    )
    assert (len(rules), set(rules) - set(first.jobs)) == (26, {"all-failed", "Check approval"})

    second = project.result("rerun", "xpu", "test")
    assert [name for name, attempt in second.each("attempt").items() if attempt > 1] == ["Linux-XPU / Test"]
    assert build_in(second.log_of("Linux-XPU / Test")) == build_in(first.log_of("Linux-XPU / Build"))


@pytest.fixture
def tensor_project(tmp_path, paddock_binary, github):
    if not (ROOT / "build/tensor/versions").exists():
        pytest.skip("run scripts/setup-tensor first")
    project = Project(tmp_path, github.git_url)
    shutil.copytree(EXAMPLE, project.folder, dirs_exist_ok=True)
    return project


def run_tensor_job(project, release):
    """Gives the job, and the cases for which the log has a line that reproduces them."""
    python = ROOT / "build/tensor" / release / "bin/python"
    result = project.result("run", ".paddock/workflows/tensor.yml", "--var", f"PADDLE_PYTHON={python}")
    job = result.jobs[TENSOR_JOB]
    lists = sorted(project.folder.glob("cases/*.txt"))
    printed = [project.paddock("cases", *options, *lists) for options in ([], ["--derive", "zero-size,zero-dim"])]
    assert job["tests"]["ran"] == sum(len(each.stdout.splitlines()) for each in printed)
    return job, set(re.findall(r"paddock case .*'(paddle\..*\))'", result.log))


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_current_paddle_passes_the_list_and_an_old_one_is_caught_on_its_variants(tensor_project):
    current, failures = run_tensor_job(tensor_project, "current")
    assert (current["conclusion"], failures) == ("success", set())
    assert current["tests"]["passed"] > current["tests"]["skipped"] > 0

    old, failures = run_tensor_job(tensor_project, "old")
    assert (old["conclusion"], old["tests"]["failed"]) == ("failure", len(failures))
    assert all(re.search(r"Tensor\(\[[^]]*\b0\b", case) for case in failures)
    assert failures >= {
        'paddle.chunk(Tensor([0, 6],"float32"), 3, axis=1, )',  # A crash.
        'paddle.argmax(Tensor([0, 3],"float32"), axis=1, )',  # An error.
        'paddle.sum(Tensor([0, 3],"int32"), )',  # A wrong dtype.
    }


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.skipif(not SHARED_CASES.exists(), reason="the sample cases are not beside the repository")
def test_the_sample_lists_show_two_wrong_gradients_in_the_current_paddle(tensor_project):
    shutil.copytree(SHARED_CASES, tensor_project.folder / "cases", dirs_exist_ok=True)
    job, failures = run_tensor_job(tensor_project, "current")
    # For a 0-D input, their gradient is 1 whatever the output's gradient is.
    assert failures == {
        'paddle.kthvalue(Tensor([],"float32"), 1, )',
        'paddle.Tensor.mode(Tensor([],"float64"), keepdim=True, )',
    }
    assert job["tests"]["failed"] == 2
