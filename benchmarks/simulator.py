"""A training step and inference, beside other simulators on the same cores.

    python benchmarks/simulator.py [SHAPE ...] [--cores N] [--output FILE] [--resume] [--minutes N]
    python benchmarks/simulator.py --compile

Each contender runs warm in a process of its own, and its results are checked against qhead's.
A shape's figures are saved together, so its ratios always come from one run. Most of a first run
is JAX compiling, which is cached: `--compile` does only that, and needs no quiet machine.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from math import inf
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch
from peers import CONTENDERS, default_jax, qhead, qhead_stack
from shapes import BESIDE, MEMORY_SHAPES, SHAPES, Shape, training_flops
from timing import RESULTS, best_seconds, commit, hardware, largest_difference, random_values

from qhead.base.files import read_json, replacing, write_json
from qhead.base.progress import progress

TASKS = {"inference": "infer", "training": "train"}
PACKAGES = ("torch", "llvmlite", "pennylane", "pennylane-lightning", "jax", "qulacs")
LIMIT_SECONDS = 120  # for one task, its compilation included
BUDGET_SECONDS = 0.25  # for the calls of which the fastest counts
SAMPLE_SECONDS = 0.25  # a row-by-row peer is timed on as many rows as take about this long
STACKED_RUNS, STACKED_UP_TO = 30, 2**16  # amplitudes in a run's batch
MEMORY_SHARE = 0.6
TOLERANCE = 1e-3

# Children start from a process that has imported everything and computed nothing.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["jax", "pennylane", "qhead.circuits.layer", "torch.fx.experimental.symbolic_shapes"]
)


def time_tasks(name: str, shape: Shape) -> Iterator[dict]:
    for task in TASKS:
        torch.set_grad_enabled(task == "training")
        try:
            yield time_task(name, shape, task)
        except Exception as error:  # a peer may fail in any way, and that is its result
            yield {"status": f"failed: {type(error).__name__}: {str(error)[:120]}"}


def time_task(name: str, shape: Shape, task: str) -> dict:
    circuit, contender, rows = shape.circuit(), CONTENDERS[name], shape.batch

    def call(set_up: Callable, rows: int) -> Callable:
        return getattr(set_up(circuit, *random_values(circuit, rows)), TASKS[task])

    if contender.row_by_row and rows > 1:
        one_row = call(contender.set_up, 1)
        one_row()
        rows = min(rows, max(1, int(SAMPLE_SECONDS / best_seconds(one_row, budget=0.05))))
    work, start = call(contender.set_up, rows), time.perf_counter()
    results = [np.asarray(result) for result in work()]
    first_call = time.perf_counter() - start
    seconds = best_seconds(work, BUDGET_SECONDS) * shape.batch / rows
    difference = largest_difference([result.numpy() for result in call(qhead, rows)()], results)
    if not difference < TOLERANCE:
        return {"status": f"disagrees with qhead by {difference:.1e}"}
    return {
        "status": "ok" if seconds < LIMIT_SECONDS else "over two minutes",
        "ms": float(f"{1e3 * seconds:.4g}"),
        "extrapolated_from_rows": rows if rows < shape.batch else None,
        "first_call_s": round(first_call, 2),
        "difference": float(f"{difference:.1e}"),
    }


def time_stack(shape: Shape) -> Iterator[dict]:
    circuit = shape.circuit()
    values = random_values(circuit, shape.batch)
    train = qhead_stack(STACKED_RUNS, circuit, *values).train
    pairs = zip(train(), qhead(circuit, *values).train(), strict=True)
    if not all(torch.equal(stacked[-1], alone) for stacked, alone in pairs):
        raise AssertionError("a run differs in a stack")
    milliseconds = 1e3 * best_seconds(train) / STACKED_RUNS
    yield {"runs": STACKED_RUNS, "ms_a_run": float(f"{milliseconds:.4g}")}


def compile_jax(shape: Shape) -> Iterator[dict]:
    circuit = shape.circuit()
    for call in default_jax(circuit, *random_values(circuit, shape.batch)):
        call()
    yield {}


def peak_memory(shape: Shape) -> Iterator[dict]:
    circuit = shape.circuit()
    train = qhead(circuit, *random_values(circuit, shape.batch)).train
    before, start = psutil.Process().memory_info().rss, time.perf_counter()
    train()
    seconds, unit = time.perf_counter() - start, 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    yield {
        "status": "ok",
        "peak_gib": round(peak / 2**30, 2),
        "before_gib": round(before / 2**30, 2),
        "seconds": round(seconds, 1),
    }


def limits() -> Iterator[dict]:
    """The arithmetic of a float32 matrix product, and torch's least for a training step."""
    matrix, one = np.ones((512, 512), np.float32), torch.ones(1, requires_grad=True)
    product = best_seconds(lambda: matrix @ matrix)
    autograd = best_seconds(lambda: torch.autograd.grad(one * one, one, one))
    yield {
        "peak_gflops": round(2 * len(matrix) ** 3 / product / 1e9, 1),
        "autograd_floor_ms": round(1e3 * autograd, 4),
    }


def isolated(
    job: Callable[[], Iterator[dict]], count: int, cores: int, seconds: float = LIMIT_SECONDS
) -> list[dict]:
    """The job's `count` answers. One past the limit on time or memory stands for the rest too."""
    receiver, sender = PROCESSES.Pipe(duplex=False)
    child = PROCESSES.Process(target=_answer, args=(job, sender, cores))
    child.start()
    sender.close()
    answers: list[dict] = []
    while len(answers) < count:
        stopped = _wait(receiver, child.pid, seconds)
        try:
            answers += (
                [{"status": stopped}] * (count - len(answers)) if stopped else [receiver.recv()]
            )
        except EOFError:
            answers.append({"status": "crashed"})
    child.kill()
    child.join()
    return answers


def _wait(receiver: Connection, child: int | None, seconds: float) -> str | None:
    deadline, most = time.monotonic() + seconds, MEMORY_SHARE * psutil.virtual_memory().total
    while not receiver.poll(0.2):
        if time.monotonic() > deadline:
            return "over two minutes"
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(child).memory_info().rss > most:
                return f"over {most / 2**30:.0f} GiB"
    return None


def _answer(job: Callable[[], Iterator[dict]], sender: Connection, cores: int) -> None:
    if hasattr(os, "sched_setaffinity"):  # JAX heeds nothing else
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    torch.set_num_threads(cores)
    warnings.simplefilter("ignore")  # PennyLane asks JAX for float64, and JAX says so each time
    for answer in job():
        sender.send(answer)


def measure(shape: Shape, beside: Shape | None, cores: int, gflops: float) -> dict:
    def run(name: str, cores: int, shape: Shape = shape) -> list[dict]:
        return isolated(partial(time_tasks, name, shape), len(TASKS), cores)

    answers = {name: run(name, cores) for name in CONTENDERS}
    everywhere = run("qhead", psutil.cpu_count())
    row: dict[str, Any] = shape._asdict()
    for position, task in enumerate(TASKS):
        peers = {name: answer[position] for name, answer in answers.items()}
        ours = peers.pop("qhead")
        if ours["status"] != "ok":
            sys.exit(f"qhead did not finish {shape}: {ours['status']}")
        for peer in peers.values():
            peer["speedup"] = float(f"{peer['ms'] / ours['ms']:.3g}") if "ms" in peer else None
        timed = [name for name, peer in peers.items() if peer["speedup"]]
        fastest = min(timed, key=lambda name: peers[name]["ms"], default=None)
        row[task] = {
            "ms": ours["ms"],
            "all_cores_ms": everywhere[position].get("ms"),
            "fastest_peer": fastest,
            "speedup": peers[fastest]["speedup"] if fastest else None,
            "peers": peers,
        }
    ours = row["training"]
    if shape.batch << shape.qubits <= STACKED_UP_TO:
        [stack] = isolated(partial(time_stack, shape), 1, cores)
        if "ms_a_run" not in stack:
            sys.exit(f"qhead did not finish a stack of {shape}: {stack['status']}")
        peer = ours["peers"].get(ours["fastest_peer"])
        speedup = float(f"{peer['ms'] / stack['ms_a_run']:.3g}") if peer else None
        row["stack"] = stack | {"speedup": speedup}
    if beside:
        other = run("qhead", cores, beside)[-1]["ms"]
        row["beside"] = beside._asdict() | {"ms": other, "ratio": round(ours["ms"] / other, 2)}
    flops, possible = training_flops(shape), gflops * 1e6 * ours["ms"]
    return row | {
        "training_mflop": round(flops / 1e6, 2),
        "share_of_peak": round(flops / possible, 3),
        "share_as_run": round(training_flops(shape, as_run=True) / possible, 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*SHAPES, "memory"]
    parser.add_argument("shapes", nargs="*", help=f"by default all of: {', '.join(everything)}")
    parser.add_argument("--cores", type=int, default=1, help="for every contender")
    parser.add_argument("--output", type=Path, default=RESULTS / "simulator.json")
    parser.add_argument("--resume", action="store_true", help="keep what the output already has")
    parser.add_argument("--minutes", type=float, default=inf, help="start no shape after this long")
    parser.add_argument("--compile", action="store_true", help="only fill JAX's cache")
    options = parser.parse_args()
    deadline = time.monotonic() + 60 * options.minutes
    if unknown := set(options.shapes) - set(everything):
        parser.error(f"no such shape: {', '.join(unknown)}")
    cores = options.cores
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "QULACS_NUM_THREADS"), str(cores)))

    if options.compile:
        for name in progress([n for n in options.shapes or SHAPES if n in SHAPES], "Compiling"):
            isolated(partial(compile_jax, SHAPES[name]), 1, cores, seconds=inf)
        return

    setting = {
        "hardware": hardware(),
        "cores": cores,
        "versions": {p: version(p) for p in PACKAGES},
    }
    if options.resume and options.output.exists():
        record = read_json(options.output)
        if any(record[key] != value for key, value in setting.items()):
            parser.error(f"{options.output} comes from another machine, versions or core count")
    else:
        [machine] = isolated(limits, 1, cores)
        record = {"commit": commit(), **setting, **machine, "shapes": {}}

    waiting = [n for n in options.shapes or everything if n not in {*record, *record["shapes"]}]
    for name in progress(waiting, "Timing"):
        if time.monotonic() > deadline:
            print(f"Stopped before {name}. Run again with --resume for the rest.")
            break
        if name == "memory":
            record[name] = [
                shape._asdict() | isolated(partial(peak_memory, shape), 1, cores)[0]
                for shape in MEMORY_SHAPES
            ]
        else:
            row = measure(SHAPES[name], BESIDE.get(name), cores, record["peak_gflops"])
            record["shapes"][name] = row | {"commit": commit()}
        with replacing(options.output) as draft:
            write_json(draft, record)


if __name__ == "__main__":
    main()
