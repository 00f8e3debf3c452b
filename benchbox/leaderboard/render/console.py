"""Tables in the terminal, with as many columns as its width allows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.cells import cell_len
from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from benchbox.leaderboard.render.cells import DASH, Cell, one_line
from benchbox.leaderboard.render.table import Column, Row, Table

METHOD = 24
"""The room that is kept for a method's name and tags, if they need it."""


def document(notes: Sequence[str], tables: Sequence[Table], width: int) -> list[RenderableType]:
    parts = [list(section(table, width)) for table in tables if table.in_terminal]
    parts += [[Text(one_line(note), "yellow")] for note in notes]
    return [line for part in parts for line in (Text(), *part)][1:]


def section(table: Table, width: int) -> Iterator[RenderableType]:
    yield Text(one_line(table.title), "bold")
    if not table.minor:
        yield Text(one_line(table.caption), "dim")
    room = width - 2 - len(str(len(table.heads))) - min(max(cell_len(name(row).plain) for row in table.heads), METHOD)
    kept = []
    for column in sorted(table.columns, key=lambda column: column.priority):
        if width_of(column) <= room or not column.priority:
            kept.append(column.header)
            room -= width_of(column)
    yield from tabular(replace(table, columns=[column for column in table.columns if column.header in kept]), width)
    yield from (Text(one_line(note), "yellow") for note in table.notes)


def tabular(table: Table, width: int) -> Iterator[RenderableType]:
    """What does not fit the method's column gets a line of its own, which a rich table could not give it."""
    widths, indent = list(map(width_of, table.columns)), 2 + len(str(len(table.heads)))
    longest = max(cell_len(name(row).plain + row.detail) + 2 for row in [*table.rows(), *table.published_rows()])
    room = max(min(width - indent - sum(widths), max(longest, 8)), 0)

    def line(rank: str, method: Text, cells: Sequence[Text]) -> Text:
        made = Text.assemble(f"{rank:>{indent - 1}} ", method, " " * (room - method.cell_len))
        for cell, own in zip(cells, widths, strict=True):
            made += Text(" " * (own - cell.cell_len)) + cell
        made.rstrip()
        return made

    def lines(row: Row) -> Iterator[RenderableType]:
        cells, rank = list(map(number, row.cells, table.columns)), row.rank.replace(DASH, "-")
        method, detail = name(row), Text(one_line(row.detail), "dim")
        whole = Text("  ").join([method, detail]) if detail else method
        if whole.cell_len <= room:
            yield line(rank, whole, cells)
        elif method.cell_len <= room:
            yield line(rank, method, cells)
            yield Padding(detail, (0, 0, 0, indent + 2), expand=False)
        else:
            yield Text(f"{rank:>{indent - 1}} ") + whole
            yield line("", Text(), cells)

    yield line(
        "#" if table.ranked else "",
        Text(table.subject[:room], "bold"),
        [Text(header(c), "bold") for c in table.columns],
    )
    yield (rule := Text("-" * min(indent + room + sum(widths), width), "dim"))
    for row in table.rows():
        yield from lines(row)
    if table.published:
        yield Text("Published, not ranked", "italic")
    for row in table.published_rows():
        yield from lines(row)
    yield rule


def name(row: Row) -> Text:
    return Text.assemble(one_line(row.method), *((f" ({tag})", "yellow") for tag in row.tags))


def header(column: Column) -> str:
    return one_line(column.header).removesuffix(" interval").replace("won-tied-lost", "w-t-l")


def width_of(column: Column) -> int:
    texts = [header(column), *(number(cell, column).plain for cell in column.cells)]
    return 2 + max(map(cell_len, [*texts, *(number(Cell(str(one)), column).plain for one in column.published if one)]))


def number(cell: Cell, column: Column) -> Text:
    """Room is kept for the counts that others in the column have."""
    counts = max(len(other.counts) for other in column.cells)
    text = Text(cell.text.replace(DASH, "-"), "bold" if cell.marked else "")
    return Text.assemble(text, (cell.counts.rjust(counts + 1) if counts else "", "dim"))
