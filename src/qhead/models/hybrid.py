"""A circuit between two small networks, and the controls that take it apart."""

from math import pi

import torch
from torch import Tensor, nn

from qhead.circuits.layer import CircuitLayer
from qhead.models.head import Head, dense, linear
from qhead.models.settings import Design

BACK_WIDTH = 16
DROPOUT = 0.3


class QuarterTurn(nn.Module):
    """Squashes any value to an angle within a quarter turn of zero."""

    def forward(self, values: Tensor) -> Tensor:
        return torch.tanh(values) * (pi / 2)


class Hybrid(Head):
    def __init__(self, design: Design, inputs: int, classes: int) -> None:
        super().__init__()
        qubits = design.qubits
        assert qubits is not None
        if design.dressed:
            self.front = nn.Sequential(linear(inputs, qubits), QuarterTurn())
            self.back = nn.Sequential(linear(qubits, classes))
        else:
            self.front = nn.Sequential(*dense(inputs, *design.hidden, qubits))
            self.back = nn.Sequential(
                *dense(qubits, BACK_WIDTH), nn.Dropout(DROPOUT), linear(BACK_WIDTH, classes)
            )
        self.circuit: nn.Module
        if design.circuit is None:
            self.circuit = nn.Sequential(linear(qubits, qubits), nn.Tanh())
        else:
            self.circuit = CircuitLayer.from_circuit(design.circuit, design.execution)
        self.circuit.requires_grad_(design.kind != "frozen")

    def forward(self, features: Tensor) -> Tensor:
        return self.back(self.circuit(self.front(features)))
