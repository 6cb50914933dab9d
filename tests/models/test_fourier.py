"""The sampled frequencies, against what PennyLane's circuits really output."""

import numpy as np
import pennylane as qml
import pytest
import torch

from qhead import CircuitLayer
from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.description import Angle, Circuit, Formula, Gate
from qhead.models.fourier import Fourier, Spectrum
from qhead.models.model import Unavailable


def reuploading(inputs, weights):
    qml.RX(inputs[0], 0)
    qml.RY(0.5 * inputs[1], 1)
    qml.CNOT([0, 1])
    qml.RY(weights[0], 0)
    qml.RX(3 * inputs[0], 0)


def shifted_product(inputs, weights):
    qml.RY(inputs[0] + weights[0], 0)
    qml.RX(inputs[0] * inputs[1], 0)
    qml.CRZ(inputs[1], [0, 1])
    qml.RY(qml.math.sin(weights[1]), 0)


def spectrum_of(function):
    circuit = CircuitLayer.from_pennylane(function, 2).circuit
    return Fourier.Options(**Fourier.options_for(circuit)).spectrum


def test_the_frequencies_are_pennylanes():
    @qml.qnode(qml.device("default.qubit"))
    def circuit(inputs):
        reuploading(inputs, [0.3])
        return qml.expval(qml.Z(0))

    expected = qml.fourier.qnode_spectrum(circuit)(qml.numpy.array([0.1, 0.2]))["inputs"]
    frequencies, shares = spectrum_of(reuploading).sample(256, seed=0)
    for column in (0, 1):
        assert {*frequencies[:, column], *-frequencies[:, column]} == {*expected[(column,)]}
    assert len(frequencies) == (9 * 3 - 1) / 2
    assert shares.sum() == pytest.approx(1)


@pytest.mark.parametrize("function", [reuploading, shifted_product])
def test_the_features_span_the_circuits_outputs(function):
    torch.manual_seed(0)
    layer, inputs = CircuitLayer.from_pennylane(function, 2).double(), torch.randn(300, 2).double()
    torch.nn.init.normal_(layer.weights)
    spectrum, outputs = spectrum_of(function), layer(inputs).detach().numpy()
    phases = spectrum.values(inputs.numpy()) @ spectrum.sample(256, seed=0)[0].T
    waves = np.hstack([np.cos(phases), np.sin(phases), np.ones((300, 1))])
    assert waves.shape[1] < 60
    np.testing.assert_allclose(waves @ np.linalg.lstsq(waves, outputs)[0], outputs, atol=1e-7)


def turned_by(*formulas):
    gate = Gate("RY", (0,), Angle("formula", len(formulas) - 1))
    return Circuit(1, 1, (1,), (gate,), formulas=formulas)


X, W, FIRST = Angle("input"), Angle("weight"), Angle("formula")


@pytest.mark.parametrize(
    ("circuit", "reason"),
    [
        (built_in_circuit(2, 1, "dressed", "amplitude"), "amplitudes"),
        (turned_by(Formula("multiply", (X, W)), Formula("add", (FIRST, W))), "trains the scale"),
        (turned_by(Formula("add", (X, W)), Formula("tanh", (FIRST,))), "trains the scale"),
        (turned_by(Formula("sin", (W,))), "takes an input"),
    ],
)
def test_an_encoding_without_fixed_frequencies_says_why(circuit, reason):
    with pytest.raises(Unavailable, match=reason):
        Spectrum.of(circuit)
