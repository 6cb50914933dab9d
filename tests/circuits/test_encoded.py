import numpy as np
import pytest
import torch
from torch.testing import assert_close

from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.description import Angle, Circuit, Formula, Gate
from qhead.circuits.encoded import after_encoding
from qhead.circuits.fast.simulator import Simulator
from qhead.models.networks import quantum
from toys import candidates, run

IQP = built_in_circuit(3, 2, "strongly_entangling", "iqp", repeats=2)


@pytest.mark.parametrize(
    ("qubits", "ansatz"), [(2, "dressed"), (7, "strongly_entangling"), (16, "hardware_efficient")]
)
def test_the_halves_give_the_values_and_gradients_of_the_whole(qubits, ansatz):
    circuit = built_in_circuit(qubits, 2, ansatz, "iqp", repeats=2)
    encoding, rest = after_encoding(circuit)
    assert not encoding.used("weight")
    generator = torch.Generator().manual_seed(0)
    inputs = torch.randn(3 if qubits > 10 else 19, qubits, generator=generator)
    weights = torch.randn(circuit.weight_shape, generator=generator, requires_grad=True)
    states = torch.view_as_real(Simulator(encoding).states(inputs, weights)).flatten(1)
    outputs = Simulator(rest)(states, weights), Simulator(circuit)(inputs, weights)
    assert_close(*outputs, atol=1e-4, rtol=0)
    assert_close(*(torch.autograd.grad(own.sum(), weights) for own in outputs), atol=1e-4, rtol=0)


def test_a_row_may_be_longer_than_the_state():
    gates = [Gate("RY", (index % 2,), Angle("formula", index)) for index in range(10)]
    gates += [Gate("CNOT", (0, 1)), Gate("RY", (1,), Angle("formula", 10))]
    angles = [*(Angle("input", index) for index in range(10)), Angle("weight")]
    circuit = Circuit(
        2, 10, (1,), tuple(gates), formulas=tuple(Formula("tanh", (a,)) for a in angles)
    )
    encoding, rest = after_encoding(circuit)
    inputs, weights = torch.linspace(-2, 2, 30).view(3, 10), torch.ones(1)
    states = torch.view_as_real(Simulator(encoding).states(inputs, weights)).flatten(1)
    assert_close(Simulator(rest)(states, weights), Simulator(circuit)(inputs, weights))


def test_an_input_after_a_weight_or_a_shallow_encoding_is_left_whole():
    late = Gate("RY", (0,), Angle("input", 1))
    assert after_encoding(Circuit(**vars(IQP) | {"gates": (*IQP.gates, late)})) is None
    assert after_encoding(built_in_circuit(3, 2, "dressed", "angle")) is None


def test_training_simulates_each_row_once_and_ends_as_it_would_have(monkeypatch):
    model = {"kind": "circuit", "encoding": "iqp", "repeats": 2, "scaling": "angles", "starts": 1}
    own = candidates("hybrid", **model | {"epochs": 2, "learning_rate": 0.02})[:1]
    simulated, states = [], Simulator.states

    def counting(self, inputs, weights):
        simulated.append(len(inputs))
        return states(self, inputs, weights)

    monkeypatch.setattr(Simulator, "states", counting)
    once = run(own)
    monkeypatch.setattr(quantum, "MOST_KEPT_AMPLITUDES", 0)
    always = run(own)
    assert simulated == [129, 60]
    assert once.saved.model.history.curve[-1][1] < once.saved.model.history.curve[0][1]
    np.testing.assert_allclose(*(r.probabilities["validation"] for r in (once, always)), atol=2e-3)
