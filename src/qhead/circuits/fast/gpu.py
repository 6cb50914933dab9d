"""The plan as torch operations, which run on any device. CUDA tensors come here.

A state is (rows, planes * 2**qubits): every real part, then every imaginary part. Each stage is a
few large matrix products, since a GPU would rather do spare arithmetic than launch more kernels.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from qhead.circuits.description import Circuit
from qhead.circuits.fast.bits import even_subspace, parity, span
from qhead.circuits.fast.derivatives import refuse_second_derivatives
from qhead.circuits.fast.memory import KEPT_BYTES, require_memory, state_bytes
from qhead.circuits.fast.plan import Stage, is_sweep, make_plan

WIRES_A_PRODUCT = 5
PIECE_BYTES = 2**28
# Torch works out of place, so it holds this many times the states that the CPU kernels do.
SPARE_COPIES = 4
# A long sum is cut into runs of this length, so that a few rows still occupy the whole device.
RUN = 1024


class TorchEngine:
    def __init__(self, circuit: Circuit, dtype: torch.dtype, device: torch.device) -> None:
        if device.type == "cuda":
            memory = torch.cuda.get_device_properties(device).total_memory
            require_memory(circuit.qubits, dtype.itemsize, memory // SPARE_COPIES)
        plan, like = make_plan(circuit), torch.empty(0, dtype=dtype, device=device)
        self.circuit, self.planes = circuit, plan.planes
        self.rows_a_piece = max(1, PIECE_BYTES // state_bytes(circuit.qubits, like.element_size()))
        self.stages = [
            Sweep(stage, circuit.qubits + plan.planes - 1, like)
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
        self.columns = _indices(columns, like)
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

    def run(self, start: Tensor, angles: Tensor, stages: Sequence["Sweep | Diagonal"]) -> Tensor:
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
        ground = torch.eye(1, inputs.shape[1], dtype=torch.float64, device=inputs.device)
        rows = torch.where(inputs.any(1, keepdim=True), inputs.double(), ground)
        return (rows / rows.norm(dim=1, keepdim=True)).to(inputs.dtype)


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
        if state is None:
            state = engine.run(start, angles, engine.stages)
        observable = engine.readout.combine(upstream * engine.readout_signs)
        adjoint = (engine.by_plane(state) * observable[:, None]).flatten(1)
        both, slopes = torch.stack([state, adjoint]), torch.zeros_like(angles)
        for stage in reversed(engine.stages):
            both, slopes[:, stage.angles] = stage.undo(both, angles[:, stage.angles])
        return None, None, 2 * both[1, :, : start.shape[1]], slopes


class Sweep:
    """RYs, as a gather that puts their wires first, a product for each few, and a scatter."""

    def __init__(self, stage: Stage, width: int, like: Tensor) -> None:
        self.angles = _indices([rotation.angle for rotation in stage], like)
        flips = [rotation.flip for rotation in reversed(stage)]
        others = even_subspace([rotation.mask for rotation in stage], width)
        # Each product moves its wires from the front of the index to the back.
        self.before, self.after = Span(others + flips, like), Span(flips + others, like)
        self.generators = like.new_tensor([[0, -1], [1, 0]])

    def apply(self, state: Tensor, angles: Tensor) -> Tensor:
        state = state[..., self.before.indices()]
        for group in angles.split(WIRES_A_PRODUCT, 1):
            state = self._rotate(state, group).flatten(-2)
        return self._scatter(state)

    def undo(self, both: Tensor, angles: Tensor) -> tuple[Tensor, Tensor]:
        """Step the state and the adjoint state back, and return each angle's gradient."""
        both, slopes = both[..., self.before.indices()], []
        for group in angles.split(WIRES_A_PRODUCT, 1):
            both = self._rotate(both, -group)
            state, adjoint = both.unflatten(2, (-1, min(RUN, both.shape[2])))
            overlaps = (adjoint.mT @ state).sum(1)
            for wire in range(group.shape[1]):
                shape = (1 << wire, 2, both.shape[3] >> wire + 1)
                blocks = overlaps.view(len(angles), *shape, *shape)
                slopes.append(torch.einsum("raibajb->rij", blocks))
            both = both.flatten(-2)
        return self._scatter(both), (torch.stack(slopes, 1) * self.generators).sum((2, 3))

    def _rotate(self, state: Tensor, angles: Tensor) -> Tensor:
        cos, sin = (angles / 2).cos(), (angles / 2).sin()
        first, *others = torch.stack([cos, sin, -sin, cos], 2).unflatten(2, (2, 2)).unbind(1)
        for other in others:  # the Kronecker product of the transposed rotations
            blocks = first[:, :, None, :, None] * other[:, None, :, None, :]
            first = blocks.flatten(3).flatten(1, 2)
        return state.unflatten(-1, (first.shape[1], -1)).mT @ first

    def _scatter(self, state: Tensor) -> Tensor:
        return torch.empty_like(state).index_copy_(-1, self.after.indices(), state)


class Diagonal:
    """RZs, as one phase for each amplitude."""

    def __init__(self, stage: Stage, qubits: int, like: Tensor) -> None:
        self.angles = _indices([rotation.angle for rotation in stage], like)
        self.signs = Signs([rotation.mask for rotation in stage], qubits, like)

    def apply(self, state: Tensor, angles: Tensor) -> Tensor:
        phases = self.signs.combine(angles / -2)
        cos, sin = phases.cos(), phases.sin()
        parts = state.unflatten(-1, (2, -1))
        turned = parts * cos[:, None]
        turned[..., 0, :].addcmul_(parts[..., 1, :], sin, value=-1)
        turned[..., 1, :].addcmul_(parts[..., 0, :], sin)
        return turned.flatten(-2)

    def undo(self, both: Tensor, angles: Tensor) -> tuple[Tensor, Tensor]:
        state, adjoint = both.unflatten(-1, (2, -1))
        cross = (adjoint[:, 0] * state[:, 1]).addcmul_(adjoint[:, 1], state[:, 0], value=-1)
        return self.apply(both, -angles), self.signs.sums(cross)


class Signs:
    """The (masks, 2**qubits) matrix of Z eigenvalues, held as a factor for each half of the index."""

    def __init__(self, masks: list[int], qubits: int, like: Tensor) -> None:
        def factor(bits: range) -> Tensor:
            indices = span(1 << bit for bit in bits)
            return like.new_tensor([[1 - 2 * parity(i & mask) for mask in masks] for i in indices])

        self.low, self.high = factor(range(qubits // 2)), factor(range(qubits // 2, qubits))

    def combine(self, coefficients: Tensor) -> Tensor:
        """(rows, masks) to (rows, 2**qubits)."""
        return ((coefficients[:, None] * self.high) @ self.low.T).flatten(1)

    def sums(self, values: Tensor) -> Tensor:
        """(rows, 2**qubits) to (rows, masks)."""
        return ((values.unflatten(1, (len(self.high), -1)) @ self.low) * self.high).sum(1)


class Span:
    """`bits.span` on the device. Only its halves are kept, so memory hardly grows with depth."""

    def __init__(self, basis: list[int], like: Tensor) -> None:
        half = len(basis) // 2
        self.low, self.high = _indices(span(basis[:half]), like), _indices(span(basis[half:]), like)

    def indices(self) -> Tensor:
        return (self.high[:, None] ^ self.low).flatten()


def _indices(values: list[int], like: Tensor) -> Tensor:
    return torch.tensor(values, dtype=torch.int64, device=like.device)
