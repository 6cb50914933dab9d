"""A trained circuit as OpenQASM 3."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.angles import AngleTable, unit_rows
from qhead.circuits.description import Angle, Circuit, Gate
from qhead.circuits.readout import readouts
from qhead.hardware.drawing import spell_outputs

NAMES = {"RX": "rx", "RY": "ry", "RZ": "rz", "H": "h", "CNOT": "cx", "CZ": "cz"}
OPERATORS = {"add": "+", "multiply": "*", "divide": "/"}
GIVE_A_ROW = "Export it for one row of inputs, with --row."


def to_qasm(
    circuit: Circuit, weights: Tensor, row: Sequence[float] | None = None, basis: int = 0
) -> str:
    """Wire k is `q[k]`, measured into `c[k]`. Unless `row` fixes them, the inputs stay open.

    They are `x0`, `x1`, ..., padded with zeros to one length so that sorting keeps their order.
    Outputs along several axes need a program for each `basis`. Comments say what each one reads.
    """
    if circuit.foreign:
        raise QheadError(f"{circuit.foreign[0].name} has no form in OpenQASM's standard gates.")
    bases = circuit.bases()
    if not 0 <= basis < len(bases):
        raise QheadError(f"The circuit is measured in bases 0 to {len(bases) - 1}, not {basis}.")
    if row is not None and len(row) != circuit.inputs:
        raise QheadError(f"The circuit takes {circuit.inputs} inputs, and the row has {len(row)}.")
    inputs = torch.tensor([[0.0] * circuit.inputs if row is None else row], dtype=torch.float64)
    if not inputs.isfinite().all():
        raise QheadError("Every value of the row must be a finite number.")
    if circuit.start == "amplitudes":
        if row is None:
            raise QheadError(f"Amplitude encoding takes different gates for each row. {GIVE_A_ROW}")
        circuit = replace(circuit, gates=_preparation(inputs, circuit.qubits) + circuit.gates)
    circuit = replace(circuit, gates=circuit.gates + readouts(circuit)[basis].gates)
    digits = len(str(circuit.inputs - 1))
    names = [f"x{index:0{digits}}" for index in range(circuit.inputs)] if row is None else []
    spell = _speller(circuit, inputs, weights.detach().double(), names)
    lines = ["OPENQASM 3.0;", 'include "stdgates.inc";']
    if circuit.observables:
        axes = " ".join(f"{axis}{wire}" for wire, axis in sorted(bases[basis].items()))
        lines += [f"// {line}" for line in spell_outputs(circuit)]
        lines.append(f"// Basis {basis} reads {axes}: bit c[k] is 0 for +1, and 1 for -1.")
    lines += [f"input float[64] {name};" for name in names]
    lines += [f"qubit[{circuit.qubits}] q;", f"bit[{circuit.qubits}] c;"]
    for name, wires, angle in circuit.gates:
        argument = f"({spell(angle)})" if angle else ""
        lines.append(f"{NAMES[name]}{argument} {', '.join(f'q[{wire}]' for wire in wires)};")
    return "\n".join([*lines, "c = measure q;", ""])


def _speller(
    circuit: Circuit, inputs: Tensor, weights: Tensor, names: list[str]
) -> Callable[[Angle], str]:
    """Writes an angle as a number, or as an expression in `names` where it depends on them."""
    angles = [gate.angle for gate in circuit.gates if gate.angle]
    angles += [angle for formula in circuit.formulas for angle in formula.arguments]
    numbers = dict(zip(angles, AngleTable(circuit, angles)(inputs, weights)[0], strict=True))
    uses_inputs = circuit.uses("input")

    def spell(angle: Angle) -> str:
        if not (names and uses_inputs(angle)):
            if not numbers[angle].isfinite():
                raise QheadError("One of the circuit's angles is not a finite number here.")
            return repr(numbers[angle].item())
        if angle.source == "input":
            text = names[angle.index]
        else:
            function, arguments = circuit.formulas[angle.index]
            if function not in OPERATORS:
                raise QheadError(f"Qiskit cannot load the {function} of an input. {GIVE_A_ROW}")
            text = "(" + f" {OPERATORS[function]} ".join(map(spell, arguments)) + ")"
        if angle.scale != 1:
            text = f"({angle.scale!r} * {text})"
        return f"({text} + {angle.offset!r})" if angle.offset else text

    return spell


def _preparation(inputs: Tensor, qubits: int) -> tuple[Gate, ...]:
    """Gates that load one row as amplitudes, on the few last wires that its values reach."""
    import pennylane as qml

    from qhead.circuits.own.decompose import decompose

    (row,) = unit_rows(inputs)
    reach = max((len(row) - 1).bit_length(), 1)
    state = torch.nn.functional.pad(row, (0, 2**reach - len(row))).numpy()
    steps = decompose(qml.MottonenStatePreparation(state, range(qubits - reach, qubits)))
    return tuple(step for step in steps if isinstance(step, Gate))
