"""The `data` block of params.yaml: each data set is a published corpus or a user's table."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    SerializeAsAny,
    field_validator,
    model_validator,
)

from qhead.base.errors import suggest
from qhead.base.papers import PAPERS, paper_part
from qhead.base.settings import DataName, Settings

if TYPE_CHECKING:
    from qhead.tables.dataset import Dataset

Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(gt=0, lt=1)]
Kind = Literal["pair", "text", "numeric"]  # a numeric table may have categories too
FileType = Literal[
    "delimited", "lines", "labelled_lines", "json", "xlsx", "parquet", "arff", "libsvm", "npz"
]

DEFAULT_SHARE = 0.15
MARKS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": "."}


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_word(value: Any) -> Any:
    """YAML reads a bare `yes` or `true` as a truth value."""
    return str(value).lower() if isinstance(value, bool) else value


def _not_one(folds: int) -> int:
    if folds == 1:
        raise ValueError("folds are 2 or more, or 0 for one split")
    return folds


Columns = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Folds = Annotated[int, Field(ge=0, le=20), AfterValidator(_not_one)]


class Format(Settings):
    """How a file is written. What is not stated is settled from the file."""

    type: FileType | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(pattern=r'^[^"\r\n]$')] | None = None  # a space: any run
    quoted: bool | None = None  # false if a quotation mark is only text
    skip: NonNegativeInt | None = None  # lines above the table
    header: bool | None = None
    decimal: Literal[".", ",", "both"] | None = None  # the other mark groups thousands

    @field_validator("separator", "decimal", mode="before")
    @classmethod
    def _accept_a_marks_name(cls, mark: Any) -> Any:
        return MARKS.get(str(mark), mark)

    @field_validator("encoding")
    @classmethod
    def _know_the_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"unknown encoding {encoding}. Try utf-8 or cp1250") from None
        return encoding

    def completed(self, **found: Any) -> "Format":
        return self.model_copy(update=found | self.model_dump(exclude_none=True))


class CorpusSettings(Settings):
    """A paper's `corpora` module lists its subclasses of this by name, in `CORPORA`."""

    kind: ClassVar[Kind]
    corpus: str

    @abstractmethod
    def dataset(self) -> "Dataset": ...


class SplitSettings(Settings):
    """How rows that come without splits are given them."""

    validation: Share = DEFAULT_SHARE
    test: Share | None = None
    split_seed: Seed = 0

    @property
    def shares(self) -> dict[str, float]:
        return {"validation": self.validation, "test": self.test or DEFAULT_SHARE}

    @model_validator(mode="after")
    def _leave_rows_to_train_on(self) -> Self:
        if sum(self.shares.values()) >= 1:
            raise ValueError("validation and test are shares, and must add up to less than 1")
        return self


class TableSettings(SplitSettings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    file: str
    test_file: str | None = None
    sheet: str | None = None
    format: Format = Format()
    text: Columns = ()
    numeric: Columns = ()
    categorical: Columns = ()
    missing: Literal["fill", "drop"] | None = None
    label: str
    split: str | None = None
    group: str | None = None  # rows that agree in this column stay on one side
    positive: Annotated[str | None, BeforeValidator(_as_word)] = None
    folds: Folds = 0
    # In place of a validation split: settings are chosen in this many folds of the training rows.
    search_folds: Folds = 0

    @model_validator(mode="after")
    def _give_each_column_one_role(self) -> Self:
        if bool(self.text) == bool(self.numeric or self.categorical):
            raise ValueError("name the input columns under either text or numeric and categorical")
        if len(self.text) > 2:
            raise ValueError("text takes one column, or two for pairs")
        if self.search_folds and self.validation != DEFAULT_SHARE:
            raise ValueError("search_folds takes the place of validation. Give one of them")
        seen = set()
        for column in (*self.inputs, self.label, *filter(None, [self.split])):
            if column in seen or column == self.group == self.label:
                raise ValueError(f"the column {column} is named twice. Give it one role")
            seen.add(column)
        return self

    @property
    def shares(self) -> dict[str, float]:
        return {"test": super().shares["test"]} if self.search_folds else super().shares

    @property
    def files(self) -> list[str]:
        return [self.file, *filter(None, [self.test_file])]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.text or (*self.numeric, *self.categorical)

    @property
    def kind(self) -> Kind:
        return "numeric" if not self.text else "pair" if len(self.text) == 2 else "text"

    @property
    def is_recent(self) -> bool:
        """A block as version 0.1 wrote it keeps the rows and classes that it had."""
        return bool(self.format != Format() or self.categorical or self.folds or self.test_file)

    @property
    def fills(self) -> bool:
        return not self.text and (self.missing == "fill" if self.missing else self.is_recent)


Source = TableSettings | CorpusSettings


def corpora() -> dict[str, type[CorpusSettings]]:
    parts = filter(None, (paper_part(paper, "corpora") for paper in PAPERS))
    return {name: settings for part in parts for name, settings in part.CORPORA.items()}


def _choose_source(block: Any) -> Any:
    """Validate against one kind of block, so that a fault is reported once, under its own key."""
    if isinstance(block, Source):
        return block
    if not isinstance(block, dict) or ("corpus" in block) == ("file" in block):
        raise ValueError(f"give either a corpus ({', '.join(corpora())}) or a file")
    if "file" in block:
        return TableSettings.model_validate(block)
    corpus, known = str(block["corpus"]), corpora()
    if corpus not in known:
        raise ValueError(f"unknown corpus {corpus}. {suggest(corpus, known)}")
    return known[corpus].model_validate(block)


DataSettings = Annotated[
    dict[DataName, Annotated[SerializeAsAny[Source], BeforeValidator(_choose_source)]],
    Field(min_length=1),
]
