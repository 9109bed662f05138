"""Hosts in network namespaces, with links that a test can cut. The machine's own network is never touched."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from standin import Certificate, GitHub

from .paddock import Server
from .process import ROOT
from .waiting import eventually

SERVER_ADDRESS = "192.0.2.1"  # From the range that RFC 5737 keeps for documentation.
_PORT = 8443
_NOBODYS_MAC = "02:00:00:00:00:ff"
_OUTER_NETWORK = "PADDOCK_TEST_OUTER_NETWORK"
# With process ids of its own too, nothing that the test started can outlive it.
_ISOLATE = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
_IP = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin") or "ip"


def _network_of(process: int | str) -> str:
    return os.readlink(f"/proc/{process}/ns/net")


def is_isolated() -> bool:
    return os.environ.get(_OUTER_NETWORK, _network_of("self")) != _network_of("self")


def obstacle_to_isolation() -> str:
    """Why this machine cannot make namespaces and links, or nothing if it can."""
    for program, package in [("unshare", "util-linux"), ("nsenter", "util-linux"), (_IP, "iproute2")]:
        if not shutil.which(program):
            return f"{program} is missing; install {package}"
    trial = subprocess.run([*_ISOLATE, _IP, "link", "add", "type", "veth"], capture_output=True, text=True)
    return f"cannot make a network namespace with a veth pair: {trial.stderr.strip()}" if trial.returncode else ""


def run_isolated(test_id: str, folder: Path) -> subprocess.CompletedProcess[str]:
    """Runs one test again, in namespaces of its own."""
    pytest = [sys.executable, "-m", "pytest", "-q", "-rP", "-m", "", f"--basetemp={folder}", test_id]
    environment = os.environ | {_OUTER_NETWORK: _network_of("self")}
    # The first process of a namespace must reap its orphans, which a shell does while it waits.
    command = [*_ISOLATE, "sh", "-c", '"$@"; exit $?', "sh", *pytest]
    return subprocess.run(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def _ip(words: str, within: list[str] | None = None) -> None:
    if not is_isolated():
        raise RuntimeError("links may be changed only under run_isolated")
    subprocess.run([*(within or []), _IP, *words.split()], check=True)


def bring_up_loopback() -> None:
    _ip("link set lo up")


class HubServer(Server):
    """Listens on loopback for GitHub and the test, and at SERVER_ADDRESS for the hosts."""

    url_for_hosts = f"https://{SERVER_ADDRESS}:{_PORT}"

    def __init__(self, folder: Path, github: GitHub, certificate: Certificate, **changes: object) -> None:
        if not is_isolated():
            raise RuntimeError("this server listens on every interface, so it may run only under run_isolated")
        url = f"https://127.0.0.1:{_PORT}"
        super().__init__(
            folder, github, certificate, None, (), **changes, listen=f"0.0.0.0:{_PORT}", **{"public-url": url}
        )
        self.url = url

    def await_address(self) -> str:
        eventually(lambda: "listening on" in self.output[self._life_start :], "the server to listen", 60)
        return self.url


class Link:
    """A new namespace, and the veth pair that joins it to the server's. `enter` goes before a command to run there."""

    def __init__(self, number: int) -> None:
        self._device, self._address = f"host{number}", f"192.0.2.{10 + number}"
        self._holder = subprocess.Popen(["unshare", "--net", "sleep", "infinity"])
        eventually(lambda: _network_of(self._holder.pid) != _network_of("self"), "a new namespace")
        self.enter = ["nsenter", f"--target={self._holder.pid}", "--net"]
        _ip(f"link add name {self._device} type veth peer name uplink netns {self._holder.pid}")
        _ip(f"address add {SERVER_ADDRESS} peer {self._address} dev {self._device}")
        _ip(f"address add {self._address} peer {SERVER_ADDRESS} dev uplink", self.enter)
        self.restore()

    def unplug(self) -> None:
        """The host's kernel knows of this one, and says so to whoever dials."""
        _ip("link set uplink down", self.enter)

    # Frames for a hardware address that nobody has are dropped on arrival, so no sender hears of it.
    def drop_to_server(self) -> None:
        _ip(f"neighbour replace {SERVER_ADDRESS} lladdr {_NOBODYS_MAC} nud permanent dev uplink", self.enter)

    def drop_to_host(self) -> None:
        _ip(f"neighbour replace {self._address} lladdr {_NOBODYS_MAC} nud permanent dev {self._device}")

    def drop_both_ways(self) -> None:
        self.drop_to_server()
        self.drop_to_host()

    def restore(self) -> None:
        for device, within in [(self._device, None), ("uplink", self.enter)]:
            _ip(f"neighbour flush dev {device} nud permanent", within)
            _ip(f"link set {device} up", within)

    def close(self) -> None:
        self._holder.kill()
        self._holder.wait()
