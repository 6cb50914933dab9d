import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from qhead.models.scaling import InputMap
from qhead.study.designs import DataFacts, Resolver
from qhead.study.lineup import Lineup
from qhead.training.examples import Examples

WINE = Examples(*load_wine(return_X_y=True))


def test_the_best_columns_are_those_of_an_f_test():
    expected = make_pipeline(SelectKBest(k=4), MinMaxScaler((-np.pi / 2, np.pi / 2)))
    actual = InputMap.fit(WINE, "angles", 4, "columns")(WINE.features)
    np.testing.assert_allclose(actual, expected.fit_transform(*WINE), atol=1e-9)


def test_components_are_principal_up_to_their_signs():
    expected = make_pipeline(StandardScaler(), PCA(4), StandardScaler()).fit_transform(*WINE)
    actual = InputMap.fit(WINE, "standard", 4)(WINE.features)
    np.testing.assert_allclose(abs(actual), abs(expected), atol=1e-8)


@pytest.mark.parametrize("kind", ["circuit", "fidelity_kernel"])
def test_only_a_table_that_is_too_wide_searches_its_reduction(kind):
    rivals = {name: {"kind": name} for name in ("no_circuit", "fourier")}
    lineup = Lineup(model={"kind": kind, "qubits": 4}, rivals=rivals, rules=[])
    data = {"wide": DataFacts({"columns": 5}), "narrow": DataFacts({"columns": 4})}
    for contender in Resolver(lineup, data).contenders():
        assert len(contender.candidates["wide"]) == 2 * len(contender.candidates["narrow"])
