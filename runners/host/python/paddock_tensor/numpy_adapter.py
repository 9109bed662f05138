from __future__ import annotations

from typing import Any

import numpy as np

from .adapter import Adapter
from .inputs import Array
from .operators import names


class Library(Adapter):
    name = "numpy"
    namespaces = names("fft linalg random")
    tensor_class = "ndarray"
    has_gradients = False
    widens = True

    def check(self) -> None:
        if self.device != "cpu":
            raise RuntimeError("NumPy runs only on the CPU")
        super().check()

    def mapping(self) -> dict[str, Any]:
        keywords = {"a": "input", "x": "input", "axis": "dim", "keepdims": "keepdim"}
        operators = {
            "numpy.power": "torch.pow",
            "numpy.equal": "torch.eq",
            "numpy.max": "torch.amax",
            "numpy.min": "torch.amin",
            "numpy.expand_dims": "torch.unsqueeze",
            "numpy.transpose(a, axes)": "torch.permute(a, dims=axes)",
            "numpy.sort(a, axis=-1)": "torch.sort(a, dim=axis)[0]",
        }
        return {"torch": {"keywords": keywords, "operators": operators}}

    def dtype(self, name: str) -> Any:
        return np.dtype(name)

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, (np.ndarray, np.generic))

    def tensor(self, values: Array, dtype: str) -> Any:
        return values.astype(dtype)

    def to_array(self, tensor: Any) -> Array:
        return np.asarray(tensor)
