"""A comment on a pull request, and what the bot made of it."""

import re
from typing import TYPE_CHECKING, Any

from .accounts import BOT, app_json, user_json
from .description import shaped
from .wire import Json

if TYPE_CHECKING:
    from .pulls import Pull


class Comment:
    def __init__(self, pull: "Pull", author: str, body: str) -> None:
        self.pull, self.author, self.body = pull, author, body
        self._world = pull.repo.world
        self.id = self._world.new_id()
        self.created_at = self.updated_at = self._world.clock.tick()
        self.reactions: frozenset[str] = frozenset()

    @property
    def replies(self) -> list["Comment"]:
        """The bot's comments since this one."""
        return [reply for reply in self.pull.replies if reply.id > self.id]

    @property
    def answer(self) -> str:
        """What a reader sees of those replies."""
        return "\n".join(re.sub(r"<!--.*?-->", "", reply.body, flags=re.DOTALL) for reply in self.replies)

    @property
    def topic(self) -> str:
        """What the bot's hidden marker says that it is about."""
        match = re.match(r"<!-- paddock: (.*?) -->", self.body)
        return match[1] if match else ""

    def delete(self) -> None:
        with self._world.lock:
            self.pull.comments.remove(self)
            del self.pull.repo.comments[self.id]
            self.announce("deleted")

    def edit(self, body: str) -> None:
        with self._world.lock:
            changes = {"body": {"from": self.body}}
            self.body, self.updated_at = body, self._world.clock.tick()
            self.announce("edited", changes=changes)

    def announce(self, action: str, **details: Any) -> None:
        issue = self.pull.issue_json()
        self.pull.repo.emit("issue_comment", self.author, action=action, issue=issue, comment=self.json(), **details)

    def json(self) -> Json:
        return shaped(
            "issue-comment",
            id=self.id,
            html_url=f"https://github.invalid/{self.pull.repo.full_name}/pull/{self.pull.number}#issuecomment-{self.id}",
            body=self.body,
            user=user_json(self.author),
            author_association=self.pull.repo.association(self.author),
            created_at=self.created_at,
            updated_at=self.updated_at,
            performed_via_github_app=app_json() if self.author == BOT else None,
        )

    def __repr__(self) -> str:
        return f"{self.author}: {self.body!r} {sorted(self.reactions)}"
