"""Stand-ins for inputs and weights that record the arithmetic done on them.

They hold no value, so whatever cannot be recorded, such as `if x > 0`, raises an error.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import autoray
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from qhead.circuits.description import FUNCTIONS, Angle, Formula

# Functions that a formula spells with others.
REWRITTEN: dict[str, Callable[..., Any]] = {
    "subtract": lambda a, b: a + -b,
    "negative": lambda a: -1 * a,
    "positive": lambda a: a,
    "conjugate": lambda a: a,
    "square": lambda a: a * a,
    "clip": lambda a, low, high: np.minimum(np.maximum(a, low), high),
}
TORCH_NAMES = {"cat": "concatenate", "clamp": "clip", "mul": "multiply", "div": "divide"}
TORCH_ONLY = {"sigmoid": lambda a: (1 + np.tanh(a / 2)) / 2, "relu": lambda a: np.maximum(a, 0)}


class Untraceable(TypeError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} cannot be recorded in a circuit. An angle may use arithmetic and NumPy's or "
            f"torch's {', '.join(name for name in FUNCTIONS if name != 'add')} and clip."
        )


class Recorder:
    """Numbers the formulas of one trace, and gives equal ones the same number."""

    def __init__(self) -> None:
        self.formulas: dict[Formula, int] = {}

    def array(self, source: Literal["input", "weight"], shape: tuple[int, ...]) -> "Symbols":
        symbols = np.empty(shape, dtype=object)
        for index in range(symbols.size):
            symbols.flat[index] = Symbol(self, Angle(source, index))
        return symbols.view(Symbols)

    def apply(self, function: str, angles: tuple[Angle, ...]) -> Angle:
        return _affine(function, angles) or Angle(
            "formula", self.formulas.setdefault(Formula(function, angles), len(self.formulas))
        )


def angle_of(value: Any) -> Angle:
    value = np.asarray(value).item()
    if isinstance(value, Symbol):
        return value.angle
    if value.imag:
        raise Untraceable("A complex number")
    return Angle("constant", offset=float(value.real))


def _affine(function: str, angles: tuple[Angle, ...]) -> Angle | None:
    """The result as a scale and an offset, where it is one: the simulator applies those itself."""
    if function not in ("add", "multiply", "divide"):
        return None
    a, b = angles
    if a.source == "constant" and function != "divide":
        a, b = b, a
    if b.source != "constant":
        return None
    if function == "add":
        return a._replace(offset=a.offset + b.offset)
    factor = b.offset if function == "multiply" else 1 / b.offset
    return a._replace(scale=a.scale * factor, offset=a.offset * factor)


def _elementwise(ufunc: np.ufunc, *values: Any) -> Any:
    values = tuple(_unboxed(value) for value in values)
    symbol = next((value for value in values if isinstance(value, Symbol)), None)
    name = ufunc.__name__
    if symbol is None:
        return ufunc(*values)
    if name in REWRITTEN:
        return REWRITTEN[name](*values)
    if name not in FUNCTIONS:
        raise Untraceable(f"`{name}` of an input or a weight")
    return Symbol(symbol.recorder, symbol.recorder.apply(name, tuple(map(angle_of, values))))


def _unboxed(value: Any) -> Any:
    return value if isinstance(value, Symbol) else np.asarray(value).item()


class _Recorded:
    """Sends NumPy's and torch's functions to the recorder."""

    __array_priority__ = 2000

    def __getattr__(self, name: str) -> Any:
        # Torch users write `x.sin()`, and so does np.sin for each object in a plain array.
        if name not in FUNCTIONS and name not in REWRITTEN:
            raise AttributeError(f"a traced input or weight has no attribute {name}")
        return partial(getattr(np, name), self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *values: Any, **options: Any) -> Any:
        arrays = [np.asarray(value, dtype=object) for value in values]
        # `a += b` rebinds the name. NumPy would write into `a`, which may hold only floats.
        targets = options.pop("out", None)
        if ufunc.signature is None:
            ufunc = np.frompyfunc(partial(_elementwise, ufunc), ufunc.nin, 1, identity=None)
        result = getattr(ufunc, method)(*arrays, **options)
        if targets and isinstance(targets[0], Symbols):
            targets[0][...] = result
            return targets[0]
        return _wrapped(result)

    def __array_function__(self, function: Any, types: Any, values: Any, options: Any) -> Any:
        # Left alone, np.stack and its like return plain arrays, on which recording would stop.
        if function is np.clip:
            return REWRITTEN["clip"](*values)
        if function is np.linalg.norm and len(values) == 1 and not options:
            return np.sqrt(np.sum(np.square(values[0])))
        return _wrapped(function._implementation(*values, **options))

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, values: Any, options: Any = None) -> Any:
        name = function.__name__
        same = TORCH_ONLY.get(name) or getattr(np, TORCH_NAMES.get(name, name), None)
        if same is None:
            raise Untraceable(f"torch.{name}")
        keywords = {"axis" if key == "dim" else key: v for key, v in (options or {}).items()}
        return same(*values, **keywords)


def _wrapped(result: Any) -> Any:
    is_symbolic = isinstance(result, np.ndarray) and result.dtype == object
    return result.view(Symbols) if is_symbolic else result


class Symbols(_Recorded, np.ndarray):
    """An array of `Symbol`."""


class Symbol(_Recorded, NDArrayOperatorsMixin):
    shape = ()
    ndim = 0
    dtype = np.dtype(object)

    def __init__(self, recorder: Recorder, angle: Angle) -> None:
        self.recorder = recorder
        self.angle = angle

    def __float__(self) -> float:
        raise Untraceable("An input or a weight turned into a plain number, as `math` does,")

    def __bool__(self) -> bool:
        raise Untraceable("A branch on an input or a weight")


# PennyLane picks its array library by the module that a value's class comes from.
autoray.register_backend(Symbol, "numpy")
