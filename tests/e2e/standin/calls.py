"""The log of API requests."""

from dataclasses import dataclass
from typing import Any

from .wire import Request

RERUN_JOB = "actions/re-run-job-for-workflow-run"
RERUN_FAILED = "actions/re-run-workflow-failed-jobs"
RERUN_ALL = "actions/re-run-workflow"
RERUNS = (RERUN_JOB, RERUN_FAILED, RERUN_ALL)
CANCEL = "actions/cancel-workflow-run"
LIST_RUNS = "actions/list-workflow-runs-for-repo"
LIST_JOBS = "actions/list-jobs-for-workflow-run"
LIST_ANNOTATIONS = "checks/list-annotations"
GET_PULL = "pulls/get"
GET_CONTENT = "repos/get-content"
GET_PERMISSION = "repos/get-collaborator-permission-level"
CREATE_COMMENT = "issues/create-comment"
UPDATE_COMMENT = "issues/update-comment"
LIST_PULLS = "pulls/list"
CREATE_PULL = "pulls/create"
LIST_REVIEWS = "pulls/list-reviews"
GET_MEMBERSHIP = "teams/get-membership-for-user-in-org"
CREATE_REACTION = "reactions/create-for-issue-comment"
CREATE_CHECK = "checks/create"
UPDATE_CHECK = "checks/update"
CREATE_TOKEN = "apps/create-installation-access-token"
REVOKE_TOKEN = "apps/revoke-installation-access-token"
CONVERT_MANIFEST = "apps/create-from-manifest"
LIST_REPOSITORIES = "apps/list-repos-accessible-to-installation"
LIST_DELIVERIES = "apps/list-webhook-deliveries"
REDELIVER = "apps/redeliver-webhook-delivery"


@dataclass
class Call:
    operation: str  # The operationId in GitHub's description.
    request: Request
    parameters: dict[str, str]  # From the path.
    body: Any
    status: int | None = None  # None until answered, and for a dropped connection.
    answered: float | None = None  # On time.monotonic().

    @property
    def arrived(self) -> float:
        return self.request.arrived

    @property
    def needs_jwt(self) -> bool:
        return self.operation.startswith("apps/") and self.operation not in (REVOKE_TOKEN, LIST_REPOSITORIES)

    @property
    def writes_report(self) -> bool:
        return isinstance(self.body, dict) and str(self.body.get("body")).startswith("<!-- paddock: report -->")

    @property
    def query(self) -> dict[str, str]:
        return self.request.query

    def __repr__(self) -> str:
        query = "&".join(f"{name}={value}" for name, value in self.query.items())
        return f"{self.request.method} {self.request.path}{'?' if query else ''}{query} -> {self.status}"
