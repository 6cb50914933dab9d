"""A table as CSV, Markdown, LaTeX or aligned text. In each, a user's text stays text."""

import csv
import re
import unicodedata
from io import StringIO

from qhead.base.files import csv_cell
from qhead.report.blocks import Cell, Table

# Signed numbers, their intervals and their units: nothing that a spreadsheet could run.
FIGURES = re.compile(r"[+-][\d.,]+( to [+-]?[\d.,]+| points)?")
MARKDOWN_MARKS = re.compile(r"[\\`*_{}\[\]<>|&~$#!@:]")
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
    "-": "{-}",  # two would join into a dash
    "π": r"$\pi$",
}
# Beyond ASCII, what pdfLaTeX can set: accented Latin letters, and our own signs.
TYPESET = re.compile("(?![ĦħĸĿŀŉŦŧſ])[ -~\xa1-\u017f\N{EN DASH}\N{EM DASH}\u2018\u2019“”†‡…€]")
LONG_CELL = 28  # letters, past which a column of words wraps
LINE_LETTERS = 84  # that a page holds in small type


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
    """It needs the packages booktabs, array and longtable, and the T1 encoding."""
    texts = _texts(table)
    header, *rows = (" & ".join(map(latex, row)) + r" \\" for row in texts)
    # Each column gets the share of the line that its cells need, so no table runs off the page.
    needs = [
        min(max(*map(len, cells), *map(len, name.split()), 3), LONG_CELL) + 1
        for name, *cells in zip(*texts, strict=True)
    ]
    whole = max(sum(needs) + 2 * len(needs), LINE_LETTERS)
    columns = "".join(
        rf">{{\ragged{'right' if place in table.words else 'left'}\arraybackslash}}"
        rf"p{{\dimexpr {(need + 2) / whole:.3f}\linewidth - 2\tabcolsep}}"
        for place, need in enumerate(needs)
    )
    size = "small" if whole == LINE_LETTERS else "scriptsize"
    caption = latex(f"{table.title}. {table.caption}")
    lines = [rf"{{\{size}\setlength{{\tabcolsep}}{{3pt}}", rf"\begin{{longtable}}{{{columns}}}"]
    lines += [rf"\caption{{{caption}}}\label{{tab:{label}}} \\", r"\toprule", header]
    lines += [r"\midrule\endfirsthead\toprule", header, r"\midrule\endhead"]
    return "\n".join([*lines, *rows, r"\bottomrule", r"\end{longtable}}", ""])


def to_text(table: Table) -> list[str]:
    """Aligned lines, without the notes."""
    rows = [table.header, *([cell.text for cell in row] for row in table.cells)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if place in table.words else str.rjust for place in range(len(widths))]
    return [
        "  ".join(pad(*cell) for pad, *cell in zip(pads, row, widths, strict=True)).rstrip()
        for row in rows
    ]


def markdown(text: str) -> str:
    return MARKDOWN_MARKS.sub(r"\\\g<0>", " ".join(text.split()))


def latex(text: str) -> str:
    """A character that pdfLaTeX has no glyph for is spelt by its code, as in [U+732B]."""
    return "".join(
        LATEX.get(letter) or (letter if TYPESET.match(letter) else f"{{[}}U+{ord(letter):04X}]")
        for letter in unicodedata.normalize("NFC", " ".join(text.split()))
    )


def _texts(table: Table) -> list[list[str]]:
    def joined(cell: Cell) -> str:
        return f"{cell.text} ({cell.note})" if cell.note else cell.text

    return [list(table.header), *(list(map(joined, row)) for row in table.cells)]
