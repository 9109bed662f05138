"""The faults: kills, full disks, and a GitHub that is slow, broken or over its limits."""

import contextlib
import math
import time
from dataclasses import dataclass

from standin.faults import FOREVER, bad_gateway
from standin.limits import secondary_limit

# From here on, the server and the first runner are not killed, so that a leak has time to show.
LAST_LIFE = 0.5


@dataclass
class Mishap:
    """A time in which a runner may lose its jobs."""

    runner: str
    began: float
    ended: float = math.inf


def shuffled_for_ever(chance, things):
    """So that even a short run meets each."""
    while True:
        yield from chance.sample(things, len(things))


class Chaos:
    def __init__(self, trial, github, disks):
        """`disks` holds the disk of each process, the server's first."""
        self._trial, self._github, self._disks = trial, github, disks
        self._server, *self._runners = disks
        self._mishaps = []
        self.last_life_has_begun = False

    def mishaps_between(self, start, end, runner=None):
        mishaps = [each for each in self._mishaps if each.began <= end and each.ended >= start]
        return [each for each in mishaps if runner in (None, each.runner)]

    def kill_processes(self):
        trial, chance = self._trial, self._trial.chance("kills")
        victims = shuffled_for_ever(chance, [self._server, self._server, *self._runners])
        kills = 0
        while trial.progress < LAST_LIFE or kills < 4:
            trial.pause(chance.uniform(0, 2) * trial.pace)
            self._kill(next(victims), chance.choice([0, 0.5]) * trial.pace)
            kills += 1
        self.last_life_has_begun = True
        while trial.progress < 1:
            trial.pause(chance.uniform(0, 4) * trial.pace)
            self._kill(self._runners[-1], 0)

    def fill_disks(self):
        trial, chance = self._trial, self._trial.chance("disks")
        for count, process in enumerate(shuffled_for_ever(chance, list(self._disks))):
            if trial.progress >= 1 and count >= len(self._disks):
                return
            trial.pause(chance.uniform(0.5, 2.5) * trial.pace)
            disk = self._disks[process]
            with self._mishap(process, "full disk"):
                try:
                    for _ in range(round(chance.uniform(5, 15) * trial.pace)):
                        disk.fill()  # Again and again, as files are deleted.
                        trial.pause(0.2)
                finally:
                    disk.make_room()

    def upset_github(self):
        trial, chance, github = self._trial, self._trial.chance("github"), self._github
        luck = trial.chance("calls")
        faults = {
            # A call that takes effect over 2 seconds after its sender was killed is beyond what Paddock promises.
            "slow calls": {"delay": 0.4},
            "slow answers": {"delay": trial.pace, "after_effect": True},
            "502": {"refusal": bad_gateway()},
            "502 after the effect": {"refusal": bad_gateway(), "after_effect": True},
            "no answer after the effect": {"drop": True, "after_effect": True},
            "secondary limit": {"refusal": secondary_limit(math.ceil(trial.pace))},
        }
        for name in shuffled_for_ever(chance, [*faults, "spent quota"]):
            if trial.progress >= 1:
                return
            seconds = chance.uniform(1, 2) * trial.pace
            trial.note("GitHub's bad spell", name)
            if name in faults:
                fault = github.faults.add(when=lambda _: luck.random() < 0.4, times=FOREVER, **faults[name])
                trial.pause(seconds)
                fault.lift()
                trial.counts[f"calls that met: {name}"] += len(fault.hits)
            else:
                github.limits.exhaust(seconds)
                trial.pause(seconds)
            github.server.hang_up()  # Which also cuts fetches short.
            trial.pause(chance.uniform(0, 1) * trial.pace)

    @contextlib.contextmanager
    def _mishap(self, process, what):
        mishap = Mishap(process.folder.name, time.time())
        self._trial.note(f"{what}: {'server' if process is self._server else 'runner'}", mishap.runner)
        if process is not self._server:
            self._mishaps.append(mishap)
        yield
        mishap.ended = time.time()

    def _kill(self, process, seconds_down):
        with self._mishap(process, "kill"):
            process.kill()
            self._trial.pause(seconds_down)
            self._trial.wait_for(lambda: self._start(process), f"{process.folder.name} to start")

    def _start(self, process):
        """As its service would, tries again where a full disk keeps the server from starting."""
        try:
            process.start()
        except AssertionError:
            last_words = process.output.splitlines()[-1]
            assert (process.await_exit(), "disk" in last_words) == (2, True), last_words
            self._trial.note("start refused on a full disk")
            self._trial.pause(0.5)
            return False
        return True
