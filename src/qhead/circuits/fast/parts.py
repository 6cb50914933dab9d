"""From a circuit to the small ones that its outputs need.

A gate that cannot reach a measured wire is dropped. Wires that no remaining gate connects are
independent, so a term's expectation is the product of one reading from each part that it touches.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache, reduce
from operator import or_
from typing import NamedTuple

from qhead.circuits.description import Angle, Circuit, Formula, Gate, Term
from qhead.circuits.fast.checks import check

NARROWEST = 4  # a part of fewer qubits costs about as much as one of this many


class Word(NamedTuple):
    """A Term without its coefficient."""

    factors: str
    wires: tuple[int, ...]


class Part(NamedTuple):
    circuit: Circuit  # on its own wires, with the inputs, weights and formulas of the whole
    words: tuple[Word, ...] = ()  # what is read from its state; with none, the state itself


class Split(NamedTuple):
    parts: list[Part]
    # No gates, only formulas. Its inputs are the readings of every part's words, in order.
    combination: Circuit
    outputs: list[Angle]  # of the combination


class Cone(NamedTuple):
    """The wires and gates that can affect something, as bit masks."""

    wires: int = 0
    gates: int = 0

    def __or__(self, other: "Cone") -> "Cone":
        return Cone(self.wires | other.wires, self.gates | other.gates)

    @property
    def cost(self) -> int:
        qubits = self.wires.bit_count()
        return qubits + self.gates.bit_count() << max(qubits, NARROWEST)


def whole(circuit: Circuit) -> Split:
    """One part with every wire and gate, whose state is what is wanted."""
    return Split([Part(circuit)], Circuit(0, 0, (0,), ()), [])


@lru_cache(maxsize=16)
def split(circuit: Circuit) -> Split:
    check(circuit)
    observables = circuit.observables or [[Term(1, "Z", (w,))] for w in range(circuit.qubits)]
    cones = _cones(circuit)
    measured = {term.wires for observable in observables for term in observable}
    groups = _connected(cones[wire].wires for wire in set().union(*measured))

    @cache
    def places(wires: tuple[int, ...]) -> list[tuple[int, list[int]]]:
        found = ((g, [i for i, wire in enumerate(wires) if g >> wire & 1]) for g in groups)
        return [(group, positions) for group, positions in found if positions]

    words: dict[int, dict[Word, None]] = defaultdict(dict)
    factorised: dict[Term, list[Word]] = {}
    for term in (term for observable in observables for term in observable):
        factorised[term] = []
        for group, positions in places(term.wires):
            factors = "".join([term.factors[i] for i in positions])
            word = Word(factors, tuple([term.wires[i] for i in positions]))
            words[group][word] = None
            factorised[term].append(word)

    chosen = [pair for own in words.values() for pair in _cheapest(list(own), cones).items()]
    order = (word for _, own in chosen for word in own)
    readings = {word: Angle("input", index) for index, word in enumerate(order)}
    formulas = _Formulas()
    products = {
        term: formulas.product(term.coefficient, [readings[word] for word in own])
        for term, own in factorised.items()
    }
    outputs = [formulas.sum([products[term] for term in observable]) for observable in observables]
    combination = Circuit(0, len(readings), (0,), (), formulas=tuple(formulas.numbers))
    return Split([_part(circuit, *pair) for pair in chosen], combination, outputs)


def _cones(circuit: Circuit) -> list[Cone]:
    """What can affect each wire by the end."""
    cones = [Cone(1 << wire) for wire in range(circuit.qubits)]
    loaded = _loaded_wires(circuit)
    for wire in loaded:
        cones[wire] = Cone(sum(1 << other for other in loaded))
    for number, gate in enumerate(circuit.gates):
        cone = reduce(or_, (cones[wire] for wire in gate.wires), Cone(0, 1 << number))
        for wire in gate.wires:
            cones[wire] = cone
    return cones


def _loaded_wires(circuit: Circuit) -> range:
    """The last few, which are all that the inputs fill when they are amplitudes."""
    filled = max(1, (circuit.inputs - 1).bit_length())
    count = {"zeros": 0, "amplitudes": filled, "state": circuit.qubits}[circuit.start]
    return range(circuit.qubits - count, circuit.qubits)


def _connected(masks: Iterable[int]) -> list[int]:
    """The unions of masks that overlap."""
    groups: list[int] = []
    for mask in masks:
        joined = reduce(or_, (group for group in groups if group & mask), mask)
        groups = [*(group for group in groups if not group & mask), joined]
    return groups


def _cheapest(words: list[Word], cones: list[Cone]) -> dict[Cone, list[Word]]:
    """One part for all the words or, where a shallow circuit makes it cheaper, one for each."""
    behind = cache(lambda wires: reduce(or_, (cones[wire] for wire in wires)))
    apart: dict[Cone, list[Word]] = defaultdict(list)
    for word in words:
        apart[behind(word.wires)].append(word)
    whole = reduce(or_, apart)
    return apart if sum(cone.cost for cone in apart) < whole.cost else {whole: words}


def _part(circuit: Circuit, cone: Cone, words: list[Word]) -> Part:
    kept = [wire for wire in range(circuit.qubits) if cone.wires >> wire & 1]
    renumber = cache(lambda wires: tuple(map(kept.index, wires)))
    gates = tuple(
        Gate(name, renumber(wires), angle)
        for number, (name, wires, angle) in enumerate(circuit.gates)
        if cone.gates >> number & 1
    )
    start = circuit.start if kept[-1] in _loaded_wires(circuit) else "zeros"
    own = replace(circuit, qubits=len(kept), gates=gates, start=start, observables=())
    return Part(own, tuple(Word(factors, renumber(wires)) for factors, wires in words))


class _Formulas:
    """Each is written once, so the probabilities of basis states share their leading products."""

    def __init__(self) -> None:
        self.numbers: dict[Formula, int] = {}

    def product(self, coefficient: float, factors: list[Angle]) -> Angle:
        if not factors:
            return Angle("constant", offset=coefficient)
        product = reduce(lambda *pair: self._formula("multiply", pair), factors)
        return product._replace(scale=coefficient)

    def sum(self, summands: list[Angle]) -> Angle:
        """By halves, so that torch takes few steps over it."""
        if len(summands) < 2:
            return summands[0] if summands else Angle("constant")
        half = len(summands) // 2
        return self._formula("add", (self.sum(summands[:half]), self.sum(summands[half:])))

    def _formula(self, function: str, arguments: tuple[Angle, ...]) -> Angle:
        formula = Formula(function, arguments)
        return Angle("formula", self.numbers.setdefault(formula, len(self.numbers)))
