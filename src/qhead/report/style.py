"""One colour for each role, from Okabe and Ito's colour-blind-safe palette."""

from qhead.report.plot import INK, Key
from qhead.report.study import Study

# A role's own colour, then shades of it for plots that must tell its models apart.
SHADES = {
    "circuit": ("#0072b2", "#56b4e9", "#003554", "#8080d8", "#5d7f99"),
    "control": ("#e69f00", "#a85400", "#d55e00"),
    "baseline": ("#009e73", "#005c43", "#63c9ad"),
    "rule": ("#8b949e", "#57606a", "#b6bdc5"),
}
SYMBOLS = ("circle", "square", "triangle-up", "triangle-down", "star")

REFERENCE = Key("fine-tuned, one seed", "#cc79a7")
PAPER = Key("the paper's figure", INK, "diamond-open")
COMMONEST = Key("always the commonest answer", INK, "dash")
MARGIN = Key("equivalence margin", "rgba(139, 148, 158, 0.22)", "band")
ZERO = Key("", "#57606a", "solid")
GREYS = [[0, "#f6f7f9"], [1, "#3d4b5c"]]


def role_key(study: Study, model: str) -> Key:
    role = study.model(model)["role"]
    return Key(role, SHADES[role][0])


def model_key(study: Study, dataset: str, model: str) -> Key:
    """A model keeps its shade and symbol in every figure."""
    role = study.model(model)["role"]
    place = study["models"].where(role=role).distinct("model").index(model)
    shades = SHADES[role]
    return Key(
        study.label(dataset, model), shades[place % len(shades)], SYMBOLS[place % len(SYMBOLS)]
    )


def twin_key(study: Study, twin: str) -> Key:
    twins = study["models"].where(kind="no_circuit").distinct("model")
    shades = SHADES["control"]
    return Key(f"{twin}, the classical twin", shades[twins.index(twin) % len(shades)], "solid")
