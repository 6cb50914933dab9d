"""A new study's params.yaml. `compare` starts from the same text, and so gives the same numbers."""

from pathlib import Path
from typing import Any

from jinja2 import Environment

from qhead.base.yaml import dump_yaml
from qhead.features.encoder_settings import EncoderSettings

TEMPLATE = Path(__file__).with_name("params.yaml.j2")
MOST_QUBITS = 8  # for a table, which otherwise gets one for each column


def default_params(kind: str, columns: int, **blocks: Any) -> str:
    """For data of this kind: numeric, text or pair. `blocks` replace the template's own."""
    templates = Environment(keep_trailing_newline=True)
    templates.filters["block"] = lambda value: dump_yaml(value).rstrip()
    defaults = {
        "study": {},
        "data": {},
        "seeds": "0-4",
        "encoder": {"name": EncoderSettings().name},
    }
    return templates.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        defaults | blocks,
        is_table=kind == "numeric",
        is_pairs=kind == "pair",
        qubits=min(max(columns, 2), MOST_QUBITS) if kind == "numeric" else 10,
    )
