"""The `features` block of params.yaml."""

from pydantic import Field, PositiveInt

from qhead.base.settings import Settings


class PcaSettings(Settings):
    components: PositiveInt | None = 40  # None keeps the vectors as they are


class PlusSettings(Settings):
    components: PositiveInt = 48
    # Word-swapped negatives to add, as a share of the training rows.
    swapped: float = Field(0, ge=0, le=1)


class FeatureSettings(Settings):
    pca: PcaSettings = PcaSettings()
    plus: PlusSettings | None = None

    def sets(self, kind: str) -> list[str]:
        """The feature sets that are made for a data set of this kind."""
        if kind != "pair":
            return ["pca", "columns"] if kind == "numeric" else ["pca"]
        return ["pca", "cosine", *(["plus"] if self.plus else [])]
