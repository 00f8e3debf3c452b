"""Label images, in which each pixel holds the ID of an object: as DAVIS, MOTS, SAM 2 and Cellpose save them."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks, box
from benchbox.core.errors import InputError, abbreviated_list

MOTS_IDS = range(1000, 3000)
"""MOTS numbers its objects as 1000 times the class (1 for cars, 2 for pedestrians) plus the instance."""
MOTS_IGNORE_REGION = 10000
MOTS_RULE = "the objects of a MOTS label image, without the ignore region"
VOID_LABEL = 255
"""PASCAL VOC and DAVIS mark the pixels that nobody labelled with this value."""
MAX_LABELS_PER_BODY = 64
JOINING_DISTANCE = 0.03
"""Pieces that lie within this part of the silhouette's size of each other are one body."""
FAR_DISTANCE = 0.25
"""A piece that lies further than this part of the largest body's size from it may be an object though it is small."""
MIN_NEAR_BODY_FRACTION = 0.1
MIN_FAR_BODY_FRACTION = 0.01


class CroppedMask(NamedTuple):
    """An `(h, w)` mask that was cut out of a larger image."""

    mask: Masks
    top_left: tuple[int, int] = (0, 0)


@cache
def davis_ids_by_colour() -> dict[int, int]:
    """The object ID of each `0xRRGGBB` colour in the palette of PASCAL VOC, which DAVIS and SAM 2 use too."""
    ids_by_colour = {}
    for object_id in range(256):
        colour = 0
        for bit in range(8):  # The bits of the ID go to red, green and blue in turn, from the highest bit down.
            colour |= (object_id >> bit & 1) << (23 - 8 * (bit % 3) - bit // 3)
        ids_by_colour[colour] = object_id
    return ids_by_colour


def to_object_ids(frames: Array, *, has_channels: bool) -> Array:
    """Each pixel's object ID. A grey is its own ID, and a colour is its place in DAVIS's palette or else `0xRRGGBB`."""
    if not has_channels:
        return frames
    blue, green, red = (frames[..., channel].astype(np.int32) for channel in range(3))
    colours = red << 16 | green << 8 | blue
    distinct = np.unique(colours)
    ids = [
        colour & 255 if colour == (colour & 255) * 0x010101 else davis_ids_by_colour().get(colour, colour)
        for colour in distinct.tolist()
    ]
    return np.array(ids, np.int32)[np.searchsorted(distinct, colours)]


def is_label_image(ids: Array) -> bool:
    """Whether most of an `(H, W)` image's values fill patches, as labels do and as the greys of a soft edge do not."""
    corner = ids[:-1, :-1]
    in_patch = (corner == ids[1:, :-1]) & (corner == ids[:-1, 1:]) & (corner == ids[1:, 1:])
    return len(np.unique(corner[in_patch])) > len(np.unique(ids)) * 2 / 3


def is_mots(frame: Array) -> bool:
    """Whether the frame holds something, and nothing but MOTS's IDs and its ignore region."""
    if frame.ndim != 2 or frame.dtype.kind not in "iu" or frame.itemsize == 1 or frame.max() < MOTS_IDS.start:
        return False
    values = set(np.unique(frame).tolist()) - {0, MOTS_IGNORE_REGION}
    return all(value in MOTS_IDS for value in values) and is_label_image(frame)


def mots_objects(frames: Array) -> Masks:
    is_object: Masks = (frames > 0) & (frames != MOTS_IGNORE_REGION)
    return is_object


def list_object_ids(ids: Array) -> list[int]:
    """The IDs in an `(H, W)` label image, without the background, MOTS's ignore region and the void label."""
    values = np.unique(ids).astype(np.int64).tolist()
    border_values, counts = np.unique(np.concatenate([ids[0], ids[-1], ids[:, 0], ids[:, -1]]), return_counts=True)
    background = 0 if 0 in border_values or counts.max() < counts.sum() / 2 else border_values[counts.argmax()]
    objects = [value for value in values if value != background]
    if is_mots(ids):
        return [value for value in objects if value != MOTS_IGNORE_REGION]
    if len(objects) > 1 and objects[-1] == VOID_LABEL and objects[-2] <= MAX_LABELS_PER_BODY:
        return objects[:-1]
    return objects


def crop_objects(ids: Array, padding: int = 0) -> Iterator[tuple[int, CroppedMask]]:
    """Each object's ID and its mask, cropped to its box. `padding` is a border that was added to `ids`."""
    from scipy.ndimage import find_objects

    values = np.unique(ids)
    objects = set(list_object_ids(ids))
    all_bounds = find_objects(np.searchsorted(values, ids) + 1)
    for value, (rows, columns) in zip(values.tolist(), all_bounds, strict=True):
        if value in objects:
            yield int(value), CroppedMask(ids[rows, columns] == value, (rows.start - padding, columns.start - padding))


def require_lossless(path: str, *, lossy: bool) -> None:
    if lossy:
        raise InputError(
            f"{path} was compressed with loss, which changes object IDs, so object=ID cannot be used; "
            "save the label images as PNG"
        )


def missing_object_error(path: str, object_id: int, present_ids: Iterable[int]) -> InputError:
    return InputError(f"{path} has no object {object_id}; its objects are {describe_ids(present_ids)}")


def describe_ids(object_ids: Iterable[int]) -> str:
    return abbreviated_list([str(object_id) for object_id in sorted(object_ids)], 12) or "none"


def has_several_values(frames: Array, masks: Masks) -> bool:
    """Whether the pixels under the masks differ from each other. Both may be one frame or several."""
    bounds = (slice(None),) * (masks.ndim - 2) + box(masks)
    values = frames[bounds][masks[bounds]]
    return bool(len(values) and (values != values[0]).any())


def shows_separate_bodies(frame: Array, mask: Masks) -> bool:
    """Whether the mask covers several objects, and not the labelled parts of one body.

    The parts of one body touch or nearly touch. So another body is a sizeable piece that lies apart from the largest
    one, and that has labels of its own. A piece with the same label is a part of the body that something hides.
    """
    bounds = box(mask)
    frame, mask = frame[bounds], np.ascontiguousarray(mask[bounds])
    if not mask.size or cv2.connectedComponents(mask.view(np.uint8))[0] <= 2:
        return False
    window_size = 2 + int(JOINING_DISTANCE * largest_piece_size(mask))
    joined = cv2.dilate(mask.view(np.uint8), np.ones((window_size, window_size), np.uint8))
    _, bodies, statistics, _ = cv2.connectedComponentsWithStats(joined)
    body_of_pixel = bodies[mask]
    ids = to_object_ids(frame[mask], has_channels=frame.ndim == 3)
    areas = np.bincount(body_of_pixel)
    largest = int(areas.argmax())
    largest_ids = np.unique(ids[body_of_pixel == largest])
    for body in np.flatnonzero(areas >= MIN_FAR_BODY_FRACTION * areas[largest]):
        is_far = gap_between(statistics[body], statistics[largest]) > FAR_DISTANCE * statistics[largest, 2:4].max()
        if body != largest and (is_far or areas[body] >= MIN_NEAR_BODY_FRACTION * areas[largest]):
            body_ids = ids[body_of_pixel == body]
            is_labelled = len(np.unique(body_ids)) <= min(MAX_LABELS_PER_BODY, len(body_ids) / 16)
            if is_labelled and np.isin(body_ids, largest_ids).mean() < 1 / 2:
                return True
    return False


def largest_piece_size(mask: Masks) -> int:
    """The longer side of the bounding box of the mask's largest connected piece."""
    statistics = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]
    return int(statistics[statistics[:, cv2.CC_STAT_AREA].argmax(), 2:4].max())


def gap_between(first_box: Array, second_box: Array) -> int:
    """The distance between two boxes, each given as left, top, width and height. It is negative if they overlap."""
    later_start = np.maximum(first_box[:2], second_box[:2])
    earlier_end = np.minimum(first_box[:2] + first_box[2:4], second_box[:2] + second_box[2:4])
    return int((later_start - earlier_end).max())
