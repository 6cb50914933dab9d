"""Runs a plan's stages forward, and backward by the adjoint method, in pieces of rows."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from qhead.circuits.angles import unit_rows
from qhead.circuits.description import Circuit
from qhead.circuits.fast.derivatives import refuse_second_derivatives
from qhead.circuits.fast.gpu.stages import (
    WIRES_A_PRODUCT,
    Diagonal,
    Product,
    Signs,
    Span,
    Sweep,
    index_tensor,
)
from qhead.circuits.fast.memory import KEPT_BYTES, require_memory, state_bytes
from qhead.circuits.fast.plan import is_sweep, make_plan

PIECE_BYTES = 2**28
# Torch works out of place, so it holds this many times the states that the CPU kernels do.
SPARE_COPIES = 4


class TorchEngine:
    def __init__(self, circuit: Circuit, dtype: torch.dtype, device: torch.device) -> None:
        if device.type == "cuda":
            memory = torch.cuda.get_device_properties(device).total_memory
            require_memory(circuit.qubits, dtype.itemsize, memory // SPARE_COPIES)
        plan, like = make_plan(circuit), torch.empty(0, dtype=dtype, device=device)
        self.circuit, self.planes = circuit, plan.planes
        self.rows_a_piece = max(1, PIECE_BYTES // state_bytes(circuit.qubits, like.element_size()))
        products = {wires: Product(wires, like) for wires in range(1, WIRES_A_PRODUCT + 1)}
        self.stages = [
            Sweep(stage, circuit.qubits + plan.planes - 1, products, like)
            if is_sweep(stage)
            else Diagonal(stage, circuit.qubits, like)
            for stage in plan.stages
        ]
        self.closing = [Diagonal(plan.closing, circuit.qubits, like)] if plan.closing else []
        self.readout = Signs([wire.mask for wire in plan.wires], circuit.qubits, like)
        self.readout_signs = like.new_tensor([-1 if w.inverted else 1 for w in plan.wires])
        self.order = Span([wire.flip for wire in reversed(plan.wires)], like)
        self.origin = 0
        for wire in plan.wires:
            self.origin ^= wire.flip * wire.inverted

        # Each angle reads one column of [inputs, weights, 0].
        firsts = {"input": 0, "weight": circuit.inputs}
        columns = [
            -1 if a.source == "constant" else firsts[a.source] + a.index for a in plan.angles
        ]
        self.columns = index_tensor(columns, like)
        self.scales = like.new_tensor([angle.scale for angle in plan.angles])
        self.offsets = like.new_tensor([angle.offset for angle in plan.angles])

    def expectations(self, inputs: Tensor, weights: Tensor) -> Tensor:
        keep = len(inputs) * state_bytes(self.circuit.qubits, inputs.element_size()) <= KEPT_BYTES
        starts = self._starts(inputs).split(self.rows_a_piece)
        angles = self._angles(inputs, weights).split(self.rows_a_piece)
        pieces = zip(starts, angles, strict=True)
        return torch.cat([_Adjoint.apply(self, keep, *piece) for piece in pieces])

    def states(self, inputs: Tensor, weights: Tensor) -> Tensor:
        angles = self._angles(inputs, weights)
        state = self.run(self._starts(inputs), angles, [*self.stages, *self.closing])
        parts = pad(self.by_plane(state), (0, 0, 0, 2 - self.planes))
        return torch.complex(*parts.unbind(1))[:, self.order.indices() ^ self.origin]

    def run(self, start: Tensor, angles: Tensor, stages: Sequence[Sweep | Diagonal]) -> Tensor:
        state = pad(start, (0, (self.planes << self.circuit.qubits) - start.shape[1]))
        for stage in stages:
            state = stage.apply(state, angles[:, stage.angles])
        return state

    def by_plane(self, state: Tensor) -> Tensor:
        return state.unflatten(1, (self.planes, -1))

    def _angles(self, inputs: Tensor, weights: Tensor) -> Tensor:
        sources = pad(torch.cat([inputs, weights.flatten().expand(len(inputs), -1)], 1), (0, 1))
        return sources[:, self.columns] * self.scales + self.offsets

    def _starts(self, inputs: Tensor) -> Tensor:
        """The leading amplitudes of each starting state; the rest are zero."""
        if self.circuit.start == "zeros":
            return inputs.new_ones(len(inputs), 1)
        return unit_rows(inputs.double()).to(inputs.dtype)


class _Adjoint(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, engine: TorchEngine, keep: bool, start: Tensor, angles: Tensor) -> Tensor:
        with torch.autocast(start.device.type, enabled=False):
            state = engine.run(start, angles, engine.stages)
            ctx.engine = engine
            ctx.save_for_backward(start, angles, state if keep else None)
            return (
                engine.readout.sums(engine.by_plane(state).square().sum(1)) * engine.readout_signs
            )

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[None, None, Tensor, Tensor]:
        refuse_second_derivatives()
        engine = ctx.engine
        start, angles, state = ctx.saved_tensors
        with torch.autocast(start.device.type, enabled=False):
            if state is None:
                state = engine.run(start, angles, engine.stages)
            observable = engine.readout.combine(upstream * engine.readout_signs)
            adjoint = (engine.by_plane(state) * observable[:, None]).flatten(1)
            both, slopes = torch.stack([state, adjoint]), torch.zeros_like(angles)
            for stage in reversed(engine.stages):
                both, slopes[:, stage.angles] = stage.undo(both, angles[:, stage.angles])
        return None, None, 2 * both[1, :, : start.shape[1]], slopes
