"""Tables in the terminal: a line for each row, and as many columns as its width allows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.cells import cell_len, set_cell_size
from rich.console import RenderableType
from rich.text import Text

from benchbox.core import terminal
from benchbox.rendering.cells import DASH, Cell, one_line, uncounted
from benchbox.rendering.table import Column, Row, Table

LEAST = 24
"""The room that a method's name and tags get before any column but the first."""
DETAIL = 30
"""The least room in which details are worth cutting short."""
CUT = "..."


def document(notes: Sequence[str], tables: Sequence[Table], width: int) -> list[RenderableType]:
    parts = [list(section(table, width)) for table in tables if table.in_terminal]
    parts += [[terminal.paragraph(note, width, "yellow")] for note in notes]
    return [line for part in parts for line in (Text(), *part)][1:]


def section(table: Table, width: int) -> Iterator[RenderableType]:
    yield terminal.paragraph(table.title, width, "bold")
    if not table.minor:
        yield terminal.paragraph(table.caption, width, "dim")
    shown = fitting(table, width)
    yield from tabular(shown, width)
    if left_out := list(differences(table, shown)):
        yield terminal.paragraph(f"A wider terminal also shows: {', '.join(left_out)}.", width, "dim")
    if not table.minor:
        yield from (terminal.paragraph(note, width, "yellow") for note in table.notes)


def told_apart(rows: Sequence[Row]) -> list[Row]:
    """A row's detail may be cut short, so the names of namesakes must tell them apart."""
    counts = Counter(row.method for row in rows)
    return [
        row._replace(method=row.entry.name.label, detail="") if row.entry and counts[row.method] > 1 else row
        for row in rows
    ]


def fitting(table: Table, width: int) -> Table:
    """With what there is room for: the main columns and the names, then small type, other columns, and details."""
    heads, columns = told_apart(table.heads), list(table.columns)
    longest, room = max(name(row).cell_len for row in heads), width - indent(table)
    wanted = min(longest, width * 2 // 3)
    for number, column in enumerate(table.columns):
        if wanted + sum(width_of(one) for one in columns if not one.priority or one.key == "conditions") > room:
            columns[number] = bare(column)
    kept = list[str]()
    for alike in replace(table, columns=columns).by_priority():
        needed, reserved = sum(map(width_of, alike)), wanted if alike[0].priority else min(wanted, LEAST)
        if needed <= room - reserved or not kept:
            kept += [column.header for column in alike]
            room -= needed
    if room < min(longest + DETAIL, max(name(row).cell_len + cell_len(detail(row)) for row in heads)):
        heads = [row._replace(detail="") for row in heads]
    return replace(table, heads=heads, columns=[column for column in columns if column.header in kept])


def bare(column: Column) -> Column:
    """Without a score's counts or a gap's interval."""
    if column.key == "gap":
        return column._replace(cells=[cell._replace(counts="") for cell in column.cells])
    return column._replace(cells=list(map(uncounted, column.cells)))


def differences(table: Table, shown: Table) -> Iterator[str]:
    cells = {column.header: column.cells for column in shown.columns}
    for column in table.columns:
        if column.header not in cells:
            yield column.header
        elif column.key == "gap" and cells[column.header] != column.cells:
            yield "the gaps' intervals"
    if any(row.detail for row in told_apart(table.heads)) and not any(row.detail for row in shown.heads):
        yield "pipelines"


def tabular(table: Table, width: int) -> Iterator[RenderableType]:
    """A name or a source that had to be cut is given whole below."""
    widths, published = list(map(width_of, table.columns)), list(table.published_rows())
    longest = max(name(row).cell_len + cell_len(detail(row)) for row in [*table.heads, *published])
    room = min(width - indent(table) - sum(widths), max(longest, len(table.subject)))

    def line(rank: str, method: Text, cells: Sequence[Text]) -> Text:
        made = Text.assemble(f"{rank:>{indent(table) - 1}} ", method, " " * (room - method.cell_len))
        for cell, own in zip(cells, widths, strict=True):
            made += Text(" " * (own - cell.cell_len)) + cell
        made.rstrip()
        return made

    def of_row(row: Row) -> Text:
        return line(row.rank.replace(DASH, "-"), within(row, room), list(map(number, row.cells, table.columns)))

    headers = [Text(header(column), "bold") for column in table.columns]
    yield line("#" if table.ranked else "", Text(table.subject, "bold"), headers)
    yield (rule := Text("-" * (indent(table) + room + sum(widths)), "dim"))
    yield from map(of_row, table.rows())
    if published:
        yield Text("Published, not ranked", "italic")
        yield from map(of_row, published)
    yield rule
    for row in table.heads:
        if name(row).cell_len > room:
            yield terminal.paragraph(f"{row.rank} {name(row).plain}", width, "dim")
    for row in published:
        if name(row).cell_len + cell_len(detail(row)) > room:
            yield terminal.paragraph(f"{row.method}: {row.detail}", width, "dim")


def indent(table: Table) -> int:
    return 2 + len(str(len(table.heads)))


def name(row: Row) -> Text:
    return Text.assemble(one_line(row.method), *((f" ({tag})", "yellow") for tag in row.tags))


def detail(row: Row) -> str:
    return f"  {one_line(row.detail)}" if row.detail else ""


def within(row: Row, room: int) -> Text:
    """The name with its tags, which are never cut, and as many words of the detail as fit."""
    spare = room - name(row).cell_len
    if spare < 0:
        method = one_line(row.method)
        return name(row._replace(method=set_cell_size(method, max(cell_len(method) + spare - len(CUT), 1)) + CUT))
    text = detail(row)
    while cell_len(text) > spare:
        kept = text.removesuffix(f" {CUT}").rpartition(" ")[0]
        text = f"{kept} {CUT}" if kept.strip() else ""
    return name(row) + Text(text, "dim")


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
