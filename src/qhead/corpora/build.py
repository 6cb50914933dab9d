"""From a block of params.yaml to its rows."""

from qhead.corpora.classification import text_corpus
from qhead.corpora.dataset import Dataset
from qhead.corpora.labelled import table_dataset
from qhead.corpora.paraphrase import mrpc, qqp
from qhead.corpora.settings import (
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
