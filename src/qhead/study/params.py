"""The whole of params.yaml: each package's block, and the checks that span blocks."""

from collections import Counter
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from qhead.base.errors import require_known
from qhead.base.settings import Name, Settings, one_of
from qhead.circuits.settings import CircuitSettings
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.settings import FeatureSettings
from qhead.hardware.settings import HardwareSettings
from qhead.models.settings import ROLES
from qhead.report.settings import StudySettings
from qhead.stats.settings import StatsSettings
from qhead.tables.settings import DataSettings, Seed
from qhead.training.settings import TrainSettings

RULES = [kind for kind, role in ROLES.items() if role == "rule"]
SEEDED_KINDS = [kind for kind in ROLES if kind not in RULES]


class Rival(Settings):
    """A block under `rivals`."""

    kind: Annotated[str, one_of(SEEDED_KINDS)]
    datasets: tuple[Name, ...] = ()
    learning_rate: PositiveFloat | None = None
    of: Name = "quantum"
    features: Name = "pca"
    hidden: tuple[PositiveInt, ...] | None = None
    dressed: bool = False
    circuit: CircuitSettings = CircuitSettings()

    @model_validator(mode="after")
    def _refuse_keys_without_effect(self) -> Self:
        used = {"kind", "datasets", "learning_rate"}
        used |= {"of"} if ROLES[self.kind] == "control" else {"features"}
        if self.kind == "hybrid":
            used |= {"circuit", "dressed"}
        if self.kind in ("hybrid", "mlp", "ensemble") and not self.dressed:
            used |= {"hidden"}
        if unused := sorted(self.model_fields_set - used):
            raise ValueError(f"{unused[0]} has no effect on this {self.kind} model. Remove it.")
        return self


class Params(Settings):
    study: StudySettings = StudySettings()
    seeds: Annotated[list[Seed], Field(min_length=1)]
    data: DataSettings
    encoder: EncoderSettings = EncoderSettings()
    features: FeatureSettings = FeatureSettings()
    train: TrainSettings = TrainSettings()
    model: CircuitSettings | None = None
    rivals: dict[Name, Rival] = Field(default_factory=dict)
    rules: list[Annotated[str, one_of(RULES)]] = Field(default_factory=list)
    stats: StatsSettings = StatsSettings()
    hardware: HardwareSettings = HardwareSettings()

    @property
    def seeded_models(self) -> dict[str, Rival]:
        if self.model is None:
            return self.rivals
        return {"quantum": Rival(kind="hybrid", circuit=self.model), **self.rivals}

    @model_validator(mode="after")
    def _name_each_run_once(self) -> Self:
        names = [*(["quantum"] if self.model else []), *self.rivals, *self.rules]
        if not names:
            raise ValueError("there is nothing to train. Add a model, rivals or rules block.")
        for key, values in (("seeds", self.seeds), ("model, rivals and rules", names)):
            if repeated := [value for value, count in Counter(values).items() if count > 1]:
                raise ValueError(f"{key}: {repeated[0]} occurs twice. Keep one.")
        return self

    @model_validator(mode="after")
    def _match_batch_sizes_to_data(self) -> Self:
        sizes = self.train.batch_size
        if isinstance(sizes, dict) and (missing := [n for n in self.data if n not in sizes]):
            raise ValueError(f"train.batch_size: give one for {missing[0]}, or one number for all.")
        return self

    @model_validator(mode="after")
    def _follow_references(self) -> Self:
        hybrids = {n: rival for n, rival in self.seeded_models.items() if rival.kind == "hybrid"}
        for name, rival in self.rivals.items():
            require_known(f"rivals.{name}.datasets", rival.datasets, self.data)
            if ROLES[rival.kind] == "control":
                require_known(f"rivals.{name}.of", (rival.of,), hybrids)
                parent_datasets = hybrids[rival.of].datasets or self.data
                require_known(f"rivals.{name}.datasets", rival.datasets, parent_datasets)
            else:
                for dataset in rival.datasets or self.data:
                    sets = self.features.sets(self.data[dataset].kind)
                    require_known(f"rivals.{name}.features", (rival.features,), sets)
        require_known("hardware.models", self.hardware.models, self.seeded_models)
        require_known("hardware.dataset", filter(None, [self.hardware.dataset]), self.data)
        for name, source in self.data.items():
            if "cosine" in self.rules and source.kind != "pair":
                raise ValueError(f"rules: cosine needs pairs of texts, unlike {name}. Remove it.")
        return self
