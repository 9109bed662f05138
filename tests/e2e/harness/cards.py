"""Stand-ins for the vendors' tools, for a host with made-up cards."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

TOOLS = {"gpu": "nvidia-smi", "xpu": "xpu-smi", "npu": "npu-smi"}
MEMORY_MIB = 65536
HOLDER_PID = 4242  # Of `train`, which has whatever memory is used on a GPU or an NPU.

# Each call reads the state file anew: shell text with the answers, so that no other program has to start.
_SCRIPT = """#!/bin/sh
PATH=/usr/bin:/bin
echo "$*" >> {calls}
. {state}
"""
_HANG = 'while [ -e {flag} ]; do kill -0 "$PPID" || exit 1; sleep 0.05; done\n. {state}\n'


@dataclass
class Card:
    index: int
    sick: bool = False
    used_mib: int = 0
    slices: int | None = None  # None with MIG off.
    moved_from: int | None = None

    @property
    def address(self) -> str:
        return f"0000:{0xE0 + (self.index if self.moved_from is None else self.moved_from):02X}:00.0"


def uuid(index: int) -> str:
    """What a job finds in CUDA_VISIBLE_DEVICES for the GPU, or the slice, of this index."""
    return f"{'GPU' if index < 100 else 'MIG'}-00000000-0000-0000-0000-{index:012}"


def _nvidia(cards: list[Card]) -> dict[str, str]:
    if not cards:
        return {"*": "No devices were found\n"}
    rows = (
        "index, uuid, pci.bus_id, name, memory.total [MiB], memory.used [MiB], mig.mode.current, "
        "ecc.errors.uncorrected.volatile.total\n"
    )
    listing = table = ""
    processes = "gpu_uuid, pid, process_name, used_gpu_memory [MiB]\n"
    for card in cards:
        rows += f"{card.index}, {uuid(card.index)}, 0000{card.address}, NVIDIA A100, {MEMORY_MIB}, {card.used_mib}, "
        rows += f"{'Disabled' if card.slices is None else 'Enabled'}, {2 * card.sick}\n"
        listing += f"GPU {card.index}: NVIDIA A100 (UUID: {uuid(card.index)})\n"
        if card.used_mib:
            processes += f"{uuid(card.index)}, {HOLDER_PID}, /home/someone/train, {card.used_mib} MiB\n"
        for number in range(card.slices or 0):
            listing += f"  MIG 1g.8gb Device {number}: (UUID: {uuid(100 * (card.index + 1) + number)})\n"
            table += f"| {card.index} {7 + number} 0 {number} | {card.used_mib // 8}MiB / {MEMORY_MIB // 8}MiB |\n"
    return {"--query-gpu=*": rows, "--query-compute-apps=*": processes, "-L": listing, "''": table}


def _kunlunxin(cards: list[Card]) -> dict[str, str]:
    if not cards:
        return {"*": "No devices were found\n"}
    rows = report = ""
    for card in cards:
        rows += f"0000{card.address} {card.index} {card.index} SERIAL 36 0 0 0 86{' 1450' * 6} 0 96 "
        rows += f'{card.used_mib} {MEMORY_MIB} 0 1.0 "P800 OAM"{" 0" * 10}\n'
        report += f"XPU 0000{card.address}\n    Minor Number : {card.index}\n    ECC Errors\n        Volatile\n"
        report += f"            DRAM Uncorrectable : {2 * card.sick}\n"
    return {"-m": rows, "-q": report}


def _ascend(cards: list[Card]) -> dict[str, str]:
    table = "| NPU Name | Health | Power(W) |\n| Chip | Bus-Id | Memory-Usage(MB) HBM-Usage(MB) |\n"
    ids = "\tNPU ID    Chip ID    Chip Logic ID    Chip Name\n"
    for card in cards:
        table += f"| {card.index} 910B3 | {'Alarm' if card.sick else 'OK'} | 90.0 |\n"
        table += f"| 0 | {card.address} | 0 / 0 {card.used_mib}/ {MEMORY_MIB} |\n"
        ids += f"\t{card.index}    0    {card.index}    Ascend 910B3\n"
    table += "| NPU Chip | Process id | Process name | Process memory(MB) |\n"
    table += "".join(
        f"| {card.index} 0 | {HOLDER_PID} | train | {card.used_mib} |\n" for card in cards if card.used_mib
    )
    return {"info": table, "'info -m'": ids}


_ANSWERS: dict[str, Callable[[list[Card]], dict[str, str]]] = {"gpu": _nvidia, "xpu": _kunlunxin, "npu": _ascend}


class Cards:
    """A folder for PATH, with a tool for each kind given: Cards(folder, gpu=8). A change shows in the next call."""

    def __init__(self, folder: Path, **counts: int) -> None:
        self.folder = folder
        self._cards = {kind: {index: Card(index) for index in range(count)} for kind, count in counts.items()}
        self._failures: dict[str, str] = {}
        folder.mkdir(parents=True)
        for kind in counts:
            (folder / f"{kind}.calls").touch()
            tool = folder / TOOLS[kind]
            tool.write_text(_SCRIPT.format(calls=self._quoted(f"{kind}.calls"), state=self._quoted(f"{kind}.state")))
            tool.chmod(0o755)
            self._save(kind)

    @property
    def environment(self) -> dict[str, str]:
        return {"PATH": f"{self.folder}:{os.environ['PATH']}"}

    def calls(self, kind: str, having: str = "") -> int:
        """How many have started."""
        return sum(having in line for line in (self.folder / f"{kind}.calls").read_text().splitlines())

    def sicken(self, kind: str, index: int) -> None:
        """Two uncorrected ECC errors, or on an NPU the health Alarm."""
        self._cards[kind][index].sick = True
        self._save(kind)

    def fill(self, kind: str, index: int, used_mib: int = MEMORY_MIB) -> None:
        self._cards[kind][index].used_mib = used_mib
        self._save(kind)

    def split(self, index: int, slices: int) -> None:
        """Turns MIG on for a GPU."""
        self._cards["gpu"][index].slices = slices
        self._save("gpu")

    def remove(self, kind: str, index: int) -> None:
        del self._cards[kind][index]
        self._save(kind)

    def move(self, kind: str, index: int, to: int) -> None:
        """A card takes another's index, and keeps its place on the bus."""
        del self._cards[kind][index]
        self._cards[kind][to] = Card(to, moved_from=index)
        self._save(kind)

    def heal(self, kind: str, index: int) -> None:
        """The card is there, well and empty."""
        card = self._cards[kind].setdefault(index, Card(index))
        card.sick, card.used_mib = False, 0
        self._save(kind)

    def hang_tool(self, kind: str) -> None:
        """Calls wait until the tool is mended, or their caller ends."""
        (self.folder / f"{kind}.hung").touch()
        self._failures[kind] = _HANG.format(flag=self._quoted(f"{kind}.hung"), state=self._quoted(f"{kind}.state"))
        self._save(kind)

    def break_tool(self, kind: str, message: str = "the driver is not loaded", code: int = 9) -> None:
        self._failures[kind] = f"printf '%s\\n' {shlex.quote(message)}; exit {code}\n"
        self._save(kind)

    def mend_tool(self, kind: str) -> None:
        self._failures.pop(kind, None)
        self._save(kind)
        (self.folder / f"{kind}.hung").unlink(missing_ok=True)

    def _quoted(self, name: str) -> str:
        return shlex.quote(str(self.folder / name))

    def _save(self, kind: str) -> None:
        answers = _ANSWERS[kind](sorted(self._cards[kind].values(), key=lambda card: card.index))
        cases = "".join(f"{arguments}) printf %s {shlex.quote(text)};;\n" for arguments, text in answers.items())
        draft = self.folder / f"{kind}.draft"
        draft.write_text(self._failures.get(kind, f'case "$*" in\n{cases}*) echo invalid option; exit 2\nesac\n'))
        draft.replace(self.folder / f"{kind}.state")
