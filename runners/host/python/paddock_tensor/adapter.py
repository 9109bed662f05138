"""What the worker needs of a tensor library. The module `NAME_adapter` has one as `Library`."""

from __future__ import annotations

import importlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from .inputs import Array

Operator = Callable[..., Any]

# They stand among the operators, but touch files, run programs or change how later cases run.
NOT_OPERATORS = re.compile(
    r"load|save|dump|file|txt|regex|memmap|import|compile|eval$|program|custom|hook|doc|seed|share_|^_[^_]"
    r"|^set(_(?!value$|$)|err|buf)|^(enable|disable|use|init|register|show)_|^(test|info|source|lookfor|fork|print)$"
)


class NoOperatorError(Exception):
    pass


class Adapter(ABC):
    name: str
    namespaces: frozenset[str]  # The modules that hold operators, below the library's own.
    tensor_class = "Tensor"
    has_gradients = True
    widens = False  # Whether results come in 64 bits where other libraries keep to their inputs' 32.

    def __init__(self, device: str) -> None:
        self.device = device
        self.module: Any = importlib.import_module(self.name)
        self.tensor_type: Any = getattr(self.module, self.tensor_class)
        self._operators: dict[str, Operator] = {}

    def __str__(self) -> str:
        return f"{self.name} {self.module.__version__} on {self.device}"

    def operator(self, api: str) -> Operator:
        if api not in self._operators:
            self._operators[api] = self._find(api)
        return self._operators[api]

    def _find(self, api: str) -> Operator:
        # Libraries import `os` and the like, so attributes are never followed freely.
        library, *path, name = api.split(".")
        is_method = path == [self.tensor_class]
        is_listed = is_method or not path or ".".join(path) in self.namespaces
        if library != self.name or not is_listed or NOT_OPERATORS.search(name):
            raise NoOperatorError(f"{api} is not a tensor operator, so a case may not call it")
        found = self.module
        for part in [*path, name]:
            found = getattr(found, part, None)
        if found is None:
            raise NoOperatorError(f"{self.name} {self.module.__version__} has no {api}")
        if is_method:
            return found if callable(found) else lambda tensor: getattr(tensor, name)
        home = getattr(found, "__module__", None) or self.name
        if not callable(found) or isinstance(found, type) or home.partition(".")[0] != self.name:
            raise NoOperatorError(f"{api} is not a tensor operator, so a case may not call it")
        return found  # type: ignore[no-any-return]

    def check(self) -> None:
        """Raises unless the device computes."""
        self.activate()
        one = self.tensor(np.ones(1, "float32"), "float32")
        if self.to_array(one + one)[0] != 2:
            raise ArithmeticError("1 + 1 is not 2")

    def mapping(self) -> dict[str, Any]:
        """The built-in translations of this library's operators, laid out as a mapping file is."""
        return {}

    def activate(self) -> None:  # noqa: B027
        """Makes the device the one that new tensors go to."""

    def synchronize(self) -> None:  # noqa: B027
        """Waits for the device, and raises what went wrong there."""

    def place(self, is_card: bool) -> Any:
        return "cpu"

    def dtype(self, name: str) -> Any:
        return getattr(self.module, name)

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, self.tensor_type)

    def dtype_name(self, tensor: Any) -> str:
        return str(tensor.dtype).rpartition(".")[2]

    @abstractmethod
    def tensor(self, values: Array, dtype: str) -> Any:
        """A copy, on the device."""

    @abstractmethod
    def to_array(self, tensor: Any) -> Array:
        """In float32, where NumPy lacks its dtype."""

    def track(self, tensor: Any) -> Any:
        """Starts recording for gradients. Gives a stand-in for the tensor that may be changed in place."""
        raise NotImplementedError

    def is_tracked(self, tensor: Any) -> bool:
        raise NotImplementedError

    def gradients(self, outputs: list[Any], inputs: list[Any], output_gradients: list[Any]) -> list[Any]:
        """One for each input: None if the outputs do not depend on it."""
        raise NotImplementedError


def load_adapter(library: str, device: str) -> Adapter:
    adapter: Adapter = importlib.import_module(f".{library}_adapter", __package__).Library(device)
    try:
        adapter.check()
    except Exception as error:
        raise RuntimeError(f"{adapter} does not work: {error}") from error
    return adapter
