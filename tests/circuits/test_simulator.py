"""Both engines against a gate-by-gate reference, and the promises that the simulator makes."""

import copy
import pickle
import threading
from dataclasses import replace
from functools import partial
from math import pi

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.testing import assert_close

from qhead.base.errors import QheadError
from qhead.circuits.ansatzes import ANSATZES, ENCODINGS, built_in_circuit
from qhead.circuits.description import Angle, Circuit, Gate
from qhead.circuits.fast import simulator
from qhead.circuits.fast.cpu import engine, program
from qhead.circuits.fast.gpu import engine as gpu
from qhead.circuits.fast.gpu import stages
from qhead.circuits.fast.memory import require_memory, state_bytes
from qhead.circuits.fast.simulator import Simulator
from simulator_cases import (
    EVERY_GATE,
    REAL_GATES,
    random_circuit,
    random_values,
    reference_expectations,
    reference_states,
    values_and_gradients,
)

TOLERANCES = {torch.float32: 1e-4, torch.float64: 1e-10}
PAPER = built_in_circuit(10, 6, "strongly_entangling", "angle")
SMALL = random_circuit(0, qubits=5, gates=60)
AMPLITUDES = built_in_circuit(4, 2, "strongly_entangling", "amplitude")


@pytest.fixture(autouse=True)
def fresh_engines():
    """Tests change the constants that engines are built from."""
    cached, threads = simulator._engine, torch.get_num_threads()
    torch.set_num_threads(1)
    cached.cache_clear()
    yield
    cached.cache_clear()
    torch.set_num_threads(threads)


@pytest.fixture(params=["narrow", "wide", "torch", "cuda"])
def device(request, monkeypatch):
    """Each way of running a plan, made to apply to circuits that are small enough to check."""
    if request.param == "wide":
        monkeypatch.setattr(program, "WIDE_FROM", 3)
        monkeypatch.setattr(program, "TABLE_BITS", 4)
    if request.param == "torch":
        monkeypatch.setattr(simulator, "_engine", gpu.TorchEngine)
        monkeypatch.setattr(stages, "RUN", 4)
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    return "cuda" if request.param == "cuda" else "cpu"


def run(circuit, values, device="cpu"):
    results = values_and_gradients(Simulator(circuit), *(value.to(device) for value in values))
    return [result.cpu() for result in results]


def assert_matches_reference(circuit, values, device="cpu"):
    exact, tolerance = [value.double() for value in values], TOLERANCES[values[0].dtype]
    expected = values_and_gradients(partial(reference_expectations, circuit), *exact)
    actual = run(circuit, values, device)
    assert {result.dtype for result in actual} == {values[0].dtype}
    assert_close(actual, expected, rtol=0, atol=tolerance, check_dtype=False)

    states = Simulator(circuit).states(values[0].to(device), values[1].to(device)).cpu()
    wanted = reference_states(circuit, *exact[:2])
    phases = (wanted.conj() * states).sum(1, keepdim=True).sgn()
    assert_close(states, wanted * phases, rtol=0, atol=tolerance, check_dtype=False)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("names", [EVERY_GATE, REAL_GATES], ids=["complex", "real"])
@pytest.mark.parametrize("start", ["zeros", "amplitudes"])
def test_random_circuits_match_the_reference(device, dtype, names, start):
    for seed, (qubits, gates) in enumerate([(1, 9), (2, 0), (2, 20), (3, 30), (6, 70), (9, 90)]):
        circuit = random_circuit(seed, qubits, gates, names, start, input_share=0.2 * (seed % 2))
        assert_matches_reference(circuit, random_values(circuit, 11, dtype), device)


@pytest.mark.parametrize("ansatz", ANSATZES)
def test_built_in_circuits_match_the_reference(device, ansatz):
    for qubits, encoding in zip((5, 7, 8), ENCODINGS, strict=True):
        circuit = built_in_circuit(qubits, 3, ansatz, encoding)
        assert_matches_reference(circuit, random_values(circuit, 3), device)


@pytest.mark.parametrize(("qubits", "layers"), [(10, 6), (12, 2), (16, 2)])
def test_widths_on_each_side_of_the_real_thresholds(qubits, layers):
    circuit = built_in_circuit(qubits, layers, "strongly_entangling", "angle")
    assert_matches_reference(circuit, random_values(circuit, 2, torch.float32))


def test_twenty_qubits_give_products_of_cosines_at_zero_weights():
    circuit = built_in_circuit(20, 1, "hardware_efficient", "angle")
    inputs, weights, upstream = random_values(circuit, 1, torch.float32)
    values = inputs / 4, weights * 0, upstream
    expected = values_and_gradients(lambda x, _: x.cos().cumprod(1), *values)
    assert_close(run(circuit, values)[:2], expected[:2], rtol=0, atol=1e-4)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("angle", [0, pi, 3 * pi, pi - 1e-3, 2.5])
def test_half_turns_do_not_overflow_the_tangents(device, dtype, angle):
    circuit = built_in_circuit(6, 12, "hardware_efficient_ry", "angle")
    inputs, weights, upstream = random_values(circuit, 2, dtype)
    assert_matches_reference(circuit, [inputs, weights * 0 + angle, upstream], device)


@pytest.mark.parametrize("circuit", [SMALL, AMPLITUDES], ids=["angles", "amplitudes"])
def test_gradcheck(device, circuit):
    leaves = [value.to(device).requires_grad_() for value in random_values(circuit, 2)[:2]]
    assert torch.autograd.gradcheck(Simulator(circuit), leaves, fast_mode=True)


@pytest.mark.parametrize("batch", [0, 1, 5, 19])
def test_a_batch_gives_what_its_rows_do(device, batch, request):
    inputs, weights, upstream = random_values(SMALL, batch, torch.float32)
    outputs, by_input, by_weight = run(SMALL, [inputs, weights, upstream], device)
    assert outputs.shape == (batch, 5)
    assert Simulator(SMALL).states(inputs.to(device), weights.to(device)).shape == (batch, 32)
    # The kernels promise the same bytes; a matrix product may round by its shape.
    slack = 0 if request.node.callspec.params["device"] in ("narrow", "wide") else 1e-5
    for row in range(batch):
        alone = run(SMALL, [inputs[row : row + 1], weights, upstream[row : row + 1]], device)
        assert_close([outputs[row], by_input[row]], [alone[0][0], alone[1][0]], rtol=0, atol=slack)
        by_weight -= alone[2]
    assert by_weight.abs().max() < 1e-4


def test_a_row_that_is_not_finite_spoils_only_itself(device):
    inputs, weights, upstream = random_values(SMALL, 3)
    clean = run(SMALL, [inputs, weights, upstream], device)[0]
    inputs[1] = torch.nan
    spoilt = run(SMALL, [inputs, weights, upstream], device)[0]
    assert spoilt[1].isnan().all()
    assert torch.equal(spoilt[::2], clean[::2])


def test_amplitudes_that_are_zero_tiny_or_huge(device):
    inputs, weights, upstream = random_values(AMPLITUDES, 4, torch.float32)
    scaled = inputs * torch.tensor([0, 1e-30, 1e30, 1])[:, None]
    outputs, by_input, by_weight = run(AMPLITUDES, [scaled, weights, upstream], device)
    inputs[0] = torch.eye(4)[0]
    assert_close(outputs, reference_expectations(AMPLITUDES, inputs, weights).float())
    assert not by_input[0].any()
    assert by_input.isfinite().all() and by_weight.isfinite().all()


def test_pieces_and_recomputed_states_change_nothing(device, monkeypatch):
    for module, name in [(engine, "PIECE_COST"), (gpu, "PIECE_BYTES")]:
        monkeypatch.setattr(module, name, 1)
        monkeypatch.setattr(module, "KEPT_BYTES", 1)
    assert_matches_reference(SMALL, random_values(SMALL, 19), device)


def test_any_number_of_threads_gives_the_same_bytes():
    values = random_values(PAPER, 100, torch.float32)
    alone = run(PAPER, values)
    torch.set_num_threads(3)
    pools = engine._pool.cache_info()
    assert_close(run(PAPER, values), alone, rtol=0, atol=0)
    assert engine._pool.cache_info() != pools


@pytest.mark.parametrize("device", ["narrow", "wide"], indirect=True)
def test_the_kernels_stay_inside_their_workspace(device, monkeypatch):
    guarded = []

    def scratch(purpose, size):
        guarded.append(torch.full((size + 4096,), 255, dtype=torch.uint8))  # NaN, as a float
        return guarded[-1]

    monkeypatch.setattr(engine, "_scratch", scratch)
    monkeypatch.setattr(engine, "KEPT_BYTES", 1)
    monkeypatch.setattr(engine, "PIECE_COST", 1)
    assert_matches_reference(SMALL, random_values(SMALL, 9), device)
    assert guarded and all((memory[-4096:] == 255).all() for memory in guarded)


def test_memory_does_not_grow_with_depth_or_batch():
    def megabytes(layers):
        circuit = built_in_circuit(20, layers, "strongly_entangling", "angle")
        runner = engine.Runner(circuit, torch.float32, measured=True)
        kept = runner.most_rows_kept * runner.program.state_length
        return 4 * (runner.program.workspace_length + kept) / 2**20

    assert megabytes(12) - megabytes(2) < 0.1
    assert megabytes(12) < 300


def test_a_large_batch_of_wide_states_reuses_one_state(monkeypatch):
    circuit = built_in_circuit(20, 1, "hardware_efficient", "angle")
    values, sizes = random_values(circuit, 40, torch.float32), []

    def counted(allocate):
        def counting(*shape, **options):
            tensor = allocate(*shape, **options)
            sizes.append(tensor.nbytes)
            return tensor

        return counting

    monkeypatch.setattr(engine, "_thread", threading.local())
    monkeypatch.setattr(torch, "empty", counted(torch.empty))
    monkeypatch.setattr(torch.Tensor, "new_empty", counted(torch.Tensor.new_empty))
    run(circuit, values)
    assert 3 <= sum(sizes) / state_bytes(20, 4) < 3.1


def test_strided_mixed_and_frozen_tensors(device):
    inputs, weights, upstream = random_values(SMALL, 6, torch.float32)
    expected = run(SMALL, [inputs, weights, upstream], device)
    strided = [torch.stack([v, v], -1).to(device)[..., 0] for v in (inputs, weights, upstream)]
    assert_close(run(SMALL, strided, device), expected)
    mixed = run(SMALL, [inputs.double(), weights, upstream.double()], device)
    assert [result.dtype for result in mixed] == [torch.float64, torch.float64, torch.float32]
    assert_close(mixed, expected, rtol=0, atol=1e-4, check_dtype=False)

    leaf = inputs.to(device).requires_grad_()
    outputs = Simulator(SMALL)(leaf, weights.to(device))
    for _ in range(2):
        outputs.backward(upstream.to(device), retain_graph=True)
    assert_close(leaf.grad.cpu(), 2 * expected[1])


def test_results_ignore_what_new_memory_holds(monkeypatch):
    values = random_values(SMALL, 11)
    expected = run(SMALL, values)
    monkeypatch.setattr(torch, "empty_like", lambda like: torch.full_like(like, torch.nan))
    monkeypatch.setattr(torch.Tensor, "new_empty", lambda t, *size: t.new_full(size, torch.nan))
    assert_close(run(SMALL, values), expected, rtol=0, atol=0)


def test_a_gradient_whose_sign_is_yet_to_be_applied():
    circuit = built_in_circuit(1, 1, "hardware_efficient", "angle")
    inputs, weights, upstream = random_values(circuit, 1)
    lazy = torch.complex(upstream, -upstream).conj().imag
    assert lazy.is_neg() and lazy.is_contiguous()
    assert_close(run(circuit, [inputs, weights, lazy]), run(circuit, [inputs, weights, upstream]))


def test_a_gradient_of_zeros_with_no_memory_behind_it(device):
    inputs, weights = (value.to(device).requires_grad_() for value in random_values(SMALL, 2)[:2])
    Simulator(SMALL)(inputs, weights).sgn().sum().backward()
    assert not inputs.grad.any()


@pytest.mark.filterwarnings("ignore:Accessing the data pointer of FakeTensor")
def test_the_fake_tensors_of_an_export_are_refused():
    with FakeTensorMode(), pytest.raises(QheadError, match="real tensors"):
        Simulator(PAPER)(torch.zeros(2, 10), torch.zeros(180))


def test_autocast_leaves_the_precision_alone(device):
    values = random_values(SMALL, 3, torch.float32)
    expected = run(SMALL, values, device)
    with torch.autocast(device):
        assert_close(run(SMALL, values, device), expected)


def test_second_derivatives_are_refused(device):
    inputs, weights = (value.to(device).requires_grad_() for value in random_values(SMALL, 1)[:2])
    with pytest.raises(QheadError, match="first derivatives only"):
        torch.autograd.grad(Simulator(SMALL)(inputs, weights).sum(), inputs, create_graph=True)


def test_a_used_simulator_can_be_copied_and_pickled():
    original, values = Simulator(SMALL), random_values(SMALL, 2)[:2]
    expected = original(*values)
    for twin in (copy.deepcopy(original), pickle.loads(pickle.dumps(original))):
        assert torch.equal(twin(*values), expected)


@pytest.mark.parametrize(
    ("inputs", "weights", "message"),
    [
        (torch.zeros(10), torch.zeros(180), r"\(batch, 10\)"),
        (torch.zeros(2, 9), torch.zeros(180), r"not \(2, 9\)"),
        (torch.zeros(2, 10), torch.zeros(179), "180 weights"),
        (torch.zeros(2, 10) * 1j, torch.zeros(180), "real"),
        (torch.zeros(2, 10), torch.zeros(180, device="meta"), "on meta"),
    ],
)
def test_wrong_tensors_are_refused(inputs, weights, message):
    with pytest.raises(QheadError, match=message):
        Simulator(PAPER)(inputs, weights)


@pytest.mark.parametrize(
    "change",
    [
        {"gates": (Gate("RY", (2,), Angle("input")),)},
        {"gates": (Gate("RY", (0,), Angle("weight", 1)),)},
        {"gates": (Gate("RY", (0,)),)},
        {"gates": (Gate("CNOT", (1, 1)),)},
        {"start": "amplitudes"},
    ],
)
def test_malformed_circuits_are_refused(change):
    circuit = replace(Circuit(qubits=2, inputs=5, weight_shape=(1,), gates=()), **change)
    with pytest.raises(QheadError):
        Simulator(circuit)(torch.ones(1, 5), torch.ones(1))


def test_a_width_that_cannot_fit_is_refused_with_the_memory_it_needs():
    with pytest.raises(QheadError, match=r"50 qubits needs 25,165,824\.0 GiB"):
        Simulator(Circuit(50, 1, (1,), ()))
    with pytest.raises(QheadError, match="Use at most 25 qubits"):
        require_memory(10**9, available=2**30)
    require_memory(25, available=2**30)
