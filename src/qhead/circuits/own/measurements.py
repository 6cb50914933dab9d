"""From PennyLane's measurements to our observables."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.measurements import ExpectationMP, MeasurementProcess, ProbabilityMP
from pennylane.ops.qubit.observables import BasisStateProjector

from qhead.circuits.description import Observable, Term
from qhead.circuits.own.symbols import is_symbolic

# `probs` has 2**wires outputs, and a matrix has up to 4**wires Pauli words.
MOST_WIRES = {"probs": 16, "a matrix": 8}


def flattened(returned: Any) -> Iterator[Any]:
    """What a function returns, or a QNode's results for it, in order."""
    if isinstance(returned, dict):
        returned = list(returned.values())
    if isinstance(returned, list | tuple) or getattr(returned, "dtype", None) == np.dtype(object):
        for item in returned:
            yield from flattened(item)
    else:
        yield returned


def measurements_in(returned: Any) -> list[Any]:
    return [item for item in flattened(returned) if isinstance(item, MeasurementProcess)]


def observables_of(measurement: Any) -> list[Observable]:
    """One for each number that the measurement gives."""
    if measurement.mv is not None:
        raise ValueError("Return qml.probs or qml.expval of the measured wire itself.")
    if isinstance(measurement, ExpectationMP):
        if any(map(is_symbolic, measurement.obs.data)):
            raise ValueError("An observable must be fixed. Return its terms, and weigh them after.")
        return [tuple(_terms(measurement.obs)) or (Term(0.0, "", ()),)]
    if isinstance(measurement, ProbabilityMP) and measurement.obs is None:
        wires = _within_limit("probs", measurement.wires)
        return [(Term(1.0, "".join(bits), wires),) for bits in product("01", repeat=len(wires))]
    raise ValueError("Return qml.expval of observables, qml.probs of wires, or nothing.")


def _terms(observable: Any) -> list[Term]:
    if (sentence := observable.pauli_rep) is not None:
        return _words(sentence)
    if isinstance(observable, BasisStateProjector):
        bits = "".join(str(int(bit)) for bit in observable.data[0])
        return [Term(1.0, bits, tuple(map(int, observable.wires)))]
    if isinstance(observable, qml.ops.SProd):
        return _times([Term(_real(observable.scalar), "", ())], _terms(observable.base))
    if isinstance(observable, qml.ops.Sum):
        return [term for operand in observable.operands for term in _terms(operand)]
    if isinstance(observable, qml.ops.Prod) and not observable.has_overlapping_wires:
        return reduce(_times, map(_terms, observable.operands))
    wires = _within_limit("a matrix", observable.wires)
    matrix = qml.math.toarray(qml.matrix(observable))
    return _words(qml.pauli_decompose(matrix, wire_order=list(wires), pauli=True))


def _words(sentence: Any) -> list[Term]:
    terms = []
    for word, coefficient in sentence.items():
        wires = tuple(sorted(map(int, word)))
        terms.append(Term(_real(coefficient), "".join(word[wire] for wire in wires), wires))
    return terms


def _times(left: list[Term], right: list[Term]) -> list[Term]:
    return [
        Term(a.coefficient * b.coefficient, a.factors + b.factors, a.wires + b.wires)
        for a, b in product(left, right)
    ]


def _real(coefficient: Any) -> float:
    if type(coefficient).__module__.startswith("torch") and coefficient.requires_grad:
        raise ValueError("An observable must be fixed. Return its terms, and weigh them after.")
    if abs(complex(coefficient).imag) > 1e-12:
        raise ValueError("An observable must be Hermitian.")
    return complex(coefficient).real


def _within_limit(what: str, wires: Any) -> tuple[int, ...]:
    if len(wires) > MOST_WIRES[what]:
        raise ValueError(f"Measure {what} on at most {MOST_WIRES[what]} wires.")
    return tuple(map(int, wires))
