"""One colour for each role, from Okabe and Ito's colour-blind-safe palette."""

from qhead.report.plot import INK, QUIET, Key
from qhead.report.study import Study

# A role's own colour, then shades of it for plots that must tell its models apart.
SHADES = {
    "circuit": ("#0072b2", "#56b4e9", "#003554", "#8080d8", "#5d7f99"),
    "control": ("#e69f00", "#a85400", "#d55e00"),
    "baseline": ("#009e73", "#005c43", "#63c9ad"),
    "rule": ("#8b949e", "#57606a", "#b6bdc5"),
}
MARKERS = "os^vP"

PAPER = Key("the paper's figure", INK, "D", size=4, hollow=True)
COMMONEST = Key("always the commonest answer").as_line("--")
MARGIN = Key("equivalence margin", "#e3e6ea", "", "-", weight=7)
ZERO = Key("", QUIET, "", "-", weight=0.8)


def role_key(study: Study, model: str) -> Key:
    role = study.model(model)["role"]
    return Key(role, SHADES[role][0])


def model_key(study: Study, model: str) -> Key:
    """A model keeps its shade and marker in every figure."""
    role = study.model(model)["role"]
    place = study["models"].where(role=role).distinct("model").index(model)
    return Key(model, SHADES[role][place % len(SHADES[role])], MARKERS[place % len(MARKERS)])
