"""TPS files, as Rohlf's tpsDig writes them for geometric morphometrics.

A specimen begins with `LM=n` and n landmarks. `OUTLINES=k` or `CURVES=k` may follow, each with k lists of points that
begin with `POINTS=n`, and then fields such as `IMAGE=` and `ID=`. The y axis points up.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PureWindowsPath

import numpy as np

from benchbox.core import csv_file
from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets import outlines
from benchbox.datasets.annotations.annotated_shapes import AnnotatedShape, Annotations, draw_outline
from benchbox.datasets.data_files import DataFiles

KEYWORD_LINE = re.compile(r"^[ \t]*([A-Za-z]\w*)[ \t]*=(.*)$", re.MULTILINE)
UNREAD_KEYWORDS = {"LM3": "3-D landmarks", "CHAIN": "chain codes", "RADII": "radii", "RADIIXY": "radii"}
MIN_POINTS_OF_OUTLINE = 20
"""Fewer landmarks than this mark features of the specimen, and do not trace its outline."""
LANDMARKS = "specimens whose landmarks or curves do not trace an outline"


@dataclass
class Specimen:
    point_lists: dict[str, list[Array]] = field(default_factory=lambda: {"LM": [], "CURVES": [], "OUTLINES": []})
    id: str = ""
    image: str = ""


def read_tps(files: DataFiles, paths: Sequence[str]) -> Annotations:
    """List the specimens of TPS files, each named by its image, or else by its ID or position."""
    annotations = Annotations()
    joined_count = 0
    for path in paths:
        # tpsDig writes in the code page of Windows. Only a name can hold characters that are not ASCII.
        text = files.read_bytes(path, csv_file.MAX_BYTES).decode("utf-8-sig", "backslashreplace")
        specimens = list(parse_specimens(path, "\n".join(text.splitlines())))
        name_prefix = f"{files.relative_name(path).rpartition('.')[0]}/" if len(paths) > 1 else ""
        for specimen, name in zip(specimens, specimen_names(specimens), strict=True):
            polygons = specimen.point_lists["OUTLINES"] or outline_from_curves_or_landmarks(specimen)
            if not polygons:
                annotations.left_out[LANDMARKS] += 1
                continue
            joined_count += not specimen.point_lists["OUTLINES"]
            draw = partial(draw_outline, *(polygon * (1, -1) for polygon in polygons))
            ids = specimen.id, specimen.image
            annotations.shapes.append(AnnotatedShape(name_prefix + name, "", path, draw, specimen.image, ids))
    if joined_count:
        annotations.notes.append(
            f"{joined_count:,} specimens have no OUTLINES, so their curves or landmarks were joined in order."
        )
    return annotations


def parse_specimens(path: str, text: str) -> Iterator[Specimen]:
    preamble, *parts = KEYWORD_LINE.split(text)
    line_number = preamble.count("\n") + 1
    specimen, section = None, "LM"
    for keyword, value, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        keyword, value, location = keyword.upper(), value.strip(), f"{path}, line {line_number}"
        line_number += body.count("\n")
        if keyword in UNREAD_KEYWORDS:
            raise InputError(f"{location}: {UNREAD_KEYWORDS[keyword]} are not read; save outlines as x and y")
        if keyword == "LM":
            if specimen:
                yield specimen
            specimen = Specimen()
        if specimen is None:
            raise InputError(f"{location}: a specimen must begin with LM=, and not with {keyword}=")
        if keyword in specimen.point_lists:
            section = keyword
        if keyword in ("LM", "POINTS"):
            points = parse_points(body, value, f"{location}: {keyword}={value}")
            if len(points):
                specimen.point_lists[section].append(points)
        elif keyword == "ID":
            specimen.id = value
        elif keyword == "IMAGE":
            specimen.image = PureWindowsPath(value).name
    if specimen is None:
        raise InputError(f"{path} has no line LM=, so it is not a TPS file in UTF-8 or ASCII text")
    yield specimen


def parse_points(text: str, stated_count: str, location: str) -> Array:
    """Parse lines of x and y. On a computer that uses decimal commas, tpsDig writes those."""
    try:
        numbers = np.array(text.replace(",", ".").replace("NA", "nan").split(), float)
    except ValueError:
        raise InputError(f"{location} must be followed by lines of two numbers, separated by a space") from None
    if not stated_count.isdecimal() or len(numbers) != 2 * int(stated_count):
        raise InputError(f"{location} is followed by {len(numbers)} numbers, but each point must have an x and a y")
    return numbers.reshape(-1, 2)


def outline_from_curves_or_landmarks(specimen: Specimen) -> list[Array]:
    """Return the one outline that the curves or else the landmarks trace, or nothing if they trace none."""
    pieces = specimen.point_lists["CURVES"] or specimen.point_lists["LM"]
    if not pieces:
        return []
    points = join_curves(pieces)
    if len(points) < MIN_POINTS_OF_OUTLINE or not np.isfinite(points).all() or outlines.count_crossings(points):
        return []
    return [points]


def join_curves(curves: Sequence[Array]) -> Array:
    """Join curves end to end. A curve that was digitised in the opposite direction is reversed."""
    joined = [curves[0]]
    for curve in curves[1:]:
        gaps = np.linalg.norm(joined[-1][[0, -1], np.newaxis] - curve[[0, -1]], axis=2)
        if len(joined) == 1 and gaps[0].min() < gaps[1].min():
            joined[0], gaps = joined[0][::-1], gaps[::-1]
        joined.append(curve if gaps[1, 0] <= gaps[1, 1] else curve[::-1])
    return np.concatenate(joined)


def specimen_names(specimens: Sequence[Specimen]) -> list[str]:
    image_stems = [PureWindowsPath(specimen.image).stem for specimen in specimens]
    for names in (image_stems, [specimen.id for specimen in specimens]):
        if all(names) and len(set(names)) == len(names):
            return names
    return [f"{stem}#{position}" for position, stem in enumerate(image_stems, 1)]
