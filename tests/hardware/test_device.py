"""The manual's way to IBM's machines, on a local fake backend."""

import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import qhead
from network_cases import fitted
from qhead import CircuitLayer
from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.description import Term
from qhead.hardware.device import run_on_qiskit

primitives = pytest.importorskip("qiskit.primitives")
pytestmark = pytest.mark.filterwarnings("ignore:Aer not found")

MANUAL = Path(__file__).parents[2] / "docs/hardware.md"


@pytest.fixture(autouse=True)
def strict_sampler(monkeypatch):
    """As IBM's does, it refuses a gate that the backend lacks on those qubits."""

    class Strict(primitives.BackendSamplerV2):
        def run(self, requests, shots):
            for program, _ in requests:
                for step in program.data:
                    qubits = tuple(program.find_bit(qubit).index for qubit in step.qubits)
                    assert self.backend.target.instruction_supported(step.name, qubits)
            self.options.seed_simulator = 0
            return super().run(requests, shots=shots)

    monkeypatch.setattr(primitives, "BackendSamplerV2", Strict)


def test_the_manuals_recipe(monkeypatch):
    trained = fitted("hybrid")
    features = torch.randn(3, trained.inputs, generator=torch.Generator().manual_seed(0)).numpy()
    featuriser = SimpleNamespace(transform=lambda table: features)
    model = SimpleNamespace(head=trained.head, featuriser=featuriser)
    monkeypatch.setitem(vars(qhead), "load", lambda folder: model)
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    names = {}
    exec(next(block for block in blocks if "run_on_qiskit" in block), names)
    exact = trained.head.circuit(names["inputs"])
    assert 0 < (names["outputs"] - exact).abs().max() < 0.07


@pytest.mark.parametrize("encoding", ["amplitude", "iqp"])
def test_any_encoding_and_measurement(encoding):
    from qiskit.providers.fake_provider import GenericBackendV2
    from qiskit.transpiler import CouplingMap

    torch.manual_seed(0)
    terms = Term(1.0, "XZ", (0, 2)), Term(1.0, "Y", (0,)), Term(1.0, "10", (1, 2))
    circuit = built_in_circuit(3, 1, "strongly_entangling", encoding, inputs=6)
    layer = CircuitLayer.from_circuit(replace(circuit, observables=tuple((t,) for t in terms)))
    torch.nn.init.normal_(layer.weights)
    inputs = torch.randn(3, circuit.inputs)
    backend = GenericBackendV2(4, coupling_map=CouplingMap.from_line(4), noise_info=False)
    sampler = primitives.BackendSamplerV2(backend=backend)
    measured = run_on_qiskit(layer, inputs, backend, sampler, shots=2500)
    torch.testing.assert_close(measured, layer(inputs), rtol=0, atol=0.08)
