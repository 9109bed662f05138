"""Clients of the API: a visitor, someone who has signed in, and the holder of a token."""

import contextlib
import json
from dataclasses import dataclass
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import quote, urlsplit

from standin import GitHub
from standin.webhooks import connect

from .paddock import Server


@dataclass
class Answer:
    status: int
    headers: dict[str, str]  # Names are in lower case.
    text: str

    @property
    def json(self) -> Any:
        return json.loads(self.text)


def fetch(url: str, method: str = "GET", headers: dict[str, str] | None = None, body: str | None = None) -> Answer:
    """Follows no redirect."""
    parts = urlsplit(url)
    if parts.hostname not in ("127.0.0.1", "localhost"):
        raise AssertionError(f"{url} is not on this machine")
    origin = f"{parts.scheme}://{parts.netloc}"
    with contextlib.closing(connect(origin, None)) as connection:
        connection.request(method, url.removeprefix(origin), body, headers or {})
        response = connection.getresponse()
        received = {name.lower(): value for name, value in response.getheaders()}
        return Answer(response.status, received, response.read().decode(errors="replace"))


class Client:
    """Keeps cookies, and sends what the dashboard's pages send."""

    def __init__(self, url: str, token: str = "") -> None:
        self.url = url
        self.cookies: dict[str, str] = {}
        self.headers = {"Authorization": f"Bearer {token}"} if token else {"Paddock-Request": "1"}

    def send(self, method: str, path: str, body: Any = None, **headers: str) -> Answer:
        """A path with no leading slash is below /api/v1."""
        sent = self.headers | ({"Content-Type": "application/json"} if body is not None else {})
        sent |= {name.replace("_", "-").title(): value for name, value in headers.items()}
        if self.cookies:
            sent["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        url = self.url + (path if path.startswith("/") else f"/api/v1/{path}")
        answer = fetch(url, method, sent, None if body is None else json.dumps(body))
        self.cookies |= {name: each.value for name, each in SimpleCookie(answer.headers.get("set-cookie", "")).items()}
        return answer

    def status(self, path: str) -> int:
        return self.send("GET", path).status

    def get(self, path: str) -> Any:
        answer = self.send("GET", path)
        if answer.status != 200:
            raise AssertionError(f"GET {path} gave {answer.status}: {answer.text}")
        return answer.json

    def post(self, path: str, **body: Any) -> Answer:
        return self.send("POST", path, body)

    def visit_github(self, github: GitHub, login: str | None, back_to: str = "/") -> str:
        """Begins to sign in, and gives the path that GitHub sends the browser back to."""
        github.oauth.person = login
        there = self.send("GET", f"/auth/login?next={quote(back_to, safe='')}").headers["location"]
        return fetch(there).headers["location"].removeprefix(self.url)


def sign_in(server: Server, github: GitHub, login: str) -> Client:
    """In a browser, set `github.oauth.person` and open /auth/login instead."""
    client = Client(server.url)
    answer = client.send("GET", client.visit_github(github, login))
    if answer.status != 302:
        raise AssertionError(f"{login} could not sign in: {answer.text}")
    return client
