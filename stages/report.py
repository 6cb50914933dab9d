"""Write the report, and print the results."""

from pathlib import Path

import layout

from qhead.base.files import write_text
from qhead.report import brief
from qhead.report.files import read_study
from qhead.report.page import render


def main() -> None:
    study = read_study(Path())
    write_text(layout.REPORT, render(study))
    print(f"{brief.text(study)}\n\nReport: {layout.REPORT.resolve()}")


if __name__ == "__main__":
    layout.execute(main)
