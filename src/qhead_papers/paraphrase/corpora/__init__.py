"""The corpora of sentence pairs. Checking their settings imports nothing heavy."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from qhead.tables.settings import CorpusSettings, Seed

if TYPE_CHECKING:
    from qhead.tables.dataset import Dataset


class MrpcSettings(CorpusSettings):
    kind = "pair"
    corpus: Literal["mrpc"] = "mrpc"

    def dataset(self) -> "Dataset":
        from qhead_papers.paraphrase.corpora.rows import mrpc

        return mrpc()


class QqpSettings(CorpusSettings):
    """Sizes are in pairs."""

    kind = "pair"
    corpus: Literal["qqp"] = "qqp"
    train: int = Field(8000, ge=10)
    validation: int = Field(1000, ge=10)
    test: int = Field(1000, ge=10)
    large: int = Field(0, ge=0)  # the further test set `qqp_large`
    balanced: bool = False  # half positive, instead of the corpus's own 37%
    paws: bool = False  # the further test sets `paws` and `paws_test`
    split_seed: Seed = 0

    def dataset(self) -> "Dataset":
        from qhead_papers.paraphrase.corpora.rows import qqp

        return qqp(self)


CORPORA = {"mrpc": MrpcSettings, "qqp": QqpSettings}
