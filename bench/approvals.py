"""Times the approval rules of examples/paddle on a pull request of 3,000 files, through a real server."""

import contextlib
import re
import statistics
from pathlib import Path

from harness.paddock import Server
from harness.process import ROOT
from harness.scenery import CONFIG, WRITER
from harness.waiting import eventually
from stage import github_with_repository
from standin import GitHub, Pull
from standin.calls import CREATE_CHECK, UPDATE_CHECK

CHECK = "Check approval"
FILES = 3000
LINES = 200  # In each file, of which every tenth changes.
PLACES = ["paddle/phi/kernels/gpu/{}.cu", "paddle/fluid/framework/{}.cc", "python/paddle/nn/{}.py", "test/ops/{}.py"]
TARGET_SECONDS = 1


def tree(version: str) -> dict[str, str]:
    def text(number: int) -> str:
        return "".join(
            f"  auto value_{line} = compute_{version if line % 10 == 0 else 'same'}(context, input_{number}, {line});\n"
            for line in range(LINES)
        )

    return {PLACES[number % len(PLACES)].format(f"part_{number}"): text(number) for number in range(FILES)}


def seconds_to_verdict(server: Server, github: GitHub, pull: Pull, first_delivery: int, cause: str) -> float:
    """From the first webhook to the call that posts the verdict."""
    eventually(lambda: CHECK in pull.checks and pull.checks[CHECK].completed, "the verdict", 120)
    server.settle(120)
    if pull.checks[CHECK].state != "failure" or cause not in pull.checks[CHECK].summary:
        raise AssertionError(f"the check does not name {cause}: {pull.checks[CHECK]}")
    posts = [call for call in github.calls(CREATE_CHECK, UPDATE_CHECK) if call.body["name"] == CHECK]
    return posts[-1].arrived - github.hooks.deliveries[first_delivery].sent


def report(folder: Path, samples: int) -> dict[str, bool]:
    policy = (ROOT / "examples/paddle" / CONFIG).read_text()
    rules = len(re.findall(r"^  - name:", policy, re.MULTILINE))
    with contextlib.ExitStack() as cleanup:
        github, repo = cleanup.enter_context(github_with_repository(folder))
        repo.push({CONFIG: policy, **tree("old")})
        server = cleanup.enter_context(contextlib.closing(Server(folder / "server", github)))
        server.start()

        start = len(github.hooks.deliveries)
        with github.hooks.held() as events:
            pull = repo.open_pull(WRITER, tree("new"))
        github.hooks.send(*events)
        first = seconds_to_verdict(server, github, pull, start, f"{FILES} files change")
        later = []
        for number in range(samples):
            start = len(github.hooks.deliveries)
            with github.hooks.held() as events:
                pull.push({"test/ops/zz.cc": f"const_cast<Sample{number}*>(x);\n"})
            github.hooks.send(*events)
            later.append(seconds_to_verdict(server, github, pull, start, f"Sample{number}"))
        peak = server.memory_mib("VmHWM")

    median = statistics.median(later)
    print(
        f"{rules} approval rules on {FILES} files with {FILES * LINES // 10} changed lines: from webhook to verdict\n"
    )
    print(f"Opened, with the first fetch          {first:6.2f} s")
    print(f"After a push: fetch, diff and rules   {median:6.2f} s (median of {samples}; worst {max(later):.2f})")
    print(f"The server's peak memory              {peak:6.1f} MiB")
    return {
        f"{rules} approval rules on {FILES} files in under {TARGET_SECONDS} s ({median:.2f})": median < TARGET_SECONDS
    }
