"""What a circuit costs once Qiskit has fitted it to a heavy-hex device."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import count
from typing import Any

import torch

from qhead.circuits.description import Circuit
from qhead.circuits.settings import CircuitSettings
from qhead.hardware.qasm import to_qasm
from qhead.models.settings import Design

COLUMNS = (
    *("circuit", "ansatz", "layers", "qubits", "encoding", "basis", "seed"),
    *("optimization_level", "device_qubits", "depth", "two_qubit_gates"),
)
BASES = [("rz", "sx", "x", entangler) for entangler in ("cx", "ecr", "cz")]
OPTIMIZATION_LEVEL = 2  # Qiskit's default

# Each built-in ansatz at the depth that its paper gives. The first paper describes its
# hardware-efficient one in two ways.
USUAL_LAYERS = {
    "strongly_entangling": 6,
    "hardware_efficient": 2,
    "hardware_efficient_ry": 3,
    "dressed": 4,
}


def has_qiskit() -> bool:
    return all(map(find_spec, ("qiskit", "qiskit_qasm3_import")))


def device_costs(designs: Sequence[Design], seed: int) -> Iterator[dict[str, Any]]:
    """For the designs' circuits, then each built-in ansatz that they lack, at the first's width."""
    circuits = [(d.name, d.settings, d.circuit) for d in designs if d.settings and d.circuit]
    for ansatz, layers in USUAL_LAYERS.items() if circuits else ():
        usual = CircuitSettings(qubits=circuits[0][1].qubits, layers=layers, ansatz=ansatz)
        if (circuit := usual.describe()) not in [known for *_, known in circuits]:
            circuits.append((ansatz, usual, circuit))
    for name, settings, circuit in circuits:
        described = settings.model_dump(include={"ansatz", "layers", "qubits", "encoding"})
        yield from ({"circuit": name, **described, **cost} for cost in transpiled(circuit, seed))


def transpiled(circuit: Circuit, seed: int) -> Iterator[dict[str, Any]]:
    """Depth and two-qubit count in each basis."""
    from qiskit import qasm3, transpile
    from qiskit.transpiler import CouplingMap

    # Arbitrary values, since the transpiler drops gates whose angles are special.
    generator = torch.Generator().manual_seed(seed)
    weights, row = (
        0.1 + 0.8 * torch.rand(size, generator=generator)
        for size in (circuit.weight_count, circuit.inputs)
    )
    program = qasm3.loads(to_qasm(circuit, weights, row.tolist()))
    maps = (CouplingMap.from_heavy_hex(distance) for distance in count(5, 2))
    coupling = next(candidate for candidate in maps if candidate.size() >= circuit.qubits)
    for basis in BASES:
        fitted = transpile(
            program,
            basis_gates=list(basis),
            coupling_map=coupling,
            optimization_level=OPTIMIZATION_LEVEL,
            seed_transpiler=seed,
        )
        yield {
            "basis": " ".join(basis),
            "seed": seed,
            "optimization_level": OPTIMIZATION_LEVEL,
            "device_qubits": coupling.size(),
            "depth": fitted.depth(),
            "two_qubit_gates": fitted.num_nonlocal_gates(),
        }
