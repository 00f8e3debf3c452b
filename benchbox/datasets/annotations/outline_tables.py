"""Outlines as columns of x and y: a text file for each shape, or one long table with a row for each point."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from benchbox.core import csv_file
from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError, blame_plugin
from benchbox.datasets.annotations.annotated_shapes import AnnotatedShape, Annotations, draw_outline
from benchbox.datasets.data_files import DataFiles
from benchbox.datasets.folder_options import ID_COLUMNS, METADATA_COLUMNS, ColumnNames, normalized_text
from benchbox.datasets.formats.sources import File
from benchbox.datasets.outlines import outline_to_mask

ORDER_COLUMNS = ("coord_id", "point_id", "point", "vertex", "order")
"""The usual names of a column that numbers the points of each outline."""
MIN_POINTS = 3
NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
POINT_LINE = re.compile(rf'[\s;]*"?({NUMBER})"?(?:\s*[;|\t]\s*|\s*,\s+|\s+|,)"?({NUMBER})"?[\s,;]*')
BLANK_OR_COMMENT = re.compile(r"[\s,;]*(?:[#%].*)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Outline(NamedTuple):
    points: Array
    """The `(N, 2)` values of x and y."""
    metadata: dict[str, str]
    """Any label, subject and so on that the table gives."""


@dataclass
class OutlineRows:
    """Collects the rows of a table that belong to one shape."""

    last_row: dict[str, str]
    coordinates: list[str] = field(default_factory=list)
    point_numbers: list[str] = field(default_factory=list)
    changes: Counter[str] = field(default_factory=Counter)
    """How often each of the other columns has changed from one row to the next."""

    def add(self, row: dict[str, str], other_columns: Sequence[str], order_column: str | None) -> None:
        self.coordinates += row["x"], row["y"]
        if order_column:
            self.point_numbers.append(row[order_column])
        for column in other_columns:
            cell, last_cell = row[column], self.last_row[column]
            if cell != last_cell and normalized_text(cell) != normalized_text(last_cell):
                self.changes[column] += 1
        self.last_row = row


def holds_outlines(preview: str) -> bool:
    """Whether the start of a file has the columns x and y, or is lines of two numbers below any title."""
    if table_with_x_and_y("", preview[:2048]):
        return True
    lines = [line for line in preview[:2048].splitlines() if not BLANK_OR_COMMENT.fullmatch(line)]
    has_header = bool(lines) and re.search(r"\b(id|label|class|path)\b", lines[0], re.IGNORECASE)
    return not has_header and sum(bool(POINT_LINE.fullmatch(line)) for line in lines) >= max(MIN_POINTS, len(lines) / 2)


def table_with_x_and_y(path: str, text: str) -> csv_file.CsvTable | None:
    if not re.search(r"\b[xX]\b", text[:2048]):  # Spares most files the search for a header.
        return None
    table = csv_file.parse_table(path, text, ("x", "y"))
    return table if "x" in table.columns and "y" in table.columns else None


def read_outline_files(files: DataFiles, paths: Sequence[str], column_names: ColumnNames) -> Annotations:
    """List the outlines in text files. Each is named by its file, and in a long table by its id."""
    annotations = Annotations()
    for path in paths:
        text, file_name = files.read_text(path, csv_file.MAX_BYTES), files.relative_name(path)
        file_stem = file_name.rpartition(".")[0] or file_name
        for shape_id, (points, metadata) in parse_outlines(path, text, column_names).items():
            ids: tuple[str, ...]
            if not shape_id:
                name, ids = file_stem, (file_name, file_name.rpartition("/")[2], file_stem.rpartition("/")[2])
            else:
                name, ids = f"{file_stem}/{shape_id}" if len(paths) > 1 else shape_id, (shape_id,)
            draw = partial(draw_outline, points)
            annotations.shapes.append(AnnotatedShape(name, metadata.get("label", ""), path, draw, "", ids, metadata))
    return annotations


def draw_outline_file(file: File) -> Masks:
    """Return the mask of a file that holds one outline."""
    text = file.read().decode("utf-8-sig", "replace")
    (points, _), *others = parse_outlines(file.where, text, ColumnNames()).values()
    if others:
        raise InputError(f"{file.where} holds several outlines; give it to --data, and the list as folder:labels=FILE")
    with blame_plugin(file.where):
        return outline_to_mask(points)


def parse_outlines(path: str, text: str, column_names: ColumnNames) -> dict[str, Outline]:
    """Return each outline by its id. A file of one outline has the empty id."""
    if table := table_with_x_and_y(path, text):
        return parse_long_table(table, column_names)
    return {"": Outline(parse_point_lines(path, text), {})}


def parse_point_lines(path: str, text: str) -> Array:
    coordinates: list[str] = []
    for line_number, line in enumerate(text.splitlines(), 1):
        if match := POINT_LINE.fullmatch(line):
            if line.count(",") > 1 and re.fullmatch(r"[-+\d,]*\d", line.strip()):
                raise InputError(f"{path}, line {line_number}: expected two numbers, x and y, but found more")
            coordinates += match.groups()
        elif not BLANK_OR_COMMENT.fullmatch(line) and (coordinates or re.match(rf"\s*{NUMBER}[\s,;]+\S*\d", line)):
            raise InputError(
                f"{path}, line {line_number}: expected two numbers, x and y. A file with further columns needs a "
                "header that names them, with commas, semicolons or tabs between the columns"
            )
    return parse_numbers(path, coordinates).reshape(-1, 2)


def parse_long_table(table: csv_file.CsvTable, column_names: ColumnNames) -> dict[str, Outline]:
    id_column = table.first_column_among(filter(None, [column_names.id, *ID_COLUMNS]))
    order_column = table.first_column_among(ORDER_COLUMNS)
    required = [column for column in ("x", "y", id_column, order_column) if column]
    other_columns = [column for column in table.columns if column and column not in (*required, "z")]

    rows_of_id: dict[str, OutlineRows] = {}
    previous_id = None
    for line_number, row in table.iter_rows(required, other_columns):
        shape_id = row[id_column] if id_column else ""
        if shape_id not in rows_of_id:
            rows_of_id[shape_id] = OutlineRows(row)
        elif shape_id != previous_id and not order_column:
            raise several_outlines_error(f"{table.path}, line {line_number}", f"the id {shape_id!r}", "NAME")
        rows_of_id[shape_id].add(row, other_columns, order_column)
        previous_id = shape_id

    if len(rows_of_id) > 1 and all(len(rows.coordinates) == 2 for rows in rows_of_id.values()):
        # The column numbers the points of one outline.
        single_rows = [rows.last_row for rows in rows_of_id.values()]
        rows_of_id = {"": OutlineRows(single_rows[0])}
        for row in single_rows:
            rows_of_id[""].add(row, other_columns, order_column)

    column_of_key = {key: column_names.column_for(key) for key in METADATA_COLUMNS}
    outlines = {}
    for shape_id, rows in rows_of_id.items():
        for column, change_count in rows.changes.items():
            # Measurements change with most points. A column that changes seldom tells outlines apart.
            if column in column_of_key.values() or change_count < len(rows.coordinates) / 2 / MIN_POINTS:
                culprit = f"the id {shape_id!r}" if shape_id else "the file"
                raise several_outlines_error(str(table.path), f"{culprit}, whose {column!r} changes,", column)
        metadata = {key: rows.last_row.get(column, "") for key, column in column_of_key.items()}
        outlines[shape_id] = Outline(ordered_points(f"{table.path}, outline {shape_id or 1}", rows), metadata)
    return outlines


def several_outlines_error(location: str, culprit: str, likely_id_column: str) -> InputError:
    return InputError(
        f"{location}: {culprit} seems to hold two outlines or more. Give each outline an id of its own and keep its "
        f"rows together, or name the column that tells them apart, as in folder:task=shape:id_column={likely_id_column}"
    )


def ordered_points(location: str, rows: OutlineRows) -> Array:
    points = parse_numbers(location, rows.coordinates).reshape(-1, 2)
    if not rows.point_numbers:
        return points
    distinct_numbers, order = np.unique(parse_numbers(location, rows.point_numbers), return_index=True)
    if len(distinct_numbers) < len(points):
        raise InputError(f"{location}: two points have the same number; give each outline an id of its own")
    return points[order]


def parse_numbers(location: str, cells: Sequence[str]) -> Array:
    """Parse numbers with decimal points or decimal commas."""
    with_comma = [cell for cell in cells if "," in cell]
    if with_comma:
        could_be_thousands = len(with_comma) < len(cells) and all(map(THOUSANDS.fullmatch, with_comma))
        if could_be_thousands or any("." in cell for cell in cells):
            raise InputError(
                f"{location}: the comma in {with_comma[0]!r} may separate thousands or decimals; "
                "write the numbers with a decimal point, and without other separators"
            )
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return np.array(cells, float)
    except ValueError as error:
        raise InputError(f"{location}: every x and y must be a number ({error})") from None
