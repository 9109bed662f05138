"""Real Slurm daemons on loopback: two nodes, each with two GPUs that are /dev/null and /dev/zero underneath."""

import contextlib
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from standin.wire import Json

from .process import ROOT, direct_environment
from .waiting import eventually

NODES = ["node1", "node2"]
_PROGRAMS = ROOT / "build/slurm/usr"

# Slurm listens on the address of the host's name. With process ids of its own, all that a daemon starts ends with it.
_CONFINE = ["unshare", "--uts", "--pid", "--mount-proc", "--kill-child", "sh", "-ec"]
_CONFINE += ['hostname localhost; "$@"; exit', "sh"]

_SETTINGS = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
SlurmdSpoolDir={home}/%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
GresTypes=gpu
{nodes}
PartitionName=ci Nodes=ALL Default=YES State=UP
"""


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def start_daemon(command: Sequence[str | Path], log: Path, environment: dict[str, str]) -> subprocess.Popen[bytes]:
    with log.open("ab") as output:
        return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)


class Slurm:
    name = "Slurm"
    tools = ("sbatch", "squeue", "scancel")

    @staticmethod
    def obstacle() -> str:
        if not _PROGRAMS.is_dir():
            return "Slurm is missing: run scripts/setup-clusters"
        return "only root can run Slurm's daemons" if os.geteuid() else ""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._logs = folder
        self._home = Path(tempfile.mkdtemp(prefix="slurm-"))  # A socket's path must be short.
        self._daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.settings: Json = {"engine": "slurm", "kinds": ["gpu"], "partition": "ci", "work": str(folder)}
        path = f"{_PROGRAMS}/bin:{os.environ['PATH']}"
        self.environment = {"PATH": path, "SLURM_CONF": str(self._home / "slurm.conf")}

    def start(self) -> None:
        home = self._home
        home.chmod(0o755)
        port, *ports = free_ports(1 + len(NODES))
        nodes = [
            f"NodeName={node} NodeHostname=localhost NodeAddr=127.0.0.1 Port={own} CPUs=4 Gres=gpu:2"
            for node, own in zip(NODES, ports, strict=True)
        ]
        (home / "slurm.conf").write_text(_SETTINGS.format(home=home, port=port, nodes="\n".join(nodes)))
        (home / "gres.conf").write_text(f"Name=gpu File={home}/gpu[0-1] Flags=nvidia_gpu_env\n")
        (home / "gpu0").symlink_to("/dev/null")
        (home / "gpu1").symlink_to("/dev/zero")
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(secrets.token_bytes(128))
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        self._start("munged", "munged", "-F", *(f"--{option}={home}/munge.{end}" for option, end in files.items()))
        eventually((home / "munge.socket").exists, "munged to listen")
        self._start("slurmctld", "slurmctld", "-D")
        for node in NODES:
            self._start(node, "slurmd", "-D", "-N", node, "-d", f"{_PROGRAMS}/sbin/slurmstepd")
        eventually(lambda: self._run("sinfo", "-hN", "-o%T").split() == ["idle"] * len(NODES), "idle nodes", 60)

    def jobs(self) -> list[str]:
        """Those that wait or run."""
        return self._run("squeue", "-h", "-o%i", "--states=PENDING,RUNNING").split()

    def endings(self) -> list[str]:
        return self._run("squeue", "-h", "-o%T", "--states=all").split()

    def add_stranger(self) -> str:
        """A job that is not Paddock's, and waits."""
        return self._run("sbatch", "--parsable", "--hold", "--output=/dev/null", "--wrap=true").strip()

    def lose(self, node: str) -> None:
        self._stop(node)
        self._run("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=lost")

    def close(self) -> None:
        for name in list(self._daemons):
            self._stop(name)
        shutil.rmtree(self._home)

    def _start(self, name: str, program: str, *arguments: str) -> None:
        command = [*_CONFINE, f"{_PROGRAMS}/sbin/{program}", *arguments]
        self._daemons[name] = start_daemon(command, self._logs / f"{name}.log", direct_environment() | self.environment)

    def _stop(self, name: str) -> None:
        daemon = self._daemons.pop(name)
        daemon.kill()
        daemon.wait()

    def _run(self, *command: str) -> str:
        environment = direct_environment() | self.environment
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
