"""A runner that speaks the real protocol and runs nothing: its jobs end when it is told so."""

import asyncio
import json
import random
import re
import secrets
import ssl
import time
from dataclasses import dataclass

from websockets.asyncio.client import ClientConnection, connect

from harness.paddock import Server
from harness.process import ROOT
from standin.wire import Json

CARDS = 8
PATIENCE_SECONDS = 60
(PROTOCOL,) = re.findall(r"int version = (\d+);", (ROOT / "runners/protocol/messages.hpp").read_text())


@dataclass(frozen=True)
class Assignment:
    cards: frozenset[int]
    arrived: float  # On time.perf_counter().


class SimulatedRunner:
    _socket: ClientConnection

    def __init__(self, name: str, kind: str, labels: list[str]) -> None:
        self.name, self._kind = name, kind
        self._labels = ["self-hosted", "linux", "x64", "cpu", kind, *labels]
        self.held: dict[str, Assignment] = {}  # By lease.
        self._pulses_sent = self._pulses_heard = 0
        self._unreleased: set[str] = set()
        self._checking: frozenset[int] = frozenset()
        self._news = asyncio.Event()

    async def connect(self, server: Server, trust: ssl.SSLContext, tasks: asyncio.TaskGroup) -> None:
        headers = {
            "authorization": f"Bearer {secrets.token_hex(32)}",
            "paddock-enrolment-token": server.runner_token,
            "paddock-protocol": PROTOCOL,
        }
        url = server.url.replace("https", "wss") + "/api/v1/runners/connect"
        self._socket = await connect(
            url, ssl=trust, additional_headers=headers, proxy=None, compression=None, ping_interval=None
        )
        await self._send("hello", instance=secrets.token_hex(16), offer=self._offer(), held={})
        lease_seconds = self._read(await self._socket.recv(decode=False), "pulse")[1]["lease_milliseconds"] / 1000
        self._tasks = [tasks.create_task(self._listen()), tasks.create_task(self._keep_lease(lease_seconds))]

    def disconnect(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._socket.transport.abort()

    async def finish(self, lease: str) -> float:
        """As a real runner does, it first marks the job's cards as being checked. Returns when Finish was sent."""
        self._checking = self.held.pop(lease).cards
        self._unreleased.add(lease)
        await self._send("update", offer=self._offer())
        return await self._send("finish", lease=lease, succeeded=True)

    async def declare_cards_well(self) -> float:
        self._checking = frozenset()
        return await self._send("update", offer=self._offer())

    async def await_release(self) -> None:
        while self._unreleased:
            await self._await_news()

    async def await_assignment(self, cards: frozenset[int]) -> float:
        """When a job arrived for any of these cards."""
        while (arrived := self.assigned_at(cards)) is None:
            await self._await_news()
        return arrived

    def assigned_at(self, cards: frozenset[int]) -> float | None:
        return min((each.arrived for each in self.held.values() if each.cards & cards), default=None)

    async def pulse(self) -> float:
        """Returns the seconds until the answer, which comes from the server's loop that also assigns."""
        self._pulses_sent += 1
        number, sent = self._pulses_sent, await self._send("pulse")
        while self._pulses_heard < number:
            await self._await_news()
        return time.perf_counter() - sent

    def _offer(self) -> Json:
        def listed(indices: range | frozenset[int]) -> list[Json]:
            return [{"kind": self._kind, "index": index} for index in sorted(indices)]

        fixed = {"name": self.name, "labels": self._labels, "slots": CARDS + 1, "sandboxed": True, "takes_forks": True}
        return fixed | {"cards": listed(range(CARDS)), "checking": listed(self._checking)}

    async def _send(self, kind: str, **fields: object) -> float:
        message = json.dumps({"type": kind, "fields": fields}).encode() + b"\n"
        sent = time.perf_counter()
        await self._socket.send(message)
        return sent

    def _read(self, message: bytes, *expected: str) -> tuple[str, Json]:
        head = json.loads(message.partition(b"\n")[0])
        if head["type"] not in expected:
            raise AssertionError(f"{self.name} was sent {head}")
        return head["type"], head["fields"]

    async def _await_news(self) -> None:
        self._news.clear()
        async with asyncio.timeout(PATIENCE_SECONDS):
            await self._news.wait()

    async def _listen(self) -> None:
        while True:
            message = await self._socket.recv(decode=False)
            arrived = time.perf_counter()
            kind, fields = self._read(message, "assign", "release", "pulse")
            if kind == "assign":
                cards = frozenset(card["index"] for card in fields["cards"])
                if cards & self._checking or self.assigned_at(cards) is not None:
                    raise AssertionError(f"{self.name} was assigned cards that are not free: {fields['cards']}")
                self.held[fields["lease"]] = Assignment(cards, arrived)
            elif kind == "release":
                self._unreleased.remove(fields["lease"])
            else:
                self._pulses_heard += 1
            self._news.set()

    async def _keep_lease(self, lease_seconds: float) -> None:
        await asyncio.sleep(random.uniform(0, lease_seconds / 4))  # Real hosts are not in step.
        while True:
            await self.pulse()
            await asyncio.sleep(lease_seconds / 4)
