"""From a block of params.yaml to its rows."""

from qhead.tables.dataset import Dataset
from qhead.tables.labelled import table_dataset
from qhead.tables.settings import Source, TableSettings


def build_dataset(settings: Source) -> Dataset:
    return table_dataset(settings) if isinstance(settings, TableSettings) else settings.dataset()
