"""Tables as booktabs tables, in one file that compiles alone and can be `\\input` into a paper."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

from benchbox.core.files import SIGNATURE
from benchbox.leaderboard.notes import MARK
from benchbox.leaderboard.render.layout import DASH, Cell, Row, Table, one_line

ROWS = 25
LINE = 118
"""About how many small characters fit across a two-column paper."""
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
        for table in tables
        for start in range(0, len(table.entries), ROWS)
    ]
    return "\n\n".join([f"% {SIGNATURE}\n{OPENING}", *floats, r"\benchboxend"]) + "\n"


def tabular(title: str, table: Table, notes: Sequence[str], start: int) -> Iterator[str]:
    """A float cannot break across pages, so a long table takes several."""
    last = start + ROWS >= len(table.entries)
    caption = f"{title}: {table.title}{', continued' * bool(start)}. {table.caption}"
    counted = [any(cell.counts for cell in column.cells) for column in table.columns]
    headers = [
        rf"\multicolumn{{2}}{{c}}{{{escaped(column.header)}}}" if wide else escaped(column.header)
        for column, wide in zip(table.columns, counted, strict=True)
    ]
    formats = "".join(r"r@{\hspace{0.8em}}r" if wide else "r" for wide in counted)
    lengths = [max(len(column.header), *(len(c.text + c.counts) + 1 for c in column.cells)) for column in table.columns]
    room = max(0.16, 0.94 - (sum(lengths) + 2 * len(lengths)) / LINE)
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
    detail = rf" {{\scriptsize\itshape {escaped(row.detail)}}}" * bool(row.detail)
    name = re.sub(r"=[^: ]*:", r"\g<0>\\allowbreak{}", method + detail)  # A long SPEC would run into the numbers.
    return " & ".join([escaped(row.rank), rf"\raggedright {name}", *map(number, row.cells, counted)]) + r" \\"


def number(cell: Cell, counted: bool) -> str:
    text = rf"\textbf{{{cell.text}}}\rlap{{{MARK}}}" if cell.marked else escaped(cell.text)
    return text + rf" & {{\scriptsize {cell.counts}}}" * counted
