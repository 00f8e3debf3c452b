"""Which tables a leaderboard has, with their columns and legends."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from natsort import natsorted

from benchbox.core.grouping import group_by
from benchbox.core.terminal import count_with_noun
from benchbox.experiments.tracks import OWN
from benchbox.leaderboard import table_notes
from benchbox.leaderboard.compared_scores import ComparedScore
from benchbox.leaderboard.rankings import Entry, Ranking
from benchbox.leaderboard.robustness_rankings import RobustnessEntry, RobustnessRanking
from benchbox.leaderboard.task_summaries import TaskSummary
from benchbox.registry.spec import format_spec
from benchbox.rendering import cells
from benchbox.rendering.cells import DASH
from benchbox.rendering.report import MAX_HIT_RANKS
from benchbox.rendering.table import AnyEntry, Cell, Column, Row, Table
from benchbox.rendering.wording import dataset_title, measure_name, specs_in_words
from benchbox.results import scores
from benchbox.results.schema import GalleryRanking, Result, Retrieval

MAX_CONDITION_COLUMNS = 6
MAX_LEVEL_COLUMNS = 4
"""How many levels of a perturbation stand side by side."""
CHANCE_ROW = Row("", "chance")
MAP_DEFINITION = (
    "Mean average precision: the share of correct matches among those retrieved so far, averaged over the ranks of "
    "all the correct matches, and then over the queries."
)


class PublishedComparison(NamedTuple):
    """One published score beside the score of an entry here. Scores are fractions."""

    method: str
    source: str
    measure: str
    published: float
    entry: Entry
    """The entry that repeats the published experiment, or else the best entry by this measure."""
    is_repeat: bool
    measured: float

    @property
    def difference(self) -> float:
        return self.measured - self.published


def ranking_tables(ranking: Ranking, column_keys: Sequence[str]) -> Iterator[Table]:
    """Yield a ranking's main table, and then its detail tables."""
    result = ranking.first_result
    columns = select_columns(ranking_columns(ranking, column_keys), column_keys)
    caption = f"Scores in percent on {describe_test_set(ranking)}"
    if ranking.has_same_windows and ranking.has_window_scores:
        caption += f", with the windows {specs_in_words(format_spec(result.windows))}"
    notes = [
        *score_legend([entry.score for entry in ranking.entries], ranking.reference, column_keys),
        *table_notes.ranking_notes(ranking, column_keys),
        *column_notes(ranking, column_keys),
    ]
    row_headers = [ranked_row(entry, entry.rank) for entry in ranking.entries]
    yield Table(ranking.title, f"{caption}.", row_headers, columns, notes, unranked_headers(ranking))
    if comparisons := list(published_comparisons(ranking)):
        yield published_table(ranking, comparisons)
    for condition in shown_conditions(ranking):
        yield condition_table(ranking, condition, column_keys)
    if result.by_view and len(result.breakdown.get("view", {})) > 1:
        yield from probe_view_tables(ranking)
    if result.scores.retrieval:
        yield hits_table(ranking)


def ranked_row(entry: AnyEntry, rank: int | None) -> Row:
    """On a track other than `own`, all entries share their pipeline, which therefore stands in a note."""
    if entry.name.suite_name:
        return Row(str(rank or DASH), entry.name.label, "", entry.tags, entry)
    pipeline = ", ".join(entry.name.components) if entry.result.track == OWN else ""
    return Row(str(rank or DASH), entry.name.descriptor, pipeline, entry.tags, entry)


def labelled_row(entry: AnyEntry, rank: int | None = None) -> Row:
    """Return a row of a detail table, which names an entry by its short label."""
    return Row(str(rank or ""), entry.name.label, "", entry.tags, entry)


def unranked_headers(ranking: Ranking) -> list[Row]:
    """Return a row for each published score, and the row for chance."""
    return [*(Row("", row.method, f"published: {row.source}") for row in ranking.published), CHANCE_ROW]


def unranked_cells(ranking: Ranking, published_key: str, chance: float | None, *, condition: str = "") -> list[Cell]:
    """Return a column's cells for `unranked_headers`.

    A published score that an entry repeats stays blank, since `published_table` shows it beside that entry.
    """
    column_cells = []
    for row in ranking.published:
        score = row.conditions.get(condition) if condition else row.scores.get(published_key)
        column_cells.append(published_cell(score.published) if score and row.entry is None else Cell())
    return [*column_cells, Cell() if chance is None else cells.percent_cell(chance)]


def published_cell(fraction: float) -> Cell:
    """Keep all the decimals that the source gives."""
    return Cell(str(round(100.0 * fraction, 6)), fraction)


def select_columns(columns: Iterable[Column], column_keys: Sequence[str]) -> list[Column]:
    """Return the columns that are always shown, and then the columns of each key."""
    columns_by_key = group_by(columns, lambda column: column.key)
    return [column for key in dict.fromkeys(["", *column_keys]) for column in columns_by_key.get(key, [])]


def compared_score_columns(
    header: str,
    compared_scores: Sequence[ComparedScore | None],
    result: Result,
    column_keys: Collection[str],
    unranked: Sequence[Cell] = (),
) -> Iterator[Column]:
    """Yield the column of a score and of its interval and, given several entries, the columns that compare them.

    `unranked` holds the cells of any published scores, and then of chance. No entry is called the best if a published
    score is higher.
    """
    units = result.unit_names[1]
    has_rivals = len(compared_scores) > 1
    score_cells = [cells.score_cell(score, with_counts="counts" in column_keys) for score in compared_scores]
    definition = "The score that the methods are ranked by."
    if any(cell.small_print[:1].isdigit() for cell in score_cells):
        definition += " The small numbers count the correct answers and all answers."
    yield Column(header, score_cells, unranked, definition=definition)
    yield Column(
        "95% interval",
        [cells.interval_cell(score) for score in compared_scores],
        priority=3 if has_rivals else 0,
        key="interval",
        definition=f"A 95% confidence interval for the score that the method would get on other {units} like these.",
    )
    if not has_rivals:
        return
    gap_cells = [cells.gap_cell(score.gap) if score else Cell() for score in compared_scores]
    yield Column("gap", gap_cells, key="gap")
    record_cells = [cells.won_tied_lost_cell(score.gap if score else None) for score in compared_scores]
    yield Column("won-tied-lost", record_cells, priority=2, key="won-tied-lost")
    verdicts: list[str] = [score.verdict if score else "" for score in compared_scores]
    top_score = max((score.accuracy for score in compared_scores if score), default=1)
    if any(cell.sort_value is not None and cell.sort_value > top_score for cell in unranked[:-1]):
        verdicts = ["best measured" if verdict == "best" else verdict for verdict in verdicts]
    yield Column("verdict", [Cell(verdict) for verdict in verdicts], key="verdict")


def score_legend(
    compared_scores: Sequence[ComparedScore], reference: AnyEntry | None, column_keys: Collection[str]
) -> Iterator[str]:
    """Explain bold type, gaps and seeds. The reference is named, since a web page's rows can be sorted."""
    if len(compared_scores) > 1 and reference is not None:
        sentences = ["Bold marks the best score measured here in each column."]
        name, units = reference.name.label, reference.result.unit_names[1]
        unit_count = len(compared_scores[0].counts.total)
        if "gap" in column_keys:
            interval = f", with its paired 95% interval over {unit_count} {units}" if unit_count > 1 else ""
            sentences.append(f"A gap is a method's score minus that of {name}, in points{interval}.")
        if "won-tied-lost" in column_keys:
            sentences.append(f"Won-tied-lost counts the {units} on which it scores above, equal to and below {name}.")
        yield " ".join(sentences)
    if seed_counts := {len(score.counts.accuracy_by_seed) for score in compared_scores} - {1}:
        seeds = " or ".join(map(str, sorted(seed_counts)))
        yield f"A score with +/- is the mean over {seeds} seeds, with their standard deviation."


def column_notes(ranking: Ranking, column_keys: Collection[str]) -> Iterator[str]:
    """Explain how the scores of windows and conditions, and the times, were measured, or why there are no times."""
    result = ranking.first_result
    if "windows" in column_keys and ranking.has_window_scores and not ranking.has_same_windows:
        yield "These entries cut the clips into different windows, so their window accuracies cannot be compared."
    if "conditions" in column_keys and is_scored_by_view_pairs(result) and shown_conditions(ranking):
        yield "The score for each condition is the mean over the pairs of probe and gallery view."
    if "time" not in column_keys:
        return
    if ranking.machine is None:
        yield (
            "No times are shown, because these results hold none. A result has no time if its features were "
            "trained, precomputed or timed on another machine, or if its author left the time out."
        )
        return
    yield f"A time is what one worker takes to filter and describe one mask, on {ranking.machine}."
    if any(entry.seconds_per_frame is None for entry in ranking.entries):
        yield "An entry has no time if its features were trained or precomputed, or were not timed on that machine."


def is_scored_by_view_pairs(result: Result) -> bool:
    return result.by_view and result.splits.count > 1


def shown_conditions(ranking: Ranking) -> list[str]:
    """Return the conditions that get columns and tables of their own."""
    conditions = list(ranking.entries[0].condition_scores)
    has_published_score = any(row.conditions.keys() & set(conditions) for row in ranking.published)
    return conditions if has_published_score or 1 < len(conditions) <= MAX_CONDITION_COLUMNS else []


def retrieval_scores(result: Result) -> Retrieval:
    assert result.scores.retrieval is not None
    return result.scores.retrieval


def gallery_scores(result: Result) -> GalleryRanking:
    assert result.scores.gallery_ranking is not None
    return result.scores.gallery_ranking


def mean_over_seeds_cells(ranking: Ranking, measure: Callable[[Result], float]) -> list[Cell]:
    return cells.percent_cells_marking_best(entry.mean_over_seeds(measure) for entry in ranking.entries)


def ranking_columns(ranking: Ranking, column_keys: Collection[str]) -> Iterator[Column]:
    """Yield every column that the main table of a ranking can have."""
    entries, result = ranking.entries, ranking.first_result
    unranked = unranked_cells(ranking, "bulls_eye" if result.scores.retrieval else "clips", ranking.chance.score)
    main_scores = [entry.score for entry in entries]
    yield from compared_score_columns(measure_name(result), main_scores, result, column_keys, unranked)
    if result.scores.retrieval:
        yield from retrieval_columns(ranking)
    if all(seed_result.scores.gallery_ranking for entry in entries for seed_result in entry.results):
        yield from gallery_ranking_columns(ranking)
    for condition in shown_conditions(ranking):
        yield Column(
            condition,
            cells.percent_cells_marking_best(entry.condition_accuracy(condition) for entry in entries),
            unranked_cells(ranking, "", ranking.chance.score, condition=condition),
            key="conditions",
            definition=f"The score on the test {result.noun}s whose condition is {condition}.",
        )
    yield from window_columns(ranking)
    feature_counts = [entry.result.features.size for entry in entries]
    yield Column(
        "features",
        [Cell(f"{count:,}", count) for count in feature_counts],
        priority=5,
        key="features",
        definition="The length of the descriptor's feature vector, before any transform.",
    )
    if any(entry.seconds_per_frame is not None for entry in entries):
        mask_noun = "image" if result.still else "frame"
        yield Column(
            f"ms/{mask_noun}",
            [cells.milliseconds_cell(entry.seconds_per_frame) for entry in entries],
            priority=4,
            key="time",
            definition=f"The milliseconds that it takes to describe one {mask_noun}.",
        )


def retrieval_columns(ranking: Ranking) -> Iterator[Column]:
    yield Column(
        "mAP",
        mean_over_seeds_cells(ranking, lambda result: retrieval_scores(result).mean_average_precision),
        unranked_cells(ranking, "", ranking.chance.mean_average_precision),
        priority=1,
        key="map",
        definition=MAP_DEFINITION,
    )
    yield Column(
        "top-1 accuracy",
        mean_over_seeds_cells(ranking, lambda result: result.scores.clip.accuracy),
        unranked_cells(ranking, "clips", ranking.chance.clip_accuracy),
        priority=4,
        key="nearest",
        definition="The share of the queries whose nearest match is of their own class.",
    )


def gallery_ranking_columns(ranking: Ranking) -> Iterator[Column]:
    """Yield the scores that OpenGait gives when all probes rank one gallery."""
    measures: list[tuple[str, Callable[[Result], float], str]] = [
        ("mAP", lambda result: gallery_scores(result).mean_average_precision, MAP_DEFINITION),
        (
            "mINP",
            lambda result: gallery_scores(result).mean_inverse_negative_penalty,
            "Mean inverse negative penalty: the share of correct matches among those retrieved up to the last "
            "correct one, averaged over the test clips.",
        ),
        (
            "rank-5 of clips",
            lambda result: gallery_scores(result).within_clips["5"],
            "The share of the test clips whose 5 nearest gallery clips include their person. OpenGait reports this.",
        ),
        (
            "rank-5 of people",
            lambda result: gallery_scores(result).within_people["5"],
            "The share of the test clips whose person is among the 5 nearest people.",
        ),
    ]
    for header, measure, definition in measures:
        yield Column(header, mean_over_seeds_cells(ranking, measure), priority=1, key="map", definition=definition)


def window_columns(ranking: Ranking) -> Iterator[Column]:
    if ranking.has_window_scores or any("windows" in row.scores for row in ranking.published):
        window_cells = [cells.percent_cell(entry.window_score.accuracy) for entry in ranking.entries]
        if ranking.has_same_windows:
            window_cells = cells.percent_cells_marking_best(cell.sort_value for cell in window_cells)
        yield Column(
            "window accuracy",
            window_cells,
            unranked_cells(ranking, "windows", ranking.chance.clip_accuracy),
            priority=1,
            key="windows",
            definition="A clip is cut into short runs of frames, called windows. This is the share of the windows "
            "that are given the correct class.",
        )
    if ranking.has_published_mean_recall:
        recalls = [entry.mean_over_seeds(lambda result: result.scores.window.mean_recall) for entry in ranking.entries]
        recall_cells = [cells.percent_cell(recall) for recall in recalls]
        yield Column(
            "mean recall",
            cells.percent_cells_marking_best(recalls) if ranking.has_same_windows else recall_cells,
            unranked_cells(ranking, "mean_recall", None),
            priority=1,
            key="mean-recall",
            definition="The window accuracy of each class, averaged over the classes.",
        )


def describe_test_set(ranking: Ranking) -> str:
    """Return, for example, "93 test clips of 9 people in 9 splits"."""
    result = ranking.first_result
    units = count_with_noun(len(ranking.entries[0].score.counts.total), *result.unit_names)
    probe_count = len({prediction.clip for prediction in result.predictions})
    if result.splits.retrieval:
        return f"{count_with_noun(probe_count, result.noun)} of {units}"
    probes, splits = count_with_noun(probe_count, f"test {result.noun}"), count_with_noun(result.splits.count, "split")
    if len(result.predictions) > probe_count:
        return f"{probes} of {units} in {splits} ({len(result.predictions):,} answers)"
    return f"{probes} of {units} in {splits}"


def published_comparisons(ranking: Ranking) -> Iterator[PublishedComparison]:
    """Pair each published score with the entry that repeats its experiment, or else with the best entry."""
    result = ranking.first_result
    measures: dict[str, tuple[str, Callable[[Result], float]]] = {
        "clips": (f"{result.noun} accuracy", lambda result: result.scores.clip.accuracy),
        "windows": ("window accuracy", lambda result: result.scores.window.accuracy),
        "mean_recall": ("mean recall", lambda result: result.scores.window.mean_recall),
    }
    if result.scores.retrieval:
        measures["bulls_eye"] = "bull's-eye", lambda result: retrieval_scores(result).bulls_eye
    for row in ranking.published:
        candidates = [row.entry] if row.entry else ranking.entries
        quoted_scores = [
            (name, row.scores[key], {entry: entry.mean_over_seeds(measure) for entry in candidates})
            for key, (name, measure) in measures.items()
            if key in row.scores
        ]
        quoted_scores += [
            (f"condition {name}", row.conditions[name], {entry: entry.condition_accuracy(name) for entry in candidates})
            for name in ranking.entries[0].condition_scores
            if name in row.conditions
        ]
        for name, quoted, score_by_entry in quoted_scores:
            entry = max(score_by_entry, key=score_by_entry.__getitem__)
            is_repeat = row.entry is not None
            yield PublishedComparison(
                row.method, row.source, name, quoted.published, entry, is_repeat, score_by_entry[entry]
            )


def published_table(ranking: Ranking, comparisons: Sequence[PublishedComparison]) -> Table:
    entry_cells = []
    for comparison in comparisons:
        label = " ".join([comparison.entry.name.label, *(f"({tag})" for tag in comparison.entry.tags)])
        entry_cells.append(Cell(label if comparison.is_repeat else f"best: {label}"))
    columns = [
        Column("measure", [Cell(comparison.measure) for comparison in comparisons], priority=1),
        Column("published", [published_cell(comparison.published) for comparison in comparisons]),
        Column("measured here", [cells.percent_cell(comparison.measured) for comparison in comparisons]),
        Column("difference", [cells.difference_cell(comparison.difference) for comparison in comparisons]),
        Column("entry here", entry_cells, priority=2, is_prose=True),
    ]
    notes = ["The difference is the score measured here minus the published score, in points."]
    if not all(comparison.is_repeat for comparison in comparisons):
        notes.append("Where no entry repeats a published method, its score stands beside the best score measured here.")
    row_headers = [Row("", comparison.method, comparison.source) for comparison in comparisons]
    caption = f"Scores in percent on {specs_in_words(ranking.title)}."
    return Table(
        "Published and measured scores",
        caption,
        row_headers,
        columns,
        notes,
        is_detail=True,
        row_noun="published method",
    )


def condition_table(ranking: Ranking, condition: str, column_keys: Sequence[str]) -> Table:
    """Rank the entries by their scores under one condition, such as walking in a coat."""
    result, entries = ranking.first_result, ranking.entries_by_condition(condition)
    condition_scores = [entry.condition_scores[condition] for entry in entries]
    unranked = unranked_cells(ranking, "", ranking.chance.score, condition=condition)
    columns = compared_score_columns(measure_name(result), condition_scores, result, column_keys, unranked)
    reference = next(entry for entry in entries if entry.condition_scores[condition].gap is None)
    notes = [*score_legend(condition_scores, reference, column_keys), *table_notes.condition_notes(ranking, condition)]
    if is_scored_by_view_pairs(result):
        notes.append("The answers of all views are pooled here, whereas the main table averages over pairs of views.")
    higher_methods = [
        row.method
        for row in ranking.published
        if condition in row.conditions and row.conditions[condition].published > condition_scores[0].accuracy
    ]
    if higher_methods:
        notes.insert(0, f"Published scores are higher than any measured here: {', '.join(higher_methods)}.")
    return Table(
        f"condition {condition}",
        f"Scores in percent on {specs_in_words(ranking.title)}, for the condition {condition} alone.",
        [labelled_row(entry, score.rank) for entry, score in zip(entries, condition_scores, strict=True)],
        select_columns(columns, column_keys),
        notes,
        unranked_headers(ranking),
        is_detail=True,
        is_collapsed=True,
        shown_in_terminal=False,
    )


def probe_view_tables(ranking: Ranking) -> Iterator[Table]:
    """Yield a table for each condition, with the entries' scores at each probe view."""
    result, title = ranking.first_result, specs_in_words(ranking.title)
    caption = f"Accuracy in percent on {title}, for each probe view, as the mean over the gallery views."
    row_headers = [labelled_row(entry) for entry in ranking.entries]
    for condition, matrix in scores.view_matrices(result.clips, result.predictions).items():
        columns = []
        for view in natsorted(matrix):
            pair_names = [f"{condition} {view} > {gallery_view}".strip() for gallery_view in matrix[view]]
            accuracies = [mean_over_view_pairs(entry, pair_names) for entry in ranking.entries]
            columns.append(Column(view, cells.percent_cells_marking_best(accuracies)))
        table_title = f"{condition} by probe view".strip()
        yield Table(
            table_title, caption, row_headers, columns, is_detail=True, is_collapsed=True, shown_in_terminal=False
        )


def mean_over_view_pairs(entry: Entry, pair_names: Sequence[str]) -> float:
    """Read the scores from the results' breakdowns, which is much quicker than counting the predictions again."""
    return fmean(result.breakdown["views"][name].accuracy for result in entry.results for name in pair_names)


def hits_table(ranking: Ranking) -> Table:
    hits_by_entry = np.array(
        [np.mean([retrieval_scores(result).hits for result in entry.results], axis=0) for entry in ranking.entries]
    )
    columns = [
        Column(str(rank), [Cell(f"{hits:.0f}", hits) for hits in hits_at_rank])
        for rank, hits_at_rank in enumerate(hits_by_entry.T[:MAX_HIT_RANKS], 1)
    ]
    caption = f"How many queries have a match of their own class at each rank, on {specs_in_words(ranking.title)}."
    row_headers = [labelled_row(entry) for entry in ranking.entries]
    return Table(
        "hits by rank", caption, row_headers, columns, is_detail=True, is_collapsed=True, shown_in_terminal=False
    )


def mean_over_levels(entry: RobustnessEntry, levels: Collection[Ranking]) -> float | None:
    """Return an entry's mean score over some levels of perturbation, or None if it lacks any of them."""
    if any(level not in entry.levels for level in levels):
        return None
    return fmean(entry.levels[level].score.accuracy for level in levels)


def perturbation_label(ranking: RobustnessRanking, perturbation: str) -> str:
    return f"{perturbation} (dev)" if perturbation in ranking.development_perturbations else perturbation


def robustness_tables(ranking: RobustnessRanking, column_keys: Sequence[str]) -> Iterator[Table]:
    """Yield the main table of a robustness ranking, its scores by perturbation, and each perturbation's levels."""
    entries, result = ranking.entries, ranking.levels[0].first_result
    chance_cells = [cells.percent_cell(ranking.chance.score)]
    mean_scores = [entry.mean_score for entry in entries]
    mean_column, *columns = compared_score_columns("mean score", mean_scores, result, column_keys, chance_cells)
    mean_definition = f"The {measure_name(result)}, averaged over the ranked kinds and levels of damage."
    columns.insert(0, mean_column._replace(definition=mean_definition))
    clean_scores = [entry.clean.score.accuracy if entry.clean else None for entry in entries]
    clean_cells = cells.percent_cells_marking_best(clean_scores)
    clean_definition = "The score without any damage. It does not count towards the mean."
    columns.append(Column("clean", clean_cells, chance_cells, priority=1, key="clean", definition=clean_definition))
    caption = (
        f"Mean score in percent over {len(ranking.ranked_levels)} levels of damage, each on "
        f"{describe_test_set(ranking.levels[0])}. Only the test {result.noun}s are damaged."
    )
    notes = [
        *score_legend([score for score in mean_scores if score], ranking.reference, column_keys),
        *table_notes.robustness_notes(ranking, column_keys),
    ]
    row_headers = [ranked_row(entry, entry.rank) for entry in entries]
    yield Table(ranking.title, caption, row_headers, select_columns(columns, column_keys), notes, [CHANCE_ROW])
    if "perturbations" in column_keys:
        yield perturbation_means_table(ranking)
    for perturbation in ranking.perturbations:
        yield from perturbation_level_tables(ranking, perturbation, with_counts="counts" in column_keys)


def perturbation_means_table(ranking: RobustnessRanking) -> Table:
    columns = []
    for perturbation, levels in ranking.perturbations.items():
        mean_cells = cells.percent_cells_marking_best(mean_over_levels(entry, levels) for entry in ranking.entries)
        columns.append(Column(perturbation_label(ranking, perturbation), mean_cells))
    caption = (
        f"Scores in percent on {specs_in_words(ranking.title)}, as the mean over the levels of each kind of damage. "
        "Bold marks the best score in each column."
    )
    row_headers = [labelled_row(entry) for entry in ranking.entries]
    return Table("Scores by kind of damage", caption, row_headers, columns, is_detail=True)


def perturbation_level_tables(ranking: RobustnessRanking, perturbation: str, *, with_counts: bool) -> Iterator[Table]:
    caption = f"Scores in percent on {specs_in_words(ranking.title)}. Bold marks the best score at each level."
    row_headers = [labelled_row(entry) for entry in ranking.entries]
    columns = []
    for level, parameters in ranking.perturbations[perturbation].items():
        level_scores = [entry.levels[level].score if level in entry.levels else None for entry in ranking.entries]
        level_cells = [cells.score_cell(score, with_counts=with_counts) for score in level_scores]
        columns.append(Column(specs_in_words(parameters), level_cells))
    title = perturbation_label(ranking, perturbation)
    for start in range(0, len(columns), MAX_LEVEL_COLUMNS):
        shown_columns = columns[start : start + MAX_LEVEL_COLUMNS]
        yield Table(title, caption, row_headers, shown_columns, is_detail=True, is_collapsed=True)


def summary_table(summary: TaskSummary) -> Table:
    """Return the methods' mean scores over a task's datasets, their pooled gaps, and their scores on each dataset."""
    rows = summary.rows
    columns = [
        Column(
            "mean score",
            [cells.percent_cell(row.mean_score)._replace(is_best=row.is_best) for row in rows],
            [cells.percent_cell(summary.chance)],
            definition="The mean of the method's scores on the datasets. Each dataset counts once.",
        ),
        Column("pooled gap", [cells.gap_cell(row.pooled_gap) if row.rank else Cell() for row in rows], key="gap"),
        Column("verdict on these datasets", [Cell(row.verdict) for row in rows]),
    ]
    for ranking, dataset_name in zip(summary.rankings, summary.dataset_names, strict=True):
        result = ranking.first_result
        columns.append(
            Column(
                specs_in_words(dataset_name),
                [dataset_score_cell(row.entries.get(ranking)) for row in rows],
                [cells.percent_cell(ranking.chance.score)],
                priority=1,
                definition=f"The {measure_name(result)} on {dataset_title(result)}, by {result.protocol.name}.",
            )
        )
    columns.append(
        Column(
            "mean rank",
            [Cell(DASH) if row.mean_rank is None else Cell(f"{row.mean_rank:.1f}", row.mean_rank) for row in rows],
            priority=2,
            definition="The mean of the method's ranks in the datasets' own tables.",
        )
    )
    measures = " or ".join(dict.fromkeys(measure_name(ranking.first_result) for ranking in summary.rankings))
    datasets = count_with_noun(len(summary.rankings), "dataset")
    caption = f"The {measures} in percent on {datasets}, with the rank in each dataset's table."
    legend = "Bold marks the best score in each column."
    if summary.reference is not None:
        legend += (
            f" A pooled gap is a method's mean score minus that of {summary.reference.method}, in points, "
            "with its 95% interval on these datasets."
        )
    row_headers = [Row(str(row.rank or DASH), row.method, tags=row.tags) for row in rows]
    notes = [legend, *table_notes.summary_notes(summary)]
    return Table(summary.title, caption, row_headers, columns, notes, [CHANCE_ROW])


def dataset_score_cell(entry: Entry | None) -> Cell:
    """Format an entry's score beside its rank in its own table. (dev) holds for one dataset, so it stands here too."""
    if entry is None:
        return Cell(DASH)
    small_print = f"rank {entry.rank}, dev" if "dev" in entry.tags else f"rank {entry.rank}"
    return cells.score_cell(entry.score)._replace(small_print=small_print, entry=entry)
