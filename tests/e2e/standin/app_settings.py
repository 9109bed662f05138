"""What owners have set up on GitHub's pages: the App, its installation, workflows and required checks."""

import json
import re
import secrets
from urllib.parse import parse_qsl, urlencode

from .accounts import PERMISSIONS
from .wire import Json, Refusal, Request, Response

_NEW_APP = re.compile(r"(/organizations/(?P<organisation>[^/]+))?/settings/apps/new")
_MANIFEST_KEYS = {"name", "url", "hook_attributes", "redirect_url", "callback_urls", "setup_url", "description"} | {
    "public",
    "default_events",
    "default_permissions",
}
# GitHub refuses a manifest with an event that its permissions do not cover.
_EVENTS = {
    "issue_comment": "issues",
    "merge_group": "merge_queues",
    "pull_request": "pull_requests",
    "pull_request_review": "pull_requests",
    "push": "contents",
    "workflow_run": "actions",
}


class AppSettings:
    def __init__(self) -> None:
        self.permissions = dict(PERMISSIONS)
        self.events = list(_EVENTS)
        self.installed_on = ["acme"]
        self.suspended = False
        self.insecure_ssl = "0"
        self.disabled_workflows: set[str] = set()  # Paths.
        self.protected_checks: dict[str, int | None] = {}  # By name, the App that must post it.
        self.ruleset_checks: dict[str, int | None] = {}
        self.manifest: Json = {}
        self.organisation: str | None = None
        self.codes: set[str] = set()
        self.conversion: Json = {}  # The secrets that a code buys.

    def answer(self, request: Request) -> Response | None:
        """The page to which a browser posts a manifest, with its owner agreeing."""
        match = _NEW_APP.fullmatch(request.path)
        if not match or request.method != "POST":
            return None
        manifest = json.loads(dict(parse_qsl(request.body.decode()))["manifest"])
        permissions, events = manifest.get("default_permissions", {}), manifest.get("default_events", [])
        is_valid = manifest.keys() <= _MANIFEST_KEYS and "url" in manifest and "url" in manifest["hook_attributes"]
        if not is_valid or any(_EVENTS.get(event) not in permissions for event in events):
            raise Refusal(422, "Invalid GitHub App configuration")
        self.manifest, self.organisation = manifest, match["organisation"]
        self.permissions, self.events = permissions, events
        self.codes.add(code := secrets.token_hex(20))
        query = urlencode({"code": code, "state": request.query["state"]})
        return Response(302, headers={"Location": f"{manifest['redirect_url']}?{query}"})
