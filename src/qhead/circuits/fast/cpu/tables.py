"""Terms that only look at parities of an index, gathered into small tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qhead.circuits.fast.cpu.layout import Term

TABLE_BITS = 10  # a table of phases this large still sits in the cache beside the state


class Table(NamedTuple):
    """Terms whose joint effect on an amplitude is looked up by its parities under `basis`."""

    basis: Sequence[int] = ()
    terms: Sequence[Term] = ()


class Butterfly(NamedTuple):
    offset: int
    half: int
    low: int
    high: int


def tabulate(terms: Iterable[Term]) -> list[Table]:
    """As many tables as `terms` need, each term's mask rewritten in its table's basis.

    A term costs more the higher its mask, so each new basis mask is the one that lets most in.
    """
    basis: list[int] = []
    placed = []
    # Each term, what of its mask the basis does not reach, and the basis masks that give the rest.
    waiting = [(term, term.mask, 0) for term in terms]
    if not waiting:
        return []
    while True:
        placed += [term._replace(mask=used) for term, rest, used in waiting if not rest]
        waiting = [entry for entry in waiting if entry[1]]
        if not waiting or len(basis) == TABLE_BITS:
            return [Table(basis, placed), *tabulate(term for term, _, _ in waiting)]
        [(mask, _)] = Counter(rest for _, rest, _ in waiting).most_common(1)
        pivot, bit = mask & -mask, 1 << len(basis)
        waiting = [(t, r ^ mask, u | bit) if r & pivot else (t, r, u) for t, r, u in waiting]
        basis.append(mask)


def butterflies(masks: set[int], offset: int = 0) -> list[Butterfly]:
    """A Walsh-Hadamard transform, pruned to the entries that hold a term, in the order it runs.

    The terms without the top bit make one table and those with it another. Their sum and their
    difference are the two halves of the whole, so the cost hardly grows with the number of terms.
    """
    half = _entries(masks) // 2
    if not half:
        return []
    low, high = {m for m in masks if m < half}, {m - half for m in masks if m >= half}
    join = Butterfly(offset, half, _entries(low), _entries(high))
    return [*butterflies(low, offset), *butterflies(high, offset + half), join]


def _entries(masks: set[int]) -> int:
    return 1 << max(masks, default=0).bit_length()
