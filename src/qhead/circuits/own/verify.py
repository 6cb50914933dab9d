"""Runs a traced circuit beside the function itself, so that a wrong trace is never used."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pennylane as qml
import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.angles import Unshared
from qhead.circuits.ansatzes import ENCODINGS
from qhead.circuits.description import Circuit
from qhead.circuits.devices import queue_circuit
from qhead.circuits.own.decompose import defer_measurements
from qhead.circuits.own.function import OwnFunction, locate

# The narrow range suits functions such as arcsin and sqrt, which the wide one may leave undefined.
RANGES = ((0.1, 0.9), (-np.pi, np.pi))
TOLERANCE = 1e-6


def verify(own: OwnFunction, circuit: Circuit) -> None:
    rng = np.random.default_rng(0)
    unshared = Unshared(circuit)
    compared = False
    for low, high in RANGES:
        inputs = torch.from_numpy(rng.uniform(low, high, (1, circuit.inputs)))
        weights = torch.from_numpy(rng.uniform(low, high, circuit.weight_shape))
        angles = unshared(inputs, weights)
        if not all(values.isfinite().all() for values in angles):
            continue
        try:
            theirs = _run(circuit, _operations(own, circuit, inputs, weights))
        except Exception as error:
            if compared:
                continue  # outside the function's domain, as a noise rate above one is
            raise QheadError(locate(error, own.file)) from error
        ours = _run(circuit, _recorded(queue_circuit, unshared.circuit, *angles))
        if not np.allclose(ours, theirs, rtol=0, atol=TOLERANCE):
            raise own.fault(
                "gives other results than its traced circuit. It must apply the same gates on "
                "every call, so seed any random numbers. Amplitudes must be padded with zeros."
            )
        compared = True
    if not compared:
        raise own.fault("has angles that are not finite for inputs and weights between 0 and 1.")


def _operations(own: OwnFunction, circuit: Circuit, inputs: Tensor, weights: Tensor) -> list[Any]:
    """What the function applies to numbers, after the encoding if it relies on ours."""
    encoding = []
    if not own.encodes:
        gates = tuple(ENCODINGS[own.encoding].gates(own.qubits))
        encoding = _recorded(
            queue_circuit, replace(circuit, gates=gates, foreign=()), inputs, weights
        )
    try:
        return encoding + _recorded(own, inputs[0].numpy().copy(), weights.numpy().copy())
    except (TypeError, AttributeError):  # it is written for torch
        return encoding + _recorded(own, inputs[0].clone(), weights.clone())


def _recorded(function: Callable[..., Any], *arguments: Any) -> list[Any]:
    return qml.tape.make_qscript(function)(*arguments).operations


def _run(circuit: Circuit, operations: list[Any]) -> Any:
    """<X> and <Y> too, since entanglement and export read more of the state than <Z> does."""
    is_noisy = any(operation.is_noise for operation in circuit.foreign)
    device = qml.device("default.mixed" if is_noisy else "lightning.qubit", wires=circuit.qubits)
    axes = (qml.X, qml.Y, qml.Z)
    readings = [qml.expval(axis(wire)) for wire in range(circuit.qubits) for axis in axes]
    tape = qml.tape.QuantumScript(defer_measurements(operations), readings)
    (tape,), _ = qml.transforms.convert_to_numpy_parameters(tape)
    return np.reshape(qml.execute([tape], device)[0], -1)
