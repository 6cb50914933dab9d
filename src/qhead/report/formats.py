"""A table as CSV, Markdown, LaTeX or aligned text. In each, a user's text stays text."""

import csv
import re
import unicodedata
from collections.abc import Sequence
from io import StringIO
from math import ceil

from qhead.base.files import csv_cell
from qhead.report.blocks import Cell, Table

# Signed numbers, their intervals and their units: nothing that a spreadsheet could run.
FIGURES = re.compile(r"[+-][\d.,]+( to [+-]?[\d.,]+| points)?")
# An underscore inside a word is no mark.
MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|&~$#@]|:(?=//)|(?<![^\W_])_|_(?![^\W_])")
LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    # After the end of a row, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    "π": r"$\pi$",
}
# Beyond ASCII, pdfLaTeX can set most accented Latin letters, and the signs that we use.
NO_GLYPH = re.compile("[^ -~\xa1-\u017f\u2013\u2014\u2018\u2019“”†‡…€π]|[ĦħĸĿŀŉŦŧ\u017f]")
# What a page holds: letters on a line in each size of type, and lines.
LINE_LETTERS = {"small": 92, "scriptsize": 112}
PAGE_LINES = 45


def to_csv(table: Table) -> str:
    """A cell's note gets a column of its own, so that a number stays a number."""
    columns: list[list[str]] = []
    for place, name in enumerate(table.header):
        cells = [row[place] for row in table.cells]
        columns.append([name, *(cell.text for cell in cells)])
        if any(cell.note for cell in cells):
            columns.append([f"{name}: note", *(cell.note for cell in cells)])
    file = StringIO()
    csv.writer(file, lineterminator="\n").writerows(
        [text if FIGURES.fullmatch(text) else csv_cell(text) for text in row]
        for row in zip(*columns, strict=True)
    )
    return file.getvalue()


def to_markdown(table: Table) -> str:
    header, *rows = ([markdown(text) for text in row] for row in _texts(table))
    rule = [":--" if place in table.words else "--:" for place in range(len(header))]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    caption = f"**{markdown(table.title)}.** {markdown(table.caption)}".rstrip()
    return "\n".join([caption, "", *lines, ""])


def to_latex(table: Table, label: str) -> str:
    """It needs the packages array, booktabs and longtable, and the T1 encoding."""
    texts = [list(map(_settable, row)) for row in _texts(table)]
    columns = list(zip(*texts, strict=True))
    size, letters = _column_letters(columns)
    widths = [max(map(_breadth, column)) for column in columns]
    sides = ["l" if place in table.words else "r" for place in range(len(columns))]
    for place, own in enumerate(letters):
        if own < widths[place]:
            ragged = "right" if place in table.words else "left"
            width = rf"{own / LINE_LETTERS[size]:.3f}\linewidth"
            sides[place] = rf">{{\ragged{ragged}\arraybackslash}}p{{{width}}}"

    header, *rows = (" & ".join(map(_breakable, row, letters)) + r" \\" for row in texts)
    caption = rf"\caption{{{latex(f'{table.title}. {table.caption}')}}}\label{{tab:{label}}}"
    style, shape = rf"\{size}\setlength{{\tabcolsep}}{{3pt}}", "".join(sides)
    head, body = [r"\toprule", header, r"\midrule"], [*rows, r"\bottomrule"]
    height = sum(
        max(ceil(len(text) / own) for text, own in zip(row, letters, strict=True)) for row in texts
    )
    if height > PAGE_LINES:
        lines = [rf"{{{style}\begin{{longtable}}{{{shape}}}", rf"{caption} \\", *head]
        lines += [r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}}"]
    else:
        lines = [rf"\begin{{table*}}[htbp]\centering{style}", caption + r"\smallskip"]
        lines += [rf"\begin{{tabular}}{{{shape}}}", *head, *body, r"\end{tabular}\end{table*}"]
    return "\n".join([*lines, ""])


def to_text(table: Table) -> list[str]:
    """Aligned lines, without the notes."""
    rows = [table.header, *([cell.text for cell in row] for row in table.cells)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if place in table.words else str.rjust for place in range(len(widths))]
    return [
        "  ".join(
            pad(text, width) for pad, text, width in zip(pads, row, widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def markdown(text: str) -> str:
    return MARKDOWN_MARKS.sub(r"\\\g<0>", " ".join(text.split()))


def latex(text: str) -> str:
    escaped = "".join(LATEX.get(letter, letter) for letter in _settable(text))
    escaped = re.sub(r"(?<![^ (])-(?=\d)", "$-$", escaped)
    return re.sub("-(?=-)", "-{}", escaped)  # two hyphens would join into a dash


def _settable(text: str) -> str:
    """A character that pdfLaTeX has no glyph for is spelt by its code, as in [U+732B]."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return NO_GLYPH.sub(lambda letter: f"[U+{ord(letter[0]):04X}]", text)


def _column_letters(columns: Sequence[Sequence[str]]) -> tuple[str, list[int]]:
    """The size of type, and each column's letters on a line. Headings wrap first, then cells."""
    whole = [max(map(_breadth, column)) for column in columns]
    cells = [max(map(_breadth, [*name.split(), *cells, "  "])) for name, *cells in columns]
    choices = [("small", whole), ("small", cells)]
    for most in range(max(cells), 1, -1):
        size = "small" if most > 30 else "scriptsize"
        choices.append((size, [min(own, most) for own in cells]))
    fitting = (own for own in choices if sum(own[1]) + 1.5 * len(columns) <= LINE_LETTERS[own[0]])
    return next(fitting, choices[-1])


def _breadth(text: str) -> int:
    """In letters. A capital is broader than one."""
    return ceil(len(text) + sum(letter.isupper() or letter in "mw+±%<>=#&@" for letter in text) / 2)


def _breakable(text: str, letters: int) -> str:
    """A word that is too long for its column may break."""
    return " ".join(
        r"\allowbreak{}".join(map(latex, word)) if _breadth(word) > letters else latex(word)
        for word in text.split()
    )


def _texts(table: Table) -> list[list[str]]:
    def joined(cell: Cell) -> str:
        return f"{cell.text} ({cell.note})" if cell.note else cell.text

    return [list(table.header), *(list(map(joined, row)) for row in table.cells)]
