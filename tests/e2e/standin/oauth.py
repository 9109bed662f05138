"""A GitHub App's web flow, by which people sign in."""

import base64
import hashlib
import secrets
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

from .accounts import user_json
from .wire import Refusal, Request, Response

CLIENT_ID = "Iv23liStandIn"


@dataclass
class _Grant:
    login: str
    challenge: str
    redirect: str


def _challenge(verifier: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")


class OAuth:
    def __init__(self, api_prefix: str) -> None:
        self.secret = secrets.token_hex(20)
        self.person: str | None = None  # Who agrees on GitHub's page; with nobody, it is declined.
        self.tokens: dict[str, str] = {}
        self._grants: dict[str, _Grant] = {}
        self._routes = {
            ("GET", "/login/oauth/authorize"): self._authorize,
            ("POST", "/login/oauth/access_token"): self._exchange,
            ("GET", f"{api_prefix}/user"): self._user,
        }

    def answer(self, request: Request) -> Response | None:
        route = self._routes.get((request.method, request.path))
        return route(request) if route else None

    def _authorize(self, request: Request) -> Response:
        query = request.query
        if query.get("client_id") != CLIENT_ID or query.get("code_challenge_method", "S256") != "S256":
            raise Refusal(404, "Not Found")
        fields = {"error": "access_denied"}
        if self.person:
            fields = {"code": secrets.token_hex(10)}
            self._grants[fields["code"]] = _Grant(self.person, query.get("code_challenge", ""), query["redirect_uri"])
        location = f"{query['redirect_uri']}?{urlencode(fields | {'state': query.get('state', '')})}"
        return Response(302, headers={"Location": location})

    def _exchange(self, request: Request) -> Response:
        """As on GitHub, a refusal is a 200, and the answer is a form unless JSON is asked for."""
        form = dict(parse_qsl(request.body.decode()))
        grant = self._grants.pop(form.get("code", ""), None)
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, self.secret):
            why = "The client_id and/or client_secret passed are incorrect."
            fields = {"error": "incorrect_client_credentials", "error_description": why}
        elif (
            not grant
            or grant.challenge not in ("", _challenge(form.get("code_verifier", "")))
            or form.get("redirect_uri", grant.redirect) != grant.redirect
        ):
            fields = {"error": "bad_verification_code", "error_description": "The code passed is incorrect or expired."}
        else:
            fields = {"access_token": f"ghu_{secrets.token_hex(18)}", "token_type": "bearer", "scope": ""}
            self.tokens[fields["access_token"]] = grant.login
        return Response(200, fields if "json" in request.headers.get("accept", "") else urlencode(fields).encode())

    def _user(self, request: Request) -> Response:
        login = self.tokens.get(request.headers.get("authorization", "").partition(" ")[2])
        if not login:
            raise Refusal(401, "Bad credentials")
        return Response(200, user_json(login))
