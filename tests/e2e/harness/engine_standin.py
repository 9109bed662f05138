"""Stands in for `docker` or `podman`: records each call, and runs a container's program on the host.

Usage: engine_standin.py FOLDER PADDOCK ARGUMENTS...
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

folder, paddock, arguments = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
command = " ".join(arguments[:2]) if arguments[0] in ("image", "container", "network", "volume") else arguments[0]
KINDS = {"ps": "container", "images": "image", "network ls": "network", "volume ls": "volume"}
MAKERS = {"create": "container", "build": "image", "network create": "network", "volume create": "volume"}
REMOVERS = {"rm": "container", "rmi": "image", "network rm": "network", "volume rm": "volume"}
INSIDE = {"PATH": os.defpath} | {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}


def values(option: str, among: list[str] = arguments) -> list[str]:
    return [word.removeprefix(option + "=") for word in among if word.startswith(option + "=")]


def mounted(name: str, among: list[str]) -> str:
    mounts = [mount.split(",") for mount in values("--mount", among)]
    return next((mount[1].removeprefix("source=") for mount in mounts if f"target=/__paddock/{name}" in mount), "")


def launch(container: str, file: str) -> list[str]:
    created = json.loads((folder / "made" / f"container {container}").read_text())
    return [paddock, "--container-launch", mounted(file, created)]


record: dict[str, object] = {"command": command, "arguments": arguments, "environment": dict(os.environ)}
if login := os.environ.get("REGISTRY_AUTH_FILE"):
    record["login"] = json.loads(Path(login).read_text())["auths"]
if program := mounted("program.json", arguments):
    record["program"] = json.loads(Path(program).read_text())
if command == "build":
    record["context"] = {path.name: path.is_symlink() for path in Path(arguments[-1]).iterdir()}
with (folder / "calls").open("a") as calls:
    calls.write(json.dumps(record) + "\n")

if (failure := folder / f"fails {command}").exists():
    sys.exit(failure.read_text())
if command in MAKERS:
    name = (values("--name") or values("--tag") or arguments[-1:])[0].replace("/", "+")
    (folder / "made" / f"{MAKERS[command]} {name}").write_text(json.dumps(arguments))
    print("id-of-" + name)
elif command in KINDS:
    for thing in (folder / "made").glob(KINDS[command] + " *"):
        if values("--filter=label") == values("--label", json.loads(thing.read_text())):
            print(thing.name.split()[1])
elif command in REMOVERS:
    for name in arguments:
        (folder / "made" / f"{REMOVERS[command]} {name}").unlink(missing_ok=True)
elif command == "image inspect":
    config = {"Entrypoint": ["echo", "="], "Cmd": ["default"], "Env": ["*" if "/bare:" in arguments[-1] else "A="]}
    print(json.dumps([{"Id": "sha256:1", "Config": config}]))
elif command == "container inspect":
    print("true 0")
elif command == "port":
    print("80/tcp -> 127.0.0.1:49153")
elif command == "exec" or arguments[:2] == ["start", "--attach"]:
    started = launch(arguments[1], "health.json") if command == "exec" else launch(arguments[2], "program.json")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(paddock, started, INSIDE)
elif command == "start":
    subprocess.Popen(launch(arguments[1], "program.json"), env=INSIDE, start_new_session=True)
