"""Torch's functions and methods in NumPy's terms, for circuits that were written for tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np

KEYWORDS = {"dim": "axis", "keepdim": "keepdims"}


def _norm(a: Any, p: Any = None, axis: Any = None, keepdims: bool = False, **options: Any) -> Any:
    order = options.get("ord") or p
    if order in (None, 2, "fro"):
        return np.sqrt(np.sum(a * a, axis=axis, keepdims=keepdims))
    return np.sum(abs(a) ** order, axis=axis, keepdims=keepdims) ** (1 / order)


def _clamp(a: Any, min: Any = None, max: Any = None) -> Any:
    a = a if min is None else np.maximum(a, min)
    return a if max is None else np.minimum(a, max)


def _softmax(a: Any, axis: int, *_: Any, **__: Any) -> Any:
    powers = np.exp(a - np.max(a, axis=axis, keepdims=True))
    return powers / np.sum(powers, axis=axis, keepdims=True)


def _pad(a: Any, pad: tuple[int, int], mode: str = "constant", value: float | None = None) -> Any:
    left, right = (np.full((*a.shape[:-1], size), value or 0.0) for size in pad)
    return np.concatenate([left, a, right], axis=-1)


# Any other name means in torch what it does in NumPy, or the check of the trace fails.
SPELLINGS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "acos": np.arccos,
    "asin": np.arcsin,
    "atan": np.arctan,
    "cat": np.concatenate,
    "chunk": lambda a, chunks, axis=0: np.array_split(a, chunks, axis),
    "clone": lambda a: 1 * a,
    "dim": np.ndim,
    "div": np.divide,
    "flatten": np.ravel,
    "linear": lambda a, weight, bias=0.0: a @ weight.T + bias,
    "mul": np.multiply,
    "neg": np.negative,
    "normalize": lambda a, p=2, axis=1, eps=1e-12, out=None: (
        a / np.maximum(_norm(a, p, axis, keepdims=True), eps)
    ),
    "numel": np.size,
    "pad": _pad,
    "permute": lambda a, *axes: np.transpose(a, np.ravel(axes)),
    "pow": np.power,
    "relu": lambda a, inplace=False: np.maximum(a, 0),
    "repeat_interleave": np.repeat,
    "sigmoid": lambda a: (1 + np.tanh(a / 2)) / 2,
    "softmax": _softmax,
    "split": lambda a, size, axis=0: np.split(a, range(size, a.shape[axis], size), axis),
    "sub": np.subtract,
    "t": np.transpose,
    "transpose": np.swapaxes,
    "unbind": lambda a, axis=0: tuple(np.moveaxis(a, axis, 0)),
    "unsqueeze": np.expand_dims,
    **dict.fromkeys(("clamp", "clip"), _clamp),
    **dict.fromkeys(("norm", "linalg_norm", "linalg_vector_norm"), _norm),
    **dict.fromkeys(("to", "type", "float", "double", "cpu", "contiguous"), lambda a, *_, **__: a),
}


def renamed(options: dict[str, Any]) -> dict[str, Any]:
    return {KEYWORDS.get(key, key): value for key, value in options.items()}


class _Size(int):
    """NumPy's `array.size`, which can also be called as torch's is."""

    shape: tuple[int, ...]

    def __call__(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]


class TensorLike(np.ndarray):
    """An array whose methods also take torch's arguments, where the two share a name."""

    @property
    def size(self) -> _Size:
        size = _Size(super().size)
        size.shape = self.shape
        return size

    def view(self, *shape: Any, **options: Any) -> Any:
        is_shape = shape and isinstance(shape[0], int | tuple | list)
        return self.reshape(*shape) if is_shape else super().view(*shape, **options)

    def transpose(self, *axes: Any) -> Any:
        return self.swapaxes(*axes) if len(axes) == 2 else super().transpose(*axes)

    def repeat(self, *counts: Any, **options: Any) -> Any:
        is_torchs = len(counts) > 1 and counts[1] is not None and counts[1] >= self.ndim
        return np.tile(self, counts) if is_torchs else super().repeat(*counts, **options)

    def sum(self, *values: Any, **options: Any) -> Any:
        return super().sum(*values, **renamed(options))

    def mean(self, *values: Any, **options: Any) -> Any:
        return super().mean(*values, **renamed(options))
