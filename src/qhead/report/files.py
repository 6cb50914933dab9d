"""A study's results, read from its folder."""

import re
from pathlib import Path

import pandas as pd

from qhead.base.files import FORMULA_STARTS, read_json
from qhead.base.papers import paper_part
from qhead.base.settings import read_settings
from qhead.models.saved import read_description
from qhead.report.settings import StudySettings
from qhead.report.study import Fitted, Rows, Study
from qhead.stats.settings import StatsSettings

# Columns that hold names, even when one looks like a number.
NAMES = ("dataset", "trained_on", "model", "against", "of", "actual", "predicted", "paper")
# The apostrophe by which `write_csv` keeps a spreadsheet from running a cell.
GUARD = re.compile(f"^'(?=[{re.escape(''.join(FORMULA_STARTS))}])")


def read_study(folder: Path) -> Study:
    settings = read_settings(folder / "params.yaml", StudySettings, "study")
    tables = {path.stem: read_table(path) for path in sorted(folder.glob("metrics/*.csv"))}
    paper = paper_part(settings.paper, "sections") if settings.paper else None
    if paper and hasattr(paper, "read_tables"):
        tables |= paper.read_tables(folder)

    fitted, data = {}, folder / "data"
    about = read_json(data / "designs" / "all-models.json")
    for row in tables["models"]:
        dataset, model = row["dataset"], row["model"]
        seed = tables["runs"].first(dataset=dataset, model=model)["seed"]
        saved = read_description(run_folder(folder, dataset, model, seed))
        fitted[dataset, model] = Fitted(saved.design, saved.inputs, about[model]["description"])
    names = tables["models"].distinct("dataset")
    summaries = {name: read_json(data / "splits" / name / "summary.json") for name in names}
    texts = (name for name in names if summaries[name]["kind"] != "numeric")
    encoders = {name: read_json(data / "embeddings" / name / "encoder.json") for name in texts}
    stats = read_settings(folder / "params.yaml", StatsSettings, "stats")
    return Study(tables, summaries, fitted, encoders, settings, stats)


def run_folder(study: Path, dataset: str, model: str, seed: int) -> Path:
    return study / "data" / "runs" / model / str(seed) / dataset


def read_table(path: Path) -> Rows:
    names = (*NAMES, "commonest") if path.stem == "test_sets" else NAMES
    frame = pd.read_csv(
        path, dtype=dict.fromkeys(names, str), keep_default_na=False, na_values=[""]
    )
    return Rows.of(frame.replace(GUARD, "", regex=True).to_dict("records"))
