"""A look at a dataset before any run: its defects, and a contact sheet."""

from collections import Counter
from itertools import zip_longest

import cv2
import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array, Masks, box
from benchbox.core.grouping import group_by
from benchbox.core.tasks import TASKS
from benchbox.datasets import copies
from benchbox.datasets.loading import LoadedDataset
from benchbox.datasets.store import StoredClip

SHORT = 12
"""Frames in the default window."""
ROWS, WORST, COLUMNS, CELL = 14, 4, 10, 96
BLANK = "blank masks"
PIECES = "masks in several pieces"
HOLES = "masks with holes"
BORDER = "masks that touch the border"
UNUSABLE = "clips with no silhouette"
BRIEF = f"clips under {SHORT} frames"
COPIES = "copies"


def defects(data: LoadedDataset) -> list[Counter[str]]:
    """How often each clip has each defect."""
    originals = copies.group_copies([masks.poses for masks in data.masks])
    sizes = Counter(originals)
    found = [flaws(masks) for masks in terminal.progress(data.masks, len(data.masks), "checking")]
    for counts, original in zip(found, originals, strict=True):
        counts[COPIES] = int(sizes[original] > 1)
        if TASKS[data.info.task].still:
            del counts[UNUSABLE], counts[BRIEF]
    return found


def flaws(stored: StoredClip) -> Counter[str]:
    counts = Counter({BLANK: stored.blank, PIECES: 0, HOLES: 0, BORDER: 0})
    counts.update({UNUSABLE: int(not stored.usable), BRIEF: int(0 < stored.usable < SHORT)})
    if not stored.usable:
        return counts
    masks, (_, height, width), (top, bottom, left, right) = stored.inside(), stored.shape, stored.box
    sides = masks[:, 0], masks[:, -1], masks[..., 0], masks[..., -1]
    at_border = top == 0, bottom == height, left == 0, right == width
    counts[BORDER] = int(np.any([side.any(axis=1) & at for side, at in zip(sides, at_border, strict=True)], 0).sum())
    for mask in masks:
        _, nesting = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        if nesting is not None:
            holes = int((nesting[0, :, 3] >= 0).sum())
            counts.update({HOLES: int(holes > 0), PIECES: int(nesting.shape[1] - holes > 1)})
    return counts


def chosen(data: LoadedDataset, found: list[Counter[str]]) -> list[tuple[int, str]]:
    """Clips of each label in turn, by varied people and views, and then the most flawed. Each has a caption."""
    labels = group_by(range(len(data.clips)), lambda index: data.clips[index].label)
    turned = [np.roll(group, -7 * turn).tolist() for turn, group in enumerate(labels.values())]
    typical = [index for turn in zip_longest(*turned) for index in turn if index is not None]
    typical = typical[: min(max(len(labels), ROWS // 2), ROWS)]
    share = [
        (counts[BLANK] + counts[PIECES]) / max(masks.shape[0], 1)
        for counts, masks in zip(found, data.masks, strict=True)
    ]
    worst = [index for index in np.argsort(share)[::-1].tolist() if share[index] and index not in typical][:WORST]
    return [(index, data.clips[index].label) for index in typical] + [
        (index, f"{share[index]:.0%} blank or in pieces") for index in worst
    ]


def strip(masks: Masks, frames: int = COLUMNS) -> Array:
    """Frames from all through a clip, at one scale, each centred in its cell."""
    cells = np.zeros((frames, CELL, CELL), np.uint8)
    if masks.any():
        picked = np.unique(np.linspace(0, len(masks) - 1, frames).round().astype(int))
        crops = [mask[box(mask)] for mask in masks[picked]]
        scale = (CELL - 8) / max(1, *(max(crop.shape) for crop in crops))
        for cell, crop in zip(cells, crops, strict=False):
            if crop.size:
                height, width = (max(1, round(side * scale)) for side in crop.shape)
                top, left = CELL - 4 - height, (CELL - width) // 2
                scaled = cv2.resize(crop * np.uint8(255), (width, height), interpolation=cv2.INTER_AREA)
                cell[top : top + height, left : left + width] = scaled
    return np.concatenate(cells, axis=1)


def clip_rows(data: LoadedDataset, found: list[Counter[str]]) -> list[tuple[Array, list[str]]]:
    return [(strip(data.masks[index].inside()), [data.clips[index].name, text]) for index, text in chosen(data, found)]


def shape_rows(data: LoadedDataset) -> list[tuple[Array, list[str]]]:
    """A row for each of some classes."""
    classes = list(group_by(range(len(data.clips)), lambda index: data.clips[index].label).items())
    rows = []
    for label, members in classes[:: -(-len(classes) // (ROWS + WORST))]:
        cells = np.hstack([strip(data.masks[index].inside(), 1) for index in members[:: -(-len(members) // COLUMNS)]])
        rows.append((np.pad(cells, [(0, 0), (0, COLUMNS * CELL - cells.shape[1])]), [label]))
    return rows


def contact_sheet(data: LoadedDataset, found: list[Counter[str]]) -> bytes:
    """A PNG file with a row of frames for each of a few clips."""
    from matplotlib.figure import Figure

    from benchbox.core.figures import figure_bytes

    still = TASKS[data.info.task].still
    rows = shape_rows(data) if still else clip_rows(data, found)
    figure = Figure(figsize=(12, 0.5 + 0.96 * len(rows)))
    axes = figure.subplots()
    axes.imshow(np.concatenate([picture for picture, _ in rows]), cmap="gray", vmin=0, vmax=255)
    captions = ["\n".join(terminal.escape_control_characters(line)[-40:] for line in lines) for _, lines in rows]
    axes.set_yticks((np.arange(len(rows)) + 0.5) * CELL, captions, fontsize=9, parse_math=False)
    axes.set_xticks([])
    shown = f"{len(rows)} of {len(data.clips):,} clips, first frame to last"
    if still:
        shown = f"some shapes of {len(rows)} of {len({clip.label for clip in data.clips})} classes"
    axes.set_title(f"{data.info.marked(data.info.name)}: {shown}", loc="left", parse_math=False)
    return figure_bytes(figure, "png", dpi=130, bbox_inches="tight")
