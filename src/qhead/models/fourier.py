"""Random Fourier features on a circuit's own frequencies (Landman et al., 2022).

A gate of angle `s * x` lets a circuit's outputs oscillate in x at -s, 0 or s, and the gates'
frequencies add. So the outputs are a linear model on those sums, which a classical one can sample.
"""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from qhead.base.settings import Settings, one_of
from qhead.circuits.description import FUNCTIONS, Angle, Circuit, Formula
from qhead.models.linear import fit_log_odds, from_log_odds
from qhead.models.model import Floats, Model, State, Unavailable
from qhead.models.scaling import REDUCTIONS, SCALINGS, InputMap, Reduction
from qhead.models.solving import at_most, in_parts, row_weights
from qhead.training.examples import Examples

DRAWS_PER_FREQUENCY = 8
ROWS_AT_ONCE = 4096
UFUNCS = {name: getattr(np, name) for name in FUNCTIONS}


class Spectrum(Settings):
    """The angles of a circuit's gates that depend on its inputs.

    A variable is an input, or a fixed formula of inputs such as a product of two.
    """

    inputs: PositiveInt
    angles: tuple[Angle, ...]
    formulas: tuple[Formula, ...] = ()

    @classmethod
    def of(cls, circuit: Circuit) -> "Spectrum":
        uses_inputs = circuit.uses("input")
        angles = [gate.angle for gate in circuit.gates if gate.angle and uses_inputs(gate.angle)]
        if circuit.start == "amplitudes":
            raise Unavailable("its inputs are amplitudes, which have no frequencies")
        for operation in circuit.foreign:
            if any(map(uses_inputs, operation.parameters)):
                raise Unavailable(f"its inputs enter {operation.name}, which is not a rotation")
        if not angles:
            raise Unavailable("none of its gates takes an input")
        if _has_trained_frequency(circuit, angles):
            raise Unavailable("it trains the scale of its inputs, so its frequencies are not fixed")
        needed = max((a.index + 1 for a in angles if a.source == "formula"), default=0)
        return cls(inputs=circuit.inputs, angles=tuple(angles), formulas=circuit.formulas[:needed])

    @property
    def variables(self) -> list[Angle]:
        return sorted({Angle(angle.source, angle.index) for angle in self.angles})

    def values(self, inputs: Floats) -> Floats:
        """`(rows, variables)`. A weight only shifts a phase here, so any value of it will do."""
        formulas: list[Any] = []

        def value(angle: Angle) -> Any:
            if angle.source in ("constant", "weight"):
                return angle.offset + (angle.source == "weight") * angle.scale
            source: Any = inputs.T if angle.source == "input" else formulas
            return angle.scale * source[angle.index] + angle.offset

        with np.errstate(all="ignore"):  # one scaling of the search may leave a formula's range
            for formula in self.formulas:
                function = UFUNCS[formula.function]
                formulas.append(function(*map(value, formula.arguments)))
        columns = np.stack([value(variable) for variable in self.variables], axis=1)
        return np.where(np.isfinite(columns), columns, 0)

    def sample(self, count: int, seed: int) -> tuple[Floats, Floats]:
        """Up to `count` distinct frequencies, `(count, variables)`, and each one's share of draws.

        A draw adds or subtracts the scales of some gates. How many is log-uniform: drawn evenly,
        nearly every frequency of a wide circuit would be a fast one, which learns little.
        """
        generator, gates = np.random.default_rng(seed), len(self.angles)
        columns = {variable[:2]: column for column, variable in enumerate(self.variables)}
        scales = np.zeros((gates, len(columns)))
        for gate, angle in enumerate(self.angles):
            scales[gate, columns[angle[:2]]] = angle.scale
        shape = DRAWS_PER_FREQUENCY * count, gates
        taken = (gates + 1) ** generator.random((shape[0], 1))
        ranks = generator.permuted(np.broadcast_to(np.arange(1, gates + 1), shape), axis=1)
        draws = ((ranks <= taken) * generator.choice([-1, 1], shape) @ scales).round(9)
        draws = draws[draws.any(axis=1)]
        # A frequency and its negative give the same features.
        draws *= np.sign(np.take_along_axis(draws, (draws != 0).argmax(axis=1)[:, None], axis=1))
        distinct, first, times = np.unique(draws, return_index=True, return_counts=True, axis=0)
        kept = np.lexsort((first, -times))[:count]
        return distinct[kept], times[kept] / times[kept].sum()


def _has_trained_frequency(circuit: Circuit, angles: list[Angle]) -> bool:
    """Whether a weight meets an input in any way but by being added to it."""
    uses_inputs = circuit.uses("input")
    trained: set[tuple] = {("weight", index) for index in range(circuit.weight_count)}
    scaled: set[tuple] = set()
    for index, (function, arguments) in enumerate(circuit.formulas):
        sources = {argument[:2] for argument in arguments}
        if sources & trained:
            trained.add(("formula", index))
            if sources & scaled or (function != "add" and any(map(uses_inputs, arguments))):
                scaled.add(("formula", index))
    return any(angle[:2] in scaled for angle in angles)


class Fourier(Model):
    """Logistic regression on random Fourier features, at the circuit's own frequencies."""

    class Options(Settings):
        spectrum: Spectrum | None = None  # from `options_for`
        scaling: Annotated[str, one_of(SCALINGS)] = "angles"
        reduction: Reduction = "components"
        C: PositiveFloat = 30.0
        frequencies: PositiveInt = 256
        max_rows: PositiveInt = 20_000  # it takes a sample of more

    grid: ClassVar = {"scaling": SCALINGS, "reduction": REDUCTIONS, "C": (1.0, 30.0, 1000.0)}
    is_derived = True
    keeps_rows = False
    scales_inputs = True

    @classmethod
    def options_for(cls, circuit: Circuit) -> dict[str, Any]:
        return {"spectrum": Spectrum.of(circuit).model_dump(mode="json")}

    def fit(self, train: Examples, validation: Examples, seed: int) -> None:
        options, width = self.options, self.options.spectrum.inputs
        self.input_map = InputMap.fit(train, options.scaling, width, options.reduction)
        self.frequencies, shares = options.spectrum.sample(options.frequencies, seed)
        features, labels = at_most(train, options.max_rows)
        amplitudes = np.tile(np.sqrt(shares), 2)
        waves = self._waves(features) * amplitudes
        weight, self.bias = fit_log_odds(waves, labels, row_weights(self, labels), options.C)
        self.weight = weight * amplitudes

    def probabilities(self, features: Floats) -> Floats:
        odds = [self._waves(part) @ self.weight.T for part in in_parts(features, ROWS_AT_ONCE)]
        return from_log_odds(np.concatenate(odds) + self.bias)

    def _waves(self, features: Floats) -> Floats:
        phases = self.options.spectrum.values(self.input_map(features)) @ self.frequencies.T
        return np.hstack([np.cos(phases), np.sin(phases)])

    def state(self) -> State:
        odds = {"odds.weight": self.weight, "odds.bias": self.bias}
        return self.input_map.state() | odds | {"frequencies": self.frequencies}

    def load_state(self, state: State) -> None:
        self.input_map, self.frequencies = InputMap.from_state(state), state["frequencies"]
        self.weight, self.bias = state["odds.weight"], state["odds.bias"]

    @property
    def size(self) -> int:
        return self.weight.size + self.bias.size
