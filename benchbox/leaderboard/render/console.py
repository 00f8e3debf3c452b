"""Tables in the terminal, within 80 columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from benchbox.leaderboard.notes import MARK
from benchbox.leaderboard.render.layout import DASH, Cell, Column, Row, Table, one_line

WIDTH = 80


def document(notes: Sequence[str], tables: Sequence[Table]) -> RenderableType:
    parts = [list(section(table)) for table in tables]
    parts += [[Text(one_line(note), "yellow")] for note in notes]
    return Group(*[line for part in parts for line in (Text(), *part)][1:])


def section(table: Table) -> Iterator[RenderableType]:
    yield Text(one_line(table.title), "bold")
    if not table.minor:
        yield Text(one_line(table.caption), "dim")
    yield from tabular(replace(table, columns=[column for column in table.columns if column.essential]))
    yield from (Text(one_line(note), "yellow") for note in table.notes)


def tabular(table: Table) -> Iterator[RenderableType]:
    """What does not fit the method's column gets a line of its own, which a rich table could not give it."""
    ranked, published = list(table.rows()), list(table.published_rows())
    numbers = [list(map(number, row.cells, table.columns)) for row in ranked + published]
    headers = [Text(one_line(column.header).removesuffix(" interval"), "bold") for column in table.columns]
    widths = [2 + max(cell.cell_len for cell in column) for column in zip(headers, *numbers, strict=True)]
    indent = 2 + len(str(len(ranked)))
    room = WIDTH - indent - sum(widths)

    def line(rank: str, method: Text, cells: Sequence[Text]) -> Text | None:
        """None if the method would run into the numbers."""
        right = Text().join(Text(" " * (w - cell.cell_len)) + cell for cell, w in zip(cells, widths, strict=True))
        blank = len(right) - len(right.plain.lstrip())
        gap = room + blank - method.cell_len
        if gap < 2 and method:
            return None
        made = Text.assemble(f"{rank:>{indent - 1}} ", method, " " * max(gap, 0), right[blank:])
        made.rstrip()
        return made

    def lines(row: Row, cells: Sequence[Text]) -> Iterator[RenderableType]:
        tags, rank = Text(" ".join(f"({tag})" for tag in row.tags), "yellow"), row.rank.replace(DASH, "-")
        words = [Text(one_line(row.method)), *filter(None, [tags, Text(one_line(row.detail), "dim")])]
        if not line(rank, words[0], cells):
            yield Text(f"{rank:>{indent - 1}} ") + Text("  ").join(words)
            words, rank = [], ""
        for fitting in range(len(words), -1, -1):
            if first := line(rank, Text("  ").join(words[:fitting]), cells):
                yield first
                break
        if words[fitting:]:
            yield Padding(Text("  ").join(words[fitting:]), (0, 0, 0, indent + 2), expand=False)

    yield line("#", Text("method", "bold"), headers) or line("#", Text(), headers) or ""
    yield (rule := Text("-" * WIDTH, "dim"))
    for position, (row, cells) in enumerate(zip(ranked + published, numbers, strict=True)):
        if position == len(ranked):
            yield Text("Published, not ranked", "italic")
        yield from lines(row, cells)
    yield rule


def number(cell: Cell, column: Column) -> Text:
    """Room is kept for the mark and the counts that others in the column have."""
    counts = max(len(other.counts) for other in column.cells)
    mark = MARK if cell.marked else " " * any(other.marked for other in column.cells)
    text = Text(cell.text.replace(DASH, "-") + mark, "bold" if cell.marked else "")
    return Text.assemble(text, (cell.counts.rjust(counts + 1) if counts else "", "dim"))
