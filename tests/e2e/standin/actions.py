"""A GitHub Actions run: its attempts and jobs, and when it refuses a rerun."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from .accounts import user_json
from .clock import timestamp
from .description import shaped
from .wire import Json, Refusal

if TYPE_CHECKING:
    from .pulls import Pull

Needs = dict[str, list[str]]

_RERUN_LIMIT = 50
_TOO_OLD = "Unable to retry this workflow run because it was created over a month ago"
_CANNOT_RETRY = "This workflow run cannot be retried"


@dataclass
class Job:
    id: int
    name: str
    attempt: int
    started_at: str
    status: str = "queued"
    conclusion: str | None = None
    completed_at: str | None = None
    copied: bool = False
    error: str = "Process completed with exit code 1."  # Its annotation, if it fails.


class Run:
    """`verdict` is the conclusion of a run that never got jobs: `action_required` or `startup_failure`."""

    def __init__(
        self,
        pull: "Pull",
        workflow: str,
        needs: Needs,
        event: str = "pull_request",
        branch: str | None = None,
        verdict: str | None = None,
        age_days: int = 0,
    ) -> None:
        self._pull, self._repo, self._world = pull, pull.repo, pull.repo.world
        self._needs, self._event, self._verdict, self._age_days = needs, event, verdict, age_days
        self._branch = branch or pull.branch
        self.id = self._world.new_id()
        self.workflow = workflow
        self.head_sha = pull.head
        self.attempts: list[list[Job]] = []
        self.reruns: Counter[str] = Counter()  # How often each job really ran again.
        self.reruns_end_as: str | None = None  # When set, every rerun ends at once, with this conclusion.
        self.cancelling = False
        self._started_at = self._updated_at = self._world.clock.tick()
        self._created_at = timestamp(self._world.clock.now() - age_days * 86400) if age_days else self._started_at
        self._stale_json: Json = {}
        self._stale_until = 0.0

    @property
    def attempt(self) -> int:
        return len(self.attempts)

    @property
    def jobs(self) -> list[Job]:
        return self.attempts[-1]

    @property
    def unfinished(self) -> list[str]:
        return [job.name for job in self.jobs if job.status != "completed"]

    def start(self, jobs: dict[str, str]) -> None:
        self.attempts.append([self._new_job(name, 1) for name in jobs])
        self._announce("requested", status="queued", conclusion=None)
        if jobs:
            self._begin_attempt()
        self.finish({name: state for name, state in jobs.items() if state != "in_progress"})

    def finish(self, conclusions: dict[str, str]) -> None:
        with self._world.lock:
            for job in self.jobs:
                if job.name in conclusions:
                    job.conclusion = conclusions[job.name]
                    job.completed_at = self._updated_at = self._world.clock.tick()
                    self._advance(job, "completed")
            if not self.unfinished:
                self.cancelling = False
                self._announce("completed")

    def finish_all(self, conclusion: str = "success") -> None:
        with self._world.lock:
            self.finish(dict.fromkeys(self.unfinished, conclusion))

    def rerun_job(self, job: Job) -> None:
        self._require_rerunnable(
            "The workflow run containing this job is already running", self._world.quirks.old_job_message
        )
        if job.attempt != self.attempt:
            raise Refusal(403, "Only jobs from the current attempt can be re-run")
        self._rerun([job.name])

    def rerun_failed(self) -> None:
        self._require_rerunnable()
        self._rerun(job.name for job in self.jobs if job.conclusion in self._world.quirks.counted_as_failed)

    def rerun_all(self) -> None:
        self._require_rerunnable()
        gate_yields = not self._pull.from_fork or self._world.quirks.rerun_bypasses_fork_approval
        if self._verdict == "action_required" and gate_yields:
            self._verdict = None
            self.jobs.append(self._new_job("unapproved code", self.attempt))
        self._rerun(job.name for job in self.jobs)

    def cancel(self) -> None:
        """Only asks: the jobs end when the test finishes them."""
        if not self.unfinished:
            raise Refusal(409, "Cannot cancel a workflow run that is completed.")
        self.cancelling = True

    def listed_json(self) -> Json:
        return self._stale_json if time.monotonic() < self._stale_until else self._json()

    def listed_jobs_json(self, every_attempt: bool) -> list[Json]:
        latest = [] if time.monotonic() < self._stale_until else self.jobs
        if every_attempt:
            return [self._job_json(job) for jobs in [*self.attempts[:-1], latest] for job in jobs]
        omit_copied = self._world.quirks.latest_omits_copied_jobs
        return [self._job_json(job) for job in latest if not (job.copied and omit_copied)]

    def _require_rerunnable(self, running: str = "This workflow is already running", too_old: str = _TOO_OLD) -> None:
        if self._age_days > 30:
            raise Refusal(403, too_old)
        if self.unfinished:
            raise Refusal(403, running)

    def _rerun(self, names: Iterable[str]) -> None:
        restarted = set(names)
        if not restarted:
            raise Refusal(403, _CANNOT_RETRY)
        if self.attempt > _RERUN_LIMIT:
            if self._world.quirks.refuses_past_rerun_limit:
                raise Refusal(403, "This workflow run has reached the limit of 50 re-runs")
            return
        while dependents := {name for name, needs in self._needs.items() if restarted & set(needs)} - restarted:
            restarted |= dependents
        with self._world.lock:
            self._start_next_attempt(restarted)

    def _start_next_attempt(self, restarted: set[str]) -> None:
        self._stale_json, self._stale_until = self._json(), time.monotonic() + self._world.quirks.reads_lag_seconds
        self._started_at = self._updated_at = self._world.clock.tick()
        self.attempts.append(
            [
                self._new_job(job.name, self.attempt + 1) if job.name in restarted else self._copy(job)
                for job in self.jobs
            ]
        )
        self.reruns.update(restarted)
        self._begin_attempt()
        if self.reruns_end_as:
            self.finish_all(self.reruns_end_as)

    def _new_job(self, name: str, attempt: int) -> Job:
        return Job(self._world.new_id(), name, attempt, self._world.clock.tick())

    def _copy(self, job: Job) -> Job:
        return replace(job, id=self._world.new_id(), attempt=job.attempt + 1, copied=True)

    def _begin_attempt(self) -> None:
        self._announce("in_progress")
        for job in self.jobs:
            if not job.copied:
                self._advance(job, "queued")
                self._advance(job, "in_progress")

    def _advance(self, job: Job, status: str) -> None:
        job.status = status
        self._repo.emit("workflow_job", self._pull.author, action=status, workflow_job=self._job_json(job))

    def _announce(self, action: str, **overrides: str | None) -> None:
        self._repo.emit("workflow_run", self._pull.author, action=action, workflow_run=self._json() | overrides)

    def _conclusion(self) -> str | None:
        if self.unfinished:
            return None
        conclusions = {job.conclusion for job in self.jobs}
        worst = next((each for each in ("failure", "timed_out", "cancelled") if each in conclusions), "success")
        return self._verdict or worst

    def _json(self) -> Json:
        return shaped(
            "workflow-run",
            id=self.id,
            workflow_id=self._repo.id_of(f"workflow {self.workflow}"),
            name=self.workflow,
            path=f".github/workflows/{self.workflow}.yml",
            event=self._event,
            status="in_progress" if self.unfinished else "completed",
            conclusion=self._conclusion(),
            run_number=list(self._repo.runs).index(self.id) + 1,
            run_attempt=self.attempt,
            created_at=self._created_at,
            updated_at=self._updated_at,
            run_started_at=self._started_at,
            head_sha=self.head_sha,
            head_branch=self._branch,
            actor=user_json(self._pull.author),
            repository=self._repo.json(),
            head_repository=self._pull.head_repository_json(),
            pull_requests=self._pull.mentions_json(self.head_sha),
        )

    def _job_json(self, job: Job) -> Json:
        return shaped(
            "job",
            id=job.id,
            run_id=self.id,
            run_attempt=job.attempt,
            workflow_name=self.workflow,
            head_sha=self.head_sha,
            head_branch=self._branch,
            name=job.name,
            status=job.status,
            conclusion=job.conclusion,
            created_at=job.started_at,
            started_at=job.started_at,
            completed_at=job.completed_at,
            steps=[{"name": f"Run {job.name}", "number": 1, "status": job.status, "conclusion": job.conclusion}],
        )

    def __repr__(self) -> str:
        return f"run {self.id} {self.workflow}, attempt {self.attempt}, reruns {dict(self.reruns)}"
