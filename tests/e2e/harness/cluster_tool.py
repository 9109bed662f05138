"""Stands in for sbatch, squeue, scancel and kubectl. Usage: cluster_tool.py FOLDER TOOL ARGUMENTS.

Each job is a file in FOLDER/jobs, and waits until a test does something with it."""

import json
import os
import sys
from pathlib import Path
from typing import Any

folder, tool, arguments = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
options = dict(word.partition("=")[::2] for word in arguments if word.startswith("--"))
words = [word for word in arguments if not word.startswith("--")]
verb = words[0] if tool == "kubectl" else {"sbatch": "create", "squeue": "get", "scancel": "delete"}[tool]


def add(name: str, **job: Any) -> None:
    draft = folder / f"draft-{name}"
    draft.write_text(json.dumps({"id": name, "arguments": arguments, **job}))
    draft.rename(folder / "jobs" / name)


def listed() -> list[tuple[dict[str, Any], str, str]]:
    """Each job, with its state and the reason for that."""
    found = []
    for file in (folder / "jobs").iterdir():
        note = folder / f"state-{file.name}"
        try:
            state, reason = json.loads(note.read_text()) if note.exists() else ("waiting", "Resources")
            found.append((json.loads(file.read_text()), state, reason))
        except FileNotFoundError:
            continue
    return found


def kubernetes_items(job: dict[str, Any], state: str, reason: str) -> list[dict[str, Any]]:
    metadata = job["manifest"]["metadata"] | {"creationTimestamp": "2020-01-01T00:00:00Z"}
    label, _, value = options["--selector"].partition("=")
    status = {"phase": {"waiting": "Pending", "running": "Running", "ended": "Failed"}[state], "reason": reason}
    items = [job["manifest"], {"kind": "Pod", "metadata": metadata, "status": status}]
    return items if metadata["labels"][label] == value else []


with (folder / "calls").open("a") as calls:
    print(json.dumps([verb, tool, *arguments]), file=calls)
if (refusal := folder / f"refuse-{verb}").exists():
    sys.exit(refusal.read_text())

if tool == "sbatch":
    add(str(os.getpid()), script=sys.stdin.read(), comment=options["--comment"], variables=list(os.environ))
    print(f"{os.getpid()};test")
elif tool == "squeue":
    for job, state, reason in listed():
        spelt = {"waiting": "PENDING", "running": "RUNNING", "ended": "PREEMPTED"}[state]
        print(f"{job['id']}|{spelt}|0||{job['comment']}|{reason}|")
elif verb == "create":
    made = json.load(sys.stdin)
    name = made["metadata"]["name"]
    if made["kind"] == "Job":
        (folder / f"manifest-{name}").write_text(json.dumps(made))
    else:  # Only now could its pod start.
        add(name, manifest=json.loads((folder / f"manifest-{name}").read_text()), secret=made)
    print(f"uid-of-{made['kind'].lower()}", end="")
elif verb == "get":
    print(json.dumps({"items": [item for found in listed() for item in kubernetes_items(*found)]}))
elif verb == "delete":
    for word in words:
        (folder / "jobs" / word.rpartition("/")[2]).unlink(missing_ok=True)
