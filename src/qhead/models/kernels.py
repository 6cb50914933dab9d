"""Quantum kernels as kinds of model. Each row is simulated once, and never a pair of rows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveFloat

from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit, Term
from qhead.circuits.settings import Execution
from qhead.models.design import Design
from qhead.models.model import Floats, State
from qhead.models.scaling import REDUCTIONS, SCALINGS, Reduction
from qhead.models.solving import in_parts
from qhead.models.svm import NUMBERS_AT_ONCE, SVM, Gamma, KernelMachine, Points

MOST_AMPLITUDES = 2**27  # 2 GiB


def random_angles(circuit: Circuit, seed: Any) -> Floats:
    return np.random.default_rng(seed).uniform(0, 2 * np.pi, circuit.weight_count)


def states(circuit: Circuit, inputs: Floats, weights: Floats, backend: str = "fast") -> Points:
    """`(rows, 2**qubits)`"""
    if (amplitudes := len(inputs) << circuit.qubits) > MOST_AMPLITUDES:
        raise QheadError(
            f"A fidelity kernel keeps each row's state, and {len(inputs):,} rows of "
            f"{circuit.qubits} qubits would take {amplitudes / 2**26:.1f} GiB, where the limit is "
            f"2. Use at most {MOST_AMPLITUDES >> circuit.qubits:,} rows (max_rows, in a study), "
            "fewer qubits, or the projected kernel."
        )
    return _simulate(replace(circuit, observables=()), inputs, weights, backend, as_states=True)


def bloch_vectors(
    circuit: Circuit, inputs: Floats, weights: Floats, backend: str = "fast"
) -> Points:
    """`(rows, 3 * qubits)`: X, Y and Z of each qubit."""
    paulis = tuple((Term(1.0, axis, (wire,)),) for wire in range(circuit.qubits) for axis in "XYZ")
    return _simulate(replace(circuit, observables=paulis), inputs, weights, backend)


def fidelities(points: Points, others: Points) -> Floats:
    """The squared overlap of each state with each of the others."""
    parts = in_parts(points, max(1, NUMBERS_AT_ONCE // max(others.shape)))
    overlaps = (part.conj() @ others.T for part in parts)
    return np.concatenate([np.square(part.real) + np.square(part.imag) for part in overlaps])


def _simulate(
    circuit: Circuit, inputs: Floats, weights: Floats, backend: str, as_states: bool = False
) -> Points:
    import torch

    from qhead.circuits.layer import CircuitLayer

    with torch.random.fork_rng(devices=[]), torch.no_grad():
        layer = CircuitLayer.from_circuit(circuit, Execution(backend=backend)).double()
        layer.weights.copy_(torch.tensor(weights).view_as(layer.weights))
        run = layer.states if as_states else layer
        parts = in_parts(inputs.astype(np.float64), max(1, NUMBERS_AT_ONCE >> circuit.qubits))
        points = np.concatenate([run(torch.from_numpy(part)).numpy() for part in parts])
    if not np.isfinite(points).all():
        raise QheadError(
            "The circuit's angles are not numbers for some rows, as with the arcsin of an input "
            "beyond 1. Keep the inputs in its range, and in a study set scaling to as_given."
        )
    return points


class QuantumKernel(KernelMachine):
    """The circuit's weights are random angles, fixed by the seed.

    With no circuit, as the control that replaces it, this is the RBF SVM on the same inputs.
    """

    class Options(KernelMachine.Options):
        bandwidth: PositiveFloat = 1.0  # multiplies the scaled inputs on their way to the circuit
        reduction: Reduction = "components"

    has_circuit = True

    def __init__(self, design: Design, inputs: int, classes: int) -> None:
        super().__init__(design, inputs, classes)
        self.circuit, self.reduction = design.circuit, self.options.reduction
        self.weights: Floats = np.zeros(0)
        if self.circuit and design.execution.shots:
            raise QheadError(f"{design.name}: a kernel is computed exactly. Set its shots to null.")

    @classmethod
    def grid_for(cls, with_circuit: bool) -> Mapping[str, Sequence[Any]]:
        return {**(cls.grid if with_circuit else SVM.grid), "reduction": REDUCTIONS}

    @property
    def width(self) -> int:
        widths = self.design.circuit_widths
        return self.circuit.inputs if self.circuit else widths[0] if widths else self.inputs

    def draw(self, seed: int) -> Hashable:
        if self.circuit:
            self.weights = random_angles(self.circuit, seed)
        return self.circuit, self.design.execution, self.options.bandwidth, self.weights.tobytes()

    def embed(self, inputs: Floats) -> Points:
        if self.circuit is None:
            return super().embed(inputs)
        angles = self.options.bandwidth * inputs
        return self.measure(self.circuit, angles, self.weights, self.design.execution.backend)

    @staticmethod
    def measure(circuit: Circuit, inputs: Floats, weights: Floats, backend: str) -> Points:
        raise NotImplementedError

    def state(self) -> State:
        return super().state() | {"angles": self.weights}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.weights = state["angles"]


class FidelityKernel(QuantumKernel):
    """A support vector machine on the squared overlap of two rows' quantum states.

    Only its classical control reads `gamma`.
    """

    grid: ClassVar = {"scaling": SCALINGS, "C": (1.0, 10.0, 100.0)}
    measure = staticmethod(states)

    def gram(self, points: Points, others: Points) -> Floats:
        return fidelities(points, others) if self.circuit else super().gram(points, others)


class ProjectedKernel(QuantumKernel):
    """A support vector machine on X, Y and Z of each qubit (Huang et al., 2021)."""

    class Options(QuantumKernel.Options):
        C: PositiveFloat = 10.0
        gamma: Gamma = "0.3*scale"

    # `scale` counts inputs, as in that paper, and each has about three expectations.
    grid: ClassVar = {"scaling": SCALINGS, "gamma": ("0.03*scale", "0.3*scale", "3*scale")}
    measure = staticmethod(bloch_vectors)
