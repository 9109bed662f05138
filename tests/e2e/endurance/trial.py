"""What the threads of one endurance run share: its seed, its clock and its diary."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor


class Abandoned(Exception):
    """Another thread has failed."""


class Trial:
    def __init__(self, seed, seconds):
        self.seed, self.seconds = seed, seconds
        self.counts = Counter()
        self.diary = []
        # Pauses and faults grow with the run, so that a long one mostly waits and meets longer backoffs.
        self.pace = min(max(seconds / 60, 1), 8)
        self._began = time.monotonic()
        self._failed = threading.Event()
        self._lock = threading.Lock()

    @property
    def progress(self):
        """From 0 to 1, and beyond while what was begun comes to its end."""
        return (time.monotonic() - self._began) / self.seconds

    def chance(self, purpose):
        """Each purpose has numbers of its own, so the order in which threads run does not change what they choose."""
        return random.Random(f"{self.seed} {purpose}")

    def note(self, what, detail=""):
        with self._lock:
            self.counts[what] += 1
            self.diary.append(f"{time.strftime('%T', time.gmtime())} {what} {detail}")

    def pause(self, seconds):
        if self._failed.wait(seconds):
            raise Abandoned

    def wait_for(self, probe, what):
        """Longer than a retry can be put off by the faults of this run."""
        deadline = time.monotonic() + 90 + 30 * self.pace
        while not (value := probe()):
            assert time.monotonic() < deadline, f"waited in vain for {what() if callable(what) else what}"
            self.pause(0.05 * self.pace)
        return value

    def run_together(self, *tasks):
        def run(task):
            try:
                task()
            except Abandoned:
                pass
            except BaseException:
                self._failed.set()
                raise

        with ThreadPoolExecutor(len(tasks)) as pool:
            try:
                for future in [pool.submit(run, task) for task in tasks]:
                    future.result()
            except BaseException:  # Such as the test's timeout.
                self._failed.set()
                raise
