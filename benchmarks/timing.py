"""What the benchmarks share: their inputs, their clock, and their record of a run."""

import platform
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from qhead.circuits.description import Circuit

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks/results"


def random_values(circuit: Circuit, batch: int) -> list[np.ndarray]:
    """Inputs, weights, and the gradient that a loss hands back. Row i is the same in any batch."""
    shapes = (batch, circuit.inputs), circuit.weight_shape, (batch, circuit.outputs)
    return [
        np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)
        for seed, shape in enumerate(shapes)
    ]


def best_seconds(work: Callable[[], object], budget: float = 0.5) -> float:
    """The fastest of the calls that fit in `budget` seconds, and at least one. Warm it first."""
    best, deadline = float("inf"), time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        work()
        end = time.perf_counter()
        best = min(best, end - start)
        if end > deadline:
            return best


def processor_seconds(work: Callable[[], object], repeats: int = 2) -> float:
    """The least of several calls, which leaves out the first one's compiling."""
    least = float("inf")
    for _ in range(repeats):
        start = time.process_time()
        work()
        least = min(least, time.process_time() - start)
    return least


def largest_difference(ours: list[np.ndarray], theirs: list[np.ndarray]) -> float:
    """Over pairs of arrays, each relative to our largest entry where that is above 1."""
    pairs = zip(ours, theirs, strict=True)
    return float(np.max([np.abs(a - b).max() / max(1, np.abs(a).max()) for a, b in pairs]))


def commit() -> str:
    command = ["git", "rev-parse", "--short", "HEAD"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip()


def hardware() -> dict:
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return {
        "processor": next(names, platform.machine()),
        "cores": psutil.cpu_count(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
        "python": platform.python_version(),
    }
