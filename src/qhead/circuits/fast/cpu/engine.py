"""Runs a program on CPU tensors: in pieces of rows, on threads where there are several pieces."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from typing import Any

import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit
from qhead.circuits.fast.cpu.compiler import load_kernels
from qhead.circuits.fast.cpu.layout import LANES
from qhead.circuits.fast.cpu.program import Program
from qhead.circuits.fast.derivatives import refuse_recording, refuse_second_derivatives
from qhead.circuits.fast.memory import KEPT_BYTES

# In vectors visited: about a millisecond of training, which repays handing it to a thread.
PIECE_COST = 2**19
# A thread reuses scratch memory up to this size. Allocating it for each piece costs page faults,
# and fragments the heap until the process holds a state for every row.
HELD_BYTES = 2**26
# Fewer threads run where their workspaces together would pass this.
THREADS_BYTES = 2**30
CPU = torch.device("cpu")

_thread = threading.local()


class CpuEngine:
    def __init__(self, circuit: Circuit, dtype: torch.dtype) -> None:
        self.circuit, self.dtype = circuit, dtype

    @cached_property
    def _measuring(self) -> "Runner":
        return Runner(self.circuit, self.dtype, measured=True)

    @cached_property
    def _preparing(self) -> "Runner":
        return Runner(self.circuit, self.dtype, measured=False)

    def expectations(self, inputs: Tensor, weights: Tensor) -> Tensor:
        inputs, weights = inputs.contiguous(), weights.contiguous()
        if torch.is_grad_enabled() and (weights.requires_grad or inputs.requires_grad):
            return _Adjoint.apply(self._measuring, inputs, weights)
        refuse_recording(inputs, weights)
        return self._measuring.forward(inputs, weights, None)

    def states(self, inputs: Tensor, weights: Tensor) -> Tensor:
        runner, rows = self._preparing, len(inputs)
        program, kept = runner.program, runner.room_for_states(inputs)
        runner.forward(inputs.contiguous(), weights.contiguous(), kept)
        stored = kept.unflatten(1, (-1, program.planes, LANES))
        amplitudes, scales = stored[:, :-1], stored[:, -1:, 0]
        # A real circuit stores no second plane, and the sum of none is zero.
        tiles = torch.complex(amplitudes[:, :, 0], amplitudes[:, :, 1:].sum(2)) * scales
        states = tiles.flatten(1) if program.wide else tiles.mT.flatten(0, 1)[:rows]
        return states[:, torch.from_numpy(program.final_order())]


class _Adjoint(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, runner: "Runner", inputs: Tensor, weights: Tensor) -> Tensor:
        kept = runner.room_for_states(inputs) if inputs.shape[0] <= runner.most_rows_kept else None
        ctx.runner = runner
        ctx.save_for_backward(inputs, weights, kept)
        return runner.forward(inputs, weights, kept)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[None, Tensor, Tensor]:
        refuse_second_derivatives()
        # Torch may hand back zeros with no memory behind them, or a sign yet to be applied.
        if not upstream.data_ptr() or upstream.is_neg() or not upstream.is_contiguous():
            upstream = upstream.clone(memory_format=torch.contiguous_format)
        by_input, by_weight = ctx.runner.backward(*ctx.saved_tensors, upstream)
        return None, by_input, by_weight


class Runner:
    """A program with its kernels. Every tensor given to it is contiguous, and of its dtype."""

    def __init__(self, circuit: Circuit, dtype: torch.dtype, *, measured: bool) -> None:
        self.program = program = Program(circuit, measured=measured)
        self._circuit = circuit
        self._workspace_bytes = program.workspace_length * dtype.itemsize
        self._kernels = load_kernels(dtype.itemsize, program.planes, program.wide)
        self._tables = [t.ctypes.data for t in (program.header, program.passes, program.terms)]
        # Pieces depend on the circuit alone, so sums run in one order on any number of threads.
        cost = program.size * program.planes * len(program.passes)
        tiles, tile_bytes = max(1, PIECE_COST // cost), program.state_length * dtype.itemsize
        self._piece, self._piece_bytes = tiles * program.rows_a_tile, tiles * tile_bytes
        self.most_rows_kept = max(1, KEPT_BYTES // tile_bytes) * program.rows_a_tile

    def room_for_states(self, inputs: Tensor) -> Tensor:
        tiles = -(-inputs.shape[0] // self.program.rows_a_tile)
        return inputs.new_empty(tiles, self.program.state_length)

    def forward(self, inputs: Tensor, weights: Tensor, kept: Tensor | None) -> Tensor:
        rows = inputs.shape[0]
        outputs = inputs.new_empty(rows, self._circuit.qubits)
        if rows <= self._piece:
            self._call(self._kernels.forward, kept, weights, inputs, outputs)
        else:
            self._each(
                lambda *piece: self._call(self._kernels.forward, piece[0], weights, *piece[1:]),
                self._split_states(kept, rows),
                inputs.split(self._piece),
                outputs.split(self._piece),
            )
        return outputs

    def backward(
        self, inputs: Tensor, weights: Tensor, kept: Tensor | None, upstream: Tensor
    ) -> tuple[Tensor, Tensor]:
        rows, by_input = inputs.shape[0], torch.empty_like(inputs)
        if rows <= self._piece:
            return by_input, self._backward_piece(weights, kept, inputs, upstream, by_input)
        first, *others = self._each(
            lambda *piece: self._backward_piece(weights, *piece),
            self._split_states(kept, rows),
            *(tensor.split(self._piece) for tensor in (inputs, upstream, by_input)),
        )
        return by_input, sum(others, first)

    def _backward_piece(
        self,
        weights: Tensor,
        kept: Tensor | None,
        inputs: Tensor,
        upstream: Tensor,
        by_input: Tensor,
    ) -> Tensor:
        if kept is None:
            kept = _scratch("states", self._piece_bytes)
            self.forward(inputs, weights, kept)
        by_weight = torch.empty_like(weights)
        gradients = by_weight.data_ptr(), by_input.data_ptr()
        self._call(self._kernels.backward, kept, weights, inputs, upstream, gradients)
        return by_weight

    def _each(self, work: Callable[..., Any], *pieces: Any) -> list:
        threads = min(torch.get_num_threads(), THREADS_BYTES // self._workspace_bytes)
        return list((map if threads < 2 else _pool(threads, os.getpid()).map)(work, *pieces))

    def _split_states(self, kept: Tensor | None, rows: int) -> Any:
        if kept is None:
            return [None] * -(-rows // self._piece)
        return kept.split(self._piece // self.program.rows_a_tile)

    def _call(
        self,
        kernel: Callable[..., None],
        kept: Tensor | None,
        weights: Tensor,
        inputs: Tensor,
        outputs: Tensor,
        gradients: tuple[int, int] = (0, 0),
    ) -> None:
        rows, destination = inputs.shape[0], outputs.data_ptr()
        if rows and not destination:
            raise QheadError("The fast simulator needs real tensors, so it cannot be exported.")
        workspace = _scratch("workspace", self._workspace_bytes)
        kernel(
            *self._tables,
            workspace.data_ptr(),
            # States that are not kept all pass through the start of the workspace.
            (workspace if kept is None else kept).data_ptr(),
            weights.data_ptr(),
            inputs.data_ptr(),
            destination,
            *gradients,
            rows,
            0 if kept is None else self.program.state_length,
        )


def _scratch(purpose: str, size: int) -> Tensor:
    """At least `size` bytes, which are this thread's until it next asks for that purpose."""
    held_size, memory = getattr(_thread, purpose, (-1, None))
    if memory is None or held_size < size:
        memory = torch.empty(size, dtype=torch.uint8, device=CPU)
        if size <= HELD_BYTES:
            setattr(_thread, purpose, (size, memory))
    return memory


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """A forked process inherits no threads, so it gets a pool of its own."""
    return ThreadPoolExecutor(threads)
