"""Which rows hold the same input, or are linked by one."""

import unicodedata

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

# So few recur by nature, as combinations of categories do, and could not be kept to one split.
FEW_INPUTS = 30


def folded(text: str, cased: bool = False) -> str:
    """What is left of a text or a label once spacing is ignored, and case unless it is `cased`."""
    text = unicodedata.normalize("NFKC", text)
    return " ".join((text if cased else text.casefold()).split())


def few_inputs(inputs: pd.DataFrame) -> int:
    """The number of different rows of features, if so few that splits must share them. Else 0."""
    distinct = int(input_codes(inputs, "numeric").max()) + 1
    return distinct if distinct <= min(FEW_INPUTS, len(inputs) / 2) else 0


def input_codes(inputs: pd.DataFrame, kind: str) -> np.ndarray:
    """A number for each distinct text, as (rows, texts a row). Numeric rows get one each."""
    if kind == "numeric":
        return pd.factorize(pd.util.hash_pandas_object(inputs, index=False))[0][:, None]
    texts = np.array([folded(text) for text in inputs.to_numpy().ravel()], dtype=object)
    return pd.factorize(texts)[0].reshape(inputs.shape)


def row_codes(codes: np.ndarray) -> np.ndarray:
    """A number for each distinct row of `input_codes`, which a swapped pair shares."""
    return pd.factorize(codes.min(axis=1) * (codes.max() + 1) + codes.max(axis=1))[0]


def families(links: list[np.ndarray]) -> np.ndarray:
    """A number for each row, shared by rows that any chain of equal codes connects."""
    count = nodes = len(links[0])
    ends = []
    for codes in links:
        ends.append(codes + nodes)
        nodes += codes.max() + 1
    targets = np.hstack(ends)
    sources = np.repeat(np.arange(count), targets.shape[1])
    graph = coo_array((np.ones(targets.size), (sources, targets.ravel())), shape=(nodes, nodes))
    return pd.factorize(connected_components(graph, directed=False)[1][:count])[0]
