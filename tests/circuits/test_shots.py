"""Finite shots, against what sampling theory says."""

from itertools import product
from math import pi

import numpy as np
import pytest
import torch

from qhead import CircuitLayer
from qhead.circuits.description import Angle, Circuit, Gate
from qhead.circuits.execution import Execution
from qhead.circuits.shots import Sampler

BACKENDS = ["fast", "default.qubit", "lightning.qubit", "qulacs.simulator"]


@pytest.fixture(params=BACKENDS)
def backend(request):
    if request.param == "qulacs.simulator":
        pytest.importorskip("pennylane_qulacs")
    return request.param


def twins(backend, shots, **options):
    """A layer with shots, and the exact one with the same weights."""
    torch.manual_seed(0)
    exact = CircuitLayer(**options)
    torch.nn.init.uniform_(exact.weights, -3, 3)
    sampled = CircuitLayer.from_circuit(exact.circuit, Execution(backend=backend, shots=shots))
    sampled.load_state_dict(exact.state_dict())
    return sampled, exact


@pytest.mark.parametrize("encoding", ["angle", "amplitude"])
def test_shots_estimate_the_exact_values(backend, encoding):
    sampled, exact = twins(backend, 10_000, qubits=4, layers=2, encoding=encoding)
    inputs = torch.randn(3, 4)
    assert 0 < (sampled(inputs) - exact(inputs)).abs().max() < 4.5 / 10_000**0.5
    assert sampled(inputs[:1]).shape == (1, 4)
    assert sampled(inputs[:0]).shape == (0, 4)


@pytest.mark.parametrize("shots", [1, 8, 100])  # few shots are drawn in another way than many
def test_sampled_values_have_the_mean_and_covariance_of_the_state(shots):
    chances = np.array([0, 0.1, 0.4, 0, 0.05, 0.25, 0.2, 0])
    signs = np.array(list(product([1, -1], repeat=3)))
    states = torch.tensor(1j * np.sqrt(chances)).repeat(40_000, 1)
    values = Sampler(Circuit(3, 0, (0,), ()))(states, shots, np.random.default_rng(0))
    np.testing.assert_allclose(values.mean(axis=0), chances @ signs, atol=4.5 / 200 / shots**0.5)
    covariance = np.cov(signs.T, aweights=chances, ddof=0)
    np.testing.assert_allclose(shots * np.cov(values.T), covariance, atol=0.03)


def test_torch_seeds_the_shots(backend):
    layer, _ = twins(backend, 64, qubits=3, layers=1)
    inputs = torch.randn(4, 3)

    def draw(seed):
        torch.manual_seed(seed)
        return torch.stack([layer(inputs), layer(inputs)])

    first = draw(1)
    assert torch.equal(first, draw(1))
    assert not torch.equal(first, draw(2))
    assert not torch.equal(first[0], first[1])


@pytest.mark.parametrize("shots", [1, 25])
def test_all_wires_read_one_bit_string(backend, shots):
    gates = (
        Gate("RY", (0,), Angle("input")),
        Gate("RZ", (0,), Angle("weight")),
        Gate("CNOT", (0, 2)),
    )
    bell = Circuit(qubits=3, inputs=1, weight_shape=(1,), gates=gates)
    torch.manual_seed(0)
    layer = CircuitLayer.from_circuit(bell, Execution(backend=backend, shots=shots))
    outputs = layer(torch.full((16, 1), pi / 2))
    assert torch.equal(outputs[:, 0], outputs[:, 2])
    assert outputs[:, 0].std() > 0
    assert (outputs[:, 1] == 1).all()


def test_a_plugin_without_adjoint_gives_exact_gradients():
    pytest.importorskip("pennylane_qulacs")
    layers = twins("qulacs.simulator", None, qubits=2, layers=1)
    inputs = torch.randn(2, 2, requires_grad=True)
    gradients = [torch.autograd.grad(f(inputs).sum(), (inputs, f.weights)) for f in layers]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("encoding", ["angle", "amplitude"])
def test_gradients_are_unbiased(encoding):
    repeats = 4000
    sampled, exact = twins("fast", 16, qubits=3, layers=2, encoding=encoding)
    inputs = torch.tensor([0.6, -0.9, 0.5]).repeat(repeats, 1).requires_grad_()
    estimates, truths = (
        torch.autograd.grad(layer(inputs)[:, 0].sum() / repeats, (inputs, layer.weights))
        for layer in (sampled, exact)
    )
    # Each estimate is a difference of two means of 16 signs, weighted by at most 2 in all.
    tolerance = 4.5 * 2 / (16 * repeats) ** 0.5
    assert truths[0].sum(dim=0).abs().max() > 3 * tolerance
    assert (estimates[0] - truths[0]).sum(dim=0).abs().max() < tolerance
    assert (estimates[1] - truths[1]).abs().max() < tolerance


def test_gradients_spread_as_theory_says():
    shots, row = 50, torch.tensor([0.6, -0.9, 0.5])
    sampled, exact = twins("fast", shots, qubits=3, layers=2)
    inputs = row.repeat(4000, 1).requires_grad_()
    (estimates,) = torch.autograd.grad(sampled(inputs)[:, 0].sum(), inputs)
    above, below = (exact(row + sign * pi / 2 * torch.eye(3))[:, 0] for sign in (1, -1))
    variance = (2 - above**2 - below**2) / (4 * shots)
    torch.testing.assert_close(estimates.var(dim=0), variance, rtol=0.1, atol=0)


def test_a_row_that_is_not_a_number_stays_so():
    layer, _ = twins("fast", 8, qubits=2, layers=1)
    outputs = layer(torch.tensor([[torch.nan, 0.0], [0.0, 0.0]]))
    assert outputs[0].isnan().all() and outputs[1].isfinite().all()
