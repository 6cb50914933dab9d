"""Runs a program on CPU tensors: as jobs of rows, on threads where there is enough to do."""

import ctypes
import os
import struct
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from math import prod
from typing import Any, NamedTuple

import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit
from qhead.circuits.fast.cpu.compiler import load_kernels, vector_bytes
from qhead.circuits.fast.cpu.layout import CALL, LANES, Uses, Variant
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
CPU = torch.device("cpu")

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
        return None, *ctx.batch.backward(*ctx.saved_tensors, upstream, *ctx.needs_input_grad[1:])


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


class Operands(NamedTuple):
    """The end of a CALL, with the tensors that it points into."""

    fields: tuple[int, ...]
    tensors: tuple[Tensor | None, ...]


class Batch:
    """Runs and rows, cut into jobs. A job is one piece of one run's rows.

    Pieces depend on the circuit alone, so sums run in one order in any stack and on any threads.
    """

    def __init__(self, runner: Runner, shape: tuple[int, ...]) -> None:
        program, itemsize, rows = runner.program, runner.dtype.itemsize, shape[-1]
        is_roomy = not program.wide and program.qubits <= MOST_QUBITS_FOR_MORE_LANES
        lanes = max(LANES, vector_bytes() // itemsize) if is_roomy and rows > LANES else LANES
        height = 1 if program.wide else lanes
        self._program, self._shape, self._runs = program, shape, prod(shape[:-1])
        self._header, self._weight_count = program.header.ctypes.data, runner.circuit.weight_count
        self._kernels = load_kernels(Variant(itemsize, program.planes, program.wide, lanes))
        self._vector_bytes = lanes * itemsize
        self._workspace_bytes = program.workspace_size(1) * self._vector_bytes

        piece = max(1, PIECE_COST // program.cost) * height
        tiles = max(1, -(-min(rows, piece) // height))
        self._pieces = max(1, -(-rows // piece))
        self._jobs, self._cut = self._runs * self._pieces, (rows, piece, self._pieces)
        self._jobs_a_piece = max(1, PIECE_COST // (tiles * program.cost))
        self._strides = tiles * program.tile_size * lanes, program.tile_size * lanes
        self._job_bytes = self._strides[0] * itemsize
        self._most_threads = runner.threads_bytes // (self._workspace_bytes + self._job_bytes)

    def room_for_states(self) -> Tensor | None:
        size = self._jobs * self._job_bytes
        return _allocate((size,), torch.uint8) if size <= KEPT_BYTES or self._jobs == 1 else None

    def forward(self, inputs: Tensor, weights: Tensor, kept: Tensor | None) -> Tensor:
        outputs = _allocate((*self._shape, self._program.outputs), inputs.dtype)
        operands = self._operands(inputs, weights, outputs)
        self._share_out(lambda *jobs: self._call(self._kernels.forward, operands, kept, 0, *jobs))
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
        if kept is not None:
            kernel = self._kernels.backward
            self._share_out(lambda *jobs: self._call(kernel, operands, kept, 0, *jobs))
        else:
            again = self._operands(inputs, weights, _allocate(upstream.shape, inputs.dtype))

            def recompute(first: int, last: int, team: int) -> None:
                states = _scratch("states", self._job_bytes)
                for job in range(first, last):
                    self._call(self._kernels.forward, again, states, job, job, job + 1, team)
                    self._call(self._kernels.backward, operands, states, job, job, job + 1, team)

            self._share_out(recompute)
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
        if not outputs.data_ptr() and outputs.numel():
            raise QheadError("The fast simulator needs real tensors, so it cannot be exported.")
        # The kernels follow any strides, but cannot see a sign that torch has yet to apply.
        inputs, weights, outputs = (
            tensor.resolve_neg() if tensor.is_neg() else tensor
            for tensor in (inputs, weights, outputs)
        )
        if weights.is_contiguous():
            weight_strides: tuple[int, ...] = self._weight_count, 0, 1
        else:
            weights = weights.reshape(self._runs, 1, self._weight_count)
            weight_strides = weights.stride()
        one_run = (0,) * (2 - len(self._shape))
        fields = (
            *self._cut,
            self._runs,
            (0 if by_input is None else Uses.INPUTS.value)
            + (0 if by_weight is None else Uses.WEIGHTS.value),
            0 if by_weight is None else by_weight.data_ptr(),
            0 if by_input is None else by_input.data_ptr(),
            *(inputs.data_ptr(), *one_run, *inputs.stride()),
            *(weights.data_ptr(), *weight_strides),
            *(outputs.data_ptr(), *one_run, *outputs.stride()),
        )
        return Operands(fields, (inputs, weights, outputs, by_input, by_weight))

    def _share_out(self, work: Callable[[int, int, int], None]) -> None:
        """Call `work(first job, last job, threads that join in each)` until every job is done."""
        jobs, least, threads = self._jobs, self._jobs_a_piece, torch.get_num_threads()
        team, apart = 1, min(threads, self._most_threads, max(1, jobs // least))
        if self._program.wide and apart < threads:
            team, apart = min(threads, self._program.most_blocks), 1
        length = min(least * PIECES_A_CALL, -(-jobs // max(1, apart)))
        if length == jobs:
            return work(0, jobs, team)
        each = map if apart < 2 else _pool(apart, os.getpid()).map
        list(each(lambda job: work(job, min(job + length, jobs), team), range(0, jobs, length)))

    def _call(
        self,
        kernel: Callable[..., None],
        operands: Operands,
        kept: Tensor | None,
        first_kept: int,
        first: int,
        last: int,
        team: int,
    ) -> None:
        size = self._workspace_bytes
        if team > 1:
            size = self._program.workspace_size(team) * self._vector_bytes
        workspace, tickets = _scratch("workspace", size), _Tickets()
        # States that are not kept all pass through the start of the workspace.
        states, strides = workspace.data_ptr(), (0, 0)
        if kept is not None:
            states, strides = kept.data_ptr() - first_kept * self._job_bytes, self._strides

        def join(thread: int) -> None:
            memory = workspace.data_ptr(), states, ctypes.addressof(tickets)
            kernel(self._header, _pack(*memory, thread, first, last, *strides, *operands.fields))

        helpers = [_pool(team - 1, os.getpid()).submit(join, thread) for thread in range(1, team)]
        join(0)
        for helper in helpers:
            helper.result()


_Tickets = ctypes.c_int64 * 2


def _allocate(shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    try:
        return torch.empty(shape, dtype=dtype, device=CPU)
    except RuntimeError as error:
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
