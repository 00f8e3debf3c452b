"""Tables and figures in LaTeX, for papers of one or two columns.

A table is a float, which adjustbox shrinks if it would overflow. A table with too many rows for one page is a
longtable. Counts of characters only choose the layout, so they need not be exact.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from benchbox.core.terminal import as_single_line
from benchbox.experiments.suite_file import Suite
from benchbox.rendering.cells import DASH
from benchbox.rendering.identifiers import table_file_stems
from benchbox.rendering.table import UNRANKED_HEADING, Cell, Column, Row, Table
from benchbox.rendering.wording import specs_in_words

MAX_FLOAT_LINES = 64
"""A table whose rows and notes take more lines would have to shrink too much, and becomes a longtable."""
NOTE_CHARACTERS_PER_LINE = 100
MAX_SINGLE_COLUMN_CHARACTERS = 55
"""A wider table spans both columns of a two-column paper."""
MAX_UNWRAPPED_NAME_CHARACTERS = 40
MAX_FLOAT_CELL_CHARACTERS = 105
"""The columns beyond this many characters go into another float, so that the type stays legible."""
MAX_LONGTABLE_CELL_CHARACTERS = 48
"""A longtable cannot be shrunk, so it holds no more than the narrow page of the article class has room for."""

SPECIAL_CHARACTERS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    DASH: DASH,
}
PDFLATEX_CHARACTERS = re.compile("[ -~ßæÆøØłŁ°\N{EM DASH}]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
"""The characters that pdflatex's default fonts can set, in decomposed form."""
PACKAGES_COMMENT = r"% The paper's preamble needs \usepackage{booktabs,adjustbox,longtable}."
OPTIONAL_PREAMBLE = r"""% Compile this file alone, or \input it into a paper.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\benchboxend{}
\else
  \documentclass{article}
  \usepackage[margin=2cm]{geometry}
  \usepackage{booktabs,adjustbox,longtable}
  \def\benchboxend{\end{document}}
  \begin{document}
\fi"""
LEAVE_TWO_COLUMNS = (
    r"\csname if@twocolumn\endcsname\onecolumn\let\benchboxcolumns\twocolumn\else\let\benchboxcolumns\relax\fi"
)
r"""longtable does not work in two-column mode. `\benchboxcolumns` returns to that mode after the table."""


def escape_latex(text: str) -> str:
    """Return text that LaTeX sets literally. A line may break after each colon of a SPEC."""
    normalized = unicodedata.normalize("NFC", as_single_line(text))
    escaped = "".join(map(escape_character, normalized))
    escaped = re.sub(r"-(?=-)", "-{}", escaped).replace(DASH, "--")  # Two hyphens would become a dash.
    escaped = re.sub(r":(?=\S)", r":\\allowbreak{}", escaped)
    return re.sub(r"(?<!\S)'(?=\w)", "`", escaped)


@cache
def escape_character(character: str) -> str:
    """A character that would stop pdflatex is replaced by its code point."""
    if character in SPECIAL_CHARACTERS:
        return SPECIAL_CHARACTERS[character]
    if ord(character) < 0x180 and PDFLATEX_CHARACTERS.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    return f"{{[}}U+{ord(character):04X}{{]}}"


def latex_document(title: str, notes: Sequence[str], tables: Sequence[Table]) -> str:
    r"""Return all the tables in one file, which compiles alone and can also be `\input`."""
    sources = table_sources_by_stem(title, notes, tables).values()
    return "\n\n".join([f"{PACKAGES_COMMENT}\n{OPTIONAL_PREAMBLE}", *sources, r"\benchboxend"]) + "\n"


def latex_table_files(title: str, notes: Sequence[str], tables: Sequence[Table]) -> dict[str, str]:
    r"""Return a file to `\input` for each table, by its path, in the order of the tables."""
    sources = table_sources_by_stem(title, notes, tables)
    return {f"tables/{stem}.tex": f"{PACKAGES_COMMENT}\n{source}\n" for stem, source in sources.items()}


def latex_figure(stem: str, caption: str) -> str:
    """Return a float that includes figures/STEM.pdf."""
    lines = [
        r"\begin{figure}[tbp]",
        rf"\centering\includegraphics[width=\linewidth,height=0.85\textheight,keepaspectratio]{{figures/{stem}.pdf}}",
        rf"\caption{{{escape_latex(specs_in_words(caption))}.}}\label{{fig:{stem}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines) + "\n"


def table_sources_by_stem(title: str, notes: Sequence[str], tables: Sequence[Table]) -> dict[str, str]:
    """The board's `notes` are repeated under each main table, since a paper may include any table alone."""
    caption_prefix = "" if title == Suite().title else f"{title}: "
    sources = {}
    for table, stem in zip(tables, table_file_stems(tables), strict=True):
        if not table.is_detail:
            table = replace(table, notes=[*table.notes, *notes])
        sources[stem] = "\n\n".join(table_environments(table, caption_prefix, stem))
    return sources


def table_environments(table: Table, caption_prefix: str, stem: str) -> Iterator[str]:
    is_long = estimate_line_count(table) > MAX_FLOAT_LINES
    parts = split_columns(table, MAX_LONGTABLE_CELL_CHARACTERS if is_long else MAX_FLOAT_CELL_CHARACTERS)
    if is_long:
        yield LEAVE_TWO_COLUMNS
    for number, part in enumerate(parts, 1):
        caption = escape_latex(f"{caption_prefix}{specs_in_words(part.title)}. {part.caption}")
        label = stem if number == 1 else f"{stem}:{number}"
        caption_command = rf"\caption{{{caption}}}\label{{tab:{label}}}"
        yield "\n".join(longtable_lines(part, caption_command) if is_long else float_lines(part, caption_command))
    if is_long:
        yield r"\benchboxcolumns"


def name_lengths(table: Table) -> list[int]:
    """Count the characters of each row's name, with its tags and detail."""
    return [len(" ".join([row.name, *row.tags, row.detail])) for row in [*table.row_headers, *table.unranked_rows()]]


def estimate_line_count(table: Table) -> float:
    row_lines = sum(math.ceil(length / MAX_UNWRAPPED_NAME_CHARACTERS) for length in name_lengths(table))
    return row_lines + sum(map(len, table.notes)) / NOTE_CHARACTERS_PER_LINE


def split_columns(table: Table, max_characters: int) -> list[Table]:
    """Split a wide table into several. The later ones hold the less important columns."""
    parts: list[list[Column]] = [[]]
    for group in table.column_groups_by_priority():
        group_fits_one_part = total_characters(group) <= max_characters
        for columns in [group] if group_fits_one_part else [[column] for column in group]:
            if parts[-1] and total_characters(parts[-1] + columns) > max_characters:
                parts.append([])
            parts[-1] += columns
    first, *later = (replace(table, columns=[column for column in table.columns if column in part]) for part in parts)
    return [first, *(replace(part, title=f"{table.title}, further columns", notes=[]) for part in later)]


def total_characters(columns: Sequence[Column]) -> int:
    """Count the characters across the columns, with one for the space after each."""
    return sum(column.width_in_characters + 1 for column in columns)


def float_lines(table: Table, caption_command: str) -> Iterator[str]:
    name_characters = max(name_lengths(table))
    name_format = "l" if name_characters <= MAX_UNWRAPPED_NAME_CHARACTERS else "p{19em}"
    characters = min(name_characters, MAX_UNWRAPPED_NAME_CHARACTERS) + total_characters(table.columns)
    environment = "table" if characters <= MAX_SINGLE_COLUMN_CHARACTERS else "table*"
    yield rf"\begin{{{environment}}}[tbp]"
    yield rf"{caption_command}\smallskip"
    yield r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"
    yield r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.64\textheight}"
    yield rf"\begin{{tabular}}{{{column_specification(table, name_format)}}}"
    yield from header_lines(table)
    yield from body_lines(table, wrap_names=name_format != "l")
    yield r"\end{tabular}"
    yield r"\end{adjustbox}"
    if table.notes:
        yield rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize\raggedright {escape_latex(' '.join(table.notes))}}}"
    yield rf"\end{{{environment}}}"


def longtable_lines(table: Table, caption_command: str) -> Iterator[str]:
    other_columns_ems = 0.57 * total_characters(table.columns) + 3
    name_format = rf"p{{\dimexpr\linewidth-{other_columns_ems:.1f}em}}"
    yield r"\begingroup\scriptsize\setlength{\tabcolsep}{3pt}\setlength{\LTcapwidth}{\linewidth}"
    yield rf"\begin{{longtable}}{{{column_specification(table, name_format)}}}"
    yield rf"{caption_command} \\"
    for end_of_header in (r"\endfirsthead", r"\endhead"):
        yield from header_lines(table)
        yield end_of_header
    yield from body_lines(table, wrap_names=True)
    yield r"\end{longtable}"
    if table.notes:
        yield rf"\raggedright {escape_latex(' '.join(table.notes))}\par"
    yield r"\endgroup"


def has_small_print(column: Column) -> bool:
    """Small print takes a LaTeX column of its own, so that the numbers before it line up."""
    return any(cell.small_print for cell in column.cells)


def column_specification(table: Table, name_format: str) -> str:
    formats = ["r", name_format] if table.has_ranks else [name_format]
    for column in table.columns:
        if column.is_prose:
            formats.append("l")
        else:
            formats.append(r"r@{\hspace{4pt}}r" if has_small_print(column) else "r")
    return f"@{{}}{''.join(formats)}@{{}}"


def header_lines(table: Table) -> Iterator[str]:
    headers = []
    for column in table.columns:
        lines = [escape_latex(line) for line in column.header_lines]
        header = lines[0] if len(lines) == 1 else r"\shortstack[r]{" + r"\\".join(lines) + "}"
        headers.append(rf"\multicolumn{{2}}{{c}}{{{header}}}" if has_small_print(column) else header)
    yield r"\toprule"
    yield join_cells(table, "", [table.row_noun, *headers])
    yield r"\midrule"


def body_lines(table: Table, *, wrap_names: bool) -> Iterator[str]:
    for row in table.rows():
        yield format_row(table, row, wrap_name=wrap_names)
    if unranked_rows := table.unranked_rows():
        yield r"\midrule"
        yield join_cells(table, "", [rf"\emph{{{UNRANKED_HEADING}}}"])
    for row in unranked_rows:
        yield format_row(table, row, wrap_name=wrap_names)
    yield r"\bottomrule"


def join_cells(table: Table, rank: str, cell_sources: Sequence[str]) -> str:
    return " & ".join([rank, *cell_sources] if table.has_ranks else cell_sources) + r" \\"


def format_row(table: Table, row: Row, *, wrap_name: bool) -> str:
    name = escape_latex(row.name) + "".join(f" ({tag})" for tag in row.tags)
    if row.detail:
        name += rf" {{\scriptsize\itshape {escape_latex(row.detail)}}}"
    if wrap_name:
        name = rf"\raggedright {name}"
    return join_cells(table, escape_latex(row.rank), [name, *map(format_cell, row.cells, table.columns)])


def format_cell(cell: Cell, column: Column) -> str:
    source = with_math_signs(cell.text)
    if cell.is_best:
        source = rf"\textbf{{{source}}}"
    if has_small_print(column):
        source += rf" & {{\scriptsize {with_math_signs(cell.small_print)}}}"
    return source


def with_math_signs(text: str) -> str:
    """Escape a cell's text, and set its minus and plus-minus signs in math mode."""
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escape_latex(text).replace("+/-", r"$\pm$"))
