"""Unpack the runs that the parameters name now. Those of a removed model or seed stay behind."""

from zipfile import ZipFile

import layout

from qhead.base.files import file_digest, read_json, replacing, write_json
from qhead.fitting.seeds import SeedEntries, all_seeds


def main() -> None:
    entries, models = layout.params("seeds", SeedEntries), {}
    with replacing(layout.RUNS) as target:
        target.mkdir()
        for model, about in read_json(layout.MODELS).items():
            own = entries if about["is_seeded"] else ["0"]
            archives = [layout.FITS / model / f"{entry}.zip" for entry in own]
            for archive in archives:
                with ZipFile(archive) as zipped:
                    zipped.extractall(target / model)
            listing = {"seeds": all_seeds(own), "datasets": about["datasets"]}
            models[model] = listing | {"hash": file_digest(*archives)}
    write_json(layout.RUN_LIST, {"seeds": all_seeds(entries), "models": models})


if __name__ == "__main__":
    layout.execute(main)
