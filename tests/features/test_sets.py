import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import paired_cosine_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from qhead.features.featuriser import Featuriser
from qhead.features.rows import Rows
from qhead.features.settings import FeatureSettings
from qhead.tables.schema import Schema


def random_rows(count, sides, width=24):
    rng = np.random.default_rng(count)
    vectors = rng.normal(1, np.arange(1, width + 1), (2 * count, width)).astype(np.float32)
    index = rng.integers(len(vectors), size=(count, sides))
    return Rows(index, vectors, [str(number) for number in range(len(vectors))])


def fitted(name, rows, kind, components):
    columns = range(rows.vectors.shape[1] if kind == "numeric" else rows.index.shape[1])
    schema = Schema(kind=kind, columns=tuple(map(str, columns)), label="y", classes=("0", "1"))
    return Featuriser.fit(name, rows, FeatureSettings(pca={"components": components}), schema, None)


def test_the_pair_feature_is_the_papers_on_scikit_learns_pca():
    rows = random_rows(5000, 2)
    train, unseen = rows[:4500], rows[4500:]
    pca = PCA(8, svd_solver="full").fit(np.concatenate(train.sides()))
    first, second = map(pca.transform, unseen.sides())
    expected = (first * second + np.abs(first - second)) / 2
    features = fitted("pca", train, "pair", 8).apply(unseen)
    assert features.dtype == np.float32
    np.testing.assert_allclose(features, expected, rtol=1e-5, atol=1e-5)


def test_single_texts_are_projected():
    rows = random_rows(200, 1)
    expected = PCA(5, svd_solver="full").fit(rows[:150].sides()[0]).transform(rows.sides()[0])
    features = fitted("pca", rows[:150], "text", 5).apply(rows)
    np.testing.assert_allclose(features, expected, atol=1e-4)


def test_no_components_means_no_projection():
    rows = random_rows(20, 1)
    np.testing.assert_array_equal(fitted("pca", rows, "text", None).apply(rows), rows.sides()[0])


@pytest.mark.parametrize("components", [None, 3, 6, 40])
def test_numbers_are_standardised_and_projected_only_when_too_wide(components):
    numbers = pd.DataFrame(np.random.default_rng(0).normal(5, [1, 2, 30, 4, 5, 6], (100, 6)))
    numbers[0] = 0.1
    steps = [StandardScaler(), *([PCA(3, svd_solver="full")] if components == 3 else [])]
    expected = make_pipeline(*steps).fit(numbers[:80]).transform(numbers)
    featuriser = fitted("pca", Rows.of_table(numbers[:80]), "numeric", components)
    np.testing.assert_allclose(featuriser.transform(numbers), expected, atol=1e-5)


@pytest.mark.parametrize(("count", "width", "kept"), [(6, 24, 5), (100, 7, 7), (1, 7, 1)])
def test_only_directions_that_the_rows_span_are_kept(count, width, kept):
    vectors = np.random.default_rng(0).normal(size=(count, width))
    rows = Rows(np.arange(count)[:, None], vectors, ["text"] * count)
    features = fitted("pca", rows, "text", 40).apply(rows)
    assert features.shape == (count, kept)
    assert np.isfinite(features).all()


def test_cosine_is_that_of_the_whole_vectors():
    rows = random_rows(50, 2)
    features = fitted("cosine", rows, "pair", 3).apply(rows)
    np.testing.assert_allclose(features.T, [1 - paired_cosine_distances(*rows.sides())], atol=1e-6)
