"""`benchbox.errors`: a result's wrong answers, each beside the gallery clips that it was held against."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchbox.core import terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.arrays import Masks
from benchbox.core.components import Filter
from benchbox.core.figures import NotebookFigure
from benchbox.datasets.loading import LoadedDataset
from benchbox.experiments.consistency import installed_protocol, splits_of
from benchbox.extraction.clip_features import apply_filters, clip_seed
from benchbox.inspection.dataset_survey import CELL, strip
from benchbox.inspection.distance_matrix import load_data_of_result, read_result
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry, load_registry
from benchbox.registry.spec import format_spec
from benchbox.results import retrieval
from benchbox.results.schema import Prediction, Result

ROWS = 10
"""On a page."""
MAX_PAGES = 40
FRAMES = 4
CAPTION = 34
"""Pixels above each picture."""
RIGHT, WRONG = "#1a7f5a", "#c0392b"


class Panel(NamedTuple):
    masks: Masks
    caption: str
    colour: str = "black"


@validate_arguments
def errors(
    result: Result | str | Path,
    *,
    dataset: Any = None,
    data: str | Path | None = None,
    plugin: Any = None,
    rows: int = ROWS,
    pages: int = MAX_PAGES,
) -> list[Figure]:
    """Pages of each wrong clip beside its match and the nearest of its true class, or of a query's nearest shapes."""
    registry = load_registry(plugin)
    found = read_result(result, registry)
    loaded = load_data_of_result(found, dataset, data, registry)
    wrong = mistakes(found)
    shown = sorted(wrong, key=lambda prediction: not prediction.nearest)[: rows * pages]
    what = "queries miss some of their class, worst first" if found.scores.retrieval else "answers are wrong"
    title = f"{found.descriptor.name} on {found.dataset.marked(found.dataset.name)}, {format_spec(found.protocol)}: "
    title += f"{len(wrong):,} of {len(found.predictions):,} {what}"
    if len(shown) < len(wrong):
        title += f"; {len(shown)} are drawn"
    painter, frames = Painter(found, loaded, registry), 1 if found.still else FRAMES
    starts = terminal.progress(range(0, max(len(shown), 1), rows), None, "drawing")
    return [page(title, list(map(painter.row, shown[start : start + rows])), frames) for start in starts]


def mistakes(result: Result) -> list[Prediction]:
    if not result.scores.retrieval:
        return [prediction for prediction in result.predictions if prediction.rank != 1]
    others = retrieval.count_relevant(result.clips)
    queries = [one for one in result.predictions if others[one.clip]]
    shares = {one.clip: np.divide(*retrieval.bulls_eye(one, others[one.clip])) for one in queries}
    missing = [one for one in queries if shares[one.clip] < 1 or one.rank != 1]
    return sorted(missing, key=lambda prediction: shares[prediction.clip])


class Painter:
    def __init__(self, result: Result, data: LoadedDataset, registry: Registry) -> None:
        self.result, self.data = result, data
        self.position = {clip.name: number for number, clip in enumerate(result.clips)}
        self.splits = {split.name: split for split in splits_of(result, installed_protocol(result, registry))}
        self.perturbs = [resolve_single_choice(Filter, format_spec(result.perturb), registry)] if result.perturb else []

    def row(self, prediction: Prediction) -> list[Panel]:
        position = self.position[prediction.clip]
        label, stored = self.result.clips[position].label, self.data.masks[position]
        masks = stored()
        seed = clip_seed(self.result.seed, stored)
        masks = apply_filters(masks[masks.any(axis=(1, 2))], self.perturbs, prediction.clip, seed)[0]
        said = "" if self.result.still else f", taken for {prediction.predicted or 'nothing'}"
        panels = [Panel(masks, f"{prediction.clip}\n{label}{said}")]
        for other, distance in self.neighbours(prediction, label):
            clip = self.result.clips[other]
            measure = f"{distance:.3g}" if distance is not None else "an example"
            caption = f"{clip.name}\n{measure}" if self.result.still else f"{clip.name}\n{clip.label}, {measure}"
            panels.append(Panel(self.data.masks[other].inside(), caption, RIGHT if clip.label == label else WRONG))
        return panels

    def neighbours(self, prediction: Prediction, label: str) -> list[tuple[int, float | None]]:
        """Where the result kept no distances, the gallery's first clip of the predicted and of the true class."""
        if prediction.nearest:
            return [(self.position[name], distance) for name, distance in prediction.nearest]
        first = {self.result.clips[other].label: other for other in self.splits[prediction.split].gallery[::-1]}
        return [(first[name], None) for name in (prediction.predicted, label) if name in first]


def page(title: str, rows: Sequence[Sequence[Panel]], frames: int) -> Figure:
    width, height = frames * CELL + 12, CELL + CAPTION
    across = max(map(len, rows), default=1)
    picture = np.full((max(len(rows), 1) * height, max(across * width, 9 * CELL)), 255, np.uint8)
    figure = NotebookFigure(figsize=(picture.shape[1] / 100, picture.shape[0] / 100 + 0.4))
    axes = figure.add_axes((0, 0, 1, len(picture) / (len(picture) + 40)))
    for down, row in enumerate(rows):
        for number, panel in enumerate(row):
            top, left = down * height + CAPTION, number * width + 6
            picture[top : top + CELL, left : left + frames * CELL] = strip(panel.masks, frames)
            caption = "\n".join(
                terminal.escape_control_characters(line)[-width // 6 :] for line in panel.caption.split("\n")[-2:]
            )
            axes.text(left, top - 4, caption, va="bottom", size=7, color=panel.colour, parse_math=False)
    axes.imshow(picture, cmap="gray", vmin=0, vmax=255, interpolation="none")
    axes.set_axis_off()
    figure.suptitle(
        terminal.escape_control_characters(title),
        x=0.006,
        y=1 - 12 / (len(picture) + 40),
        ha="left",
        size=9,
        parse_math=False,
    )
    return figure
