"""Sampled errors, against PennyLane's density matrices."""

import numpy as np
import pennylane as qml
import pytest
import torch

from mixed_reference import mixed_expectations, strongly_entangling
from qhead import CircuitLayer
from qhead.hardware.noise import NoisyCircuit
from qhead.hardware.settings import ErrorRates

TRAJECTORIES = 40_000
TOLERANCE = 4.5 / TRAJECTORIES**0.5


def noisy(layer, inputs, rates, trajectories=TRAJECTORIES, seed=0):
    circuit = NoisyCircuit(layer.circuit, layer.weights)
    return circuit.expectations(inputs, rates, trajectories, np.random.default_rng(seed))


def assert_matches_mixed(layer, operations_of, rates):
    torch.manual_seed(0)
    torch.nn.init.normal_(layer.double().weights, std=0.6)
    inputs = 0.6 * torch.randn(2, layer.circuit.inputs).double()
    weights = layer.weights.detach().numpy()
    expected = np.array(
        [mixed_expectations(operations_of(row, weights), 3, rates) for row in inputs.numpy()]
    )
    assert np.abs(expected - layer(inputs).detach().numpy()).max() > 4 * TOLERANCE
    np.testing.assert_allclose(noisy(layer, inputs, rates), expected, rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize(
    "rates", [(0.06, 0, 0), (0, 0.1, 0), (0, 0, 0.2), (0.02, 0.04, 0.05)], ids=str
)
def test_the_papers_ansatz(rates):
    assert_matches_mixed(CircuitLayer(3, 2), strongly_entangling, ErrorRates(*rates))


def every_gate(inputs, weights):
    for wire in range(3):
        qml.RX(inputs[wire] * weights[wire], wire)
    qml.Hadamard(1)
    qml.CZ([0, 1])
    qml.RZ(weights[0], 1)
    qml.Hadamard(1)
    qml.CNOT([2, 0])
    qml.RY(0.7, 2)
    qml.CZ([2, 1])
    qml.RY(2 * inputs[0] + 0.4, 2)


def amplitudes(inputs, weights):
    qml.AmplitudeEmbedding(inputs, range(3), pad_with=0.0)
    qml.RY(weights[0], 2)
    qml.CNOT([2, 0])
    qml.RX(weights[1], 0)


@pytest.mark.parametrize("function", [every_gate, amplitudes])
def test_other_gates_constants_and_starts(function):
    def operations_of(row, weights):
        return qml.tape.make_qscript(function)(row, weights).operations

    layer = CircuitLayer.from_pennylane(function, 3)
    assert_matches_mixed(layer, operations_of, ErrorRates(0.05, 0.1, 0.01))


def test_no_error_is_exact_and_a_seed_fixes_the_errors():
    layer, inputs = CircuitLayer(3, 2), torch.randn(300, 3)
    torch.testing.assert_close(noisy(layer, inputs, ErrorRates(), 5), layer(inputs))
    first, again, other = (noisy(layer, inputs, ErrorRates(0.1), 5, seed) for seed in (0, 0, 1))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
