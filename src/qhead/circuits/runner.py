"""Runs any circuit in any way, for one set of weights or for a stack of them."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.angles import Unshared
from qhead.circuits.description import Circuit
from qhead.circuits.execution import Execution
from qhead.circuits.fast.simulator import Simulator
from qhead.circuits.shift import ParameterShift
from qhead.circuits.shots import Sampler

# From an `Unshared` circuit's inputs and weights, and what draws any shots, to its outputs.
Backend = Callable[[Tensor, Tensor, np.random.Generator | None], Tensor]


class Runner:
    """A circuit's outputs, with gradients for its inputs and its weights."""

    def __init__(self, circuit: Circuit, execution: Execution | None = None) -> None:
        self.circuit, self.execution = circuit, execution or Execution()
        self.execution.require_support(circuit)
        self.is_direct = (self.execution.backend, self.execution.gradient) == ("fast", "adjoint")
        if not self.is_direct:
            self._unshared = Unshared(circuit)
            self._backend = _backend(self._unshared.circuit, self.execution)

    def __call__(
        self, inputs: Tensor, weights: Tensor, generators: Sequence[torch.Generator] | None = None
    ) -> Tensor:
        """`(runs, rows, inputs)` and weights `(runs, ...)` to `(runs, rows, outputs)`.

        A run's shots come from its own generator, so they do not depend on the other runs.
        """
        if self.is_direct:
            return self.simulator(inputs, weights)
        runs = zip(
            inputs, weights, generators or [torch.default_generator] * len(inputs), strict=True
        )
        return torch.stack([self.one(*run) for run in runs])

    def one(
        self, inputs: Tensor, weights: Tensor, generator: torch.Generator | None = None
    ) -> Tensor:
        """`(rows, inputs)` to `(rows, outputs)`. Shots default to torch's global generator."""
        if inputs.shape[1:] != (self.circuit.inputs,):
            raise QheadError(
                f"The circuit takes (batch, {self.circuit.inputs}), not {tuple(inputs.shape)}."
            )
        if self.is_direct:
            return self.simulator(inputs, weights)
        rng = None
        if self.execution.shots:
            rng = np.random.default_rng(int(torch.randint(2**62, (), generator=generator)))
        dtype = torch.float64 if torch.float64 in (inputs.dtype, weights.dtype) else torch.float32
        return self._backend(*self._unshared(inputs.to(dtype), weights.to(dtype)), rng)

    @cached_property
    def simulator(self) -> Simulator:
        """Exact, whatever the execution."""
        Execution().require_support(self.circuit)
        return Simulator(self.circuit)


class _ShiftedSimulator:
    """The fast simulator, used as a device is."""

    def __init__(self, circuit: Circuit, shots: int | None) -> None:
        self.simulator, self.sampler, self.shots = Simulator(circuit), Sampler(circuit), shots

    def __call__(self, inputs: Tensor, weights: Tensor, rng: np.random.Generator | None) -> Tensor:
        measure = partial(self._sample, rng) if rng else self.simulator
        return ParameterShift(self.simulator.circuit, measure)(inputs, weights)

    def _sample(self, rng: np.random.Generator, inputs: Tensor, weights: Tensor) -> Tensor:
        assert self.shots
        estimates = [
            self.sampler(self.simulator.states(rows, weights), self.shots, rng)
            for rows in inputs.split(self.simulator.rows_at_once)
        ]
        return torch.from_numpy(np.concatenate(estimates)).to(inputs)


def _backend(circuit: Circuit, execution: Execution) -> Backend:
    if execution.backend == "fast":
        return _ShiftedSimulator(circuit, execution.shots)
    from qhead.circuits.devices import DeviceBackend

    return DeviceBackend(circuit, execution)
