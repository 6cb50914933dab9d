"""An encoding with nothing trained ahead of it gives a row the same state at every step."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from qhead.circuits.description import ENTANGLERS, Angle, Circuit, Formula, Gate

UNUSED = Formula("sign", (Angle("constant"),))


class Halves(NamedTuple):
    encoding: Circuit  # it uses no weights
    rest: Circuit  # its inputs are the encoding's state, as pairs of reals


@lru_cache(maxsize=64)
def after_encoding(circuit: Circuit) -> Halves | None:
    """None if an input comes after a weight, or if the encoding's state is not worth keeping.

    One that entangles nothing, or turns each qubit just once, is as quick to build as to fetch.
    """
    uses_inputs, uses_weights = circuit.uses("input"), circuit.uses("weight")
    fixed: list[Gate] = []
    rest: list[Gate] = []
    trained: set[int] = set()  # the wires that a weight has reached
    for gate in circuit.gates:
        if trained.isdisjoint(gate.wires) and not (gate.angle and uses_weights(gate.angle)):
            fixed.append(gate)
        elif gate.angle and uses_inputs(gate.angle):
            return None
        else:
            rest.append(gate)
            trained.update(gate.wires)
    names = [gate.name for gate in fixed]
    turns = sum(name in ("RX", "RY", "H") for name in names)
    if circuit.foreign or turns <= circuit.qubits or set(names).isdisjoint(ENTANGLERS):
        return None
    # Those that read a row would now read its state, or past the end of it.
    formulas = tuple(
        UNUSED if uses_inputs(Angle("formula", index)) else formula
        for index, formula in enumerate(circuit.formulas)
    )
    from_state = replace(circuit, start="state", inputs=2 << circuit.qubits, formulas=formulas)
    return Halves(
        replace(circuit, gates=tuple(fixed), observables=()),
        replace(from_state, gates=tuple(rest)),
    )
