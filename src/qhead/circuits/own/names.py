"""Tells the data from the weights by the names that researchers give them, or asks."""

import re
from collections.abc import Collection, Sequence

SIZES = {
    **dict.fromkeys(("qubits", "n_qubits", "num_qubits", "n_wires", "num_wires"), "qubits"),
    **dict.fromkeys(("layers", "n_layers", "num_layers"), "layers"),
    "wires": "wires",
}
WEIGHTS = {"w", "weight", "weights", "param", "params", "parameter", "parameters", "var", "bias"}
DATA = {"in", "input", "inputs", "feat", "feature", "features", "data", "sample", "samples", "row"}
THETA = {"theta", "thetas", "θ"}
# Some authors give these to weights, and others to data.
LETTERS = THETA | {"phi", "phis", "alpha", "beta", "gamma", "omega", "φ", "β", "γ", "b"}  # noqa: RUF001


def stem(name: str) -> str:
    """A name without its index: `x1`, `x[1]` and `_x_1_` are all of `x`."""
    return re.sub(r"[\d_\[\]]*$", "", name).lstrip("_")


def role_of(name: str) -> str | None:
    words = re.findall(r"[^\W\d_]+", name.lower())
    # In `input_weights` and `input_scale`, the last word says what it is.
    is_data = words in (["x"], ["xs"]) or bool(DATA.intersection(words[-1:]))
    is_weights = bool(WEIGHTS.intersection(words))
    return None if is_data == is_weights else "inputs" if is_data else "weights"


def data_among(names: Sequence[str], weights: Collection[str] = ()) -> list[str]:
    """Those of `names` that hold the data, given some that are known to be `weights`."""
    rest = [name for name in names if name not in weights]
    named = [name for name in rest if role_of(name) == "inputs"]
    unknown = [name for name in rest if role_of(name) is None]
    data = named or unknown
    stems = {stem(name).lower() for name in data}
    if not data or (len(names) == 1 and stems <= THETA):
        return []
    by_elimination = len(unknown) < len(names) and (len(rest) == len(data) or not stems & LETTERS)
    if len(stems) == 1 and (named or by_elimination):
        return data
    raise ValueError(
        f"takes {', '.join(names)}, and the names do not say which is the data. "
        "Set input_argument to its name, or to [] if all are weights."
    )
