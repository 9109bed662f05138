"""The endpoints that `paddock setup` and `paddock doctor` use."""

from . import calls
from .accounts import APP_ID, INSTALLATION_ID, app_json, user_json
from .clock import timestamp
from .description import shaped
from .endpoints import Context, Handler
from .wire import Json, Response, not_found


def _app(context: Context) -> Json:
    app = context.world.app
    owner = (user_json("acme") or {}) | {"type": "Organization"}
    page = f"{context.origin}/apps/{app_json()['slug']}"
    return app_json() | {"owner": owner, "html_url": page, "permissions": app.permissions, "events": app.events}


def get_app(context: Context) -> Response:
    return Response(200, _app(context))


def convert_manifest(context: Context) -> Response:
    app, code = context.world.app, context.call.parameters["code"]
    if code not in app.codes:
        raise not_found()
    app.codes.remove(code)
    return Response(201, _app(context) | app.conversion)


def get_webhook(context: Context) -> Response:
    if not (url := context.world.hooks.url):
        raise not_found()
    return Response(200, {"url": url, "content_type": "json", "insecure_ssl": context.world.app.insecure_ssl})


def list_installations(context: Context) -> Response:
    app = context.world.app
    fields = {"id": INSTALLATION_ID, "app_id": APP_ID, "permissions": context.auth.granted}
    fields["suspended_at"] = timestamp(0) if app.suspended else None
    accounts = [shaped("enterprise", **user_json(login) or {}) for login in app.installed_on]
    return context.page([shaped("installation", account=account, **fields) for account in accounts])


def list_repositories(context: Context) -> Response:
    return context.page([each.json() for each in context.world.repositories], "repositories")


def list_workflows(context: Context) -> Response:
    repo, disabled = context.repo, context.world.app.disabled_workflows
    paths = [path for path in repo.git.files[repo.head()] if path.startswith(".github/workflows/")]
    states = {path: "disabled_manually" if path in disabled else "active" for path in paths}
    return context.page([shaped("workflow", path=path, state=state) for path, state in states.items()], "workflows")


def get_branch(context: Context) -> Response:
    required = context.world.app.protected_checks
    checks = {"contexts": list(required), "checks": [{"context": name, "app_id": by} for name, by in required.items()]}
    fields = {"name": context.call.parameters["branch"], "protection": {"required_status_checks": checks}}
    return Response(200, shaped("branch-with-protection", protected=bool(required), **fields))


def list_rules(context: Context) -> Response:
    required = context.world.app.ruleset_checks
    checks = [{"context": name} | ({"integration_id": by} if by else {}) for name, by in required.items()]
    parameters = {"required_status_checks": checks, "strict_required_status_checks_policy": False}
    return context.page([{"type": "required_status_checks", "parameters": parameters}] if checks else [])


APP_HANDLERS: dict[str, Handler] = {
    "apps/get-authenticated": get_app,
    calls.CONVERT_MANIFEST: convert_manifest,
    "apps/get-webhook-config-for-app": get_webhook,
    "apps/list-installations": list_installations,
    calls.LIST_REPOSITORIES: list_repositories,
    "actions/list-repo-workflows": list_workflows,
    "repos/get-branch": get_branch,
    "repos/get-branch-rules": list_rules,
}
