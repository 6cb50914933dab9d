"""Which argument of a user's function is the data, and how long a row it takes."""

from functools import partial

import pennylane as qml
import pytest
import torch

from qhead import CircuitLayer
from qhead.base.errors import QheadError
from qhead.circuits.settings import GIVEN_IN_CODE, CircuitSettings


def written(signature, data, weights):
    """A function whose <Z> is cos(data[0] + 2 weights[0])."""
    body = f"qml.RY({data}[0] + 2 * {weights}[0], 0)"
    return eval(f"lambda {signature}: {body}", {"qml": qml})


@pytest.mark.parametrize(
    ("signature", "data", "weights", "options"),
    [
        ("var, sample", "sample", "var", {}),
        ("theta, X", "X", "theta", {}),
        ("q_input_features, q_weights", "q_input_features", "q_weights", {}),
        ("input_scale, inputs", "inputs", "input_scale", {}),
        ("angles, params", "angles", "params", {}),
        ("weights, angles=None", "angles", "weights", {}),
        ("weights, *, x=None, use_bias=True, bias=None", "x", "weights", {}),
        ("theta, phi", "theta", "phi", {"input_argument": "theta"}),
        ("theta, phi", "phi", "theta", {"input_argument": "phi"}),
        ("theta, phi", "theta", "phi", {"weight_shape": {"phi": [1]}}),
        ("p, x", "x", "p['a']", {"weight_shape": {"a": [1]}}),
        ("p, x", "x", "p['a']", {"weight_shape": {"p": {"a": 1}}}),
    ],
)
def test_data_and_weights_are_told_apart(signature, data, weights, options):
    layer = CircuitLayer.from_pennylane(written(signature, data, weights), 1, 1, **options)
    torch.nn.init.constant_(layer.weights, 0.5)
    torch.testing.assert_close(layer(torch.tensor([[0.2]])), torch.tensor([[1.2]]).cos())


@pytest.mark.parametrize("signature", ["theta, phi", "a, c", "weights, theta", "x, data, w", "a"])
def test_names_that_do_not_settle_it_are_a_question(signature):
    with pytest.raises(QheadError, match="Set input_argument"):
        CircuitLayer.from_pennylane(written(signature, "a", "c"), 1, 1)


def test_defaults_and_partials_keep_their_values():
    def turn(weights, gate=None, wires=None):
        (gate or qml.RY)(weights[0], wires[0])

    def optional(weights, gate=None):
        (gate or qml.RY)(weights[0], 1)

    fixed = CircuitLayer.from_pennylane(partial(turn, wires=[1]), 2, 1).circuit
    assert fixed == CircuitLayer.from_pennylane(optional, 2, 1).circuit
    assert fixed.gates[-1][:2] == ("RY", (1,))


def test_several_arrays_lie_in_the_order_of_their_arguments():
    def affine(shift, x1, x2, scale):
        for wire in range(2):
            qml.RY(scale[0, wire] * (x1[wire] - x2[wire]) + shift[0, wire], wire)

    layer = CircuitLayer.from_pennylane(affine, 2, 1)
    layer.weights.data = torch.tensor([0.1, 0.2, 2.0, 3.0])
    outputs = layer(torch.tensor([[0.5, 0.7, 0.1, 0.2]]))
    torch.testing.assert_close(outputs, torch.tensor([[0.9, 1.7]]).cos())


def one_a_wire(inputs, weights):
    for wire, value in enumerate(inputs):
        qml.RY(value + weights[0], wire)


def wrapping(inputs, weights):
    for index, value in enumerate(inputs):
        qml.RY(value * weights[0], index % 3)


def reading(count):
    def circuit(inputs, weights):
        wrapping([inputs[index] for index in range(count)], weights)
        qml.CNOT([1, 2])

    return circuit


def two_halves(inputs, weights):
    qml.AngleEmbedding(inputs[:, :3], range(3))
    qml.RY(weights[0], 0)
    qml.AngleEmbedding(inputs[:, 3:], range(3), rotation="Z")


def amplitudes(inputs, weights, pad_with=None):
    qml.AmplitudeEmbedding(inputs, range(3), pad_with=pad_with, normalize=True)
    qml.RY(weights[0], 0)


def no_weights(x):
    for wire in range(2):
        qml.IsingXX(x[wire], [wire, wire + 1])


@pytest.mark.parametrize(
    ("function", "offered", "taken"),
    [
        (one_a_wire, None, 3),
        (one_a_wire, 2, 3),  # which would leave a qubit idle
        (one_a_wire, 5, 3),
        (wrapping, 7, 7),
        (reading(2), None, 3),
        (reading(2), 9, 2),
        (reading(5), None, 5),
        (reading(11), 4, 11),
        (two_halves, None, 6),
        (amplitudes, None, 8),
        (partial(amplitudes, pad_with=0.0), 5, 5),
        (partial(amplitudes, pad_with=0.5), 5, 8),
        (no_weights, None, 2),
    ],
)
def test_the_length_of_a_row(function, offered, taken):
    settings = CircuitSettings(qubits=3, layers=1, ansatz=GIVEN_IN_CODE)
    assert settings.trace(function, offered).inputs == taken


def test_a_stated_length_is_kept():
    settings = CircuitSettings(qubits=3, layers=1, ansatz=GIVEN_IN_CODE, inputs=4)
    assert settings.trace(wrapping, 7).inputs == 4


def test_named_wires_follow_the_device():
    @qml.qnode(qml.device("default.qubit", wires=["b", "a"]))
    def flip(inputs):
        qml.RX(inputs[0], "a")
        return qml.probs()

    outputs = CircuitLayer.from_pennylane(flip)(torch.tensor([[torch.pi]]))
    torch.testing.assert_close(outputs, torch.tensor([[0.0, 1, 0, 0]]))
