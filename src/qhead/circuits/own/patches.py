"""Lets symbols pass the few places where PennyLane needs numbers: preparing states, and hashing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np
import pennylane as qml

from qhead.circuits.own.symbols import Recorder, angle_of, is_symbolic


@contextmanager
def accepting_symbols(recorder: Recorder) -> Iterator[None]:
    check_amplitudes, make_basis_state = qml.StatePrep._preprocess, qml.BasisState.__init__
    hashable_data = qml.operation._process_data

    def data_key(operation: Any) -> str:
        return str(id(operation)) if is_symbolic(operation.data) else hashable_data(operation)

    def amplitudes(state: Any, wires: Any, pad_with: Any, **options: Any) -> Any:
        if not is_symbolic(state):
            return check_amplitudes(state, wires, pad_with, **options)
        state = np.asarray(state, dtype=object)
        check_amplitudes(np.ones(state.shape), wires, pad_with, True, False)
        if pad_with and (missing := 2 ** len(qml.wires.Wires(wires)) - state.shape[-1]):
            recorder.wants_more = True
            return np.append(state, [pad_with] * missing)
        return state

    def basis_state(self: Any, state: Any, wires: Any, id: Any = None) -> None:
        if not is_symbolic(state):
            return make_basis_state(self, state, wires, id)
        bits = np.asarray(state, dtype=object).ravel()
        make_basis_state(self, np.zeros(len(bits), dtype=int), wires, id)
        self.data = (bits,)
        recorder.bits |= {a.index for a in map(angle_of, bits) if a.source == "input"}
        return None

    with (
        patch.object(qml.StatePrep, "_preprocess", staticmethod(amplitudes)),
        patch.object(qml.BasisState, "__init__", basis_state),
        patch.object(qml.operation, "_process_data", data_key),
    ):
        yield
