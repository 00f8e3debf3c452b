"""Which figures a leaderboard has, and the numbers in them. `plots` draws them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure
from natsort import natsorted

from benchbox.core.components import Filter
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.core.grouping import group_by
from benchbox.leaderboard.comparability import grid_key
from benchbox.leaderboard.compared_scores import ComparedScore
from benchbox.leaderboard.parameter_sweeps import SweepCurve, parameter_sweeps
from benchbox.leaderboard.rankings import Entry, Ranking
from benchbox.leaderboard.robustness_rankings import (
    RobustnessEntry,
    RobustnessRanking,
    perturbation_of,
    perturbation_strength,
)
from benchbox.leaderboard.tags import TAG_MEANINGS
from benchbox.leaderboard.task_summaries import TaskSummary
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters_of
from benchbox.rendering import palette, plots
from benchbox.rendering.board_tables import perturbation_label, retrieval_scores
from benchbox.rendering.entry_details import confusion_counted_noun, count_confusions
from benchbox.rendering.identifiers import file_stems
from benchbox.rendering.plots import Panel, ScorePoint, Series
from benchbox.rendering.report import MATCH_CURVE_RANKS
from benchbox.rendering.table import AnyEntry, Section
from benchbox.rendering.wording import example_result, measure_name
from benchbox.results import scores
from benchbox.results.schema import BiometricVerification, Result

MAX_INTERVAL_ROWS = 40
MAX_FOREST_ROWS = 12
MAX_TIMED_POINTS = 16
MAX_CURVES = 8
MAX_PANELS = 8
MAX_SWEEPS = 4


@dataclass(frozen=True, eq=False)
class Chart:
    """A figure that has not been drawn yet. It holds only numbers and labels, so it is cheap to send to a process."""

    file_stem: str
    caption: str
    draw: Callable[..., Figure]
    note: str = ""
    """Text inside the figure, which says that it leaves entries out or that the data is synthetic."""
    coloured_methods: Sequence[str] = ()
    shown_on_page: bool = True
    """A web page only links to the charts whose content it shows in another way."""


def plan_charts(sections: Iterable[Section], confusion_names: Sequence[str] = ()) -> dict[Section, list[Chart]]:
    """Return each section's charts. `confusion_names` names the entries whose confusion matrices are wanted."""
    charts_by_section: dict[Section, list[Chart]] = {section: [] for section in sections}
    rankings = [section for section in charts_by_section if isinstance(section, Ranking)]
    confusion_entries, registry = find_entries_by_name(confusion_names, rankings), Registry()
    drafts = [
        (section, chart)
        for section in charts_by_section
        for chart in section_charts(section, confusion_entries, registry)
    ]
    style_by_method = palette.assign_line_styles([chart.coloured_methods for _, chart in drafts])
    stems = file_stems((section.title, chart.file_stem) for section, chart in drafts)
    for (section, chart), stem in zip(drafts, stems, strict=True):
        if chart.coloured_methods:
            chart = replace(chart, draw=partial(chart.draw, style_by_method))
        if has_synthetic_data(section):
            chart = replace(chart, note=f"The data is synthetic. {chart.note}".strip())
        charts_by_section[section].append(replace(chart, file_stem=stem, caption=f"{chart.caption}: {section.title}"))
    return charts_by_section


def has_synthetic_data(section: Section) -> bool:
    if isinstance(section, TaskSummary):
        return any(ranking.first_result.dataset.synthetic for ranking in section.rankings)
    return example_result(section).dataset.synthetic


def find_entries_by_name(names: Sequence[str], rankings: Sequence[Ranking]) -> list[Entry]:
    """Return the entries that tables or figures call by these names. A descriptor's name selects all its entries."""
    entries_by_name = defaultdict(list)
    for entry in (entry for ranking in rankings for entry in ranking.entries):
        for name in {entry.name.label, entry.name.suite_name, entry.name.descriptor, entry.result.descriptor.name}:
            if name:
                entries_by_name[name].append(entry)
    for name in names:
        if name not in entries_by_name:
            raise InputError(f"cannot draw a confusion matrix: {unknown_name_error('entry', name, entries_by_name)}")
    return [entry for name in names for entry in entries_by_name[name]]


def section_charts(section: Section, confusion_entries: Sequence[Entry], registry: Registry) -> Iterator[Chart]:
    if isinstance(section, TaskSummary):
        yield from pooled_gap_charts(section)
    elif isinstance(section, RobustnessRanking):
        yield from robustness_charts(section, registry)
    else:
        yield from ranking_charts(section)
        yield from map(confusion_chart, entries_with_confusion_chart(section, confusion_entries))


def score_axis_label(result: Result) -> str:
    return f"{measure_name(result)} (%)"


def label_with_tags(label: str, tags: Iterable[str]) -> str:
    return " ".join([label, *(f"({tag})" for tag in tags)])


def entry_label(entry: AnyEntry) -> str:
    return label_with_tags(entry.name.label, entry.tags)


def entry_series(entry: AnyEntry, table_entries: Sequence[AnyEntry]) -> Series:
    """A descriptor's only entry in a table counts as the same method as its only entry on another track."""
    entry_count = sum(other.name.descriptor == entry.name.descriptor for other in table_entries)
    is_only_entry = entry_count == 1 and not entry.name.suite_name
    return Series(entry_label(entry), entry.name.descriptor if is_only_entry else entry.name.label)


def omission_note(shown_entries: Sequence[object], all_entries: Sequence[object]) -> str:
    """Say how many entries a figure shows, unless it shows all."""
    if len(shown_entries) == len(all_entries):
        return ""
    if list(shown_entries) == list(all_entries[: len(shown_entries)]):
        return f"Shows the first {len(shown_entries)} of {len(all_entries)} entries."
    return f"Shows {len(shown_entries)} of {len(all_entries)} entries."


def curves_chart(file_stem: str, caption: str, panels: Sequence[Panel], note: str) -> Chart:
    methods = list(dict.fromkeys(series.method for panel in panels for series in panel.curves))
    return Chart(file_stem, caption, partial(plots.plot_curves, panels), note, methods)


def score_point(entry: AnyEntry, score: ComparedScore, seconds: float | None = None) -> ScorePoint:
    return ScorePoint(entry_label(entry), score.accuracy, score.interval, score.verdict, seconds)


def intervals_chart(file_stem: str, measure: str, points: Sequence[ScorePoint], note: str) -> Chart:
    draw = partial(plots.plot_intervals, points, f"{measure} (%)")
    return Chart(file_stem, f"{measure.capitalize()} with 95% intervals", draw, note, shown_on_page=False)


def pooled_gap_charts(summary: TaskSummary) -> Iterator[Chart]:
    """Yield a forest plot of the leading methods' pooled gaps, if there is any gap."""
    ranked_rows = [row for row in summary.rows if row.rank]
    if len(ranked_rows) < 2 or summary.reference is None:
        return
    shown_rows = [row for index, row in enumerate(ranked_rows) if index < MAX_FOREST_ROWS or row is summary.reference]
    points = []
    for row in shown_rows:
        gap, interval = row.pooled_gap, None
        if gap and gap.low is not None and gap.high is not None:
            interval = gap.low, gap.high
        points.append(ScorePoint(label_with_tags(row.method, row.tags), gap.gap if gap else 0, interval, row.verdict))
    draw = partial(plots.plot_intervals, points, f"gap to {summary.reference.method} (points)", zero_line=True)
    caption = "Pooled gaps with 95% intervals, on these datasets"
    yield Chart("pooled gaps", caption, draw, omission_note(shown_rows, ranked_rows))


def ranking_charts(ranking: Ranking) -> Iterator[Chart]:
    result, leading_entries = ranking.first_result, ranking.entries[:MAX_INTERVAL_ROWS]
    note = omission_note(leading_entries, ranking.entries)
    points = [score_point(entry, entry.score) for entry in leading_entries]
    yield intervals_chart("accuracy", measure_name(result), points, note)
    if ranking.has_window_scores and ranking.has_same_windows:
        points = [score_point(entry, entry.window_score) for entry in leading_entries]
        yield intervals_chart("windows", "window accuracy", points, note)
    for component, parameter, curves in islice(parameter_sweeps(ranking.entries, MAX_CURVES), MAX_SWEEPS):
        yield from sweep_charts(ranking, component, parameter, curves)
    if result.identifies_people:
        yield from match_curve_charts(ranking)
        yield from roc_charts(ranking)
    elif result.scores.retrieval:
        yield precision_recall_chart(ranking)
    yield from time_charts(ranking)


def time_charts(ranking: Ranking) -> Iterator[Chart]:
    """Yield the scores against the times, if several entries have one. Of many entries, only each grid's best count."""
    candidates = ranking.entries[:MAX_INTERVAL_ROWS]
    if len(candidates) > MAX_TIMED_POINTS:
        candidates = [grid[0] for grid in group_by(candidates, lambda entry: grid_key(entry.result)).values()]
    timed_entries = [entry for entry in candidates if entry.seconds_per_frame]
    if len(timed_entries) > 1:
        points = [score_point(entry, entry.score, entry.seconds_per_frame) for entry in timed_entries]
        draw = partial(plots.plot_score_against_time, points, score_axis_label(ranking.first_result))
        caption = f"{measure_name(ranking.first_result).capitalize()} against time"
        yield Chart("time", caption, draw, omission_note(timed_entries, ranking.entries))


def has_few_classes(result: Result) -> bool:
    return len({clip.label for clip in result.clips}) <= plots.MAX_NUMBERED_CLASSES


def entries_with_confusion_chart(ranking: Ranking, requested_entries: Sequence[Entry]) -> list[Entry]:
    """Return the requested entries. Without a request, return those that repeat a published score, or the best."""
    if requested_entries:
        return [entry for entry in ranking.entries if entry in requested_entries]
    result = ranking.first_result
    if result.identifies_people or result.scores.retrieval or not has_few_classes(result):
        return []
    return list(dict.fromkeys(row.entry for row in ranking.published if row.entry)) or ranking.entries[:1]


def confusion_chart(entry: Entry) -> Chart:
    counts = count_confusions(entry.results)
    classes = natsorted({label for pair in counts for label in pair if label is not None})
    # The last column counts the probes without an answer, which belong to their class's total.
    matrix = np.array([[counts[true_class, predicted] for predicted in [*classes, None]] for true_class in classes])
    fractions = matrix[:, :-1] / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    draw = partial(plots.plot_confusion_matrix, classes, fractions, confusion_counted_noun(entry.result))
    caption = f"Confusion matrix of {entry_label(entry)}"
    return Chart(f"confusion-{entry.name.label}", caption, draw, shown_on_page=False)


def mean_curve(curves: Iterable[Mapping[float, float]]) -> dict[float, float]:
    """Average the curves of an entry's seeds, as its scores are averaged."""
    points_by_x = group_by((point for curve in curves for point in curve.items()), lambda point: point[0])
    return {x: fmean(y for _, y in points) for x, points in points_by_x.items()}


def has_match_curve(entry: Entry) -> bool:
    """Whether its classifier ranks beyond the first place, or never needed to."""
    ranks = (prediction.rank for result in entry.results for prediction in result.predictions)
    return entry.score.accuracy == 1 or any(rank not in (1, None) for rank in ranks)


def match_curve(result: Result, condition: str, max_rank: int) -> dict[float, float]:
    probe_names = {clip.name for clip in result.clips if clip.condition == condition}
    predictions = [prediction for prediction in result.predictions if prediction.clip in probe_names]
    return dict(enumerate(scores.cumulative_match_curve(predictions, max_rank), 1))


def match_curve_charts(ranking: Ranking) -> Iterator[Chart]:
    """Yield the cumulative match curves, with a panel for each condition."""
    entries = list(islice(filter(has_match_curve, ranking.entries), MAX_CURVES))
    if not entries:
        return
    result = ranking.first_result
    probe_names = {prediction.clip for prediction in result.predictions}
    probes = [clip for clip in result.clips if clip.name in probe_names]
    max_rank = min(max(MATCH_CURVE_RANKS), len({clip.label for clip in probes}))
    tick_labels: dict[float, str] = {rank: str(rank) for rank in (1, *range(5, max_rank, 5), max_rank)}
    conditions = scores.order_conditions(natsorted({clip.condition for clip in probes}), result.clips)
    panels = []
    for condition in conditions[:MAX_PANELS]:
        curves = {}
        for entry in entries:
            seed_curves = [match_curve(seed_result, condition, max_rank) for seed_result in entry.results]
            curves[entry_series(entry, ranking.entries)] = mean_curve(seed_curves)
        panels.append(Panel(condition, "rank", "clips identified (%)", curves, tick_labels))
    note = omission_note(entries, ranking.entries)
    if len(panels) < len(conditions):
        note += f" Shows {len(panels)} of {len(conditions)} conditions."
    caption = "Cumulative match curves, or how often the right person is among the nearest"
    yield curves_chart("match-curves", caption, panels, note.strip())


def roc_charts(ranking: Ranking) -> Iterator[Chart]:
    """Yield the ROC curves of verification, against the logarithm of the false accept rate."""

    def roc_curve(verification: BiometricVerification) -> dict[float, float]:
        return {float(np.log10(false_rate)): true_rate for false_rate, true_rate in verification.roc}

    entries = [entry for entry in ranking.entries[:MAX_CURVES] if entry.result.verification]
    if not entries:
        return
    curves = {}
    for entry in entries:
        seed_curves = [roc_curve(result.verification) for result in entry.results if result.verification]
        curves[entry_series(entry, ranking.entries)] = mean_curve(seed_curves)
    tick_labels = {x: f"{100 * 10**x:g}" for points in curves.values() for x in points if x.is_integer()}
    panel = Panel("", "false claims accepted (%)", "true claims accepted (%)", curves, tick_labels)
    yield curves_chart("roc", "Verification of claimed identities", [panel], omission_note(entries, ranking.entries))


def precision_recall_chart(ranking: Ranking) -> Chart:
    def precision_curve(result: Result) -> dict[float, float]:
        return dict(zip(range(0, 101, 10), retrieval_scores(result).precision, strict=True))

    entries = ranking.entries[:MAX_CURVES]
    curves = {
        entry_series(entry, ranking.entries): mean_curve(map(precision_curve, entry.results)) for entry in entries
    }
    panel = Panel("", "recall (%)", "precision (%)", curves)
    return curves_chart("precision", "Precision against recall", [panel], omission_note(entries, ranking.entries))


def sweep_measures(ranking: Ranking) -> dict[str, Callable[[Result], float]]:
    """Return the scores that a sweep plots, by the titles of their panels."""
    measures: dict[str, Callable[[Result], float]] = {}
    if ranking.first_result.scores.retrieval:
        measures[""] = lambda result: retrieval_scores(result).bulls_eye
    else:
        measures[measure_name(ranking.first_result)] = lambda result: result.scores.clip.accuracy
    if ranking.has_published_mean_recall:
        measures["mean recall of windows"] = lambda result: result.scores.window.mean_recall
    elif ranking.has_window_scores:
        measures["window accuracy"] = lambda result: result.scores.window.accuracy
    return measures


def sweep_charts(ranking: Ranking, component: str, parameter: str, curves: Mapping[str, SweepCurve]) -> Iterator[Chart]:
    """Yield the scores against one parameter. For the window length, also yield each class's recall."""
    result = ranking.first_result
    sweeps_windows = component == result.windows.name
    sweeps_window_length = sweeps_windows and parameter == "length"
    name = "window length" if sweeps_window_length else f"{component} {parameter}"
    xlabel = f"{name} (frames)" if sweeps_windows and parameter in ("length", "overlap") else name
    curve_by_series = {
        Series(label_with_tags(label, tags_shared_by_curve(curve)), label): curve for label, curve in curves.items()
    }
    measures, panels = sweep_measures(ranking), []
    for title, measure in measures.items():
        score_curves = {
            series: {x: entry.mean_over_seeds(measure) for x, entry in curve.items()}
            for series, curve in curve_by_series.items()
        }
        ylabel = score_axis_label(result) if len(measures) == 1 else "accuracy (%)"
        panels.append(Panel(title, xlabel, ylabel, score_curves))
    series_by_entry = {entry: series for series, curve in curve_by_series.items() for entry in curve.values()}
    shown_entries = [entry for entry in ranking.entries if entry in series_by_entry]
    yield curves_chart(name, f"Accuracy against {name}", panels, omission_note(shown_entries, ranking.entries))
    if sweeps_window_length and has_few_classes(result):
        repeats = [row.entry for row in ranking.published if row.entry and row.entry in series_by_entry]
        series = series_by_entry[[*repeats, *shown_entries][0]]
        panel = Panel("", xlabel, "recall of windows (%)", class_recall_curves(curve_by_series[series]))
        caption = f"Each class against {name}, for {series.label}"
        yield Chart(f"{name} by class", caption, partial(plots.plot_curves, [panel]))


def tags_shared_by_curve(curve: SweepCurve) -> list[str]:
    """A curve shows a whole grid, so it never has the tag (grid), which marks the best of one."""
    return [tag for tag in TAG_MEANINGS if tag != "grid" and all(tag in entry.tags for entry in curve.values())]


def class_recall_curves(curve: SweepCurve) -> dict[Series, dict[float, float]]:
    recall_curves: dict[Series, dict[float, float]] = defaultdict(dict)
    for x, entry in curve.items():
        for label, tally in scores.tally_by(entry.answers("window"), "label").items():
            recall_curves[Series(label, label)][x] = tally.accuracy
    return recall_curves


def robustness_charts(ranking: RobustnessRanking, registry: Registry) -> Iterator[Chart]:
    """Yield the mean scores, a compact figure of all the perturbations for a paper, and a full-size one of each."""
    entries = ranking.entries
    mean_scores = {entry: entry.mean_score for entry in entries[:MAX_INTERVAL_ROWS] if entry.mean_score}
    if mean_scores:
        points = [score_point(entry, score) for entry, score in mean_scores.items()]
        measure = f"mean {measure_name(entries[0].result)}"
        yield intervals_chart("accuracy", measure, points, omission_note(list(mean_scores), entries))
    entry_by_series = {entry_series(entry, entries): entry for entry in entries[:MAX_CURVES]}
    panels = [perturbation_panel(ranking, name, entry_by_series, registry) for name in ranking.perturbations]
    note = omission_note(entries[:MAX_CURVES], entries)
    for start in range(0, len(panels), MAX_PANELS):
        chart = curves_chart("curves", "Accuracy under each kind of damage", panels[start : start + MAX_PANELS], note)
        yield replace(chart, shown_on_page=len(panels) == 1)
    if len(panels) > 1:
        for name, panel in zip(ranking.perturbations, panels, strict=True):
            yield curves_chart(name, f"Accuracy under {panel.title}", [panel], note)


def perturbation_panel(
    ranking: RobustnessRanking, name: str, entry_by_series: Mapping[Series, RobustnessEntry], registry: Registry
) -> Panel:
    """Space the levels evenly. The clean score stands at the level at which the filter changes nothing."""
    parameters_by_level = ranking.perturbations[name]
    first_level = next(iter(parameters_by_level))
    damage_filter = registry.find_recorded(Filter, perturbation_of(first_level))
    levels: list[Ranking | None] = list(parameters_by_level)
    if any(entry.clean for entry in entry_by_series.values()):
        neutral_strength = [damage_filter.neutral] if damage_filter else []
        strengths = map(perturbation_strength, parameters_by_level)
        levels.insert(sum(bool(strength) and strength < neutral_strength for strength in strengths), None)
    curves: dict[Series, dict[float, float]] = defaultdict(dict)
    for series, entry in entry_by_series.items():
        for x, level in enumerate(levels):
            if entry_at_level := entry.levels.get(level) if level else entry.clean:
                curves[series][x] = entry_at_level.score.accuracy
    tick_labels = [parameters_by_level[level].removeprefix("level=") if level else "clean" for level in levels]
    level_parameter = parameters_of(damage_filter.function).get("level") if damage_filter else None
    xlabel = level_parameter.help.removeprefix("the ") if level_parameter else ""
    ylabel = score_axis_label(first_level.first_result)
    return Panel(perturbation_label(ranking, name), xlabel or "level", ylabel, curves, dict(enumerate(tick_labels)))
