"""A user's PennyLane function: finding it, calling it, and saying where it failed."""

import inspect
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from traceback import extract_tb
from typing import Any

import pennylane as qml

from qhead.base.errors import QheadError, suggest

# What each argument is given, by the names that researchers use for it.
ROLES = {
    **dict.fromkeys(("inputs", "input", "x", "features", "data"), "inputs"),
    **dict.fromkeys(("weights", "w", "params", "parameters", "theta", "thetas"), "weights"),
    **dict.fromkeys(("qubits", "n_qubits", "num_qubits", "n_wires", "num_wires"), "qubits"),
    **dict.fromkeys(("layers", "n_layers", "num_layers"), "layers"),
    "wires": "wires",
}


def load_function(name: str) -> Callable[..., Any]:
    """`module:function`, from the module's file in the current folder as that file is now."""
    module, _, attribute = name.partition(":")
    path = Path(*module.split(".")).with_suffix(".py")
    if not path.is_file():
        raise QheadError(f"The ansatz {name} needs the file {path} in the current folder.")
    sys.path.insert(0, "")  # for its own imports
    try:
        # An import could serve an older copy, from this process or from __pycache__.
        contents = runpy.run_path(str(path))
    except Exception as error:
        raise QheadError(locate(error, str(path))) from error
    finally:
        sys.path.remove("")
    functions = [key for key, value in contents.items() if callable(value)]
    if attribute not in functions:
        remedy = suggest(attribute, functions) if functions else "It defines none."
        raise QheadError(f"{path} has no function {attribute}. {remedy}")
    return contents[attribute]


def locate(error: Exception, file: str) -> str:
    """An error, after the last line of `file` that it passed through."""
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file]
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    where = f"{file}, line {lines[-1]}" if lines else file
    return f"{where}: {type(error).__name__}: {error}"


class OwnFunction:
    """A function, and the sizes at which it is to be called."""

    def __init__(
        self, function: Callable[..., Any], qubits: int, layers: int, encoding: str, inputs: int
    ) -> None:
        self.function = function.func if isinstance(function, qml.QNode) else function
        self.qubits, self.layers, self.encoding, self.inputs = qubits, layers, encoding, inputs
        # A functools.partial keeps its function in `func`. A template class has no code of its own.
        plain = inspect.unwrap(getattr(self.function, "func", self.function))
        code = getattr(plain, "__code__", None)
        name = getattr(plain, "__name__", "the circuit")
        self.file = code.co_filename if code else name
        self.place = f"{self.file}, line {code.co_firstlineno}: {name}" if code else name
        self.roles = self._assign_roles()
        self.encodes = "inputs" in self.roles.values()
        if self.encodes and encoding != "angle":
            raise self.fault(
                f"takes the inputs and encodes them itself, so encoding {encoding} would be "
                "ignored. Leave encoding as angle, or take (weights, wires)."
            )

    def fault(self, complaint: str) -> QheadError:
        return QheadError(f"{self.place} {complaint}")

    def __call__(self, inputs: Any, weights: Any) -> Any:
        given = {"inputs": inputs, "weights": weights, "wires": list(range(self.qubits))}
        given |= {"qubits": self.qubits, "layers": self.layers}
        return self.function(**{name: given[role] for name, role in self.roles.items()})

    def _assign_roles(self) -> dict[str, str]:
        arguments = inspect.signature(self.function).parameters
        roles = {name: ROLES[name] for name in arguments if name in ROLES}
        unknown = [
            name
            for name, argument in arguments.items()
            if name not in roles
            and argument.default is argument.empty
            and argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        ]
        # Other names are read by position, as (inputs, weights) or (weights) alone.
        for role in ("weights", "inputs"):
            if unknown and role not in roles.values():
                roles[unknown.pop()] = role
        if unknown or list(roles.values()).count("weights") != 1:
            raise self.fault(
                f"takes ({', '.join(arguments)}). It should take (inputs, weights) or "
                "(weights, wires), with all of its weights in one array."
            )
        return roles
