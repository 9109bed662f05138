"""A case, as the runner describes it, in no library's terms."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# With the bits of each one's mantissa. References often lack these.
NARROW_FLOATS = {"float16": 10, "bfloat16": 7, "float8_e4m3fn": 3, "float8_e5m2": 2}
INTEGERS = {"uint8", "int8", "int16", "int32", "int64"}
INEXACT = {*NARROW_FLOATS, "float32", "float64", "complex64", "complex128"}
DTYPES = {"bool", *INTEGERS, *INEXACT}
DTYPE_ALIASES = {"fp16": "float16", "fp32": "float32", "fp64": "float64", "bf16": "bfloat16", "bool_": "bool"}


@dataclass
class Tensor:
    index: int  # Among the case's tensors.
    shape: tuple[int, ...]
    dtype: str
    keyword: str


@dataclass
class Dtype:
    name: str


@dataclass
class Place:
    is_card: bool


class Case:
    def __init__(self, request: dict[str, Any]) -> None:
        call = request["call"]
        self.text: str = request["name"]
        self.seed = zlib.crc32(self.text.encode())
        self.is_derived: bool = request["derived"]
        self.api: str = call["api"]
        self.tensors: list[Tensor] = []
        self.args = [self._decode(value, "") for value in call["args"]]
        self.kwargs = {keyword: self._decode(value, keyword) for keyword, value in call["kwargs"].items()}
        name = self.api.rpartition(".")[2]
        self.operator = name.strip("_")  # The same for `pow`, `pow_` and `__pow__`.
        self.is_in_place = name.endswith("_") and not name.endswith("__")

    def _decode(self, value: Any, keyword: str) -> Any:
        if isinstance(value, list):
            return [self._decode(item, keyword) for item in value]
        if not isinstance(value, dict):
            return value
        if "tensor" in value:
            self.tensors.append(Tensor(len(self.tensors), tuple(value["tensor"]), value["dtype"], keyword))
            return self.tensors[-1]
        ((tag, content),) = value.items()
        return DECODERS[tag](self._decode(content, keyword))


def dtype_named(text: str) -> Dtype:
    name = text.rpartition(".")[2].lower()
    return Dtype(DTYPE_ALIASES.get(name, name))


DECODERS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "tuple": tuple,
    "slice": lambda parts: slice(*parts),
    "complex": lambda parts: complex(*parts),
    "ellipsis": lambda _: ...,
    "dtype": dtype_named,
    "place": lambda text: Place(not text.startswith("cpu")),
}
