"""A table as rows of text, which the terminal, Markdown, LaTeX and the page each dress in their own way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchbox.core.grouping import group_by
from benchbox.leaderboard.overview import Overview
from benchbox.leaderboard.ranking import Entry, Ranking
from benchbox.leaderboard.robustness import Robustness, RobustnessEntry
from benchbox.rendering.cells import Cell

Section = Overview | Robustness | Ranking
"""What has tables and figures of its own."""


class Column(NamedTuple):
    header: str
    cells: list[Cell]
    published: Sequence[float | None] = ()
    priority: int = 0
    """Where room is short, the columns with the highest numbers are left out first."""
    key: str = ""
    """What a suite chooses it by. Without one it is always shown."""


class Row(NamedTuple):
    rank: str
    method: str
    detail: str
    tags: list[str]
    entry: Entry | RobustnessEntry | None = None
    cells: Sequence[Cell] = ()


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    caption: str
    heads: list[Row]
    """The rows without their cells."""
    columns: list[Column]
    notes: list[str]
    published: list[tuple[str, str]] = field(default_factory=list)
    """The method and source of each published figure."""
    minor: bool = False
    """Whether it only details the table before it."""
    in_terminal: bool = True
    subject: str = "method"
    """What a row is."""

    @property
    def ranked(self) -> bool:
        return any(head.rank for head in self.heads)

    def by_priority(self) -> list[list[Column]]:
        """The columns of each key together, the most important first."""
        ordered = sorted(self.columns, key=lambda column: column.priority)
        return list(group_by(ordered, lambda column: column.key or column.header).values())

    def rows(self) -> Iterator[Row]:
        for number, head in enumerate(self.heads):
            yield head._replace(cells=[column.cells[number] for column in self.columns])

    def published_rows(self) -> Iterator[Row]:
        for number, (method, source) in enumerate(self.published):
            figures = [column.published[number] if column.published else None for column in self.columns]
            if any(one is not None for one in figures):
                yield Row("", method, source, [], None, [Cell("" if one is None else str(one)) for one in figures])
