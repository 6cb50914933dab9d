"""Fetch or read each data set, split it, and count what the report says about it."""

import layout

from qhead.base.files import replacing, write_json
from qhead.tables.build import build_dataset
from qhead.tables.settings import DataSettings
from qhead.tables.summary import describe, summarise


def main() -> None:
    for name, settings in layout.params("data", DataSettings).items():
        dataset = build_dataset(settings)
        summary = summarise(dataset)
        with replacing(layout.SPLITS / name) as folder:
            dataset.save(folder)
            write_json(folder / "summary.json", summary)
        print(f"{name}:", "\n  ".join(describe(summary)))


if __name__ == "__main__":
    layout.execute(main)
