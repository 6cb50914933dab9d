"""Write docs/performance.md and its chart from the files in benchmarks/results/."""

from math import log10
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from timing import RESULTS, ROOT

from qhead.base.files import read_json, write_text

TEMPLATES = Path(__file__).with_name("templates")


def figures(value: float) -> str:
    """Three significant ones, written out."""
    return f"{float(f'{value:.3g}'):,.12g}"


def main() -> None:
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"n": figures, "log10": log10}
    results = {path.stem: read_json(path) for path in RESULTS.glob("*.json")}
    for name in templates.list_templates():
        page = templates.get_template(name).render(results)
        write_text(ROOT / "docs" / name.removesuffix(".j2"), page)


if __name__ == "__main__":
    main()
