"""Tables in the terminal, with as many of their columns as its width allows."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import rich.table
from rich import box
from rich.align import Align
from rich.console import Console, RenderableType
from rich.text import Text

from benchbox.core import terminal
from benchbox.core.terminal import as_single_line
from benchbox.rendering.cells import DASH
from benchbox.rendering.table import UNRANKED_HEADING, Cell, Column, Row, Table


def render_tables(tables: Sequence[Table], notes: Sequence[str], width: int) -> list[RenderableType]:
    """Return the tables and then the notes as rich renderables, with a blank line between them."""
    blocks = [list(render_table_with_notes(table, width)) for table in tables if table.shown_in_terminal]
    blocks += [[terminal.paragraph(note, width, "yellow")] for note in notes]
    return [renderable for block in blocks for renderable in (Text(), *block)][1:]


def new_rich_table(*, column_padding: int = 1) -> rich.table.Table:
    """Return an empty table in the style of all of benchbox's reports."""
    return rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, column_padding), border_style="dim"
    )


def unwrapped_width(rich_table: rich.table.Table) -> int:
    """Return the number of terminal columns that the table needs if none of its text is wrapped."""
    return Console(width=sys.maxsize).measure(rich_table).maximum


def render_table_with_notes(table: Table, width: int) -> Iterator[RenderableType]:
    yield terminal.paragraph(table.title, width, "bold")
    if not table.is_detail:
        yield terminal.paragraph(table.caption, width, "dim")
    fitted_table, omissions = fit_to_width(table, width)
    yield to_rich_table(fitted_table)
    if omissions:
        yield terminal.paragraph(f"A wider terminal also shows: {', '.join(omissions)}.", width, "dim")
    for note in table.notes:
        yield terminal.paragraph(note, width, "yellow")


def fit_to_width(table: Table, width: int) -> tuple[Table, list[str]]:
    """Return the fullest version of the table that fits the terminal, and the names of what it omits."""
    fitted_table, omissions = table, list[str]()
    for narrower_table, omitted_names in narrower_versions(table):
        if unwrapped_width(to_rich_table(fitted_table, max_name_width=width // 2)) <= width:
            break
        fitted_table, omissions = narrower_table, omitted_names + omissions
    return fitted_table, omissions


def narrower_versions(table: Table) -> Iterator[tuple[Table, list[str]]]:
    """Yield ever narrower versions of a table, each with the names of what it omits from the one before."""
    if any(row.entry and row.detail for row in table.row_headers):
        table = without_pipelines(table)
        yield table, ["pipelines"]
    main_groups = [group for group in table.column_groups_by_priority() if group[0].priority == 0]
    optional_groups = table.column_groups_by_priority()[len(main_groups) :]
    for group in reversed(optional_groups):
        table = without_columns(table, group)
        yield table, [column.header for column in group]
    for key, omission in (("", "the counts of answers"), ("gap", "the gaps' intervals")):
        columns = [without_ranges_and_counts(column) if column.key == key else column for column in table.columns]
        if columns != list(table.columns):
            table = replace(table, columns=columns)
            yield table, [omission]
    for group in reversed(main_groups[1:]):
        table = without_columns(table, group)
        yield table, [column.header for column in group]


def without_columns(table: Table, omitted_columns: Sequence[Column]) -> Table:
    omitted_headers = {column.header for column in omitted_columns}
    return replace(table, columns=[column for column in table.columns if column.header not in omitted_headers])


def without_ranges_and_counts(column: Column) -> Column:
    """Drop the small print, except for a deviation over seeds, which changes what the score means."""
    cells = [cell if cell.small_print.startswith("+/-") else cell._replace(small_print="") for cell in column.cells]
    return column._replace(cells=cells)


def without_pipelines(table: Table) -> Table:
    """Drop each entry's pipeline. Entries of one descriptor get the short labels that tell them apart."""
    name_counts = Counter(row.name for row in table.row_headers)
    row_headers = []
    for row in table.row_headers:
        if row.entry:
            row = row._replace(name=row.entry.name.label if name_counts[row.name] > 1 else row.name, detail="")
        row_headers.append(row)
    return replace(table, row_headers=row_headers)


def to_rich_table(table: Table, max_name_width: int | None = None) -> rich.table.Table:
    """Numbers never wrap. Names wrap when they must, and nothing is cut off."""
    rich_table = new_rich_table()
    if table.has_ranks:
        rich_table.add_column("#", justify="right", no_wrap=True)
    rich_table.add_column(Text(table.row_noun), overflow="fold", max_width=max_name_width)
    for column in table.columns:
        header = Text("\n".join(column.header_lines))
        if column.is_prose:
            rich_table.add_column(header, overflow="fold", max_width=max_name_width and max_name_width // 2)
        else:
            rich_table.add_column(header, justify="right", no_wrap=True)

    def add_row(rank: str, name: Text, cells: Sequence[Cell]) -> None:
        rank_texts = [rank.replace(DASH, "-")] if table.has_ranks else []
        rich_table.add_row(*rank_texts, name, *map(render_cell, cells, table.columns))

    for row in table.rows():
        add_row(row.rank, name_text(row), row.cells)
    if unranked_rows := table.unranked_rows():
        add_row("", Text(UNRANKED_HEADING, "italic"), [])
    for row in unranked_rows:
        add_row("", name_text(row), row.cells)
    return rich_table


def name_text(row: Row) -> Text:
    name = Text(as_single_line(row.name))
    for tag in row.tags:
        name.append(f" ({tag})", "yellow")
    if row.detail:
        name.append(f"  {as_single_line(row.detail)}", "dim")
    return name


def render_cell(cell: Cell, column: Column) -> RenderableType:
    """Pad the small print to the column's widest, so that the numbers before it line up."""
    if column.is_prose:
        return Text(as_single_line(cell.text))
    small_print_width = max(len(other.small_print) for other in column.cells)
    text = Text(justify="left")  # rich would strip the padding from text that it justifies to the right.
    text.append(as_single_line(cell.text).replace(DASH, "-"), "bold" if cell.is_best else "")
    if small_print_width and cell.text:
        text.append(" " + cell.small_print.rjust(small_print_width), "dim")
    return Align.right(text)
