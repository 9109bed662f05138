"""What people do. Each waits for what GitHub shows before the next step, so that every command has one right effect."""

import itertools
from dataclasses import dataclass, field

from endurance.chaos import Chaos
from endurance.ledger import NEEDS, Ledger
from endurance.oracle import GIVEN_UP, Commit, audit_answers
from endurance.trial import Trial
from standin import Repository

ACTIONS_JOBS = ["cpu", "gpu", "docs"]


@dataclass
class Stage:
    trial: Trial
    repo: Repository
    ledger: Ledger
    chaos: Chaos
    audits: list = field(default_factory=list)  # To be called at rest.


class Story:
    def __init__(self, stage, name):
        self.stage, self.trial, self.name = stage, stage.trial, name
        self.chance = stage.trial.chance(name)
        self.head = None

    def think(self):
        self.trial.pause(self.chance.uniform(0, 2) * (self.trial.pace - 0.9))

    def conclusions(self, names):
        return {name: self.chance.choice(["success", "success", "failure"]) for name in names}

    def follow(self, sha):
        self.trial.note("commit", f"{self.name} {sha}")
        self.head = Commit(self.stage, sha, self.name)
        self.head.expect_attempt(self.conclusions(NEEDS))
        self.stage.audits.append(self.head.audit)


def push_to_main(stage):
    story = Story(stage, "main")
    for number in itertools.takewhile(lambda _: stage.trial.progress < 1, itertools.count()):
        story.follow(stage.repo.push({"version": str(number)}))
        story.head.await_end()
        for _ in range(4):
            story.think()


def open_pulls(stage, lane):
    for number in itertools.count():
        PullStory(stage, f"author-{lane}-{number}").tell()
        if stage.trial.progress >= 1:
            return


class PullStory(Story):
    def __init__(self, stage, name):
        super().__init__(stage, name)
        stage.repo.roles[name] = "write"
        self.pull = stage.repo.open_pull(name)
        self.outcomes = {}
        self.trial.note("pull request", f"{name} #{self.pull.number}")
        stage.audits.append(lambda: audit_answers(self.pull, self.outcomes))

    def tell(self):
        self.follow_head()
        commands = [self.rerun_named, self.rerun_failed, self.cancel, self.rerun_behind_a_sibling]
        others = [self.mistype, self.push, self.push_twice, self.push_over_a_running_job]
        for step in [self.chance.choice(commands), *self.chance.choices(commands * 3 + others, k=7)]:
            self.think()
            step()
            if self.trial.progress >= 1:
                break
        if self.chance.random() < 0.8:
            self.pull.close()

    def follow_head(self):
        self.follow(self.pull.head)
        self.head.run = self.pull.add_run("CI", self.conclusions(ACTIONS_JOBS))
        self.head.await_end()

    def say(self, body, outcome="rocket"):
        comment = self.pull.comment(body)
        self.outcomes[comment] = outcome
        self.trial.note("command", f"{self.name} {body}")
        return comment

    def await_answer(self, comment):
        self.trial.wait_for(lambda: comment.reactions - {"eyes"}, lambda: f"an answer to {comment} on {self.head}")
        assert self.outcomes[comment] in comment.reactions, (
            f"{comment} was answered with {comment.answer!r} on {self.head}"
        )

    def rerun(self, body, names):
        own = [name for name, needed in NEEDS.items() if name in names or needed in names]
        self.head.expect_attempt(self.conclusions(own))
        self.head.reruns.update(name for name in names if name in ACTIONS_JOBS)
        # Ending at once, the run would accept a repeated call and so expose it.
        self.head.run.reruns_end_as = self.chance.choice(["success", "failure"])
        self.await_answer(self.say(body, "rocket" if names else "confused"))
        self.head.await_reruns()
        self.head.await_end()

    def rerun_named(self):
        own = [name for name, state in self.head.states.items() if state != "skipped"]
        names = self.chance.sample(own + ACTIONS_JOBS, self.chance.randint(1, 3))
        self.rerun(f"/re-run {', '.join(names)}", names)

    def rerun_failed(self):
        states = self.head.states | {job.name: job.conclusion for job in self.head.run.jobs}
        failed = [name for name, state in states.items() if state in ("failure", "cancelled")]
        self.rerun(self.chance.choice(["/re-run", "/re-run all-failed"]), failed)

    def mistype(self):
        self.rerun("/re-run nonsense", [])

    def start_endless(self, names):
        """Of `lint` on a runner, and `docs` in Actions."""
        head = self.head
        head.run.reruns_end_as = None
        head.reruns.update({"docs"} & set(names))
        head.expect_attempt(dict.fromkeys({"lint"} & set(names), "cancelled"))
        self.await_answer(self.say(f"/re-run {', '.join(names)}"))
        head.await_reruns()
        self.trial.wait_for(lambda: head.is_running("lint") or head.has_ended("lint"), lambda: f"lint of {head}")

    def cancel(self):
        head, names = self.head, self.chance.choice([["lint"], ["docs"], ["lint", "docs"]])
        self.start_endless(names)
        comment = self.say(self.chance.choice(["/cancel", f"/cancel {', '.join(names)}"]))
        if "docs" in names:
            self.trial.wait_for(lambda: head.run.cancelling, lambda: f"{comment} to reach Actions on {head}")
            head.run.finish_all("cancelled")
        head.await_end()
        if names == ["lint"] and GIVEN_UP in head.check_of("lint").summary:
            self.outcomes[comment] = "confused"
        self.await_answer(comment)

    def rerun_behind_a_sibling(self):
        run = self.head.run
        self.start_endless(["docs"])
        comment = self.say("/re-run gpu")
        self.trial.wait_for(lambda: comment.reactions, lambda: f"{comment} to be put off on {self.head}")
        assert not run.cancelling, f"a run was cancelled unasked: {self.head}"
        self.head.reruns["gpu"] += 1
        run.reruns_end_as = "failure"
        run.finish_all()
        self.await_answer(comment)
        self.head.await_reruns()

    def push(self):
        self.pull.push()
        self.follow_head()

    def push_twice(self):
        overtaken = Commit(self.stage, self.pull.push(), self.name)
        overtaken.expect_attempt(dict.fromkeys(NEEDS, "failure"))
        self.stage.audits.append(overtaken.audit_as_overtaken)
        self.trial.note("commit", f"{self.name} {overtaken.sha}")
        self.trial.pause(self.chance.uniform(0, 0.5))
        self.push()

    def push_over_a_running_job(self):
        old = self.head
        self.start_endless(["lint"])
        self.push()
        old.await_end()
