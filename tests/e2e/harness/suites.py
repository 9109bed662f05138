"""Runs paddock/test in a project, and reads what it reports."""

import re
import shlex
import subprocess
import sys
from typing import Any

from .process import BINARY
from .project import LocalResult, Project
from .scenery import Step, job, uses

PYTHON = shlex.quote(sys.executable)
CARDS = "devices: [{kind: gpu, index: 3}, {kind: gpu, index: 5}, {kind: gpu, index: 6}]\nsandbox: none\n"


def step(framework: str, run: str, **inputs: Any) -> dict[str, Any]:
    return uses("paddock/test@v1", framework=framework, run=run, **{"workers": 1, **inputs})


def run_suite(project: Project, *steps: Step, runner: str = "", **keys: Any) -> LocalResult:
    """In one job named `test`, after a checkout. `runner` is the text of a runner file."""
    project.write({"runner.yml": runner} if runner else {})
    options = ["--runner", "runner.yml"] if runner else []
    return project.run_jobs(job("test", uses("checkout"), *steps, **keys), *options)


def totals(result: LocalResult, name: str = "test") -> dict[str, int]:
    """Those that are not 0."""
    return {kind: count for kind, count in result.jobs[name]["tests"].items() if count}


def started(result: LocalResult, name: str = "test") -> list[str]:
    return re.findall(r"^\[\d+/\d+\] Testing (.*)$", result.log_of(name), re.MULTILINE)


def failures(result: LocalResult) -> dict[str, str]:
    """What the log says under each failure, from its reason to the line that reproduces it."""
    return dict(
        re.findall(r"^FAILED (.*?)(?:: |$)(.*\n(?:  \|.*\n)*(?:  Reproduce: .*)?)", result.log_of("test"), re.M)
    )


def reproduce(project: Project, failure: str) -> subprocess.CompletedProcess[str]:
    """Types a failure's line into a shell in the project."""
    environment = project.environment | {"PATH": f"{BINARY.parent}:{project.environment['PATH']}"}
    command = ["bash", "-c", failure.rpartition("Reproduce: ")[2]]
    return subprocess.run(command, cwd=project.folder, env=environment, capture_output=True, text=True)
