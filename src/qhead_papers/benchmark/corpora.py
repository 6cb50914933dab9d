"""Seven of the benchmark's tables, from its repository (Xanadu, Apache-2.0)."""

from typing import TYPE_CHECKING, NamedTuple

from qhead.tables.settings import CorpusSettings, Folds, Format, TableSettings

if TYPE_CHECKING:
    from qhead.tables.dataset import Dataset

ADDRESS = (
    "https://raw.githubusercontent.com/XanaduAI/qml-benchmarks"
    "/0bbf84855d4da9099adea6a7522029795664d05b/paper/plots/datasets-for-plots"
)


class Table(NamedTuple):
    folder: str
    features: int
    train_sha256: str
    test_sha256: str


TABLES = {
    "linearly_separable_2d": Table(
        "linearly_separable",
        2,
        "7000a2263bf2c0ade07758203ddb6dd44dc3ec52eb7b0f6c19a75549a07ec6dd",
        "bcb0e4ce1f3bdca0e3302f80b7de8791172c999f359ed5777d307358dd9682c9",
    ),
    "linearly_separable_10d": Table(
        "linearly_separable",
        10,
        "93650eed34ce5212e5594421fc6dd6aa4d268691b8e6002287e0a826f44a7f5a",
        "768319b88ed6d87afa12f9c7baf71d37490677e722551904c2fdbd81b08446e6",
    ),
    "hidden_manifold-6manifold-2d": Table(
        "hidden_manifold_model",
        2,
        "f42670ff54534aab65c60533131a28d12d4a66b55a1aef76471bb4ab0c42e1a5",
        "e4f625b6f0460a4ffc6a98fb6aafede81135032474c8aa3fe90e1845173c7b95",
    ),
    "hidden_manifold-6manifold-10d": Table(
        "hidden_manifold_model",
        10,
        "d46ee92a4c4fc91f727ef3d2380649549ddfd93966e890d2bf3de654d62eb475",
        "f37764c93a8655d0f0346e3ed7f8e5dad11ef0e47d916fdb515813b32caf64e6",
    ),
    "two_curves-5degree-0.1offset-2d": Table(
        "two_curves",
        2,
        "29e651b2878b26a91dc1a0b9053b2160d4a10b82e293bd1228dad8da3e27b084",
        "103a712c62c06dfafd98e75b43414515a0ea97e6205d91e611e2a4a9f583c3c9",
    ),
    "two_curves-5degree-0.1offset-10d": Table(
        "two_curves",
        10,
        "0def4ed1b56361dd5b8771dfce989c8564d0c29baa47dae6129e1ed0845b1071",
        "38eed0c9f294b7816dbb3055f50cf76d1fb57e0cd99f45236c3f86539f2a5268",
    ),
    "two_curves-10d-10degree": Table(
        "two_curves_diff",
        10,
        "98df43bf385a60d04a82ecb42b5a9e7a534b1b63fd57f1c12c3c6b1cfd012e36",
        "8ff3d2e9720da0f5062340adaed99bba41ab86ece37e1ab0b26923dc6ebfacd6",
    ),
}


class BenchmarkTable(CorpusSettings):
    kind = "numeric"
    search_folds: Folds = 0

    def dataset(self) -> "Dataset":
        from qhead.tables.downloads import PinnedFile, fetch
        from qhead.tables.labelled import table_dataset

        table = TABLES[self.corpus]

        def path(split: str, sha256: str) -> str:
            name = f"{self.corpus}_{split}.csv"
            address = f"{ADDRESS}/{table.folder}/{name}"
            return str(fetch(PinnedFile(f"qml-benchmarks/{name}", address, sha256)))

        *inputs, label = (f"column_{place + 1}" for place in range(table.features + 1))
        settings = TableSettings(
            file=path("train", table.train_sha256),
            test_file=path("test", table.test_sha256),
            format=Format(header=False),
            numeric=tuple(inputs),
            label=label,
            search_folds=self.search_folds,
        )
        return table_dataset(settings)


CORPORA = dict.fromkeys(TABLES, BenchmarkTable)
