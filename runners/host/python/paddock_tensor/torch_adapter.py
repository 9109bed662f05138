from __future__ import annotations

import importlib
from typing import Any

from .adapter import Adapter
from .inputs import STORAGE, Array
from .operators import names


class Library(Adapter):
    name = "torch"
    namespaces = names("fft linalg special nn.functional")

    def __init__(self, device: str) -> None:
        super().__init__(device)
        if device == "npu":
            importlib.import_module("torch_npu")
        # Kunlunxin's build answers to "cuda"; PyTorch's own "xpu" is Intel's.
        self._kind = {"gpu": "cuda", "xpu": "cuda"}.get(device, device)

    def mapping(self) -> dict[str, Any]:
        keywords = {"dim": "axis", "dims": "axes", "keepdim": "keepdims"}
        operators = {
            "torch.cat": "numpy.concatenate",
            "torch.pow": "numpy.power",
            "torch.eq": "numpy.equal",
            "torch.neg": "numpy.negative",
            "torch.sub": "numpy.subtract",
            "torch.mul": "numpy.multiply",
            "torch.div": "numpy.divide",
            "torch.permute": "numpy.transpose",
            "torch.unsqueeze": "numpy.expand_dims",
            "torch.transpose(input, dim0, dim1)": "numpy.swapaxes(input, dim0, dim1)",
        }
        return {"numpy": {"keywords": keywords, "operators": operators}}

    def activate(self) -> None:
        # A default device slows every call, so the CPU is "none".
        self.module.set_default_device(None if self.device == "cpu" else self._kind)

    def synchronize(self) -> None:
        if self.device != "cpu":
            getattr(self.module, self._kind).synchronize()

    def place(self, is_card: bool) -> Any:
        return self._kind if is_card else "cpu"

    def tensor(self, values: Array, dtype: str) -> Any:
        return self.module.tensor(values, dtype=self.dtype(dtype), device=self._kind)

    def to_array(self, tensor: Any) -> Array:
        return (tensor.float() if self.dtype_name(tensor) in STORAGE else tensor).numpy(force=True)

    def track(self, tensor: Any) -> Any:
        return tensor.requires_grad_().clone()

    def is_tracked(self, tensor: Any) -> bool:
        return bool(tensor.requires_grad)

    def gradients(self, outputs: list[Any], inputs: list[Any], output_gradients: list[Any]) -> list[Any]:
        return list(self.module.autograd.grad(outputs, inputs, output_gradients, allow_unused=True))
