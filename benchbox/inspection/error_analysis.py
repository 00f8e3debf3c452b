"""`benchbox.errors`: pages that show a result's mistakes beside the gallery clips that they were matched with."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import matplotlib
import matplotlib.path
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from benchbox.core import figures, terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.arrays import Array, Masks, box
from benchbox.core.components import Filter
from benchbox.core.splits import Split
from benchbox.datasets.loading import LoadedDataset
from benchbox.experiments.consistency import installed_protocol, splits_of_result
from benchbox.extraction.clip_features import apply_filters, clip_seed
from benchbox.inspection.distance_matrix import load_data_of_result, read_result
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry, load_registry
from benchbox.registry.spec import format_spec
from benchbox.results import retrieval
from benchbox.results.schema import Prediction, Result

ROWS_PER_PAGE = 10
MAX_PAGES = 40
FRAMES_PER_CLIP = 4
# Lengths on a page are in pixels of a hundredth of an inch, from its top left corner.
PIXELS_PER_INCH = 100
FRAME_SIZE = 96
FRAME_PADDING = 4
PANEL_GAP = 12
CAPTION_HEIGHT = 34
LINE_HEIGHT = 12
CHARACTER_WIDTH = 6
TITLE_HEIGHT = 40
MIN_PAGE_WIDTH = 9 * FRAME_SIZE
CAPTION_POINTS = 7
SAME_CLASS_COLOUR, OTHER_CLASS_COLOUR = "#1a7f5a", "#c0392b"

Path2D = matplotlib.path.Path


class Panel(NamedTuple):
    """One clip in a row of a page."""

    outlines: Path2D
    caption: tuple[str, str]
    colour: str = "black"


class CaptionLine(NamedTuple):
    x: float
    y: float
    text: str
    colour: str


@validate_arguments
def errors(
    result: Result | str | Path,
    *,
    dataset: Any = None,
    data: str | Path | None = None,
    plugin: Any = None,
    rows: int = ROWS_PER_PAGE,
    pages: int = MAX_PAGES,
) -> list[Figure]:
    """Draw a result's mistakes, one to a row.

    A wrongly labelled clip stands beside its match and the nearest clip of its true class. In retrieval, a query that
    missed some of its class stands beside its nearest images, and the worst queries come first. Green marks the true
    class, and red any other.

    Parameters
    ----------
    result : Result or path
        A result, or its file.
    dataset : Dataset, optional
        The dataset, if the result was run on one that was made in Python.
    data : path, optional
        Where the dataset's files are, if they are not in the usual place.
    plugin : path or list of paths, optional
        The plugin files that the result was run with.
    rows : int
        The number of mistakes on a page.
    pages : int
        The most pages to draw.

    Returns
    -------
    list of matplotlib.figure.Figure
        One figure per page.

    Examples
    --------
    >>> import benchbox
    >>> [result] = benchbox.run("hu", dataset="mannequin:people=3")
    >>> benchbox.errors(result)[0].savefig("errors.png")  # doctest: +SKIP
    """
    registry = load_registry(plugin)
    result = read_result(result, registry)
    builder = PanelBuilder(result, load_data_of_result(result, dataset, data, registry), registry)
    mistakes = find_mistakes(result)
    shown = sorted(mistakes, key=lambda prediction: not prediction.nearest)[: rows * pages]

    what_went_wrong = (
        "queries miss some of their class, worst first" if result.scores.retrieval else "answers are wrong"
    )
    title = (
        f"{result.descriptor.name} on {result.dataset.mark_if_synthetic(result.dataset.name)}, "
        f"{format_spec(result.protocol)}: "
        f"{len(mistakes):,} of {len(result.predictions):,} {what_went_wrong}"
    )
    if len(shown) < len(mistakes):
        title += f"; {len(shown)} are drawn"
    return [
        draw_page(title, list(map(builder.panels_of_mistake, shown[start : start + rows])), builder.frame_count)
        for start in terminal.progress(range(0, max(len(shown), 1), rows), None, "drawing")
    ]


def find_mistakes(result: Result) -> list[Prediction]:
    """Return the wrong predictions; in retrieval, the queries that missed some of their class, worst first."""
    if not result.scores.retrieval:
        return [prediction for prediction in result.predictions if prediction.rank != 1]
    relevant_counts, mistakes = retrieval.count_relevant_in(result), []
    for query in result.predictions:
        hits, class_size = retrieval.bulls_eye(query, relevant_counts[query.clip])
        if class_size and (hits < class_size or query.rank != 1):
            mistakes.append((hits / class_size, query))
    return [query for _, query in sorted(mistakes, key=lambda mistake: mistake[0])]


class PanelBuilder:
    """Makes the panels for the mistakes of one result."""

    def __init__(self, result: Result, data: LoadedDataset, registry: Registry) -> None:
        self.result, self.data, self.registry = result, data, registry
        self.frame_count = 1 if result.still else FRAMES_PER_CLIP
        self.position_of_clip = {clip.name: position for position, clip in enumerate(result.clips)}
        self.traced_clips: dict[int, Path2D] = {}

    @cached_property
    def splits(self) -> dict[str, Split]:
        return {
            split.name: split for split in splits_of_result(self.result, installed_protocol(self.result, self.registry))
        }

    def panels_of_mistake(self, prediction: Prediction) -> list[Panel]:
        """Return a panel for the probe, followed by those of the gallery clips that it was matched with."""
        position = self.position_of_clip[prediction.clip]
        label = self.result.clips[position].label
        mistaken_for = "" if self.result.scores.retrieval else f", taken for {prediction.predicted or 'nothing'}"
        panels = [Panel(self.probe_outlines(position), (prediction.clip, label + mistaken_for))]
        for neighbour, distance in self.neighbours(prediction, label):
            clip = self.result.clips[neighbour]
            detail = "an example" if distance is None else f"{distance:.3g}"
            caption = clip.name, detail if self.result.still else f"{clip.label}, {detail}"
            colour = SAME_CLASS_COLOUR if clip.label == label else OTHER_CLASS_COLOUR
            panels.append(Panel(self.clip_outlines(neighbour), caption, colour))
        return panels

    def neighbours(self, prediction: Prediction, label: str) -> list[tuple[int, float | None]]:
        """Return the stored nearest clips, or else the gallery's first clip of the predicted and the true class."""
        if prediction.nearest:
            return [(self.position_of_clip[name], distance) for name, distance in prediction.nearest]
        gallery, clips = self.splits[prediction.split].gallery, self.result.clips
        examples = (
            next((position for position in gallery if clips[position].label == wanted), None)
            for wanted in (prediction.predicted, label)
        )
        return [(position, None) for position in examples if position is not None]

    def clip_outlines(self, position: int) -> Path2D:
        if position not in self.traced_clips:
            self.traced_clips[position] = trace_frames(self.data.masks[position].inside(), self.frame_count)
        return self.traced_clips[position]

    def probe_outlines(self, position: int) -> Path2D:
        """Trace a probe as the classifier saw it, which is after the run's perturbation if it had one."""
        if not self.result.perturb:
            return self.clip_outlines(position)
        perturbation = resolve_single_choice(Filter, format_spec(self.result.perturb), self.registry)
        stored = self.data.masks[position]
        masks, seed = stored(), clip_seed(self.result.seed, stored)
        perturbed, *_ = apply_filters(
            masks[masks.any(axis=(1, 2))], [perturbation], self.result.clips[position].name, seed
        )
        return trace_frames(perturbed, self.frame_count)


def trace_frames(masks: Masks, frame_count: int) -> Path2D:
    """Return the outlines of evenly spaced frames as one path, side by side and at one scale."""
    if not masks.any():
        return Path2D(np.zeros((0, 2)))
    frames = sorted(set(np.linspace(0, len(masks) - 1, frame_count).round().astype(int).tolist()))
    crops = [masks[frame][box(masks[frame])] for frame in frames]
    scale = (FRAME_SIZE - 2 * FRAME_PADDING) / max(1, *(max(crop.shape) for crop in crops))
    polygons: list[Array] = []
    for number, crop in enumerate(crops):
        height, width = crop.shape
        corner = (number + 0.5) * FRAME_SIZE - width * scale / 2, FRAME_SIZE - FRAME_PADDING - height * scale
        contours = (
            cv2.findContours(crop.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0] if crop.size else ()
        )
        for contour in contours:  # Holes run the other way round, so they are not filled.
            points = cv2.approxPolyDP(contour, 0.3 / scale, closed=True)[:, 0]
            polygons.append((np.concatenate([points, points[:1]]) + 0.5) * scale + corner)
    return Path2D.make_compound_path(*(Path2D(polygon, closed=True) for polygon in polygons))


class Captions(Artist):
    """Many lines of ASCII text. A `Text` for each would spend most of a page's time on its layout."""

    def __init__(self, lines: Sequence[CaptionLine]) -> None:
        super().__init__()
        self.lines = lines

    def draw(self, renderer: Any) -> None:
        if not self.lines:
            return
        font, context = FontProperties(size=CAPTION_POINTS), renderer.new_gc()
        anchors = self.get_transform().transform([(line.x, line.y) for line in self.lines])
        if renderer.flipy():
            anchors[:, 1] = renderer.get_canvas_width_height()[1] - anchors[:, 1]
        for line, (x, y) in zip(self.lines, anchors.tolist(), strict=True):
            context.set_foreground(line.colour)
            renderer.draw_text(context, x, y, line.text, font, 0)
        context.restore()


def draw_page(title: str, rows: Sequence[Sequence[Panel]], frame_count: int) -> Figure:
    """Lay out rows of panels under a title."""
    panel_width, row_height = frame_count * FRAME_SIZE + PANEL_GAP, CAPTION_HEIGHT + FRAME_SIZE
    width = max(max(map(len, rows), default=0) * panel_width, MIN_PAGE_WIDTH)
    height = TITLE_HEIGHT + max(len(rows), 1) * row_height
    figure = figures.NotebookFigure(figsize=(width / PIXELS_PER_INCH, height / PIXELS_PER_INCH))
    from_pixels = Affine2D().scale(1 / width, -1 / height).translate(0, 1) + figure.transFigure

    outlines_by_colour: dict[str, list[Path2D]] = {}
    lines = []
    for row_number, row in enumerate(rows):
        for column, panel in enumerate(row):
            left, top = column * panel_width + PANEL_GAP / 2, TITLE_HEIGHT + row_number * row_height + CAPTION_HEIGHT
            placed = Path2D(panel.outlines.vertices + np.array([left, top]), panel.outlines.codes)
            outlines_by_colour.setdefault(panel.colour, []).append(placed)
            for text, baseline in zip(panel.caption, (top - 4 - LINE_HEIGHT, top - 4), strict=True):
                text = terminal.escape_control_characters(" ".join(text.splitlines()))
                lines.append(CaptionLine(left, baseline, text[-panel_width // CHARACTER_WIDTH :], panel.colour))

    for colour, outlines in outlines_by_colour.items():
        path = Path2D.make_compound_path(*outlines)
        figure.add_artist(PathPatch(path, color=colour, linewidth=0.3, snap=False, transform=from_pixels))
    captions = Captions([line for line in lines if line.text and line.text.isascii()])
    captions.set_transform(from_pixels)
    figure.add_artist(captions)
    text_options: dict[str, Any] = {"transform": from_pixels, "parse_math": False}
    for line in lines:
        if not line.text.isascii():  # A `Text` can get a fallback font for letters that the usual one lacks.
            figure.text(line.x, line.y, line.text, size=CAPTION_POINTS, color=line.colour, **text_options)
    figure.text(PANEL_GAP / 2, TITLE_HEIGHT / 2, terminal.escape_control_characters(title), size=9, **text_options)
    return figure


def save_error_pages(pages: Sequence[Figure], path: Path, *, force: bool) -> None:
    """Write pages as a PDF file. If all the text is ASCII, the format's standard fonts make that much quicker."""
    texts = [text for page in pages for text in page.findobj(Text)]
    settings: dict[Any, Any] = {}
    if all(text.get_text().isascii() for text in texts):
        settings = {"pdf.use14corefonts": True, "font.weight": "medium"}  # Those fonts call their normal weight medium.
        for text in texts:
            text.set_fontweight("medium")
    with matplotlib.rc_context(settings):
        figures.save_pages(pages, path, force=force)
