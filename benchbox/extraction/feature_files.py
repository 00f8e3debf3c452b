"""Reading each clip's features from a .npz, .mat or CSV file. Nothing in them is unpickled."""

from collections import Counter, defaultdict
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchbox.core import csv_file, files
from benchbox.core.arrays import Array
from benchbox.core.clips import METADATA_KEYS
from benchbox.core.errors import InputError

NOT_FEATURES = (
    "clip",
    *METADATA_KEYS,
    "recording",
    "role",
    "frames",
    "first",
    "last",
    "frame",
    "index",
    "unnamed: 0",
    "",
)
"""Columns that say what a row is, as `benchbox.features` and pandas write them. They would give the label away."""
ORDER = ("first", "frame")
"""The columns that a clip's lines are sorted by."""
MAX_CSV_BYTES = 2**30


class Contents(NamedTuple):
    clips: dict[str, Any]
    columns: tuple[str, ...] = ()
    """The features' names, if the file gives any."""


def read(path: Path) -> Contents:
    readers = {".npz": from_npz, ".mat": from_mat, ".csv": from_csv, ".tsv": from_csv}
    if path.suffix.lower() not in readers:
        raise InputError(f"{path}: precomputed features come in a .npz, .mat or .csv file")
    try:
        return readers[path.suffix.lower()](path)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot read {path}: {error}") from None


def from_npz(path: Path) -> Contents:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
        return Contents(by_name(path, dict(arrays)))


def from_mat(path: Path) -> Contents:
    from scipy.io import loadmat

    try:
        variables = {name: value for name, value in loadmat(path).items() if not name.startswith("__")}
    except NotImplementedError:
        raise InputError(f"{path} is a MATLAB v7.3 file; save it again with save -v7") from None
    if len(variables) == 1 and (struct := next(iter(variables.values()))).dtype.names:
        variables = dict(zip(struct.dtype.names, struct.item(), strict=True))
    return Contents(with_vectors(by_name(path, variables)))


def with_vectors(clips: dict[str, Any]) -> dict[str, Any]:
    """MATLAB has no vectors, only matrices of one row or one column."""
    for axis in (0, 1):
        if all(np.ndim(value) == 2 and value.shape[axis] == 1 for value in clips.values()):
            lengths = {value.size for value in clips.values()}
            return {name: value.ravel() for name, value in clips.items()} if len(lengths) == 1 or not axis else clips
    return clips


def by_name(path: Path, arrays: dict[str, Any]) -> dict[str, Any]:
    """An array per clip; or, since few names are fit for a MATLAB variable, `clip` and `features` side by side."""
    if not {"clip", "features"} <= arrays.keys():
        return arrays
    stored = np.char.decode(arrays["clip"], "utf-8") if arrays["clip"].dtype.kind == "S" else arrays["clip"]
    names = [str(np.squeeze(name)).rstrip() for name in stored.ravel()]
    features = arrays["features"].ravel() if arrays["features"].dtype == object else arrays["features"]
    if len(features) != len(names):
        raise InputError(f"{path}: `clip` has {len(names)} names, and `features` has {len(features)} rows")
    [(name, count)] = Counter(names).most_common(1)
    if count > 1:
        raise InputError(f"{path}: `clip` names {name} {count} times")
    return dict(zip(names, features, strict=True))


def from_csv(path: Path) -> Contents:
    """A vector per clip; or if any clip has several lines, a matrix per clip."""
    text = files.read_user_text(path, "CSV file", MAX_CSV_BYTES)
    delimiter, start, header = csv_file.find_header(path, text, ["clip"])
    columns = [number for number, name in enumerate(header) if name not in NOT_FEATURES]
    order = [header.index(name) for name in ORDER if name in header]

    lines: dict[str, list[tuple[list[float], Array]]] = defaultdict(list)
    for line, cells in csv_file.non_empty_rows(text, delimiter):
        if line <= start:
            continue
        if any(cells[len(header) :]) or len(cells) < len(header):
            raise InputError(f"{path}, line {line}: it has {len(cells)} cells, and the header has {len(header)}")
        try:
            time, vector = numbers_in(cells, order).tolist(), numbers_in(cells, columns)
        except ValueError as error:
            raise InputError(f"{path}, line {line}: every feature and frame must be a number ({error})") from None
        lines[cells[header.index("clip")]].append((time, vector))
    clips = {name: np.array([vector for _, vector in sorted(own, key=itemgetter(0))]) for name, own in lines.items()}
    if all(len(rows) == 1 for rows in clips.values()):
        clips = {name: rows[0] for name, rows in clips.items()}
    return Contents(clips, tuple(header[column] for column in columns))


def numbers_in(cells: list[str], columns: list[int]) -> Array:
    return np.array([cells[column].replace(",", ".") for column in columns], float)
