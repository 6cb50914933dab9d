"""The simulator on a CUDA device beside the same machine's CPU, in float32.

python benchmarks/gpu.py [--commit HASH] [--output FILE]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import torch
from shapes import Shape
from timing import RESULTS, best_seconds, commit, hardware, largest_difference, random_values

from qhead.base.files import write_json
from qhead.circuits.fast.simulator import Simulator

PAPER = ("strongly_entangling", "angle")
SHAPES = [
    *((qubits, 6, *PAPER, 32) for qubits in (10, 12, 14, 16, 18, 20)),
    (10, 6, *PAPER, 1024),
    (14, 6, *PAPER, 256),
    (17, 3, "hardware_efficient", "amplitude", 33),
    (19, 12, "dressed", "hadamard_angle", 7),
    (20, 2, *PAPER, 256),
    (20, 12, *PAPER, 256),
    (24, 2, "hardware_efficient_ry", "angle", 1),
]
ONE_CORE_UP_TO = 2**28  # amplitudes times layers, in a batch


def train(simulator: Simulator, *values: torch.Tensor) -> list[torch.Tensor]:
    inputs, weights, upstream = values
    outputs = simulator(inputs, weights)
    results = [outputs.detach(), *torch.autograd.grad(outputs, (inputs, weights), upstream)]
    torch.cuda.synchronize()
    return results


@torch.no_grad()
def infer(simulator: Simulator, *values: torch.Tensor) -> None:
    simulator(*values[:2])
    torch.cuda.synchronize()


def timed(simulator: Simulator, values: list[np.ndarray], device: str) -> tuple[dict, list]:
    tensors = [torch.tensor(value, device=device, requires_grad=True) for value in values]
    results = [result.cpu().numpy() for result in train(simulator, *tensors)]
    steps = {"training_ms": train, "inference_ms": infer}
    times = {key: best_seconds(partial(step, simulator, *tensors)) for key, step in steps.items()}
    return {key: round(1e3 * seconds, 3) for key, seconds in times.items()}, results


def measure(shape: Shape) -> dict:
    circuit = shape.circuit()
    simulator, values = Simulator(circuit), random_values(circuit, shape.batch)
    row = shape._asdict()
    torch.cuda.reset_peak_memory_stats()
    row["gpu"], on_gpu = timed(simulator, values, "cuda")
    row["gpu_peak_gib"] = round(torch.cuda.max_memory_allocated() / 2**30, 2)
    row["all_cores"], on_cpu = timed(simulator, values, "cpu")
    row["difference"] = float(f"{largest_difference(on_cpu, on_gpu):.1e}")
    row["one_core"], threads = None, torch.get_num_threads()
    if shape.batch * shape.layers << shape.qubits <= ONE_CORE_UP_TO:
        torch.set_num_threads(1)
        row["one_core"], _ = timed(simulator, values, "cpu")
        torch.set_num_threads(threads)
    print(row, flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", help="for a copy of the code that is outside git")
    parser.add_argument("--output", type=Path, default=RESULTS / "gpu.json")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.exit(1, "There is no CUDA device, so the results were left as they are.\n")
    machine = hardware() | {"gpu": torch.cuda.get_device_name(), "threads": torch.get_num_threads()}
    record = {"commit": options.commit or commit(), "hardware": machine, "torch": torch.__version__}
    write_json(options.output, record | {"shapes": [measure(Shape(*shape)) for shape in SHAPES]})


if __name__ == "__main__":
    main()
