"""Container engines for tests: a recording stand-in, and real ones that are shut off from the host."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from .process import BINARY, ROOT, direct_environment
from .waiting import eventually

DOCKER = ROOT / "build/docker/usr"


def docker_action(folder: str, inputs: dict[str, Any] | None = None, **runs: Any) -> dict[str, str]:
    keys = {key.replace("_", "-"): value for key, value in runs.items()}
    action = {"name": "An action", "inputs": inputs or {}, "runs": {"using": "docker", **keys}}
    return {f"{folder}/action.yml".removeprefix("./"): json.dumps(action)}


class StandInEngine:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        (folder / "made").mkdir(parents=True)
        (folder / "calls").touch()
        script = Path(__file__).with_name("engine_standin.py")
        words = shlex.join([sys.executable, "-IS", str(script), str(folder), str(BINARY)])
        (folder / name).write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        (folder / name).chmod(0o755)

    def path(self, rest: str = os.environ["PATH"]) -> dict[str, str]:
        return {"PATH": f"{self.folder}:{rest}"}

    def calls(self, command: str = "") -> list[dict[str, Any]]:
        calls = map(json.loads, (self.folder / "calls").read_text().splitlines())
        return [call for call in calls if command in ("", call["command"])]

    def things(self) -> list[str]:
        """What has been made and not removed."""
        return sorted(path.name for path in (self.folder / "made").iterdir())

    def fail(self, command: str, message: str) -> None:
        (self.folder / f"fails {command}").write_text(message)

    def mend(self, command: str) -> None:
        (self.folder / f"fails {command}").unlink()


_PODMAN_FILES = {
    "storage.conf": '[storage]\ndriver = "vfs"\ngraphroot = "{0}/images"\nrunroot = "/run/containers"\n',
    "containers.conf": (
        '[containers]\ndefault_ulimits = []\n[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\n'
        'events_logger = "none"\n[network]\nnetwork_backend = "netavark"\nnetwork_config_dir = "{0}/networks"\n'
    ),
}


class RealEngine:
    """It has its own storage, processes, mounts and network, which reaches nothing. `inside` runs a command there."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        for file, text in _PODMAN_FILES.items():
            (folder / file).write_text(text.format(folder))
        (folder / "daemon.json").write_text(json.dumps({"deprecated-key-path": str(folder / "key.json")}))
        (folder / "client").mkdir()
        (folder / "client/config.json").write_text("{}")
        self.environment = {
            "PATH": f"{DOCKER}/bin:{DOCKER}/sbin:{os.environ['PATH']}:/usr/sbin",
            "CONTAINERS_CONF": str(folder / "containers.conf"),
            "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf"),
            "DOCKER_HOST": "unix:///run/test-docker.sock",
            "DOCKER_CONFIG": str(folder / "client"),
        }
        daemon = f"dockerd -H $DOCKER_HOST -s vfs --data-root {folder}/images --config-file {folder}/daemon.json &"
        script = [f"mount -t tmpfs -o mode=755 private {path}" for path in ("/run", "/dev/shm", "/var/lib", "/opt")]
        script += ["ip link set lo up", daemon if name == "docker" else "", f"touch {folder}/ready"]
        script += ["while :; do sleep 1000 & wait; done"]
        with (folder / "engine.log").open("w") as log:
            self._holder = subprocess.Popen(
                [
                    *("setpriv", "--pdeathsig", "KILL"),  # A test run that is killed takes the engine with it.
                    "unshare",
                    "--net",
                    "--mount",
                    "--pid",
                    "--kill-child",
                    "--mount-proc",
                    "sh",
                    "-ec",
                    "\n".join(script),
                ],
                env=direct_environment() | self.environment,
                stdout=log,
                stderr=log,
            )
        eventually((folder / "ready").exists, "the engine's namespaces")
        spaces = f"/proc/{self._holder.pid}/ns"
        self.inside = ["nsenter", f"--net={spaces}/net", f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children"]

    def start(self) -> None:
        """Imports localhost/base, which is BusyBox alone. With the host's /usr as a volume it has Python too."""
        eventually(lambda: self._run("version").returncode == 0, f"{self.name} to answer", 60)
        root = self.folder / "root"
        for name in ("bin", "etc", "tmp"):
            (root / name).mkdir(parents=True)
        (root / "tmp").chmod(0o1777)
        (root / "etc/image").write_text("base\n")
        shutil.copy("/bin/busybox", root / "bin")
        for name in set(subprocess.check_output(["/bin/busybox", "--list"], text=True).split()) - {"busybox"}:
            (root / "bin" / name).symlink_to("busybox")
        for name in ("lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")
        archive = shutil.make_archive(str(root), "tar", root)
        self.ask(
            "import", "--change", "ENV PATH=/bin:/usr/bin", "--change", "ENV FROM=image", archive, "localhost/base"
        )

    def ask(self, *arguments: str) -> list[str]:
        result = self._run(*arguments)
        if result.returncode:
            raise AssertionError(f"{self.name} {arguments}: {result.stderr}")
        return sorted(result.stdout.split())

    def things(self) -> list[str]:
        lists = (
            ("ps", "-a", *["--external"] * (self.name == "podman")),
            ("network", "ls"),
            ("volume", "ls"),
            ("images", "-a"),
        )
        return [thing for words in lists for thing in self.ask(*words, "-q")]

    def close(self) -> None:
        self._holder.kill()
        self._holder.wait()

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        environment = direct_environment() | self.environment
        return subprocess.run([*self.inside, self.name, *arguments], env=environment, capture_output=True, text=True)
