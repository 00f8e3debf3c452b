"""COCO's JSON files, whose objects are polygons or run-length encoded (RLE) masks.

The format is described at https://cocodataset.org/#format-data. Masks equal those of pycocotools' `annToMask`.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated, TypeAlias

import msgspec
import numpy as np
from msgspec import Meta, Raw, Struct
from pycocotools import mask as coco_mask

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets.annotations.annotated_shapes import (
    BOXES,
    MAX_IMAGE_SIDE,
    POINTS,
    AnnotatedShape,
    Annotations,
    CroppedMask,
    ImageSize,
    empty_window,
    empty_window_around,
)
from benchbox.datasets.annotations.json_files import read_json
from benchbox.datasets.data_files import DataFiles
from benchbox.datasets.folder_options import CrowdRule

Id: TypeAlias = int | str
Side: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_IMAGE_SIDE)]

CROWDS = "crowds (folder:crowds=keep keeps them)"
MAX_PERIMETER = 2**22
"""The length of a polygon in pixels. pycocotools takes memory in proportion to it."""
ABSENT = Raw(b"null")


class CocoImage(Struct, gc=False):
    id: Id = 0
    file_name: str | None = None
    height: Side | None = None
    width: Side | None = None


class CocoCategory(Struct):
    id: Id
    name: str | int | None = None


class CocoAnnotation(Struct, gc=False):
    """One object. The `Raw` fields stay JSON text, so that only the object being drawn is ever decoded."""

    id: Id | None = None
    image_id: Id | None = None
    category_id: Id | None = None
    iscrowd: int | bool | None = None
    segmentation: Raw = ABSENT
    keypoints: Raw = ABSENT
    attributes: Raw = ABSENT
    """CVAT adds this field to every object."""


class CocoFile(Struct):
    annotations: list[CocoAnnotation]
    images: list[CocoImage] = []
    categories: list[CocoCategory] = []
    image: CocoImage | None = None
    """Segment Anything writes a file for each image, with this in place of `images`."""


class RunLengthEncoding(Struct):
    """The lengths of the runs of background and object by turns, down each column of the image."""

    size: tuple[Side, Side]
    counts: list[Annotated[int, Meta(ge=0, le=MAX_IMAGE_SIDE**2)]] | str


SEGMENTATION_DECODER = msgspec.json.Decoder(
    RunLengthEncoding | list[list[float] | RunLengthEncoding | float], strict=False
)


def read_coco(files: DataFiles, paths: Sequence[str], crowds: CrowdRule = "auto") -> Annotations:
    """List the objects of COCO files, each named `IMAGE#ID`."""
    annotations = Annotations()
    for path in paths:
        content = read_json(files, path, CocoFile | list[CocoAnnotation], "COCO")
        if isinstance(content, list):  # A model's results are a bare list.
            content = CocoFile(content)
        name_prefix = f"{files.relative_name(path)}/" if len(paths) > 1 else ""
        add_objects(annotations, content, path, name_prefix, crowds)
    return annotations


def add_objects(annotations: Annotations, content: CocoFile, path: str, name_prefix: str, crowds: CrowdRule) -> None:
    images = {str(image.id): image for image in content.images}
    labels = {str(category.id): str(category.name or category.id) for category in content.categories}
    if len(images) < len(content.images) or len(labels) < len(content.categories):
        raise InputError(f"{path} gives one id to two images or categories; each needs an id of its own")
    image_names = {image_id: image_name(image) for image_id, image in images.items()}

    objects = []
    for annotation in content.annotations:
        if has_content(annotation.segmentation):
            objects.append(annotation)
        else:
            annotations.left_out[POINTS if has_content(annotation.keypoints) else BOXES] += 1
    if crowds == "skip" or (crowds == "auto" and marks_real_crowds(objects)):
        annotations.left_out[CROWDS] += sum(bool(annotation.iscrowd) for annotation in objects)
        objects = [annotation for annotation in objects if not annotation.iscrowd]

    ids = {(str(annotation.image_id), str(annotation.id)) for annotation in objects if annotation.id is not None}
    has_unique_ids = len(ids) == len(objects) and len(set(image_names.values())) == len(images)
    objects_so_far: Counter[str] = Counter()
    for annotation in objects:
        image_id, category_id = str(annotation.image_id), str(annotation.category_id)
        if images and image_id not in images:
            raise InputError(f"{path}: annotation {annotation.id} has the image_id {image_id}, which no image has")
        if labels and category_id not in labels:
            raise InputError(f"{path}: annotation {annotation.id} has the category_id {category_id}, which is unknown")
        image = images.get(image_id) or content.image or CocoImage(image_id)
        name = image_names.get(image_id) or image_name(image)
        objects_so_far[name] += 1
        image_size = (image.height, image.width) if image.height and image.width else None
        shape = AnnotatedShape(
            name=f"{name_prefix}{name}#{annotation.id if has_unique_ids else objects_so_far[name]}",
            label="" if annotation.category_id is None else labels.get(category_id, category_id),
            file=path,
            draw=partial(draw_segmentation, annotation.segmentation, image_size),
            image=name,
        )
        annotations.shapes.append(shape)


def has_content(field: Raw) -> bool:
    """Whether a field is more than `null`, `""`, `{}`, `[]` or `[[]]`."""
    return bytes(field).strip(b'[]{}", \t\r\n') not in (b"", b"null")


def marks_real_crowds(objects: Sequence[CocoAnnotation]) -> bool:
    """Whether `iscrowd` marks groups of objects, as in COCO itself. CVAT and others set it on every RLE mask."""
    is_from_cvat = any(annotation.attributes != ABSENT for annotation in objects if annotation.iscrowd)
    return not is_from_cvat and not all(annotation.iscrowd for annotation in objects)


def image_name(image: CocoImage) -> str:
    """Return the image's file name without the folders of the annotator's machine, since names are published."""
    path = PureWindowsPath(image.file_name or str(image.id))
    return path.name if path.anchor or ".." in path.parts else path.as_posix()


def draw_segmentation(segmentation: Raw, image_size: ImageSize | None) -> CroppedMask:
    try:
        parts = SEGMENTATION_DECODER.decode(segmentation)
    except msgspec.DecodeError as error:
        raise InputError(f"its segmentation is neither a list of polygons nor an RLE ({error})") from None
    if isinstance(parts, RunLengthEncoding):
        return draw_run_lengths(parts)
    if len(parts) == 1 and isinstance(parts[0], RunLengthEncoding):
        return draw_run_lengths(parts[0])
    coordinates = [part for part in parts if isinstance(part, float)]  # Some tools leave out the outer list.
    polygons = [coordinates] if coordinates else [part for part in parts if isinstance(part, list)]
    if len(coordinates or polygons) < len(parts) or any(len(polygon) % 2 for polygon in polygons):
        raise InputError("each polygon of its segmentation must be a list of x and y by turns, of even length")
    return draw_polygons([polygon for polygon in polygons if len(polygon) >= 6], image_size)


def draw_polygons(polygons: Sequence[Sequence[float]], image_size: ImageSize | None) -> CroppedMask:
    if not polygons:
        return empty_window(0, 0, 0, 0, image_size or (1, 1))
    points = np.concatenate(polygons).reshape(-1, 2)
    height, width = empty_window_around(points, image_size).image_size
    if np.abs(points[1:] - points[:-1]).sum() > MAX_PERIMETER or height * width >= 2**32:
        raise InputError(f"its polygon is over the limit of {MAX_PERIMETER:,} pixels in length, or its image of 2^32")
    encoded = coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))
    return draw_run_lengths(RunLengthEncoding((height, width), encoded["counts"].decode()))


def draw_run_lengths(encoding: RunLengthEncoding) -> CroppedMask:
    """Decode only the object's bounding box, so that memory and time do not grow with the size of the image."""
    height, width = encoding.size
    runs = decompress_runs(encoding.counts) if isinstance(encoding.counts, str) else np.array(encoding.counts, np.int64)
    if runs.sum() != height * width or (runs < 0).any():
        raise InputError(f"its RLE is damaged: the runs do not add up to its size of {width} x {height} pixels")
    run_ends = runs.cumsum()
    stops = run_ends[1::2][runs[1::2] > 0]
    starts = stops - runs[1::2][runs[1::2] > 0]
    if not len(starts):
        return empty_window(0, 0, 0, 0, encoding.size)

    first_columns, first_rows = np.divmod(starts, height)
    last_columns, last_rows = np.divmod(stops - 1, height)
    wraps_to_next_column = (first_columns != last_columns).any()
    top, bottom = (0, height) if wraps_to_next_column else (int(first_rows.min()), int(last_rows.max()) + 1)
    left, right = int(first_columns[0]), int(last_columns[-1]) + 1
    window = empty_window(top, bottom, left, right, encoding.size)

    starts_in_window = (first_columns - left) * (bottom - top) + first_rows - top
    edges = np.empty(2 * len(starts) + 2, np.int64)
    edges[0], edges[-1] = 0, window.pixels.size
    edges[1:-1:2], edges[2:-1:2] = starts_in_window, starts_in_window + stops - starts
    is_object = np.arange(len(edges) - 1) % 2 == 1
    window.pixels[:] = is_object.repeat(edges[1:] - edges[:-1]).reshape(right - left, bottom - top).T
    return window


def decompress_runs(text: str) -> Array:
    """Decode the text form of run lengths, as `rleFrString` in pycocotools' maskApi.c does.

    Each character, less 48, holds five bits of a signed number, lowest first, and a sixth bit if more follow. From the
    fourth number on, each is the difference to the run two places before it.
    """
    characters = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - 48
    last_positions = np.flatnonzero(characters & 0x20 == 0)
    if not len(characters) or characters[-1] & 0x20 or (characters >> 6).any():
        raise InputError("its RLE is damaged: the counts are not in COCO's compressed form")
    first_positions = np.concatenate([[0], last_positions[:-1] + 1])
    lengths = last_positions - first_positions + 1
    shifts = 5 * (np.arange(len(characters)) - first_positions.repeat(lengths))
    runs: Array = np.add.reduceat((characters & 0x1F) << shifts, first_positions)
    runs -= (characters[last_positions] >> 4 & 1) << 5 * lengths
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs
