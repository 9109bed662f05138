"""Inputs that depend only on a case's text."""

from __future__ import annotations

import math
import os
from typing import Any

import numpy as np

from . import operators
from .case import INTEGERS, NARROW_FLOATS, Case, Tensor

Array = Any  # NumPy's own annotations differ too much between the releases that this runs on.

# What NumPy lacks is held in float32, with values that the real dtype has too.
STORAGE = {name: "float32" for name in NARROW_FLOATS if name != "float16"}
# A larger tensor repeats a block. Its size is prime, so that rows differ and an index that wraps at 2^31 shows.
BLOCK = 1_048_573
HOST_MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

# NumPy promises this generator's stream, and no other's, across its releases.
generator = np.random.RandomState(0)


def make_inputs(case: Case) -> list[Array]:
    generator.seed(case.seed)
    return [fill(tensor.shape, tensor.dtype, values_for(case, tensor)) for tensor in case.tensors]


def make_output_gradient(case: Case, position: int, shape: tuple[int, ...], dtype: str) -> Array:
    """Not ones, under which the gradient of a softmax or a shuffle says nothing."""
    generator.seed([case.seed, position])
    return fill(shape, dtype, uniform(min(math.prod(shape), BLOCK), dtype, -1.0, 1.0))


def fill(shape: tuple[int, ...], dtype: str, values: Array) -> Array:
    values = values.astype(STORAGE.get(dtype, dtype))
    if dtype in STORAGE:
        values = np.copysign(np.maximum(abs(values), np.float32(2**-6)), values)  # Clear of float8's subnormals.
        values = (values.view("int32") & np.int32(-1 << (23 - NARROW_FLOATS[dtype]))).view("float32")
    count = math.prod(shape)
    if count == values.size:
        return values.reshape(shape)
    if (needed := count * values.itemsize) > HOST_MEMORY:
        raise MemoryError(f"an input needs {needed >> 20} MiB, and this host has {HOST_MEMORY >> 20}")
    return np.resize(values, shape)


def uniform(count: int, dtype: str, low: float, high: float) -> Array:
    values = generator.uniform(low, high, count)
    return values + 1j * generator.uniform(low, high, count) if dtype.startswith("complex") else values


def values_for(case: Case, tensor: Tensor) -> Array:
    """In one dimension, and at most a block of them."""
    shape = tensor.shape
    count = min(math.prod(shape), BLOCK)
    if tensor.dtype == "bool":
        return generator.random_sample(count) < 0.5
    if tensor.dtype in INTEGERS:
        return integers_for(case, tensor, count)
    if case.operator in operators.ORDERING:
        return (generator.permutation(count) + 0.5) * (8 / max(count, 1)) - 4
    values = uniform(count, tensor.dtype, *operators.RANGES.get(case.operator, (-1.0, 1.0)))
    is_square = len(shape) > 1 and shape[-1] == shape[-2]
    if case.operator in operators.POSITIVE_DEFINITE and is_square and count < BLOCK:
        matrices = values.reshape(shape)
        return ((matrices + matrices.swapaxes(-1, -2).conj()) / 2 + (shape[-1] + 1) * np.eye(shape[-1])).ravel()
    return values


def integers_for(case: Case, tensor: Tensor, count: int) -> Array:
    operator = case.operator
    if tensor.keyword in ("axis", "dim"):
        return np.arange(count)
    if operator in operators.CREATING or (operator in operators.SIZED and tensor.index > 0):
        return generator.randint(1, 4, count)
    if (bound := index_bound(case, tensor)) is not None:
        # Two writes to one place race.
        if operator in operators.WRITING_BY_INDEX and bound <= BLOCK:
            return np.resize(generator.permutation(bound), count)
        return generator.randint(0, bound, count)
    if operator in operators.ORDERING:
        return generator.permutation(count)
    # Never 0, by which processors refuse to divide.
    if tensor.dtype == "uint8" or operator in operators.POSITIVE:
        return generator.randint(1, 7, count)
    values = generator.randint(-9, 9, count)
    return values + (values >= 0)


def index_bound(case: Case, tensor: Tensor) -> int | None:
    """What the tensor's values must stay below, if they may be indices."""
    operator = case.operator
    numbers = [value for value in case.args if type(value) is int]
    if operator == "one_hot":
        classes = case.kwargs.get("num_classes", numbers[0] if numbers else 2)
        return classes if type(classes) is int and classes > 0 else 1
    if operator not in operators.INDEXING:
        return None
    indexed = case.tensors[-1 if operator == "embedding" else 0]
    if indexed is tensor:
        return None
    sizes = indexed.shape
    axis = case.kwargs.get("axis", case.kwargs.get("dim", numbers[-1] if numbers else None))
    if operator == "embedding":
        sizes = sizes[:1]
    elif operator in operators.CLASSIFYING:
        sizes = sizes[1:]
    elif operator in operators.INDEXING_AN_AXIS and type(axis) is int and -len(sizes) <= axis < len(sizes):
        sizes = (sizes[axis],)
    return min((size for size in sizes if size > 0), default=1)
