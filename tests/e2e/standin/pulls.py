"""A pull request, with what people can do to it."""

from typing import TYPE_CHECKING, Any

from .accounts import BOT, repository_json, user_json
from .actions import Needs, Run
from .checks import CheckRun
from .comments import Comment
from .description import shaped
from .git import Changes
from .merge_queue import MergeGroup
from .wire import Json

if TYPE_CHECKING:
    from .repository import Repository


class Pull:
    def __init__(self, repo: "Repository", number: int, author: str, base: str) -> None:
        self.repo, self.number, self.author, self.base = repo, number, author, base
        self._world = repo.world
        self.id = self._world.new_id()
        self.from_fork = repo.permission(author) not in ("write", "admin")
        self.fork_deleted = False
        self.locked = False
        self.branch = f"topic-{number}"
        self.head = ""
        self._base_sha = ""  # Follows the base branch only when the pull request itself changes.
        self.state = "open"
        self.title = f"Change {number}"
        self.body: str | None = None
        self.merged_as: str | None = None  # The tip of the base just after the merge.
        self.created_at = self.updated_at = self._world.clock.tick()
        self.comments: list[Comment] = []
        self.reviews: list[Json] = []
        self.labels: list[Json] = []

    @property
    def replies(self) -> list[Comment]:
        """The bot's comments, other than its report."""
        return [comment for comment in self.comments if comment.author == BOT and comment.topic != "report"]

    @property
    def reports(self) -> list[Comment]:
        return [comment for comment in self.comments if comment.author == BOT and comment.topic == "report"]

    @property
    def checks(self) -> dict[str, CheckRun]:
        return self.repo.shown_checks(self.head)

    @property
    def label_names(self) -> list[str]:
        return [label["name"] for label in self.labels]

    def said_on(self, topic: str) -> list[str]:
        """The text of the bot's comments whose topic starts so."""
        return [reply.body.partition("\n")[2] for reply in self.replies if reply.topic.startswith(topic)]

    def comment(self, body: str, by: str | None = None) -> Comment:
        """By the author, unless `by` names someone else."""
        with self._world.lock:
            comment = Comment(self, by or self.author, body)
            self.comments.append(comment)
            self.repo.comments[comment.id] = comment
            self.updated_at = comment.created_at
            comment.announce("created")
            return comment

    def push(self, changes: Changes | None = None, backdated_seconds: float = 0) -> str:
        with self._world.lock:
            before = self.head
            self.commit(before, changes or {"more.txt": f"after {before}\n"}, backdated_seconds)
            self.announce("synchronize", before=before, after=self.head)
            return self.head

    def force_push(self, changes: Changes) -> str:
        """Replaces its commits with one on the tip of the base."""
        with self._world.lock:
            before = self.head
            self.commit(self.repo.head(self.base), changes)
            self.announce("synchronize", before=before, after=self.head)
            return self.head

    def edit(self, body: str) -> None:
        with self._world.lock:
            changes, self.body = {"body": {"from": self.body or ""}}, body
            self.announce("edited", changes=changes)

    def merge(self, method: str = "merge", by: str = "admin") -> str:
        """Lays its changes over the base, file by file, as `merge`, `squash` or `rebase` does."""
        with self._world.lock:
            git, ref, now = self.repo.git, f"refs/heads/{self.base}", self._world.clock.now()
            before = tip = self._base_sha = self.repo.head(self.base)
            if method == "rebase":
                for commit in (git.commits[sha] for sha in git.commits_between(before, self.head)):
                    tip = git.commit(ref, tip, commit.changes, now, copy_of=commit)
            else:
                merges = self.head if method == "merge" else ""
                tip = git.commit(ref, tip, git.changes_between(before, self.head), now, merges)
            self.state, self.merged_as = "closed", tip
            self.announce("closed", by)
            self.repo.announce_push(ref, before, tip, by)
            return tip

    def close(self) -> None:
        self._set_state("closed", "closed")

    def reopen(self) -> None:
        self._set_state("open", "reopened")

    def label(self, name: str, by: str | None = None) -> None:
        with self._world.lock:
            label_id = self.repo.id_of(f"label {name}")
            self.labels.append(shaped("label", id=label_id, name=name, url="https://github.invalid/"))
            self.announce("labeled", by, label=self.labels[-1])

    def unlabel(self, name: str, by: str | None = None) -> None:
        with self._world.lock:
            self.announce("unlabeled", by, label=self.labels.pop(self.label_names.index(name)))

    def enqueue(self) -> MergeGroup:
        with self._world.lock:
            return MergeGroup(self)

    def change_base(self, base: str) -> None:
        with self._world.lock:
            changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self._base_sha}}}
            self.base = base
            self.announce("edited", changes=changes)

    def review(self, by: str, state: str = "APPROVED") -> None:
        with self._world.lock:
            review = shaped(
                "pull-request-review",
                id=self._world.new_id(),
                user=user_json(by),
                state=state,
                commit_id=self.head,
                submitted_at=self._world.clock.tick(),
                author_association=self.repo.association(by),
            )
            self.reviews.append(review)
            in_event = review | {"state": state.lower()}
            self.repo.emit("pull_request_review", by, action="submitted", review=in_event, pull_request=self.json())

    def dismiss(self, reviewer: str, by: str = "admin") -> None:
        with self._world.lock:
            review = next(each for each in reversed(self.reviews) if each["user"]["login"] == reviewer)
            review["state"] = "DISMISSED"
            in_event = review | {"state": "dismissed"}
            self.repo.emit("pull_request_review", by, action="dismissed", review=in_event, pull_request=self.json())

    def add_run(self, workflow: str, jobs: dict[str, str], needs: Needs | None = None, **options: Any) -> Run:
        """An Actions run on the head. `jobs` gives each job's conclusion, or `in_progress`; see Run for options."""
        with self._world.lock:
            run = Run(self, workflow, needs or {}, **options)
            self.repo.runs[run.id] = run
            run.start(jobs)
            return run

    def commit(self, parent: str, changes: Changes, backdated_seconds: float = 0) -> None:
        date = self._world.clock.now() - backdated_seconds
        self.move_head(self.repo.git.commit(f"refs/pull/{self.number}/head", parent, changes, date))

    def move_head(self, sha: str) -> None:
        before, self.head = self.head, sha
        self.repo.git.point(f"refs/pull/{self.number}/head", sha)
        if not self.from_fork:
            self.repo.git.point(f"refs/heads/{self.branch}", sha)
            self.repo.announce_push(f"refs/heads/{self.branch}", before or None, sha, self.author)

    def announce(self, action: str, by: str | None = None, **details: Any) -> None:
        self.updated_at = self._world.clock.tick()
        if not self.merged_as:
            self._base_sha = self.repo.head(self.base)
        self.repo.emit(
            "pull_request", by or self.author, action=action, number=self.number, pull_request=self.json(), **details
        )

    def head_repository_json(self) -> Json:
        if not self.from_fork:
            return self.repo.json()
        return repository_json(self.repo.id_of(f"fork {self.author}"), f"{self.author}/fork", fork=True)

    def json(self, schema: str = "pull-request") -> Json:
        def side(repository: Json, ref: str, sha: str) -> Json:
            owner = repository["owner"]
            return {"label": f"{owner['login']}:{ref}", "ref": ref, "sha": sha, "repo": repository, "user": owner}

        head = side(self.head_repository_json(), self.branch, self.head)
        return shaped(
            schema,
            **self._issue_fields(),
            head=head | ({"repo": None} if self.fork_deleted else {}),
            base=side(self.repo.json(), self.base, self._base_sha),
            draft=False,
            merged=self.merged_as is not None,
            merge_commit_sha=self.merged_as,
        )

    def issue_json(self) -> Json:
        """What a comment's event tells of its PR: no commit, branch or fork."""
        links = {"url": f"https://github.invalid/repos/{self.repo.full_name}/pulls/{self.number}", "merged_at": None}
        return shaped("issue", **self._issue_fields(), pull_request=links)

    def mentions_json(self, sha: str) -> list[Json]:
        """The PR as runs and checks of `sha` list it; they never list a fork's."""
        if self.from_fork or self.state != "open" or sha != self.head:
            return []
        full = self.json()
        repository = {key: full["base"]["repo"][key] for key in ("id", "url", "name")}
        sides = {name: {"ref": full[name]["ref"], "sha": full[name]["sha"]} for name in ("head", "base")}
        sides = {name: fields | {"repo": repository} for name, fields in sides.items()}
        return [{"id": self.id, "number": self.number, "url": full["url"], **sides}]

    def _issue_fields(self) -> Json:
        return {
            "id": self.id,
            "number": self.number,
            "state": self.state,
            "locked": self.locked,
            "title": self.title,
            "body": self.body,
            "user": user_json(self.author),
            "labels": list(self.labels),
            "author_association": self.repo.association(self.author),
            "created_at": self.created_at,
            "updated_at": self.updated_at,
        }

    def _set_state(self, state: str, action: str) -> None:
        with self._world.lock:
            self.state = state
            self.announce(action)
