"""Terms that only look at parities of an index, gathered into small tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qhead.circuits.fast.cpu.layout import Term

TABLE_BITS = 10  # a table of phases this large still sits in the cache beside the state


class Butterfly(NamedTuple):
    offset: int
    half: int
    low: int
    high: int


class Table(NamedTuple):
    """Terms whose joint effect on an amplitude is looked up by its parities under `basis`.

    It may be two tables, one after the other. Then the first has the low `paired` parities.
    """

    basis: Sequence[int] = ()
    terms: Sequence[Term] = ()
    paired: int = 0

    @property
    def entries(self) -> int:
        return self._second + (1 << len(self.basis) - self.paired)

    def butterflies(self, lane_bits: int) -> list[Butterfly]:
        masks, second = {term.mask >> lane_bits for term in self.terms}, self._second
        first = _butterflies({mask for mask in masks if mask < second}, 0)
        return first + _butterflies({mask - second for mask in masks if mask >= second}, second)

    @property
    def _second(self) -> int:
        return 1 << self.paired if self.paired else 0


def in_pairs(tables: list[Table]) -> list[Table]:
    """A second look-up costs less than a second pass."""
    if len(tables) < 2:
        return tables
    first, second, *others = tables
    moved = [term._replace(mask=term.mask + first.entries) for term in second.terms]
    pair = Table([*first.basis, *second.basis], [*first.terms, *moved], len(first.basis))
    return [pair, *in_pairs(others)]


def tabulate(terms: Iterable[Term], bits: int | None = None) -> list[Table]:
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
        if not waiting or len(basis) == (bits or TABLE_BITS):
            return [Table(basis, placed), *tabulate((term for term, _, _ in waiting), bits)]
        [(mask, _)] = Counter(rest for _, rest, _ in waiting).most_common(1)
        pivot, bit = mask & -mask, 1 << len(basis)
        waiting = [(t, r ^ mask, u | bit) if r & pivot else (t, r, u) for t, r, u in waiting]
        basis.append(mask)


def _butterflies(masks: set[int], offset: int) -> list[Butterfly]:
    """A Walsh-Hadamard transform, pruned to the entries that hold a term, in the order it runs.

    The terms without the top bit make one table and those with it another. Their sum and their
    difference are the two halves of the whole, so the cost hardly grows with the number of terms.
    """
    half = _entries(masks) // 2
    if not half:
        return []
    low, high = {m for m in masks if m < half}, {m - half for m in masks if m >= half}
    join = Butterfly(offset, half, _entries(low), _entries(high))
    return [*_butterflies(low, offset), *_butterflies(high, offset + half), join]


def _entries(masks: set[int]) -> int:
    return 1 << max(masks, default=0).bit_length()
