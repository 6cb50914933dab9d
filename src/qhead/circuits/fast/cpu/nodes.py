"""Formulas as one list of nodes, which the kernels evaluate forward and differentiate backward."""

from collections.abc import Sequence

from qhead.circuits.angles import needed_formulas
from qhead.circuits.description import Angle, Formula
from qhead.circuits.fast.cpu.layout import OPERATIONS, Operand, Uses
from qhead.circuits.fast.parts import Split
from qhead.circuits.fast.plan import Plan

Node = tuple[int, int, int, Operand, Operand]  # a NODE record
NONE = Operand()  # node 0 holds zero


class Nodes:
    """Only what the plans' angles need. Equal nodes are one, even in different parts."""

    def __init__(self, plans: Sequence[Plan], split: Split) -> None:
        self._numbers: dict[Node, int] = {}
        self._add("given", Uses.NOTHING)
        self._readings: list[Operand] = []
        # Nodes that the rows share are numbered on a first visit, so that they come first.
        for plan in plans:
            self._operands(plan.angles, plan.circuit.formulas, Uses.WEIGHTS)
        self.first_row_node = len(self._numbers)
        self.angles = [self._operands(plan.angles, plan.circuit.formulas) for plan in plans]
        self.first_reading = len(self._numbers)
        self._readings = [
            self._add("given", Uses.STATE, index) for index in range(split.combination.inputs)
        ]
        self.first_result = len(self._numbers)
        for column, output in enumerate(self._operands(split.outputs, split.combination.formulas)):
            self._add("output", Uses.STATE, column, output)
        self.records = list(self._numbers)

    def _operands(
        self, angles: Sequence[Angle], formulas: Sequence[Formula], allowed: int = ~0
    ) -> list[Operand]:
        """Add the nodes behind `angles` that use no more than is allowed."""
        known: dict[int, Operand] = {}

        def add(operation: str, uses: int, column: int = 0, *arguments: Operand) -> Operand:
            if uses & ~allowed:
                return Operand(uses=uses)
            return self._add(operation, uses, column, *arguments)

        def operand(angle: Angle) -> Operand:
            source, index, scale, offset = angle
            if source == "constant":
                return Operand(offset=offset)
            if source == "formula":
                found = known[index]
            elif self._readings:
                found = self._readings[index]
            else:
                found = add(source, Uses.INPUTS if source == "input" else Uses.WEIGHTS, index)
            return Operand(found.node, scale, offset, found.uses)

        for index in needed_formulas(formulas, angles):
            arguments = [operand(argument) for argument in formulas[index].arguments]
            uses = arguments[0].uses | arguments[-1].uses
            known[index] = add(formulas[index].function, uses, 0, *arguments)
        return [operand(angle) for angle in angles]

    def _add(
        self,
        operation: str,
        uses: int,
        column: int = 0,
        left: Operand = NONE,
        right: Operand = NONE,
    ) -> Operand:
        node = OPERATIONS.index(operation), int(uses), column, left, right
        return Operand(self._numbers.setdefault(node, len(self._numbers)), 1, 0, int(uses))
