"""Score the fine-tuned transformers. Kept apart, so that a new metric fine-tunes nothing."""

import layout

from qhead.base.files import write_csv
from qhead.references.settings import References, variants
from qhead.tables.dataset import Dataset
from qhead_papers.paraphrase.reference_scores import COLUMNS, reference_row


def main() -> None:
    rows = (
        reference_row(layout.RUNS / model / name, variant, name, Dataset.load(layout.SPLITS / name))
        for model, reference in layout.params("references", References).items()
        for name in reference.datasets
        for variant in variants(model, reference)
    )
    write_csv(layout.METRICS / "runs.csv", rows, COLUMNS)


if __name__ == "__main__":
    layout.execute(main)
