"""Finds our own amplitude encoding, which the fast simulator runs, in a state preparation."""

from dataclasses import replace

from qhead.circuits.description import Angle, Circuit, Foreign, Gate


def starting_from_amplitudes(circuit: Circuit) -> Circuit:
    """If one preparation loads the whole row onto fresh wires, and no gate reads the row."""
    first = next((step for step in circuit.foreign if step.name == "StatePrep"), None)
    if first is None or not _loads_the_row(circuit, first):
        return circuit
    steps = circuit.operations()
    position = steps.index(first)
    is_fresh = all(set(step.wires).isdisjoint(first.wires) for step in steps[:position])
    moves = _moves(circuit.qubits, first.wires)
    rest = circuit.with_operations([*moves, *steps[:position], *steps[position + 1 :]])
    if not is_fresh or rest.used("input"):
        return circuit
    return replace(rest, start="amplitudes", formulas=rest.formulas if rest.used("formula") else ())


def _loads_the_row(circuit: Circuit, preparation: Foreign) -> bool:
    """A state is normalised anyway, so the row may be divided by one number, such as its length."""
    row = tuple(Angle("input", index) for index in range(circuit.inputs))
    values = preparation.parameters
    if values == row:
        return True
    if any(value != Angle("formula", value.index) for value in values):
        return False
    formulas = [circuit.formulas[value.index] for value in values]
    return formulas == [("divide", (value, formulas[0].arguments[-1])) for value in row]


def _moves(qubits: int, wires: tuple[int, ...]) -> list[Gate]:
    """Swaps that carry the amplitudes from the last wires, where a short row lies, to `wires`."""
    held: list[int | None] = [*[None] * (qubits - len(wires)), *wires]
    gates = []
    for wire in wires:
        if (place := held.index(wire)) != wire:
            pairs = [(place, wire), (wire, place), (place, wire)]
            gates += [Gate("CNOT", pair) for pair in (pairs[:2] if held[wire] is None else pairs)]
            held[place], held[wire] = held[wire], held[place]
    return gates
