"""Tables in GitHub's Markdown."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from benchbox.core.terminal import as_single_line
from benchbox.rendering.table import UNRANKED_HEADING, Cell, Row, Table


def escape_markdown(text: str) -> str:
    """Escape inline markup, and whatever would open a heading or a list at the start of a line."""
    inline_escaped = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", html.escape(as_single_line(text), quote=False))
    return re.sub(r"^(\d*)([-+.)])(?=[ -]|$)", r"\1\\\2", inline_escaped)


def markdown_document(title: str, notes: Sequence[str], tables: Sequence[Table]) -> str:
    blocks = [f"# {escape_markdown(title)}", *map(escape_markdown, notes)]
    for table in tables:
        blocks += table_blocks(table)
    return "\n\n".join(blocks) + "\n"


def table_blocks(table: Table) -> Iterator[str]:
    """Yield a table's heading, caption, grid and notes."""
    yield f"{'###' if table.is_detail else '##'} {escape_markdown(table.title)}"
    yield escape_markdown(table.caption)
    headers = [escape_markdown(column.header) for column in table.columns]
    lines = [
        join_cells(["rank" if table.has_ranks else "", table.row_noun, *headers]),
        join_cells(["--:", ":--", *(":--" if column.is_prose else "--:" for column in table.columns)]),
        *map(format_row, table.rows()),
    ]
    if unranked_rows := table.unranked_rows():
        lines.append(join_cells(["", f"*{UNRANKED_HEADING}*", *[""] * len(headers)]))
        lines += map(format_row, unranked_rows)
    yield "\n".join(lines)
    if table.notes:
        yield "\n".join(f"- {escape_markdown(note)}" for note in table.notes)


def join_cells(cell_texts: Iterable[str]) -> str:
    return f"| {' | '.join(cell_texts)} |"


def format_row(row: Row) -> str:
    name = escape_markdown(row.name) + "".join(f" ({tag})" for tag in row.tags)
    if row.detail:
        name += f", {escape_markdown(row.detail)}"
    return join_cells([row.rank, name, *map(format_cell, row.cells)])


def format_cell(cell: Cell) -> str:
    text = escape_markdown(cell.text)
    if cell.is_best:
        text = f"**{text}**"
    if cell.small_print:
        text += f" ({escape_markdown(cell.small_print)})"
    return text
