"""The blocks `model`, `rivals`, `rules` and `train`, read as each model's list of variants."""

from collections import Counter
from functools import cached_property
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from qhead.base.errors import QheadError, require_known, suggest
from qhead.base.settings import DataName, Name, Settings
from qhead.circuits.settings import CircuitSettings
from qhead.models.design import Role
from qhead.models.kinds import CONTROLS, kind_class
from qhead.models.model import Model
from qhead.study.blocks import Block, axes, combinations, validated
from qhead.study.qubits import QubitRule
from qhead.training.settings import TrainSettings

SUBJECT = "quantum"  # the name of the `model` block's results
# A rival that states one of these does not take the others from `model`.
DISPLACES = {
    "ansatz": ("weight_shape", "inputs", "input_argument", "observables"),
    "shots": ("gradient",),
    "hidden": ("dressed",),
    "dressed": ("hidden",),
}


def _by_name(rules: Any) -> Any:
    """A rule that takes no options needs only its name."""
    if not isinstance(rules, list):
        return rules
    if repeated := [name for name, count in Counter(map(str, rules)).items() if count > 1]:
        raise ValueError(f"{repeated[0]} occurs twice. Keep one.")
    if any(isinstance(rule, dict) for rule in rules):
        raise ValueError("to give options, make this a mapping: {majority: {}, svm: {C: 10}}.")
    return {str(name): {} for name in rules}


class Heading(Settings):
    """The keys that any model's block may have."""

    kind: str
    of: Name = SUBJECT
    datasets: tuple[DataName, ...] = ()


class Variant(NamedTuple):
    """A block with one value chosen from each of its lists."""

    values: Block  # every key, as given
    features: str | None
    options: Block
    train: Block
    circuit: CircuitSettings | None
    qubits: QubitRule | None  # if it has one, the circuit's own number stands for nothing


class Entry(NamedTuple):
    key: str  # in params.yaml
    kind: str
    role: Role
    of: str | None
    datasets: tuple[str, ...]  # none means all
    variants: list[Variant]


class Lineup(Settings):
    train: Block = Field(default_factory=dict)
    model: Block | None = None
    rivals: dict[Name, Block]
    rules: Annotated[dict[Name, Block | None], BeforeValidator(_by_name)]

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """Every model by name, with all that can be checked before the data is read."""
        for values in combinations(axes(self.train, TrainSettings, "train"), "train"):
            training(values, "train")
        blocks = self._blocks()
        entries = {name: self._entry(name, blocks) for name in blocks}
        if not entries:
            raise QheadError("there is nothing to train. Add a model, rivals or rules block.")
        return entries

    def _blocks(self) -> dict[str, tuple[str, Block]]:
        """Each model's key, and its block in the form of a rival's."""
        blocks, subject = {}, {}
        if self.model is not None:
            circuit = {k: v for k, v in self.model.items() if k in CircuitSettings.model_fields}
            rest = {k: v for k, v in self.model.items() if k not in circuit}
            subject = {"kind": "hybrid", **rest, "circuit": circuit}
            blocks[SUBJECT] = "model", subject
        for name, block in self.rivals.items():
            blocks[name] = f"rivals.{name}", _inherit(block, subject)
        for name, rule in self.rules.items():
            blocks[name] = f"rules.{name}", {"kind": name, **(rule or {})}
        names = Counter([*([SUBJECT] if subject else []), *self.rivals, *self.rules])
        if repeated := [name for name, count in names.items() if count > 1]:
            raise QheadError(f"model, rivals and rules: {repeated[0]} occurs twice. Keep one.")
        return blocks

    def _entry(self, name: str, blocks: dict[str, tuple[str, Block]]) -> Entry:
        key, block = blocks[name]
        heading = validated({k: block[k] for k in Heading.model_fields if k in block}, Heading, key)
        own = {k: value for k, value in block.items() if k not in Heading.model_fields}
        is_control = heading.kind in CONTROLS
        kind = None if is_control else _kind(heading.kind, key)
        if key == "model" and not (kind and kind.has_circuit):
            raise QheadError(f"model.kind: {heading.kind} has no circuit. Move it to rivals.")
        if key.startswith("rules.") and (kind is None or kind.is_random):
            raise QheadError(f"{key}: {heading.kind} depends on a seed. Move it to rivals.")

        parent = None
        if kind is None or kind.is_derived:
            circuits = [other for other, (_, its) in blocks.items() if _has_circuit(its)]
            require_known(f"{key}.of", [heading.of], circuits)
            parent = self._entry(heading.of, blocks)
            require_known(f"{key}.datasets", heading.datasets, parent.datasets or heading.datasets)
        elif "of" in block:
            raise QheadError(f"{key}: of has no effect on this {heading.kind} model. Remove it.")
        datasets = heading.datasets or (parent.datasets if parent else ())

        if kind is None:
            assert parent
            kind = kind_class(parent.kind)
            _refuse_others(own, TrainSettings.model_fields if kind.uses_gradients else (), key)
            inherited = blocks[heading.of][1]
            own = {k: v for k, v in inherited.items() if k not in Heading.model_fields} | own
        role: Role = "rule" if key.startswith("rules.") else "baseline"
        if kind.has_circuit:
            role = "control" if is_control else "circuit"
        variants = self._variants(own, kind, key, heading.kind != "no_circuit")
        return Entry(key, heading.kind, role, parent and heading.of, datasets, variants)

    def _variants(
        self, block: Block, kind: type[Model], key: str, with_circuit: bool
    ) -> list[Variant]:
        train_keys = TrainSettings.model_fields if kind.uses_gradients else ["class_weighted"]
        allowed = ["features", *train_keys, *(["circuit"] if kind.has_circuit else [])]
        options = {k: value for k, value in block.items() if k not in allowed}
        if kind.Options.model_config.get("extra") != "allow":
            circuit_keys = CircuitSettings.model_fields if key == "model" else ()
            _refuse_others(options, [*kind.Options.model_fields, *allowed, *circuit_keys], key)
        if not isinstance(circuit := block.get("circuit", {}), dict):
            raise QheadError(f"{key}.circuit: give its settings as a block, such as {{layers: 2}}.")
        circuit_key = key if key == "model" else f"{key}.circuit"
        stated = {k: value for k, value in block.items() if value is not None}
        train = {k: value for k, value in (self.train | stated).items() if k in train_keys}
        grid = {name: list(values) for name, values in kind.grid_for(with_circuit).items()}
        try:
            lists = kind.list_options(options)
        except ValueError as error:
            raise QheadError(f"{key}: {error}") from None
        parts = {
            "options": grid | axes(options, kind.Options, key, lists),
            "train": axes(train, TrainSettings, key),
            "circuit": axes(circuit, CircuitSettings, circuit_key),
            "features": axes({"features": block.get("features")}, Heading, key),
        }
        # A kind's option may share its name with a circuit's setting.
        every = {f"{part}.{k}": v for part, values in parts.items() for k, v in values.items()}
        variants = []
        for values in combinations(every, key):
            chosen = {p: {k: values[f"{p}.{k}"] for k in sorted(parts[p])} for p in parts}
            training(chosen["train"], key)
            checked = validated(chosen["options"], kind.Options, key)
            try:
                rule = QubitRule.read(chosen["circuit"].get("qubits"))
            except ValueError as error:
                raise QheadError(f"{circuit_key}.qubits: {error}") from None
            sized = chosen["circuit"] | ({"qubits": 1} if rule else {})
            settings = validated(sized, CircuitSettings, circuit_key)
            variants.append(
                Variant(
                    values,
                    chosen["features"]["features"],
                    checked.model_dump(),
                    chosen["train"],
                    settings if kind.has_circuit else None,
                    rule,
                )
            )
        return variants


def training(block: Block, key: str, is_weighted: bool = False) -> TrainSettings:
    """`is_weighted` is what `class_weighted: auto` means for the data set."""
    if block.get("class_weighted") == "auto":
        block = block | {"class_weighted": is_weighted}
    return validated(block, TrainSettings, key)


def _inherit(rival: Block, subject: Block) -> Block:
    """A rival circuit takes what it does not state from `model`."""
    if "circuit" in rival and "kind" not in rival:
        rival = {"kind": subject.get("kind", "hybrid"), **rival}
    if not subject or not _has_circuit(rival) or not isinstance(rival.get("circuit", {}), dict):
        return rival
    circuit = _over(subject["circuit"], rival.get("circuit", {}))
    # Another kind has other options.
    return _over(subject if rival["kind"] == subject["kind"] else {}, rival) | {"circuit": circuit}


def _over(inherited: Block, stated: Block) -> Block:
    displaced = {other for key in stated for other in DISPLACES.get(key, ())}
    return {key: value for key, value in inherited.items() if key not in displaced} | stated


def _has_circuit(block: Block) -> bool:
    try:
        return kind_class(str(block.get("kind"))).has_circuit
    except QheadError:
        return False  # its own entry names the fault


def _kind(name: str, key: str) -> type[Model]:
    try:
        return kind_class(name)
    except QheadError as error:
        raise QheadError(f"{key}.kind: {error}") from None


def _refuse_others(block: Block, allowed: Any, key: str) -> None:
    for name in block:
        if name not in allowed:
            remedy = suggest(str(name), allowed) if allowed else "Remove it."
            raise QheadError(f"{key}: unknown key {name} for this kind of model. {remedy}")
