"""One ordinary QNode in PennyLane's TorchLayer and in ours: a forward and a backward pass."""

import time
from functools import partial

import pennylane as qml
import torch
from timing import RESULTS, best_seconds, commit, hardware, largest_difference

from qhead.base.files import write_json
from qhead.circuits.torch_layer import TorchLayer

BATCH = 32
SIZES = ((4, 3), (10, 6))  # qubits and layers
DEVICES = ("default.qubit", "lightning.qubit")


def make_qnode(device: str, qubits: int) -> qml.QNode:
    @qml.qnode(qml.device(device, wires=qubits))
    def qnode(inputs: torch.Tensor, weights: torch.Tensor) -> list:
        qml.AngleEmbedding(inputs, wires=range(qubits))
        qml.StronglyEntanglingLayers(weights, wires=range(qubits))
        return [qml.expval(qml.PauliZ(wire)) for wire in range(qubits)]

    return qnode


def step(layer: torch.nn.Module, inputs: torch.Tensor) -> list[torch.Tensor]:
    outputs = layer(inputs)
    return [outputs, *torch.autograd.grad(outputs.square().sum(), [inputs, *layer.parameters()])]


def measure(qubits: int, layers: int) -> dict:
    """The gain is over the faster of PennyLane's devices, each with its default gradients."""
    torch.manual_seed(0)
    shapes = {"weights": (layers, qubits, 3)}
    inputs = torch.randn(BATCH, qubits, requires_grad=True)
    ours = TorchLayer(make_qnode(DEVICES[0], qubits), shapes)
    start = time.perf_counter()
    answer = [tensor.numpy(force=True) for tensor in step(ours, inputs)]
    first_call = time.perf_counter() - start
    seconds, differences = {"qhead": best_seconds(partial(step, ours, inputs))}, []
    for device in DEVICES:
        theirs = qml.qnn.TorchLayer(make_qnode(device, qubits), shapes)
        theirs.load_state_dict(ours.state_dict())
        other = [tensor.numpy(force=True) for tensor in step(theirs, inputs)]
        differences.append(largest_difference(answer, other))
        seconds[device] = best_seconds(partial(step, theirs, inputs), budget=2)
    return {
        "qubits": qubits,
        "layers": layers,
        "batch": BATCH,
        "seconds": seconds,
        "first_call_seconds": first_call,
        "gain": min(seconds[device] for device in DEVICES) / seconds["qhead"],
        "largest_difference": max(differences),
    }


def main() -> None:
    torch.set_num_threads(1)
    rows = []
    for qubits, layers in SIZES:
        rows.append(row := measure(qubits, layers))
        print(f"{qubits:2} qubits, {layers} layers: {row['gain']:.0f} times as fast")
    record = {"commit": commit(), "hardware": hardware(), "pennylane": qml.version()}
    write_json(RESULTS / "torch_layer.json", record | {"cases": rows})


if __name__ == "__main__":
    main()
