"""The corpora of single texts. Checking their settings imports nothing heavy."""

from typing import TYPE_CHECKING, Literal, get_args

from pydantic import Field

from qhead.tables.settings import CorpusSettings, SplitSettings

if TYPE_CHECKING:
    from qhead.tables.dataset import Dataset

TextCorpus = Literal["imdb", "spam", "sst2", "yelp", "twitter"]


class TextCorpusSettings(SplitSettings, CorpusSettings):
    kind = "text"
    corpus: TextCorpus
    rows: int | None = Field(None, ge=20)  # by default as many as the paper used

    def dataset(self) -> "Dataset":
        from qhead_papers.classification.corpora.rows import text_corpus

        return text_corpus(self)


class YelpSettings(TextCorpusSettings):
    three_stars: Literal["negative", "positive", "dropped"] = "negative"


CORPORA = dict.fromkeys(get_args(TextCorpus), TextCorpusSettings) | {"yelp": YelpSettings}
