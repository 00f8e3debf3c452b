"""Tables as booktabs tables, in one file that compiles alone and can be `\\input` into a paper."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from benchbox.core.files import SIGNATURE
from benchbox.leaderboard.render.cells import DASH, Cell, one_line
from benchbox.leaderboard.render.table import Column, Row, Table

ROWS = 25
LINE = 118
"""About how many small characters fit across a two-column paper."""
METHOD = 28
"""How many of those are kept for a method's name."""
SPECIAL = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    DASH: "--",
}
TYPESET = re.compile("[ -~ßæÆøØłŁ°\N{EM DASH}]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
"""What pdflatex's default fonts can set, in decomposed form."""
OPENING = r"""% Compile this file alone, or \input it into a paper that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\benchboxend{}
\else
  \documentclass{article}
  \usepackage[margin=2cm]{geometry}
  \usepackage{booktabs}
  \def\benchboxend{\end{document}}
  \begin{document}
\fi"""


def escaped(text: str) -> str:
    """A character that pdflatex would stop at is given by its code point."""

    def one(character: str) -> str:
        if character in SPECIAL:
            return SPECIAL[character]
        decomposed = unicodedata.normalize("NFD", character)
        known = TYPESET.fullmatch(decomposed) and ord(character) < 0x180
        return character if known else f"{{[}}U+{ord(character):04X}{{]}}"

    words = unicodedata.normalize("NFC", one_line(text))
    return "{}".join("".join(map(one, piece)) for piece in re.split(r"(?<=-)(?=-)", words))


def document(title: str, notes: Sequence[str], tables: Sequence[Table]) -> str:
    floats = [
        "\n".join(tabular(title, table, [] if table.minor else notes, start))
        for whole in tables
        for table in fitting(whole)
        for start in range(0, len(table.heads), ROWS)
    ]
    return "\n\n".join([f"% {SIGNATURE}\n{OPENING}", *floats, r"\benchboxend"]) + "\n"


def tabular(title: str, table: Table, notes: Sequence[str], start: int) -> Iterator[str]:
    """A float cannot break across pages, so a long table takes several."""
    last = start + ROWS >= len(table.heads)
    caption = f"{title}: {table.title}{', continued' if start else ''}. {table.caption}"
    counted = [any(cell.counts for cell in column.cells) for column in table.columns]
    headers = [
        rf"\multicolumn{{2}}{{c}}{{{escaped(column.header)}}}" if wide else escaped(column.header)
        for column, wide in zip(table.columns, counted, strict=True)
    ]
    formats = "".join(r"r@{\hspace{0.8em}}r" if wide else "r" for wide in counted)
    room = max(0.16, 0.94 - sum(map(length, table.columns)) / LINE)
    method = "l" if table.minor else rf"p{{{room:.2f}\linewidth}}"
    yield r"\begin{table*}[htbp]"
    yield r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"
    yield rf"\caption{{{escaped(caption)}}}\smallskip"
    yield rf"\begin{{tabular}}{{@{{}}r{method}{formats}@{{}}}}"
    yield r"\toprule"
    yield " & ".join(["", "method", *headers]) + r" \\"
    yield r"\midrule"
    yield from (line(row, counted) for row in islice(table.rows(), start, start + ROWS))
    if last and table.published:
        yield r"\midrule"
        yield r" & \emph{Published, not ranked} \\"
        yield from (line(row, counted) for row in table.published_rows())
    yield r"\bottomrule"
    yield r"\end{tabular}"
    if last and (remarks := " ".join(map(escaped, [*table.notes, *notes]))):
        yield rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {remarks}}}"
    yield r"\end{table*}"


def line(row: Row, counted: Sequence[bool]) -> str:
    method = escaped(row.method) + "".join(f" ({tag})" for tag in row.tags)
    detail = rf" {{\scriptsize\itshape {escaped(row.detail)}}}" if row.detail else ""
    name = re.sub(r"=[^: ]*:", r"\g<0>\\allowbreak{}", method + detail)  # A long SPEC would run into the numbers.
    return " & ".join([escaped(row.rank), rf"\raggedright {name}", *map(number, row.cells, counted)]) + r" \\"


def number(cell: Cell, counted: bool) -> str:
    text = rf"\textbf{{{signed(cell.text)}}}" if cell.marked else signed(cell.text)
    return rf"{text} & {{\scriptsize {signed(cell.counts)}}}" if counted else text


def signed(text: str) -> str:
    """With the signs of mathematics."""
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped(text).replace("+/-", r"$\pm$"))


def fitting(table: Table) -> Iterator[Table]:
    """The table in as many parts as its columns need. The later ones hold the less important."""
    parts: list[list[str]] = [[]]
    used = 0
    for column in sorted(table.columns, key=lambda column: column.priority):
        if used + length(column) > LINE - METHOD and parts[-1]:
            parts, used = [*parts, []], 0
        parts[-1].append(column.header)
        used += length(column)
    for number, headers in enumerate(parts):
        part = replace(table, columns=[column for column in table.columns if column.header in headers])
        yield replace(part, title=f"{table.title}, further columns", notes=[], published=[]) if number else part


def length(column: Column) -> int:
    numbers, counts = (max(len(getattr(cell, part)) for cell in column.cells) for part in ("text", "counts"))
    return 3 + max(len(column.header), numbers + counts + 2)
