"""Fine-tune one pretrained model on each of its data sets, and record its answers."""

import layout

from qhead.base.errors import require_known
from qhead.references.run import run_reference
from qhead.references.settings import FinetuneSettings, References
from qhead.tables.dataset import Dataset
from qhead.tables.settings import DataSettings


def main(model: str) -> None:
    references = layout.params("references", References)
    settings = layout.params("finetune", FinetuneSettings)
    require_known(f"{layout.PARAMS}: references", [model], references)
    names, known = references[model].datasets, layout.params("data", DataSettings)
    require_known(f"{layout.PARAMS}: references.{model}.datasets", names, known)

    for name in names:
        dataset = Dataset.load(layout.SPLITS / name)
        target = layout.RUNS / model / name
        trained = run_reference(model, references[model], dataset, settings, target)
        print(f"{model} on {name}: the model is kept in {trained}")


if __name__ == "__main__":
    layout.execute(main)
