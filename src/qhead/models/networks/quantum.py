"""The networks around a circuit. Their controls are the same classes on a changed design."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import NonNegativeInt, PositiveInt

from qhead.base.settings import Settings
from qhead.circuits.description import Circuit
from qhead.models.model import Task
from qhead.models.networks.network import Network
from qhead.models.scaling import SCALINGS, InputMap, Scaling
from qhead.training.examples import Examples

if TYPE_CHECKING:
    from qhead.models.networks.heads import Head

# The first angles: normal with deviation 0.01 or 1, uniform over a whole turn, or zero.
Start = Literal["small", "normal", "uniform", "zeros"]


class Hybrid(Network):
    """A circuit between two small networks."""

    has_circuit = True

    class Options(Settings):
        hidden: tuple[PositiveInt, ...] = (32,)  # widths of the layers ahead of the circuit
        dressed: bool = False  # one linear layer on each side of the circuit, and nothing else
        start: Start = "small"

    def build(self) -> "Head":
        from qhead.models.networks.circuit_heads import hybrid

        return hybrid(self.design, self.inputs, self.classes, **dict(self.options))


class BareCircuit(Network):
    """The circuit as the model: features go straight in, and the measurement is the answer.

    Each output that is read has a trained scale, and each class a bias. Two classes read the first
    wire, and more read a wire each. A circuit's own measurements are all read, and dealt to the
    classes in turn. With fewer outputs than classes, every class reads them all.
    """

    has_circuit = True
    scales_inputs = True
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {"scaling": SCALINGS}

    class Options(Settings):
        scaling: Scaling = "standard"
        start: Start = "uniform"
        weights: NonNegativeInt = 0  # for `no_circuit`: the size of the circuit that it replaces

    @classmethod
    def options_for(cls, circuit: Circuit) -> dict[str, Any]:
        return {"weights": circuit.weight_count}

    def build(self) -> "Head":
        from qhead.models.networks.circuit_heads import bare

        start, weights = self.options.start, self.options.weights
        return bare(self.design, self.inputs, self.classes, start, weights)

    def untrained_head(self, seed: int) -> "Head":
        """It scales its inputs as this model does."""
        head = super().untrained_head(seed)
        if "head" in vars(self):
            head[0] = self.head[0]
        return head

    def _prepare(
        self, task: Task, shared: dict[Hashable, Any]
    ) -> tuple["Head", Examples, Examples]:
        arrays, scaling = self._arrays(), self.options.scaling
        matrix, shift = arrays["front.matrix"], arrays["front.shift"]
        key = id(task.train), id(task.validation), scaling, len(shift)
        if key not in shared:
            mapping = InputMap.fit(task.train.features, scaling, len(shift))
            shared[key] = (
                mapping,
                *(
                    Examples(mapping(features).astype(task.train.features.dtype), labels)
                    for features, labels in (task.train, task.validation)
                ),
            )
        (matrix[:], shift[:]), train, validation = shared[key]
        return self.head[1:], train, validation  # type: ignore[return-value]
