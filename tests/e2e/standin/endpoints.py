"""The REST endpoints that the stand-in serves, each under its operationId."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar
from urllib.parse import quote, urlencode

from . import calls
from .accounts import APP_ID, BOT, INSTALLATION_ID, app_json, user_json
from .auth import Auth
from .calls import Call
from .checks import CheckRun
from .clock import timestamp
from .description import shaped
from .repository import Repository
from .wire import Json, Refusal, Response, not_found
from .world import World

Item = TypeVar("Item")


@dataclass
class Context:
    call: Call
    origin: str
    world: World
    auth: Auth
    addressed: Repository | None

    @property
    def repo(self) -> Repository:
        if not self.addressed:
            raise not_found()
        return self.addressed

    def find(self, parameter: str, items: dict[int, Item]) -> Item:
        text = self.call.parameters[parameter]
        if not text.isdigit() or int(text) not in items:
            raise not_found()
        return items[int(text)]

    def page_size(self) -> int:
        return min(int(self.call.query.get("per_page", 30)), 100)

    def link(self, relation: str, **changes: object) -> str:
        query = urlencode({**self.call.query, **changes})
        return f'<{self.origin}{quote(self.call.request.path)}?{query}>; rel="{relation}"'

    def page(self, items: list[Json], key: str | None = None) -> Response:
        size, number = self.page_size(), int(self.call.query.get("page", 1))
        last = -(-len(items) // size)
        links = [self.link("prev", page=number - 1)] if number > 1 else []
        links += [self.link("next", page=number + 1), self.link("last", page=last)] if number < last else []
        shown = items[(number - 1) * size : number * size]
        body = {"total_count": len(items), key: shown} if key else shown
        return Response(200, body, {"Link": ", ".join(links)} if links else {})


Handler = Callable[[Context], Response]


def create_token(context: Context) -> Response:
    context.find("installation_id", {INSTALLATION_ID: True})
    scope = context.call.body or {}
    token = context.auth.issue(scope.get("permissions"), scope.get("repository_ids"))
    permissions = token.permissions or context.auth.granted
    return Response(201, {"token": token.text, "expires_at": timestamp(token.expires), "permissions": permissions})


def revoke_token(context: Context) -> Response:
    context.auth.require_token(context.call.request.headers["authorization"]).revoked = True
    return Response(204)


def get_installation(context: Context) -> Response:
    # The description wants the account to be a user and an enterprise at once.
    account = shaped("enterprise", **context.repo.json()["owner"])
    fields = {"id": INSTALLATION_ID, "app_id": APP_ID, "account": account, "permissions": context.auth.granted}
    return Response(200, shaped("installation", app_slug=app_json()["slug"], **fields))


def get_repository(context: Context) -> Response:
    known = {name: value for name, value in context.repo.json().items() if value is not None}
    return Response(200, shaped("full-repository", **known | {"private": not context.repo.public}))


def list_deliveries(context: Context) -> Response:
    query = context.call.query
    deliveries = context.world.hooks.deliveries[::-1]
    if "cursor" in query:
        deliveries = [each for each in deliveries if each.id <= int(query["cursor"].removeprefix("v1_"))]
    if "status" in query:
        codes = range(400, 600) if query["status"] == "failure" else range(200, 400)
        deliveries = [each for each in deliveries if each.status_code in codes]
    size = context.page_size()
    headers = {"Link": context.link("next", cursor=f"v1_{deliveries[size].id}")} if len(deliveries) > size else {}
    return Response(200, [delivery.json() for delivery in deliveries[:size]], headers)


def redeliver(context: Context) -> Response:
    hooks = context.world.hooks
    hooks.send(context.find("delivery_id", {each.id: each for each in hooks.deliveries}).event, redelivery=True)
    return Response(202, {})


def get_pull(context: Context) -> Response:
    return Response(200, context.find("pull_number", context.repo.pulls).json())


def list_pulls(context: Context) -> Response:
    query, owner = context.call.query, context.repo.full_name.split("/")[0]
    pulls = [pull for pull in context.repo.pulls.values() if query.get("state", "open") in ("all", pull.state)]
    if "head" in query:
        pulls = [pull for pull in pulls if not pull.from_fork and query["head"] == f"{owner}:{pull.branch}"]
    pulls.sort(key=lambda pull: pull.updated_at if query.get("sort") == "updated" else pull.created_at, reverse=True)
    # In a list, the description has no null for a label's description or a deleted fork.
    listed = [pull.json("pull-request-simple") for pull in pulls if not pull.fork_deleted]
    return context.page(
        [each | {"labels": [label | {"description": ""} for label in each["labels"]]} for each in listed]
    )


def create_pull(context: Context) -> Response:
    asked, repo = context.call.body, context.repo
    if not {f"refs/heads/{asked['head']}", f"refs/heads/{asked['base']}"} <= repo.git.refs.keys():
        raise Refusal(422, "Validation Failed")
    if any(
        (pull.branch, pull.base, pull.state) == (asked["head"], asked["base"], "open") for pull in repo.pulls.values()
    ):
        refusal = Refusal(422, "Validation Failed")
        message = f"A pull request already exists for {asked['head']}."
        refusal.response.body["errors"] = [{"resource": "PullRequest", "code": "custom", "message": message}]
        raise refusal
    return Response(201, repo.open_pull_from(asked["head"], asked["base"], asked["title"], asked.get("body")).json())


def list_files(context: Context) -> Response:
    pull, repo = context.find("pull_number", context.repo.pulls), context.repo
    paths = sorted(repo.git.changes_between(repo.head(pull.base), pull.head))[:3000]
    return context.page([shaped("diff-entry", filename=path) for path in paths])


def list_branches(context: Context) -> Response:
    names = [ref.removeprefix("refs/heads/") for ref in context.repo.git.refs if ref.startswith("refs/heads/")]
    return context.page([shaped("short-branch", name=name) for name in sorted(names)])


def get_membership(context: Context) -> Response:
    named = context.call.parameters
    state = context.world.teams.get(f"{named['org']}/{named['team_slug']}", {}).get(named["username"])
    if not state:
        raise not_found()
    return Response(200, shaped("team-membership", state=state))


def remove_label(context: Context) -> Response:
    pull, name = context.find("issue_number", context.repo.pulls), context.call.parameters["name"]
    if name not in pull.label_names:
        raise Refusal(404, "Label does not exist")
    pull.unlabel(name, BOT)
    return Response(200, pull.labels)


def list_reviews(context: Context) -> Response:
    return context.page(context.find("pull_number", context.repo.pulls).reviews)


def get_permission(context: Context) -> Response:
    login, repo = context.call.parameters["username"], context.repo
    if login == "ghost" or repo.roles.get(login) == "none":
        raise Refusal(404, f"{login} is not a user")
    role = {"role_name": repo.roles.get(login, "read")}
    return Response(200, {"permission": repo.permission(login), "user": (user_json(login) or {}) | role, **role})


def get_content(context: Context) -> Response:
    call = context.call
    return Response(200, context.repo.contents_json(call.parameters["path"], call.query.get("ref", "main")))


def list_runs(context: Context) -> Response:
    sha = context.call.query.get("head_sha")
    runs = [run.listed_json() for run in reversed(context.repo.runs.values()) if sha in (None, run.head_sha)]
    return context.page(runs, "workflow_runs")


def list_jobs(context: Context) -> Response:
    run = context.find("run_id", context.repo.runs)
    return context.page(run.listed_jobs_json(context.call.query.get("filter") == "all"), "jobs")


def list_annotations(context: Context) -> Response:
    jobs = {job.id: job for run in context.repo.runs.values() for attempt in run.attempts for job in attempt}
    job = context.find("check_run_id", jobs)
    error = shaped("check-annotation", path=".github", annotation_level="failure", message=job.error)
    return Response(200, [error] if job.conclusion == "failure" else [])


def rerun_job(context: Context) -> Response:
    jobs = {job.id: (run, job) for run in context.repo.runs.values() for attempt in run.attempts for job in attempt}
    run, job = context.find("job_id", jobs)
    run.rerun_job(job)
    return Response(201, {})


def rerun_failed(context: Context) -> Response:
    context.find("run_id", context.repo.runs).rerun_failed()
    return Response(201, {})


def rerun_all(context: Context) -> Response:
    context.find("run_id", context.repo.runs).rerun_all()
    return Response(201, {})


def cancel_run(context: Context) -> Response:
    context.find("run_id", context.repo.runs).cancel()
    return Response(202, {})


def list_comments(context: Context) -> Response:
    since = datetime.fromisoformat(context.call.query.get("since", timestamp(0)))
    comments = context.find("issue_number", context.repo.pulls).comments
    return context.page([each.json() for each in comments if datetime.fromisoformat(each.updated_at) >= since])


def create_comment(context: Context) -> Response:
    body = context.call.body["body"]
    if len(body.encode()) > 262144:
        raise Refusal(422, "Validation Failed: Body is too long (maximum is 65536 characters)")
    return Response(201, context.find("issue_number", context.repo.pulls).comment(body, by=BOT).json())


def update_comment(context: Context) -> Response:
    comment = context.find("comment_id", context.repo.comments)
    comment.edit(context.call.body["body"])
    return Response(200, comment.json())


def create_reaction(context: Context) -> Response:
    comment, content = context.find("comment_id", context.repo.comments), context.call.body["content"]
    status = 200 if content in comment.reactions else 201
    comment.reactions |= {content}
    reaction_id = context.repo.id_of(f"reaction {comment.id} {content}")
    return Response(status, shaped("reaction", id=reaction_id, content=content, user=user_json(BOT)))


def create_check(context: Context) -> Response:
    check = CheckRun(context.repo, context.call.body)
    context.repo.checks[check.id] = check
    return Response(201, check.json())


def update_check(context: Context) -> Response:
    check = context.find("check_run_id", context.repo.checks)
    check.update(context.call.body)
    return Response(200, check.json())


def get_check(context: Context) -> Response:
    return Response(200, context.find("check_run_id", context.repo.checks).json())


def list_checks(context: Context) -> Response:
    query, sha = context.call.query, context.call.parameters["ref"]
    checks = context.repo.checks_on(sha, query.get("check_name"))
    if query.get("filter") != "all":
        checks = [check for check in checks if check in context.repo.shown_checks(sha).values()]
    if query.get("app_id", str(APP_ID)) != str(APP_ID):
        checks = []
    return context.page([check.json() for check in reversed(checks)], "check_runs")


HANDLERS: dict[str, Handler] = {
    calls.CREATE_TOKEN: create_token,
    calls.REVOKE_TOKEN: revoke_token,
    "apps/get-repo-installation": get_installation,
    "repos/get": get_repository,
    calls.LIST_DELIVERIES: list_deliveries,
    calls.REDELIVER: redeliver,
    calls.GET_PULL: get_pull,
    calls.LIST_PULLS: list_pulls,
    calls.CREATE_PULL: create_pull,
    "pulls/list-files": list_files,
    calls.LIST_REVIEWS: list_reviews,
    "repos/list-branches": list_branches,
    calls.GET_MEMBERSHIP: get_membership,
    "issues/remove-label": remove_label,
    calls.UPDATE_COMMENT: update_comment,
    calls.GET_PERMISSION: get_permission,
    calls.GET_CONTENT: get_content,
    calls.LIST_RUNS: list_runs,
    calls.LIST_JOBS: list_jobs,
    calls.LIST_ANNOTATIONS: list_annotations,
    calls.RERUN_JOB: rerun_job,
    calls.RERUN_FAILED: rerun_failed,
    calls.RERUN_ALL: rerun_all,
    calls.CANCEL: cancel_run,
    "issues/list-comments": list_comments,
    calls.CREATE_COMMENT: create_comment,
    calls.CREATE_REACTION: create_reaction,
    calls.CREATE_CHECK: create_check,
    calls.UPDATE_CHECK: update_check,
    "checks/get": get_check,
    "checks/list-for-ref": list_checks,
}
