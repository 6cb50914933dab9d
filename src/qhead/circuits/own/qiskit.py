"""A Qiskit circuit, or an OpenQASM 3 file that Qiskit reads. Qiskit's qubit k is wire k."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from qhead.base.errors import QheadError, suggest
from qhead.circuits.description import Circuit, Gate, Observable, Term
from qhead.circuits.own.names import data_among, stem
from qhead.circuits.own.request import Request
from qhead.circuits.own.symbols import Recorder, Untraceable, angle_of

try:
    from qiskit import qasm3, transpile
    from qiskit.exceptions import QiskitError
    from qiskit.quantum_info import SparsePauliOp
except ImportError:
    raise QheadError("Reading OpenQASM needs Qiskit: pip install qiskit-qasm3-import") from None

GATES: dict[str, Any] = {"rx": "RX", "ry": "RY", "rz": "RZ", "h": "H", "cx": "CNOT", "cz": "CZ"}
# SymPy's names for functions, where NumPy's differ.
SPELLINGS = {"Add": "add", "Mul": "multiply", "Pow": "power", "Abs": "absolute"}


def from_qiskit(
    request: Request,
    source: Any,
    inputs: Iterable[Any] | None = None,
    weights: Iterable[Any] | None = None,
    observables: Any = None,
) -> Circuit:
    """A circuit that has no parameters for inputs follows the encoding, unless `inputs` is []."""
    is_file = isinstance(source, Path)
    program = _read(source) if is_file else source
    observables = request.observables if observables is None else observables
    try:
        circuit = _convert(request, program, inputs, weights, observables)
    except (ValueError, Untraceable, QiskitError) as error:
        place = source if is_file else "The Qiskit circuit"
        reason = error if isinstance(error, ValueError) else f"cannot be used: {error}"
        raise QheadError(f"{place} {reason}") from error
    if request.execution:
        request.execution.require_support(circuit)
    return circuit


def _read(path: Path) -> Any:
    try:
        return qasm3.loads(path.read_text(encoding="utf-8-sig"))
    except Exception as error:  # the parser and the importer each raise their own
        # The parser's message has no line, but the token at which it stopped has.
        stops = getattr(error.__cause__, "args", ())
        line = "".join(
            f", line {s.offendingToken.line}," for s in stops if hasattr(s, "offendingToken")
        )
        raise QheadError(f"{path}{line} is not OpenQASM 3 that Qiskit reads: {error}") from error


def _convert(
    request: Request, program: Any, inputs: Any, weights: Any, observables: Any
) -> Circuit:
    qubits = program.num_qubits
    data, weights = _split(request, program, inputs, weights)
    if request.weight_shape is not None:
        raise ValueError("has a weight for each parameter. Set weight_shape to null.")
    if data or inputs is not None:
        request.require_no_encoding()
        if request.inputs not in (None, len(data)):
            raise ValueError(f"takes {len(data)} inputs, not {request.inputs}. Set inputs to null.")
        start = Circuit(qubits, len(data), (0,), ())
    else:
        start = request.encoded(qubits)
    recorder = Recorder(start.formulas)
    symbols = [*recorder.array("input", (len(data),)), *recorder.array("weight", (len(weights),))]
    values = {p.sympify(): symbol for p, symbol in zip(data + weights, symbols, strict=True)}
    read: dict[int, int] = {}
    gates = start.gates + tuple(_gates(program, values, read, is_encoded=start.inputs > len(data)))
    measured: tuple[Observable, ...]
    if observables is None:
        measured = tuple((Term(1.0, "Z", (read[bit],)),) for bit in sorted(read))
    else:
        listed = observables if isinstance(observables, list | tuple) else [observables]
        measured = tuple(_observable(observable, qubits) for observable in listed)
    formulas = tuple(recorder.formulas)
    circuit = replace(start, weight_shape=(len(weights),), gates=gates, formulas=formulas)
    return circuit.measuring(measured)


def _split(request: Request, program: Any, inputs: Any, weights: Any) -> tuple[list, list]:
    """The parameters for the inputs and for the weights. A list that is left out takes the rest."""
    every = sorted(program.parameters, key=lambda p: (stem(p.name), _indices(p.name)))
    if inputs is None and weights is None:
        stems = list(dict.fromkeys(stem(parameter.name) for parameter in every))
        names = data_among(stems) if request.input_argument is None else request.input_argument
        inputs = []
        for name in names:
            if not (found := [p for p in every if name in (p.name, stem(p.name))]):
                raise ValueError(f"has no parameter {name}. {suggest(name, stems)}")
            inputs += found
    given = [None if listed is None else list(listed) for listed in (inputs, weights)]
    taken = {parameter for listed in given for parameter in listed or ()}
    rest = [parameter for parameter in every if parameter not in taken]
    data, weights = (rest if listed is None else listed for listed in given)
    if faults := rest if None not in given else []:
        raise ValueError(f"has the parameter {faults[0]}, which is in neither inputs nor weights.")
    if faults := list(taken.difference(every)):
        raise ValueError(f"has no parameter {faults[0]!r}. List its own Parameter objects.")
    if len(data) + len(weights) > len(every):
        raise ValueError("is given a parameter twice. List each once, as an input or a weight.")
    return data, weights


def _indices(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def _gates(
    program: Any, values: dict[Any, Any], read: dict[int, int], is_encoded: bool
) -> Iterator[Gate]:
    """Also notes, in `read`, the wire that is measured into each bit."""
    if program.has_control_flow_op():
        raise ValueError(
            "branches or loops as it runs. Write out its gates, with controls for ifs."
        )
    # An encoding may come first, so no qubit can be borrowed as though it were |0>.
    plain = transpile(
        program, basis_gates=list(GATES), optimization_level=0, qubits_initially_zero=False
    )
    fresh = set() if is_encoded else set(range(plain.num_qubits))
    for step in plain.data:
        wires = tuple(plain.find_bit(qubit).index for qubit in step.qubits)
        if step.name == "measure":
            read[plain.find_bit(step.clbits[0]).index] = wires[0]
        elif step.name in GATES and set(wires).isdisjoint(read.values()):
            fresh -= set(wires)
            angles = (p.sympify() if hasattr(p, "sympify") else p for p in step.params)
            yield Gate(GATES[step.name], wires, *(angle_of(_value(a, values)) for a in angles))
        elif step.name not in ("barrier", "delay") and not (
            step.name == "reset" and wires[0] in fresh
        ):
            raise ValueError(
                f"resets qubit {wires[-1]} midway, or acts on a qubit after measuring it. "
                "Use gates alone, and measure at the end."
            )


def _value(expression: Any, values: dict[Any, Any]) -> Any:
    """A SymPy expression, computed on our symbols."""
    if expression in values:
        return values[expression]
    if getattr(expression, "is_number", True):
        return np.real_if_close(complex(expression)).item()
    name = type(expression).__name__
    function = getattr(np, SPELLINGS.get(name, name))
    arguments = [_value(argument, values) for argument in expression.args]
    return reduce(function, arguments) if len(arguments) > 1 else function(*arguments)


def _observable(observable: Any, qubits: int) -> Observable:
    """Qiskit writes qubit 0 last."""
    operator = SparsePauliOp(observable)
    if operator.num_qubits != qubits:
        raise ValueError(f"has {qubits} qubits, but an observable has {operator.num_qubits}.")
    if operator.coeffs.dtype == object or not np.allclose(operator.coeffs.imag, 0):
        raise ValueError("needs observables whose coefficients are real numbers.")
    return tuple(
        Term(float(coefficient.real), factors, tuple(wires))
        for factors, wires, coefficient in operator.to_sparse_list()
    )
