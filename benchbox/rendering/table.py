"""A table of formatted text, which is then written for the terminal, Markdown, LaTeX or HTML."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from benchbox.core.grouping import group_by
from benchbox.core.terminal import as_single_line
from benchbox.leaderboard.rankings import Entry, Ranking
from benchbox.leaderboard.robustness_rankings import RobustnessEntry, RobustnessRanking
from benchbox.leaderboard.task_summaries import TaskSummary

Section: TypeAlias = TaskSummary | RobustnessRanking | Ranking
"""A part of a leaderboard that has a main table, detail tables and figures of its own."""
AnyEntry: TypeAlias = Entry | RobustnessEntry

MIN_HEADER_WIDTH = 9
UNRANKED_HEADING = "Not ranked"
"""The heading above the rows for chance and for published scores."""


class Cell(NamedTuple):
    text: str = ""
    sort_value: float | None = None
    small_print: str = ""
    """Secondary text in small type, such as a score's counts or a gap's interval."""
    is_best: bool = False
    """Whether it is the best score in its column, which is shown in bold."""
    interval: tuple[float, float] | None = None
    """An interval around `sort_value`, which a web page draws as a bar."""
    entry: Entry | None = None
    """In a summary across datasets, the entry that the score belongs to."""


class Column(NamedTuple):
    header: str
    cells: Sequence[Cell]
    unranked_cells: Sequence[Cell] = ()
    """A cell for each of the table's `unranked_headers`, or none if those rows are blank in this column."""
    priority: int = 0
    """Where there is too little room, the columns with the highest numbers are left out first."""
    key: str = ""
    """The name by which a suite's `columns` selects it. A column without a key is always shown."""
    definition: str = ""
    """Sentences that tell a web page's reader what the column holds."""
    is_prose: bool = False
    """Whether the cells hold names and not numbers, so that they are aligned left and may wrap."""

    @property
    def width_in_characters(self) -> int:
        """The length of the longest cell, or of the longest word in the header."""
        cell_texts = [f"{cell.text} {cell.small_print}".strip() for cell in [*self.cells, *self.unranked_cells]]
        return max(map(len, [*cell_texts, *self.header.split()]))

    @property
    def header_lines(self) -> list[str]:
        """The header, wrapped to about the width of the cells."""
        width = max(self.width_in_characters, MIN_HEADER_WIDTH)
        return textwrap.wrap(as_single_line(self.header), width, break_long_words=False) or [""]


class Row(NamedTuple):
    rank: str
    name: str
    detail: str = ""
    """Secondary text after the name, such as the method's pipeline or a published score's source."""
    tags: Sequence[str] = ()
    entry: AnyEntry | None = None
    cells: Sequence[Cell] = ()


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    caption: str
    row_headers: Sequence[Row]
    """The rows without their cells, which are in `columns`."""
    columns: Sequence[Column]
    notes: Sequence[str] = ()
    unranked_headers: Sequence[Row] = ()
    """Rows that follow the ranked rows: chance, and published scores."""
    is_detail: bool = False
    """Whether the table only adds detail to the main table before it."""
    is_collapsed: bool = False
    """Whether a web page hides the table until the reader asks for it."""
    shown_in_terminal: bool = True
    row_noun: str = "method"
    """What a row stands for. It heads the column of names."""

    @property
    def has_ranks(self) -> bool:
        return any(row.rank for row in self.row_headers)

    def column_groups_by_priority(self) -> list[list[Column]]:
        """Group the columns that share a key, and put the most important group first."""
        by_priority = sorted(self.columns, key=lambda column: column.priority)
        return list(group_by(by_priority, lambda column: column.key or column.header).values())

    def rows(self) -> Iterator[Row]:
        for index, row in enumerate(self.row_headers):
            yield row._replace(cells=[column.cells[index] for column in self.columns])

    def unranked_rows(self) -> list[Row]:
        """Return the unranked rows that have a value in at least one of the columns."""
        rows = []
        for index, row in enumerate(self.unranked_headers):
            cells = [column.unranked_cells[index] if column.unranked_cells else Cell() for column in self.columns]
            if any(cell.text for cell in cells):
                rows.append(row._replace(cells=cells))
        return rows
