"""The flags that say how a file is written, which `init` and `predict` share."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from qhead.base.errors import QheadError

if TYPE_CHECKING:
    from qhead.tables.settings import Format

_flag = partial(Option, rich_help_panel="How the file is written")

Type = Annotated[
    str | None,
    _flag("--type", help="delimited, lines, labelled_lines, libsvm, json and so on."),
]
Separator = Annotated[str | None, _flag(help="A character, tab, or space for any run of spaces.")]
Header = Annotated[bool | None, _flag(help="Whether the first row names the columns.")]
Skip = Annotated[int | None, _flag(help="The number of lines above the table.")]
Quoted = Annotated[bool | None, _flag(help="Whether quotation marks enclose fields.")]
Encoding = Annotated[str | None, _flag(help="Such as utf-8, cp1252 or cp1250.")]
Decimal = Annotated[str | None, _flag(help="The decimal mark: point, comma or both.")]
Sheet = Annotated[str | None, _flag(help="The sheet of a workbook.")]


def stated(*flags: Any) -> "Format":
    """From the flags above, in their order, but for the sheet."""
    from pydantic import ValidationError

    from qhead.base.settings import explain
    from qhead.tables.settings import Format

    keys = ("type", "separator", "header", "skip", "quoted", "encoding", "decimal")
    try:
        return Format(**dict(zip(keys, flags, strict=True)))
    except ValidationError as error:
        raise QheadError(explain(error, "A flag is wrong")) from None
