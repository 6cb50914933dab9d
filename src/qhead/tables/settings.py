"""The `data` block of params.yaml: each data set is a published corpus or a user's table."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from qhead.base.errors import suggest
from qhead.base.settings import Name, Settings

Seed = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(gt=0, lt=1)]
TextCorpus = Literal["imdb", "spam", "sst2", "yelp", "twitter"]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_word(value: Any) -> Any:
    """YAML reads a bare `yes` or `true` as a truth value."""
    return str(value).lower() if isinstance(value, bool) else value


Columns = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class MrpcSettings(Settings):
    corpus: Literal["mrpc"] = "mrpc"

    @property
    def kind(self) -> Literal["pair"]:
        return "pair"


class QqpSettings(Settings):
    """Sizes are in pairs."""

    corpus: Literal["qqp"] = "qqp"
    train: int = Field(8000, ge=10)
    validation: int = Field(1000, ge=10)
    test: int = Field(1000, ge=10)
    large: int = Field(0, ge=0)  # the further test set `qqp_large`
    balanced: bool = False  # half positive, instead of the corpus's own 37%
    paws: bool = False  # the further test sets `paws` and `paws_test`
    split_seed: Seed = 0

    @property
    def kind(self) -> Literal["pair"]:
        return "pair"


class SplitSettings(Settings):
    """How rows that come without splits are given them."""

    validation: Share = 0.15
    test: Share = 0.15
    split_seed: Seed = 0

    @model_validator(mode="after")
    def _leave_rows_to_train_on(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test are shares, and must add up to less than 1")
        return self


class TextCorpusSettings(SplitSettings):
    corpus: TextCorpus
    rows: int | None = Field(None, ge=20)  # by default as many as the paper used

    @property
    def kind(self) -> Literal["text"]:
        return "text"


class TableSettings(SplitSettings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    file: str
    sheet: str | None = None
    text: Columns = ()
    numeric: Columns = ()
    label: str
    split: str | None = None
    group: str | None = None  # rows that agree in this column stay on one side
    positive: Annotated[str | None, BeforeValidator(_as_word)] = None

    @model_validator(mode="after")
    def _give_each_column_one_role(self) -> Self:
        if bool(self.text) == bool(self.numeric):
            raise ValueError("name the input columns under either text or numeric")
        if len(self.text) > 2:
            raise ValueError("text takes one column, or two for pairs")
        roles = [*self.inputs, self.label, *filter(None, [self.split])]
        for column in roles:
            if roles.count(column) > 1 or column == self.group == self.label:
                raise ValueError(f"the column {column} is named twice. Give it one role")
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.text or self.numeric

    @property
    def kind(self) -> Literal["pair", "text", "numeric"]:
        return "numeric" if self.numeric else "pair" if len(self.text) == 2 else "text"


Source = MrpcSettings | QqpSettings | TextCorpusSettings | TableSettings

CORPORA: dict[str, type[Source]] = {
    "mrpc": MrpcSettings,
    "qqp": QqpSettings,
    **dict.fromkeys(get_args(TextCorpus), TextCorpusSettings),
}


def _choose_source(block: Any) -> Any:
    """Validate against one kind of block, so that a fault is reported once, under its own key."""
    if isinstance(block, Source):
        return block
    if not isinstance(block, dict) or ("corpus" in block) == ("file" in block):
        raise ValueError(f"give either a corpus ({', '.join(CORPORA)}) or a file")
    if "file" in block:
        return TableSettings.model_validate(block)
    corpus = str(block["corpus"])
    if corpus not in CORPORA:
        raise ValueError(f"unknown corpus {corpus}. {suggest(corpus, CORPORA)}")
    return CORPORA[corpus].model_validate(block)


DataSettings = Annotated[
    dict[Name, Annotated[Source, BeforeValidator(_choose_source)]], Field(min_length=1)
]
