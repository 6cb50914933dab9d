"""Fine-tune one pretrained model on each of its data sets, and record its answers."""

import layout

from qhead.base.errors import QheadError, suggest
from qhead.corpora.dataset import Dataset
from qhead.corpora.settings import DataSettings
from qhead.references.run import run_reference
from qhead.references.settings import FinetuneSettings, References


def main(model: str) -> None:
    references = layout.params("references", References)
    settings = layout.params("finetune", FinetuneSettings)
    known = layout.params("data", DataSettings)
    if model not in references:
        raise QheadError(
            f"{layout.PARAMS}: references has no {model}. {suggest(model, references)}"
        )
    names = references[model].datasets
    for name in names:
        if name not in known:
            raise QheadError(f"{layout.PARAMS}: data has no {name}. {suggest(name, known)}")

    for name in names:
        dataset = Dataset.load(layout.SPLITS / name)
        target = layout.RUNS / model / name
        trained = run_reference(model, references[model], dataset, settings, target)
        print(f"{model} on {name}: the model is kept in {trained}")


if __name__ == "__main__":
    layout.execute(main)
