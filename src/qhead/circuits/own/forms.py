"""Sends each form that a user's circuit may take to its reader, importing only that one."""

import inspect
from pathlib import Path
from typing import Any

from qhead.base.errors import QheadError
from qhead.base.own_code import locate
from qhead.circuits.description import Circuit
from qhead.circuits.own.names import SIZES, role_of
from qhead.circuits.own.request import Request
from qhead.circuits.own.sources import is_qiskit, place_of


def read_own(source: Any, request: Request) -> Circuit:
    """From a PennyLane function or QNode, an OpenQASM file, or a Qiskit circuit.

    A function of the sizes alone may build the Qiskit circuit, or all of `from_qiskit`'s arguments.
    """
    built = _build(source, request) if callable(source) else source
    arguments = built if isinstance(built, tuple) and built else (built,)
    if isinstance(source, Path) or is_qiskit(arguments[0]):
        from qhead.circuits.own.qiskit import from_qiskit

        return from_qiskit(request, *arguments)
    if not callable(source):
        raise QheadError(
            "A circuit is a PennyLane function, a QNode or a Qiskit circuit, "
            f"not {type(source).__name__}."
        )
    from qhead.circuits.own.tracing import trace

    return trace(source, request)


def _build(function: Any, request: Request) -> Any:
    """What a function returns, if it takes neither data nor weights."""
    sizes = {"qubits": request.qubits, "layers": request.layers}
    given, named = {}, ("inputs", "weights", *(request.input_argument or ()))
    for name, parameter in inspect.signature(function).parameters.items():
        if SIZES.get(name) in sizes:
            given[name] = sizes[SIZES[name]]
        elif (
            parameter.default is parameter.empty
            or name in named
            or (parameter.default is None and role_of(name))
        ):
            return None
    try:
        return function(**given)
    except Exception as error:
        raise QheadError(locate(error, place_of(function)[0])) from error
