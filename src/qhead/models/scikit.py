"""Any of scikit-learn's classifiers as a kind of model."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from inspect import signature
from io import BytesIO
from typing import Annotated, Any, ClassVar, Self
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from qhead.base.errors import QheadError, suggest
from qhead.base.settings import one_of
from qhead.models.model import Floats, Model, State
from qhead.models.scaling import SCALINGS, InputMap, Scaling
from qhead.models.solving import fit_sharpness, led_by, one_thread, row_weights, softmax
from qhead.training.examples import Examples

DOUBT = 1e-3  # the share of an estimator's probabilities that is spread over all classes
SCHEMA = "schema.json"
METHODS = ("fit", "predict", "get_params")


class Scikit(Model):
    """A classifier from scikit-learn.

    `estimator` is its name, and the other keys but `scaling` are its own settings. From Python it
    may be an estimator itself, which is fitted on the features as given, and cannot be saved.
    """

    class Options(BaseModel):
        model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

        estimator: Any
        scaling: Annotated[str, one_of(SCALINGS)] = "standard"

        @model_validator(mode="after")
        def _builds(self) -> Self:
            self.build()
            return self

        def build(self) -> Any:
            from sklearn.base import clone

            given = self.estimator
            if not isinstance(given, str) and not all(hasattr(given, m) for m in METHODS):
                raise ValueError(f"estimator: {given!r} is not a scikit-learn classifier.")
            try:
                estimator = _classifier(given)() if isinstance(given, str) else clone(given)
            except TypeError as error:
                raise ValueError(f"estimator: {given} cannot be built alone: {error}") from None
            settings, known = self.model_extra or {}, estimator.get_params()
            for key in settings:
                if key not in known:
                    raise ValueError(f"unknown key {key}. {suggest(key, [*known, 'scaling'])}")
            return estimator.set_params(**{key: _setting(v) for key, v in settings.items()})

    grid: ClassVar = {"scaling": ("as_given", "standard")}
    scales_inputs = True
    keeps_rows = True  # it may, as nearest neighbours do

    @classmethod
    def list_options(cls, block: Mapping[str, Any]) -> Collection[str]:
        name = block.get("estimator")
        keys = signature(_classifier(name)).parameters if isinstance(name, str) else {}
        return [key for key, parameter in keys.items() if isinstance(parameter.default, tuple)]

    def fit(self, train: Examples, validation: Examples, seed: int) -> None:
        from sklearn.utils import get_tags

        self.estimator = estimator = self.options.build()
        settings = estimator.get_params()
        unseeded = (k for k, v in settings.items() if k.endswith("random_state") and v is None)
        estimator.set_params(**dict.fromkeys(unseeded, seed))
        is_named = isinstance(self.options.estimator, str)
        rows, weighting = self._weighted(train)
        with self._asking("be fitted"):
            scales = is_named and not get_tags(estimator).input_tags.positive_only
            scaling: Scaling = self.options.scaling if scales else "as_given"
            self.input_map = InputMap.fit(train, scaling)
            estimator.fit(self.input_map(rows.features), rows.labels, **weighting)
        self.sharpness = 1.0
        if not hasattr(estimator, "predict_proba"):
            features, labels = validation if len(validation.labels) else train
            scores = self._scores(self.input_map(features))
            self.sharpness = fit_sharpness(scores, labels, row_weights(self, labels))

    @contextmanager
    def _asking(self, action: str) -> Iterator[None]:
        """An estimator checks its settings against the rows only when it is used."""
        try:
            with one_thread():
                yield
        except (AttributeError, TypeError, ValueError) as error:
            raise QheadError(f"{self.design.name} could not {action}: {error}") from None

    def _weighted(self, train: Examples) -> tuple[Examples, dict[str, Floats]]:
        """The rows and keywords that honour class weights: by repeating rows, if nothing else."""
        from sklearn.pipeline import Pipeline
        from sklearn.utils.validation import has_fit_parameter

        last, prefix = self.estimator, ""
        while isinstance(last, Pipeline):
            name, last = last.steps[-1]
            prefix += f"{name}__"
        weights = row_weights(self, train.labels)
        if weights is None or getattr(last, "class_weight", None) is not None:
            return train, {}
        if has_fit_parameter(last, "sample_weight"):
            return train, {f"{prefix}sample_weight": weights}
        most = np.bincount(train.labels).max()
        members = (np.flatnonzero(train.labels == label) for label in range(self.classes))
        return train.take(np.sort(np.concatenate([np.resize(m, most) for m in members]))), {}

    def probabilities(self, features: Floats) -> Floats:
        if not len(features):
            return np.empty((0, self.classes))
        return softmax(self.sharpness * self._scores(self.input_map(features)))

    def _scores(self, inputs: Floats) -> Floats:
        """Led by the estimator's own answers, with which its probabilities need not agree."""
        estimator = self.estimator
        with self._asking("predict"):
            answers = estimator.predict(inputs).astype(np.int64)
            scores = np.eye(self.classes)[answers]
            if hasattr(estimator, "predict_proba"):
                scores = np.log(estimator.predict_proba(inputs) + DOUBT / self.classes)
            elif hasattr(estimator, "decision_function"):
                margins = estimator.decision_function(inputs)
                margins = np.stack([-margins, margins], axis=1) if margins.ndim == 1 else margins
                scores = margins if margins.shape == scores.shape else scores
        return led_by(answers, scores)

    def state(self) -> State:
        if not isinstance(self.options.estimator, str):
            raise QheadError(f"{self.design.name} cannot be saved. Give its estimator by name.")
        packed = np.frombuffer(_pack(self.estimator), np.uint8)
        return self.input_map.state() | {"skops": packed, "sharpness": np.array([self.sharpness])}

    def load_state(self, state: State) -> None:
        self.input_map, self.sharpness = InputMap.from_state(state), state["sharpness"].item()
        self.estimator = _unpack(state["skops"].tobytes())

    @property
    def size(self) -> int:
        """Estimators have no common way to count what they fit."""
        return 0


def _setting(value: Any) -> Any:
    """YAML has no tuples."""
    return tuple(value) if isinstance(value, list) else value


@cache
def _classifier(name: str) -> type:
    from sklearn.utils import all_estimators

    classifiers = dict(all_estimators("classifier"))
    package, _, bare = name.rpartition(".")
    if package and package.partition(".")[0] != "sklearn":
        raise ValueError(f"estimator: {name} is not scikit-learn's. Make it a kind of your own.")
    if bare not in classifiers:
        raise ValueError(f"estimator: no classifier is called {bare}. {suggest(bare, classifiers)}")
    return classifiers[bare]


def _pack(estimator: Any) -> bytes:
    """skops' archive, with counts in place of its memory addresses and with no dates."""
    from skops.io import dumps

    source, packed = ZipFile(BytesIO(dumps(estimator))), BytesIO()
    numbers: dict[int, int] = {}
    files: dict[str, str] = {}

    def renumber(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" in node and "__id__" in node:
            node["__id__"] = numbers.setdefault(node["__id__"], len(numbers) + 1)
        if "__loader__" in node and "file" in node:
            node["file"] = files.setdefault(node["file"], str(len(files)))
        return node

    schema = json.loads(source.read(SCHEMA), object_hook=renumber)
    with ZipFile(packed, "w") as target:
        target.writestr(ZipInfo(SCHEMA), json.dumps(schema), ZIP_DEFLATED)
        for old, new in files.items():
            target.writestr(ZipInfo(new), source.read(old), ZIP_DEFLATED)
    return packed.getvalue()


def _unpack(packed: bytes) -> Any:
    from skops.io import get_untrusted_types, loads

    try:
        names = get_untrusted_types(data=packed)
    except BadZipFile as error:
        raise ValueError(str(error)) from None
    for name in names:
        if not _is_scikit_class(name):
            raise ValueError(f"it names {name}, which is not one of scikit-learn's classes")
    return loads(packed, trusted=names)


def _is_scikit_class(name: str) -> bool:
    """Defined there, and not merely imported there."""
    module, _, attribute = name.rpartition(".")
    if not module.startswith("sklearn."):
        return False
    found = getattr(import_module(module), attribute, None)
    return isinstance(found, type) and found.__module__ == module
