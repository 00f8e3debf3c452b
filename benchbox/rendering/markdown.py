"""Tables as GitHub's Markdown."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from benchbox.core.files import SIGNATURE
from benchbox.rendering.cells import Cell, one_line
from benchbox.rendering.table import Row, Table


def escaped(text: str) -> str:
    """Also defuses what would open a heading or a list at the start of a line."""
    inline = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", html.escape(one_line(text), quote=False))
    return re.sub(r"^(\d*)([-+.)])(?=[ -]|$)", r"\1\\\2", inline)


def document(title: str, notes: Sequence[str], tables: Sequence[Table]) -> str:
    blocks = [f"# {escaped(title)}", *map(escaped, notes), *(block for table in tables for block in section(table))]
    return "\n\n".join([*blocks, f"{SIGNATURE}."]) + "\n"


def section(table: Table) -> Iterator[str]:
    yield f"{'###' if table.minor else '##'} {escaped(table.title)}"
    yield escaped(table.caption)
    yield "\n".join(
        [
            line(
                ["rank" if table.ranked else "", table.subject, *(escaped(column.header) for column in table.columns)]
            ),
            line(["--:", ":--", *["--:"] * len(table.columns)]),
            *map(entry, table.rows()),
            *([line(["", "*Published, not ranked*", *[""] * len(table.columns)])] if table.published else []),
            *map(entry, table.published_rows()),
        ]
    )
    if table.notes:
        yield "\n".join(f"- {escaped(note)}" for note in table.notes)


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def entry(row: Row) -> str:
    method = escaped(row.method) + "".join(f" ({tag})" for tag in row.tags)
    if row.detail:
        method += f", {escaped(row.detail)}"
    return line([row.rank, method, *map(number, row.cells)])


def number(cell: Cell) -> str:
    text = f"**{cell.text}**" if cell.marked else cell.text
    return f"{text} ({cell.counts})" if cell.counts else text
