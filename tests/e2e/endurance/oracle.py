"""What must be true of a commit. It goes by GitHub's stand-in and the ledger alone, and asks Paddock nothing."""

import itertools
import time
from collections import Counter

from endurance.ledger import NEEDS

GIVEN_UP = "Its runner or card failed 3 times"


class Commit:
    """Its jobs on both hosts, as they are if each command is carried out once."""

    def __init__(self, stage, sha, label):
        self._stage, self.sha, self._label = stage, sha, label
        self.attempts = Counter()  # Of the jobs on Paddock's runners.
        self.states = {}
        self.run = None  # In GitHub Actions.
        self.reruns = Counter()
        self._asked_at = {}  # By job and attempt.
        self._unjudged = set()
        self._must_have_run = set()

    def __repr__(self):
        shown = "\n".join(f"{check}\n{check.text[-600:] if check.state == 'failure' else ''}" for check in self._shown)
        expected = f"attempts {dict(self.attempts)}, {self.states}, reruns {dict(self.reruns)}"
        return f"{self._label} at {self.sha}\nexpected: {expected}\nActions: {self.run}\n{shown}"

    @property
    def _shown(self):
        return self._stage.repo.shown_checks(self.sha).values()

    def expect_attempt(self, conclusions):
        """Each of these jobs runs once more, and is told to end so. One that is to be `cancelled` is told nothing."""
        for name, conclusion in conclusions.items():
            self.attempts[name] += 1
            self.states[name], self._asked_at[name, self.attempts[name]] = conclusion, time.time()
            self._unjudged.add(name)
            if conclusion != "cancelled":
                self._stage.ledger.order(self.sha, name, self.attempts[name], conclusion)

    def check_of(self, name):
        """Once it shows the attempt that is expected."""
        check = self._stage.repo.shown_checks(self.sha).get(name)
        attempt = int(check.summary.split()[1]) if check else 0
        assert attempt <= self.attempts[name], f"{name} has had an attempt that nobody asked for: {self}"
        return check if attempt == self.attempts[name] else None

    def is_running(self, name):
        return (name, self.attempts[name]) in self._stage.ledger.signatures(self.sha)

    def has_ended(self, name):
        return bool((check := self.check_of(name)) and check.completed)

    def await_reruns(self):
        def have_come():
            assert self.run.reruns <= self.reruns, f"a job in Actions ran again unasked: {self}"
            return self.run.reruns == self.reruns

        self._stage.trial.wait_for(have_come, lambda: f"the reruns in Actions of {self}")

    def await_end(self):
        wait_for = self._stage.trial.wait_for
        wait_for(lambda: all(map(self.has_ended, NEEDS)), lambda: f"the jobs of {self}")
        for name, needed in NEEDS.items():
            if name not in self._unjudged:
                continue
            self._unjudged.remove(name)
            if needed and self.states[needed] != "success":
                self.states[name] = "skipped"
            elif GIVEN_UP in self.check_of(name).summary:
                mishaps = self._stage.chaos.mishaps_between(self._asked_at[name, self.attempts[name]], time.time())
                assert len(mishaps) >= 2, f"{name} was given up without cause: {self}"  # A full disk can count twice.
                self._stage.trial.note("job given up after three losses")
                self.states[name] = "failure"
            else:
                self._must_have_run.add((name, self.attempts[name]))
        assert {name: self.check_of(name).state for name in NEEDS} == self.states, f"a check is untrue: {self}"
        wait_for(lambda: self._states_shown() == self._true_states(), lambda: f"the check Paddock of {self}")

    def audit(self):
        """At rest, when whatever would come late or twice has come."""
        assert self._states_shown() == self._true_states(), f"a check did not stay true: {self}"
        assert all(map(self.check_of, NEEDS)), f"a check went back to an earlier attempt: {self}"
        assert not self.run or self.run.reruns == self.reruns, f"a job in Actions ran again unasked: {self}"
        signatures = self._stage.ledger.signatures(self.sha)
        assert self._must_have_run <= signatures.keys(), f"a job has a result, but never ran: {self}"
        for (name, attempt), runs in signatures.items():
            assert attempt <= self.attempts[name], f"{name} has had an attempt that nobody asked for: {self}"
            for (_, runner), (repeated_at, _) in itertools.pairwise(runs):
                excuses = self._stage.chaos.mishaps_between(self._asked_at[name, attempt], repeated_at, runner)
                assert excuses, f"{name} ran twice: {runs} {self}"
        counts = self._stage.trial.counts
        counts["checks found true"] += len(self._shown)
        counts["jobs run on runners"] += sum(map(len, signatures.values()))
        counts["jobs repeated after a runner's mishap"] += sum(len(runs) - 1 for runs in signatures.values())
        counts["jobs rerun in Actions"] += self.reruns.total()

    def audit_as_overtaken(self):
        """The next commit came at once, so nobody can say how far this one got. Its jobs were told to fail."""
        states = set(self._states_shown().values())
        assert states <= {"failure", "cancelled", "skipped"}, f"a check is untrue, or never ended: {self}"
        self._stage.trial.counts["checks found true"] += len(self._shown)

    def _states_shown(self):
        return {check.name: check.state for check in self._shown}

    def _true_states(self):
        worst = next((state for state in ("failure", "cancelled") if state in self.states.values()), "success")
        return self.states | {"Paddock": worst}


def audit_answers(pull, outcomes):
    """`outcomes` holds the reaction that each command must end with."""
    for comment, outcome in outcomes.items():
        replies = [reply for reply in pull.replies if reply.topic.endswith(f" to {comment.id}")]
        assert comment.reactions - {"eyes"} == {outcome}, f"#{pull.number}: {comment} {replies}"
        reasons_to_reply = len(comment.reactions & {"eyes", "confused"})
        assert len(replies) >= min(reasons_to_reply, 1), f"#{pull.number}: {comment} has no reply"
    topics = [comment.topic for comment in pull.replies + pull.reports]
    assert len(set(topics)) == len(topics), f"#{pull.number} was told something twice: {topics}"
