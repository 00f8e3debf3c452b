"""Sheets as GitHub's Markdown."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from benchbox.leaderboard.notes import MARK
from benchbox.leaderboard.render.layout import Cell, Row, Sheet, one_line


def escaped(text: str) -> str:
    """Also defuses what would open a heading or a list at the start of a line."""
    inline = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", html.escape(one_line(text), quote=False))
    return re.sub(r"^(\d*)([-+.)])(?=[ -]|$)", r"\1\\\2", inline)


def document(title: str, notes: Sequence[str], sheets: Sequence[Sheet]) -> str:
    blocks = [f"# {escaped(title)}", *map(escaped, notes), *(block for sheet in sheets for block in section(sheet))]
    return "\n\n".join(blocks) + "\n"


def section(sheet: Sheet) -> Iterator[str]:
    yield f"{'###' if sheet.minor else '##'} {escaped(sheet.title)}"
    yield escaped(sheet.caption)
    yield "\n".join(
        [
            line(["rank", "method", *(escaped(column.header) for column in sheet.columns)]),
            line(["--:", ":--", *["--:"] * len(sheet.columns)]),
            *map(entry, sheet.rows()),
            *[line(["", "*Published, not ranked*", *[""] * len(sheet.columns)])] * bool(sheet.published),
            *map(entry, sheet.published_rows()),
        ]
    )
    if sheet.notes:
        yield "\n".join(f"- {escaped(note)}" for note in sheet.notes)


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def entry(row: Row) -> str:
    method = escaped(row.method) + "".join(f" ({tag})" for tag in row.tags)
    return line([row.rank, method + f", {escaped(row.detail)}" * bool(row.detail), *map(number, row.cells)])


def number(cell: Cell) -> str:
    return (f"**{cell.text}**\\{MARK}" if cell.marked else cell.text) + f" ({cell.counts})" * bool(cell.counts)
