"""One folder for a paper or a reviewer. It holds none of the user's rows."""

from collections.abc import Callable, Iterator
from hashlib import sha256
from pathlib import Path

from qhead.base.errors import QheadError
from qhead.base.files import read_json, replacing, write_json, write_text
from qhead.models.kinds import model_class
from qhead.report.drawing import draw
from qhead.report.formats import latex, markdown, to_csv, to_latex, to_markdown
from qhead.report.models import chosen_seed
from qhead.report.page import Document
from qhead.report.sections import answer, method
from qhead.report.study import Study

# Writes all that prediction needs into a folder, given a data set, a model and a seed.
Saver = Callable[[str, str, int, Path], None]

MANIFEST = ".qhead-published.json"
PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[margin=2cm]{geometry}
\usepackage{array,booktabs,longtable}
\setlength{\LTcapwidth}{\textwidth}
\begin{document}
"""
CONTENTS = """\
| Path | Holds |
|:--|:--|
| `report.html` | The report, which needs no network |
| `methods.md`, `methods.tex` | A line of results and a paragraph of methods |
| `tables/` | Each table as LaTeX, Markdown and CSV. `tables.tex` compiles them all |
| `figures/` | Each plot as PDF and SVG, a journal's column wide |
| `models/` | The chosen models, for `qhead predict` |"""


def publish(study: Study, folder: Path, save_model: Saver | None = None, origin: str = "") -> str:
    """`origin` is a sentence on the commit. Returns a line for each model, kept or left out."""
    require_ours(folder)
    document = Document(study)
    with replacing(folder) as draft:
        write_text(draft / "report.html", document.html())
        _write_tables(document, draft)
        for plot in document.plots:
            path = draft / "figures" / document.name(plot)
            write_text(path.with_suffix(".svg"), document.svg(plot))
            path.with_suffix(".pdf").write_bytes(draw(plot, "pdf"))

        methods = [method.result_line(study)] if study.has_lead else []
        methods += [method.paragraph(study), f"{method.versions()} {origin}"]
        for suffix, escape in (("md", markdown), ("tex", latex)):
            write_text(draft / f"methods.{suffix}", "\n\n".join(map(escape, methods)) + "\n")
        models = list(_write_models(study, draft, save_model)) if save_model else []
        write_text(draft / "README.md", _readme(study, document, models, methods[-1]))
        write_json(draft / MANIFEST, _digests(draft))
    return "\n".join(models)


def require_ours(folder: Path) -> None:
    """Only a folder that is just as `publish` left it may be replaced."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        written = dict(read_json(folder / MANIFEST))
    except (OSError, ValueError, TypeError):
        raise QheadError(
            f"{folder} exists, and qhead did not publish it. Name a new folder."
        ) from None
    if changed := sorted(_digests(folder).items() - written.items()):
        raise QheadError(
            f"{folder / changed[0][0]} was added or changed since {folder} was published, and "
            "would be lost. Name a new folder, or delete this one."
        )


def _digests(folder: Path) -> dict[str, str]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() or path.is_symlink())
    return {
        path.relative_to(folder).as_posix(): (
            "" if path.is_symlink() else sha256(path.read_bytes()).hexdigest()
        )
        for path in files
        if path != folder / MANIFEST
    }


def _write_tables(document: Document, folder: Path) -> None:
    inputs = [r"\input{methods}"]
    for table in document.tables:
        name = document.name(table)
        texts = {"tex": to_latex(table, name), "md": to_markdown(table), "csv": to_csv(table)}
        for suffix, text in texts.items():
            write_text(folder / "tables" / f"{name}.{suffix}", text)
        # A long table does not give way to floats.
        inputs.append(r"\clearpage" * ("longtable" in texts["tex"]) + rf"\input{{tables/{name}}}")
    write_text(folder / "tables.tex", PREAMBLE + "\n\n".join(inputs) + "\n\\end{document}\n")


def _write_models(study: Study, folder: Path, save_model: Saver) -> Iterator[str]:
    """Each circuit model, the twin and the best classical model, at its best seed."""
    for row in study["models"]:
        dataset, model = row["dataset"], row["model"]
        verdict = study["verdict"].first(trained_on=dataset)
        wanted = (study.subject, verdict.get("best"), verdict.get("twin"))
        if row["role"] != "circuit" and model not in wanted:
            continue
        if model_class(study.fitted[dataset, model].design).keeps_rows:
            yield f"{model} on {dataset} is left out: a model of its kind can hold training rows."
            continue
        seed, why = chosen_seed(study, dataset, model)
        target = folder / "models" / model / dataset
        target.mkdir(parents=True)
        save_model(dataset, model, seed, target)
        yield f"models/{model}/{dataset}: {why}."


def _readme(study: Study, document: Document, models: list[str], versions: str) -> str:
    def bullets(items: list[str]) -> str:
        return "\n".join(f"- {markdown(item)}" for item in items)

    captions = [
        f"{figure.title} ({', '.join(map(document.name, figure.plots))}). {figure.caption}"
        for figure in document.figures
    ]
    parts = [
        f"# {markdown(study.settings.title)}",
        f"**{answer.finding(study)}**",
        *map(markdown, answer.evidence(study)),
        bullets(list(answer.caveats(study))),
        CONTENTS,
        "No row of the data is here. The names of its columns, classes and categories are.",
        *(["## Models", bullets(models)] if models else []),
        *("## Figures", bullets(captions), markdown(versions)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
