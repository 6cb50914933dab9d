"""The networks with no circuit."""

from typing import TYPE_CHECKING, ClassVar

from pydantic import PositiveInt

from qhead.base.settings import Settings
from qhead.models.networks.network import Network

if TYPE_CHECKING:
    from qhead.models.networks.heads import Head


class Classical(Network):
    architecture: ClassVar[str]  # a function in heads.py, which takes the options

    def build(self) -> "Head":
        from qhead.models.networks import heads

        return getattr(heads, self.architecture)(self.inputs, self.classes, **dict(self.options))


class MLP(Classical):
    """A multilayer perceptron."""

    architecture = "mlp"

    class Options(Settings):
        hidden: tuple[PositiveInt, ...] = (32, 16, 8)


class Ensemble(Classical):
    """Three small perceptrons whose probabilities are averaged."""

    architecture = "ensemble"

    class Options(Settings):
        hidden: tuple[PositiveInt, ...] = (15,)


class LSTM(Classical):
    """An LSTM that reads the features as a short sequence."""

    architecture = "lstm"


class GRU(Classical):
    """A GRU that reads the features as a short sequence."""

    architecture = "gru"


class Attention(Classical):
    """One layer of self-attention over the features, read as a short sequence."""

    architecture = "attention"


class CNN(Classical):
    """Two convolutions along the features."""

    architecture = "cnn"
