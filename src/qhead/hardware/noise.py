"""A circuit's outputs under a device's gate and readout errors.

A trajectory is one pattern of errors: it negates some angles, and flips the sign of some Pauli
words. Signs cost almost nothing, so a great many are averaged. Negated angles need a simulation,
but much of its result is a multiple of the plain circuit's. Only the rest is sampled, as a control
variate leaves it, and a trial on a few rows says how many samples that needs.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import ceil, prod

import numpy as np
import torch
from torch import Tensor

from qhead.circuits.angles import Unshared
from qhead.circuits.description import Angle, Circuit, Term
from qhead.circuits.fast.simulator import Simulator
from qhead.hardware.amplitudes import loading_angles, with_loading_gates
from qhead.hardware.errors import draw_errors
from qhead.hardware.routing import Step
from qhead.hardware.settings import ErrorRates

# Rows that share trajectories. Fewer would waste calls; more would tie their errors together.
BLOCK = 256
POOL = 16  # trajectories whose signs are averaged, for each that is asked for
TRIAL_ROWS, TRIAL_RUNS, LEAST_RUNS = 16, 48, 4
NUMBERS_AT_ONCE = 2**23

Word = tuple[str, tuple[int, ...]]  # X, Y or Z on each of some wires
# The projector on 0 is (1 + Z) / 2, and that on 1 is (1 - Z) / 2.
PAULIS = {"0": (("", 0.5), ("Z", 0.5)), "1": (("", 0.5), ("Z", -0.5))}


class NoisyCircuit:
    """`steps` is the circuit as the device runs it."""

    def __init__(self, circuit: Circuit, weights: Tensor, steps: Sequence[Step]) -> None:
        self.steps, self.weights = steps, weights.detach()
        self.unshared, self.is_loaded = Unshared(circuit), circuit.start == "amplitudes"
        # Constant angles must be reversible too, so they join the weights.
        plain, gates, self.constants = with_loading_gates(self.unshared.circuit), [], []
        for gate in plain.gates:
            if gate.angle and gate.angle.source == "constant":
                self.constants.append(gate.angle.offset)
                index = plain.weight_count + len(self.constants) - 1
                gate = gate._replace(angle=Angle("weight", index))
            gates.append(gate)
        first = {"input": 0, "weight": plain.inputs}
        self.angle_order = np.argsort([first[a.source] + a.index for *_, a in gates if a])
        self.words, self.coefficients = pauli_words(circuit)
        observables = tuple((Term(1.0, *word),) for word in self.words)
        self.simulator = Simulator(
            replace(
                plain,
                gates=tuple(gates),
                weight_shape=(plain.weight_count + len(self.constants),),
                observables=observables if circuit.observables else (),
            )
        )
        # Whether a last X, or a last Z, on each wire flips each word.
        self.flipped_by = np.zeros((2, circuit.qubits, len(self.words)), dtype=np.float32)
        for column, (factors, wires) in enumerate(self.words):
            for factor, wire in zip(factors, wires, strict=True):
                self.flipped_by[:, wire, column] = factor != "X", factor != "Z"

    def expectations(
        self, inputs: Tensor, rates: ErrorRates, trajectories: int, rng: np.random.Generator
    ) -> Tensor:
        """`(rows, outputs)`: unbiased, and as precise as the mean of that many trajectories."""
        rows, weights = self.unshared(inputs, self.weights.to(inputs))
        rows = loading_angles(rows) if self.is_loaded else rows
        weights = torch.cat([weights, weights.new_tensor(self.constants)])
        errors = draw_errors(self.steps, len(self.angle_order), rates, POOL * trajectories, rng)
        flips = errors.x @ self.flipped_by[0] + errors.z @ self.flipped_by[1]
        signs = torch.from_numpy(1 - 2 * (flips % 2)).to(rows)
        is_changed = errors.negated.any(axis=1)
        changed, share = np.flatnonzero(is_changed), float(is_changed.mean())

        def sample(some: Tensor, runs: int) -> Iterator[tuple[Tensor, Tensor]]:
            """Stacks of the words' values with some angles negated, and of their signs."""
            chosen = rng.choice(changed, min(runs, len(changed)), replace=False)
            numbers = len(some) * (some.shape[1] + len(self.words)) + len(weights)
            for stack in np.array_split(chosen, ceil(len(chosen) * numbers / NUMBERS_AT_ONCE)):
                turns = 1 - 2 * torch.from_numpy(errors.negated[stack][:, self.angle_order]).to(
                    rows
                )
                by_input, by_weight = turns.split([some.shape[1], len(weights)], dim=1)
                if len(stack):
                    values = self.simulator(some * by_input[:, None], weights * by_weight)
                    yield values, signs[stack, None]

        plain = self.simulator(rows, weights)
        means = plain * (signs[np.flatnonzero(~is_changed)].sum(dim=0) / len(signs))
        if share:
            tried = rng.permutation(len(rows))[:TRIAL_ROWS]
            values, trial_signs = map(torch.cat, zip(*sample(rows[tried], TRIAL_RUNS), strict=True))
            slopes = (values * plain[tried]).mean(dim=(0, 1))
            slopes = (slopes / plain[tried].square().mean(dim=0)).nan_to_num(0).clamp(-1, 1)
            means += plain * slopes * (signs[changed].sum(dim=0) / len(signs))
            rest = values - slopes * plain[tried]
            mean = means[tried] + share * (rest * trial_signs).mean(dim=0)
            square = share * values.square().mean() + (1 - share) * plain[tried].square().mean()
            variance = max(float(square - mean.square().mean()), 1e-12)  # of one trajectory
            # The rest is allowed half of the variance, since the trial itself is rough.
            needed = 2 * trajectories * share**2 * float(rest.square().mean()) / variance
            runs = min(max(ceil(needed), LEAST_RUNS), trajectories, len(changed))
            for block, known, total in zip(
                *(t.split(BLOCK) for t in (rows, plain, means)), strict=True
            ):
                for values, stack_signs in sample(block, runs):
                    total += ((values - slopes * known) * stack_signs).sum(dim=0) * (share / runs)
        return (means * means.new_tensor(self._survival(rates))) @ self.coefficients.to(means)

    def _survival(self, rates: ErrorRates) -> list[float]:
        """What reading leaves of each word. An X or a Y takes one more gate to turn onto Z."""
        bit, turn = 1 - 2 * rates.readout_error, 1 - 4 / 3 * rates.one_qubit_error
        return [bit ** len(f) * turn ** (len(f) - f.count("Z")) for f, _ in self.words]


def pauli_words(circuit: Circuit) -> tuple[list[Word], Tensor]:
    """The distinct words in the observables, and their `(words, outputs)` coefficients."""
    sums: dict[Word, np.ndarray] = defaultdict(lambda: np.zeros(circuit.outputs))
    for output, observable in enumerate(circuit.measured()):
        for coefficient, factors, wires in observable:
            for parts in product(*(PAULIS.get(factor, ((factor, 1.0),)) for factor in factors)):
                acted_on = tuple(w for w, (pauli, _) in zip(wires, parts, strict=True) if pauli)
                word = "".join(pauli for pauli, _ in parts), acted_on
                sums[word][output] += coefficient * prod(weight for _, weight in parts)
    return list(sums), torch.from_numpy(np.array(list(sums.values())))
