"""What a report is made from: a study's results, in memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, Self

from qhead.base.papers import paper_part
from qhead.models.design import Design
from qhead.report.settings import StudySettings
from qhead.stats.settings import StatsSettings

Row = dict[str, Any]

MOST_DETAILED = 6  # data sets. With more, only the headline's is shown in detail.


class Rows(list[Row]):
    """A table of metrics/. An undefined value is None."""

    @classmethod
    def of(cls, rows: Iterable[Mapping[Any, Any]]) -> Self:
        """To the six figures of a stored table, so that a page is the same with or without one."""
        return cls({column: _stored(value) for column, value in row.items()} for row in rows)

    def where(self, **wanted: Any) -> "Rows":
        return Rows(row for row in self if wanted.items() <= row.items())

    def having(self, column: str) -> "Rows":
        return Rows(row for row in self if row[column] is not None)

    def first(self, **wanted: Any) -> Row:
        """Empty if there is none."""
        return next((row for row in self if wanted.items() <= row.items()), {})

    def column(self, name: str) -> list[Any]:
        return [row[name] for row in self]

    def distinct(self, name: str) -> list[Any]:
        return list(dict.fromkeys(self.column(name)))

    def by(self, column: str) -> dict[Any, "Rows"]:
        groups: dict[Any, Rows] = {}
        for row in self:
            groups.setdefault(row[column], Rows()).append(row)
        return groups


class Fitted(NamedTuple):
    """A model on one data set."""

    design: Design  # with the settings that its search chose
    inputs: int  # the width of its features
    description: str  # what it is, in a sentence


@dataclass(frozen=True)
class Study:
    """Throughout, `dataset` names a test set, as it does in metrics/."""

    tables: Mapping[str, Iterable[Mapping[Any, Any]]]  # by name. One that is absent has no rows.
    summaries: Mapping[str, Row]  # of each data set
    fitted: Mapping[tuple[str, str], Fitted]  # by data set and model
    encoders: Mapping[str, Row] = field(default_factory=dict)  # the accounts of text data sets
    settings: StudySettings = field(default_factory=StudySettings)
    stats: StatsSettings = field(default_factory=StatsSettings)

    def __getitem__(self, table: str) -> Rows:
        return self._tables.get(table, Rows())

    @cached_property
    def paper(self) -> Any:
        """The `sections` module of the study's paper, or None."""
        return paper_part(self.settings.paper, "sections") if self.settings.paper else None

    @property
    def level(self) -> str:
        return f"{100 * (1 - self.stats.alpha):g}%"

    @property
    def primary(self) -> str:
        """The test set of the headline."""
        return self["test_sets"].first(primary=True)["dataset"]

    @property
    def verdict(self) -> Row:
        """Empty unless the study has both a circuit and a classical model."""
        return self["verdict"].first(primary=True)

    @property
    def has_lead(self) -> bool:
        """A metric can be undefined, as AUROC is on test rows of one class."""
        return self.verdict.get("difference") is not None

    @property
    def is_league(self) -> bool:
        """It ranks circuits over its data sets, with no `model` block or data set to lead with."""
        has_lead = self.stats.dataset or self.subject == "quantum"
        return bool(self["overall"].having("difference")) and not has_lead

    @cached_property
    def subject(self) -> str:
        """The model under study."""
        return (self.verdict or self["models"].first(under_study=True))["model"]

    @property
    def deciding_sets(self) -> list[str]:
        """The test set that each data set is judged on."""
        return self["test_sets"].where(deciding=True).column("dataset")

    def is_detailed(self, dataset: str) -> bool:
        is_headline = self.source(dataset) == self.source(self.primary)
        return is_headline or len(self.summaries) <= MOST_DETAILED

    def details(self, table: str) -> dict[str, Rows]:
        """A table's rows for each data set that is shown in detail, the headline's first."""
        shown = (own for own in self[table].by("dataset").items() if self.is_detailed(own[0]))
        headline = (self.primary, self.source(self.primary))
        return dict(sorted(shown, key=lambda own: (own[0] != self.primary, own[0] not in headline)))

    def test_set(self, dataset: str) -> Row:
        return self["test_sets"].first(dataset=dataset)

    def source(self, dataset: str) -> str:
        """The data set that a test set's models were trained on."""
        return self.test_set(dataset)["trained_on"]

    def metric(self, dataset: str) -> str:
        return self.test_set(dataset)["metric"]

    def model(self, name: str) -> Row:
        """For what does not depend on the data set, such as its role."""
        return self["models"].first(model=name)

    def fit(self, model: str) -> Fitted:
        """On the headline's data set, or else on the model's first."""
        first = self.fitted[self.model(model)["dataset"], model]
        return self.fitted.get((self.source(self.primary), model), first)

    def models(self, dataset: str) -> Rows:
        """Those that were scored on a test set."""
        trained = self["models"].where(dataset=self.source(dataset))
        return Rows(row for row in trained if self.score(dataset, row["model"]))

    def twin(self, model: str) -> str | None:
        """The same model with a classical layer in place of the circuit."""
        return self["models"].first(kind="no_circuit", of=model).get("model")

    def score(self, dataset: str, model: str | None, metric: str | None = None) -> Row:
        """A row of means.csv, by default on the primary metric. Empty if there is none."""
        return self._means.get((dataset, model, metric or self.metric(dataset)), {})

    def commonest(self, dataset: str, metric: str | None = None) -> float:
        """The score of always giving the commonest training answer."""
        row = self["means"].first(dataset=dataset, metric=metric or self.metric(dataset))
        return row["commonest"]

    def one_class_runs(self, dataset: str, model: str) -> int:
        return len(self["runs"].where(dataset=dataset, model=model, one_class=True))

    @cached_property
    def _tables(self) -> dict[str, Rows]:
        return {name: Rows.of(rows) for name, rows in self.tables.items()}

    @cached_property
    def _means(self) -> dict[tuple[str, str | None, str], Row]:
        return {(row["dataset"], row["model"], row["metric"]): row for row in self["means"]}


def _stored(value: Any) -> Any:
    if value is None or value != value or value == "":
        return None
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(float(value)) if float(value).is_integer() else float(f"{value:.6g}")
