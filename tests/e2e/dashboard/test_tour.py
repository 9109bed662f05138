"""Opens every page on a lifelike project, and leaves pictures of them in build/screenshots."""

import pytest
from playwright.sync_api import expect

from dashboard.scenes import open_titled_pull, run_page
from dashboard.visitor import PHONE
from harness.cards import Cards
from harness.process import ROOT
from harness.scenery import MAINTAINER, job, run, uses, workflow
from harness.suites import PYTHON, step
from harness.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]

TESTS = """\
import os, pathlib, time
import pytest

@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("operator", ["add", "conv2d", "layer_norm", "matmul", "softmax", "topk"])
def test_forward(operator, dtype):
    time.sleep(len(operator) / 100)
    where = (operator, dtype, os.environ["DEVICE"])
    is_changed = pathlib.Path("fused.cu").exists()
    if where == ("topk", "float32", "gpu") and not is_changed and os.environ["GITHUB_RUN_ATTEMPT"] == "1":
        pytest.fail("CUDA error: the launch timed out")
    if where == ("softmax", "float16", "xpu") and is_changed:
        pytest.fail("3 of 4096 values differ, by up to 0.031")
    if where == ("conv2d", "float16", "cpu"):
        pytest.skip("no half-precision kernel")
"""

COMPILE = r"""
echo ::group::Configure; seq 30 | sed 's/^/-- Looking for header /'; echo ::endgroup::
for n in $(seq 40); do printf '\033[32m[%d/40]\033[0m Building \033[1mkernels/op_%d.o\033[0m\n' $n $n; sleep 0.08; done
echo '::warning file=kernels/softmax.cu,line=88::unused variable lanes'; seq 90000 > tensor.whl"""


def project(gates):
    tests = step("pytest", f"{PYTHON} -m pytest -p no:xdist test_ops.py") | {"name": "Test the operators"}
    devices = {"fail-fast": False, "matrix": {"device": ["cpu", "gpu", "xpu"]}}
    wheel = uses("upload-artifact", name="wheel", path="tensor.whl")
    train = f"[ ! -e fused.cu ] || {gates.step('train')}"
    jobs = [
        job("lint", "sleep 1", name="Code style"),
        job("build", run(COMPILE, name="Compile"), wheel, name="Build"),
        job("docs", "sleep 2", name="API docs", needs="lint"),
        job(
            "test",
            uses("checkout"),
            tests,
            name="Operators",
            needs="build",
            runs_on="${{ matrix.device }}",
            strategy=devices,
            env={"DEVICE": "${{ matrix.device }}"},
        ),
        job("infer", "sleep 2", name="Inference", needs="build", runs_on="gpu"),
        job(
            "train",
            uses("checkout"),
            train,
            name="Models",
            needs="infer",
            runs_on="gpu:2",
            strategy={"matrix": {"model": ["bert", "llama", "resnet"]}},
        ),
        job("package", "sleep 1", name="Package", needs="infer, docs"),
        job("report", "true", name="Coverage", needs="test, train, package", if_="always()"),
    ]
    return workflow("".join(jobs), on={"pull_request": None, "push": {"branches": ["main"]}}) | {"test_ops.py": TESTS}


@pytest.fixture
def pages(tmp_path, server, repo, start_runner, gates, visit):
    """Addresses by name, once a pull request's run has passed, failed, running, queued and waiting jobs."""
    gpus, xpus = Cards(tmp_path / "gpus", gpu=6), Cards(tmp_path / "xpus", xpu=4)
    gpus.sicken("gpu", 5)
    for name, cards in [("a100-01", gpus), ("kunlun-01", xpus)]:
        start_runner(server, name=name, sandbox="none", devices="auto", slots=8, environment=cards.environment)
    user = visit()

    def await_counts(number, **wanted):
        def probe():
            found = user.page.request.get(f"/api/v1/runs/{number}").json()
            return found if wanted.items() <= found.get("counts", {}).items() else None

        return eventually(probe, f"run {number} to have {wanted}", 90)

    repo.push(project(gates))
    await_counts(1, failure=1, success=11)
    user.open("/runs/1")
    user.button("Rerun failed").click()
    await_counts(1, success=12)
    pull = open_titled_pull(repo, "Fuse softmax into the attention kernel", {"fused.cu": ""})
    page = run_page(pull)
    jobs = await_counts(page.rpartition("/")[2], success=7, failure=1, running=2, queued=1)["jobs"]
    job_of = {each["name"]: each["id"] for each in jobs}
    failure = user.page.request.get(f"/api/v1/jobs/{job_of['Operators (xpu)']}").json()["suites"][0]
    return {
        "home": "/",
        "runs": "/r/acme/tensor",
        "pulls": "/r/acme/tensor?view=pulls",
        "history": "/r/acme/tensor?view=history",
        "requests": "/r/acme/tensor?view=requests",
        "flaky": "/r/acme/tensor/flaky",
        "pull": "/r/acme/tensor/pull/1",
        "graph": page,
        "timeline": "/runs/1?view=timeline",
        "jobs": f"{page}?view=jobs",
        "tests": f"{page}/tests",
        "case": f"{page}/tests?suite={failure['suite']}&case={failure['failures'][0]['key']}",
        "log": f"/jobs/{job_of['Build']}",
        "failure": f"/jobs/{job_of['Operators (xpu)']}",
        "fleet": "/fleet",
        "tokens": "/tokens",
    }


def test_every_page_fits_its_screen(pages, visit):
    desktop = {"viewport": {"width": 1280, "height": 760}}
    for look, options in {"light": desktop, "dark": desktop | {"color_scheme": "dark"}, "phone": PHONE}.items():
        user = visit(MAINTAINER, **options)
        for name, path in pages.items():
            page = user.open(path)
            expect(page.get_by_text("Loading")).to_have_count(0)
            expect(page.locator("main h1")).to_be_visible()
            page.screenshot(path=ROOT / f"build/screenshots/{name}-{look}.png", full_page=name not in ("graph", "case"))
            assert not user.overflows(), (name, look)
