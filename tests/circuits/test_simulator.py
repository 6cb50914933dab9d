"""Both engines against a gate-by-gate reference, and the promises that the simulator makes."""

import copy
import pickle
import threading
from dataclasses import replace
from functools import partial
from math import pi, prod

import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.testing import assert_close

from qhead.base.errors import QheadError
from qhead.circuits.ansatzes import ANSATZES, ENCODINGS, built_in_circuit
from qhead.circuits.description import FUNCTIONS, Angle, Circuit, Formula, Gate, Term
from qhead.circuits.fast import growth, simulator
from qhead.circuits.fast.cpu import engine, program, tables
from qhead.circuits.fast.gpu import engine as gpu
from qhead.circuits.fast.gpu import stages
from qhead.circuits.fast.growth import growing_plan, levels
from qhead.circuits.fast.memory import state_bytes, widest_part
from qhead.circuits.fast.parts import split
from qhead.circuits.fast.simulator import Simulator
from simulator_cases import (
    EVERY_GATE,
    REAL_GATES,
    probabilities,
    random_circuit,
    random_values,
    reference_expectations,
    reference_states,
    values_and_gradients,
    with_random_formulas,
    with_random_observables,
)

TOLERANCES = {torch.float32: 1e-4, torch.float64: 1e-10}
KERNELS = ("narrow", "16 lanes", "wide")
PAPER = built_in_circuit(10, 6, "strongly_entangling", "angle")
SMALL = random_circuit(0, qubits=5, gates=60)
RICH = with_random_observables(with_random_formulas(random_circuit(1, 8, 60), 0), 0)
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


@pytest.fixture(params=["narrow", "16 lanes", "wide", "torch", "cuda"])
def device(request, monkeypatch):
    """Each way of running a plan, made to apply to circuits that are small enough to check."""
    if request.param == "wide":
        monkeypatch.setattr(program, "WIDE_FROM", 3)
        monkeypatch.setattr(tables, "TABLE_BITS", 4)
    if request.param in ("wide", "16 lanes"):
        monkeypatch.setattr(program, "BLOCK_BITS", 4)
        monkeypatch.setattr(program, "RUN_BITS", 0)
    if request.param in ("narrow", "16 lanes"):
        monkeypatch.setattr(engine, "vector_bytes", lambda: 32 << (request.param == "16 lanes"))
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


@pytest.mark.parametrize("names", [EVERY_GATE, REAL_GATES], ids=["complex", "real"])
def test_random_formulas_and_observables_match_the_reference(device, names, monkeypatch):
    for name in ("STEP", "NARROWEST", "FEWEST"):  # so that any circuit grows by levels
        monkeypatch.setattr(growth, name, 1)
    # With few gates for their width, circuits fall into parts.
    for seed, (qubits, gates) in enumerate(
        [(1, 6), (3, 25), (5, 9), (7, 14), (8, 25), (7, 60)] * 2
    ):
        circuit = random_circuit(seed, qubits, gates, names, "zeros" if seed % 5 else "amplitudes")
        circuit = with_random_observables(with_random_formulas(circuit, seed), seed)
        assert_matches_reference(circuit, random_values(circuit, 9, torch.float32), device)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_and_its_slopes_match_torch(name):
    x, w = Angle("input"), Angle("weight")
    formulas = tuple(Formula(name, pair[: getattr(np, name).nin]) for pair in [(x, w), (w, x)])
    gates = tuple(Gate("RY", (wire,), Angle("formula", wire)) for wire in range(2))
    circuit = Circuit(2, 1, (1,), gates, formulas=formulas)
    is_kinked = name in ("minimum", "maximum", "absolute", "sign")
    is_signed = name not in ("log", "sqrt", "power")
    inputs = torch.tensor([0.2, 0.9, *[-0.7] * is_signed, *[0, 0.5] * is_kinked])[:, None]
    for dtype in TOLERANCES:
        values = inputs, torch.tensor([0.5]), torch.ones(len(inputs), 2)
        assert_matches_reference(circuit, [value.to(dtype) for value in values])
    assert Simulator(circuit)(inputs * torch.nan, torch.ones(1))[:, 0].isnan().all()


def test_large_angles_keep_their_precision():
    circuit = Circuit(1, 1, (0,), (Gate("RY", (0,), Angle("input")),))
    inputs = torch.logspace(-8, 8, 200)[:, None]
    outputs = Simulator(circuit)(inputs, torch.zeros(0))
    assert_close(outputs, inputs.double().cos().float(), rtol=0, atol=1e-6)


@pytest.mark.parametrize("observables", [(), ((Term(2.5, "", ()),),)], ids=["z", "constant"])
def test_a_circuit_with_no_inputs_and_no_weights(device, observables):
    gates = Gate("RY", (0,), Angle("constant", offset=pi / 3)), Gate("CNOT", (0, 1))
    circuit = Circuit(2, 0, (0,), gates, observables=observables)
    outputs, by_input, by_weight = run(circuit, random_values(circuit, 3), device)
    assert_close(outputs, torch.tensor([[2.5] if observables else [0.5, 0.5]] * 3).double())
    assert (by_input.shape, by_weight.shape) == ((3, 0), (0,))


def test_probabilities_of_every_wire_are_the_squares_of_the_state(device):
    circuit = replace(random_circuit(2, 9, 90), observables=probabilities(tuple(range(9))))
    inputs, weights, _ = random_values(circuit, 2, torch.float32)
    outputs = Simulator(circuit)(inputs.to(device), weights.to(device)).cpu()
    assert_close(outputs, reference_states(circuit, inputs, weights).abs().square().float())
    assert outputs.min() >= 0


def test_only_connected_wires_that_reach_a_measurement_are_simulated(device):
    wires = range(100)
    turns = [Gate("RY", (wire,), Angle("input", wire)) for wire in wires]
    apart = Circuit(100, 100, (0,), tuple(turns))
    chained = replace(apart, gates=(*turns, *(Gate("CNOT", (w, w + 1)) for w in wires[:-1])))
    bricks = replace(apart, gates=(*turns, *chained.gates[100::2], *chained.gates[101::2]))
    first = replace(chained, observables=((Term(1, "Z", (1,)),),))
    assert [widest_part(circuit) for circuit in (apart, first, bricks, chained)] == [1, 3, 4, 100]
    values = random_values(apart, 2)
    expected = values_and_gradients(lambda x, _: x.cos(), *values)
    assert_close(run(apart, values, device), list(expected))
    cos = values[0].cos()
    assert_close(run(bricks, values, device)[0][:, 4], cos[:, 2:5].prod(1))


def test_a_stack_gives_what_its_runs_do(device, request, monkeypatch):
    monkeypatch.setattr(engine, "PIECE_COST", 1)
    generator, count = torch.Generator().manual_seed(0), RICH.weight_count
    inputs = torch.randn(3, RICH.inputs, 19, generator=generator).mT
    weights = torch.randn(3, count + 5, generator=generator)[:, 2 : 2 + count]
    upstream = torch.randn(3, 1, RICH.outputs, generator=generator).expand(-1, 19, -1)
    stacked = run(RICH, [inputs, weights, upstream], device)
    slack = 0 if request.node.callspec.params["device"] in KERNELS else 1e-4
    for index in range(3):
        alone = run(RICH, [v[index].contiguous() for v in (inputs, weights, upstream)], device)
        assert_close([result[index] for result in stacked], alone, rtol=0, atol=slack)
    assert run(RICH, [inputs[:0], weights[:0], upstream[:0]], device)[0].shape[:2] == (0, 19)


@pytest.mark.parametrize("circuit", [RICH, AMPLITUDES], ids=["angles", "amplitudes"])
@pytest.mark.parametrize("wanted", [0, 1], ids=["inputs", "weights"])
def test_one_gradient_is_the_same_without_the_other(device, circuit, wanted):
    *values, upstream = (value.to(device) for value in random_values(circuit, 9, torch.float32))
    expected = run(circuit, [*values, upstream], device)[1 + wanted]
    values[wanted].requires_grad_()
    Simulator(circuit)(*values).backward(upstream)
    assert_close(values[wanted].grad.cpu(), expected)


@pytest.mark.parametrize("ansatz", ANSATZES)
def test_built_in_circuits_match_the_reference(device, ansatz):
    for qubits, encoding in enumerate(ENCODINGS, start=4):
        circuit = built_in_circuit(qubits, 3, ansatz, encoding)
        assert_matches_reference(circuit, random_values(circuit, 3), device)


@pytest.mark.parametrize("device", KERNELS, indirect=True)
@pytest.mark.parametrize("ansatz", ["hardware_efficient", "hardware_efficient_ry"])
@pytest.mark.parametrize("mirrored", [False, True])
def test_ladders_start_before_their_last_qubits_join(device, ansatz, mirrored):
    circuit = built_in_circuit(10, 4, ansatz, "angle")
    if mirrored:
        gates = (g._replace(wires=tuple(9 - wire for wire in g.wires)) for g in circuit.gates)
        circuit = replace(circuit, gates=tuple(gates))
    [part] = split(circuit).parts
    assert [level.qubits for level in levels(growing_plan(part))] == [6, 8, 10]
    assert_matches_reference(circuit, random_values(circuit, 9, torch.float32))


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


@pytest.mark.parametrize("qubits", [5, 8])
def test_half_turns_beside_phases_do_not_overflow(qubits):
    circuit = built_in_circuit(qubits, 8, "strongly_entangling", "angle")
    inputs, weights, upstream = random_values(circuit, 2, torch.float32)
    weights[1::2, :, 1] = pi
    assert_matches_reference(circuit, [inputs, weights, upstream])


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
    slack = 0 if request.node.callspec.params["device"] in KERNELS else 1e-5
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
    values = random_values(PAPER, 400, torch.float32)
    alone = run(PAPER, values)
    torch.set_num_threads(3)
    pools = engine._pool.cache_info()
    assert_close(run(PAPER, values), alone, rtol=0, atol=0)
    assert engine._pool.cache_info() != pools


@pytest.mark.parametrize("device", ["wide"], indirect=True)
def test_threads_that_share_one_row_give_the_same_bytes(device):
    circuit = with_random_observables(random_circuit(3, qubits=10, gates=150), 1)
    values = random_values(circuit, 1, torch.float32)
    alone = run(circuit, values)
    torch.set_num_threads(3)
    pools = engine._pool.cache_info()
    for _ in range(5):
        assert_close(run(circuit, values), alone, rtol=0, atol=0)
    assert engine._pool.cache_info() != pools


@pytest.mark.parametrize("device", KERNELS, indirect=True)
def test_the_kernels_stay_inside_their_workspace(device, monkeypatch):
    guarded = []

    def scratch(purpose, size):
        guarded.append(torch.full((size + 4096,), 255, dtype=torch.uint8))  # NaN, as a float
        return guarded[-1]

    monkeypatch.setattr(engine, "_scratch", scratch)
    monkeypatch.setattr(engine, "KEPT_BYTES", 1)
    monkeypatch.setattr(engine, "PIECE_COST", 1)
    assert_matches_reference(RICH, random_values(RICH, 19, torch.float32), device)
    assert guarded and all((memory[-4096:] == 255).all() for memory in guarded)


def test_memory_does_not_grow_with_depth():
    def megabytes(layers):
        circuit = built_in_circuit(20, layers, "strongly_entangling", "angle")
        return 32 * program.Program(circuit, split(circuit)).workspace_size(threads=1) / 2**20

    assert megabytes(16) - megabytes(6) < 0.1
    assert megabytes(12) < 17


def test_a_large_batch_of_wide_states_reuses_one_state(monkeypatch):
    circuit = built_in_circuit(20, 1, "strongly_entangling", "angle")
    values, sizes = random_values(circuit, 40, torch.float32), []

    def counting(shape, dtype, allocate=engine._allocate):
        sizes.append(prod(shape) * dtype.itemsize)
        return allocate(shape, dtype)

    monkeypatch.setattr(engine, "_thread", threading.local())
    monkeypatch.setattr(engine, "_allocate", counting)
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
    monkeypatch.setattr(engine, "_thread", threading.local())

    def filled(shape, dtype):
        return torch.full(shape, 255 if dtype == torch.uint8 else torch.nan, dtype=dtype)

    monkeypatch.setattr(engine, "_allocate", filled)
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
        (torch.zeros(3, 2, 10), torch.zeros(180), "180 weights for each run"),
        (torch.zeros(3, 2, 10), torch.zeros(2, 270), "180 weights for each run"),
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
        {"formulas": (Formula("sin", (Angle("formula"),)),)},
        {"formulas": (Formula("add", (Angle("input"),)),)},
        {"formulas": (Formula("sine", (Angle("input"),)),)},
        {"observables": ((Term(1, "ZZ", (0, 0)),),)},
        {"observables": ((Term(1, "W", (0,)),),)},
    ],
)
def test_malformed_circuits_are_refused(change):
    circuit = replace(Circuit(qubits=2, inputs=5, weight_shape=(1,), gates=()), **change)
    with pytest.raises(QheadError):
        Simulator(circuit)(torch.ones(1, 5), torch.ones(1))
