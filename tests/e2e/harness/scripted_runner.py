"""A runner that says only what a test tells it to."""

import json
import secrets
import socket
import struct
from typing import Any

from standin.wire import Json, read_headers

from .paddock import Server

PROTOCOL = 2


class ScriptedRunner:
    def __init__(self, server: Server, name: str) -> None:
        self._socket = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), timeout=20)
        self._stream = self._socket.makefile("rb")
        self._socket.sendall(
            "GET /api/v1/runners/connect HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
            f"Authorization: Bearer {secrets.token_hex(32)}\r\nPaddock-Protocol: {PROTOCOL}\r\n"
            f"Paddock-Enrolment-Token: {server.runner_token}\r\n\r\n".encode()
        )
        status = self._stream.readline()
        if b" 101 " not in status:
            raise AssertionError(f"the server answered {status!r}")
        read_headers(self._stream)
        self.offer = {"name": name, "labels": [name], "slots": 1}

    def send(self, kind: str, data: bytes = b"", **fields: Any) -> None:
        message = json.dumps({"type": kind, "fields": fields}).encode() + b"\n" + data
        size = bytes([0x80 | len(message)]) if len(message) < 126 else struct.pack("!BH", 0x80 | 126, len(message))
        self._socket.sendall(b"\x82" + size + bytes(4) + message)  # A mask of zeros changes nothing.

    def receive(self, kind: str) -> Json:
        """The fields of the next message of this kind."""
        while True:
            opcode, size = self._stream.read(2)
            if size >= 126:
                size = int.from_bytes(self._stream.read(2 if size == 126 else 8), "big")
            payload = self._stream.read(size)
            if opcode == 0x82 and (message := json.loads(payload.partition(b"\n")[0]))["type"] == kind:
                fields: Json = message["fields"]
                return fields

    def close(self) -> None:
        self._stream.close()
        self._socket.close()
