"""Where the published corpora come from. Their licences do not allow a copy here."""

from qhead.tables.downloads import PinnedFile

_FAIR = "https://dl.fbaipublicfiles.com"
_GITHUB = "https://raw.githubusercontent.com"
_PAWS = f"{_GITHUB}/mizt07/paraphrase-generation/cafd8a31128a70bfcafff4cec6135ab5d4517c30/data/paws"

MRPC_TRAIN = PinnedFile(
    "mrpc/msr_paraphrase_train.txt",
    f"{_FAIR}/senteval/senteval_data/msr_paraphrase_train.txt",
    "60a9b09084528f0673eedee2b69cb941920f0b8cd0eeccefc464a98768457f89",
)
MRPC_TEST = PinnedFile(
    "mrpc/msr_paraphrase_test.txt",
    f"{_FAIR}/senteval/senteval_data/msr_paraphrase_test.txt",
    "a04e271090879aaba6423d65b94950c089298587d9c084bf9cd7439bd785f784",
)
MRPC_DEV_IDS = PinnedFile(
    "mrpc/dev_ids.tsv",
    f"{_FAIR}/glue/data/mrpc_dev_ids.tsv",
    "971d7767d81b997fd9060ade0ec23c4fc31cbb226a55d1bd4a1bac474eb81dc7",
)
QQP = PinnedFile(
    "qqp/similiar_qqp_full.json.gz",
    f"{_GITHUB}/zilliztech/GPTCache/c59fb3a6152a4458b2a070ca183b61c4b614095f"
    "/examples/benchmark/similiar_qqp_full.json.gz",
    "1fcd814990dd8ebbc1cdacd41fca11e56739e2e4d72e4ac119334084ed7e2b58",
)
PAWS_DEV = PinnedFile(
    "paws/dev.tsv",
    f"{_PAWS}/dev.tsv",
    "ea2ac6cfbd1eec4788504576a710856d713e9fa244f108f49755453a40acebdb",
)
PAWS_TEST = PinnedFile(
    "paws/test.tsv",
    f"{_PAWS}/test.tsv",
    "da26f2c41c2bca65438360c4f4ad4b752bdf298faee41d746df6ed5a277f5eb8",
)
