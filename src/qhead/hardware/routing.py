"""A circuit as a device runs it: in the device's own gates, with swaps where its wiring needs them.

Every angle is left open, as when a circuit is transpiled once and then bound for each row.
"""

from functools import cache
from importlib.util import find_spec
from itertools import count
from math import pi
from typing import TYPE_CHECKING, Any, NamedTuple

from qhead.circuits.description import Circuit
from qhead.hardware.amplitudes import with_loading_gates

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

BASES = [("rz", "sx", "x", entangler) for entangler in ("cx", "ecr", "cz")]
QISKIT_NAMES = {"RX": "rx", "RY": "ry", "RZ": "rz", "H": "h", "CNOT": "cx", "CZ": "cz"}


class Step(NamedTuple):
    """A gate or a measurement, under Qiskit's name for it. `s` is a quarter turn about Z."""

    name: str
    qubits: tuple[int, ...]
    # A rotation turns by some of the circuit's angles, counted in the order of its gates.
    # A measurement reads one of the circuit's wires.
    indices: tuple[int, ...] = ()


def has_qiskit() -> bool:
    return find_spec("qiskit") is not None


def as_drawn(circuit: Circuit) -> list[Step]:
    """The steps on a machine that has every gate, and joins every pair of qubits."""
    angles = count()
    gates = [
        Step(QISKIT_NAMES[name], wires, (next(angles),) if angle else ())
        for name, wires, angle in with_loading_gates(circuit).gates
    ]
    return gates + [Step("measure", (wire,), (wire,)) for wire in range(circuit.qubits)]


class Routed(NamedTuple):
    steps: list[Step]
    optimization_level: int


@cache
def routed(circuit: Circuit, seed: int) -> Routed:
    """The steps on a heavy-hex device, in the first of `BASES`."""
    # Level 2, Qiskit's default, rewrites runs of fixed gates. Sometimes it uses other angles
    # than quarter turns, which an error cannot be followed through.
    for level in (2, 1):
        if steps := _read(device_program(circuit, BASES[0], seed, level)):
            return Routed(steps, level)
    raise AssertionError("Routing and translation alone make only quarter turns.")


@cache
def device_program(
    circuit: Circuit, basis: tuple[str, ...], seed: int, level: int
) -> "QuantumCircuit":
    return _transpiler(device_size(circuit.qubits), basis, seed, level).run(open_program(circuit))


def open_program(circuit: Circuit) -> "QuantumCircuit":
    """The angle of the i-th rotation is the parameter of index i. Wire k is measured into bit k."""
    from qiskit import QuantumCircuit
    from qiskit.circuit import ParameterVector

    steps = as_drawn(circuit)[: -circuit.qubits]
    angles = ParameterVector("angle", sum(len(step.indices) for step in steps))
    program = QuantumCircuit(circuit.qubits, circuit.qubits)
    for name, qubits, indices in steps:
        getattr(program, name)(*(angles[index] for index in indices), *qubits)
    if any(axis != "Z" for axes in circuit.bases() for axis in axes.values()):
        program.barrier()  # or the transpiler would drop last gates that Z alone cannot see
    program.measure(range(circuit.qubits), range(circuit.qubits))
    return program


def device_size(qubits: int) -> int:
    """The qubits of the smallest heavy-hex map that has room, from distance 5 up."""
    return _heavy_hex(qubits).size()


@cache
def _heavy_hex(qubits: int) -> Any:
    from qiskit.transpiler import CouplingMap

    maps = (CouplingMap.from_heavy_hex(distance) for distance in count(5, 2))
    return next(coupling for coupling in maps if coupling.size() >= qubits)


@cache
def _transpiler(qubits: int, basis: tuple[str, ...], seed: int, level: int) -> Any:
    from qiskit.transpiler import generate_preset_pass_manager

    return generate_preset_pass_manager(
        level, basis_gates=list(basis), coupling_map=_heavy_hex(qubits), seed_transpiler=seed
    )


def _read(program: "QuantumCircuit") -> list[Step] | None:
    """None unless every fixed angle is a whole number of quarter turns."""
    places = {
        bit: index for bits in (program.qubits, program.clbits) for index, bit in enumerate(bits)
    }
    at_zero = program.assign_parameters([0.0] * program.num_parameters)
    steps = []
    for instruction, fixed in zip(program.data, at_zero.data, strict=True):
        qubits = tuple(places[qubit] for qubit in instruction.qubits)
        if instruction.name == "rz":
            quarters = float(fixed.params[0]) / (pi / 2)
            if abs(quarters - round(quarters)) > 1e-7:
                return None
            angles = getattr(instruction.params[0], "parameters", ())
            steps.append(Step("rz", qubits, tuple(sorted(angle.index for angle in angles))))
            steps += [Step("s", qubits)] * (round(quarters) % 4)
        elif instruction.name != "barrier":
            steps.append(
                Step(instruction.name, qubits, tuple(places[c] for c in instruction.clbits))
            )
    return steps
