"""A random forest and gradient boosting: grown by scikit-learn, and kept as plain arrays."""

from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, PositiveInt, StrictInt

from qhead.base.settings import Settings
from qhead.models.linear import from_log_odds
from qhead.models.model import Floats, Model, State
from qhead.models.solving import in_parts, one_thread, row_weights, softmax
from qhead.training.examples import Examples, History

PATHS_AT_ONCE = 2**16
PATIENCE = 20  # rounds of boosting
LEAST_GAIN = 0.005  # in validation loss over that many, for it to be still improving

Share = Annotated[float, Field(gt=0, le=1)]


class Nodes(NamedTuple):
    """One tree as it was grown, from its root at 0."""

    is_leaf: NDArray[np.bool_]
    feature: NDArray[np.integer]
    threshold: Floats
    left: NDArray[np.integer]
    right: NDArray[np.integer]
    value: Floats  # (nodes, outputs)


class Trees(NamedTuple):
    """Many trees. A place is a split's index, or the bitwise complement of a leaf's."""

    roots: NDArray[np.int32]  # (trees,) places
    features: NDArray[np.int32]  # (splits,)
    thresholds: NDArray[np.float32]  # (splits,); a larger value takes the second branch
    branches: NDArray[np.int32]  # (splits, 2) places
    leaves: NDArray[np.float32]  # (leaves, outputs)

    @classmethod
    def join(cls, trees: Sequence[Nodes]) -> "Trees":
        sizes = [len(tree.is_leaf) for tree in trees]
        starts = np.cumsum([0, *sizes[:-1]])
        nodes = Nodes(*map(np.concatenate, zip(*trees, strict=True)))
        splits = ~nodes.is_leaf
        places = np.where(splits, splits.cumsum() - 1, -nodes.is_leaf.cumsum()).astype(np.int32)
        children = np.stack([nodes.left, nodes.right], axis=1) + starts.repeat(sizes)[:, None]
        exact = nodes.threshold[splits]
        near = exact.astype(np.float32)
        return cls(
            places[starts],
            nodes.feature[splits].astype(np.int32),
            # Rounded down, a threshold parts float32 values exactly as it did.
            np.where(near > exact, np.nextafter(near, -np.inf), near),
            places[children[splits]],
            nodes.value[nodes.is_leaf].astype(np.float32),
        )

    def total(self, features: Floats, groups: int = 1) -> Floats:
        """`(rows, groups * outputs)` sums of leaves. The trees take turns among the groups."""
        parts = in_parts(features.astype(np.float32), max(1, PATHS_AT_ONCE // len(self.roots)))
        turns, width = len(self.roots) // groups, groups * self.leaves.shape[1]
        reached = (self.leaves[self._descend(part)].reshape(-1, turns, width) for part in parts)
        return np.concatenate([leaves.sum(axis=1, dtype=np.float64) for leaves in reached])

    def _descend(self, rows: Floats) -> NDArray[np.int32]:
        """The leaf that each row reaches in each tree, flat."""
        places = np.tile(self.roots, len(rows))
        values, branches = rows.ravel(), self.branches.ravel()
        row_starts = np.arange(0, rows.size, rows.shape[1]).repeat(len(self.roots))
        going = np.flatnonzero(places >= 0)
        while going.size:
            split = places[going]
            is_larger = values[row_starts[going] + self.features[split]] > self.thresholds[split]
            places[going] = onward = branches[2 * split + is_larger]
            going = going[onward >= 0]
        return ~places


class TreeModel(Model):
    scales_inputs = True  # a tree needs no scaling, and splits best on the columns themselves
    keeps_rows = False

    trees: Trees

    def state(self) -> State:
        return self.trees._asdict()

    def load_state(self, state: State) -> None:
        self.trees = trees = Trees(*(state[name] for name in Trees._fields))
        leads_back = trees.branches <= np.arange(len(trees.branches))[:, None]
        if (leads_back & (trees.branches >= 0)).any():
            raise ValueError("a tree has a loop")

    @property
    def size(self) -> int:
        return self.trees.thresholds.size + self.trees.leaves.size


class Forest(TreeModel):
    """A random forest."""

    class Options(Settings):
        n_estimators: PositiveInt = 100
        # To try at each split: a rule, a count, or a share.
        max_features: Literal["sqrt", "log2"] | Annotated[StrictInt, Field(gt=0)] | Share = "sqrt"
        min_samples_leaf: PositiveInt = 1
        max_depth: PositiveInt | None = None
        max_rows: PositiveInt = 10_000  # drawn for each tree, which bounds its time and size

    grid: ClassVar = {"max_features": ("sqrt", 0.6), "min_samples_leaf": (1, 3, 8, 20)}

    def fit(self, train: Examples, validation: Examples, seed: int) -> None:
        from sklearn import config_context
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(
            **self.options.model_dump(exclude={"max_rows"}),
            max_samples=min(self.options.max_rows, len(train.labels)),
            random_state=seed,
        )
        with config_context(skip_parameter_validation=True):  # it would be done for every tree
            forest.fit(*train, row_weights(self, train.labels))
        self.trees = Trees.join([_forest_nodes(tree.tree_) for tree in forest.estimators_])

    def probabilities(self, features: Floats) -> Floats:
        # One more tree, which is undecided, keeps a unanimous forest short of certainty.
        return (self.trees.total(features) + 1 / self.classes) / (len(self.trees.roots) + 1)


class Boosting(TreeModel):
    """Gradient-boosted trees, stopped at the round that is best on the validation rows."""

    class Options(Settings):
        learning_rate: PositiveFloat = 0.1
        max_iter: PositiveInt = 500
        max_leaf_nodes: Annotated[int, Field(ge=2)] = 31
        min_samples_leaf: PositiveInt = 20
        max_features: Share = 1.0
        l2_regularization: Annotated[float, Field(ge=0)] = 1.0

    stops_early = True
    grid: ClassVar = {"max_leaf_nodes": (3, 8, 31), "min_samples_leaf": (2, 8, 30)}

    def fit(self, train: Examples, validation: Examples, seed: int) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        stops = len(validation.labels) > 0
        model = HistGradientBoostingClassifier(
            **self.options.model_dump(),
            early_stopping=stops,
            n_iter_no_change=PATIENCE,
            random_state=seed,
        )
        held_out = {
            "X_val": validation.features,
            "y_val": validation.labels,
            "sample_weight_val": row_weights(self, validation.labels),
        }
        with one_thread():
            model.fit(*train, row_weights(self, train.labels), **(held_out if stops else {}))
        rounds = 1 + int(model.validation_score_[1:].argmax()) if stops else model.n_iter_
        scores = model.validation_score_[-PATIENCE:] if stops else [0]
        is_cut_off = model.n_iter_ == self.options.max_iter and scores[-1] - scores[0] > LEAST_GAIN
        self.history = History(best_epoch=rounds, updates=model.n_iter_, converged=not is_cut_off)
        # scikit-learn has no public view of these trees. A test holds our reading to its answers.
        grown = chain.from_iterable(model._predictors[:rounds])
        self.trees = Trees.join([_boosted_nodes(tree.nodes) for tree in grown])
        self.start = model._baseline_prediction.ravel()

    def probabilities(self, features: Floats) -> Floats:
        scores = self.start + self.trees.total(features, groups=len(self.start))
        return from_log_odds(scores) if self.classes == 2 else softmax(scores)

    def state(self) -> State:
        return super().state() | {"start": self.start}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.start = state["start"]


def _forest_nodes(tree: Any) -> Nodes:
    left, right = tree.children_left, tree.children_right
    return Nodes(left < 0, tree.feature, tree.threshold, left, right, tree.value[:, 0])


def _boosted_nodes(nodes: NDArray[np.void]) -> Nodes:
    feature, threshold = nodes["feature_idx"], nodes["num_threshold"]
    is_leaf, value = nodes["is_leaf"] > 0, nodes["value"][:, None]
    return Nodes(is_leaf, feature, threshold, nodes["left"], nodes["right"], value)
