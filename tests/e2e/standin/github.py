"""The stand-in's front door: takes each request through faults, authentication and limits to its endpoint."""

import hashlib
import json
import re
import time
import traceback
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote, urlencode

from .app_endpoints import APP_HANDLERS
from .auth import Auth
from .calls import CONVERT_MANIFEST, CREATE_PULL, GET_MEMBERSHIP, REVOKE_TOKEN, Call
from .description import operation
from .endpoints import HANDLERS, Context
from .faults import Faults
from .keys import AppKey, Certificate
from .limits import Limits
from .oauth import OAuth
from .repository import Repository
from .wire import HttpServer, Refusal, Request, Response, not_found
from .world import World

_GIT_PATH = re.compile(r"/(?P<name>[^/]+/[^/]+?)(\.git)?/(?P<service>info/refs|git-upload-pack|git-receive-pack)")
_HANDLERS = HANDLERS | APP_HANDLERS
_API_VERSION = "2022-11-28"
_NEEDS = {CREATE_PULL: ("pull_requests", "write"), GET_MEMBERSHIP: ("members", "read")}


def _addressed_name(call: Call) -> str:
    return f"{call.parameters.get('owner')}/{call.parameters.get('repo')}"


class GitHub:
    """With `validate`, whatever departs from GitHub's OpenAPI description, in either direction, is a violation."""

    def __init__(
        self, folder: Path, key: AppKey, tls: Certificate | None = None, api_prefix: str = "", validate: bool = True
    ) -> None:
        self._folder, self._api_prefix, self._validate = folder, api_prefix, validate
        self.key, self.certificate = key, tls
        self._world = World()
        self.clock, self.quirks, self.hooks = self._world.clock, self._world.quirks, self._world.hooks
        self.teams = self._world.teams
        self.auth = Auth(key, self.clock, self.quirks)
        self.oauth = OAuth(api_prefix)
        self.limits = Limits(self.clock, self.quirks)
        self.faults = Faults()
        self.latency = 0.0  # From a request's arrival to its reply; the stand-in's own work falls within it.
        self.repositories, self.app = self._world.repositories, self._world.app
        self.app.conversion = {"pem": key.file.read_text(), "webhook_secret": self.hooks.secret}
        self.app.conversion |= {"client_id": "Iv23liStandIn", "client_secret": "the client's secret"}
        self.log: list[Call] = []
        self.violations: list[str] = []
        self._operations = [operation(operation_id) for operation_id in _HANDLERS]
        self.server = HttpServer(self._answer, tls.server_context() if tls else None)
        # Not every TLS library matches an IP address against a certificate.
        self.git_url = f"https://localhost:{self.server.port}" if tls else f"http://127.0.0.1:{self.server.port}"
        self.api_url = self.git_url + api_prefix

    def create_repository(self, full_name: str, public: bool = False) -> Repository:
        """Git can fetch a public one without a password."""
        self.repositories.append(Repository(self._world, self._folder, full_name, public))
        return self.repositories[-1]

    def calls(self, *operations: str) -> list[Call]:
        """Less those that write a report, which come in their own time."""
        return [call for call in self.log if call.operation in operations and not call.writes_report]

    def close(self) -> None:
        self.hooks.close()
        self.server.close()
        self.faults.lift_all()

    def _answer(self, request: Request) -> bytes | None:
        try:
            if page := self.app.answer(request):
                return page.serialise()
            if match := _GIT_PATH.fullmatch(request.path):
                return self._serve_git(request, match["name"], match["service"]).serialise()
            if response := self.oauth.answer(request):
                return response.serialise()
            return self._serve_api(self._route(request))
        except Refusal as refusal:
            return refusal.response.serialise()
        except Exception:
            self.violations.append(f"the stand-in failed on {request.method} {request.path}: {traceback.format_exc()}")
            return None

    def _named(self, full_name: str) -> Repository | None:
        return next((each for each in self.repositories if full_name in (each.full_name, *each.former_names)), None)

    def _serve_git(self, request: Request, full_name: str, service_path: str) -> Response:
        repository, authorization = self._named(full_name), request.headers.get("authorization", "")
        is_push = "git-receive-pack" in (service_path, request.query.get("service"))
        if is_push or not (repository and repository.public):
            self.auth.require_git_password(authorization, repository.id if repository else None)
        if not repository:
            raise not_found()
        repository.git_requests.append(request)
        if not is_push:
            return repository.git.serve(request, service_path)
        token = self.auth.git_token(authorization)
        if not (token and token.allows("contents", "write")):
            raise Refusal(403, "Write access to repository not granted.")
        return repository.receive_push(request, service_path, token.allows("workflows", "write"))

    def _route(self, request: Request) -> Call:
        path = request.path.removeprefix(self._api_prefix) if request.path.startswith(self._api_prefix) else ""
        for repository in self.repositories:
            path = path.replace(f"/repositories/{repository.id}/", f"/repos/{repository.full_name}/", 1)
        for each in self._operations:
            if each.method == request.method and (match := each.pattern.fullmatch(path)):
                call = Call(each.id, request, match.groupdict(), json.loads(request.body) if request.body else None)
                self.log.append(call)
                return call
        self.violations.append(f"{request.method} {request.path} is not an endpoint of the stand-in")
        raise not_found()

    def _serve_api(self, call: Call) -> bytes | None:
        if self._validate:
            self._report(call, "request", operation(call.operation).request_problems(call.query, call.body))
        fault = self.faults.take(call)
        response = None
        if fault:
            fault.stall(effect_done=False)
        if not (fault and fault.prevents_effect):
            response = self._carry_out(call)
        if fault:
            fault.stall(effect_done=True)
            response = fault.refusal.response if fault.refusal else None if fault.drop else response
        reply = self._finish(call, response) if response else None
        time.sleep(max(0.0, call.arrived + self.latency - time.monotonic()))
        call.answered = time.monotonic()
        return reply

    def _carry_out(self, call: Call) -> Response:
        try:
            with self._world.lock:
                self._admit(call)
                response = self._dispatch(call)
        except Refusal as refusal:
            response = refusal.response
        if self._validate:
            self._report(call, "reply", operation(call.operation).reply_problems(response))
        return response

    def _admit(self, call: Call) -> None:
        headers = call.request.headers
        if "user-agent" not in headers:
            raise Refusal(403, "Request forbidden by administrative rules. Please send a User-Agent header.")
        if headers.get("x-github-api-version", _API_VERSION) != _API_VERSION:
            raise Refusal(400, "Unsupported 'X-GitHub-Api-Version'")
        if call.operation == CONVERT_MANIFEST:
            return
        if call.needs_jwt:
            self.auth.require_jwt(headers.get("authorization", ""))
            return
        token = self.auth.require_token(headers.get("authorization", ""))
        if call.operation == REVOKE_TOKEN:
            return
        self.limits.admit(call)
        if (repository := self._named(_addressed_name(call))) and not token.covers(repository.id):
            raise not_found()
        lacks_permission = call.operation in _NEEDS and not token.allows(*_NEEDS[call.operation])
        if lacks_permission or (call.request.method != "GET" and not token.may_write):
            raise Refusal(403, "Resource not accessible by integration")

    def _dispatch(self, call: Call) -> Response:
        name = _addressed_name(call)
        repository = self._named(name)
        if repository and name != repository.full_name:
            path = call.request.path.replace(f"/repos/{name}/", f"/repositories/{repository.id}/", 1)
            location = f"{self.git_url}{quote(path)}?{urlencode(call.query)}".removesuffix("?")
            raise Refusal(301 if call.request.method == "GET" else 307, "Moved Permanently", {"Location": location})
        return _HANDLERS[call.operation](Context(call, self.git_url, self._world, self.auth, repository))

    def _finish(self, call: Call, response: Response) -> bytes:
        status, headers = response.status, dict(response.headers)
        body = b"" if status == 204 else json.dumps(response.body, ensure_ascii=False).encode()
        if call.request.method == "GET" and status == 200:
            # As on GitHub, an ETag holds for one token only.
            headers["ETag"] = f'W/"{hashlib.sha1(body + call.request.headers["authorization"].encode()).hexdigest()}"'
            if headers["ETag"] == call.request.headers.get("if-none-match"):
                status, body, headers = 304, b"", {"ETag": headers["ETag"]}
        if not call.operation.startswith("apps/"):
            with self._world.lock:
                if status == 304:
                    self.limits.refund()
                headers |= self.limits.headers()
        headers["Content-Type"] = "application/json; charset=utf-8"
        headers["Date"] = formatdate(self.clock.now(), usegmt=True)
        call.status = status
        return Response(status, body, headers).serialise()

    def _report(self, call: Call, direction: str, problems: list[str]) -> None:
        self.violations += [f"{call.operation}, {direction}: {problem}" for problem in problems]
