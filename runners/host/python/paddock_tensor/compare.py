"""Whether two results agree."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import operators
from .case import NARROW_FLOATS, Case
from .execute import Result, Value
from .inputs import BLOCK, Array

TOLERANCE = 1e-2
NOISE = 1e-4  # A result that is smaller throughout may be the rounding error of a 0.
HALF_AS_WIDE = {"float64": "float32", "complex128": "complex64"}


@dataclass
class Comparison:
    case: Case
    is_widened: bool  # The reference worked in float32 where the case has narrow floats.
    either_widens: bool

    def difference(self, got: Result, expected: Result) -> str:
        """The first one in words, or nothing."""
        if len(got.outputs) != len(expected.outputs):
            return f"there are {len(got.outputs)} outputs, expected {len(expected.outputs)}"
        for position, (output, wanted) in enumerate(zip(got.outputs, expected.outputs)):
            if text := self._between(output, wanted):
                return f"output {position + 1} {text}" if len(got.outputs) > 1 else f"the output {text}"
        for index, wanted_gradient in expected.gradients.items():
            if wanted_gradient is None:
                continue
            gradient = got.gradients.get(index)
            if gradient is None:
                text = "is missing" if wanted_gradient.array.any() else ""
            else:
                text = self._between(gradient, wanted_gradient)
            if text:
                return f"the gradient of tensor {index + 1} {text}"
        return ""

    def _between(self, got: Value, expected: Value) -> str:
        if got.shape != expected.shape:
            return f"has shape {list(got.shape)}, expected {list(expected.shape)}"
        if got.array.size != expected.array.size:
            return f"holds {got.array.size} values, expected {expected.array.size}"
        if got.dtype and expected.dtype and not self._dtypes_agree(got.dtype, expected.dtype):
            return f"has dtype {got.dtype}, expected {expected.dtype}"
        return "" if operators.is_unpredictable(self.case) else self._between_values(got, expected)

    def _dtypes_agree(self, got: str, expected: str) -> bool:
        text = self.case.text
        if got == expected or (self.is_widened and got in NARROW_FLOATS and got in text and expected == "float32"):
            return True
        # A 64-bit dtype that the case never names is NumPy's habit, and no fault.
        return self.either_widens and any(
            wide not in text
            and (HALF_AS_WIDE.get(wide) == other or (wide, other) == ("int64", "int32") and other in text)
            for wide, other in ((got, expected), (expected, got))
        )

    def _absolute_tolerance(self, expected: Array) -> float:
        """Less for a small result, such as a mean or a wide softmax, for which zeros would otherwise do."""
        sizes = abs(expected[:BLOCK])
        largest = float(sizes.max(initial=0, where=np.isfinite(sizes)))
        if largest < NOISE or any(name in self.case.text for name in NARROW_FLOATS):
            return TOLERANCE
        return min(TOLERANCE, largest / 4)

    def _between_values(self, got: Value, expected: Value) -> str:
        ours, theirs = got.array.reshape(-1), expected.array.reshape(-1)
        if self.case.operator in operators.SIGN_FREE:
            ours, theirs = abs(ours), abs(theirs)
        is_inexact = ours.dtype.kind in "fc" and theirs.dtype.kind in "fc"
        # One step of a float8 is more than the tolerance, and a float32 reference has not rounded to it.
        relative = max(TOLERANCE, 2.0 ** -NARROW_FLOATS.get(got.dtype or "", 52)) if self.is_widened else TOLERANCE
        absolute = self._absolute_tolerance(theirs) if is_inexact else 0.0
        wrong, first = 0, 0
        for start in range(0, ours.size, BLOCK):  # Each step of a comparison makes an array as large again.
            left, right = ours[start : start + BLOCK], theirs[start : start + BLOCK]
            agree = np.isclose(left, right, relative, absolute, equal_nan=True) if is_inexact else left == right
            if not np.all(agree):
                first = first if wrong else start + int(np.argmin(agree))
                wrong += left.size - int(np.sum(agree))
        if not wrong:
            return ""
        at = [int(index) for index in np.unravel_index(first, got.shape)]
        return f"differs in {wrong} of {ours.size} values: at {at} it is {ours[first]!s}, expected {theirs[first]!s}"
