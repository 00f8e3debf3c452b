"""Outlines as columns of x and y: a text file for each shape, or one long table with a row for each point."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from benchbox.core import csv_file
from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError, blame_plugin
from benchbox.datasets.annotations.annotated_shapes import AnnotatedShape, Annotations, draw_outline
from benchbox.datasets.data_files import DataFiles
from benchbox.datasets.folder_options import ID_COLUMNS, METADATA_COLUMNS, ColumnNames
from benchbox.datasets.formats.sources import File
from benchbox.datasets.outlines import outline_to_mask

ORDER_COLUMNS = ("coord_id", "point_id", "point", "vertex", "order")
"""The usual names of a column that numbers the points of each outline."""
NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
POINT_LINE = re.compile(rf'[\s;]*"?({NUMBER})"?(?:\s*[;|\t]\s*|\s*,\s+|\s+|,)"?({NUMBER})"?[\s,;]*')
BLANK_OR_COMMENT = re.compile(r"[\s,;]*(?:[#%].*)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass
class OutlineRows:
    """The rows of a table that belong to one shape."""

    metadata: dict[str, str]
    coordinates: list[str] = field(default_factory=list)
    point_numbers: list[str] = field(default_factory=list)


def holds_outlines(preview: str) -> bool:
    """Whether the start of a file has the columns x and y, or is lines of two numbers below any title."""
    if table_with_x_and_y("", preview[:2048]):
        return True
    lines = [line for line in preview[:2048].splitlines() if not BLANK_OR_COMMENT.fullmatch(line)]
    has_header = bool(lines) and re.search(r"\b(id|label|class|path)\b", lines[0], re.IGNORECASE)
    return not has_header and sum(bool(POINT_LINE.fullmatch(line)) for line in lines) >= max(3, len(lines) / 2)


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
        for shape_id, (metadata, points) in parse_outlines(path, text, column_names).items():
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
    (_, points), *others = parse_outlines(file.where, text, ColumnNames()).values()
    if others:
        raise InputError(f"{file.where} holds several outlines; give it to --data, and the list as folder:labels=FILE")
    with blame_plugin(file.where):
        return outline_to_mask(points)


def parse_outlines(path: str, text: str, column_names: ColumnNames) -> dict[str, tuple[dict[str, str], Array]]:
    """Return each outline's metadata and `(N, 2)` points by its id. A file of one outline has the empty id."""
    if table := table_with_x_and_y(path, text):
        return parse_long_table(table, column_names)
    return {"": ({}, parse_point_lines(path, text))}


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


def parse_long_table(table: csv_file.CsvTable, column_names: ColumnNames) -> dict[str, tuple[dict[str, str], Array]]:
    id_column = table.first_column_among([column_names.id or "", *ID_COLUMNS])
    order_column = table.first_column_among(ORDER_COLUMNS)
    metadata_columns = {key: column_names.column_for(key) for key in METADATA_COLUMNS}
    metadata_columns = {key: column for key, column in metadata_columns.items() if column in table.columns}
    if id_column is None:
        require_single_outline(table)

    outlines: dict[str, OutlineRows] = {}
    previous_id = None
    required = [column for column in ("x", "y", id_column, order_column) if column]
    for line_number, row in table.iter_rows(required, list(metadata_columns.values())):
        shape_id = row[id_column] if id_column else ""
        metadata = {key: row[column] for key, column in metadata_columns.items()}
        if shape_id not in outlines:
            outlines[shape_id] = OutlineRows(metadata)
        elif metadata != outlines[shape_id].metadata or (shape_id != previous_id and not order_column):
            raise InputError(
                f"{table.path}, line {line_number}: the {id_column or 'file'} {shape_id!r} seems to stand for two "
                "outlines. Give each outline an id of its own and keep its rows together, or name the column that "
                "tells them apart as folder:id_column=NAME"
            )
        previous_id = shape_id
        outlines[shape_id].coordinates += row["x"], row["y"]
        if order_column:
            outlines[shape_id].point_numbers.append(row[order_column])

    if len(outlines) > 1 and all(len(rows.coordinates) == 2 for rows in outlines.values()):
        # The column numbers the points of one outline.
        all_coordinates = [cell for rows in outlines.values() for cell in rows.coordinates]
        require_single_outline(table)
        outlines = {"": OutlineRows(next(iter(outlines.values())).metadata, all_coordinates)}
    return {
        shape_id: (rows.metadata, ordered_points(f"{table.path}, outline {shape_id or 1}", rows))
        for shape_id, rows in outlines.items()
    }


def require_single_outline(table: csv_file.CsvTable) -> None:
    """Refuse a table in which a column of unknown meaning groups the rows, as an id would."""
    other_columns = [column for column in table.columns if column not in ("x", "y", "z")]
    rows = [row for _, row in table.iter_rows([], other_columns)]
    for column in other_columns:
        if 1 < len({row[column] for row in rows}) <= len(rows) / 3:
            raise InputError(
                f"{table.path} seems to hold several outlines. Name the column that tells them apart, "
                f"as in folder:task=shape:id_column={column or 'NAME'}"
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
