"""The skeleton of each frame: where its end points, branch points and lines lie."""

from typing import Annotated, Any

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.descriptors.step_pictures import GREY, ORANGE
from benchbox_plugins.geometry.scale import dilate_one_pixel, shrink_to_size

CellCount = Annotated[int, Meta(ge=1, le=16)]

NEIGHBOUR_BITS = np.array([[1, 2, 4], [128, 0, 8], [64, 32, 16]], np.float32)
"""One bit for each of a pixel's eight neighbours, in clockwise order."""
BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
CROSSING_NUMBER_OF_BYTE = (np.roll(BITS_OF_BYTE, 1, axis=1) < BITS_OF_BYTE).sum(axis=1)
"""For each pattern of neighbours, the number of separate arcs that its set bits form."""


def skeleton(
    mask: Masks,
    *,
    rows: CellCount = 4,
    columns: CellCount = 3,
    prune: Annotated[float, Meta(ge=0, le=0.5)] = 0.05,
    size: Annotated[int, Meta(ge=8, le=1024)] = 128,
) -> Array:
    """The end points, branch points and length of each frame's skeleton, in total and on a grid over the silhouette.

    rows: the number of grid rows
    columns: the number of grid columns
    prune: the length that is cut from every end to remove spurs, as a fraction of the silhouette's longer side
    size: the size in pixels that a much larger person is scaled down to
    """
    [mask] = shrink_to_size(mask[None], size)
    lines = pruned_skeleton(mask, prune)
    end_points, branch_points = end_and_branch_points(lines)
    relative_length = lines / max(lines.shape)
    counts = np.array([sum_on_grid(image, rows, columns) for image in (end_points, branch_points, relative_length)])
    # Square roots keep a crowded cell from dominating.
    return np.asarray(np.sqrt(np.append(counts.sum(axis=1), counts)))


def pruned_skeleton(mask: Masks, prune_fraction: float) -> Masks:
    """Thin the silhouette to lines, shorten each line from its free end, and crop to the silhouette's bounding box."""
    import mahotas

    lines: Masks = mahotas.thin(mask)[benchbox.box(mask)]
    for _ in range(round(prune_fraction * max(lines.shape))):
        lines &= crossing_numbers(lines) != 1
    return lines


def end_and_branch_points(lines: Masks) -> tuple[Masks, Masks]:
    """Mark the skeleton's pixels from which one line leaves, and those from which three or more leave."""
    crossings = crossing_numbers(lines)
    return lines & (crossings == 1), lines & (crossings >= 3)


def crossing_numbers(lines: Masks) -> Array:
    """Count the lines that leave each pixel, as the separate arcs of set pixels among its eight neighbours."""
    patterns = cv2.filter2D(lines.view(np.uint8), -1, NEIGHBOUR_BITS, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(CROSSING_NUMBER_OF_BYTE.take(patterns))


def sum_on_grid(image: Array, rows: int, columns: int) -> Array:
    """Return the sum of the image in each cell of a grid, row by row."""
    height, width = image.shape
    y, x = np.nonzero(image)
    cells = (y * rows // height) * columns + (x * columns // width)
    return np.bincount(cells, image[y, x], minlength=rows * columns)


def name_features(*, rows: int, columns: int, **_: Any) -> list[str]:
    totals = ["end_points", "branch_points", "skeleton_length"]
    return totals + combine_names(totals, numbered_names("row", rows), numbered_names("column", columns))


def draw_steps(masks: Masks, *, prune: float, size: int, **_: Any) -> list[Picture]:
    [mask] = shrink_to_size(benchbox.crop(masks[len(masks) // 2])[None], size)

    def draw_on_silhouette(pixels: Masks) -> Array:
        image = mask[benchbox.box(mask)][..., None] * np.array(GREY, np.uint8)
        image[pixels] = ORANGE
        return np.pad(image, [(2, 2), (2, 2), (0, 0)])

    lines = pruned_skeleton(mask, prune)
    end_points, branch_points = end_and_branch_points(lines)
    panels = {
        "thinned": pruned_skeleton(mask, 0),
        "pruned": lines,
        "end points": dilate_one_pixel(end_points),
        "branch points": dilate_one_pixel(branch_points),
    }
    return [Picture("The skeleton", {title: draw_on_silhouette(pixels) for title, pixels in panels.items()})]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    return [
        benchbox.Descriptor.per_frame(
            "skeleton",
            skeleton,
            action=benchbox.Defaults(filters=["face-right"]),
            gait=benchbox.Defaults(filters=["face-right"], classifier="hmm:emission=gaussian"),
            cache=True,
            steps=draw_steps,
            feature_names=name_features,
        )
    ]
