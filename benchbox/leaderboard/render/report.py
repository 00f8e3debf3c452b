"""One result in the terminal, within 80 columns."""

from collections.abc import Iterator, Mapping
from itertools import chain
from statistics import fmean

from natsort import natsorted
from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from benchbox.core.components import Named
from benchbox.core.errors import some
from benchbox.core.terminal import counted, plain
from benchbox.experiments.tracks import OWN
from benchbox.registry.spec import spelled
from benchbox.results import scores
from benchbox.results.schema import Result, Retrieval, Tally, Verification
from benchbox.results.scores import percent

MAX_CLASSES = 14
"""The largest confusion matrix that fits."""
MAX_HITS = 11
RANKS = (1, 2, 5, 10, 20)


def report(result: Result) -> RenderableType:
    if result.scores.retrieval:
        tables = retrieval(result, result.scores.retrieval)
    else:
        tables = chain([totals(result)], gait(result) if result.identifies_people else actions(result))
    said = (Text(plain(remark), style="yellow") for remark in remarks(result))
    return Group(setup(result), *tables, *said, Text(times(result), "dim"))


def table(*headers: str) -> Table:
    made = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for number, header in enumerate(headers):
        made.add_column(plain(header), justify="right" if number else "left", overflow="fold")
    return made


def share(tally: Tally) -> str:
    return f"{percent(tally.accuracy)} ({tally.correct}/{tally.total})"


def setup(result: Result) -> Table:
    data = result.dataset
    name = " ".join([data.marked(spelled(Named(data.name, data.params))), *data.where])
    units = counted(len({getattr(clip, result.splits.unit) for clip in result.clips}), *result.unit_names)
    lines = {
        "dataset": f"{name}: {counted(len(result.clips), result.noun)}, {units}",
        "track": "" if result.track == OWN else result.track,
        "perturb": spelled(result.perturb) if result.perturb else "",
        "windows": "" if result.still else spelled(result.windows),
    }
    rows = list(lines.items())
    for part in result.parts:
        rows += [
            ("descriptor", spelled(part.descriptor)),
            ("filters", " ".join(map(spelled, part.filters))),
            ("transforms", " ".join(map(spelled, part.transforms))),
            ("classifier", spelled(part.classifier)),
        ]
    splits = "" if result.splits.retrieval else f": {counted(result.splits.count, 'split')}"
    rows += [
        ("protocol", spelled(result.protocol) + splits),
        ("rerank", spelled(result.rerank) if result.rerank else ""),
    ]
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for key, line in rows:
        if line:
            grid.add_row(key, Text(plain(line), "bold" if key == "descriptor" else ""))
    return grid


def totals(result: Result) -> Table:
    made = table("", "accuracy", "correct", "mean recall")
    levels = (
        {"shapes": result.scores.clip}
        if result.still
        else {"clips": result.scores.clip, "windows": result.scores.window}
    )
    for level, score in levels.items():
        made.add_row(
            level, Text(percent(score.accuracy), "bold"), f"{score.correct}/{score.total}", percent(score.mean_recall)
        )
    return made


def retrieval(result: Result, found: Retrieval) -> Iterator[Table]:
    made, nearest = table("", "bull's-eye", "mean average precision", "leave-one-out accuracy"), result.scores.clip
    accuracy = f"{percent(nearest.accuracy)} ({nearest.correct}/{nearest.total})"
    made.add_row(
        f"{result.noun}s", Text(f"{found.bulls_eye:.2%}", "bold"), percent(found.mean_average_precision), accuracy
    )
    yield made
    hits = found.hits[:MAX_HITS]
    made = table("rank", *map(str, range(1, len(hits) + 1)))
    made.add_row("hits", *map(str, hits))
    yield made
    made = table("recall", *(f"{10 * tenth}%" for tenth in range(1, 11)))
    made.add_row("precision", *map(points, found.precision[1:]))
    yield made


def actions(result: Result) -> Iterator[Table]:
    """Windows by true label (rows) and prediction (columns), with each label's recall."""
    given = scores.answers(result.clips, result.predictions, "window")
    labels = natsorted({clip.label for clip in result.clips})
    shown = labels if len(labels) <= MAX_CLASSES else []
    counts, recall = scores.confusion(given), scores.tally_by(given, "label")
    made = table(
        "shapes of" if result.still else "windows of", *(str(number + 1) for number in range(len(shown))), "recall"
    )
    for number, label in enumerate(labels):
        if label in recall:
            cells = [Text(str(counts[label, other] or "."), "green" if other == label else "") for other in shown]
            made.add_row(plain(f"{number + 1:2} {label}"), *cells, percent(recall[label].accuracy))
    yield made
    yield from breakdowns(result)


def gait(result: Result) -> Iterator[Table]:
    yield from breakdowns(result)
    if result.by_view and result.splits.count > 1:
        yield from view_tables(result)
    if result.verification:
        yield verification(result.verification)
    if any(prediction.rank != 1 and prediction.rank for prediction in result.predictions):
        curve = scores.match_curve(result.predictions, max(RANKS))
        made = table("within rank", *map(str, RANKS))
        made.add_row("clips", *(percent(curve[rank - 1]) for rank in RANKS))
        yield made


def view_tables(result: Result) -> Iterator[Table]:
    """As gait papers print them: each condition by probe view, then each probe view against each gallery view."""
    matrices = scores.view_matrices(result.clips, result.predictions)
    views = natsorted({view for matrix in matrices.values() for view in matrix})
    made = table("probe view", *views, "mean")
    for condition, matrix in matrices.items():
        means = {view: fmean(row.values()) for view, row in matrix.items()}
        made.add_row(plain(condition), *(points(means.get(view)) for view in views), points(fmean(means.values())))
    yield made
    galleries = natsorted({prediction.split for prediction in result.predictions})
    for condition, matrix in matrices.items():
        if any(len(row) > 1 for row in matrix.values()):
            made = table(f"{condition} probe > gallery".strip(), *galleries)
            for view, row in matrix.items():
                made.add_row(plain(view), *(points(row.get(gallery)) for gallery in galleries))
            yield made


def points(share: float | None) -> str:
    return "-" if share is None else percent(share).removesuffix("%").replace("100.0", "100")


def verification(found: Verification) -> Table:
    rates = [(false, true) for false, true in found.roc if false in (0.001, 0.01, 0.1)]
    made = table("verification", "equal error", *(f"accepted at FAR {100 * false:g}%" for false, _ in rates[-2:]))
    made.add_row(
        f"{found.genuine:,} true claims", percent(found.equal_error_rate), *(percent(t) for _, t in rates[-2:])
    )
    return made


def breakdowns(result: Result) -> Iterator[Table]:
    for key in ("condition",) if result.by_view else ("condition", "view"):
        tallies: Mapping[str, Tally] = result.breakdown.get(key, {})
        if 1 < len(tallies) <= MAX_CLASSES:
            over_views = result.by_view and result.splits.count > 1 and key == "condition"
            made = table(key, "clips", "mean over view pairs") if over_views else table(key, f"{result.noun}s")
            for name, tally in tallies.items():
                made.add_row(plain(name), share(tally), *([percent(tally.mean_over_views or 0)] if over_views else []))
            yield made


def remarks(result: Result) -> Iterator[str]:
    """What a reader of the scores must know."""
    yield from result.notes
    if result.developed_on_data:
        yield f"Defaults in this pipeline were chosen with scores on {result.dataset.name} in view."
    if result.tuned:
        choices = [" ".join(specs) for specs in result.tuned.values()]
        counted = [f"{choice} in {choices.count(choice)}" for choice in sorted(set(choices), key=choices.index)]
        yield f"Tuned inside each split: {some(counted)}."
    skipped = result.skipped
    if skipped.blank_frames and not result.still:
        yield f"Blank frames dropped: {skipped.blank_frames}."
    if skipped.padded_clips:
        yield f"Clips shorter than a window, padded: {len(skipped.padded_clips)} ({some(skipped.padded_clips)})."
    if skipped.empty_clips:
        yield f"Blank {result.noun}s, wrong as probes: {len(skipped.empty_clips)} ({some(skipped.empty_clips)})."


def times(result: Result) -> str:
    timings = result.timings
    cached = f" ({timings.cached_clips} {result.noun}s cached)" if timings.cached_clips else ""
    return (
        f"{result.features.size:,} features; load {timings.load:.1f} s, "
        f"describe {timings.describe:.1f} s{cached}, classify {timings.classify:.1f} s"
    )
