"""The circuits that the simulator is timed on, and the arithmetic that each takes."""

import random
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.description import ENTANGLERS, Angle, Circuit, Formula, Gate
from qhead.circuits.fast.growth import growing_plan, levels
from qhead.circuits.fast.parts import split
from qhead.circuits.fast.plan import is_sweep

ROTATIONS = ("RX", "RY", "RZ")


class Shape(NamedTuple):
    qubits: int
    layers: int
    ansatz: str
    encoding: str
    batch: int
    repeats: int = 1  # of the encoding

    def circuit(self) -> Circuit:
        if self.ansatz in WRITTEN_HERE:
            return WRITTEN_HERE[self.ansatz](self.qubits, self.layers)
        return built_in_circuit(self.qubits, self.layers, self.ansatz, self.encoding, self.repeats)


SHAPES = {
    "paper": Shape(10, 6, "strongly_entangling", "angle", 32),
    "paper_batch_8": Shape(10, 6, "strongly_entangling", "angle", 8),
    "affine": Shape(4, 6, "affine_reuploading", "angle", 32),
    "apart": Shape(18, 2, "unentangled", "angle", 8),
    "iqp": Shape(10, 6, "strongly_entangling", "iqp", 32, repeats=5),
    "2q": Shape(2, 1, "strongly_entangling", "angle", 1),
    "3q": Shape(3, 12, "hardware_efficient_ry", "hadamard_angle", 1024),
    "4q": Shape(4, 6, "dressed", "hadamard_angle", 8),
    "6q": Shape(6, 2, "hardware_efficient", "amplitude", 33),
    "7q": Shape(7, 5, "dressed", "angle", 1),
    "9q": Shape(9, 3, "hardware_efficient_ry", "amplitude", 1024),
    "13q": Shape(13, 2, "hardware_efficient", "angle", 7),
    "16q": Shape(16, 2, "strongly_entangling", "hadamard_angle", 3),
    "20q": Shape(20, 2, "hardware_efficient_ry", "angle", 1),
    "random": Shape(10, 12, "random", "angle", 32),
}
# What a shape is also compared with: the same gates on plain angles, or half the width.
BESIDE = {
    "affine": SHAPES["affine"]._replace(ansatz="reuploading"),
    "apart": SHAPES["apart"]._replace(qubits=9),
}
# For peak memory: a large batch of a wide circuit, then one batch at two depths.
MEMORY_SHAPES = [
    Shape(20, 2, "strongly_entangling", "angle", 256),
    Shape(20, 2, "strongly_entangling", "angle", 4),
    Shape(20, 12, "strongly_entangling", "angle", 4),
]


def training_flops(shape: Shape, *, as_run: bool = False) -> int:
    """The arithmetic of the fused plan, for the rows asked for. A multiply-add counts as two.

    Forward, an RY is one multiply-add a number and a diagonal one complex product an amplitude.
    Backward, both are undone on two states, and take one more product for their gradients.
    Tables, the starting state and the readout are left out, so this understates the work.
    Every stage counts at its part's full width or, `as_run`, at the width that it is run on.
    """
    total = 0
    for plan in map(growing_plan, split(shape.circuit()).parts):
        for qubits, stages in levels(plan) if as_run else [(plan.circuit.qubits, plan.stages)]:
            each = (4 * 2 * plan.planes * len(s) if is_sweep(s) else 3 * 6 + 3 for s in stages)
            total += sum(each) << qubits
    return shape.batch * total


def _random_circuit(qubits: int, layers: int) -> Circuit:
    """Angle encoding, then `qubits` gates a layer of any kind. One angle in five is an input."""
    rng = random.Random(0)
    gates, weights = [Gate("RY", (wire,), Angle("input", wire)) for wire in range(qubits)], 0
    for _ in range(qubits * layers):
        name, angle = rng.choice([*ROTATIONS, "H", *ENTANGLERS]), None
        if name in ROTATIONS and rng.random() < 0.2:
            angle = Angle("input", rng.randrange(qubits), scale=0.5)
        elif name in ROTATIONS:
            angle, weights = Angle("weight", weights), weights + 1
        gates.append(Gate(name, tuple(rng.sample(range(qubits), 1 + (name in ENTANGLERS))), angle))
    return Circuit(qubits, qubits, (weights,), tuple(gates))


def _reuploading(qubits: int, layers: int, affine: bool, entangled: bool = True) -> Circuit:
    """In each layer RY, then RZ, on each wire, and a ring of CNOTs.

    If `affine`, every angle is `w * x + b`. If not, the RYs take inputs and the RZs weights.
    """
    gates: list[Gate] = []
    formulas: list[Formula] = []
    for _ in range(layers):
        for wire in range(qubits):
            for name in ("RY", "RZ"):
                x, w, b = (
                    Angle("input", wire),
                    *(Angle("weight", len(formulas) + i) for i in (0, 1)),
                )
                product = Angle("formula", len(formulas))
                formulas += [Formula("multiply", (w, x)), Formula("add", (product, b))]
                plain = x if name == "RY" else w
                angle = Angle("formula", len(formulas) - 1) if affine else plain
                gates.append(Gate(name, (wire,), angle))
        gates += [Gate("CNOT", (wire, (wire + 1) % qubits)) for wire in range(qubits * entangled)]
    return Circuit(
        qubits, qubits, (len(formulas),), tuple(gates), formulas=tuple(formulas) * affine
    )


WRITTEN_HERE: dict[str, Callable[[int, int], Circuit]] = {
    "random": _random_circuit,
    "reuploading": partial(_reuploading, affine=False),
    "affine_reuploading": partial(_reuploading, affine=True),
    "unentangled": partial(_reuploading, affine=False, entangled=False),
}
