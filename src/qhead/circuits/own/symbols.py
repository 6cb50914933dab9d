"""Stand-ins for inputs and weights that record the arithmetic done on them.

They hold no value, so whatever cannot be recorded, such as `if x > 0`, raises an error.
"""

from collections.abc import Callable, Iterable
from functools import partial
from numbers import Complex
from typing import Any, Literal

import autoray
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from qhead.circuits.description import FUNCTIONS, Angle, Formula
from qhead.circuits.own.torch_names import SPELLINGS, TensorLike, renamed

# Functions that a formula spells with others.
REWRITTEN: dict[str, Callable[..., Any]] = {
    "subtract": lambda a, b: a + -b,
    "negative": lambda a: -1 * a,
    "positive": lambda a: a,
    "conjugate": lambda a: a,
    "square": lambda a: a * a,
    "clip": SPELLINGS["clip"],
}


class Untraceable(TypeError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} cannot be recorded in a circuit. An angle may use arithmetic and NumPy's or "
            f"torch's {', '.join(name for name in FUNCTIONS if name != 'add')} and clip."
        )


class Recorder:
    """Numbers the formulas of one trace, and gives equal ones the same number."""

    def __init__(self, earlier: Iterable[Formula] = ()) -> None:
        self.formulas = {formula: index for index, formula in enumerate(earlier)}
        self.bits: set[int] = set()  # the inputs that a BasisState reads
        self.wants_more = False  # whether the function sliced past the end of the row, or padded it

    def array(self, source: Literal["input", "weight"], shape: tuple[int, ...]) -> "Symbols":
        symbols = np.empty(shape, dtype=object)
        for index in range(symbols.size):
            symbols.flat[index] = Symbol(self, Angle(source, index))
        return symbols.view(Symbols)

    def apply(self, function: str, angles: tuple[Angle, ...]) -> Angle:
        return _affine(function, angles) or Angle(
            "formula", self.formulas.setdefault(Formula(function, angles), len(self.formulas))
        )


def is_symbolic(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return any(map(is_symbolic, values))
    if isinstance(values, np.ndarray) and values.dtype == object:
        return any(isinstance(value, Symbol) for value in values.flat)
    return isinstance(values, Symbol)


def angle_of(value: Any) -> Angle:
    value = np.asarray(value).item()
    if isinstance(value, Symbol):
        return value.angle
    if not isinstance(value, Complex):
        raise Untraceable(f"An input or a weight combined with a {type(value).__name__}")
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
        if name not in {*FUNCTIONS, *REWRITTEN, *SPELLINGS}:
            raise AttributeError(f"a traced input or weight has no attribute {name}")
        return partial(_as_in_torch, name, self)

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
            return SPELLINGS["clip"](*values, **options)
        if function is np.linalg.norm:
            return SPELLINGS["norm"](*values, **options)
        return _wrapped(function._implementation(*values, **options))

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, values: Any, options: Any = None) -> Any:
        return _as_in_torch(function.__name__, *values, **options or {})


def _as_in_torch(name: str, *values: Any, **options: Any) -> Any:
    same = SPELLINGS.get(name) or getattr(np, name, None)
    if same is None:
        raise Untraceable(f"torch.{name}")
    return same(*values, **renamed(options))


def _wrapped(result: Any) -> Any:
    is_symbolic = isinstance(result, np.ndarray) and result.dtype == object
    return result.view(Symbols) if is_symbolic else result


class Symbols(_Recorded, TensorLike):
    """An array of `Symbol`, which a function may treat as NumPy's or as torch's."""

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if isinstance(part, np.ndarray) and not part.size and self.size:
            first = self.flat[0]
            if isinstance(first, Symbol) and first.angle.source == "input":
                first.recorder.wants_more = True
        return part


class Symbol(_Recorded, NDArrayOperatorsMixin):
    shape = ()
    ndim = 0
    dtype = np.dtype(object)
    device = "cpu"

    def __init__(self, recorder: Recorder, angle: Angle) -> None:
        self.recorder = recorder
        self.angle = angle

    def __float__(self) -> float:
        raise Untraceable("An input or a weight turned into a plain number, as `math` does,")

    def __bool__(self) -> bool:
        raise Untraceable("A branch on an input or a weight")


# PennyLane picks its array library by the module that a value's class comes from.
autoray.register_backend(Symbol, "numpy")
