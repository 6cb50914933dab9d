"""Finds a user's circuit from its name in params.yaml, and says where it failed."""

import re
import runpy
import sys
from pathlib import Path
from traceback import extract_tb
from typing import Any

from qhead.base.errors import QheadError, suggest

IN_A_MODULE = re.compile(r"\w+(\.\w+)*:\w+")
QASM_SUFFIXES = (".qasm", ".qasm3")


def is_own(ansatz: str) -> bool:
    return bool(IN_A_MODULE.fullmatch(ansatz) or data_files(ansatz))


def data_files(ansatz: str) -> list[Path]:
    """The files other than Python modules that an ansatz reads, from the study's folder."""
    return [Path(ansatz)] if ansatz.lower().endswith(QASM_SUFFIXES) else []


def load(ansatz: str) -> Any:
    """An OpenQASM file's path, or the object `module:name` as the module's file has it now."""
    module, _, name = ansatz.partition(":")
    (path,) = data_files(ansatz) or [Path(*module.split(".")).with_suffix(".py")]
    if not path.is_file():
        raise QheadError(f"The ansatz {ansatz} needs the file {path} in the current folder.")
    if data_files(ansatz):
        return path
    sys.path.insert(0, "")  # for its own imports
    try:
        # An import could serve an older copy, from this process or from __pycache__.
        contents = runpy.run_path(str(path))
    except Exception as error:
        raise QheadError(locate(error, str(path))) from error
    finally:
        sys.path.remove("")
    circuits = [key for key, value in contents.items() if callable(value) or is_qiskit(value)]
    if name not in circuits:
        remedy = suggest(name, circuits) if circuits else "It defines none."
        raise QheadError(f"{path} has no function {name}. {remedy}")
    return contents[name]


def is_qiskit(value: Any) -> bool:
    """Qiskit is optional, and whoever holds one of its circuits has imported it."""
    return "qiskit" in sys.modules and isinstance(value, sys.modules["qiskit"].QuantumCircuit)


def locate(error: Exception, file: str) -> str:
    """An error, after the last line of `file` that it passed through."""
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file]
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    where = f"{file}, line {lines[-1]}" if lines else file
    return f"{where}: {type(error).__name__}: {error}"
