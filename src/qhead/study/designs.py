"""Resolves each model's variants to self-contained designs, for each data set.

A training stage depends on its contender alone. So a control is retrained exactly when the part of
`model` that it keeps has changed, and an edit to a circuit's function retrains only its users.
"""

from collections.abc import Iterator, Mapping
from inspect import getdoc
from typing import Any, NamedTuple

from pydantic import ValidationError

from qhead.base.errors import QheadError, require_known
from qhead.base.settings import explain
from qhead.circuits.description import Circuit
from qhead.circuits.separable import separable
from qhead.circuits.settings import GIVEN_IN_CODE, CircuitSettings
from qhead.fitting.contender import Candidate, Contender
from qhead.models.design import Design
from qhead.models.kinds import CONTROLS, kind_class
from qhead.models.model import Model, Unavailable
from qhead.study.blocks import Block
from qhead.study.lineup import Entry, Lineup, Variant, training


class DataFacts(NamedTuple):
    """What a design may depend on."""

    widths: Mapping[str, int | None]  # of each feature set, once it is known
    is_weighted: bool = False  # what `class_weighted: auto` means here


class Resolver:
    def __init__(self, lineup: Lineup, data: Mapping[str, DataFacts], given: Any = None) -> None:
        """`given` is the function or circuit that an ansatz given in code stands for."""
        self.entries, self.data, self.given = lineup.entries, data, given
        self._circuits: dict[tuple[CircuitSettings, int | None], Circuit] = {}

    def contenders(self) -> list[Contender]:
        return [self._contender(name, entry) for name, entry in self.entries.items()]

    def _contender(self, name: str, entry: Entry) -> Contender:
        require_known(f"{entry.key}.datasets", entry.datasets, self.data)
        candidates, absent = {}, {}
        for dataset in sorted(entry.datasets or self.data):
            try:
                candidates[dataset] = _distinct(list(self._designs(name, entry, dataset)))
            except Unavailable as reason:
                absent[dataset] = str(reason)
        description = CONTROLS.get(entry.kind) or getdoc(kind_class(entry.kind)) or entry.kind
        return Contender(
            name=name, description=description.splitlines()[0], candidates=candidates, absent=absent
        )

    def _designs(self, name: str, entry: Entry, dataset: str) -> Iterator[tuple[Block, Design]]:
        parent = self.entries[entry.of] if entry.of else None
        of_kind = parent.kind if parent and entry.kind in CONTROLS else None
        kind = kind_class(of_kind or entry.kind)
        variants = entry.variants
        if parent and not of_kind:
            variants = list(self._following(parent, dataset, kind, variants))
        for variant in variants:
            features = variant.features or self._default_features(kind, dataset)
            self._require_features(entry, features, dataset)
            fields: Block = {"options": variant.options}
            if variant.circuit:
                width = self.data[dataset].widths[features]
                settings = _sized(variant, width, f"{entry.key}, on {dataset}")
                width = width if kind.scales_inputs else None
                circuit = self._circuit(settings, width)
                fields = _around(circuit, entry.kind, kind, settings)
                taken = kind.options_for(circuit) if entry.kind == "no_circuit" else {}
                fields["options"] = _needed(variant.options | taken, circuit, width)
            train = training(variant.train, entry.key, self.data[dataset].is_weighted)
            sizes = train.batch_size
            if isinstance(sizes, dict):
                if dataset not in sizes:
                    raise QheadError(
                        f"train.batch_size: give one for {dataset}, or one number for all."
                    )
                train = train.model_copy(update={"batch_size": sizes[dataset]})
            names = {"name": name, "kind": entry.kind, "of": entry.of, "of_kind": of_kind}
            yield (
                variant.values,
                Design(**names, role=entry.role, features=features, train=train, **fields),
            )

    def _following(
        self, parent: Entry, dataset: str, kind: type[Model], variants: list[Variant]
    ) -> Iterator[Variant]:
        """A derived kind's variants, for each circuit that its parent may choose."""
        taken, refusal = False, None
        for values, design in self._designs("parent", parent, dataset):
            assert design.circuit
            try:
                options = kind.options_for(design.circuit)
            except Unavailable as reason:
                refusal = reason
                continue
            taken = True
            shape = {key: value for key, value in values.items() if key.startswith("circuit.")}
            for own in variants:
                features = own.features or design.features
                width = self.data[dataset].widths.get(features)
                needed = _needed(own.options | options, design.circuit, width)
                yield own._replace(values=own.values | shape, features=features, options=needed)
        if refusal and not taken:
            raise refusal

    def _default_features(self, kind: type[Model], dataset: str) -> str:
        reads_columns = kind.scales_inputs and "columns" in self.data[dataset].widths
        return "columns" if reads_columns else kind.features

    def _require_features(self, entry: Entry, features: str, dataset: str) -> None:
        sets = self.data[dataset].widths
        if features == "cosine" and features not in sets:
            raise QheadError(f"{entry.key}: cosine needs pairs of texts, unlike {dataset}.")
        require_known(f"{entry.key}.features", [str(features)], sets)

    def _circuit(self, settings: CircuitSettings, width: int | None) -> Circuit:
        if (settings, width) not in self._circuits:
            is_given = self.given is not None and settings.ansatz == GIVEN_IN_CODE
            circuit = settings.trace(self.given, width) if is_given else settings.describe(width)
            self._circuits[settings, width] = circuit
        return self._circuits[settings, width]


def device_bill(design: Design) -> str:
    """How many circuits a device would run to train a design by the parameter-shift rule."""
    assert design.circuit and isinstance(design.train.batch_size, int)
    runs = design.circuit.runs_per_row(trained=design.kind != "frozen")
    shots = f" of {design.execution.shots:,} shots" if design.execution.shots else ""
    return (
        f"a device would need {runs:,} circuit runs{shots} for each training row "
        f"in each epoch, and {runs * design.train.batch_size:,} for one step."
    )


def _sized(variant: Variant, features: int | None, key: str) -> CircuitSettings:
    assert variant.circuit
    if variant.qubits is None:
        return variant.circuit
    if features is None:
        raise Unavailable("Its qubits follow the data, which has yet to be read.")
    stated = variant.circuit.model_dump() | {"qubits": variant.qubits(features)}
    try:
        return CircuitSettings(**stated)
    except ValidationError as error:
        raise QheadError(explain(error, key)) from None


def _needed(options: Block, circuit: Circuit, width: int | None) -> Block:
    """Rows that fit the circuit need no reduction, and so no search for one."""
    is_wider = width is not None and width > circuit.inputs
    return {key: value for key, value in options.items() if is_wider or key != "reduction"}


def _around(circuit: Circuit, control: str, kind: type[Model], settings: CircuitSettings) -> Block:
    """The part of a design that its circuit decides, less what a control takes out."""
    widths: Block = {"circuit_widths": (circuit.inputs, circuit.outputs)}
    if control == "no_circuit":
        return widths
    if control == "frozen" and not (kind.uses_gradients and circuit.weight_count):
        raise Unavailable("The circuit has no trained angles to freeze.")
    if control == "separable":
        try:
            circuit = separable(circuit)
        except QheadError as reason:
            raise Unavailable(str(reason)) from None
    return widths | {"circuit": circuit, "execution": settings.execution, "settings": settings}


def _distinct(designs: list[tuple[Block, Design]]) -> tuple[Candidate, ...]:
    """A control may lose what set its model's candidates apart, such as their layers."""
    kept: list[tuple[Block, Design]] = []
    for values, design in designs:
        if all(design != other for _, other in kept):
            kept.append((values, design))
    first = kept[0][0]
    varied = [key for key in first if any(values[key] != first[key] for values, _ in kept)]
    return tuple(
        Candidate(
            settings=", ".join(f"{key.partition('.')[2]}={values[key]}" for key in varied),
            design=design,
        )
        for values, design in kept
    )
