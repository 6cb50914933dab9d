"""From a block of params.yaml to its rows."""

from qhead.tables.classification import text_corpus
from qhead.tables.dataset import Dataset
from qhead.tables.labelled import table_dataset
from qhead.tables.paraphrase import mrpc, qqp
from qhead.tables.settings import (
    MrpcSettings,
    QqpSettings,
    Source,
    TableSettings,
    TextCorpusSettings,
)


def build_dataset(settings: Source) -> Dataset:
    match settings:
        case MrpcSettings():
            return mrpc()
        case QqpSettings():
            return qqp(settings)
        case TextCorpusSettings():
            return text_corpus(settings)
        case TableSettings():
            return table_dataset(settings)
