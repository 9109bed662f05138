"""A bare git repository, written with fast-import and served by http-backend."""

import io
import os
import subprocess
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from .wire import Request, Response

Changes = Mapping[str, str | None]  # A path's new text, or None to delete it.

# The developer's own git settings must not reach the tests.
GIT_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Gitlink(str):
    """In Changes, the commit of a submodule."""


def _change(path: str, text: str | None) -> str:
    if isinstance(text, Gitlink):
        return f"M 160000 {text} {path}\n"
    return f"D {path}\n" if text is None else f"M 100644 inline {path}\n{_data(text)}"


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


@dataclass(frozen=True)
class Commit:
    parent: str | None
    changes: Changes
    message: str
    authored: float


class GitStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.subject = "Change"  # Of the commits that follow.
        self.refs: dict[str, str] = {}
        self.files: dict[str, dict[str, str]] = {}  # By commit; spares the contents API a process a call.
        self.commits: dict[str, Commit] = {}  # Those made here.
        folder.mkdir(parents=True)
        self._git("init", "--bare", "--template=", "--initial-branch=main")
        self._git("config", "uploadpack.allowAnySHA1InWant", "true")
        self._git("config", "http.receivepack", "true")

    def commit(
        self,
        ref: str,
        parent: str | None,
        changes: Changes,
        date: float,
        merges: str = "",
        copy_of: Commit | None = None,
    ) -> str:
        message, authored = (copy_of.message, copy_of.authored) if copy_of else (f"{self.subject} {uuid.uuid4()}", date)
        script = f"commit {ref}\nmark :1\nauthor Dev <dev@example.invalid> {int(authored)} +0000\n"
        script += f"committer {'GitHub' if copy_of else 'Dev'} <dev@example.invalid> {int(date)} +0000\n"
        script += _data(message) + (f"from {parent}\n" if parent else "") + (f"merge {merges}\n" if merges else "")
        script += "".join(_change(path, text) for path, text in changes.items())
        sha = self._git("fast-import", "--quiet", "--force", given=f"{script}\nget-mark :1\n".encode()).decode().strip()
        files = {**self.files.get(parent or "", {}), **changes}
        self.files[sha] = {path: text for path, text in files.items() if text is not None}
        self.commits[sha] = Commit(parent, changes, message, authored)
        self.refs[ref] = sha
        return sha

    def commits_between(self, base: str, head: str) -> list[str]:
        """Oldest first."""
        return self._git("rev-list", "--reverse", f"{base}..{head}").decode().split()

    def changes_between(self, base: str, head: str) -> Changes:
        """What `head` has changed since it parted from `base`."""
        old, new = self.files[self._git("merge-base", base, head).decode().strip()], self.files[head]
        return {path: new.get(path) for path in old.keys() | new.keys() if old.get(path) != new.get(path)}

    def describe(self, sha: str, form: str) -> str:
        return self._git("show", "--no-patch", f"--format={form}", sha).decode().strip()

    def paths_changed_by(self, sha: str) -> list[str]:
        return self._git("diff-tree", "-r", "--name-only", "--no-commit-id", sha).decode().splitlines()

    def take_in_pushes(self) -> dict[str, str | None]:
        """Catches up with the refs that a client has moved, and gives what each was before."""
        moved = {}
        for line in self._git("for-each-ref", "--format=%(objectname) %(refname)").decode().splitlines():
            sha, ref = line.split()
            if self.refs.get(ref) != sha:
                moved[ref], self.refs[ref] = self.refs.get(ref), sha
                self.files[sha] = self._read_files(sha)
        return moved

    def _read_files(self, sha: str) -> dict[str, str]:
        paths = self._git("ls-tree", "-r", "-z", "--name-only", sha).decode().split("\0")[:-1]
        wanted = "".join(f"{sha}:{path}\n" for path in paths).encode()
        blobs = io.BytesIO(self._git("cat-file", "--batch=%(objectsize)", given=wanted))
        return {path: blobs.read(int(blobs.readline()) + 1)[:-1].decode() for path in paths}

    def point(self, ref: str, sha: str) -> None:
        self._git("update-ref", ref, sha)
        self.refs[ref] = sha

    def delete(self, ref: str) -> None:
        self._git("update-ref", "-d", ref)
        del self.refs[ref]

    def serve(self, request: Request, service_path: str) -> Response:
        variables = {
            "GIT_PROJECT_ROOT": str(self._folder.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "PATH_INFO": f"/{self._folder.name}/{service_path}",
            "QUERY_STRING": urlencode(request.query),
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        # A client that is killed in mid-fetch makes the backend fail, which is no fault of ours.
        output = self._git("http-backend", given=request.body, variables=variables, check=False)
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(int(headers.pop("Status", "200")[:3]), body, headers)

    def _git(
        self, *arguments: str, given: bytes = b"", variables: dict[str, str] | None = None, check: bool = True
    ) -> bytes:
        environment = GIT_ENVIRONMENT | (variables or {})
        command = ["git", *arguments]
        return subprocess.run(
            command, cwd=self._folder, env=environment, input=given, capture_output=True, check=check
        ).stdout
