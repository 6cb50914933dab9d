"""Angles as torch computes them, so that autograd supplies the chain rule around a circuit."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from qhead.base.errors import QheadError, suggest
from qhead.circuits.description import FUNCTIONS, Angle, Circuit, Formula


class Unshared:
    """The same circuit with an input or a weight of its own for every angle that varies.

    Formulas, scales and sharing all move in front of it. Any backend can then run it, and
    shifting one input or weight moves exactly one gate.
    """

    def __init__(self, circuit: Circuit) -> None:
        uses_inputs = circuit.uses("input")
        per_row: list[Angle] = []
        shared: list[Angle] = []

        def own(angle: Angle) -> Angle:
            if angle.source == "constant":
                return angle
            if uses_inputs(angle):
                per_row.append(angle)
                return Angle("input", len(per_row) - 1)
            shared.append(angle)
            return Angle("weight", len(shared) - 1)

        gates = tuple(g._replace(angle=own(g.angle)) if g.angle else g for g in circuit.gates)
        foreign = tuple(
            f._replace(parameters=tuple(map(own, f.parameters))) for f in circuit.foreign
        )
        if circuit.start == "amplitudes":
            if per_row:
                raise QheadError("Inputs cannot be both the amplitudes and the angles of gates.")
            per_row = [Angle("input", index) for index in range(circuit.inputs)]
        self.circuit = replace(
            circuit,
            inputs=len(per_row),
            weight_shape=(len(shared),),
            gates=gates,
            formulas=(),
            foreign=foreign,
        )
        self._inputs = circuit.inputs
        self._per_row, self._shared = AngleTable(circuit, per_row), AngleTable(circuit, shared)

    def __call__(self, inputs: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs and weights that make `self.circuit` act as the original does on these."""
        any_row = weights.new_zeros(1, self._inputs)
        return self._per_row(inputs, weights), self._shared(any_row, weights)[0]


class _Columns(NamedTuple):
    indices: Tensor
    scales: Tensor
    offsets: Tensor

    def read(self, table: Tensor) -> Tensor:
        columns = table.index_select(1, self.indices.to(table.device))
        return torch.addcmul(self.offsets.to(table), columns, self.scales.to(table))


class AngleTable:
    """Computes chosen angles for a batch: `(batch, inputs)` and weights to `(batch, angles)`.

    Its columns are zero, the inputs, the weights, then the formulas. Those of one depth and
    function are computed together, so the cost does not grow with the number of gates.
    """

    def __init__(self, circuit: Circuit, angles: Sequence[Angle]) -> None:
        self._starts = {"input": 1, "weight": 1 + circuit.inputs}
        self._formula_columns: dict[int, int] = {}
        self._steps: list[tuple[str, list[_Columns]]] = []
        depths = formula_depths(circuit, angles)
        order = sorted((depth, circuit.formulas[i].function, i) for i, depth in depths.items())
        width = 1 + circuit.inputs + circuit.weight_count
        for (_, function), group in groupby(order, key=lambda entry: entry[:2]):
            if function not in FUNCTIONS:
                raise QheadError(
                    f"No function is called {function}. {suggest(function, FUNCTIONS)}"
                )
            indices = [index for *_, index in group]
            arguments = zip(*(circuit.formulas[index].arguments for index in indices), strict=True)
            self._steps.append((FUNCTIONS[function], [self._columns(a) for a in arguments]))
            for index in indices:
                self._formula_columns[index] = width + len(self._formula_columns)
        self._angles = self._columns(angles)

    def __call__(self, inputs: Tensor, weights: Tensor) -> Tensor:
        return self.by_row(inputs, weights.flatten().expand(len(inputs), -1))

    def by_row(self, inputs: Tensor, weights: Tensor) -> Tensor:
        """With flat weights for each row."""
        table = torch.cat([inputs.new_zeros(len(inputs), 1), inputs, weights], dim=1)
        for function, arguments in self._steps:
            values = getattr(torch, function)(*(columns.read(table) for columns in arguments))
            table = torch.cat([table, values], dim=1)
        return self._angles.read(table)

    def _column(self, angle: Angle) -> int:
        if angle.source == "formula":
            return self._formula_columns[angle.index]
        return 0 if angle.source == "constant" else self._starts[angle.source] + angle.index

    def _columns(self, angles: Sequence[Angle]) -> _Columns:
        return _Columns(
            torch.tensor(list(map(self._column, angles)), dtype=torch.int64),
            torch.tensor([angle.scale for angle in angles], dtype=torch.float64),
            torch.tensor([angle.offset for angle in angles], dtype=torch.float64),
        )


def needed_formulas(formulas: Sequence[Formula], angles: Sequence[Angle]) -> list[int]:
    """The indices of those that `angles` need, in order."""
    needed = set(_formulas_in(angles))
    for index in reversed(range(len(formulas))):
        if index in needed:
            needed.update(_formulas_in(formulas[index].arguments))
    return sorted(needed)


def formula_depths(circuit: Circuit, angles: Sequence[Angle]) -> dict[int, int]:
    """The formulas that `angles` need, each with the longest chain of formulas behind it."""
    depths: dict[int, int] = {}
    for index in needed_formulas(circuit.formulas, angles):
        earlier = _formulas_in(circuit.formulas[index].arguments)
        depths[index] = max((depths[other] + 1 for other in earlier), default=0)
    return depths


def _formulas_in(angles: Sequence[Angle]) -> list[int]:
    return [angle.index for angle in angles if angle.source == "formula"]


def unit_rows(inputs: Tensor) -> Tensor:
    """Rows as amplitudes: of length one, with (1, 0, ...) and no gradient for an all-zero row."""
    first = torch.eye(1, inputs.shape[1], dtype=inputs.dtype, device=inputs.device)
    largest = inputs.detach().abs().amax(dim=1, keepdim=True)
    # Scaling first keeps the squares of tiny or huge values in range.
    rows = torch.where(largest == 0, first, inputs / largest.masked_fill(largest == 0, 1))
    return rows / rows.norm(dim=1, keepdim=True)
