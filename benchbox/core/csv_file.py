"""Reading a CSV file as people and spreadsheets write it."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from benchbox.core import files
from benchbox.core.errors import InputError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 20
"""Rows, since a title may stand above the header."""
MAX_BYTES = 64 * 2**20


def read_rows(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and cells, as text. Required cells are never empty; an absent optional one is `""`."""
    return parse_rows(path, files.read_user_text(path, "CSV file", MAX_BYTES), required, optional)


def parse_rows(
    path: Path, text: str, required: Sequence[str], optional: Sequence[str]
) -> list[tuple[int, dict[str, str]]]:
    delimiter, start, header = find_header(path, text, required)
    columns = [*required, *optional]
    if twice := [name for name in columns if header.count(name) > 1]:
        raise InputError(f"{path}, line {start}: the column {twice[0]!r} appears twice")
    rows = []
    try:
        for line, cells in non_empty_rows(text, delimiter, strict=True):
            if line <= start or names(cells) == header:
                continue
            if any(cells[len(header) :]):
                raise InputError(f"{path}, line {line}: more cells than columns; quote a cell that holds {delimiter!r}")
            row = dict(zip(header, cells, strict=False))
            if empty := [name for name in required if not row.get(name)]:
                raise InputError(f"{path}, line {line}: {empty[0]!r} is empty; fill it in or remove the row")
            rows.append((line, {name: row.get(name, "") for name in columns}))
    except csv.Error as error:
        raise InputError(f"{path} is not a valid CSV file ({error}); look for a stray quotation mark") from None
    if not rows:
        raise InputError(f"{path} has no rows below its header")
    return rows


def has_columns(content: bytes, columns: Sequence[str]) -> bool:
    """Whether a file's header names the columns, even if it is in an encoding that `read` will refuse."""
    try:
        find_header(Path(), content.replace(b"\0", b"").decode("ascii", "ignore"), columns)
    except InputError:
        return False
    return True


def find_header(path: Path, text: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter, line and names of the first row that has the required columns."""
    candidates = [
        (delimiter, line, names(cells))
        for delimiter in DELIMITERS
        for line, cells in islice(non_empty_rows(text[: csv.field_size_limit()], delimiter), HEADER_WITHIN)
    ]
    best = max(candidates, key=lambda candidate: len(set(required) & set(candidate[2])), default=(",", 1, []))
    if missing := [name for name in required if name not in best[2]]:
        raise InputError(f"{path} has no column {missing[0]!r}; its header must name {', '.join(required)}")
    return best


def non_empty_rows(text: str, delimiter: str, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=strict)
    for record in reader:
        if any(cells := [cell.strip() for cell in record]):
            yield reader.line_num, cells


def names(cells: Sequence[str]) -> list[str]:
    return [cell.casefold() for cell in cells]
