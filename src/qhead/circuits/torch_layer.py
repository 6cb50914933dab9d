"""PennyLane's TorchLayer, run on the fast simulator."""

from collections.abc import Iterable, Mapping
from inspect import signature
from itertools import islice
from typing import Any

import pennylane as qml
import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.execution import Execution
from qhead.circuits.own.function import OwnFunction, leaves, shots_of
from qhead.circuits.own.measurements import measurements_in
from qhead.circuits.own.recording import Recording
from qhead.circuits.own.request import Request
from qhead.circuits.own.tracing import at_width
from qhead.circuits.own.verify import verify
from qhead.circuits.runner import Runner


class TorchLayer(qml.qnn.TorchLayer):
    """Stands in for `qml.qnn.TorchLayer`, with the same outputs, parameters and `state_dict`.

    The QNode is traced at the first call, so later changes to it, or to what it reads from outside,
    are not seen. Its shots and its noise are kept; noise runs on PennyLane's `default.mixed`.
    """

    def __init__(
        self, qnode: qml.QNode, weight_shapes: Mapping[str, Any], init_method: Any = None
    ) -> None:
        if not isinstance(qnode, qml.QNode):
            raise QheadError(
                f"TorchLayer takes a QNode, not {type(qnode).__name__}. "
                "Decorate the function with @qml.qnode, or use CircuitLayer.from_pennylane."
            )
        # The array `params["scale"]` of a dictionary becomes the parameter `params_scale`.
        sizes = {"_".join(key): size for key, size in leaves(weight_shapes)}
        super().__init__(qnode, sizes, init_method)
        is_named = self.input_arg in signature(qnode.func).parameters
        self._request = Request(
            weight_shape=_as_shapes(weight_shapes),
            input_argument=(self.input_arg,) if is_named else None,
        )
        self._traces: dict[int, _Trace] = {}
        if not (own := OwnFunction(qnode, self._request)).data:
            raise own.fault(f"takes no data. Give it an argument called {self.input_arg}.")

    def _signature_validation(self, qnode: qml.QNode, weight_shapes: dict[str, Any]) -> None:
        """Ours accepts more than PennyLane's does: other names for the data, and defaults."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not isinstance(inputs, Tensor) or not inputs.is_floating_point():
            kind = getattr(inputs, "dtype", type(inputs).__name__)
            raise QheadError(f"The layer takes a torch tensor of floats, not {kind}.")
        *batch, width = inputs.shape or (1,)
        if (trace := self._traces.get(width)) is None:
            trace = self._traces[width] = _Trace(OwnFunction(self.qnode, self._request), width)
        arrays = [self._weight(name).to(inputs).reshape(-1) for name in trace.names]
        weights = arrays[0] if len(arrays) == 1 else torch.cat([inputs.new_zeros(0), *arrays])
        outputs = trace.runner.one(inputs.reshape(-1, width), weights).to(inputs.dtype)
        return trace.arrange(outputs, batch)

    def _weight(self, name: str) -> Tensor:
        """The parent's `getattr` would try the QNode first, which has attributes such as `func`."""
        weight = self._parameters.get(name)
        return getattr(self, name) if weight is None else weight


class _Trace:
    """The QNode at one length of row."""

    def __init__(self, own: OwnFunction, width: int) -> None:
        recording = at_width(own, width)
        if not recording.sizes:
            raise own.fault("measures nothing. Return qml.expval or qml.probs.")
        execution = Execution.able_to_run(recording.circuit, "fast", shots_of(own.qnode))
        self.runner = Runner(recording.circuit, execution)
        verify(own, recording, as_torch_layer=True)
        self.names = ["_".join(key) for key in recording.layout.shapes]
        self._groups = _groups(own, recording)
        self._is_number = isinstance(recording.returned, qml.measurements.ExpectationMP)

    def arrange(self, outputs: Tensor, batch: list[int]) -> Tensor:
        """As PennyLane has it: a list lies along the last axis, and a tuple along a new first."""
        if self._is_number:
            return outputs.reshape(batch)
        outputs = outputs.reshape(*batch, outputs.shape[1])
        return torch.stack(outputs.chunk(self._groups, dim=-1)) if self._groups > 1 else outputs


def _groups(own: OwnFunction, recording: Recording) -> int:
    if not isinstance(recording.returned, tuple):
        return 1
    sizes = iter(recording.sizes)
    widths = [sum(islice(sizes, len(measurements_in(part)))) for part in recording.returned]
    if len(set(widths)) > 1:
        raise own.fault(f"returns a tuple of results of sizes {widths}. Return them in one list.")
    return len(widths)


def _as_shapes(sizes: Any) -> Any:
    """PennyLane reads a size of 1 as a single number."""
    if isinstance(sizes, Mapping):
        return {name: _as_shapes(size) for name, size in sizes.items()}
    return tuple(sizes) if isinstance(sizes, Iterable) else () if sizes == 1 else (sizes,)
