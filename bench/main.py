"""Measures Paddock against its targets, beside its peers."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import approvals
import check_workflows
import clusters
import coverage_report
import fleet
import growth
import job_rate
import large_files
import local_runs
import pages
import replayed_day
import rerun_latency
import test_matrix
import webhooks

# Each part prints its figures, and returns its targets with whether each was met.
Part = Callable[[Path, argparse.Namespace], dict[str, bool]]

PARTS: dict[str, Part] = {
    "webhooks": lambda folder, options: webhooks.report(folder, options.samples or 3),
    "rerun": lambda folder, options: rerun_latency.report(folder, options.samples or 20, options.only),
    "jobs": lambda folder, options: job_rate.report(folder, options.samples or 3, options.scale),
    "local": lambda folder, options: local_runs.report(folder, options.samples or 7),
    "check": lambda folder, options: check_workflows.report(folder, options.samples or 21),
    "large": lambda folder, options: large_files.report(folder, options.scale),
    "fleet": lambda folder, options: fleet.report(folder, options.samples or 500, options.scale),
    "tests": lambda folder, options: test_matrix.report(folder, options.samples or 3, options.scale),
    "pages": lambda folder, options: pages.report(folder, options.samples or 5, options.scale),
    "approvals": lambda folder, options: approvals.report(folder, options.samples or 5),
    "coverage": lambda folder, options: coverage_report.report(folder, options.samples or 3),
    "clusters": lambda folder, options: clusters.report(folder, options.samples or 5),
    "replay": lambda folder, options: replayed_day.report(options.samples or 5),
    "growth": lambda folder, options: growth.report(folder),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, epilog="Exits 1 if a target is missed.")
    parser.add_argument("--part", choices=PARTS, action="append", help="docs/performance.md has each (default: all)")
    parser.add_argument("--samples", type=int, help="for each timing, in place of the part's own number")
    parser.add_argument("--only", choices=rerun_latency.BOTS, help="in rerun, time one bot alone")
    parser.add_argument("--scale", type=float, default=1, help="scale the sizes, in the parts that have any")
    options = parser.parse_args()
    if options.samples is not None and options.samples < 1:
        parser.error("--samples must be at least 1")
    if options.scale <= 0:
        parser.error("--scale must be above 0")

    print(f"On {os.cpu_count()} cores\n")
    targets: dict[str, bool] = {}
    for name in options.part or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            try:
                targets |= PARTS[name](Path(folder), options)
            except AssertionError as failure:
                print(failure, file=sys.stderr)
                targets[f"the part {name} did its work"] = False
        print(flush=True)
    for target, met in targets.items():
        print(f"{'met' if met else 'missed':7}{target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
