"""A repository: its branches, people, pull requests, runs and checks."""

import base64
import hashlib
import posixpath
from pathlib import Path
from typing import Any

from .accounts import BOT, repository_json, user_json
from .actions import Run
from .checks import CheckRun
from .comments import Comment
from .description import shaped
from .git import Changes, GitStore
from .pulls import Pull
from .wire import Json, Request, Response, not_found
from .world import World

_NO_COMMIT = "0" * 40
_PERMISSION_OF_ROLE = {"maintain": "write", "triage": "read"}


def _refused_push(ref: str, reason: str) -> bytes:
    def packet(data: bytes) -> bytes:
        return b"%04x%s" % (len(data) + 4, data)

    report = packet(b"unpack ok\n") + packet(f"ng {ref} {reason}\n".encode()) + b"0000"
    return packet(b"\x01" + report) + b"0000"


class Repository:
    def __init__(self, world: World, folder: Path, full_name: str, public: bool) -> None:
        self.world = world
        self.id = world.new_id()
        self.full_name = full_name
        self.public = public
        self.git_requests: list[Request] = []  # Those that were served.
        self.former_names: list[str] = []
        self.roles: dict[str, str] = {}  # Everyone else has `read`, as on any public repository.
        self.contributors: set[str] = set()
        self.pulls: dict[int, Pull] = {}
        self.comments: dict[int, Comment] = {}
        self.runs: dict[int, Run] = {}
        self.checks: dict[int, CheckRun] = {}
        self._ids: dict[str, int] = {}
        self.git = GitStore(folder / f"{self.id}.git")
        self.git.commit("refs/heads/main", None, {"README.md": "A tensor library.\n"}, world.clock.now())

    def id_of(self, thing: str) -> int:
        """A lasting id for something that has only a name here: a workflow, a fork, a check suite."""
        return self._ids.setdefault(thing, self.world.new_id())

    def head(self, branch: str = "main") -> str:
        return self.git.refs[f"refs/heads/{branch}"]

    def permission(self, login: str) -> str:
        role = self.roles.get(login, "read")
        return _PERMISSION_OF_ROLE.get(role, role)

    def association(self, login: str | None) -> str:
        # Writers show as CONTRIBUTOR, as private members do, so that nothing can lean on this field for access.
        return "CONTRIBUTOR" if login in self.roles or login in self.contributors else "NONE"

    def push(self, changes: Changes, branch: str = "main", by: str = "admin") -> str:
        """Commits to a branch; a new branch starts from main."""
        with self.world.lock:
            ref = f"refs/heads/{branch}"
            before = self.git.refs.get(ref)
            after = self.git.commit(ref, before or self.head(), changes, self.world.clock.now())
            self.announce_push(ref, before, after, by)
            return after

    def tag(self, name: str, by: str = "admin") -> str:
        """Points a tag, new or not, at the tip of main."""
        with self.world.lock:
            ref = f"refs/tags/{name}"
            before = self.git.refs.get(ref)
            self.git.point(ref, self.head())
            self.announce_push(ref, before, self.head(), by)
            return self.head()

    def delete_branch(self, branch: str, by: str = "admin") -> None:
        with self.world.lock:
            before = self.head(branch)
            self.git.delete(f"refs/heads/{branch}")
            self.announce_push(f"refs/heads/{branch}", before, None, by)

    def open_pull(
        self,
        author: str,
        changes: Changes | None = None,
        base: str = "main",
        branched_from: str | None = None,
        same_head_as: Pull | None = None,
        body: str | None = None,
    ) -> Pull:
        """An author without write access opens it from a fork."""
        with self.world.lock:
            number = len(self.pulls) + 1
            pull = self.pulls[number] = Pull(self, number, author, base)
            pull.body = body
            if same_head_as:
                pull.move_head(same_head_as.head)
            else:
                pull.commit(branched_from or self.head(base), changes or {f"change-{number}.txt": "new\n"})
            pull.announce("opened")
            return pull

    def open_pull_from(self, branch: str, base: str, title: str, body: str | None) -> Pull:
        """As the App does."""
        number = len(self.pulls) + 1
        pull = self.pulls[number] = Pull(self, number, BOT, base)
        pull.from_fork, pull.branch, pull.head, pull.title, pull.body = False, branch, self.head(branch), title, body
        self.git.point(f"refs/pull/{number}/head", pull.head)
        pull.announce("opened")
        return pull

    def receive_push(self, request: Request, service_path: str, may_change_workflows: bool) -> Response:
        with self.world.lock:
            response = self.git.serve(request, service_path)
            for ref, before in self.git.take_in_pushes().items():
                after = self.git.refs[ref]
                changed = self.git.paths_changed_by(after)
                workflow = next((path for path in changed if path.startswith(".github/workflows/")), None)
                if workflow and not may_change_workflows:
                    self.git.point(ref, before) if before else self.git.delete(ref)
                    reason = f"refusing to allow a GitHub App to create or update workflow `{workflow}`"
                    return Response(
                        200, _refused_push(ref, f"{reason} without `workflows` permission"), response.headers
                    )
                self.announce_push(ref, before, after, BOT)
            return response

    def rename(self, name: str) -> None:
        with self.world.lock:
            owner, old_name = self.full_name.split("/")
            self.former_names.append(self.full_name)
            self.full_name = f"{owner}/{name}"
            self.emit("repository", "admin", action="renamed", changes={"repository": {"name": {"from": old_name}}})

    def checks_on(self, sha: str, name: str | None = None) -> list[CheckRun]:
        """Oldest first."""
        with self.world.lock:
            return [each for each in self.checks.values() if each.head_sha == sha and name in (None, each.name)]

    def shown_checks(self, sha: str) -> dict[str, CheckRun]:
        """The newest check run of each name, which is the one that GitHub shows."""
        return {check.name: check for check in self.checks_on(sha)}

    def emit(self, event: str, sender: str | None, **payload: Any) -> None:
        self.world.hooks.emit(event, {"repository": self.json(), "sender": user_json(sender or "ghost")} | payload)

    def announce_push(self, ref: str, before: str | None, after: str | None, by: str) -> None:
        old, new = self.git.files.get(before or self.head(), {}), self.git.files.get(after or "", {})
        commit = {
            "id": after,
            "message": "Change",
            "added": sorted(new.keys() - old.keys()),
            "removed": sorted(old.keys() - new.keys()),
            "modified": sorted(path for path in old.keys() & new.keys() if old[path] != new[path]),
        }
        self.emit(
            "push",
            by,
            ref=ref,
            before=before or _NO_COMMIT,
            after=after or _NO_COMMIT,
            created=before is None,
            deleted=after is None,
            forced=False,
            commits=[commit] if after else [],
            head_commit=commit if after else None,
            pusher={"name": by},
            repository=self.json() | {"created_at": 1577836800},  # A number in this event alone.
        )

    def json(self) -> Json:
        return repository_json(self.id, self.full_name)

    def contents_json(self, path: str, ref: str) -> Json | list[Json]:
        sha = self.git.refs.get(ref) or self.git.refs.get(f"refs/heads/{ref}") or ref
        files = self.git.files.get(sha, {})

        def entry(entry_path: str) -> Json:
            content = files.get(entry_path, "").encode()
            blob = hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
            kind = "file" if entry_path in files else "dir"
            name = posixpath.basename(entry_path)
            return shaped("content-file", type=kind, name=name, path=entry_path, sha=blob, size=len(content))

        if path in files:
            # GitHub breaks the base64 into lines, as this does.
            return entry(path) | {"encoding": "base64", "content": base64.encodebytes(files[path].encode()).decode()}
        folder = posixpath.join(path, "")
        children = {folder + name.removeprefix(folder).split("/")[0] for name in files if name.startswith(folder)}
        if not children:
            raise not_found()
        return [entry(child) for child in sorted(children)]
