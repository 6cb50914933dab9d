"""Runs a trained circuit on a Qiskit backend, such as one of IBM's machines."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.angles import AngleTable
from qhead.circuits.description import Circuit
from qhead.circuits.layer import CircuitLayer
from qhead.circuits.readout import readouts
from qhead.hardware.amplitudes import loading_angles, with_loading_gates
from qhead.hardware.routing import open_program


@torch.no_grad()
def run_on_qiskit(
    layer: CircuitLayer, inputs: Tensor, backend: Any, sampler: Any, shots: int = 1024
) -> Tensor:
    """`layer(inputs)`, as measured in one job of `sampler`, a `SamplerV2` for `backend`.

    The circuit is transpiled for the backend once in each basis, and bound for each row.
    """
    from qiskit import transpile

    circuit = layer.circuit
    if circuit.foreign:
        raise QheadError(f"{circuit.foreign[0].name} is not a gate that a device can run.")
    if inputs.shape[1:] != (circuit.inputs,) or not len(inputs):
        raise QheadError(f"The circuit takes (rows, {circuit.inputs}), not {tuple(inputs.shape)}.")
    bases, requests = readouts(circuit), []
    for readout in bases:
        turned = replace(circuit, gates=circuit.gates + readout.gates, observables=())
        program = transpile(open_program(turned), backend, seed_transpiler=0)
        angles = rotation_angles(turned, inputs, layer.weights)
        requests.append((program, angles[:, [angle.index for angle in program.parameters]].numpy()))
    totals, place_values = np.zeros((len(inputs), circuit.outputs)), 1 << np.arange(circuit.qubits)
    for readout, result in zip(bases, sampler.run(requests, shots=shots).result(), strict=True):
        outcomes = result.data.c.to_bool_array(order="little") @ place_values[::-1]
        totals += [readout.values(row).mean(axis=0) for row in outcomes]
    return torch.from_numpy(totals).to(inputs)


def rotation_angles(circuit: Circuit, inputs: Tensor, weights: Tensor) -> Tensor:
    """`(rows, rotations)`: the values for the parameters of `open_program(circuit)`."""
    loaded, rows = with_loading_gates(circuit), inputs.double()
    table = AngleTable(loaded, [gate.angle for gate in loaded.gates if gate.angle])
    angles = table(rows if circuit.start == "zeros" else loading_angles(rows), weights.double())
    if not angles.isfinite().all():
        raise QheadError("One of the circuit's angles is not a finite number for these rows.")
    return angles
