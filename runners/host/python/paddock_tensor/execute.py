"""One call of a case on one library."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .adapter import Adapter, Operator
from .case import DTYPES, INEXACT, NARROW_FLOATS, Case, Dtype, Place, Tensor
from .inputs import Array, make_output_gradient


@dataclass
class Value:
    shape: tuple[int, ...]
    dtype: str | None  # None for a plain Python value.
    array: Array


@dataclass
class Result:
    outputs: list[Value] = field(default_factory=list)
    gradients: dict[int, Value | None] = field(default_factory=dict)  # By the input's place among the tensors.


@dataclass
class Call:
    case: Case
    inputs: list[Array]
    adapter: Adapter
    operator: Operator
    with_gradients: bool = False
    is_translated: bool = False
    is_widened: bool = False  # Narrow floats become float32.

    def run(self) -> None:
        """For when nothing will be compared."""
        self._forward()
        self.adapter.synchronize()

    def result(self) -> Result:
        tracked, outputs = self._forward()
        result = Result([self._fetch(output) for output in outputs])
        if tracked:
            result.gradients = dict(zip(tracked, self._backward(list(tracked.values()), outputs, result.outputs)))
        self.adapter.synchronize()
        return result

    def _forward(self) -> tuple[dict[int, Any], list[Any]]:
        case, adapter = self.case, self.adapter
        adapter.activate()
        tensors = [adapter.tensor(values, self._dtype(spec.dtype)) for spec, values in zip(case.tensors, self.inputs)]
        tracked = {}
        if self.with_gradients:
            tracked = {spec.index: tensors[spec.index] for spec in case.tensors if spec.dtype in INEXACT}
            for index, tensor in tracked.items():
                tensors[index] = adapter.track(tensor)
        args = [self._argument(value, tensors) for value in case.args]
        kwargs = {keyword: self._argument(value, tensors) for keyword, value in case.kwargs.items()}
        returned = self.operator(*args, **kwargs)
        if returned is NotImplemented:
            raise TypeError("the method does not take these operands")
        # What counts for such an operator is what became of its first tensor.
        is_in_place = case.is_in_place and not self.is_translated and adapter.is_tensor(returned)
        if tensors and (is_in_place or returned is None or case.operator == "setitem"):
            returned = tensors[0]
        return tracked, list(leaves(returned))

    def _backward(self, inputs: list[Any], outputs: list[Any], fetched: list[Value]) -> list[Value | None]:
        adapter = self.adapter
        tracked, weights = [], []
        for position, (output, value) in enumerate(zip(outputs, fetched)):
            if value.dtype in INEXACT and adapter.is_tracked(output):
                tracked.append(output)
                weight = make_output_gradient(self.case, position, value.shape, value.dtype)
                weights.append(adapter.tensor(weight, value.dtype))
        if not tracked:
            return [None] * len(inputs)
        return [None if each is None else self._fetch(each) for each in adapter.gradients(tracked, inputs, weights)]

    def _dtype(self, name: str) -> str:
        return "float32" if self.is_widened and name in NARROW_FLOATS else name

    def _argument(self, value: Any, tensors: list[Any]) -> Any:
        kind = type(value)
        if kind is Tensor:
            return tensors[value.index]
        if kind is list or kind is tuple:
            return kind([self._argument(item, tensors) for item in value])
        if kind is Dtype:
            if value.name not in DTYPES:
                raise TypeError(f"there is no dtype named {value.name}")
            return self.adapter.dtype(self._dtype(value.name))
        if kind is str and value in DTYPES:
            return self.adapter.dtype(self._dtype(value)) if self.is_translated else self._dtype(value)
        return self.adapter.place(value.is_card) if kind is Place else value

    def _fetch(self, value: Any) -> Value:
        if self.adapter.is_tensor(value):
            return Value(tuple(value.shape), self.adapter.dtype_name(value), self.adapter.to_array(value))
        array = np.asarray(value if isinstance(value, (int, float, complex)) else str(value))
        return Value((), None, array)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves(item)
    else:
        yield value
