"""A user's PennyLane function: which argument is which, and how to call it."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from math import prod
from typing import Any, NamedTuple

import pennylane as qml

from qhead.base.errors import QheadError, suggest
from qhead.circuits.own.names import LETTERS, SIZES, data_among, role_of, stem
from qhead.circuits.own.request import Request
from qhead.circuits.own.sources import place_of

# An array of weights: the name of its argument, and its key if that is a dictionary.
Key = tuple[str, ...]
Shapes = dict[Key, tuple[int, ...]]

# Any other device may add noise that its QNode does not show, as hardware does.
SIMULATORS = ("default.", "lightning.", "reference.", "qulacs.")


class Layout(NamedTuple):
    """How a row and a flat vector of weights become a function's arguments."""

    width: int
    is_batch: bool  # whether it wants `(rows, width)` and not one row
    shapes: Shapes

    @property
    def weight_shape(self) -> tuple[int, ...]:
        shapes = list(self.shapes.values())
        return shapes[0] if len(shapes) == 1 and shapes[0] else (sum(map(prod, shapes)),)

    def arrays(self, weights: Any) -> Iterator[tuple[Key, Any]]:
        start, flat = 0, weights.reshape(-1)
        for key, shape in self.shapes.items():
            end = start + prod(shape)
            yield key, flat[start:end].reshape(shape) if shape else flat[start]
            start = end


class OwnFunction:
    """A function or a QNode, with what was stated about it."""

    def __init__(self, source: Callable[..., Any], request: Request) -> None:
        self.request = request
        self.qnode, self.function = _unwrap(source)
        self.file, self.place = place_of(self.function)
        self.device_wires = device_wires(source)
        self.qubits = request.qubits and min(request.qubits, len(self.device_wires) or 2**31)
        self._fixed: dict[str, Any] = source.keywords if isinstance(source, partial) else {}
        parameters = inspect.signature(self.function).parameters.values()
        self._takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
        self._defaults = {
            p.name: p.default
            for p in parameters
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and p.name not in self._fixed
        }
        try:
            self._assign_roles()
            if self.data:
                request.require_no_encoding()
            if self.qnode:
                self._require_known_device()
        except ValueError as error:
            raise self.fault(str(error)) from None

    def fault(self, complaint: str) -> QheadError:
        return QheadError(f"{self.place} {complaint}")

    def arguments(self, layout: Layout, inputs: Any, weights: Any) -> dict[str, Any]:
        """Several arguments for the data, such as `x1` and `x2`, share the row equally."""
        given: dict[str, Any] = dict(self._sizes)
        for index, name in enumerate(self.data):
            share = layout.width // len(self.data)
            given[name] = inputs[..., index * share : (index + 1) * share]
        for (name, *key), array in layout.arrays(weights):
            given[name] = {**given.get(name, {}), key[0]: array} if key else array
        return given

    def exact_qnode(self, arguments: dict[str, Any]) -> Any:
        """What the QNode itself returns, with no shots."""
        assert self.qnode
        node = self.qnode.update_shots(None).update(diff_method=None)
        node.func = self.function
        return node(**arguments)

    def _assign_roles(self) -> None:
        request, defaults = self.request, self._defaults
        stated = request.weight_shape if isinstance(request.weight_shape, Mapping) else {}
        wires = self.device_wires[: self.qubits] or list(range(self.qubits or 0))
        sizes = {"qubits": self.qubits, "layers": request.layers, "wires": wires}
        self._sizes = {n: sizes[SIZES[n]] for n in defaults if self.qubits and n in SIZES}
        free = {name: default for name, default in defaults.items() if name not in self._sizes}
        wanted = [
            name
            for name, default in free.items()
            if default is inspect.Parameter.empty
            or name in (*stated, "inputs", "weights")
            or (default is None and (role_of(name) or stem(name) in LETTERS))
        ]
        self.data, self.guessed = self._choose_data(wanted, stated), False
        unset = [name for name, default in free.items() if default is None and name not in wanted]
        is_open = request.input_argument is None and request.encoding == "angle"
        if is_open and not self.data and len(unset) == 1 and "wires" not in self._sizes:
            self.data, self.guessed = unset, True  # as in `circuit(weights, angles=None)`
        arrays = [name for name in wanted if name not in self.data]
        needed = [name for name in arrays if name in stated or free[name] is not None]
        self.weights = needed or arrays[:1]
        self.shapes = self._stated_shapes()

    def _choose_data(self, wanted: list[str], weights: Mapping[str, Any]) -> list[str]:
        if (names := self.request.input_argument) is None:
            is_template = len(wanted) == 1 and "wires" in self._sizes and not role_of(wanted[0])
            return [] if is_template else data_among(wanted, weights)
        for name in names:
            if name not in self._defaults:
                raise ValueError(f"has no argument {name}. {suggest(name, self._defaults)}")
        return list(names)

    def _stated_shapes(self) -> Shapes | None:
        """Arrays come in the order of their arguments. None leaves the shapes to be inferred."""
        stated = self.request.weight_shape
        if stated is None:
            return None if self.weights else {}
        if not isinstance(stated, Mapping):
            if not self.weights:
                raise ValueError("takes no weights. Set weight_shape to null.")
            return {(name,): stated for name in self.weights}
        trees = {name: stated[name] for name in self.weights if name in stated}
        others = {name: shape for name, shape in stated.items() if name not in trees}
        missing = [name for name in self.weights if name not in trees]
        if others and len(missing) == 1:
            trees[missing[0]] = others  # they are the keys of a dictionary
        elif missing or (others and not self._takes_any):
            raise ValueError(
                f"takes the weights ({', '.join(self.weights)}), but the shapes given are those "
                f"of ({', '.join(stated)}). Give one for each."
            )
        else:
            trees |= others
        return dict(leaves(trees))

    def _require_known_device(self) -> None:
        assert self.qnode
        name = getattr(self.qnode.device, "short_name", self.qnode.device.name)
        if not name.startswith(SIMULATORS):
            raise ValueError(
                f"is a QNode on {name}, whose noise cannot be read. Put it on default.qubit, "
                "or pass its plain function and name the device as the backend."
            )


def leaves(shapes: Mapping[str, Any]) -> Iterator[tuple[Key, Any]]:
    for name, shape in shapes.items():
        if isinstance(shape, Mapping):
            yield from (((name, key), inner) for key, inner in shape.items())
        else:
            yield (name,), shape


def device_wires(source: Any) -> list[Any]:
    qnode, _ = _unwrap(source)
    return list(qnode.device.wires or ()) if qnode else []


def shots_of(source: Any) -> int | None:
    """A QNode's own shots."""
    qnode, _ = _unwrap(source)
    if qnode and qnode.shots.has_partitioned_shots:
        raise QheadError("A layer gives one estimate, so give the QNode one number of shots.")
    return qnode.shots.total_shots if qnode else None


def _unwrap(source: Any) -> tuple[Any, Callable[..., Any]]:
    """The QNode, if there is one, and the function that queues the gates."""
    if isinstance(source, partial):
        qnode, function = _unwrap(source.func)
        return qnode, partial(function, *source.args, **source.keywords)
    return (source, source.func) if isinstance(source, qml.QNode) else (None, source)
