"""A user's study of several tables, through plain DVC."""

import numpy as np
import pandas as pd

from studies import Study


def test_tables_of_any_width_are_searched_in_folds_and_ranked(tmp_path):
    random, data = np.random.default_rng(0), {}
    for width in (2, 3, 4):
        rows = pd.DataFrame(random.normal(size=(60, width))).add_prefix("f")
        rows["label"] = rows["f0"] + (width != 3) * rows["f1"] > 0
        rows.to_csv(tmp_path / f"{width}.csv", index=False)
        block = {"numeric": list(rows)[:-1], "label": "label", "folds": 2, "search_folds": 2}
        data[f"table-{width}.0"] = {"file": f"inputs/{width}.csv", **block}
    Study(tmp_path).run("qhead init study --data 2.csv && cp 3.csv 4.csv study/inputs")
    study = Study(tmp_path / "study")
    study.set(
        data=data,
        seeds=["0-1"],
        train={"epochs": 3, "learning_rate": [0.02, 0.1]},
        model={
            "kind": "circuit",
            "qubits": "features",
            "layers": 1,
            "starts": 1,
            "scaling": "angles",
        },
        rivals={"deep": {"circuit": {"layers": 2}}},
        rules=["logistic"],
        stats={"model": "deep"},
        hardware={"seeds": 1, "shots": [64], "scales": [1], "trajectories": 4},
    )
    assert "qhead run pca" in study.run("qhead draw", fails=True)
    printed = " ".join(study.run("dvc repro").split())

    assert "In table-3.0: the column “f0” nearly gives the label away" in printed
    assert [row["data_sets"] for row in study.table("metrics/overall.csv")] == ["3"] * 3
    sizes = [row["qubits"] for row in study.table("metrics/models.csv") if row["model"] == "deep"]
    assert sizes == ["2", "3", "4"]
    assert {row["split"] for row in study.table("metrics/hardware.csv")} == {"train"}
    assert "(training rows)" in (study.folder / "report/index.html").read_text()
    assert "x1" in study.run("qhead draw")
