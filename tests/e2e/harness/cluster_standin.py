"""An engine whose programs are stand-ins, and whose jobs start and end when a test says so."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from standin.wire import Json

from .process import BINARY
from .sanitizers import sanitizer_environment
from .slurm import start_daemon
from .waiting import eventually


class StandInEngine:
    def __init__(self, folder: Path, engine: str) -> None:
        self.name, self.folder = engine.capitalize(), folder
        self.settings = {"engine": engine, "kinds": ["gpu"], "program": str(BINARY), "work": str(folder / "work")}
        self.environment = {"PATH": str(folder / "bin")}  # So that no real engine can be reached.
        self._nodes: list[subprocess.Popen[bytes]] = []
        for part in "bin", "jobs", "work":
            (folder / part).mkdir(parents=True)
        (folder / "calls").touch()
        self.install()

    def install(self) -> None:
        program = Path(__file__).with_name("cluster_tool.py")
        for tool in "sbatch", "squeue", "scancel", "kubectl":
            draft = self.folder / tool
            draft.write_text(f'#!/bin/sh\nexec {sys.executable} -IS {program} {self.folder} {tool} "$@"\n')
            draft.chmod(0o755)
            draft.rename(self.folder / "bin" / tool)

    def uninstall(self) -> None:
        for tool in (self.folder / "bin").iterdir():
            tool.unlink()

    def calls(self, verb: str = "") -> list[list[str]]:
        """The verb is create, get, patch or delete, for either engine."""
        calls = map(json.loads, (self.folder / "calls").read_text().splitlines())
        return [call[1:] for call in calls if verb in ("", call[0])]

    def await_polls(self, count: int = 3) -> None:
        before = len(self.calls("get"))
        eventually(lambda: len(self.calls("get")) >= before + count, f"{count} more polls")

    def ids(self) -> set[str]:
        return {file.name for file in (self.folder / "jobs").iterdir()}

    def await_job(self, *known: Json) -> Json:
        name = eventually(lambda: min(self.ids() - {job["id"] for job in known}, default=None), "a new submission")
        return dict(json.loads((self.folder / "jobs" / name).read_text()))

    def await_removal(self, job: Json) -> None:
        eventually(lambda: job["id"] not in self.ids(), "the engine's job to be removed")

    def refuse(self, verb: str, message: str) -> None:
        (self.folder / f"refuse-{verb}").write_text(message)

    def accept(self, verb: str) -> None:
        (self.folder / f"refuse-{verb}").unlink()

    def set_state(self, job: Json, state: str, reason: str) -> None:
        (self.folder / "state").write_text(json.dumps([state, reason]))
        (self.folder / "state").rename(self.folder / f"state-{job['id']}")

    def start(self, job: Json, **variables: str) -> subprocess.Popen[bytes]:
        environment = {"PATH": os.environ["PATH"], "SLURMD_NODENAME": "node1", **variables} | sanitizer_environment()
        if "script" in job:
            command = ["/bin/sh", "-c", job["script"]]
        else:
            command = job["manifest"]["spec"]["template"]["spec"]["containers"][0]["command"]
            environment["PADDOCK_ORDER"] = job["secret"]["stringData"]["order"]
        self._nodes.append(start_daemon(command, self.folder / "node.log", environment))
        self.set_state(job, "running", "None")
        return self._nodes[-1]

    def close(self) -> None:
        for node in self._nodes:
            node.kill()
            node.wait()


def token_of(job: Json) -> str:
    return str(re.findall(r"one-job-[0-9a-f]{64}", json.dumps(job))[0])
