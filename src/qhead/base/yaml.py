"""YAML 1.2, as DVC reads and writes it: `NO`, `on` and `12:30` are text, and `1e-05` a number."""

from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.representer import SafeRepresenter

from qhead.base.errors import QheadError

IN_BRACKETS = "\nDVC cannot read module:name inside brackets or braces. Give it a line of its own."


def read_yaml(path: Path) -> Any:
    try:
        return YAML(typ="safe").load(path)
    except (YAMLError, ValueError) as error:  # a date such as 2025-13-01 is a ValueError
        remedy = IN_BRACKETS * ("unexpected ':'" in str(error))
        raise QheadError(f"{path} is not valid YAML: {error}{remedy}") from None


def dump_yaml(value: Any) -> str:
    """A mapping or a list, with its keys in their order.

    Never in brackets: `-S` would rewrite `['12:30']` as `[12:30]`, which DVC then cannot read.
    """
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.Representer = _WithoutAliases
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style = False
    yaml.width = 1_000_000
    yaml.dump(value, text)
    return text.getvalue()


class _WithoutAliases(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        """`-S` on a value that an alias shares would change both."""
        return True
