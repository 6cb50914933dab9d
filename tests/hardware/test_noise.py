"""Sampled errors, against PennyLane's density matrices."""

from dataclasses import replace
from functools import partial

import numpy as np
import pennylane as qml
import pytest
import torch

from mixed_reference import from_qiskit, mixed_expectations, strongly_entangling
from qhead import CircuitLayer
from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.description import Circuit, Term
from qhead.circuits.fast.simulator import Simulator
from qhead.hardware.amplitudes import loading_angles, with_loading_gates
from qhead.hardware.device import rotation_angles
from qhead.hardware.errors import draw_errors
from qhead.hardware.noise import NoisyCircuit
from qhead.hardware.routing import BASES, as_drawn, device_program, routed
from qhead.hardware.settings import ErrorRates
from qhead.hardware.shots import sampled_outputs

TRAJECTORIES = 4000
TOLERANCE = 0.02
PAPER = built_in_circuit(3, 2, "strongly_entangling", "angle")


def values(circuit, rows=2, spread=0.6):
    generator = torch.Generator().manual_seed(0)
    shapes = (rows, circuit.inputs), circuit.weight_shape
    return [spread * torch.randn(shape, generator=generator).double() for shape in shapes]


def noisy(circuit, rates, steps=None, trajectories=TRAJECTORIES, seed=0, **sizes):
    inputs, weights = values(circuit, **sizes)
    model = NoisyCircuit(circuit, weights, steps or as_drawn(circuit))
    return model.expectations(inputs, rates, trajectories, np.random.default_rng(seed))


def assert_matches(circuit, expected, rates, steps=None):
    assert np.abs(np.array(expected) - Simulator(circuit)(*values(circuit)).numpy()).max() > 0.09
    np.testing.assert_allclose(noisy(circuit, rates, steps), expected, rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize(
    "rates", [(0.06, 0, 0), (0, 0.1, 0), (0, 0, 0.2), (0.02, 0.04, 0.05)], ids=str
)
def test_strongly_entangling_layers_as_drawn(rates):
    inputs, weights = (part.numpy() for part in values(PAPER))
    expected = [mixed_expectations(strongly_entangling(row, weights), 3, rates) for row in inputs]
    assert_matches(PAPER, expected, ErrorRates(*rates))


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


def test_other_gates_formulas_and_constants_as_drawn():
    circuit, rates = CircuitLayer.from_pennylane(every_gate, 3).circuit, ErrorRates(0.05, 0.1, 0.01)
    inputs, weights = (part.numpy() for part in values(circuit))
    tapes = (qml.tape.make_qscript(every_gate)(row, weights) for row in inputs)
    assert_matches(circuit, [mixed_expectations(t.operations, 3, rates) for t in tapes], rates)


def on_device(circuit):
    """Qiskit's own routed program for each row of `values`."""
    program = device_program(circuit, BASES[0], 0, routed(circuit, 0).optimization_level)
    for row in rotation_angles(circuit, *values(circuit)).tolist():
        yield from_qiskit(program.assign_parameters({p: row[p.index] for p in program.parameters}))


@pytest.mark.parametrize(
    "build",
    [
        partial(built_in_circuit, 4, 2, "strongly_entangling", "angle"),
        partial(built_in_circuit, 3, 1, "dressed", "iqp"),
        partial(built_in_circuit, 3, 1, "hardware_efficient", "amplitude", inputs=7),
        lambda: CircuitLayer.from_pennylane(every_gate, 3).circuit,
    ],
    ids=["rings", "iqp", "amplitudes", "every gate"],
)
def test_routed_errors_match_a_density_matrix_of_qiskits_own_program(build):
    pytest.importorskip("qiskit")
    circuit, rates = build(), ErrorRates(0.02, 0.03, 0.03)
    expected = [
        mixed_expectations(operations, width, rates)[ends]
        for operations, width, ends in on_device(circuit)
    ]
    steps = routed(circuit, 0).steps
    assert len([s for s in steps if s.name == "cx"]) > sum(len(g.wires) == 2 for g in circuit.gates)
    assert_matches(circuit, expected, rates, steps)


def test_routed_errors_follow_the_observables():
    pytest.importorskip("qiskit")
    observables = (
        (Term(0.8, "XZ", (0, 2)), Term(0.2, "", ())),
        (Term(1.0, "Y", (1,)),),
        (Term(1.0, "01", (2, 0)),),
    )
    circuit, rates = replace(PAPER, observables=observables), ErrorRates(0.02, 0.02, 0.05)
    expected = []
    for operations, width, (a, b, c) in on_device(circuit):
        turned = [*operations, qml.Hadamard(a), qml.SX(b)]
        word, y = mixed_expectations(turned, width, rates, [qml.Z(a) @ qml.Z(c), qml.Z(b)])
        projected = mixed_expectations(operations, width, rates, [qml.Projector([0, 1], [c, a])])
        expected.append([0.8 * word + 0.2, y, projected.item()])
    assert_matches(circuit, expected, rates, routed(circuit, 0).steps)


@pytest.mark.parametrize("spread", [0.2, 2.0])
def test_it_is_as_precise_as_that_many_plain_trajectories(spread):
    rates, sizes = ErrorRates(0.01, 0.1), {"rows": 20, "spread": spread}
    inputs, weights = values(PAPER, **sizes)
    errors = draw_errors(as_drawn(PAPER), 21, rates, 2000, np.random.default_rng(0))
    turns, signs = (1 - 2 * torch.tensor(bits).double() for bits in (errors.negated, errors.x))
    plain = Simulator(PAPER)(inputs * turns[:, None, :3], weights.flatten() * turns[:, 3:])
    plain = plain * signs[:, None]
    ours = torch.stack([noisy(PAPER, rates, None, 64, seed, **sizes) for seed in range(30)])
    assert (ours - plain.mean(dim=0)).square().mean() < plain.var(dim=0).mean() / 64


def test_no_error_is_exact_and_a_seed_fixes_the_errors():
    exact = Simulator(PAPER)(*values(PAPER, 300))
    torch.testing.assert_close(noisy(PAPER, ErrorRates(), None, 5, rows=300), exact)
    first, again, other = (noisy(PAPER, ErrorRates(0.1), None, 5, seed) for seed in (0, 0, 1))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.parametrize("width", [1, 2, 5, 8, 10])
def test_the_loading_gates_prepare_the_amplitudes(width):
    circuit = Circuit(4, width, (0,), (), "amplitudes")
    inputs, weights = values(circuit, 4)
    inputs[0] = 0
    expected = Simulator(circuit).states(inputs, weights)
    states = Simulator(with_loading_gates(circuit)).states(loading_angles(inputs), weights)
    np.testing.assert_allclose((states.conj() * expected).sum(dim=1).abs(), 1, atol=1e-12)


@pytest.mark.parametrize("most", [64, 10_000])
def test_each_count_of_shots_has_the_binomial_mean_and_variance(most):
    circuit = replace(PAPER, observables=((Term(1.0, "Z", (0,)),), (Term(1.0, "XY", (0, 2)),)))
    row, weights = values(circuit, 1)
    counts, exact = np.array([1, 7, most]), Simulator(circuit)(row, weights).numpy()
    rng = np.random.default_rng(0)
    outputs = sampled_outputs(circuit, row.expand(3000, -1), weights, counts.tolist(), rng)
    scores = (outputs - exact) / np.sqrt((1 - exact**2) / counts[:, None, None])
    np.testing.assert_allclose(scores.mean(axis=1), 0, atol=4 / 3000**0.5)
    np.testing.assert_allclose(scores.var(axis=1), 1, atol=0.12)
