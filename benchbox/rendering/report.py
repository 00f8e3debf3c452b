"""One result in the terminal, at its width."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from statistics import fmean

from natsort import natsorted
from rich.console import Group, RenderableType
from rich.text import Text

from benchbox.core.terminal import paragraph
from benchbox.registry.discovery import Registry
from benchbox.rendering.grid import Grid
from benchbox.rendering.header import header
from benchbox.results import scores
from benchbox.results.remarks import result_notes
from benchbox.results.schema import BiometricVerification, Result, Retrieval, Score, Tally
from benchbox.results.scores import format_percent

MAX_GROUPS = 14
"""The most conditions or views that are listed."""
MAX_HITS = 11
RANKS = (1, 2, 5, 10, 20)


def result_report(result: Result, registry: Registry, width: int) -> RenderableType:
    if result.scores.retrieval:
        grids = retrieval(result, result.scores.retrieval)
    else:
        grids = chain([totals(result)], gait(result) if result.identifies_people else actions(result, width))
    lines = (line for grid in grids for line in grid.lines(width))
    said = (paragraph(remark, width, "yellow") for remark in result_notes(result))
    return Group(*header(result, registry, width), *lines, Text(), *said, paragraph(times(result), width, "dim"))


def share(tally: Tally | Score) -> str:
    return f"{format_percent(tally.accuracy)} ({tally.correct}/{tally.total})"


def totals(result: Result) -> Grid:
    levels = {f"{result.noun}s": result.scores.clip}
    if not result.still:
        levels["windows"] = result.scores.window
    rows: list[list[str | Text]] = [
        [
            level,
            Text(format_percent(score.accuracy), "bold"),
            f"{score.correct}/{score.total}",
            format_percent(score.mean_recall),
        ]
        for level, score in levels.items()
    ]
    return Grid(["", "accuracy", "correct", "mean recall"], rows)


def retrieval(result: Result, found: Retrieval) -> Iterator[Grid]:
    nearest, hits = result.scores.clip, found.hits[:MAX_HITS]
    bulls_eye, accuracy = Text(f"{found.bulls_eye:.2%}", "bold"), share(nearest)
    yield Grid(
        ["", "bull's-eye", "mean average precision", "leave-one-out accuracy"],
        [[f"{result.noun}s", bulls_eye, format_percent(found.mean_average_precision), accuracy]],
    )
    yield Grid(["rank", *map(str, range(1, len(hits) + 1))], [["hits", *map(str, hits)]])
    recalls = [f"{10 * tenth}%" for tenth in range(1, 11)]
    yield Grid(["recall", *recalls], [["precision", *map(points, found.precision[1:])]])


def actions(result: Result, width: int) -> Iterator[Grid]:
    """Windows by true label (rows) and prediction (columns) if that fits, with each label's recall."""
    given = scores.answers(result.clips, result.predictions, "window")
    labels = natsorted({clip.label for clip in result.clips})
    counts, recall = scores.confusion_counts(given), scores.tally_by(given, "label")

    def grid(shown: Sequence[str]) -> Grid:
        rows: list[list[str | Text]] = []
        for number, label in enumerate(labels, 1):
            if label in recall:
                cells = [Text(str(counts[label, other] or "."), "green" if other == label else "") for other in shown]
                rows.append([f"{number:2} {label}", *cells, format_percent(recall[label].accuracy)])
        numbers = map(str, range(1, len(shown) + 1))
        return Grid(["shapes of" if result.still else "windows of", *numbers, "recall"], rows)

    whole = grid(labels[:width])
    yield whole if whole.fits(width) else grid([])
    yield from breakdowns(result)


def gait(result: Result) -> Iterator[Grid]:
    yield from breakdowns(result)
    if result.by_view and result.splits.count > 1:
        yield from view_tables(result)
    if result.verification:
        yield verification(result.verification)
    if any(prediction.rank != 1 and prediction.rank for prediction in result.predictions):
        curve = scores.cumulative_match_curve(result.predictions, max(RANKS))
        yield Grid(["within rank", *map(str, RANKS)], [["clips", *(format_percent(curve[rank - 1]) for rank in RANKS)]])


def view_tables(result: Result) -> Iterator[Grid]:
    """As gait papers print them: each condition by probe view, then each probe view against each gallery view."""
    matrices = scores.view_matrices(result.clips, result.predictions)
    views, rows = natsorted({view for matrix in matrices.values() for view in matrix}), []
    for condition, matrix in matrices.items():
        means = {view: fmean(row.values()) for view, row in matrix.items()}
        rows.append([condition, *(points(means.get(view)) for view in views), points(fmean(means.values()))])
    yield Grid(["probe view", *views, "mean"], rows)
    galleries = natsorted({prediction.split for prediction in result.predictions})
    for condition, matrix in matrices.items():
        if any(len(row) > 1 for row in matrix.values()):
            rows = [[view, *(points(row.get(gallery)) for gallery in galleries)] for view, row in matrix.items()]
            yield Grid([f"{condition} probe > gallery".strip(), *galleries], rows)


def points(share: float | None) -> str:
    return "-" if share is None else format_percent(share).removesuffix("%").replace("100.0", "100")


def verification(found: BiometricVerification) -> Grid:
    rates = [(false, true) for false, true in found.roc if false in (0.001, 0.01, 0.1)][-2:]
    return Grid(
        ["verification", "equal error", *(f"accepted at FAR {100 * false:g}%" for false, _ in rates)],
        [
            [
                f"{found.genuine:,} true claims",
                format_percent(found.equal_error_rate),
                *(format_percent(true) for _, true in rates),
            ]
        ],
    )


def breakdowns(result: Result) -> Iterator[Grid]:
    for key in ("condition",) if result.by_view else ("condition", "view"):
        tallies: Mapping[str, Tally] = result.breakdown.get(key, {})
        if not 1 < len(tallies) <= MAX_GROUPS:
            continue
        if result.by_view and result.splits.count > 1:
            rows = [[name, share(tally), format_percent(tally.mean_over_views or 0)] for name, tally in tallies.items()]
            yield Grid([key, "clips", "mean over view pairs"], rows)
        else:
            yield Grid([key, f"{result.noun}s"], [[name, share(tally)] for name, tally in tallies.items()])


def times(result: Result) -> str:
    timings = result.timings
    cached = f" ({timings.cached_clips} {result.noun}s cached)" if timings.cached_clips else ""
    return (
        f"{result.features.size:,} features; load {timings.load:.1f} s, "
        f"describe {timings.describe:.1f} s{cached}, classify {timings.classify:.1f} s"
    )
