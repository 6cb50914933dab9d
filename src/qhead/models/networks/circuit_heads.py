"""Heads of three parts: `front` makes a circuit's inputs, and `back` reads its measurements."""

from math import ceil, pi

import torch
from torch import Tensor, nn

from qhead.circuits.encoded import Halves
from qhead.circuits.fast.simulator import Simulator
from qhead.circuits.layer import CircuitLayer
from qhead.models.design import Design
from qhead.models.networks.heads import Head, dense, linear
from qhead.models.scaling import InputMap
from qhead.training.examples import Examples
from qhead.training.layers import QuarterTurn, Readout

BACK_WIDTH = 16
DROPOUT = 0.3


class Scaled(nn.Module):
    """An `InputMap`, which is fitted to the rows and not trained."""

    matrix: Tensor
    shift: Tensor

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        matrix = torch.ones(width) if inputs == width else torch.eye(inputs, width)
        self.register_buffer("matrix", matrix.double())
        self.register_buffer("shift", torch.zeros(width).double())

    def forward(self, features: Tensor) -> Tensor:
        mapping = InputMap(self.matrix.double(), self.shift.double())  # type: ignore[arg-type]
        return mapping(features.double()).to(features)  # type: ignore[arg-type, attr-defined]


def hybrid(
    design: Design, inputs: int, classes: int, hidden: tuple[int, ...], dressed: bool, start: str
) -> Head:
    width, outputs = _widths(design)
    if dressed:
        front = nn.Sequential(linear(inputs, width), QuarterTurn())
        back = nn.Sequential(linear(outputs, classes))
    else:
        front = nn.Sequential(*dense(inputs, *hidden, width))
        back = nn.Sequential(
            *dense(outputs, BACK_WIDTH), nn.Dropout(DROPOUT), linear(BACK_WIDTH, classes)
        )
    circuit = _circuit(design, start) if design.circuit else _stand_in(width, outputs)
    return Head.of(front=front, circuit=circuit, back=back)


def bare(design: Design, inputs: int, classes: int, start: str, weights: int) -> Head:
    width, outputs = _widths(design)
    front = Scaled(inputs, width)
    if design.circuit is None:
        # One hidden layer, for at least as many weights in all. One unit would be a linear model.
        hidden = max(2, ceil((weights + outputs * (classes - 1)) / (width + classes)))
        circuit, back = _stand_in(width, hidden), Readout(hidden, classes)
        nn.init.xavier_uniform_(back.weight)
    else:
        circuit, back = _circuit(design, start), Readout(outputs, classes)
        nn.init.eye_(back.weight)
    return Head.of(front=front, circuit=circuit, back=back)


def encoded(halves: Halves, rows: Examples) -> Examples:
    """With each row's state after the encoding in place of its features."""
    inputs = torch.from_numpy(rows.features)
    unused = inputs.new_zeros(halves.encoding.weight_count)
    states = Simulator(halves.encoding).states(inputs, unused)
    return Examples(torch.view_as_real(states).flatten(1).numpy(), rows.labels)


def from_states(halves: Halves, head: Head) -> Head:
    """A bare head for `encoded` rows. Training it trains `head`, whose weights it shares."""
    with torch.random.fork_rng(devices=[]):
        rest = CircuitLayer.from_circuit(halves.rest)
    rest.weights = head.get_parameter("circuit.weights")
    return Head.of(circuit=rest, back=head.get_submodule("back"))


def _widths(design: Design) -> tuple[int, int]:
    if design.circuit:
        return design.circuit.inputs, design.circuit.outputs
    assert design.circuit_widths
    return design.circuit_widths


def _stand_in(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(linear(inputs, outputs), nn.Tanh())


def _circuit(design: Design, start: str) -> nn.Module:
    assert design.circuit
    layer = CircuitLayer.from_circuit(design.circuit, design.execution)  # its angles start small
    if start in ("uniform", "unit"):
        nn.init.uniform_(layer.weights, 0, 2 * pi if start == "uniform" else 1)
    elif start == "normal":
        nn.init.normal_(layer.weights)
    elif start == "zeros":
        nn.init.zeros_(layer.weights)
    return layer.requires_grad_(design.kind != "frozen")
