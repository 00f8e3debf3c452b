"""Reading each clip's features from a CSV, NumPy, MATLAB or HDF5 file. Nothing in a file is unpickled."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from benchbox.core import csv_file, files
from benchbox.core.arrays import Array
from benchbox.core.clips import METADATA_KEYS
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.core.grouping import group_by
from benchbox.core.spreadsheet_text import unescape_formula
from benchbox.datasets.formats import arrays, hdf5, limits, names
from benchbox.datasets.formats.sources import File, report_damaged_file

RowKind: TypeAlias = Literal["steps", "windows", "set"]
DecimalMark: TypeAlias = Literal["auto", "point", "comma"]

ORDER_COLUMNS = ("window", "first", "frame", "step")
"""The columns that a clip's rows are sorted by."""
METADATA_COLUMNS = ("clip", *METADATA_KEYS, "class", "recording", "role", "frames", "last", *ORDER_COLUMNS)
"""Columns that say what a row is. They are not features, and most would give the label away."""
INDEX_COLUMN = re.compile(r"|index|(.*[_ .])?id|unnamed: [\d.]+|level_\d|\.\.\.\d+")
"""The names that pandas, R and people give to row numbers."""
MISSING_VALUES = frozenset({"", "na", "n/a", "nan", "null", "none", "#n/a"})
MAX_CSV_BYTES = 2**30
LARGE_CSV_CHARACTERS = 2**22
"""Above this size, pandas saves more time than its import takes."""
TEXT_SAMPLE_ROWS = 200

GROUPED_BY_COMMAS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
GROUPED_BY_POINTS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")
NUMBER = re.compile(r"[-+]?([.,]?\d[\d.,]*(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)
NUMBER_WITH_UNIT = re.compile(r"[-+]?[$€£]\s*[\d.,]+|[-+]?[\d.,]+(\s*[%$€£°]|\s+\w+)")
TYPOGRAPHY = str.maketrans({"\u2212": "-", "'": None, "\u2019": None, " ": None, "\u00a0": None, "\u202f": None})
"""A typeset minus sign, and the marks that can only separate thousands."""


@dataclass(frozen=True)
class FeatureOptions:
    """How supplied features are read. The fields mean what the parameters of `precomputed` do."""

    rows: RowKind = "steps"
    skip: str | None = None
    keep: str | None = None
    decimal: DecimalMark = "auto"
    names: Path | None = None

    def keeps(self, column: str) -> bool:
        """Whether the user has said that the column is a feature."""
        return matches_any_pattern(column, self.keep)

    def reason_to_skip(self, column: str) -> str | None:
        """Why a column of this name is not a feature, or None if it may be one."""
        if matches_any_pattern(column, self.skip):
            return "named by skip"
        if self.keeps(column) and column.casefold() != "clip":
            return None
        if column.casefold() in METADATA_COLUMNS:
            return "metadata"
        return "row numbers" if INDEX_COLUMN.fullmatch(column.casefold()) else None


@dataclass
class SuppliedFeatures:
    """The features that a user supplied, before they are checked against a dataset."""

    source: str
    options: FeatureOptions
    by_clip: dict[str, Any] = field(default_factory=dict)
    """Each clip's vector or matrix, in the file's order."""
    column_names: Sequence[str] = ()
    """The names of the features, if the file has any."""
    skipped_columns: dict[str, str] = field(default_factory=dict)
    """The columns that were left out, each with the reason."""
    rows_are_windows: bool = False
    """Whether the file itself says that a clip's rows are windows."""
    repeated_rows: int = 0
    """The number of rows that were dropped because they repeat another exactly."""


class FeatureRow(NamedTuple):
    clip: str
    position: tuple[float, ...]
    """The row's values in the `ORDER_COLUMNS`."""
    values: Array
    line: int


def matches_any_pattern(column: str, patterns: str | None) -> bool:
    if not patterns:
        return False
    return any(fnmatchcase(column.casefold(), pattern.strip()) for pattern in patterns.casefold().split("|"))


def read_feature_file(path: Path, options: FeatureOptions) -> SuppliedFeatures:
    """Read a file of features, in the format that its extension names."""
    extension = path.suffix.lower()
    if extension in (".csv", ".tsv", ".txt"):
        return read_csv_features(path, options)
    if extension == ".npy":
        variables = read_npy_with_names(path, options.names)
    elif extension == ".npz":
        variables = read_npz_variables(path)
    elif extension == ".mat":
        variables = read_mat_variables(path)
    elif names.has_extension(path.name, names.HDF5):
        variables = hdf5.read_hdf5_variables(File(str(path)))
    else:
        raise InputError(f"{path}: precomputed features must be in a .csv, .npz, .npy, .mat or .h5 file")
    if "features" in variables:
        supplied = features_beside_names(path, variables, options)
    else:
        supplied = SuppliedFeatures(str(path), options, variables)
    if extension == ".mat" and not supplied.rows_are_windows:
        supplied.by_clip = flatten_matlab_vectors(supplied.by_clip)
    return supplied


def read_npz_variables(path: Path) -> dict[str, Any]:
    with report_damaged_file(str(path), "a .npz file"), path.open("rb") as file:
        limits.check_array_size(str(path), sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
        variables = {}
        for name in archive:
            try:
                variables[name] = archive[name]
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                raise InputError(
                    f"{path}: the array {name!r} holds Python objects, and benchbox does not unpickle them, since that "
                    "can run code. Save names as np.array(names, dtype=str), and sequences of different lengths as "
                    "one array for each clip: np.savez(path, **features_by_clip)"
                ) from None
        return variables


def read_mat_variables(path: Path) -> dict[str, Any]:
    """The variables of a MATLAB file, or the fields of its only variable if that is a struct."""
    variables = arrays.read_mat_variables(File(str(path)))
    if len(variables) == 1:
        [struct] = variables.values()
        if struct.dtype.names and struct.size == 1:
            return dict(zip(struct.dtype.names, struct.item(), strict=True))
    return variables


def read_npy_with_names(path: Path, names_path: Path | None) -> dict[str, Any]:
    """A matrix, and the names of its rows from a text file with one name on each line, or a CSV file."""
    with report_damaged_file(str(path), "a .npy file of numbers (Python objects are not unpickled)"):
        matrix = np.lib.format.open_memmap(path, mode="r")
    candidates = [path.with_suffix(".txt"), path.with_suffix(".csv"), path.with_name("names.txt")]
    names_path = names_path or next(filter(Path.exists, candidates), None)
    if names_path is None:
        raise InputError(
            f"{path} does not say which clip each row belongs to. List the clips, one on each line, in "
            f"{candidates[0].name} beside it, or give the list as precomputed:names=FILE"
        )
    text = files.read_user_text(names_path, "list of names", csv_file.MAX_BYTES)
    first_line = text.lstrip().partition("\n")[0]
    if "clip" in re.split(r'\s*[,;\t|"]\s*', first_line.strip().casefold()):
        clip_names = [row["clip"] for _, row in csv_file.read_rows(names_path, ["clip"])]
    else:
        clip_names = [line.strip() for line in text.splitlines() if line.strip()]
    return {"clip": np.array(clip_names), "features": np.asarray(matrix)}


def flatten_matlab_vectors(by_clip: dict[str, Any]) -> dict[str, Any]:
    """MATLAB has no vectors, only matrices of one row or one column. Columns of several lengths are sequences."""
    shapes = {np.shape(values) for values in by_clip.values()}
    if any(len(shape) != 2 for shape in shapes):
        return by_clip
    are_rows = all(row_count == 1 for row_count, _ in shapes)
    are_equal_columns = len(shapes) == 1 and all(column_count == 1 for _, column_count in shapes)
    if are_rows or are_equal_columns:
        return {name: values.ravel() for name, values in by_clip.items()}
    return by_clip


def features_beside_names(path: Path, variables: dict[str, Any], options: FeatureOptions) -> SuppliedFeatures:
    """Pair the names in the variable `clip` with the rows of `features`, a matrix or a MATLAB cell array."""
    if "clip" not in variables:
        raise InputError(
            f"{path} has `features` but no `clip`, the name of each row's clip; "
            f"it holds {abbreviated_list(list(variables))}"
        )
    clip_names = as_strings(variables["clip"])
    features = np.atleast_1d(variables["features"])
    if features.dtype == object:
        features = features.ravel()
    if len(features) != len(clip_names):
        raise InputError(
            f"{path}: there are {len(clip_names)} names of clips, and the features have the shape {features.shape}; "
            "there must be one row for each name"
        )
    order = [name for name in ORDER_COLUMNS if np.size(variables.get(name, ())) == len(clip_names)]
    positions = [np.ravel(variables[name]).tolist() for name in order]
    rows = [
        FeatureRow(name, tuple(position), values, number)
        for number, (name, values, *position) in enumerate(zip(clip_names, features, *positions, strict=True), 1)
    ]
    supplied = SuppliedFeatures(str(path), options, column_names=as_strings(variables.get("feature_names", ())))
    join_rows_by_clip(supplied, rows, order, "rows")
    return supplied


def as_strings(stored: Any) -> list[str]:
    """The names in an array of text, of bytes or of MATLAB cells. MATLAB pads a char matrix with spaces."""
    stored = np.asarray(stored)
    if stored.dtype.kind == "S":
        stored = np.char.decode(stored, "utf-8", "replace")
    return [str(np.squeeze(name)).rstrip() for name in stored.ravel()]


def join_rows_by_clip(supplied: SuppliedFeatures, rows: list[FeatureRow], order: Sequence[str], unit: str) -> None:
    """Give each clip its one row or, if any clip has several, a matrix of its rows in order."""
    if not rows:
        raise InputError(f"{supplied.source} has no {unit} of features")
    unique_rows = without_repeated_rows(supplied, rows, unit)
    supplied.repeated_rows = len(rows) - len(unique_rows)
    supplied.rows_are_windows = "window" in order
    rows_by_clip = group_by(unique_rows, lambda row: row.clip)
    if len(rows_by_clip) == len(unique_rows):
        supplied.by_clip = {row.clip: row.values for row in unique_rows}
        return
    for clip, clip_rows in rows_by_clip.items():
        clip_rows.sort(key=lambda row: row.position)
        if len({np.shape(row.values) for row in clip_rows}) > 1:
            raise InputError(f"{supplied.source}: the {unit} of clip {clip} have different lengths")
        supplied.by_clip[clip] = np.array([np.ravel(row.values) for row in clip_rows])
        if supplied.rows_are_windows and len({row.position[0] for row in clip_rows}) < len(clip_rows):
            supplied.by_clip[clip] = join_steps_of_windows(supplied, clip_rows)


def join_steps_of_windows(supplied: SuppliedFeatures, clip_rows: list[FeatureRow]) -> Array:
    """One row for each window, which holds the window's steps end to end."""
    windows = group_by(clip_rows, lambda row: row.position[0]).values()
    if len({len(steps) for steps in windows}) > 1:
        raise InputError(f"{supplied.source}: the windows of clip {clip_rows[0].clip} have different numbers of steps")
    supplied.column_names = ()
    return np.array([np.concatenate([step.values for step in steps]) for steps in windows])


def without_repeated_rows(supplied: SuppliedFeatures, rows: list[FeatureRow], unit: str) -> list[FeatureRow]:
    """Drop rows that were written twice, which would otherwise turn every clip into a sequence."""
    groups = list(group_by(rows, lambda row: (row.clip, row.position)).values())
    repeated = [group for group in groups if len(group) > 1]
    if not repeated or supplied.options.rows != "steps":
        return rows
    differing = [group for group in repeated if not all(same_values(group[0], row) for row in group[1:])]
    if not differing:
        return [group[0] for group in groups]
    if len(repeated) > len(groups) / 2:  # The rows are steps in time, in the file's order.
        return rows
    first, *others = differing[0]
    second = next(row for row in others if not same_values(first, row))
    raise InputError(
        f"{supplied.source}: {unit} {first.line} and {second.line} are both for clip {first.clip}, and their features "
        "differ. Remove one. If a clip has several rows, number them in a column `frame` or `window`"
    )


def same_values(first: FeatureRow, second: FeatureRow) -> bool:
    return bool(np.array_equal(first.values, second.values))


def read_csv_features(path: Path, options: FeatureOptions) -> SuppliedFeatures:
    table = FeatureCsv(path)
    supplied = SuppliedFeatures(str(path), options)
    candidates = []
    for column, name in enumerate(table.header):
        if reason := options.reason_to_skip(name):
            supplied.skipped_columns[name or "the unnamed column"] = reason
        else:
            candidates.append(column)
    first_values = table.first_values(candidates)
    feature_columns = []
    for column in candidates:
        if column not in first_values:
            supplied.skipped_columns[table.header[column]] = "empty"
        elif is_number(first_values[column]) or NUMBER_WITH_UNIT.fullmatch(first_values[column]):
            feature_columns.append(column)
        else:
            table.require_only_text(column, first_values[column])
            supplied.skipped_columns[table.header[column]] = "text"
    del supplied.skipped_columns[table.header[table.clip_column]]
    if next(table.data_rows(), None) is None:
        raise InputError(f"{path} has no rows below its header")
    if not feature_columns:
        raise InputError(f"{path} has no column of features; it has only {abbreviated_list(table.header)}")

    order = [name for name in ORDER_COLUMNS if name in table.lowercase_header]
    order_columns = [table.lowercase_header.index(name) for name in order]
    decimal = table.detect_decimal_mark(feature_columns) if options.decimal == "auto" else options.decimal
    rows = None
    if decimal == "point" and len(table.text) > LARGE_CSV_CHARACTERS:
        rows = table.read_clean_rows(order_columns, feature_columns)
    if rows is None:
        rows = table.read_rows(order_columns, feature_columns, decimal)
    rows = [row._replace(clip=unescape_formula(row.clip)) for row in rows]
    supplied.column_names = [table.header[column] for column in feature_columns]
    join_rows_by_clip(supplied, rows, order, "lines")
    return supplied


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.translate(TYPOGRAPHY))) and (
        parse_number(cell, "point") is not None or parse_number(cell, "comma") is not None
    )


def parse_number(cell: str, decimal: DecimalMark) -> float | None:
    """The cell's value, NaN if the value is missing, or None if the cell is no number with this decimal mark."""
    if cell.casefold() in MISSING_VALUES:
        return np.nan
    cell = cell.translate(TYPOGRAPHY)
    if decimal == "comma":
        if "." in cell and not GROUPED_BY_POINTS.fullmatch(cell):
            return None
        cell = cell.replace(".", "").replace(",", ".")
    elif GROUPED_BY_COMMAS.fullmatch(cell):
        cell = cell.replace(",", "")
    try:
        return float(cell)
    except ValueError:
        return None


class FeatureCsv:
    """A CSV file with a column `clip`. Its rows are parsed anew on each pass, so that only its text stays in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = files.read_user_text(path, "CSV file", MAX_CSV_BYTES)
        self.delimiter, self.header_line, self.lowercase_header = csv_file.find_header(path, self.text, ["clip"])
        rows = csv_file.non_empty_rows(self.text, self.delimiter)
        self.header = next(cells for line, cells in rows if line == self.header_line)
        while not self.header[-1]:
            self.header.pop()
        if self.lowercase_header.count("clip") > 1:
            raise InputError(f"{path}, line {self.header_line}: the column 'clip' appears twice")
        self.clip_column = self.lowercase_header.index("clip")

    def data_rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each line number and row below the header. Files that were joined may repeat their header."""
        width = len(self.header)
        for line, cells in csv_file.non_empty_rows(self.text, self.delimiter):
            if line <= self.header_line or cells[:width] == self.header:
                continue
            if any(cells[width:]) or len(cells) < width:
                raise InputError(f"{self.path}, line {line}: it has {len(cells)} cells, and the header has {width}")
            if not cells[self.clip_column]:
                raise InputError(f"{self.path}, line {line}: 'clip' is empty; fill it in or remove the line")
            yield line, cells

    def read_rows(self, order_columns: list[int], feature_columns: list[int], decimal: DecimalMark) -> list[FeatureRow]:
        rows = []
        for line, cells in self.data_rows():
            position = np.nan_to_num(self.parse_numbers(line, cells, order_columns, decimal))
            values = self.parse_numbers(line, cells, feature_columns, decimal)
            rows.append(FeatureRow(cells[self.clip_column], tuple(position), values, line))
        return rows

    def read_clean_rows(self, order_columns: list[int], feature_columns: list[int]) -> list[FeatureRow] | None:
        """As `read_rows`, with pandas. It is None for any irregularity, which `read_rows` can then mend or name."""
        import pandas as pd

        types = dict.fromkeys(range(len(self.header)), "str") | dict.fromkeys(order_columns + feature_columns, "float")
        body = self.text.split("\n", self.header_line)[-1].rstrip("\n").encode()
        try:
            table = pd.read_csv(
                io.BytesIO(body), sep=self.delimiter, header=None, dtype=types, na_filter=False, skip_blank_lines=False
            )
        except ValueError:
            return None
        if table.shape[1] != len(self.header) or not all(clips := table[self.clip_column].str.strip().tolist()):
            return None
        positions, values = table[order_columns].to_numpy().tolist(), table[feature_columns].to_numpy()
        lines = range(self.header_line + 1, self.header_line + 1 + len(table))
        return list(map(FeatureRow, clips, map(tuple, positions), values, lines))

    def first_values(self, columns: Sequence[int]) -> dict[int, str]:
        """The first cell that is not missing, for each of the columns that has one."""
        values: dict[int, str] = {}
        for _, cells in self.data_rows():
            columns = [column for column in columns if column not in values]
            if not columns:
                break
            values |= {column: cells[column] for column in columns if cells[column].casefold() not in MISSING_VALUES}
        return values

    def require_only_text(self, column: int, first_value: str) -> None:
        """Refuse to skip a column that is mostly numbers, since it is probably a feature with a faulty first cell."""
        cells = [(line, row[column]) for line, row in islice(self.data_rows(), TEXT_SAMPLE_ROWS)]
        if sum(is_number(cell) for _, cell in cells) > len(cells) / 2:
            line = next(line for line, cell in cells if cell.casefold() not in MISSING_VALUES)
            raise self.not_a_number(line, column, first_value)

    def detect_decimal_mark(self, columns: Sequence[int]) -> DecimalMark:
        """Decide by the first number that can be read in only one way. `1,010` can be 1010 or 1.01."""
        ambiguous: tuple[int, int, str] | None = None
        for line, cells in self.data_rows():
            for column in columns:
                cell = cells[column]
                if "," not in cell and "." not in cell:
                    continue
                with_point, with_comma = parse_number(cell, "point"), parse_number(cell, "comma")
                if (with_point is None) != (with_comma is None):
                    return "comma" if with_point is None else "point"
                # Programs that write decimal commas separate their cells with semicolons.
                if with_point is not None and not ambiguous and ("," in cell or self.delimiter == ";"):
                    ambiguous = line, column, cell
        if ambiguous:
            line, column, cell = ambiguous
            raise InputError(
                f"{self.path}, line {line}: {cell!r} in the column {self.header[column]!r} can mean "
                f"{parse_number(cell, 'point'):g} or {parse_number(cell, 'comma'):g}. "
                "Say precomputed:decimal=point for the first, or decimal=comma for the second"
            )
        return "point"

    def parse_numbers(self, line: int, cells: list[str], columns: Sequence[int], decimal: DecimalMark) -> Array:
        if decimal == "point":
            try:
                return np.array([cells[column] for column in columns], float)
            except ValueError:
                pass  # The row has a missing value, a thousands separator or a fault.
        numbers = [parse_number(cells[column], decimal) for column in columns]
        if None in numbers:
            column = columns[numbers.index(None)]
            raise self.not_a_number(line, column, cells[column], decimal)
        return np.array(numbers, float)

    def not_a_number(self, line: int, column: int, cell: str, decimal: DecimalMark = "auto") -> InputError:
        name = self.header[column]
        expected = f"a number with a decimal {decimal}, as the others are" if is_number(cell) else "a plain number"
        return InputError(
            f"{self.path}, line {line}: {cell!r} in the column {name!r} is not {expected}. "
            f"Correct it, or leave the column out with precomputed:skip={name}"
        )
