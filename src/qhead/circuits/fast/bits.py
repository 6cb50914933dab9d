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


def even_subspace(masks: Iterable[int], width: int) -> list[int]:
    """A basis, by rising top bit, of the indices with even parity under independent `masks`."""
    basis = [1 << bit for bit in range(width)]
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
