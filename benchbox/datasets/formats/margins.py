"""Finding what an image holds besides its shape: a margin, a drawn frame, or stray marks."""

from typing import NamedTuple

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks, box

MIN_PANEL_SPAN = 0.45
"""The picture inside a margin or a frame takes up at least this part of its image's width, or of its height."""
MIN_RECTANGULARITY = 0.95
"""The least part of its bounding box that a rectangle fills. It allows for a scan that is slightly askew."""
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


def is_panel_sized(height: int, width: int, image_shape: tuple[int, ...]) -> bool:
    return max(height / image_shape[0], width / image_shape[1]) >= MIN_PANEL_SPAN


def find_large_rectangles(mask: Masks) -> list[Masks]:
    """The pieces of the mask that are large rectangles once their holes are filled, without the whole image."""
    contours, hierarchy = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rectangles = []
    for index, contour in enumerate(contours):
        _, _, width, height = cv2.boundingRect(contour)
        is_hole = hierarchy[0, index, 3] >= 0
        if is_hole or (height, width) == mask.shape or not is_panel_sized(height, width, mask.shape):
            continue
        if cv2.contourArea(contour) >= MIN_RECTANGULARITY * (width - 1) * (height - 1):
            filled = np.zeros(mask.shape, np.uint8)
            cv2.drawContours(filled, [contour], 0, 1, cv2.FILLED)
            rectangles.append(filled.view(bool))
    return rectangles


def is_rectangle(mask: Masks) -> bool:
    return bool(np.count_nonzero(mask) >= MIN_RECTANGULARITY * mask[box(mask)].size)


def find_innermost_panel(foreground: Masks) -> Panel | None:
    """The smallest panel of background with foreground inside it. Foreground outside it is a margin or a frame."""
    panels = [
        Panel(region, int(np.count_nonzero(region)), int(np.count_nonzero(region & foreground)))
        for region in find_large_rectangles(~foreground)
    ]
    panels = [panel for panel in panels if panel.shape_area >= max(16, MIN_SHAPE_FRACTION * panel.area)]
    return min(panels, key=lambda panel: panel.area, default=None)


def find_panel_touched_by_shape(foreground: Masks) -> Panel | None:
    """The panel inside a margin that the shape runs into. Only the panel's four corners still show where it is."""
    rows, columns = box(~foreground)
    height, width = foreground.shape
    if not (0 < rows.start < rows.stop < height and 0 < columns.start < columns.stop < width):
        return None
    contents = foreground[rows, columns]
    shape_area = int(np.count_nonzero(contents))
    is_large = is_panel_sized(contents.shape[0], contents.shape[1], foreground.shape)
    if not is_large or corner_pixels(contents).any() or shape_area < (1 - MIN_RECTANGULARITY) * contents.size:
        return None
    region = np.zeros_like(foreground)
    region[rows, columns] = True
    return Panel(region, contents.size, shape_area)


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
    vicinity = cv2.dilate(large_pieces.view(np.uint8), np.ones((2 * distance + 1, 2 * distance + 1), np.uint8))
    is_close = np.bincount(pieces[vicinity.view(bool) & mask[bounds]], minlength=count) > 0
    is_kept |= is_close & (areas > max(1, SPECK_FRACTION * areas.max()))
    cleaned = np.zeros_like(mask)
    cleaned[bounds] = is_kept[pieces]
    return cleaned
