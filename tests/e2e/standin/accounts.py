"""How users, their repositories and the App appear inside other objects."""

import zlib

from .description import shaped
from .wire import Json

APP_ID = 4242
INSTALLATION_ID = 77001
BOT = "paddock-ci[bot]"
PERMISSIONS = {
    **dict.fromkeys(["actions", "checks", "contents", "issues", "pull_requests", "statuses"], "write"),
    **dict.fromkeys(["members", "merge_queues", "metadata"], "read"),
}


def user_json(login: str | None) -> Json | None:
    if login is None:
        return None
    kind = "Bot" if login.endswith("[bot]") else "User"
    return shaped("simple-user", login=login, id=zlib.crc32(login.encode()), type=kind)


def repository_json(repository_id: int, full_name: str, fork: bool = False) -> Json:
    owner, name = full_name.split("/")
    fields = {"id": repository_id, "name": name, "full_name": full_name, "owner": user_json(owner), "fork": fork}
    return shaped("repository", default_branch="main", **fields)


def app_json() -> Json:
    return {
        "id": APP_ID,
        "node_id": "A_paddock",
        "slug": BOT.removesuffix("[bot]"),
        "name": "Paddock",
        "description": None,
        "owner": user_json("acme"),
        "external_url": "https://github.invalid/",
        "html_url": "https://github.invalid/",
        "created_at": "2020-01-01T00:00:00Z",
        "updated_at": "2020-01-01T00:00:00Z",
        "permissions": PERMISSIONS,
        "events": [],
    }
