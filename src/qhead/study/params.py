"""The whole of params.yaml: each package's block, and the checks that span blocks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray
from pydantic import model_validator

from qhead.base.errors import QheadError, require_known
from qhead.base.files import read_json
from qhead.base.settings import read_settings
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.settings import FeatureSettings
from qhead.fitting.contender import Contender
from qhead.fitting.seeds import SeedEntries
from qhead.hardware.settings import HardwareSettings
from qhead.report.settings import StudySettings
from qhead.stats.imbalance import has_rare_class
from qhead.stats.settings import StatsSettings
from qhead.study.designs import DataFacts, Resolver
from qhead.study.lineup import Lineup
from qhead.tables.settings import DataSettings


class Protocol(Lineup):
    """How models are trained and judged, on whatever data."""

    seeds: SeedEntries
    encoder: EncoderSettings = EncoderSettings()
    features: FeatureSettings = FeatureSettings()
    stats: StatsSettings = StatsSettings()

    def weighs_classes(self, training_labels: NDArray[Any]) -> bool:
        """What `class_weighted: auto` means: train for the score that the verdict is on."""
        if self.stats.metric is None:
            return has_rare_class(training_labels)
        return self.stats.metric in ("balanced_accuracy", "macro_f1")


class Params(Protocol):
    study: StudySettings = StudySettings()
    data: DataSettings
    hardware: HardwareSettings = HardwareSettings()

    def facts(self, features: Path | None = None) -> dict[str, DataFacts]:
        """With the width of each feature set that has been made in the folder `features`."""

        def width(name: str, dataset: str) -> int | None:
            file = features and features / name / dataset / "features.json"
            return read_json(file)["width"] if file and file.is_file() else None

        return {
            dataset: DataFacts(
                {name: width(name, dataset) for name in self.features.sets(own.kind)}
            )
            for dataset, own in self.data.items()
        }

    def contenders(self, data: Mapping[str, DataFacts] | None = None) -> list[Contender]:
        """Without `data`, each circuit has the width that it would have alone."""
        with _naming("params.yaml"):
            return Resolver(self, data or self.facts()).contenders()

    @model_validator(mode="after")
    def _follow_references(self) -> Self:
        references = {
            "hardware.models": (self.hardware.models, self.entries),
            "hardware.dataset": ([self.hardware.dataset], self.data),
            "stats.dataset": ([self.stats.dataset], self.data),
            "stats.model": ([self.stats.model], self.entries),
            "stats.twin": ([self.stats.twin], self.entries),
        }
        for key, (names, known) in references.items():
            require_known(key, filter(None, names), known)  # type: ignore[arg-type]
        return self


def read_params(path: Path) -> Params:
    return read_settings(path, Params)


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except QheadError as error:
        is_about_a_key = str(error).startswith(("model", "rivals", "rules", "train"))
        raise QheadError(f"{source}: {error}" if is_about_a_key else error) from None
