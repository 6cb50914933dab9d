"""Runs each part's stages forward, and backward by the adjoint method, in pieces of rows."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from qhead.circuits.angles import AngleTable, unit_rows
from qhead.circuits.description import Circuit
from qhead.circuits.fast.derivatives import refuse_second_derivatives
from qhead.circuits.fast.gpu.stages import (
    WIRES_A_PRODUCT,
    Diagonal,
    Product,
    Reader,
    Span,
    Sweep,
    index_tensor,
)
from qhead.circuits.fast.memory import KEPT_BYTES, require_memory, state_bytes
from qhead.circuits.fast.parts import Part, split
from qhead.circuits.fast.plan import is_sweep, make_plan

PIECE_BYTES = 2**28
# Torch works out of place, so it holds this many times the states that the CPU kernels do.
SPARE_COPIES = 4


class TorchEngine:
    def __init__(self, circuit: Circuit, dtype: torch.dtype, device: torch.device) -> None:
        self._circuit, self._like = circuit, torch.empty(0, dtype=dtype, device=device)
        parts, combination, outputs = split(circuit)
        self._parts = [Simulation(part, self._like) for part in parts]
        self._outputs = AngleTable(combination, outputs)

    def expectations(self, inputs: Tensor, weights: Tensor) -> Tensor:
        # A stack is one batch, in which each row has its run's weights.
        *runs, rows, _ = inputs.shape
        count = self._circuit.weight_count
        weights = weights.reshape(*runs, 1, count).expand(*runs, rows, count).flatten(0, -2)
        inputs = inputs.flatten(0, -2)
        # Even outputs that are constants depend on both, with a gradient of zero.
        nothing = torch.cat([inputs[:, :0], weights[:, :0]], 1)
        readings = torch.cat(
            [nothing, *(part.readings(inputs, weights) for part in self._parts)], 1
        )
        return self._outputs.by_row(readings, nothing).unflatten(0, (*runs, rows))

    def states(self, inputs: Tensor, weights: Tensor) -> Tensor:
        return self._whole.states(inputs, weights.flatten().expand(len(inputs), -1))

    @cached_property
    def _whole(self) -> "Simulation":
        return Simulation(Part(self._circuit), self._like)


class Simulation:
    """Of one part, on rows that each have inputs and weights."""

    def __init__(self, part: Part, like: Tensor) -> None:
        qubits = part.circuit.qubits
        if like.is_cuda:
            memory = torch.cuda.get_device_properties(like.device).total_memory
            require_memory(qubits, like.element_size(), memory // SPARE_COPIES)
        self.plan = plan = make_plan(part, prepare=False)
        self.planes, self._state_bytes = plan.planes, state_bytes(qubits, like.element_size())
        products = {wires: Product(wires, like) for wires in range(1, WIRES_A_PRODUCT + 1)}
        self.stages = [
            Sweep(stage, qubits + plan.planes - 1, products, like)
            if is_sweep(stage)
            else Diagonal(stage, qubits, like)
            for stage in plan.stages
        ]
        self._angles = AngleTable(plan.circuit, plan.angles).by_row
        self._readers = [Reader(*readout, qubits, like) for readout in plan.readouts.items()]
        words = [reading.word for readings in plan.readouts.values() for reading in readings]
        self._word_order = index_tensor(words, like).argsort()

    def readings(self, inputs: Tensor, weights: Tensor) -> Tensor:
        keep = len(inputs) * self._state_bytes <= KEPT_BYTES
        rows = max(1, PIECE_BYTES // self._state_bytes)
        starts, angles = self._starts(inputs), self._angles(inputs, weights)
        pieces = zip(starts.split(rows), angles.split(rows), strict=True)
        return torch.cat([_Adjoint.apply(self, keep, *piece) for piece in pieces])

    def states(self, inputs: Tensor, weights: Tensor) -> Tensor:
        state = self.run(self._starts(inputs), self._angles(inputs, weights))
        parts = pad(state.unflatten(1, (self.planes, -1)), (0, 0, 0, 2 - self.planes))
        order = Span([wire.flip for wire in reversed(self.plan.wires)], state).indices()
        return torch.complex(*parts.unbind(1))[:, order ^ self.plan.origin]

    def run(self, start: Tensor, angles: Tensor) -> Tensor:
        state = pad(start, (0, (self.planes << self.plan.circuit.qubits) - start.shape[1]))
        for stage in self.stages:
            state = stage.apply(state, angles[:, stage.angles])
        return state

    def read(self, state: Tensor) -> Tensor:
        by_plane = state.unflatten(1, (self.planes, -1))
        return torch.cat([reader(by_plane) for reader in self._readers], 1)[:, self._word_order]

    def _starts(self, inputs: Tensor) -> Tensor:
        """The leading amplitudes of each starting state; the rest are zero."""
        if self.plan.circuit.start == "zeros":
            return inputs.new_ones(len(inputs), 1)
        return unit_rows(inputs.double()).to(inputs.dtype)


class _Adjoint(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, part: Simulation, keep: bool, start: Tensor, angles: Tensor) -> Tensor:
        with torch.autocast(start.device.type, enabled=False):
            state = part.run(start, angles)
            ctx.part = part
            ctx.save_for_backward(start, angles, state if keep else None)
            return part.read(state)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[None, None, Tensor, Tensor]:
        refuse_second_derivatives()
        part = ctx.part
        start, angles, state = ctx.saved_tensors
        with torch.autocast(start.device.type, enabled=False):
            if state is None:
                state = part.run(start, angles)
            with torch.enable_grad():
                leaf = state.detach().requires_grad_()
                [twice_adjoint] = torch.autograd.grad(part.read(leaf), leaf, upstream)
            both, slopes = torch.stack([state, twice_adjoint / 2]), torch.zeros_like(angles)
            for stage in reversed(part.stages):
                both, slopes[:, stage.angles] = stage.undo(both, angles[:, stage.angles])
        return None, None, 2 * both[1, :, : start.shape[1]], slopes
