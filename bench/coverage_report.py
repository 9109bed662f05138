"""Times `paddock run` on a workflow whose one step reads a 100 MB lcov file."""

import contextlib
import statistics
import time
from pathlib import Path

from harness.project import Project
from harness.scenery import job, uses, workflow
from standin import AppKey, GitHub

FILES = 2000
LINES = 500
CHANGED = 20  # Of the last file's lines, so the verdict needs the report's very end.
TARGET_BYTES = 100_000_000
TARGET_SECONDS = 2


def write_report(file: Path) -> None:
    """One record for each source and test binary, as lcov joins them. Only the last covers the even lines."""

    def records(hit: int) -> str:
        lines = "".join(f"DA:{line},{0 if line % 2 else hit}\n" for line in range(1, LINES + 1))
        return "".join(f"SF:/build/src/op_{number}.cc\n{lines}end_of_record\n" for number in range(FILES))

    missed = records(0)
    file.write_text(missed * (TARGET_BYTES // len(missed)) + records(12))


def report(folder: Path, samples: int) -> dict[str, bool]:
    lcov = folder / "coverage.info"
    write_report(lcov)
    with contextlib.closing(GitHub(folder / "github", AppKey(folder / "app.pem"), validate=False)) as github:
        project = Project(folder, github.git_url)
        step = uses("paddock/coverage@v1", files=str(lcov), min_patch=50)
        project.write({f"src/op_{number}.cc": "old();\n" * LINES for number in range(FILES)})
        project.write(workflow(job("test", step), on="push"))
        project.git("init", "--initial-branch=main")
        project.git("add", ".")
        project.git("commit", "--message=Base")
        project.git("checkout", "-b", "change")
        project.write({f"src/op_{FILES - 1}.cc": "old();\n" * (LINES - CHANGED) + "changed();\n" * CHANGED})

        verdict = f"changed lines 50% ({CHANGED // 2} of {CHANGED}), project 50%"
        seconds = []
        for _ in range(samples):
            start = time.monotonic()
            result = project.paddock("run")
            seconds.append(time.monotonic() - start)
            if result.returncode or verdict not in result.stdout + result.stderr:
                raise AssertionError(f"expected {verdict!r}:\n{result.stdout}{result.stderr}")

    median, megabytes = statistics.median(seconds), lcov.stat().st_size // 1_000_000
    print(f"An lcov file of {megabytes} MB on {FILES} sources: the whole of `paddock run`, with its verdict\n")
    print(f"{median:.2f} s (median of {samples}; worst {max(seconds):.2f})")
    return {f"{megabytes} MB of lcov in under {TARGET_SECONDS} s ({median:.2f})": median < TARGET_SECONDS}
