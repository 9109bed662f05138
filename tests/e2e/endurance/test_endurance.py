"""Pull requests, pushes and commands on both hosts, while processes are killed, disks fill and GitHub misbehaves.

PADDOCK_ENDURANCE_SEED and PADDOCK_ENDURANCE_SECONDS replace the seed and the length. A seed fixes what each person
does and the order of the faults, but not how they fall together.
"""

import os
import random
from functools import partial

import pytest

from endurance import vitals
from endurance.chaos import Chaos
from endurance.ledger import Ledger
from endurance.stories import Stage, open_pulls, push_to_main
from endurance.trial import Trial

PEOPLE = 5


def size(name, seed, seconds, *marks):
    seconds = float(os.environ.get("PADDOCK_ENDURANCE_SECONDS", seconds))
    return pytest.param((seed, seconds), id=name, marks=[pytest.mark.timeout(seconds + 600), *marks])


@pytest.fixture
def trial(request):
    seed, seconds = request.param
    made = Trial(int(os.environ.get("PADDOCK_ENDURANCE_SEED", seed or random.randrange(10**6))), seconds)
    settings = f"PADDOCK_ENDURANCE_SEED={made.seed} PADDOCK_ENDURANCE_SECONDS={seconds:g}"
    yield made
    print("--- the last events", *made.diary[-150:], f"--- {settings}", sep="\n")
    print(*(f"{count:7} {what}" for what, count in sorted(made.counts.items())), sep="\n")


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "ledger")


@pytest.fixture
def disks(trial, github, ledger, make_disk, start_server, start_runner):
    """The server and two runners, each with its disk."""
    pace = trial.pace
    github.limits.hourly = 10**6  # A day of pull requests comes in minutes.
    disk = make_disk("data", 384)  # The server takes no artifact with under 256 MiB free.
    timers = {"poll-seconds": pace, "recover-seconds": pace**1.5}
    server = start_server(wrapper=disk.wrapper, data=str(disk.folder), timers=timers)
    made = {server: disk}
    for settings in {"folders": [{"path": str(ledger.folder), "writable": True}]}, {"sandbox": "none"}:
        disk = make_disk(f"work-{len(made)}", 32)
        made[start_runner(server, wrapper=disk.wrapper, work=str(disk.folder), **settings)] = disk
    return made


def watch_last_life(trial, chaos, samples):
    """Takes the second fifth of it, since the first warms up."""
    while not chaos.last_life_has_begun:
        trial.pause(0.1)
    trial.pause(max(trial.seconds / 10, 2))
    for _ in range(50):
        for process, taken in samples.items():
            taken.append(vitals.measure(process))
        trial.pause(trial.seconds / 500)


def count_deliveries(trial, github):
    first_tries = [each for each in github.hooks.deliveries if not each.redelivery]
    comments = [each for each in first_tries if each.event.payload.get("comment", {}).get("body", "").startswith("/")]
    trial.counts["commands acknowledged at once"] = sum(each.status_code == 202 for each in comments)
    trial.counts["commands that had to be sent again"] = sum(each.status_code != 202 for each in comments)
    trial.counts["webhooks"] = len(first_tries)
    trial.counts["webhooks refused for a full disk"] = sum(each.status_code == 503 for each in first_tries)
    trial.counts["calls"] = len(github.log)


@pytest.mark.parametrize("trial", [size("short", 1, 20), size("long", None, 1200, pytest.mark.slow)], indirect=True)
def test_nothing_is_lost_repeated_or_leaked(trial, github, repo, ledger, disks):
    server, spared_runner, _ = disks
    chaos = Chaos(trial, github, disks)
    stage = Stage(trial, repo, ledger, chaos)
    with github.hooks.held():  # Its jobs would have no orders.
        repo.push(ledger.workflow())
    samples = {server: [], spared_runner: []}
    trial.run_together(
        *(partial(open_pulls, stage, lane) for lane in range(PEOPLE)),
        partial(push_to_main, stage),
        chaos.kill_processes,
        chaos.fill_disks,
        chaos.upset_github,
        partial(watch_last_life, trial, chaos, samples),
    )

    server.settle(240)
    count_deliveries(trial, github)
    for audit in stage.audits:
        audit()
    assert server.health()["set_aside"] == 0

    github.server.hang_up()  # Connections that are kept for reuse are no leak.
    early = {process: vitals.floor(taken) for process, taken in samples.items()}

    def leaks():
        found = vitals.stray_processes(disks) + vitals.stray_files(disks)
        for process, before in early.items():
            found += vitals.growth(before, vitals.measure(process), trial.seconds / 2)
        return found

    trial.wait_for(lambda: not leaks(), lambda: f"these to go: {leaks()}")
    for process, before in early.items():
        print(f"{process.folder.name}: early in its last life {before}, at the end {vitals.measure(process)}")
