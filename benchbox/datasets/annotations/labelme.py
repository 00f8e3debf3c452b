"""LabelMe's JSON files, one for each image. Masks equal those of LabelMe's own `shape_to_mask`."""

import io
import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec import Struct
from PIL import Image, ImageDraw

from benchbox.core.arrays import Masks
from benchbox.core.errors import InputError
from benchbox.datasets.annotations.annotated_shapes import (
    BOXES,
    IGNORED_REGIONS,
    POINTS,
    AnnotatedShape,
    Annotations,
    CroppedMask,
    ImageSize,
    empty_window_around,
)
from benchbox.datasets.annotations.json_files import read_json
from benchbox.datasets.data_files import DataFiles
from benchbox.datasets.formats import limits

IGNORED_LABELS = ("__ignore__", "_background_")
BOX_TYPES = ("rectangle", "oriented_rectangle", "rotation", "cuboid")
LINE_TYPES = ("line", "linestrip")
MAX_CANVAS_OFFSET = 2**13


class LabelMeRegion(Struct, gc=False):
    """What LabelMe calls a shape. Regions with one label and one `group_id` are the parts of one object."""

    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    mask: bytes | None = None
    """For the type `mask`, a PNG image whose top left corner is the first point."""


class LabelMeFile(Struct, rename="camel"):
    shapes: list[LabelMeRegion]
    image_height: int | None = None
    image_width: int | None = None


def read_labelme(files: DataFiles, paths: Sequence[str]) -> Annotations:
    """List the objects of LabelMe files, each named `FILE#N` by the position of its first region in the file."""
    annotations = Annotations()
    for path in paths:
        content: LabelMeFile = read_json(files, path, LabelMeFile, "LabelMe")
        objects: dict[int, list[LabelMeRegion]] = {}
        first_position_of_group: dict[tuple[str, str], int] = {}
        for position, region in enumerate(content.shapes, 1):
            if kind := non_shape_kind(region):
                annotations.left_out[kind] += 1
                continue
            if region.group_id is not None:
                position = first_position_of_group.setdefault((str(region.label), str(region.group_id)), position)
            objects.setdefault(position, []).append(region)

        image = files.relative_name(path).rpartition(".")[0]
        height, width = content.image_height or 0, content.image_width or 0
        image_size = (height, width) if min(height, width) > 0 else None
        for position, regions in objects.items():
            draw = partial(draw_regions, regions, image_size)
            annotations.shapes.append(AnnotatedShape(f"{image}#{position}", str(regions[0].label), path, draw, image))
    return annotations


def non_shape_kind(region: LabelMeRegion) -> str | None:
    """Return what the region is counted as if it is left out, and None if it is (part of) a shape."""
    if region.label in IGNORED_LABELS:
        return IGNORED_REGIONS
    if region.shape_type in BOX_TYPES:
        return BOXES
    if region.shape_type in LINE_TYPES:
        return "lines"
    if region.shape_type in (None, "polygon") and len(region.points) >= 3:
        return None
    if len(region.points) == 2 and (region.shape_type == "circle" or (region.shape_type == "mask" and region.mask)):
        return None
    return POINTS if region.shape_type in (None, "polygon", "point", "points") else "regions of unknown types"


def draw_regions(regions: Sequence[LabelMeRegion], image_size: ImageSize | None) -> CroppedMask:
    corners = [np.array(circle_box(region) if region.shape_type == "circle" else region.points) for region in regions]
    window = empty_window_around(np.concatenate(corners), image_size)
    # Pillow's rounding depends on x, so the canvas starts at the image's left edge unless that is very far away.
    canvas_left = 0 if window.left < MAX_CANVAS_OFFSET else window.left
    height, width = window.pixels.shape
    canvas = Image.new("L", (window.left - canvas_left + width, height))
    pen = ImageDraw.Draw(canvas)
    for region, points in zip(regions, corners, strict=True):
        coordinates = (points.astype(int) - (canvas_left, window.top)).ravel().tolist()
        if region.shape_type == "circle":
            pen.ellipse(coordinates, outline=1, fill=1)
        elif region.shape_type == "mask" and region.mask:
            pen.bitmap(coordinates[:2], Image.fromarray(decode_embedded_mask(region.mask)), fill=1)
        else:
            pen.polygon(coordinates, outline=1, fill=1)
    return window._replace(pixels=np.asarray(canvas)[:, -width:] > 0)


def circle_box(circle: LabelMeRegion) -> list[tuple[float, float]]:
    """Return two corners of the box around a circle, which is stored as its centre and a point on it."""
    (x, y), radius = circle.points[0], math.dist(*circle.points)
    return [(x - radius, y - radius), (x + radius, y + radius)]


def decode_embedded_mask(png: bytes) -> Masks:
    try:
        image = Image.open(io.BytesIO(png), formats=["PNG"])
        limits.check_still_image_size("its mask", image.height, image.width)
        return np.asarray(image.convert("L")) > 0
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError("its mask is not a whole PNG image") from None
