"""Validate every parameter before any work starts, and write each model's design."""

from pathlib import Path

import layout

from qhead.base.files import write_json, write_text
from qhead.base.settings import read_settings
from qhead.study.designs import device_bill, resolve
from qhead.study.params import Params
from qhead.study.tracking import require_tracked


def main() -> None:
    params = read_settings(layout.PARAMS, Params)
    designs = resolve(params)
    require_tracked(params, Path("dvc.yaml"))
    for design in designs:
        write_json(layout.DESIGNS / f"{design.name}.json", design.model_dump(mode="json"))
        if design.circuit and design.execution.gradient == "parameter_shift":
            print(device_bill(design, params))
    write_json(layout.MODEL_NAMES, [design.name for design in designs])
    # Never changes, so `download` can wait for this stage without being rerun by it.
    write_text(layout.VALIDATED, "params.yaml is valid\n")


if __name__ == "__main__":
    layout.execute(main)
