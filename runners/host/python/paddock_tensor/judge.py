"""Runs a case on the library and on its reference, and decides the outcome."""

from __future__ import annotations

import os
import re
import traceback
from dataclasses import replace
from typing import Any

from . import operators
from .adapter import NoOperatorError, load_adapter
from .case import NARROW_FLOATS, Case
from .compare import Comparison
from .execute import Call, Result
from .inputs import make_inputs
from .mapping import Mapping
from .template import UntranslatableError

Answer = dict[str, Any]

OUT_OF_MEMORY = re.compile(r"out of memory|ResourceExhausted|can't allocate memory|bad_alloc", re.IGNORECASE)
# Any other TypeError is about a call's form, which is the mapping's doing.
ABOUT_OPERANDS = re.compile(r"0-d|unsized|ufunc|boolean|Cannot cast|non-empty|these operands|^tri\(\)")


def answer(outcome: str, reason: str = "", output: str = "", *, needs_new_process: bool = False) -> Answer:
    return {"outcome": outcome, "reason": reason, "output": output[-8000:], "replace": needs_new_process}


def summary(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


def details(who: object, error: Exception) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if __package__ not in frame.filename]
    return f"{who} raised:\n{''.join(traceback.format_list(frames[-5:]))}{type(error).__name__}: {str(error)[:3000]}\n"


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or bool(OUT_OF_MEMORY.search(str(error)))


def out_of_memory(who: object, error: Exception) -> Answer:
    return answer("failed", f"out of memory: {who}: {summary(error)}", details(who, error), needs_new_process=True)


def is_mistranslated(error: Exception) -> bool:
    if isinstance(error, TypeError):
        return not ABOUT_OPERANDS.search(str(error))
    return isinstance(error, (UntranslatableError, NoOperatorError, AttributeError, NotImplementedError))


def attempt(call: Call, keeps_result: bool = True) -> Result | Exception:
    try:
        if keeps_result:
            return call.result()
        call.run()
    except Exception as error:
        return error
    return Result()


class Judge:
    def __init__(self, libraries: list[str], device: str, reference: str, mapping: str) -> None:
        if reference == device:
            raise ValueError("the reference cpu would compare the CPU with itself; use torch, numpy or none")
        if reference in libraries:
            hint = "another library" if device == "cpu" else "cpu, another library"
            raise ValueError(f"the reference {reference} would compare {reference} with itself; use {hint} or none")
        if mapping and reference in ("cpu", "none"):
            raise ValueError(f"a mapping needs another library as the reference, not {reference}")
        self._adapters = {name: load_adapter(name, device) for name in libraries}
        self._references = {
            name: load_adapter(name if reference == "cpu" else reference, "cpu")
            for name in libraries
            if reference != "none"
        }
        self._mappings = {
            name: Mapping(self._adapters[name], other, mapping)
            for name, other in self._references.items()
            if other.name != name
        }

    def answer(self, request: dict[str, Any]) -> Answer:
        try:
            return self._judge(Case(request))
        except NoOperatorError as error:
            return answer("failed", f"error: {error}")
        except Exception as error:
            if is_out_of_memory(error):
                return out_of_memory("the worker", error)
            return answer("failed", f"error: the case cannot be run: {summary(error)}", traceback.format_exc())

    def _judge(self, case: Case) -> Answer:
        library = case.api.partition(".")[0]
        adapter, reference = self._adapters[library], self._references.get(library)
        operator = adapter.operator(case.api)
        call = Call(case, make_inputs(case), adapter, operator)
        if reference and adapter.has_gradients and reference.has_gradients:
            call.with_gradients = case.operator not in operators.SIGN_FREE
        got = attempt(call, keeps_result=reference is not None)
        if isinstance(got, Exception) and (fatal := self._fatal(call, got)):
            return fatal
        if reference is None:
            return self._alone(call, got, answer("passed"))
        other = replace(call, adapter=reference, is_translated=library in self._mappings)
        if other.is_translated:
            try:
                translated = self._mappings[library].translate(case)
            except UntranslatableError as error:
                return self._untranslated(call, got, other, error)
            if translated is None:
                return self._alone(call, got, answer("skipped", f"not compared: the mapping leaves out {case.api}"))
            other.operator = translated
        return self._against(call, got, other)

    @staticmethod
    def _fatal(call: Call, error: Exception) -> Answer | None:
        """What fails even a call that is not legal."""
        if is_out_of_memory(error):
            return out_of_memory(call.adapter, error)
        if call.adapter.device != "cpu":
            try:
                call.adapter.check()
            except Exception:
                reason = f"error: the device no longer works after {summary(error)}"
                return answer("failed", reason, details(call.adapter, error), needs_new_process=True)
        return None

    @staticmethod
    def _alone(call: Call, got: Result | Exception, if_it_works: Answer) -> Answer:
        if not isinstance(got, Exception):
            return if_it_works
        if call.case.is_derived:
            return answer("skipped", f"invalid: no reference says that it should work: {summary(got)}")
        return answer("failed", f"error: {summary(got)}", details(call.adapter, got))

    @staticmethod
    def _untranslated(call: Call, got: Result | Exception, other: Call, error: Exception) -> Answer:
        why = summary(error).removeprefix("UntranslatableError: ").removeprefix("NoOperatorError: ")
        reason = f"the mapping cannot translate this call of {call.case.api} to {other.adapter.name}: {why}"
        if isinstance(got, Exception) and not call.case.is_derived:
            return answer("failed", f"error: {summary(got)}", f"{details(call.adapter, got)}Also, {reason}\n")
        return answer("failed", f"error: {reason}", "Give it an entry in a `mapping` file; null leaves it out.\n")

    @staticmethod
    def _consult(other: Call) -> Result | Exception:
        """Asks less of a reference that lacks a narrow float or a derivative. `other` is left as it was last tried."""
        # If the process dies from here on, this line is the last of the case's output.
        os.write(2, f"The library under test has finished. Calling the reference, {other.adapter}.\n".encode())
        widths = (False, True) if any(name in other.case.text for name in NARROW_FLOATS) else (False,)
        for other.with_gradients in (True, False) if other.with_gradients else (False,):  # noqa: B020
            for other.is_widened in widths:
                expected = attempt(other)
                if not isinstance(expected, Exception) or is_out_of_memory(expected):
                    return expected
        return expected

    def _against(self, call: Call, got: Result | Exception, other: Call) -> Answer:
        case, adapter, reference = call.case, call.adapter, other.adapter
        expected = self._consult(other)
        if isinstance(expected, Exception):
            return self._rejected(call, got, other, expected)
        notes = ["values are random, and not compared"] if operators.is_unpredictable(case) else []
        if call.with_gradients and not other.with_gradients:
            notes.append("the reference has no gradient to compare with")
            if isinstance(got, Exception):
                got = attempt(replace(call, with_gradients=False))
        if isinstance(got, Exception):
            # The reference ran the plain form, which may broadcast where this one may not.
            if case.is_in_place and len(case.tensors) > 1 and expected.outputs[0].shape != case.tensors[0].shape:
                return self._rejected(call, got, other, ValueError("the result does not fit the first tensor"))
            return answer("failed", f"error: {summary(got)}", f"{details(adapter, got)}{reference} accepts the call.\n")
        comparison = Comparison(case, other.is_widened, adapter.widens or reference.widens)
        if difference := comparison.difference(got, expected):
            return answer("failed", f"wrong result: {difference}", f"{adapter} was compared with {reference}.\n")
        return answer("passed", "; ".join(notes))

    def _rejected(self, call: Call, got: Result | Exception, other: Call, error: Exception) -> Answer:
        reference = f"the reference, {other.adapter},"
        if is_out_of_memory(error):
            return out_of_memory(reference[:-1], error)
        if other.is_translated and is_mistranslated(error):
            return self._untranslated(call, got, other, error)
        if not isinstance(got, Exception):
            return answer("skipped", f"invalid: only {reference} rejects it: {summary(error)}")
        if call.case.is_derived or other.is_translated:
            return answer("skipped", f"invalid: {reference} rejects it too: {summary(error)}")
        return answer("failed", f"error: {summary(got)}", details(call.adapter, got))
