"""A look at a dataset before any run: its defects, and a contact sheet of its masks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import cv2
import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array, Masks, box
from benchbox.core.grouping import group_by
from benchbox.core.tasks import TASKS
from benchbox.datasets import copies
from benchbox.datasets.formats import readers, subtraction, walk
from benchbox.datasets.formats.sources import Source
from benchbox.datasets.loading import LoadedDataset
from benchbox.datasets.read_settings import ReadSettings
from benchbox.datasets.store import StoredClip

DEFAULT_WINDOW_FRAMES = 12
MAX_TYPICAL_ROWS = 14
MAX_WORST_ROWS = 4
CELLS_PER_ROW = 10
CELL_PIXELS = 96
CELL_PADDING = 4
FOOTAGE_CONTEXT = 0.25
"""How much of the scene is shown around a silhouette, as a part of its size. A missed head or foot then shows."""

BLANK = "blank masks"
IN_PIECES = "masks in several pieces"
WITH_HOLES = "masks with holes"
AT_BORDER = "masks that touch the border"
NO_SILHOUETTE = "clips with no silhouette"
TOO_SHORT = f"clips under {DEFAULT_WINDOW_FRAMES} frames"
PARTIAL_BODY = "clips of partial bodies"
COPIES = "copies"


class SheetRow(NamedTuple):
    cells: Sequence[Array]
    """Square pictures of `CELL_PIXELS`, grey or in red, green and blue."""
    caption_lines: Sequence[str]


def count_defects(dataset: LoadedDataset) -> list[Counter[str]]:
    """How often each clip has each kind of defect."""
    copy_groups = copies.group_copies([stored.poses for stored in dataset.masks])
    group_sizes = Counter(copy_groups)
    has_footage = any(stored.origin.footage_path for stored in dataset.masks)
    defects = []
    for stored, group in zip(
        terminal.progress(dataset.masks, len(dataset.masks), "checking"), copy_groups, strict=True
    ):
        counts = count_defective_frames(stored)
        if not TASKS[dataset.info.task].still:
            counts[NO_SILHOUETTE] = int(not stored.usable)
            counts[TOO_SHORT] = int(0 < stored.usable < DEFAULT_WINDOW_FRAMES)
        if has_footage:
            counts[PARTIAL_BODY] = int(stored.origin.partial_body)
        counts[COPIES] = int(group_sizes[group] > 1)
        defects.append(counts)
    return defects


def count_defective_frames(stored: StoredClip) -> Counter[str]:
    counts = Counter({BLANK: stored.blank, IN_PIECES: 0, WITH_HOLES: 0, AT_BORDER: 0})
    if not stored.usable:
        return counts
    masks = stored.inside()
    _, height, width = stored.shape
    top, bottom, left, right = stored.box
    touches_border = (
        (masks[:, 0].any(axis=1) & (top == 0))
        | (masks[:, -1].any(axis=1) & (bottom == height))
        | (masks[..., 0].any(axis=1) & (left == 0))
        | (masks[..., -1].any(axis=1) & (right == width))
    )
    counts[AT_BORDER] = int(touches_border.sum())
    for mask in masks:
        _, hierarchy = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        if hierarchy is not None:
            hole_count = int((hierarchy[0, :, 3] >= 0).sum())
            counts[WITH_HOLES] += hole_count > 0
            counts[IN_PIECES] += hierarchy.shape[1] - hole_count > 1
    return counts


def positions_by_label(dataset: LoadedDataset) -> dict[str, list[int]]:
    return group_by(range(len(dataset.clips)), lambda position: dataset.clips[position].label)


def choose_clips_to_show(dataset: LoadedDataset, defects: Sequence[Counter[str]]) -> dict[int, str]:
    """The positions of some clips of each label, and then of the most defective clips. Each has a caption."""
    classes = positions_by_label(dataset).values()
    # Each class starts at another place, so that the rows show various people and views.
    rotated = [np.roll(positions, -7 * index).tolist() for index, positions in enumerate(classes)]
    interleaved = [position for position in chain.from_iterable(zip_longest(*rotated)) if position is not None]
    row_count = min(max(len(classes), MAX_TYPICAL_ROWS // 2), MAX_TYPICAL_ROWS)
    captions = {position: dataset.clips[position].label for position in interleaved[:row_count]}

    def broken_fraction(position: int) -> float:
        return (defects[position][BLANK] + defects[position][IN_PIECES]) / max(dataset.masks[position].shape[0], 1)

    def severity(position: int) -> tuple[int, float]:
        return defects[position][PARTIAL_BODY], broken_fraction(position)

    others = [position for position in interleaved[row_count:] if any(severity(position))]
    for position in sorted(others, key=severity, reverse=True)[:MAX_WORST_ROWS]:
        captions[position] = f"{broken_fraction(position):.0%} blank or in pieces"
    return {
        position: "partial body" if defects[position][PARTIAL_BODY] else text for position, text in captions.items()
    }


def evenly_spaced_indices(length: int, count: int) -> list[int]:
    return sorted(set(np.linspace(0, length - 1, count).round().astype(int).tolist())) if length else []


def draw_cells(pictures: Sequence[Array]) -> list[Array]:
    """The pictures at one scale, each standing in the middle of a black square."""
    longest_side = max((max(picture.shape[:2]) for picture in pictures), default=1)
    scale = (CELL_PIXELS - 2 * CELL_PADDING) / max(longest_side, 1)
    cells = []
    for picture in pictures:
        cell = np.zeros((CELL_PIXELS, CELL_PIXELS, 3), np.uint8)
        if picture.size:
            height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
            top, left = CELL_PIXELS - CELL_PADDING - height, (CELL_PIXELS - width) // 2
            pixels = picture * np.uint8(255) if picture.dtype == bool else picture
            scaled = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
            cell[top : top + height, left : left + width] = np.atleast_3d(scaled)
        cells.append(cell)
    return cells


def draw_mask_cells(masks: Masks, count: int) -> list[Array]:
    return draw_cells([masks[index][box(masks[index])] for index in evenly_spaced_indices(len(masks), count)])


def draw_footage_cells(stored: StoredClip, footage: Source, settings: ReadSettings) -> list[Array]:
    """Some frames of the footage, each followed by its mask. Frames that show someone are preferred."""
    masks = stored()
    candidates = np.flatnonzero(masks.any(axis=(1, 2))).tolist() or list(range(len(masks)))
    # The first and the last frame with a silhouette tend to show a person who is only half in view.
    picks = evenly_spaced_indices(len(candidates), CELLS_PER_ROW // 2 + 2)
    indices = [candidates[pick] for pick in picks[1:-1] or picks]
    cells = []
    with readers.open_reader(footage, settings.time_axis) as reader:
        frames = chain.from_iterable(reader.blocks(stored.origin.first_frame))
        for index, frame in enumerate(islice(frames, indices[-1] + 1)):
            if index in indices:
                square = square_around(masks[index])
                cells += draw_cells([subtraction.to_bgr(frame)[square][..., ::-1], masks[index][square]])
    return cells


def square_around(mask: Masks) -> tuple[slice, slice]:
    """The rows and columns of a square around the silhouette, cut to the frame. For a blank mask, it is the frame."""
    if not mask.any():
        return slice(None), slice(None)
    rows, columns = box(mask)
    radius = round((0.5 + FOOTAGE_CONTEXT) * max(rows.stop - rows.start, columns.stop - columns.start))
    y, x = (rows.start + rows.stop) // 2, (columns.start + columns.stop) // 2
    return slice(max(0, y - radius), y + radius), slice(max(0, x - radius), x + radius)


def draw_clip_rows(dataset: LoadedDataset, defects: Sequence[Counter[str]]) -> Iterator[SheetRow]:
    """A row of frames for each of some clips."""
    captions = choose_clips_to_show(dataset, defects)
    positions_by_footage = group_by(captions, lambda position: dataset.masks[position].origin.footage_path)
    settings = ReadSettings(time_axis=dataset.info.params.get("time_axis", "auto"))
    footage_cells = {
        position: draw_footage_cells(dataset.masks[position], footage, settings)
        for footage in walk.reopen_sources(filter(None, positions_by_footage))
        for position in positions_by_footage[footage.where]
    }
    for position, caption in captions.items():
        cells = footage_cells.get(position) or draw_mask_cells(dataset.masks[position].inside(), CELLS_PER_ROW)
        yield SheetRow(cells, [dataset.clips[position].name, caption])


def draw_shape_rows(dataset: LoadedDataset) -> Iterator[SheetRow]:
    """A row of shapes for each of some classes. The shapes of a single class, or without labels, fill several rows."""
    classes = list(positions_by_label(dataset).items())
    rows_per_class = MAX_TYPICAL_ROWS // 2 if len(classes) == 1 else 1
    for class_index in evenly_spaced_indices(len(classes), MAX_TYPICAL_ROWS + MAX_WORST_ROWS):
        label, positions = classes[class_index]
        shown = [positions[index] for index in evenly_spaced_indices(len(positions), CELLS_PER_ROW * rows_per_class)]
        cells = [draw_mask_cells(dataset.masks[position].inside(), 1)[0] for position in shown]
        for first in range(0, len(cells), CELLS_PER_ROW):
            yield SheetRow(cells[first : first + CELLS_PER_ROW], [label])


def draw_contact_sheet(dataset: LoadedDataset, defects: Sequence[Counter[str]]) -> bytes:
    """A PNG file with a row of masks for each of a few clips, or for each of a few classes of still shapes."""
    from matplotlib.figure import Figure

    from benchbox.core.figures import figure_bytes

    if TASKS[dataset.info.task].still:
        rows = list(draw_shape_rows(dataset))
        contents = f"{sum(len(row.cells) for row in rows)} of {len(dataset.clips):,} shapes"
        if dataset.has_labels:
            shown_classes = {row.caption_lines[0] for row in rows}
            contents += f", from {len(shown_classes)} of {len(positions_by_label(dataset)):,} classes"
    else:
        rows = list(draw_clip_rows(dataset, defects))
        contents = f"{len(rows)} of {len(dataset.clips):,} clips, with time from left to right"
    sheet = np.zeros((len(rows) * CELL_PIXELS, CELLS_PER_ROW * CELL_PIXELS, 3), np.uint8)
    for strip, row in zip(np.split(sheet, len(rows)), rows, strict=True):
        if row.cells:
            strip[:, : len(row.cells) * CELL_PIXELS] = np.hstack(row.cells)

    figure = Figure(figsize=(12, 0.5 + 0.96 * len(rows)))
    axes = figure.subplots()
    axes.imshow(sheet)
    captions = ["\n".join(terminal.escape_control_characters(line)[-40:] for line in row.caption_lines) for row in rows]
    axes.set_yticks((np.arange(len(rows)) + 0.5) * CELL_PIXELS, captions, fontsize=9, parse_math=False)
    axes.set_xticks([])
    axes.set_title(f"{dataset.info.mark_if_synthetic(dataset.info.name)}: {contents}", loc="left", parse_math=False)
    return figure_bytes(figure, "png", dpi=130, bbox_inches="tight")
