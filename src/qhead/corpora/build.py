"""From a block of params.yaml to its rows."""

from qhead.corpora import paraphrase
from qhead.corpora.dataset import Dataset
from qhead.corpora.settings import MrpcSettings, QqpSettings, Source


def build_dataset(settings: Source) -> Dataset:
    match settings:
        case MrpcSettings():
            return paraphrase.mrpc()
        case QqpSettings():
            return paraphrase.qqp(settings)
    raise NotImplementedError
