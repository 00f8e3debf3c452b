"""Tables as booktabs tables, and figures as floats, for a two-column paper."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from benchbox.core.files import SIGNATURE
from benchbox.experiments.suite_file import Suite
from benchbox.rendering.cells import DASH, Cell, one_line
from benchbox.rendering.stems import stems
from benchbox.rendering.table import Column, Row, Table

HEIGHT, LEADING = 420, 9.5
"""Points: what a float's rows and notes may take of a page, and one of their lines."""
COLUMN, TEXT = 225, 465
"""Points: one column and the whole text of a two-column paper, in the narrowest of the usual classes."""
METHOD = 140
"""Points that are kept for a method's name, if it needs them."""
GAP = 8
"""Points between two columns."""
LETTERS = {
    **dict.fromkeys("ijlf.,:;'!|[] -", 2.9),
    **dict.fromkeys("rst()I", 3.4),
    **dict.fromkeys("0123456789/" + DASH, 4.25),
    **dict.fromkeys("abcdeghknopquvxyz_", 4.5),
    **dict.fromkeys("MW", 8.7),
}
"""About how many points Computer Modern's letters take at \\footnotesize; the others take 7."""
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
    set_apart = "{}".join("".join(map(one, piece)) for piece in re.split(r"(?<=-)(?=-)", words))
    return re.sub(r"(?<!\S)'(?=\w)", "`", set_apart)


def document(title: str, notes: Sequence[str], tables: Sequence[Table]) -> str:
    return "\n\n".join([f"% {SIGNATURE}\n{OPENING}", *floats(title, notes, tables).values(), r"\benchboxend"]) + "\n"


def table_files(title: str, notes: Sequence[str], tables: Sequence[Table]) -> dict[str, str]:
    """Each table alone, to `\\input` where it belongs."""
    return {f"tables/{stem}.tex": f"% {SIGNATURE}\n{text}\n" for stem, text in floats(title, notes, tables).items()}


def figure(stem: str, caption: str) -> str:
    lines = [
        f"% {SIGNATURE}",
        r"\begin{figure}[tbp]",
        rf"\centering\includegraphics[width=\linewidth]{{figures/{stem}.pdf}}",
        rf"\caption{{{escaped(caption)}.}}\label{{fig:{stem}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines) + "\n"


def floats(title: str, notes: Sequence[str], tables: Sequence[Table]) -> dict[str, str]:
    """Each table by its label. A float cannot break across pages, so a long or wide table takes several."""
    titles: list[list[str]] = []
    for table in tables:
        titles.append([titles[-1][0], table.title] if table.minor else [table.title])
    found = {}
    for whole, stem in zip(tables, stems(titles), strict=True):
        noted = whole if whole.minor else replace(whole, notes=[*whole.notes, *notes])
        parts = [(part, rows) for part in fitting(noted) for rows in pages(part)]
        labels = [stem, *(f"{stem}:{number}" for number in range(2, len(parts) + 1))]
        found[stem] = "\n\n".join(
            "\n".join(tabular(title, part, rows, label)) for (part, rows), label in zip(parts, labels, strict=True)
        )
    return found


def tabular(title: str, table: Table, rows: range, label: str) -> Iterator[str]:
    """In one column of the paper if it fits there. Names are wrapped only if the whole width does not hold them."""
    last = rows.stop >= len(table.heads)
    caption = f"{table.title}{', continued' if rows.start else ''}. {table.caption}"
    caption = caption if title == Suite().title else f"{title}: {caption}"
    counted = [any(cell.counts for cell in column.cells) for column in table.columns]
    headers = [
        rf"\multicolumn{{2}}{{c}}{{{escaped(column.header)}}}" if wide else escaped(column.header)
        for column, wide in zip(table.columns, counted, strict=True)
    ]
    numbers = numbers_width(table)
    needed = numbers + method_width(table)
    environment = "table" if needed <= COLUMN else "table*"
    method = "l" if needed <= TEXT else rf"p{{\dimexpr\linewidth-{numbers:.0f}pt}}"
    formats = [method, *(r"r@{\hspace{4pt}}r" if wide else "r" for wide in counted)]
    rank = slice(0 if table.ranked else 1, None)

    def lines(rows: Iterable[Row]) -> Iterator[str]:
        return (" & ".join(line(row, counted, wrap=needed > TEXT)[rank]) + r" \\" for row in rows)

    yield rf"\begin{{{environment}}}[tbp]"
    yield rf"\caption{{{escaped(caption)}}}\label{{tab:{label}}}\smallskip"
    yield rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{GAP // 2}pt}}"
    yield rf"\begin{{tabular}}{{@{{}}{''.join(['r', *formats][rank])}@{{}}}}"
    yield r"\toprule"
    yield " & ".join(["", table.subject, *headers][rank]) + r" \\"
    yield r"\midrule"
    yield from lines(islice(table.rows(), rows.start, rows.stop))
    if last and (published := list(table.published_rows())):
        yield r"\midrule"
        yield r" & \multicolumn{2}{l}{\emph{Published, not ranked}} \\"
        yield from lines(published)
    yield r"\bottomrule"
    yield r"\end{tabular}"
    if last and (remarks := " ".join(map(escaped, table.notes))):
        yield rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize\raggedright {remarks}}}"
    yield rf"\end{{{environment}}}"


def line(row: Row, counted: Sequence[bool], *, wrap: bool) -> list[str]:
    name = escaped(row.method) + "".join(f" ({tag})" for tag in row.tags)
    if row.detail:
        name += rf" {{\scriptsize\itshape {escaped(row.detail)}}}"
    if wrap:
        name = r"\raggedright " + re.sub(r":(?=\S)", r":\\allowbreak{}", name)
    return [escaped(row.rank), name, *map(number, row.cells, counted)]


def number(cell: Cell, counted: bool) -> str:
    text = rf"\textbf{{{signed(cell.text)}}}" if cell.marked else signed(cell.text)
    return rf"{text} & {{\scriptsize {signed(cell.counts)}}}" if counted else text


def signed(text: str) -> str:
    """With the signs of mathematics."""
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped(text).replace("+/-", r"$\pm$"))


def fitting(table: Table) -> Iterator[Table]:
    """The table in as many parts as its columns need. The later ones hold the less important, kept with their like."""
    parts: list[list[str]] = [[]]
    room, used = TEXT - rank_width(table) - min(method_width(table), METHOD), 0.0
    for alike in table.by_priority():
        for column in alike:
            needed = sum(map(column_width, alike)) if column is alike[0] else column_width(column)
            if used + needed > room and parts[-1]:
                parts, used = [*parts, []], 0
            parts[-1].append(column.header)
            used += column_width(column)
    for number, headers in enumerate(parts):
        part = replace(table, columns=[column for column in table.columns if column.header in headers])
        yield replace(part, title=f"{table.title}, further columns", notes=[]) if number else part


def pages(table: Table) -> list[range]:
    """The rows of each float, in equal shares."""
    room, count = max(TEXT - numbers_width(table), GAP), len(table.heads)
    lines = sum(math.ceil(name_width(row) / room) for row in [*table.heads, *table.published_rows()])
    lines += math.ceil(width(" ".join(table.notes)) / TEXT)
    share = math.ceil(count / math.ceil(lines * LEADING / HEIGHT))
    return [range(start, start + share) for start in range(0, count, share)]


def width(text: str) -> float:
    return sum(LETTERS.get(letter, 7 if ord(letter) < 0x180 else 42) for letter in one_line(text))


def rank_width(table: Table) -> float:
    return GAP + max(width(row.rank) for row in table.heads) if table.ranked else 0


def method_width(table: Table) -> float:
    return max(width(table.subject), *map(name_width, [*table.heads, *table.published_rows()]))


def name_width(row: Row) -> float:
    return width(" ".join([row.method, *(f"({tag})" for tag in row.tags), row.detail]))


def numbers_width(table: Table) -> float:
    return rank_width(table) + sum(map(column_width, table.columns))


def column_width(column: Column) -> float:
    """A minus is as wide as a plus, bold is wider by a sixth, and small type is a little narrower."""
    numbers = max(width(cell.text.replace("-", "+")) * (1.17 if cell.marked else 1) for cell in column.cells)
    counts = max(0.95 * width(cell.counts.replace("-", "+")) + GAP / 2 if cell.counts else 0 for cell in column.cells)
    return GAP + max(width(column.header), numbers + counts, *(width(str(one)) for one in column.published if one))
