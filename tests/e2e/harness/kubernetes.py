"""A real API server, etcd, scheduler and controllers on loopback, with a stand-in for two nodes' kubelets."""

import base64
import contextlib
import http.client
import json
import os
import secrets
import ssl
import subprocess
import threading
from pathlib import Path

from standin.wire import Json

from .process import BINARY, ROOT, direct_environment
from .slurm import NODES, free_ports, start_daemon
from .waiting import eventually

_PROGRAMS = ROOT / "build/kubernetes/bin"
_SPACE = "/api/v1/namespaces/ci"
_JOBS = "/apis/batch/v1/namespaces/ci/jobs"
_ROLES = "/apis/rbac.authorization.k8s.io/v1/namespaces/ci"
_GPU = "nvidia.com/gpu"

# As in docs/kubernetes.md.
_RULES = [
    {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "list", "delete"]},
    {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "delete"]},
    {"apiGroups": [""], "resources": ["pods", "events"], "verbs": ["list"]},
]


class Kubernetes:
    name = "Kubernetes"
    tools = ("kubectl",)

    @staticmethod
    def obstacle() -> str:
        return "" if _PROGRAMS.is_dir() else "Kubernetes is missing: run scripts/setup-clusters"

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._daemons: list[subprocess.Popen[bytes]] = []
        self._tokens = {user: secrets.token_hex(16) for user in ("admin", "paddock")}
        self._port, self._etcd_port, self._peer_port = free_ports(3)
        self._kubelets: dict[str, Kubelet] = {}
        self.environment = {"PATH": f"{_PROGRAMS}:{os.environ['PATH']}", "KUBECACHEDIR": str(folder / "cache")}
        self.settings: Json = {"engine": "kubernetes", "kinds": ["gpu"], "namespace": "ci", "program": str(BINARY)}
        self.settings |= {"kubeconfig": self._write_kubeconfig("paddock"), "work": str(folder)}

    def start(self) -> None:
        self._start_api_server()
        common = [f"--kubeconfig={self._write_kubeconfig('admin')}", "--secure-port=0", "--leader-elect=false"]
        common += ["--kube-api-qps=500", "--kube-api-burst=500"]
        self._start("kube-scheduler", *common)
        # Eviction relies on an index that the controller of daemon sets makes.
        controllers = "job,garbagecollector,taint-eviction-controller,daemonset"
        self._start("kube-controller-manager", *common, f"--controllers={controllers}")
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": "ci"}})
        self.call("POST", f"{_ROLES}/roles", {"metadata": {"name": "paddock"}, "rules": _RULES})
        binding = {"roleRef": {"kind": "Role", "name": "paddock"}, "subjects": [{"kind": "User", "name": "paddock"}]}
        self.call("POST", f"{_ROLES}/rolebindings", {"metadata": {"name": "paddock"}, **binding})
        room = {"cpu": "4", "memory": "8Gi", "pods": "10", _GPU: "2"}
        for node in NODES:
            self.call("POST", "/api/v1/nodes", {"metadata": {"name": node}, "status": {"capacity": room}})
            self._kubelets[node] = Kubelet(self, node, self._folder)

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        """As the cluster's administrator. Gives an empty answer for what is not there."""
        trust = ssl.create_default_context(cafile=self._folder / "apiserver.crt")
        kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"authorization": f"Bearer {self._tokens['admin']}", "content-type": kind}
        with contextlib.closing(http.client.HTTPSConnection("127.0.0.1", self._port, context=trust)) as connection:
            connection.request(method, path, json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            text = response.read().decode()
        if response.status >= 300 and response.status != 404:
            raise ConnectionError(f"{method} {path}: {response.status} {text}")
        return dict(json.loads(text)) if response.status < 300 and text.startswith("{") else {}

    def jobs(self) -> list[str]:
        return [job["metadata"]["name"] for job in self.call("GET", _JOBS)["items"]]

    def secrets(self) -> list[Json]:
        return list(self.call("GET", f"{_SPACE}/secrets")["items"])

    def add_stranger(self) -> str:
        """A job that is another runner's, and waits."""
        pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "c", "image": "localhost/none"}]}}
        metadata = {"name": "paddock-other", "labels": {"paddock/owner": "other", "paddock/submission": "other"}}
        self.call("POST", _JOBS, {"metadata": metadata, "spec": {"suspend": True, "template": pod}})
        return "paddock-other"

    def lose(self, node: str) -> None:
        """With the taint that the node controller would add."""
        self._kubelets.pop(node).close()
        taint = {"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}
        self.call("PATCH", f"/api/v1/nodes/{node}", {"spec": {"taints": [taint]}})

    def close(self) -> None:
        for kubelet in self._kubelets.values():
            kubelet.close()
        for daemon in reversed(self._daemons):
            daemon.kill()
            daemon.wait()

    def _start_api_server(self) -> None:
        folder, etcd, peer = self._folder, f"http://127.0.0.1:{self._etcd_port}", f"http://127.0.0.1:{self._peer_port}"
        addresses = [f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}", f"--listen-peer-urls={peer}"]
        addresses += [f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}"]
        self._start("etcd", f"--data-dir={folder}/etcd", "--unsafe-no-fsync", *addresses)
        users = "{admin},admin,1,system:masters\n{paddock},paddock,2\n".format(**self._tokens)
        (folder / "users.csv").write_text(users)
        subprocess.run(["openssl", "genrsa", "-out", folder / "accounts.key"], check=True, capture_output=True)
        self._start(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self._port}",
            f"--cert-dir={folder}",
            f"--token-auth-file={folder}/users.csv",
            "--authorization-mode=RBAC",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=192.0.2.0/24",
            "--service-account-issuer=https://localhost",
            f"--service-account-key-file={folder}/accounts.key",
            f"--service-account-signing-key-file={folder}/accounts.key",
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,DefaultTolerationSeconds",
        )

        def is_ready() -> bool:
            with contextlib.suppress(OSError):
                self.call("GET", "/readyz")
                return True
            threading.Event().wait(0.3)
            return False

        eventually(is_ready, "the API server to be ready", 120)

    def _start(self, program: str, *arguments: str) -> None:
        log = self._folder / f"{program}.log"
        self._daemons.append(start_daemon([_PROGRAMS / program, *arguments], log, direct_environment()))

    def _write_kubeconfig(self, user: str) -> str:
        cluster = {"server": f"https://127.0.0.1:{self._port}", "certificate-authority": "apiserver.crt"}
        settings = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": self._tokens[user]}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
            "current-context": "test",
        }
        file = self._folder / f"{user}.kubeconfig"
        file.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **settings}))
        return str(file)


class Kubelet:
    """Runs the command of each pod that the scheduler gives its node, as a plain process with no image."""

    def __init__(self, cluster: Kubernetes, node: str, folder: Path) -> None:
        self._call, self._node, self._log = cluster.call, node, folder / f"{node}.log"
        self._running: dict[str, tuple[subprocess.Popen[bytes], list[str]]] = {}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._work)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        for process, _ in self._running.values():
            process.kill()
            process.wait()

    def _work(self) -> None:
        while not self._closed.wait(0.1):
            for pod in self._call("GET", f"{_SPACE}/pods?fieldSelector=spec.nodeName={self._node}")["items"]:
                self._tend(pod)

    def _tend(self, pod: Json) -> None:
        name, is_deleted = pod["metadata"]["name"], "deletionTimestamp" in pod["metadata"]
        if name not in self._running:
            if is_deleted:
                self._call("DELETE", f"{_SPACE}/pods/{name}?gracePeriodSeconds=0")
            elif pod["status"]["phase"] == "Pending":
                self._start(name, pod["spec"]["containers"][0])
        elif (code := self._running[name][0].poll()) is not None:
            del self._running[name]
            self._report(name, "Failed" if code else "Succeeded")
        elif is_deleted:
            self._running[name][0].terminate()

    def _start(self, name: str, container: Json) -> None:
        taken = {card for _, cards in self._running.values() for card in cards}
        count = int(container["resources"].get("limits", {}).get(_GPU, 0))
        cards = sorted({"0", "1"} - taken)[:count]
        environment = {"PATH": os.environ["PATH"], "CUDA_VISIBLE_DEVICES": ",".join(cards)}
        for variable in container["env"]:
            source = variable.get("valueFrom", {})
            if reference := source.get("secretKeyRef"):
                if not (secret := self._call("GET", f"{_SPACE}/secrets/{reference['name']}")):
                    return
                value = base64.b64decode(secret["data"][reference["key"]]).decode()
            else:
                value = self._node if "fieldRef" in source else "2" if source else variable["value"]
            environment[variable["name"]] = value
        self._running[name] = start_daemon(container["command"], self._log, environment), cards
        self._report(name, "Running")

    def _report(self, name: str, phase: str) -> None:
        self._call("PATCH", f"{_SPACE}/pods/{name}/status", {"status": {"phase": phase}})
