"""Faults to inject into chosen API calls."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from .calls import Call
from .wire import Refusal

FOREVER = math.inf


def bad_gateway() -> Refusal:
    return Refusal(502, "Server Error")


@dataclass
class Fault:
    matches: Callable[[Call], bool]
    times: float
    delay: float
    refusal: Refusal | None
    drop: bool
    after_effect: bool
    hits: list[Call] = field(default_factory=list)
    lifted: threading.Event = field(default_factory=threading.Event)

    @property
    def prevents_effect(self) -> bool:
        return bool(self.refusal or self.drop) and not self.after_effect

    def stall(self, effect_done: bool) -> None:
        if effect_done == self.after_effect:
            self.lifted.wait(None if self.delay == FOREVER else self.delay)

    def lift(self) -> None:
        """Ends the fault, and lets the calls that it delays go on."""
        self.lifted.set()


class Faults:
    def __init__(self) -> None:
        self._faults: list[Fault] = []
        self._lock = threading.Lock()

    def add(
        self,
        *operations: str,
        when: Callable[[Call], bool] = lambda call: True,
        times: float = 1,
        delay: float = 0,
        refusal: Refusal | None = None,
        drop: bool = False,
        after_effect: bool = False,
        of_report: bool = False,
    ) -> Fault:
        """Delays, refuses or drops the next calls of `operations` (none means any), before or after they act."""

        def matches(call: Call) -> bool:
            is_named = call.operation in operations and call.writes_report == of_report
            return (not operations or is_named) and when(call)

        fault = Fault(matches, times, delay, refusal, drop, after_effect)
        self._faults.append(fault)
        return fault

    def take(self, call: Call) -> Fault | None:
        with self._lock:
            for fault in self._faults:
                if not fault.lifted.is_set() and len(fault.hits) < fault.times and fault.matches(call):
                    fault.hits.append(call)
                    return fault
        return None

    def lift_all(self) -> None:
        for fault in self._faults:
            fault.lift()
