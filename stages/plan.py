"""Validate every parameter before any work starts."""

from pathlib import Path

import layout

from qhead.base.files import write_json, write_text
from qhead.base.sources import source_digest
from qhead.study.designs import device_bill
from qhead.study.params import read_params
from qhead.study.tracking import own_files, require_tracked


def main() -> None:
    params = read_params(layout.PARAMS)
    for contender in params.contenders():
        for dataset, (first, *_) in contender.candidates.items():
            if first.design.circuit and first.design.execution.gradient == "parameter_shift":
                print(f"{contender.name} on {dataset}: {device_bill(first.design)}")
    require_tracked(params, Path("dvc.yaml"))
    write_json(layout.OWN_CODE, {f.as_posix(): source_digest(f) for f in own_files(params, Path())})
    # Never changes, so `download` can wait for this stage without being rerun by it.
    write_text(layout.VALIDATED, "params.yaml is valid\n")


if __name__ == "__main__":
    layout.execute(main)
