"""A small table in the terminal, whose rows never wrap."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.text import Text

from benchbox.core.terminal import escape_control_characters


class Grid(NamedTuple):
    """The first column names the rows."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str | Text]]

    def columns(self) -> list[list[Text]]:
        """Each with its header, and padded to one width."""
        found = []
        for number, (header, *cells) in enumerate(zip(self.headers, *self.rows, strict=True)):
            texts = [as_text(header, "bold"), *map(as_text, cells)]
            width = max(text.cell_len for text in texts)
            for text in texts:
                text.align("right" if number else "left", width)
            found.append(texts)
        return found

    def fits(self, width: int) -> bool:
        return breadth(self.columns(), 1) <= width

    def lines(self, width: int) -> Iterator[Text]:
        """Columns move closer if they must. Those that still do not fit go into a further table."""
        names, *columns = self.columns()
        parts = [[names]]
        for column in columns:
            if len(parts[-1]) > 1 and breadth([*parts[-1], column], 1) > width:
                parts.append([names])
            parts[-1].append(column)
        for part in parts:
            gap = 2 if breadth(part, 2) <= width else 1
            header, *rows = (Text(" " * gap).join(cells) for cells in zip(*part, strict=True))
            yield from (Text(), header, Text("-" * header.cell_len, "dim"), *rows)


def breadth(columns: Sequence[Sequence[Text]], gap: int) -> int:
    return sum(column[0].cell_len + gap for column in columns) - gap


def as_text(cell: str | Text, style: str = "") -> Text:
    return cell.copy() if isinstance(cell, Text) else Text(escape_control_characters(cell).replace("\n", " "), style)
