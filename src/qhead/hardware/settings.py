"""The `hardware` block of params.yaml: which runs are scored under noise, and under what noise."""

from typing import Annotated, NamedTuple, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from qhead.base.settings import DataName, Name, Settings

Chance = Annotated[float, Field(ge=0, le=1)]


class ErrorRates(NamedTuple):
    one_qubit_error: float = 0.0
    two_qubit_error: float = 0.0
    readout_error: float = 0.0


class HardwareSettings(Settings):
    dataset: DataName | None = None  # by default the last that each model is trained on
    models: tuple[Name, ...] = ()  # by default every circuit but the controls
    further_tests: tuple[Name, ...] = ()  # scored beside the test split, where a data set has them
    seeds: PositiveInt = 3  # how many, from the start of the study's list
    rows: PositiveInt = 1000  # a larger split is sampled

    shots: tuple[PositiveInt, ...] = tuple(2**power for power in range(5, 14))
    one_qubit_error: Chance = 0.0005
    two_qubit_error: Chance = 0.005
    readout_error: Chance = 0.01
    scales: tuple[PositiveFloat, ...] = (0.2, 1, 2, 4, 10)  # multiples of the three rates
    trajectories: PositiveInt = 128  # the precision: that of averaging so many error patterns
    # For one run on one test set, in billions of updates of an amplitude, at the very most.
    max_work: PositiveFloat = 250

    transpiler_seed: NonNegativeInt = 0

    def rates(self, scale: float) -> ErrorRates:
        return ErrorRates(*(scale * getattr(self, name) for name in ErrorRates._fields))

    @model_validator(mode="after")
    def _scaled_rates_are_chances(self) -> Self:
        scale = max(self.scales, default=0)
        for name, rate in self.rates(scale)._asdict().items():
            if rate > 1:
                raise ValueError(f"{name} at scale {scale:g} exceeds 1. Lower it, or scales.")
        return self
