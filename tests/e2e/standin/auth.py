"""The App's JWT, its installation tokens, and people's own tokens."""

import base64
import json
import secrets
from dataclasses import dataclass

from .accounts import APP_ID, PERMISSIONS
from .clock import Clock
from .keys import AppKey
from .quirks import Quirks
from .wire import Refusal, not_found


@dataclass
class Token:
    text: str
    issued: float
    expires: float
    permissions: dict[str, str] | None  # None for all that the App has.
    repository_ids: list[int] | None  # None for all of the installation's.
    granted: dict[str, str]  # What the App had when it was made; a later grant does not reach it.
    revoked: bool = False

    def covers(self, repository_id: int) -> bool:
        return self.repository_ids is None or repository_id in self.repository_ids

    def allows(self, permission: str, level: str) -> bool:
        return (self.permissions or self.granted).get(permission) in (level, "write")

    @property
    def may_write(self) -> bool:
        return self.permissions is None or "write" in self.permissions.values()


def _decode(part: str) -> bytes:
    return base64.urlsafe_b64decode(part + "==")


def _basic_credentials(authorization: str) -> tuple[str, str]:
    user, _, password = base64.b64decode(authorization.partition("Basic ")[2]).decode().partition(":")
    return user, password


class Auth:
    def __init__(self, key: AppKey, clock: Clock, quirks: Quirks) -> None:
        self._key, self._clock, self._quirks = key, clock, quirks
        self.token_lifetime = 3600.0
        self.tokens: dict[str, Token] = {}
        self.granted = dict(PERMISSIONS)  # What the installation's owner has accepted.
        self._personal: dict[str, int] = {}

    def issue(self, permissions: dict[str, str] | None = None, repository_ids: list[int] | None = None) -> Token:
        if any(self.granted.get(name) not in (level, "write") for name, level in (permissions or {}).items()):
            raise Refusal(422, "The permissions requested are not granted to this installation.")
        text = f"ghs_{APP_ID}_" + ".".join(secrets.token_urlsafe(128) for _ in range(3))
        now = self._clock.now()
        self.tokens[text] = Token(text, now, now + self.token_lifetime, permissions, repository_ids, dict(self.granted))
        return self.tokens[text]

    def issue_personal(self, repository_id: int) -> str:
        """Lets git read one repository."""
        text = f"ghp_{secrets.token_hex(18)}"
        self._personal[text] = repository_id
        return text

    def revoke_all(self) -> None:
        for token in list(self.tokens.values()):
            token.expires = 0

    def require_jwt(self, authorization: str) -> None:
        scheme, _, jwt = authorization.partition(" ")
        try:
            header, payload, signature = jwt.split(".")
            claims = json.loads(_decode(payload))
            genuine = self._key.signed(f"{header}.{payload}".encode(), _decode(signature))
            genuine &= scheme.lower() == "bearer" and json.loads(_decode(header))["alg"] == "RS256"
        except (ValueError, KeyError):
            genuine = False
        if not genuine or str(claims.get("iss")) != str(APP_ID):
            raise Refusal(401, "A JSON web token could not be decoded")
        now, issued, expires = self._clock.now(), claims.get("iat"), claims.get("exp")
        if not isinstance(issued, int) or issued > now:
            raise Refusal(401, "'Issued at' claim ('iat') must be an Integer representing the time of the assertion")
        if not isinstance(expires, int) or expires <= now:
            raise Refusal(401, "'Expiration time' claim ('exp') must be a numeric value representing the future time")
        if expires > now + 600:
            raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")

    def require_token(self, authorization: str) -> Token:
        scheme, _, text = authorization.partition(" ")
        return self._live(text if scheme.lower() in ("bearer", "token") else "")

    def require_git_password(self, authorization: str, repository_id: int | None) -> None:
        """A repository that does not exist, and one that the password does not cover, look the same."""
        user, password = _basic_credentials(authorization)
        if password in self._personal:
            covered = self._personal[password] == repository_id
        else:
            challenge = {"WWW-Authenticate": 'Basic realm="GitHub"'}
            token = self._live(password if user == "x-access-token" else "", challenge)
            covered = repository_id is not None and token.covers(repository_id)
        if not covered:
            raise not_found()

    def git_token(self, authorization: str) -> Token | None:
        return self.tokens.get(_basic_credentials(authorization)[1])

    def _live(self, text: str, challenge: dict[str, str] | None = None) -> Token:
        token = self.tokens.get(text)
        now = self._clock.now()
        if not token or token.revoked or not token.issued + self._quirks.fresh_token_seconds <= now < token.expires:
            raise Refusal(401, "Bad credentials", challenge)
        return token
