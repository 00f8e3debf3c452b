"""Finding what an image holds besides its shape: a margin, a drawn frame, or stray marks."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks, box
from benchbox.datasets.formats import outlines
from benchbox.datasets.formats.outlines import fill_outline, piece_outlines

MIN_PANEL_SPAN = 0.45
"""A rectangle that spans less of its image's width and height may well be a small shape, and not a picture."""
MIN_RECTANGULARITY = 0.95
"""The least part of its bounding box that a rectangle fills. It allows for a scan that is slightly askew."""
MIN_FRAME_RECTANGULARITY = 0.97
"""The least part of the smallest rectangle around it, at any angle, that the inside of a frame fills."""
MIN_FRAME_SIDE = 16
MAX_FRAME_THICKNESS = 0.08
"""As a part of the frame's longer side. Thicker walls that are joined to what they enclose belong to the shape."""
MIN_SHAPE_FRACTION = 0.001
"""The least part of a panel that a shape takes up."""
STRAY_MARK_FRACTION = 0.02
"""A piece that is smaller than this part of the largest piece is a stray mark, unless it lies close to the shape."""
SPECK_FRACTION = 0.002
"""A piece that is smaller than this part of the largest piece is a stray mark wherever it lies."""
CLOSE_DISTANCE = 0.03
"""How far a small piece may lie from the shape and still belong to it, as a part of the shape's size."""


class Panel(NamedTuple):
    """A rectangle of background that encloses a shape, and that a margin or a frame surrounds."""

    region: Masks
    """The rectangle, including the shape."""
    area: int
    shape_area: int


class TouchedFrame(NamedTuple):
    """What remains when a frame is cut off the shape that touches it."""

    shape: Masks
    is_certain: bool
    """False if the shape is so plain that it could be a notch in what the frame encloses."""


def is_panel_sized(height: int, width: int, image_shape: tuple[int, ...]) -> bool:
    return max(height / image_shape[0], width / image_shape[1]) >= MIN_PANEL_SPAN


def find_rectangles(mask: Masks) -> list[Masks]:
    """The pieces of the mask that are rectangles once their holes are filled, without the whole image.

    A small piece counts only if it is the largest one.
    """
    contours = [contour for contour in piece_outlines(mask) if cv2.boundingRect(contour)[2:] != mask.shape[::-1]]
    largest = max(contours, key=cv2.contourArea, default=None)
    rectangles = []
    for contour in contours:
        _, _, width, height = cv2.boundingRect(contour)
        is_candidate = contour is largest or is_panel_sized(height, width, mask.shape)
        if is_candidate and cv2.contourArea(contour) >= MIN_RECTANGULARITY * (width - 1) * (height - 1):
            rectangles.append(fill_outline(contour, mask.shape))
    return rectangles


def is_large(region: Masks) -> bool:
    height, width = region[box(region)].shape
    return is_panel_sized(height, width, region.shape)


def is_rectangle(mask: Masks) -> bool:
    return bool(np.count_nonzero(mask) >= MIN_RECTANGULARITY * mask[box(mask)].size)


def find_innermost_panel(foreground: Masks) -> Panel | None:
    """The smallest panel of background with foreground inside it. Foreground outside it is a margin or a frame."""
    panels = [
        Panel(region, int(np.count_nonzero(region)), int(np.count_nonzero(region & foreground)))
        for region in find_rectangles(~foreground)
    ]
    panels = [
        panel
        for panel in panels
        if panel.shape_area >= max(16, MIN_SHAPE_FRACTION * panel.area)
        and (is_large(panel.region) or is_small_picture(panel.region, foreground))
    ]
    return min(panels, key=lambda panel: panel.area, default=None)


def is_small_picture(region: Masks, foreground: Masks) -> bool:
    """Whether a small rectangle lies in a margin or in a frame, and is not just a hole in a larger shape."""
    with_surround = remove_stray_marks(foreground | region)
    if corner_pixels(with_surround).all():
        return is_rectangle(with_surround)
    return is_rectangle(with_surround) and not outlines.has_only_plain_pieces(foreground & region)


def find_panel_touched_by_shape(foreground: Masks) -> Panel | None:
    """The panel inside a margin that the shape runs into. Only the panel's four corners still show where it is."""
    rows, columns = box(~foreground)
    height, width = foreground.shape
    if not (0 < rows.start < rows.stop < height and 0 < columns.start < columns.stop < width):
        return None
    contents = foreground[rows, columns]
    if corner_pixels(contents).any():
        return None
    shape_area = int(np.count_nonzero(contents))
    if is_panel_sized(contents.shape[0], contents.shape[1], foreground.shape):
        holds_shape = shape_area >= (1 - MIN_RECTANGULARITY) * contents.size or outlines.has_shape_on_edge(contents)
    else:
        holds_shape = outlines.has_shape_on_edge(contents) and not outlines.has_only_plain_pieces(~contents)
    if not holds_shape:
        return None
    region = np.zeros_like(foreground)
    region[rows, columns] = True
    return Panel(region, contents.size, shape_area)


def find_frame_touched_by_shape(foreground: Masks) -> TouchedFrame | None:
    """A thin rectangular frame that is joined to the shape. The holes of the two together span a rectangle."""
    contours, hierarchy = cv2.findContours(foreground.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    outermost = max(range(len(contours)), key=lambda index: cv2.contourArea(contours[index]))
    holes = [contour for contour, links in zip(contours, hierarchy[0], strict=True) if links[3] == outermost]
    areas = [cv2.contourArea(hole) for hole in holes]
    is_perforated_plate = all(map(outlines.is_plain, holes)) and max(areas, default=0) <= 0.9 * sum(areas)
    if is_perforated_plate:
        return None
    hull = cv2.convexHull(np.concatenate(holes))
    centre, sides, angle = cv2.minAreaRect(hull)
    if min(sides) < MIN_FRAME_SIDE or cv2.contourArea(hull) < MIN_FRAME_RECTANGULARITY * sides[0] * sides[1]:
        return None

    # The outline of a hole runs along the frame's innermost pixels.
    interior = shrink(fill_outline(hull, foreground.shape), 1)
    distance = cv2.distanceTransform((~interior).view(np.uint8), cv2.DIST_C, 3).astype(np.int32)
    coverage = np.bincount(distance[foreground], minlength=distance.max() + 1) / np.bincount(distance.ravel())
    clear_distances = np.flatnonzero(coverage[1:] < 1 / 2)
    if not clear_distances.size or clear_distances[0] > MAX_FRAME_THICKNESS * max(sides):
        return None
    reach = int(clear_distances[0]) + 2  # The edges of a scanned frame are ragged.

    # Ragged remains of the frame would cling to the shape, so the ring next to the frame is judged with the frame.
    inside, outside = foreground & shrink(interior, 1), foreground & (distance > reach)
    _, pieces = cv2.connectedComponents(foreground.view(np.uint8))
    column, row = contours[outermost][0, 0]
    joined_to_frame = inside & (pieces == pieces[row, column])
    contents = upright_crop(joined_to_frame, centre, (sides[0] - 4, sides[1] - 4), angle)
    if np.count_nonzero(contents) < max(16, MIN_SHAPE_FRACTION * contents.size):
        return None
    if not any(outlines.edge_contacts(contents)):
        return None
    beside_frame = foreground & interior & grow(inside, 1)
    across_frame = foreground & grow(inside, reach + 1) & grow(outside, reach + 1)
    _, remains = cv2.connectedComponents((beside_frame | across_frame | outside).view(np.uint8))
    return TouchedFrame(np.isin(remains, np.unique(remains[inside])), outlines.has_shape_on_edge(contents))


def upright_crop(mask: Masks, centre: Sequence[float], sides: Sequence[float], angle: float) -> Masks:
    """The part of the mask inside a rectangle that is turned by `angle` degrees, as OpenCV describes one."""
    width, height = round(sides[0]) + 1, round(sides[1]) + 1
    transform = cv2.getRotationMatrix2D(centre, angle, 1)
    transform[:, 2] += np.array([width - 1, height - 1]) / 2 - centre
    return cv2.warpAffine(mask.view(np.uint8), transform, (width, height), flags=cv2.INTER_NEAREST).view(bool)


def corner_pixels(image: Array) -> Array:
    corners: Array = image[[0, 0, -1, -1], [0, -1, 0, -1]]
    return corners


def has_four_corner_pieces(mask: Masks) -> bool:
    """Whether a different piece lies in each corner of the mask's box, like the background of a tight crop."""
    _, pieces = cv2.connectedComponents(np.ascontiguousarray(mask[box(mask)]).view(np.uint8))
    return len(set(corner_pixels(pieces).tolist()) - {0}) == 4


def shrink(region: Masks, pixels: int) -> Masks:
    window = np.ones((2 * pixels + 1, 2 * pixels + 1), np.uint8)
    return cv2.erode(region.view(np.uint8), window, borderValue=(0,)).view(bool)


def grow(region: Masks, pixels: int) -> Masks:
    window = np.ones((2 * pixels + 1, 2 * pixels + 1), np.uint8)
    return cv2.dilate(region.view(np.uint8), window).view(bool)


def rim_of(region: Masks) -> Masks:
    """A ring of pixels just inside the region. The outermost ring is skipped, because it may be blurred."""
    return shrink(region, 1) & ~shrink(region, 2)


def holds_drawing(grey: Array, region: Masks, foreground: str = "auto") -> bool:
    """Whether the region is an even background with a shape on it, which is light or dark if `foreground` says so."""
    rim, interior = grey[rim_of(region)].astype(np.float32), grey[shrink(region, 1)].astype(np.float32)
    if not rim.size:
        return False
    background = np.median(rim)
    difference = abs(interior - background)
    contrast = difference.max()
    if contrast <= grey.max() / 4 or np.mean(abs(rim - background) <= contrast / 8) < 0.85:
        return False
    is_shape = difference > contrast / 2
    shade = "light" if interior[is_shape].mean() > background else "dark"
    has_two_shades = np.mean((difference <= contrast / 8) | (difference >= contrast * 3 / 4)) >= 0.85
    return bool(has_two_shades and is_shape.mean() >= MIN_SHAPE_FRACTION and foreground in ("auto", shade))


def paint_over_margin(image: Array, picture: Masks) -> Array:
    """A copy of the image in which everything outside the picture has the colour of the picture's rim."""
    painted = image.copy()
    rim = rim_of(picture)
    painted[~picture] = np.median(image[rim], axis=0) if rim.any() else 0
    return painted


def remove_stray_marks(mask: Masks) -> Masks:
    """The mask without its specks, and without small pieces that lie far from the shape."""
    bounds = box(mask)
    if not mask[bounds].size:
        return mask
    count, pieces, statistics, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask[bounds]).view(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA].copy()
    areas[0] = 0  # Piece 0 is the background.
    is_kept = areas >= STRAY_MARK_FRACTION * areas.max()
    if np.count_nonzero(is_kept) == count - 1:
        return mask
    large_pieces = is_kept[pieces]
    distance = 1 + int(CLOSE_DISTANCE * max(large_pieces[box(large_pieces)].shape))
    vicinity = grow(large_pieces, distance)
    is_close = np.bincount(pieces[vicinity & mask[bounds]], minlength=count) > 0
    is_kept |= is_close & (areas > max(1, SPECK_FRACTION * areas.max()))
    cleaned = np.zeros_like(mask)
    cleaned[bounds] = is_kept[pieces]
    return cleaned
