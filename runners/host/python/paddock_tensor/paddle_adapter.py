from __future__ import annotations

from typing import Any

from .adapter import Adapter
from .case import dtype_named
from .inputs import STORAGE, Array
from .operators import names
from .paddle_mapping import MAPPING


class Library(Adapter):
    name = "paddle"
    namespaces = names("""fft linalg signal geometric nn.functional nn.quant vision.ops audio.functional incubate
        incubate.nn.functional _C_ops""")

    def mapping(self) -> dict[str, Any]:
        return MAPPING

    def activate(self) -> None:
        # The runner shows the process only its leased card.
        self._place = self.module.set_device(self.device if self.device == "cpu" else f"{self.device}:0")

    def synchronize(self) -> None:
        if self.device != "cpu":
            self.module.device.synchronize()

    def place(self, is_card: bool) -> Any:
        return self._place if is_card else self.module.CPUPlace()

    def dtype_name(self, tensor: Any) -> str:
        return dtype_named(str(tensor.dtype)).name

    def tensor(self, values: Array, dtype: str) -> Any:
        tensor = self.module.to_tensor(values)
        return tensor if values.dtype.name == dtype else tensor.astype(dtype)

    def to_array(self, tensor: Any) -> Array:
        return (tensor.astype("float32") if self.dtype_name(tensor) in STORAGE else tensor).numpy()

    def track(self, tensor: Any) -> Any:
        tensor.stop_gradient = False
        return tensor.clone()

    def is_tracked(self, tensor: Any) -> bool:
        return not tensor.stop_gradient

    def gradients(self, outputs: list[Any], inputs: list[Any], output_gradients: list[Any]) -> list[Any]:
        return list(self.module.grad(outputs, inputs, output_gradients, allow_unused=True))
