"""From PennyLane's operations to our gates, by way of PennyLane's own decompositions."""

from collections.abc import Iterator
from functools import partial
from math import pi
from typing import Any

import numpy as np
import pennylane as qml

from qhead.circuits.description import Angle, Foreign, Gate
from qhead.circuits.own.symbols import angle_of, is_symbolic

# A phase shift is an RZ but for a global phase, which no measurement sees.
GATES: dict[str, Any] = {"Hadamard": "H", "PhaseShift": "RZ"}
GATES |= {name: name for name in ("RX", "RY", "RZ", "CNOT", "CZ")}
HALF_TURNS: dict[str, Any] = {"PauliX": "RX", "PauliY": "RY", "PauliZ": "RZ"}
IGNORED = ("GlobalPhase", "Identity", "Barrier", "WireCut", "Snapshot")
NO_POSTSELECTION = (
    "no backend here postselects. Return qml.probs of that wire with the others, and divide."
)


def decompose(operation: Any) -> Iterator[Gate | Foreign]:
    """An operation's gates. One that has none is kept by name, for PennyLane to run."""
    name, wires = operation.name, tuple(int(wire) for wire in operation.wires)
    if name in IGNORED:
        return
    if isinstance(operation, qml.Projector):
        raise ValueError(NO_POSTSELECTION)
    if name in HALF_TURNS:
        yield Gate(HALF_TURNS[name], wires, Angle("constant", offset=pi))
    elif name in GATES:
        if operation.data and np.asarray(operation.data[0]).size != 1:
            raise ValueError(f"{name} is given {np.size(operation.data[0])} angles in place of one")
        yield Gate(GATES[name], wires, *map(angle_of, operation.data))
    elif (parts := _parts(operation)) is not None:
        for part in parts:
            yield from decompose(part)
    else:
        yield _foreign(operation, wires)


def defer_measurements(operations: list[Any]) -> list[Any]:
    """A measurement that steers later gates becomes a control on them."""
    if any(getattr(operation, "postselect", None) is not None for operation in operations):
        raise ValueError(NO_POSTSELECTION)
    tape = qml.tape.QuantumScript(operations)
    (deferred,), _ = qml.defer_measurements(tape)
    if not tape.wires.contains_wires(deferred.wires):
        raise ValueError("a wire is reset or used again after it is measured")
    return deferred.operations


def _parts(operation: Any) -> list[Any] | None:
    # PennyLane's own decompositions of these need numbers.
    if any(map(is_symbolic, operation.data)):
        if isinstance(operation, qml.BasisState):
            return [
                qml.RX(pi * bit, w)
                for bit, w in zip(operation.data[0], operation.wires, strict=True)
            ]
        if isinstance(operation, qml.StatePrep | qml.SpecialUnitary | qml.QubitUnitary):
            return None
        if isinstance(operation, qml.ops.Controlled) and operation.name.startswith("C("):
            return _controlled_parts(operation)
    return operation.decomposition() if operation.has_decomposition else None


def _controlled_parts(operation: Any) -> list[Any]:
    base = operation.base
    control = partial(
        qml.ctrl, control=operation.control_wires, control_values=operation.control_values
    )
    if base.name not in ("RX", "RY", "RZ"):
        has_rule = base.name == "GlobalPhase" or not base.has_decomposition
        return operation.decomposition() if has_rule else list(map(control, base.decomposition()))
    # Half the turn, then the other half, which goes backwards unless the controls flip its axis.
    flip = control(qml.Z(base.wires) if base.name == "RX" else qml.X(base.wires))
    half = base.data[0] / 2
    return [type(base)(half, base.wires), flip, type(base)(-half, base.wires), flip]


def _foreign(operation: Any, wires: tuple[int, ...]) -> Foreign:
    name = "StatePrep" if isinstance(operation, qml.StatePrep) else operation.name
    options = operation.hyperparameters.keys() - {"num_wires"}
    if name != "StatePrep" and (options or not hasattr(qml, name)):
        raise ValueError(f"{name} has no decomposition, and is more than a name and its numbers")
    values = np.array([np.asarray(value, dtype=object) for value in operation.data])
    if operation.batch_size == 1:
        values = values[:, 0]
    is_noise = isinstance(operation, qml.operation.Channel)
    return Foreign(name, wires, 0, tuple(map(angle_of, values.flat)), values.shape, is_noise)
