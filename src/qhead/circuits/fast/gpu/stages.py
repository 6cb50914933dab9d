"""Sweeps and diagonals on states of shape (rows, planes * 2**qubits), real parts first.

Each is a few large matrix products: on a GPU, spare arithmetic costs less than more launches.
"""

import torch
from torch import Tensor

from qhead.circuits.fast.bits import even_subspace, parities, parity, span, units
from qhead.circuits.fast.plan import Reading, Readout, Stage

WIRES_A_PRODUCT = 5
# A long sum is cut into runs of this length, so that a few rows still occupy the whole device.
RUN = 1024


class Sweep:
    """RYs, as a gather that puts their wires first, a product for each few, and a scatter."""

    def __init__(
        self, stage: Stage, width: int, products: dict[int, "Product"], like: Tensor
    ) -> None:
        self.angles = index_tensor([rotation.angle for rotation in stage], like)
        flips = [rotation.flip for rotation in reversed(stage)]
        others = even_subspace([rotation.mask for rotation in stage], units(width))
        # Each product moves its wires from the front of the index to the back.
        self.before, self.after = Span(others + flips, like), Span(flips + others, like)
        self.products = products

    def apply(self, state: Tensor, angles: Tensor) -> Tensor:
        state = state[..., self.before.indices()]
        for group in _factors(angles).split(WIRES_A_PRODUCT, 1):
            state = self._rotate(state, group).flatten(-2)
        return self._scatter(state)

    def undo(self, both: Tensor, angles: Tensor) -> tuple[Tensor, Tensor]:
        """Step the state and the adjoint state back, and return each angle's gradient."""
        both, slopes = both[..., self.before.indices()], []
        for group in _factors(-angles).split(WIRES_A_PRODUCT, 1):
            both = self._rotate(both, group)
            state, adjoint = both.unflatten(2, (-1, min(RUN, both.shape[2])))
            overlaps = (adjoint.mT @ state).sum(1).flatten(1)
            slopes.append(overlaps @ self.products[group.shape[1]].generators)
            both = both.flatten(-2)
        return self._scatter(both), torch.cat(slopes, 1)

    def _rotate(self, state: Tensor, factors: Tensor) -> Tensor:
        matrix = factors.flatten(1)[:, self.products[factors.shape[1]].picks].prod(1)
        return state.unflatten(-1, (matrix.shape[1], -1)).mT @ matrix.mT

    def _scatter(self, state: Tensor) -> Tensor:
        return torch.empty_like(state).index_copy_(-1, self.after.indices(), state)


class Product:
    """The matrix of RYs on a few wires: which factors make each entry, and each RY's generator."""

    def __init__(self, wires: int, like: Tensor) -> None:
        index, order = torch.arange(1 << wires), torch.arange(wires)[:, None, None]
        places = wires - 1 - order
        row_bits, column_bits = index[:, None] >> places & 1, index >> places & 1
        self.picks = (4 * order + 2 * row_bits + column_bits).to(like.device)
        are_partners = index[:, None] ^ index == 1 << places
        self.generators = ((row_bits - column_bits) * are_partners).flatten(1).T.to(like)


def _factors(angles: Tensor) -> Tensor:
    """Each RY's 2 x 2 matrix, flat."""
    halves = angles / 2
    cos, sin = halves.cos(), halves.sin()
    return torch.stack([cos, -sin, sin, cos], 2)


class Diagonal:
    """RZs, as one phase for each amplitude."""

    def __init__(self, stage: Stage, qubits: int, like: Tensor) -> None:
        self.angles = index_tensor([rotation.angle for rotation in stage], like)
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


class Reader:
    """The readings of one Readout, from states of shape (rows, planes, 2**qubits)."""

    def __init__(
        self, readout: Readout, readings: list[Reading], qubits: int, like: Tensor
    ) -> None:
        self.readout, self.size = readout, 1 << qubits
        self.signs = like.new_tensor([reading.sign for reading in readings])
        masks = [reading.mask for reading in readings]
        if not readout.projected:
            self.parities = Signs(masks, qubits, like)
            return
        # A projector's own wires are in no mask, so its origin changes no sign.
        kept = even_subspace(readout.projected, units(qubits))
        self.kept = Span(kept, like)
        self.origins = index_tensor([reading.origin for reading in readings], like)
        self.parities = Signs([parities(mask, kept) for mask in masks], len(kept), like)

    def __call__(self, state: Tensor) -> Tensor:
        flip, imaginary, projected = self.readout
        partner = state[..., torch.arange(self.size, device=state.device) ^ flip] if flip else state
        if not imaginary:
            overlaps = (partner * state).sum(1)
        else:  # zero for a real state, whose last plane is its first
            overlaps = partner[:, 0] * state[:, -1] - partner[:, -1] * state[:, 0]
        if not projected:
            return self.parities.sums(overlaps) * self.signs
        kept = overlaps[:, self.kept.indices()[:, None] ^ self.origins]
        return (kept * self.parities.matrix()).sum(1) * self.signs


class Signs:
    """The (masks, 2**qubits) matrix of Z eigenvalues, as a factor for each half of the index."""

    def __init__(self, masks: list[int], qubits: int, like: Tensor) -> None:
        def factor(bits: range) -> Tensor:
            indices = span(1 << bit for bit in bits)
            return like.new_tensor([[1 - 2 * parity(i & mask) for mask in masks] for i in indices])

        self.low, self.high = factor(range(qubits // 2)), factor(range(qubits // 2, qubits))

    def matrix(self) -> Tensor:
        """All of it, transposed."""
        return (self.high[:, None] * self.low).flatten(0, 1)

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
        self.low, self.high = (
            index_tensor(span(basis[:half]), like),
            index_tensor(span(basis[half:]), like),
        )

    def indices(self) -> Tensor:
        return (self.high[:, None] ^ self.low).flatten()


def index_tensor(values: list[int], like: Tensor) -> Tensor:
    return torch.tensor(values, dtype=torch.int64, device=like.device)
