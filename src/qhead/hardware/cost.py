"""What a circuit costs once Qiskit has fitted it to a heavy-hex device."""

from collections.abc import Iterator, Sequence
from typing import Any

from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.description import Circuit
from qhead.hardware.routing import BASES, device_program, device_size, routed
from qhead.models.design import Design

COLUMNS = (
    *("circuit", "ansatz", "layers", "qubits", "encoding", "basis", "seed"),
    *("optimization_level", "device_qubits", "depth", "two_qubit_gates"),
)

# Each built-in ansatz at the depth that is usual for it.
USUAL_LAYERS = {
    "strongly_entangling": 6,
    "hardware_efficient": 2,
    "hardware_efficient_ry": 3,
    "dressed": 4,
}


def device_costs(designs: Sequence[Design], seed: int) -> Iterator[dict[str, Any]]:
    """For the designs' circuits, then each built-in ansatz that they lack, at the first's width."""
    circuits = [
        (design.name, design.circuit, settings.ansatz, settings.layers, settings.encoding)
        for design in designs
        if (settings := design.settings) and design.circuit and not design.circuit.foreign
    ]
    for ansatz, layers in USUAL_LAYERS.items() if circuits else ():
        usual = built_in_circuit(circuits[0][1].qubits, layers, ansatz, "angle")
        if usual not in [known[1] for known in circuits]:
            circuits.append((ansatz, usual, ansatz, layers, "angle"))
    for name, circuit, ansatz, layers, encoding in circuits:
        shape = {"ansatz": ansatz, "layers": layers, "qubits": circuit.qubits, "encoding": encoding}
        yield from ({"circuit": name, **shape, **cost} for cost in transpiled(circuit, seed))


def transpiled(circuit: Circuit, seed: int) -> Iterator[dict[str, Any]]:
    """Depth and two-qubit count in each basis. The first is of the circuit that errors fall on."""
    level = routed(circuit, seed).optimization_level
    for basis in BASES:
        program = device_program(circuit, basis, seed, level)
        yield {
            "basis": " ".join(basis),
            "seed": seed,
            "optimization_level": level,
            "device_qubits": device_size(circuit.qubits),
            "depth": program.depth(),
            "two_qubit_gates": program.num_nonlocal_gates(),
        }
