"""Which tables a leaderboard has, and their columns."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from statistics import fmean

import numpy as np
from natsort import natsorted

from benchbox.core.grouping import group_by
from benchbox.core.terminal import count_with_noun
from benchbox.experiments.suite_file import COLUMNS, PublishedScore
from benchbox.experiments.tracks import OWN
from benchbox.leaderboard import notes
from benchbox.leaderboard.comparable import table_titles
from benchbox.leaderboard.overview import Overview
from benchbox.leaderboard.ranking import Entry, Ranking
from benchbox.leaderboard.robustness import Robustness, RobustnessEntry
from benchbox.leaderboard.standing import Standing, competition_ranks
from benchbox.registry.spec import format_spec
from benchbox.rendering import cells
from benchbox.rendering.cells import DASH, Cell
from benchbox.rendering.report import MAX_HITS
from benchbox.rendering.table import Column, Row, Table
from benchbox.results import scores
from benchbox.results.schema import Result, Retrieval

MAX_CONDITIONS = 6
MAX_LEVELS = 4
"""How many levels of a perturbation go side by side."""


def heads(entries: Sequence[Entry | RobustnessEntry]) -> list[Row]:
    return [Row(str(one.rank or DASH), *called(one), notes.entry_tags(one), one) for one in entries]


def called(entry: Entry | RobustnessEntry) -> tuple[str, str]:
    """A row's method and detail. On a track, the components that all share stand in a note."""
    if entry.name.given:
        return entry.name.label, ""
    return entry.name.descriptor, ", ".join(entry.name.components) if entry.result.track == OWN else ""


def minor_heads(entries: Sequence[Entry | RobustnessEntry]) -> list[Row]:
    """Without the ranks, which are not those of a table of details."""
    return [Row("", entry.name.label, "", notes.entry_tags(entry), entry) for entry in entries]


def scored(
    header: str, standings: Sequence[Standing | None], published: Sequence[float | None] = ()
) -> Iterator[Column]:
    yield Column(header, list(map(cells.score, standings)), published)
    compared = len(standings) > 1
    yield Column("95% interval", list(map(cells.interval, standings)), priority=3 if compared else 0, key="interval")
    if compared:
        yield Column("gap", list(map(cells.gap, standings)), key="gap")
        yield Column("won-tied-lost", list(map(cells.won_tied_lost, standings)), priority=2, key="won-tied-lost")
        yield Column("verdict", [Cell(one.verdict if one else "") for one in standings], key="verdict")


def chosen(columns: Iterable[Column], keys: Sequence[str]) -> list[Column]:
    """The columns that are always shown, and then those of each key."""
    by_key = group_by(columns, lambda column: column.key)
    if "counts" not in keys:
        by_key[""] = [column._replace(cells=list(map(cells.uncounted, column.cells))) for column in by_key[""]]
    return [column for key in dict.fromkeys(["", *keys]) for column in by_key.get(key, [])]


def by_condition(result: Result, name: str) -> float:
    """Across views, as gait papers average it."""
    tally = result.breakdown["condition"][name]
    return tally.accuracy if tally.mean_over_views is None else tally.mean_over_views


def conditions(ranking: Ranking) -> list[str]:
    names = list(ranking.entries[0].conditions)
    quoted = any(name in figure.conditions for figure in ranking.published for name in names)
    return names if quoted or 1 < len(names) <= MAX_CONDITIONS else []


def retrieval(result: Result) -> Retrieval:
    assert result.scores.retrieval is not None
    return result.scores.retrieval


def columns(ranking: Ranking) -> Iterator[Column]:
    entries, published, standings = ranking.entries, ranking.published, [entry.score for entry in ranking.entries]

    def means(measure: Callable[[Result], float]) -> list[Cell]:
        return [cells.percent(entry.mean(measure)) for entry in entries]

    clips = [figure.clips for figure in published]
    if ranking.first.scores.retrieval:
        yield from scored("bull's-eye", standings, [figure.bulls_eye for figure in published])
        yield Column("mAP", means(lambda result: retrieval(result).mean_average_precision), priority=1, key="map")
        yield Column("nearest", means(lambda result: result.scores.clip.accuracy), clips, priority=4, key="nearest")
    else:
        yield from scored(f"{ranking.first.noun}s", standings, clips)
    for name in conditions(ranking):
        quoted = [figure.conditions.get(name) for figure in published]
        yield Column(name, means(partial(by_condition, name=name)), quoted, priority=1, key="conditions")
    if ranking.windowed or any(figure.windows is not None for figure in published):
        windows = [cells.score(entry.window)._replace(counts="") for entry in entries]
        if not ranking.same_windows:
            windows = [cell._replace(value=None) for cell in windows]
        yield Column("windows", windows, [figure.windows for figure in published], priority=1, key="windows")
    if ranking.by_recall:
        quoted = [figure.mean_recall for figure in published]
        recalls = means(lambda result: result.scores.window.mean_recall)
        yield Column("mean recall", recalls, quoted, priority=1, key="mean-recall")
    sizes = [entry.result.features.size for entry in entries]
    yield Column("features", [Cell(f"{size:,}", size) for size in sizes], priority=5, key="features")
    if any(entry.seconds is not None for entry in entries):
        timing = "ms/shape" if ranking.first.still else "ms/frame"
        yield Column(timing, [cells.milliseconds(entry.seconds) for entry in entries], priority=4, key="time")


def extent(ranking: Ranking) -> str:
    first, units = ranking.first, len(ranking.entries[0].score.sample.total)
    probes, asked = len({prediction.clip for prediction in first.predictions}), len(first.predictions)
    if first.splits.retrieval:
        return f"{count_with_noun(probes, first.noun)} of {count_with_noun(units, *first.unit_names)}"
    text = f"{count_with_noun(probes, f'probe {first.noun}')} of {count_with_noun(units, *first.unit_names)}"
    text += f" in {count_with_noun(first.splits.count, 'split')}"
    return f"{text} ({asked:,} answers)" if asked > probes else text


def ranking_tables(ranking: Ranking, keys: Sequence[str] = COLUMNS) -> Iterator[Table]:
    """The ranking, then its details."""
    shown, entries, first = chosen(columns(ranking), keys), ranking.entries, ranking.first

    def source(number: int, figure: PublishedScore) -> str:
        """With our repeat's score in each column in which the figure has one."""
        quoted = [column for column in shown if column.published and column.published[number] is not None]
        if not (quoted and (entry := ranking.ours(figure))):
            return figure.source
        ours = [column.cells[entries.index(entry)].text for column in quoted]
        return f"{figure.source}; measured here: {', '.join(ours)}"

    windows = f", windows {format_spec(first.windows)}" if ranking.same_windows and ranking.windowed else ""
    caption = f"{'Scores' if first.scores.retrieval else 'Accuracy'} in percent on {extent(ranking)}{windows}."
    published = [(figure.method, source(number, figure)) for number, figure in enumerate(ranking.published)]
    yield Table(ranking.title, caption, heads(entries), shown, list(notes.ranking_notes(ranking, keys)), published)
    detail = partial(Table, heads=minor_heads(entries), notes=[], minor=True, in_terminal=False)
    for name in conditions(ranking):
        caption = f"Accuracy in percent on {ranking.title}, with all views pooled. Gaps are to this condition's best."
        standings = [entry.conditions[name] for entry in entries]
        yield detail(f"condition {name}", caption, columns=chosen(scored(f"{first.noun}s", standings), keys))
    if first.by_view and len(first.breakdown.get("view", {})) > 1:
        caption = f"Accuracy in percent on {ranking.title}, for each probe view, as the mean over gallery views."
        for name, own in probe_views(entries):
            yield detail(f"{name} by probe view".strip(), caption, columns=own)
    if first.scores.retrieval:
        hits = np.array([np.mean([retrieval(one).hits for one in entry.results], axis=0) for entry in entries])
        own = [Column(str(n), [Cell(f"{hit:.0f}", hit) for hit in row]) for n, row in enumerate(hits.T[:MAX_HITS], 1)]
        caption = f"The queries whose match at each rank is of their class, on {ranking.title}."
        yield detail("hits by rank", caption, columns=own)


def probe_views(entries: Sequence[Entry]) -> Iterator[tuple[str, list[Column]]]:
    matrices = [[scores.view_matrices(one.clips, one.predictions) for one in entry.results] for entry in entries]
    for name, matrix in matrices[0][0].items():
        found = []
        for view in natsorted(matrix):
            shares = [fmean(fmean(one[name][view].values()) for one in seeds) for seeds in matrices]
            found.append(Column(view, list(map(cells.percent, shares))))
        yield name, found


def robustness_tables(summary: Robustness, keys: Sequence[str] = COLUMNS) -> Iterator[Table]:
    """The ranking, then each perturbation's levels."""
    contenders, kinds = summary.contenders, summary.perturbations

    def mean(one: RobustnessEntry, levels: Collection[Ranking]) -> Cell:
        complete = all(level in one.levels for level in levels)
        return cells.percent(fmean(one.levels[level].score.accuracy for level in levels) if complete else None)

    clean = [cells.percent(one.clean.score.accuracy if one.clean else None) for one in contenders]
    overall = [
        *scored("mean", [one.mean for one in contenders]),
        Column("clean", clean, key="clean"),
        *(
            Column(kind, [mean(one, kinds[kind]) for one in contenders], priority=4, key="perturbations")
            for kind in kinds
        ),
    ]
    caption = (
        f"Mean score in percent over {len(summary.levels)} perturbed levels, "
        f"each on {extent(summary.levels[0])}. Only the probes are damaged."
    )
    said = list(notes.robustness_notes(summary, keys))
    yield Table(summary.title, caption, heads(contenders), chosen(overall, keys), said)
    caption = f"Scores in percent on {summary.title}. Bold is the best at a level; rows keep the overall order."
    for kind, levels in kinds.items():
        each = [
            Column(text, [cells.score(one.levels[level].score if level in one.levels else None) for one in contenders])
            for level, text in levels.items()
        ]
        for start in range(0, len(each), MAX_LEVELS):
            shown = chosen(each[start : start + MAX_LEVELS], keys)
            yield Table(kind, caption, minor_heads(contenders), shown, [], minor=True)


def overview_tables(overview: Overview) -> Iterator[Table]:
    """The gaps, which rank; then the scores themselves, methods by datasets."""
    placings = overview.placings
    complete = [one for one in placings if overview.is_complete(one)]
    ranks = dict(zip(complete, competition_ranks([round(one.mean_gap, 9) for one in complete]), strict=True))
    rows = [Row(str(ranks.get(one, DASH)), one.descriptor, "", []) for one in placings]
    shown = [
        Column("mean gap", [cells.points(one.mean_gap) if one in ranks else Cell(DASH) for one in placings]),
        Column(
            "mean rank",
            [Cell(f"{one.mean_rank:.1f}", one.mean_rank) if one in ranks else Cell(DASH) for one in placings],
        ),
    ]
    measured = []
    for board, name in zip(overview.boards, headers(overview.boards), strict=True):
        own = [cells.place(one.entries.get(board), one.ranks.get(board)) for one in placings]
        shown.append(Column(name, own, priority=1))
        measured.append(Column(name, [cells.tagged(one.entries.get(board)) for one in placings], priority=1))
    caption = "Each descriptor's gap to the best of each board, in points, and its rank there."
    said = [
        "Bold is a board's best. A descriptor that is not on every board has no overall rank.",
        *notes.tag_notes(entry for one in placings for entry in one.entries.values()),
        f"The boards: {'; '.join(board.title for board in overview.boards)}.",
    ]
    yield Table(overview.title, caption, rows, shown, said)
    measures = dict.fromkeys(measure_of(board.first) for board in overview.boards)
    caption = f"{overview.title}: {' or '.join(measures)} in percent. Bold is a board's best."
    unranked = [row._replace(rank="") for row in rows]
    yield Table("Scores by dataset", caption, unranked, measured, said[1:], minor=True)


def headers(boards: Sequence[Ranking]) -> list[str]:
    """Each board's dataset; with its selection and protocol if those tell it from the others, and else its title."""
    results = [board.first for board in boards]
    datasets = [result.dataset.marked(result.dataset.name) for result in results]
    fuller = [
        " ".join([name, *one.dataset.where, one.protocol.name]) for name, one in zip(datasets, results, strict=True)
    ]
    found = []
    for dataset, full, title in zip(datasets, fuller, table_titles(results), strict=True):
        if datasets.count(dataset) == 1:
            found.append(dataset)
        elif fuller.count(full) == 1:
            found.append(full)
        else:
            found.append(title)
    return found


def measure_of(result: Result) -> str:
    return "bull's-eye" if result.scores.retrieval else f"{result.noun} accuracy"


def confusion_level(result: Result) -> scores.Level:
    """What a confusion matrix counts."""
    return "clip" if result.identifies_people or result.still else "window"


def confusion_unit(result: Result) -> str:
    return f"{result.noun}s" if confusion_level(result) == "clip" else "windows"
