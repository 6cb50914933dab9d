"""Runs a program on CPU tensors: as jobs of rows, on threads where there is enough to do."""

import ctypes
import os
import struct
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit
from qhead.circuits.fast.cpu.compiler import load_kernels, vector_bytes
from qhead.circuits.fast.cpu.layout import CALL, LANES, Variant
from qhead.circuits.fast.cpu.program import Program
from qhead.circuits.fast.derivatives import refuse_recording, refuse_second_derivatives
from qhead.circuits.fast.memory import (
    KEPT_BYTES,
    available_bytes,
    require_memory,
    require_memory_for,
)
from qhead.circuits.fast.parts import Split, split, whole

# In vectors visited: about a millisecond of training, which repays handing it to a thread.
PIECE_COST = 2**19
# One call of a kernel does at most this many pieces' work, so that Ctrl-C is soon heard.
PIECES_A_CALL = 64
# A thread reuses scratch memory up to this size. Allocating it for each piece costs page faults,
# and fragments the heap until the process holds a state for every row.
HELD_BYTES = 2**26
# Threads take rows of their own only while their memory together stays under this.
THREADS_BYTES = 2**30
# Beyond this, twice the rows in a vector push the states out of the cache.
MOST_QUBITS_FOR_MORE_LANES = 11
# NumPy asks Linux for pages of this size, which spare a wide state many misses. Torch does not.
PAGE_BYTES = 2**21
CPU = torch.device("cpu")

# From the gradient by the outputs, and whether each is wanted, to those by inputs and weights.
Pullback = Callable[[Tensor, bool, bool], tuple[Tensor | None, Tensor | None]]

_pack = struct.Struct(f"{CALL.itemsize // 8}q").pack
_thread = threading.local()


class CpuEngine:
    def __init__(self, circuit: Circuit, dtype: torch.dtype) -> None:
        self.circuit, self.dtype = circuit, dtype

    @cached_property
    def _measuring(self) -> "Runner":
        require_memory_for(self.circuit, self.dtype.itemsize)
        return Runner(self.circuit, split(self.circuit), self.dtype)

    @cached_property
    def _exporting(self) -> "Runner":
        require_memory(self.circuit.qubits, self.dtype.itemsize)
        return Runner(self.circuit, whole(self.circuit), self.dtype)

    def expectations(self, inputs: Tensor, weights: Tensor) -> Tensor:
        if torch.is_grad_enabled() and (weights.requires_grad or inputs.requires_grad):
            return _Adjoint.apply(self._measuring, inputs, weights)
        refuse_recording(inputs, weights)
        return self._measuring.batch(inputs).forward(inputs, weights, None)

    def with_pullback(self, inputs: Tensor, weights: Tensor) -> tuple[Tensor, Pullback]:
        batch = self._measuring.batch(inputs)
        kept = batch.room_for_states()
        return batch.forward(inputs, weights, kept), partial(batch.backward, inputs, weights, kept)

    def states(self, inputs: Tensor, weights: Tensor) -> Tensor:
        numbers = self._exporting.batch(inputs).forward(inputs, weights, None)
        return torch.view_as_complex(numbers.unflatten(1, (-1, 2)))


class _Adjoint(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, runner: "Runner", inputs: Tensor, weights: Tensor) -> Tensor:
        ctx.batch = batch = runner.batch(inputs)
        kept = batch.room_for_states()
        ctx.save_for_backward(inputs, weights, kept)
        return batch.forward(inputs, weights, kept)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        refuse_second_derivatives()
        # Torch may hand back zeros with no memory behind them.
        upstream = upstream if upstream.data_ptr() else upstream.clone()
        wanted = ctx.needs_input_grad[1:]
        by_input, by_weight = ctx.batch.backward(*ctx.saved_tensors, upstream, *wanted)
        return None, by_input, by_weight


class Runner:
    """A program, and how it is run on each shape of inputs that it has met."""

    def __init__(self, circuit: Circuit, parts: Split, dtype: torch.dtype) -> None:
        self.circuit, self.dtype, self.program = circuit, dtype, Program(circuit, parts)
        self.threads_bytes = min(THREADS_BYTES, available_bytes() // 2)
        self._batches: dict[torch.Size, Batch] = {}

    def batch(self, inputs: Tensor) -> "Batch":
        shape = inputs.shape
        if shape not in self._batches:
            self._batches[shape] = Batch(self, tuple(map(int, shape[:-1])))
        return self._batches[shape]


Operands = tuple[tuple[int, ...], tuple]  # the end of a CALL, and the tensors that it points into


class Call(NamedTuple):
    kernel: Callable[..., None]
    kept: Tensor | None  # the final states of the jobs from `first_kept` on
    first_kept: int
    operands: Operands


class Batch:
    """Runs and rows, cut into jobs. A job is one piece of one run's rows.

    Pieces depend on the circuit alone, so sums run in one order in any stack and on any threads.
    """

    def __init__(self, runner: Runner, shape: tuple[int, ...]) -> None:
        program, itemsize, rows = runner.program, runner.dtype.itemsize, shape[-1]
        is_roomy = not program.wide and program.qubits <= MOST_QUBITS_FOR_MORE_LANES
        lanes = max(LANES, vector_bytes() // itemsize) if is_roomy and rows > LANES else LANES
        height = 1 if program.wide else lanes
        self._program, self._runs = program, prod(shape[:-1])
        self._output_shape = *shape, program.outputs
        self._no_run = (0,) * (2 - len(shape))  # the stride that a lone run lacks
        self._header, self._weight_count = program.header.ctypes.data, runner.circuit.weight_count
        self._kernels = load_kernels(Variant(itemsize, program.planes, program.wide, lanes))
        self._vector_bytes = lanes * itemsize

        piece = max(1, PIECE_COST // program.cost) * height
        tiles = max(1, -(-min(rows, piece) // height))
        self._pieces = max(1, -(-rows // piece))
        self._jobs, self._cut = self._runs * self._pieces, (rows, piece, self._pieces, self._runs)
        self._jobs_a_piece = max(1, PIECE_COST // (tiles * program.cost))
        self._strides = tiles * program.tile_size * lanes, program.tile_size * lanes
        self._job_bytes = self._strides[0] * itemsize
        thread_bytes = program.workspace_size(1) * self._vector_bytes + self._job_bytes
        self._most_threads = runner.threads_bytes // thread_bytes

    def room_for_states(self) -> Tensor | None:
        size = self._jobs * self._job_bytes
        return _allocate((size,), torch.uint8) if size <= KEPT_BYTES or self._jobs == 1 else None

    def forward(self, inputs: Tensor, weights: Tensor, kept: Tensor | None) -> Tensor:
        outputs = _allocate(self._output_shape, inputs.dtype)
        if not outputs.data_ptr() and outputs.numel():
            raise QheadError("The fast simulator needs real tensors, so it cannot be exported.")
        call = Call(self._kernels.forward, kept, 0, self._operands(inputs, weights, outputs))
        self._share_out(self._run, call)
        return outputs

    def backward(
        self,
        inputs: Tensor,
        weights: Tensor,
        kept: Tensor | None,
        upstream: Tensor,
        for_inputs: bool,
        for_weights: bool,
    ) -> tuple[Tensor | None, Tensor | None]:
        by_input = _allocate(inputs.shape, inputs.dtype) if for_inputs else None
        shape = weights.shape if self._pieces == 1 else (self._pieces, *weights.shape)
        by_weight = _allocate(shape, inputs.dtype) if for_weights else None
        operands = self._operands(inputs, weights, upstream, by_input, by_weight)
        call = Call(self._kernels.backward, kept, 0, operands)
        if kept is None:
            again = self._operands(inputs, weights, _allocate(upstream.shape, inputs.dtype))
            self._share_out(self._rerun, Call(self._kernels.forward, None, 0, again), call)
        else:
            self._share_out(self._run, call)
        if by_weight is not None and self._pieces > 1:
            by_weight = sum(by_weight[1:], by_weight[0])  # torch's own sum has no fixed order
        return by_input, by_weight

    def _operands(
        self,
        inputs: Tensor,
        weights: Tensor,
        outputs: Tensor,
        by_input: Tensor | None = None,
        by_weight: Tensor | None = None,
    ) -> Operands:
        # The kernels follow any strides, but cannot see a sign that torch has yet to apply.
        if inputs.is_neg() or weights.is_neg() or outputs.is_neg():
            inputs, weights, outputs = map(torch.resolve_neg, (inputs, weights, outputs))
        if weights.is_contiguous():
            weight_strides: tuple[int, ...] = self._weight_count, 0, 1
        else:
            weights = weights.reshape(self._runs, 1, self._weight_count)
            weight_strides = weights.stride()
        fields = (
            *self._cut,
            0 if by_weight is None else by_weight.data_ptr(),
            0 if by_input is None else by_input.data_ptr(),
            inputs.data_ptr(), *self._no_run, *inputs.stride(),
            weights.data_ptr(), *weight_strides,
            outputs.data_ptr(), *self._no_run, *outputs.stride(),
        )  # fmt: skip
        return fields, (inputs, weights, outputs, by_input, by_weight)

    def _share_out(self, work: Callable[..., None], *calls: Call) -> None:
        """Do `work(first job, last job, threads that join in each, *calls)` for all the jobs."""
        jobs, least = self._jobs, self._jobs_a_piece
        if jobs <= least and not self._program.wide:
            return work(0, jobs, 1, *calls)
        threads = torch.get_num_threads()
        team, apart = 1, max(1, min(threads, self._most_threads, jobs // least))
        if self._program.wide and apart < threads:
            team, apart = min(threads, self._program.most_blocks), 1
        length = max(1, min(least * PIECES_A_CALL, -(-jobs // apart)))
        firsts = range(0, jobs, length)
        each = map if apart == 1 else _pool(apart, os.getpid()).map
        list(each(lambda first: work(first, min(first + length, jobs), team, *calls), firsts))

    def _rerun(self, first: int, last: int, team: int, *calls: Call) -> None:
        """With room for the final states of only one job at a time."""
        states = _scratch("states", self._job_bytes)
        for job in range(first, last):
            for call in calls:
                self._run(job, job + 1, team, call._replace(kept=states, first_kept=job))

    def _run(self, first: int, last: int, team: int, call: Call) -> None:
        kernel, kept, first_kept, (fields, _) = call
        workspace = _scratch("workspace", self._program.workspace_size(team) * self._vector_bytes)
        start = workspace.data_ptr()
        if kept is None:  # the final states all pass through the start of the workspace
            shared = start, start, 0, 0, first, last, *fields
        else:
            states = kept.data_ptr() - first_kept * self._job_bytes
            shared = start, states, *self._strides, first, last, *fields
        if not self._program.wide:
            return kernel(self._header, _pack(0, 0, *shared))
        tickets = _Tickets()

        def join(thread: int, *in_use: object) -> None:
            kernel(self._header, _pack(thread, ctypes.addressof(tickets), *shared))

        pool = partial(_pool, team - 1, os.getpid())
        helpers = [pool().submit(join, thread, workspace, call, self) for thread in range(1, team)]
        join(0)
        for helper in helpers:
            helper.result()


_Tickets = ctypes.c_int64 * 2


def _allocate(shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    try:
        if dtype is torch.uint8 and shape[0] >= PAGE_BYTES:
            memory = torch.from_numpy(np.empty(shape[0] + PAGE_BYTES, np.uint8))
            return memory[-memory.data_ptr() % PAGE_BYTES :]
        # Torch reads sizes faster one by one.
        return torch.empty(*shape or [()], dtype=dtype, device=CPU)
    except (RuntimeError, MemoryError) as error:
        raise QheadError(
            f"The simulation needs {prod(shape) * dtype.itemsize / 2**30:,.2f} GiB more memory, "
            "which this process cannot have. Use fewer qubits or rows, or raise its memory limit."
        ) from error


def _scratch(purpose: str, size: int) -> Tensor:
    """At least `size` bytes, which are this thread's until it next asks for that purpose."""
    held_size, memory = getattr(_thread, purpose, (-1, None))
    if memory is None or held_size < size:
        memory = _allocate((size,), torch.uint8)
        if size <= HELD_BYTES:
            setattr(_thread, purpose, (size, memory))
    return memory


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """A forked process inherits no threads, so it gets a pool of its own."""
    return ThreadPoolExecutor(threads)
