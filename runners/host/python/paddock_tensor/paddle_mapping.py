"""The adapter's table of Paddle's operators in PyTorch and NumPy. Those that are alike there need no entry."""

from __future__ import annotations

import math
from typing import Any

from .operators import names


def each(operators: str, source: str, target: str) -> dict[str, str]:
    """Entries of one form. `a:b` is Paddle's `a` and the reference's `b`."""
    pairs = [(name.partition(":")[0], name.rpartition(":")[2]) for name in names(operators)]
    return {f"paddle.{ours}({source})": target.format(theirs) for ours, theirs in pairs}


def axes_of(x: Any, axis: Any) -> tuple[int, ...]:
    """Paddle reduces all axes for None or [], and lets a 0-D tensor have the axis 0 or -1."""
    axes = tuple(range(x.ndim)) if axis is None or axis in ([], ()) else tuple(listed(axis))
    return () if x.ndim == 0 and set(axes) <= {0, -1} else axes


def listed(value: Any) -> list[int]:
    return [int(item) for item in value] if isinstance(value, (list, tuple)) else [int(value)]


def reduction(name: str) -> Any:
    def reduce(library: Any, x: Any, axis: Any = None, keepdim: bool = False) -> Any:
        return getattr(library, name)(x, axis=axes_of(x, axis), keepdims=keepdim)

    return reduce


def total(library: Any, x: Any, axis: Any = None, dtype: Any = None, keepdim: bool = False) -> Any:
    return library.sum(x, axis=axes_of(x, axis), dtype=dtype, keepdims=keepdim)


def add_n(_: Any, inputs: Any) -> Any:
    first, *rest = inputs if isinstance(inputs, (list, tuple)) else [inputs]
    if any(other.shape != first.shape for other in rest):
        raise ValueError("the shapes differ")
    return sum(rest, first)


def reshape(library: Any, x: Any, shape: Any) -> Any:
    # A 0 copies that dimension, unless the tensor has no elements.
    copies = 0 not in x.shape
    return library.reshape(x, [x.shape[at] if size == 0 and copies else int(size) for at, size in enumerate(shape)])


def squeeze(library: Any, x: Any, axis: Any = None) -> Any:
    return library.squeeze(x, tuple(at for at in axes_of(x, axis) if x.shape[at] == 1))


def unsqueeze(_: Any, x: Any, axis: Any) -> Any:
    for at in listed(axis):
        if not -x.ndim - 1 <= at <= x.ndim:
            raise IndexError(f"there is no axis {at}")
        x = x[(slice(None),) * (at % (x.ndim + 1)) + (None,)]
    return x


def split(_: Any, x: Any, num_or_sections: Any, axis: Any = 0) -> Any:
    size = x.shape[axis]
    if isinstance(num_or_sections, int):
        sizes = [size // num_or_sections] * num_or_sections
    else:
        sizes = [size - sum(num_or_sections) - 1 if each == -1 else each for each in num_or_sections]
    if sum(sizes) != size or min(sizes) < 0:
        raise ValueError(f"{size} does not split into {num_or_sections}")
    before = (slice(None),) * (int(axis) % x.ndim)
    return [x[(*before, slice(sum(sizes[:at]), sum(sizes[: at + 1])))] for at in range(len(sizes))]


def flatten(library: Any, x: Any, start_axis: int = 0, stop_axis: int = -1) -> Any:
    shape = tuple(x.shape) or (1,)
    start, stop = range(len(shape))[start_axis], range(len(shape))[stop_axis] + 1
    return library.reshape(x, (*shape[:start], math.prod(shape[start:stop]), *shape[stop:]))


def gather(_: Any, x: Any, index: Any, axis: int | None = None) -> Any:
    before = (slice(None),) * range(x.ndim)[axis or 0]
    return x[(*before, index.squeeze(1) if index.ndim == 2 else index)]


def index_select(library: Any, x: Any, index: Any, axis: int = 0) -> Any:
    if index.ndim == 0:
        raise ValueError("the index must have a dimension")
    return gather(library, x, index, axis)


def numpy_softmax(numpy: Any, x: Any, axis: int = -1) -> Any:
    powers = numpy.exp(x)
    return powers / powers.sum(axes_of(x, axis), keepdims=True)


def numpy_picked(numpy: Any, x: Any, axis: int, keepdim: bool, pick: Any) -> Any:
    """The values and indices that `pick` chooses from each row."""
    rows = numpy.atleast_1d(x)
    indices = numpy.expand_dims(numpy.apply_along_axis(pick, axis, rows) if rows.size else rows.argmin(axis), axis)
    found = numpy.take_along_axis(rows, indices, axis), indices
    return found if keepdim and x.ndim else [each.squeeze(axis) for each in found]


def numpy_kthvalue(numpy: Any, x: Any, k: int, axis: int | None = None, keepdim: bool = False) -> Any:
    return numpy_picked(numpy, x, -1 if axis is None else axis, keepdim, lambda row: row.argsort()[k - 1])


def numpy_mode(numpy: Any, x: Any, axis: int = -1, keepdim: bool = False) -> Any:
    def last_of_commonest(row: Any) -> Any:
        values, counts = numpy.unique(row, return_counts=True)
        return numpy.flatnonzero(row == values[counts.argmax()])[-1]

    return numpy_picked(numpy, x, axis, keepdim, last_of_commonest)


UNARY = """abs ceil floor trunc exp expm1 log log1p log2 log10 sqrt square reciprocal sign sin cos tan sinh cosh tanh
    isnan isinf isfinite logical_not conj real imag angle deg2rad rad2deg neg:negative asin:arcsin acos:arccos
    atan:arctan asinh:arcsinh acosh:arccosh atanh:arctanh bitwise_not linalg.det linalg.inv inverse:linalg.inv"""
BINARY = """add subtract multiply divide floor_divide remainder mod:remainder maximum minimum fmax fmin atan2:arctan2
    not_equal greater_equal less_equal greater_than:greater less_than:less logical_and logical_or logical_xor
    bitwise_and bitwise_or bitwise_xor logaddexp hypot heaviside copysign gcd lcm kron matmul linalg.solve"""

# Written in what the two references have in common.
SHARED = {
    **{f"paddle.{name}": reduction(name) for name in ("mean", "amax", "amin", "all", "any")},
    "paddle.max": reduction("amax"),
    "paddle.min": reduction("amin"),
    "paddle.sum": total,
    "paddle.add_n": add_n,
    "paddle.reshape": reshape,
    "paddle.squeeze": squeeze,
    "paddle.unsqueeze": unsqueeze,
    "paddle.split": split,
    "paddle.flatten": flatten,
    "paddle.gather": gather,
    "paddle.index_select": index_select,
}

TORCH = {
    **SHARED,
    **each(UNARY, "x", "torch.{}(x)"),
    **each(BINARY + " pow equal:eq bmm mm", "x, y", "torch.{}(x, y)"),
    **each("zeros ones empty", "shape, dtype='float32'", "torch.{}(shape, dtype=dtype)"),
    **each("zeros_like ones_like empty_like", "x, dtype", "torch.{}(x, dtype=dtype)"),
    **each("rand randn", "shape, dtype='float32'", "torch.{}(shape, dtype=dtype)"),
    **each("cast astype", "x, dtype", "torch.Tensor.to(x, dtype)"),
    **each("concat:cat stack", "x, axis=0", "torch.{}(x, dim=axis)"),
    **each("argmax argmin", "x, axis, keepdim", "torch.{}(x, dim=axis, keepdim=keepdim)"),
    **each("fft.fftshift fft.ifftshift", "x, axes", "torch.{}(x, dim=axes)"),
    **each("nn.functional.softmax nn.functional.log_softmax", "x, axis=-1", "torch.{}(x, dim=axis)"),
    **each("expand broadcast_to", "x, shape", "torch.broadcast_to(x, shape)"),
    "paddle.full(shape, fill_value, dtype='float32')": "torch.full(shape, fill_value, dtype=dtype)",
    "paddle.full_like(x, fill_value, dtype)": "torch.full_like(x, fill_value, dtype=dtype)",
    "paddle.transpose(x, perm)": "torch.permute(x, perm)",
    "paddle.tile(x, repeat_times)": "torch.tile(x, repeat_times)",
    "paddle.flip": lambda torch, x, axis: torch.flip(x, listed(axis)),
    "paddle.roll(x, shifts, axis)": "torch.roll(x, shifts, dims=axis)",
    "paddle.kthvalue(x, k, axis=-1, keepdim=False)": "torch.kthvalue(x, k, axis, keepdim)",
    "paddle.sort(x, axis=-1, descending=False)": "torch.sort(x, axis, descending)[0]",
    "paddle.topk(x, k, axis=-1, largest=True)": "torch.topk(x, k, axis, largest)",
    "paddle.take_along_axis(arr, indices, axis)": "torch.take_along_dim(arr, indices, axis)",
    "paddle.where(condition, x, y)": "torch.where(condition, x, y)",
    "paddle.nn.functional.linear(x, weight, bias)": "torch.nn.functional.linear(x, torch.t(weight), bias=bias)",
}

NUMPY = {
    **SHARED,
    **each(UNARY, "x", "numpy.{}(x)"),
    **each(BINARY + " pow:power equal bmm:matmul mm:matmul", "x, y", "numpy.{}(x, y)"),
    **each("zeros ones empty", "shape, dtype='float32'", "numpy.{}(shape, dtype=dtype)"),
    **each("zeros_like ones_like empty_like", "x, dtype", "numpy.{}(x, dtype=dtype)"),
    **each("cast astype", "x, dtype", "numpy.ndarray.astype(x, dtype)"),
    **each("concat:concatenate stack", "x, axis=0", "numpy.{}(x, axis=axis)"),
    **each("argmax argmin", "x, axis, keepdim", "numpy.{}(x, axis=axis, keepdims=keepdim)"),
    **each("expand broadcast_to", "x, shape", "numpy.broadcast_to(x, shape)"),
    "paddle.full(shape, fill_value, dtype='float32')": "numpy.full(shape, fill_value, dtype=dtype)",
    "paddle.full_like(x, fill_value, dtype)": "numpy.full_like(x, fill_value, dtype=dtype)",
    "paddle.transpose(x, perm)": "numpy.transpose(x, perm)",
    "paddle.tile(x, repeat_times)": "numpy.tile(x, repeat_times)",
    "paddle.chunk(x, chunks, axis=0)": "numpy.split(x, chunks, axis)",
    "paddle.clip(x, min=None, max=None)": "numpy.clip(x, min, max)",
    "paddle.nan_to_num(x, nan, posinf, neginf)": "numpy.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)",
    "paddle.flip(x, axis)": "numpy.flip(x, axis)",
    "paddle.roll(x, shifts, axis)": "numpy.roll(x, shifts, axis=axis)",
    "paddle.tril(x, diagonal=0)": "numpy.tril(x, diagonal)",
    "paddle.triu(x, diagonal=0)": "numpy.triu(x, diagonal)",
    "paddle.where(condition, x, y)": "numpy.where(condition, x, y)",
    "paddle.nn.functional.relu(x)": "numpy.maximum(x, 0)",
    "paddle.kthvalue": numpy_kthvalue,
    "paddle.mode": numpy_mode,
    "paddle.nn.functional.softmax": numpy_softmax,
}

MAPPING = {
    "torch": {
        "keywords": {"x": "input", "y": "other", "axis": "dim", "axes": "dim", "epsilon": "eps", "name": None},
        "operators": TORCH,
    },
    "numpy": {"keywords": {"keepdim": "keepdims", "name": None}, "operators": NUMPY},
}
