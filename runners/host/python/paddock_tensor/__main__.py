"""python -m paddock_tensor OPTIONS_JSON: answers each case that arrives on descriptor 3, in JSON lines."""

from __future__ import annotations

import ctypes
import faulthandler
import json
import os
import socket
import sys
import warnings
from typing import Any


def serve(options: dict[str, Any], channel: socket.socket) -> int:
    flush_c_streams = ctypes.CDLL(None).fflush

    def send(message: dict[str, Any]) -> None:
        # What a case printed must reach the runner before its outcome does.
        sys.stdout.flush()
        sys.stderr.flush()
        flush_c_streams(None)
        if "outcome" in message:
            os.write(1, b"\x1e\n")  # Parts one case's output from the next's.
        channel.sendall(json.dumps(message).encode() + b"\n")

    if options["device"] == "cpu":
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # There is a worker for each core.
    try:
        from .judge import Judge  # Here, so that a missing NumPy is reported too.

        judge = Judge(options["libraries"], options["device"], options["reference"], options.get("mapping", ""))
    except ImportError as error:
        send({"problem": f"{sys.executable} cannot import {error.name or 'a library'}: {error}"})
        return 1
    except Exception as error:
        send({"problem": str(error)})
        return 1
    # After the imports, which install handlers and filters of their own.
    faulthandler.enable(all_threads=False)
    warnings.simplefilter("ignore")
    send({"ready": True})
    for line in channel.makefile("rb"):
        send(judge.answer(json.loads(line.decode())))
    return 0


if __name__ == "__main__":
    runner = socket.socket(fileno=3)
    runner.setblocking(True)
    runner.set_inheritable(False)
    # All is sent and flushed by then, and a library's own teardown can spin for ever.
    os._exit(serve(json.loads(sys.argv[1]), runner))
