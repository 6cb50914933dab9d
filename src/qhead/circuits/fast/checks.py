"""Refuses a circuit that the kernels would skip part of, or would read or write out of bounds."""

import numpy as np

from qhead.base.errors import QheadError, suggest
from qhead.circuits.description import FUNCTIONS, Angle, Circuit


def check(circuit: Circuit) -> None:
    if circuit.foreign:
        raise QheadError(f"The fast simulator cannot run {circuit.foreign[0].name}.")
    if circuit.start == "amplitudes" and not 0 < circuit.inputs <= 2**circuit.qubits:
        raise QheadError(f"{circuit.qubits} qubits cannot start from {circuit.inputs} amplitudes.")
    if circuit.start == "state" and circuit.inputs != 2 << circuit.qubits:
        raise QheadError(f"A state of {circuit.qubits} qubits is not {circuit.inputs} reals.")

    def has_angle(angle: Angle, formulas: int) -> bool:
        sizes = {"input": circuit.inputs, "weight": circuit.weight_count, "formula": formulas}
        return angle.source == "constant" or 0 <= angle.index < sizes.get(angle.source, 0)

    def has_wires(wires: tuple[int, ...]) -> bool:
        return len(set(wires)) == len(wires) and all(0 <= w < circuit.qubits for w in wires)

    for earlier, formula in enumerate(circuit.formulas):
        name, arguments = formula
        if name not in FUNCTIONS:
            raise QheadError(f"No function is called {name}. {suggest(name, FUNCTIONS)}")
        is_complete = len(arguments) == getattr(np, name).nin
        if not is_complete or not all(has_angle(argument, earlier) for argument in arguments):
            raise QheadError(f"{formula} lacks an argument, or names one that is not there.")
    for gate in circuit.gates:
        angle = gate.angle or Angle("constant")
        if not has_angle(angle, len(circuit.formulas)) or not has_wires(gate.wires):
            raise QheadError(f"{gate} repeats a wire, or names a wire or angle that is not there.")
    for term in (term for observable in circuit.observables for term in observable):
        is_spelt = len(term.factors) == len(term.wires) and set(term.factors) <= set("XYZ01")
        if not is_spelt or not has_wires(term.wires):
            raise QheadError(f"{term} needs one of X, Y, Z, 0 and 1 for each of different wires.")
