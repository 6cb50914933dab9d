"""Linear algebra on bit masks, where adding is XOR."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import xor


def parity(mask: int) -> int:
    return mask.bit_count() & 1


def span(basis: Iterable[int]) -> list[int]:
    """Every XOR of `basis`: entry i combines the masks that the bits of i pick."""
    masks = [0]
    for vector in basis:
        masks += [mask ^ vector for mask in masks]
    return masks


def units(width: int) -> list[int]:
    return [1 << bit for bit in range(width)]


def echelon(vectors: Iterable[int]) -> list[int]:
    """A basis of their span, by rising top bit, with each mask as small as it can be."""
    basis: list[int] = []
    for vector in vectors:
        for other in basis:
            vector = min(vector, vector ^ other)
        if vector:
            basis = [*(min(other, other ^ vector) for other in basis), vector]
    return sorted(basis)


def even_subspace(masks: Iterable[int], basis: list[int]) -> list[int]:
    """A basis, in the same order, of the span's indices with even parity under `masks`."""
    for mask in masks:
        pivot = next(vector for vector in basis if parity(vector & mask))
        basis = [v ^ pivot if parity(v & mask) else v for v in basis if v != pivot]
    return basis


def parities(index: int, masks: Sequence[int]) -> int:
    """The number whose bit j is the parity of `index` under mask j."""
    return sum(parity(index & mask) << bit for bit, mask in enumerate(masks))


def combine(basis: Sequence[int], picks: int) -> int:
    """Entry `picks` of `span(basis)`."""
    return reduce(xor, (mask for bit, mask in enumerate(basis) if picks >> bit & 1), 0)
