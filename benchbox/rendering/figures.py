"""Which figures a table calls for, and the numbers in them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure
from natsort import natsorted

from benchbox.core.components import Filter
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.core.grouping import group_by
from benchbox.leaderboard import notes
from benchbox.leaderboard.comparable import grid_key, groups
from benchbox.leaderboard.overview import Overview
from benchbox.leaderboard.ranking import Entry, Ranking
from benchbox.leaderboard.robustness import Robustness, RobustnessEntry, perturbation_strength
from benchbox.leaderboard.standing import Standing
from benchbox.leaderboard.sweeps import Line, sweeps
from benchbox.registry.defaults import find_installed
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters_of
from benchbox.rendering import drawing, palette
from benchbox.rendering.drawing import Dot, Panel, Series
from benchbox.rendering.layout import confusion_level, confusion_unit, measure_of, retrieval
from benchbox.rendering.report import RANKS
from benchbox.rendering.stems import stems
from benchbox.rendering.table import Section
from benchbox.results import scores
from benchbox.results.schema import BiometricVerification, Result
from benchbox.results.scores import order_conditions

MAX_ROWS = 40
MAX_DOTS = 16
MAX_CURVES = 8
MAX_PANELS = 8
MAX_SWEEPS = 4


@dataclass(frozen=True, eq=False)
class Chart:
    name: str
    title: str
    """Its caption."""
    draw: Callable[..., Figure]
    note: str = ""
    """What the figure itself says: that it leaves entries out, or that the data is synthetic."""
    methods: Sequence[str] = ()
    """Those that it tells apart by colour."""
    on_page: bool = True
    """The page draws intervals and confusion matrices in its own tables."""


def charts(sections: Iterable[Section], confused: Sequence[str] = ()) -> dict[Section, list[Chart]]:
    """Each section's charts, named after it. `confused` names the entries whose confusion matrices are wanted."""
    found: dict[Section, list[Chart]] = {section: [] for section in sections}
    wanted = named(confused, [section for section in found if isinstance(section, Ranking)])
    drafts = [(section, chart) for section in found for chart in of_section(section, wanted)]
    chosen = palette.looks([chart.methods for _, chart in drafts])
    for (section, chart), name in zip(drafts, stems((own.title, chart.name) for own, chart in drafts), strict=True):
        draw = partial(chart.draw, chosen) if chart.methods else chart.draw
        found[section].append(replace(chart, name=name, title=f"{chart.title}: {section.title}", draw=draw))
    return found


def named(texts: Sequence[str], rankings: Sequence[Ranking]) -> list[Entry]:
    """The entries that tables or figures call so. A descriptor's name stands for all its entries."""
    called = defaultdict(list)
    for entry in (entry for ranking in rankings for entry in ranking.entries):
        for text in {entry.name.label, entry.name.given, entry.name.descriptor, entry.result.descriptor.name} - {""}:
            called[text].append(entry)
    for text in texts:
        if text not in called:
            raise InputError(f"cannot draw a confusion matrix: {unknown_name_error('entry', text, called)}")
    return [entry for text in texts for entry in called[text]]


def of_section(section: Section, wanted: Sequence[Entry]) -> Iterator[Chart]:
    if isinstance(section, Overview):
        return
    if isinstance(section, Ranking):
        result, own = section.first, chain(of_ranking(section), confusions(section, wanted))
    else:
        result, own = section.levels[0].first, chain(of_robustness(section))
    for chart in own:
        yield replace(chart, note=f"Data is synthetic. {chart.note}".strip()) if result.dataset.synthetic else chart


def axis_of(result: Result) -> str:
    return f"{measure_of(result)} (%)"


def tagged(text: str, tags: Iterable[str]) -> str:
    return " ".join([text, *(f"({tag})" for tag in tags)])


def label(entry: Entry | RobustnessEntry) -> str:
    return tagged(entry.name.label, notes.entry_tags(entry))


def series(entry: Entry | RobustnessEntry, entries: Sequence[Entry | RobustnessEntry]) -> Series:
    """A descriptor's only entry in a table is the same method as its only entry on another track."""
    alone = not entry.name.given and sum(other.name.descriptor == entry.name.descriptor for other in entries) == 1
    return Series(label(entry), entry.name.descriptor if alone else entry.name.label)


def omission(shown: Sequence[Entry | RobustnessEntry], entries: Sequence[Entry | RobustnessEntry]) -> str:
    if len(shown) == len(entries):
        return ""
    first = "the first " if list(shown) == list(entries[: len(shown)]) else ""
    return f"Shows {first}{len(shown)} of {len(entries)} entries."


def plotted(name: str, title: str, panels: Sequence[Panel], note: str) -> Chart:
    methods = list(dict.fromkeys(one.method for panel in panels for one in panel.curves))
    return Chart(name, title, partial(drawing.curves, panels), note, methods)


def dot(entry: Entry | RobustnessEntry, standing: Standing, seconds: float | None = None) -> Dot:
    return Dot(label(entry), standing.accuracy, standing.interval, standing.verdict, seconds)


def intervals(name: str, measure: str, dots: Sequence[Dot], note: str) -> Chart:
    draw = partial(drawing.intervals, dots, f"{measure} (%)")
    return Chart(name, f"{measure.capitalize()} with 95% intervals", draw, note, on_page=False)


def of_ranking(ranking: Ranking) -> Iterator[Chart]:
    top, measure = ranking.entries[:MAX_ROWS], measure_of(ranking.first)
    note = omission(top, ranking.entries)
    yield intervals("accuracy", measure, [dot(entry, entry.score) for entry in top], note)
    if ranking.windowed and ranking.same_windows:
        yield intervals("windows", "window accuracy", [dot(entry, entry.window) for entry in top], note)
    for component, key, lines in islice(sweeps(ranking.entries, MAX_CURVES), MAX_SWEEPS):
        yield from sweep(ranking, component, key, lines)
    if ranking.first.identifies_people:
        yield from match_curves(ranking)
        yield from roc_curves(ranking)
    elif ranking.first.scores.retrieval:
        yield precision_curves(ranking)
    leaders = [grid[0] for grid in groups(top, lambda entry: grid_key(entry.result))]
    if len(timed := [entry for entry in (top if len(top) <= MAX_DOTS else leaders) if entry.seconds]) > 1:
        draw = partial(
            drawing.against_time, [dot(one, one.score, one.seconds) for one in timed], axis_of(ranking.first)
        )
        yield Chart("time", f"{measure.capitalize()} against time", draw, omission(timed, ranking.entries))


def few_classes(result: Result) -> list[str]:
    """The classes in order, or none if there are too many to draw."""
    labels = natsorted({clip.label for clip in result.clips})
    return labels if len(labels) <= drawing.MAX_NUMBERED else []


def confusions(ranking: Ranking, wanted: Sequence[Entry]) -> Iterator[Chart]:
    """Unless some are wanted: of the entries that repeat a published figure, or else of the best."""
    first = ranking.first
    if wanted:
        yield from (confusion(entry) for entry in ranking.entries if entry in wanted)
    elif few_classes(first) and not (first.identifies_people or first.scores.retrieval):
        repeats = [entry for figure in ranking.published if (entry := ranking.ours(figure))]
        yield from map(confusion, dict.fromkeys(repeats or ranking.entries[:1]))


def confusion(entry: Entry) -> Chart:
    counts = scores.confusion_counts(entry.answers(confusion_level(entry.result)))
    labels = natsorted({name for pair in counts for name in pair if name is not None})
    cells = np.array([[counts[true, said] for said in [*labels, None]] for true in labels])
    shares = cells[:, :-1] / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    draw = partial(drawing.confusion, labels, shares, confusion_unit(entry.result))
    return Chart(f"confusion-{entry.name.label}", f"Confusion matrix of {label(entry)}", draw, on_page=False)


def mean_curve(curves: Iterable[Mapping[float, float]]) -> dict[float, float]:
    """Over an entry's seeds, as its score is."""
    points = group_by((point for curve in curves for point in curve.items()), lambda point: point[0])
    return {x: fmean(y for _, y in own) for x, own in points.items()}


def match_curves(ranking: Ranking) -> Iterator[Chart]:
    """Of the entries whose classifier ranks beyond the first place or never needed to, for each condition."""
    ranked = [
        entry
        for entry in ranking.entries
        if entry.score.accuracy == 1 or any(p.rank not in (1, None) for one in entry.results for p in one.predictions)
    ]
    probes = [answer.clip for answer in ranking.entries[0].answers("clip")]
    depth = min(max(RANKS), len({clip.label for clip in probes}))
    ticks: dict[float, str] = {rank: str(rank) for rank in (1, *range(5, depth, 5), depth)}

    def curve(result: Result, condition: str) -> dict[float, float]:
        names = {clip.name for clip in result.clips if clip.condition == condition}
        return dict(
            enumerate(scores.cumulative_match_curve([p for p in result.predictions if p.clip in names], depth), 1)
        )

    shown, panels = ranked[:MAX_CURVES], []
    conditions = order_conditions(natsorted({clip.condition for clip in probes}), ranking.first.clips)
    for condition in conditions[:MAX_PANELS]:
        lines = {
            series(entry, ranking.entries): mean_curve(curve(one, condition) for one in entry.results)
            for entry in shown
        }
        panels.append(Panel(condition, "rank", "clips identified (%)", lines, ticks))
    note = omission(shown, ranking.entries)
    if len(panels) < len(conditions):
        note += f" Shows {len(panels)} of {len(conditions)} conditions."
    if shown:
        yield plotted("match-curves", "Cumulative match curves", panels, note.strip())


def roc_curves(ranking: Ranking) -> Iterator[Chart]:
    def curve(verification: BiometricVerification) -> dict[float, float]:
        return {float(np.log10(false)): true for false, true in verification.roc}

    curves = {
        entry: mean_curve(curve(one.verification) for one in entry.results if one.verification)
        for entry in ranking.entries[:MAX_CURVES]
        if entry.result.verification
    }
    if curves:
        lines = {series(entry, ranking.entries): points for entry, points in curves.items()}
        ticks = {x: f"{100 * 10**x:g}" for points in lines.values() for x in points if x.is_integer()}
        panel = Panel("", "false claims accepted (%)", "true claims accepted (%)", lines, ticks)
        yield plotted("roc", "Verification", [panel], omission(list(curves), ranking.entries))


def precision_curves(ranking: Ranking) -> Chart:
    def curve(result: Result) -> dict[float, float]:
        return {10 * n: share for n, share in enumerate(retrieval(result).precision)}

    shown = ranking.entries[:MAX_CURVES]
    lines = {series(entry, ranking.entries): mean_curve(map(curve, entry.results)) for entry in shown}
    panel = Panel("", "recall (%)", "precision (%)", lines)
    return plotted("precision", "Precision against recall", [panel], omission(shown, ranking.entries))


def sweep(ranking: Ranking, component: str, key: str, lines: Mapping[str, Line]) -> Iterator[Chart]:
    first = ranking.first
    name = "window length" if (component, key) == (first.windows.name, "length") else f"{component} {key}"
    axis = f"{name} (frames)" if component == first.windows.name and key in ("length", "overlap") else name
    measures: dict[str, Callable[[Result], float]] = {f"{first.noun}s": lambda result: result.scores.clip.accuracy}
    if first.scores.retrieval:
        measures = {"": lambda result: retrieval(result).bulls_eye}
    if ranking.by_recall:
        measures["windows, mean recall"] = lambda result: result.scores.window.mean_recall
    elif ranking.windowed:
        measures["windows"] = lambda result: result.scores.window.accuracy
    own = {Series(tagged(text, shared_tags(line)), text): line for text, line in lines.items()}
    score = axis_of(first) if len(measures) == 1 else "accuracy (%)"
    panels = [
        Panel(title, axis, score, {one: {x: e.mean(of) for x, e in line.items()} for one, line in own.items()})
        for title, of in measures.items()
    ]
    shown = [entry for entry in ranking.entries if any(entry in line.values() for line in lines.values())]
    yield plotted(name, f"Accuracy against {name}", panels, omission(shown, ranking.entries))
    if name == "window length" and few_classes(first):
        repeats = [ranking.ours(figure) for figure in ranking.published] + ranking.entries
        one = next(one for entry in repeats for one, line in own.items() if entry in line.values())
        draw = partial(drawing.curves, [Panel("", axis, "recall of windows (%)", recalls(own[one]))])
        yield Chart(f"{name} by class", f"Each class against {name}, for {one.label}", draw)


def shared_tags(line: Line) -> list[str]:
    """A curve shows a whole grid, so it is not the best of one."""
    return [
        tag for tag in notes.TAGS if tag != "grid" and all(tag in notes.entry_tags(entry) for entry in line.values())
    ]


def recalls(line: Line) -> dict[Series, dict[float, float]]:
    found: dict[Series, dict[float, float]] = defaultdict(dict)
    for x, entry in line.items():
        for name, tally in scores.tally_by(entry.answers("window"), "label").items():
            found[Series(name, name)][x] = tally.accuracy
    return found


def of_robustness(summary: Robustness) -> Iterator[Chart]:
    everyone = summary.contenders
    if means := {one: one.mean for one in everyone[:MAX_ROWS] if one.mean}:
        dots = [dot(one, mean) for one, mean in means.items()]
        yield intervals("accuracy", f"mean {measure_of(everyone[0].result)}", dots, omission(list(means), everyone))
    shown, registry = {series(one, everyone): one for one in everyone[:MAX_CURVES]}, Registry()
    panels = [
        decline(kind, find_installed(Filter, kind, registry), levels, shown)
        for kind, levels in summary.perturbations.items()
    ]
    note = omission(list(shown.values()), everyone)
    for start in range(0, len(panels), MAX_PANELS):
        yield plotted("curves", "Accuracy under each perturbation", panels[start : start + MAX_PANELS], note)


def decline(
    kind: str, known: Filter | None, levels: Mapping[Ranking, str], shown: Mapping[Series, RobustnessEntry]
) -> Panel:
    """Levels are evenly spaced after the clean probes, or in their midst if the filter is neutral there."""
    neutral = [known.neutral] if known else []
    order: list[Ranking | None] = list(levels)
    if any(one.clean for one in shown.values()):
        order.insert(
            sum(bool(perturbation_strength(level)) and perturbation_strength(level) < neutral for level in levels), None
        )
    lines: dict[Series, dict[float, float]] = {}
    for name, one in shown.items():
        found = {x: one.levels.get(level) if level else one.clean for x, level in enumerate(order)}
        if points := {float(x): entry.score.accuracy for x, entry in found.items() if entry}:
            lines[name] = points
    ticks = [levels[level].removeprefix("level=") if level else "clean" for level in order]
    parameter = parameters_of(known.function).get("level") if known else None
    unit = parameter.help.replace("percent", "%") if parameter else ""
    return Panel(kind, unit or "level", axis_of(next(iter(levels)).first), lines, dict(enumerate(ticks)))
