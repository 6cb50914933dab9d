"""Finds a user's circuit from its name in params.yaml, and names it in messages."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qhead.base.errors import QheadError
from qhead.base.own_code import IN_A_MODULE, load_own

QASM_SUFFIXES = (".qasm", ".qasm3")


def is_own(ansatz: str) -> bool:
    return bool(IN_A_MODULE.fullmatch(ansatz) or data_files(ansatz))


def data_files(ansatz: str) -> list[Path]:
    """The files other than Python modules that an ansatz reads, from the study's folder."""
    return [Path(ansatz)] if ansatz.lower().endswith(QASM_SUFFIXES) else []


def load(ansatz: str) -> Any:
    """An OpenQASM file's path, or the object `module:name` as the module's file has it now."""
    if not data_files(ansatz):
        return load_own(ansatz)
    if not Path(ansatz).is_file():
        raise QheadError(f"The ansatz needs the file {ansatz}, from the current folder.")
    return Path(ansatz)


def is_qiskit(value: Any) -> bool:
    """Qiskit is optional, and whoever holds one of its circuits has imported it."""
    return "qiskit" in sys.modules and isinstance(value, sys.modules["qiskit"].QuantumCircuit)


def place_of(function: Callable[..., Any]) -> tuple[str, str]:
    """A function's file, and how a message names the function."""
    # A functools.partial keeps its function in `func`. A template class has no code of its own.
    plain = inspect.unwrap(getattr(function, "func", function))
    name = getattr(plain, "__name__", "the circuit")
    if code := getattr(plain, "__code__", None):
        return code.co_filename, f"{code.co_filename}, line {code.co_firstlineno}: {name}"
    return name, name
