"""Which figures a table calls for, and the numbers in them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
from matplotlib.figure import Figure
from natsort import natsorted

from benchbox.core import files
from benchbox.core.components import Filter
from benchbox.leaderboard import notes
from benchbox.leaderboard.comparable import family, groups
from benchbox.leaderboard.ranking import Entry, Ranking
from benchbox.leaderboard.render import drawing
from benchbox.leaderboard.render.drawing import Dot, Panel
from benchbox.leaderboard.render.layout import retrieval
from benchbox.leaderboard.render.report import MAX_CLASSES, RANKS
from benchbox.leaderboard.render.table import Section
from benchbox.leaderboard.robustness import Contender, Robustness, strength
from benchbox.leaderboard.standing import Standing
from benchbox.leaderboard.sweeps import Line, sweeps
from benchbox.registry.discovery import Registry
from benchbox.results import scores
from benchbox.results.schema import Result
from benchbox.results.scores import in_order

MAX_ROWS = 40
MAX_DOTS = 16
MAX_CURVES = 8
MAX_SWEEPS = 4


@dataclass(frozen=True, eq=False)
class Chart:
    name: str
    title: str
    draw: Callable[[], Figure]
    on_page: bool = True
    """The page draws intervals and confusion matrices in its own tables."""


def charts(sections: Iterable[Section]) -> dict[Section, list[Chart]]:
    """Each section's charts, named after it."""
    found = {}
    seen: Counter[str] = Counter()
    for section in sections:
        own = []
        for chart in of_section(section):
            parts = (text.lower().replace("!=", " not ").replace("_", " ") for text in (section.title, chart.name))
            name = "_".join(files.slug(part)[:80] for part in parts)
            seen[name] += 1
            if seen[name] > 1:
                name += f"-{seen[name]}"
            own.append(replace(chart, name=name, title=f"{chart.title}: {section.title}"))
        found[section] = own
    return found


def of_section(section: Section) -> Iterator[Chart]:
    if isinstance(section, Ranking):
        yield from of_ranking(section)
    elif isinstance(section, Robustness):
        yield from of_robustness(section)


def axis_of(result: Result) -> str:
    return "bull's-eye (%)" if result.scores.retrieval else f"{result.noun} accuracy (%)"


def label(entry: Entry | Contender) -> str:
    return " ".join([entry.name.label, *(f"({tag})" for tag in notes.tags(entry))])


def dot(entry: Entry | Contender, standing: Standing, seconds: float | None = None) -> Dot:
    return Dot(label(entry), standing.accuracy, standing.interval, standing.verdict, seconds)


def of_ranking(ranking: Ranking) -> Iterator[Chart]:
    top = ranking.entries[:MAX_ROWS]
    panels = {axis_of(ranking.first): [dot(entry, entry.score) for entry in top]}
    if ranking.windowed and ranking.same_windows:
        panels["window accuracy (%)"] = [dot(entry, entry.window) for entry in top]
    yield Chart("accuracy", "Accuracy with 95% intervals", partial(drawing.intervals, panels), on_page=False)
    for component, key, lines in islice(sweeps(ranking.entries, MAX_CURVES), MAX_SWEEPS):
        yield from sweep(ranking, component, key, lines)
    if ranking.first.identifies_people:
        yield from match_curves(ranking)
        yield from roc_curves(ranking)
    elif ranking.first.scores.retrieval:
        yield precision_curves(ranking)
    elif few_classes(ranking.first):
        repeats = [entry for figure in ranking.published if (entry := ranking.ours(figure))]
        yield from map(confusion, dict.fromkeys(repeats or top[:1]))
    leaders = [grid[0] for grid in groups(top, lambda entry: family(entry.result))]
    shown = top if len(top) <= MAX_DOTS else leaders
    if len(timed := [dot(entry, entry.score, entry.seconds) for entry in shown if entry.seconds]) > 1:
        yield Chart("time", "Accuracy against time", partial(drawing.against_time, timed, axis_of(ranking.first)))


def few_classes(result: Result) -> list[str]:
    """The classes in order, or none if there are too many to draw."""
    labels = natsorted({clip.label for clip in result.clips})
    return labels if len(labels) <= MAX_CLASSES else []


def confusion(entry: Entry) -> Chart:
    counts, labels = scores.confusion(entry.answers("window")), few_classes(entry.result)
    cells = np.array([[counts[true, said] for said in [*labels, None]] for true in labels])
    shares = cells[:, :-1] / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    draw = partial(drawing.confusion, labels, shares)
    return Chart(
        f"confusion-{entry.name.label}",
        f"Percent of {'shapes' if entry.result.still else 'windows'}, {label(entry)}",
        draw,
        on_page=False,
    )


def match_curves(ranking: Ranking) -> Iterator[Chart]:
    """Of the entries whose classifier ranks beyond the first place or never needed to, for each condition."""
    ranked = [
        entry
        for entry in ranking.entries
        if entry.score.accuracy == 1 or any(p.rank not in (1, None) for p in entry.result.predictions)
    ]
    probes = [answer.clip for answer in ranking.entries[0].answers("clip")]
    depth = min(max(RANKS), len({clip.label for clip in probes}))
    ticks: dict[float, str] = {rank: str(rank) for rank in (1, *range(5, depth, 5), depth)}

    def curve(result: Result, condition: str) -> dict[float, float]:
        names = {clip.name for clip in result.clips if clip.condition == condition}
        return dict(enumerate(scores.match_curve([p for p in result.predictions if p.clip in names], depth), 1))

    panels = []
    for condition in in_order(natsorted({clip.condition for clip in probes}), ranking.first.clips)[:MAX_CURVES]:
        lines = {label(entry): curve(entry.result, condition) for entry in ranked[:MAX_CURVES]}
        panels.append(Panel(condition, "rank", "clips identified (%)", lines, ticks))
    if ranked:
        yield Chart("match-curves", "Cumulative match curves", partial(drawing.curves, panels))


def roc_curves(ranking: Ranking) -> Iterator[Chart]:
    lines = {
        label(entry): {float(np.log10(false)): true for false, true in entry.result.verification.roc}
        for entry in ranking.entries[:MAX_CURVES]
        if entry.result.verification
    }
    if lines:
        ticks = {x: f"{100 * 10**x:g}" for points in lines.values() for x in points if x.is_integer()}
        panel = Panel("", "false claims accepted (%)", "true claims accepted (%)", lines, ticks)
        yield Chart("roc", "Verification", partial(drawing.curves, [panel]))


def precision_curves(ranking: Ranking) -> Chart:
    lines: dict[str, dict[float, float]] = {
        label(entry): {10 * tenth: share for tenth, share in enumerate(retrieval(entry.result).precision)}
        for entry in ranking.entries[:MAX_CURVES]
    }
    panel = Panel("", "recall (%)", "precision (%)", lines)
    return Chart("precision", "Precision against recall", partial(drawing.curves, [panel]))


def sweep(ranking: Ranking, component: str, key: str, lines: Mapping[str, Line]) -> Iterator[Chart]:
    axis = "window length" if (component, key) == (ranking.first.windows.name, "length") else f"{component} {key}"
    measures: dict[str, Callable[[Result], float]] = {
        f"{ranking.first.noun}s": lambda result: result.scores.clip.accuracy
    }
    if ranking.first.scores.retrieval:
        measures = {"bull's-eye": lambda result: retrieval(result).bulls_eye}
    if ranking.by_recall:
        measures["windows, mean recall"] = lambda result: result.scores.window.mean_recall
    elif ranking.windowed:
        measures["windows"] = lambda result: result.scores.window.accuracy
    panels = [
        Panel(
            title,
            axis,
            "accuracy (%)",
            {name: {x: e.mean(of) for x, e in line.items()} for name, line in lines.items()},
        )
        for title, of in measures.items()
    ]
    yield Chart(axis, f"Accuracy against {axis}", partial(drawing.curves, panels))
    if axis == "window length" and few_classes(ranking.first):
        repeats = [ranking.ours(figure) for figure in ranking.published] + ranking.entries
        name = next(name for entry in repeats for name, line in lines.items() if entry in line.values())
        panel = Panel(name, axis, "recall of windows (%)", recalls(lines[name]))
        yield Chart(f"{axis} by class", f"Each class against {axis}", partial(drawing.curves, [panel]))


def recalls(line: Line) -> dict[str, dict[float, float]]:
    found: dict[str, dict[float, float]] = defaultdict(dict)
    for x, entry in line.items():
        for name, tally in scores.tally_by(entry.answers("window"), "label").items():
            found[name][x] = tally.accuracy
    return found


def of_robustness(summary: Robustness) -> Iterator[Chart]:
    if dots := [dot(one, one.mean) for one in summary.contenders[:MAX_ROWS] if one.mean]:
        draw = partial(drawing.intervals, {f"{axis_of(summary.contenders[0].result)}, mean over all levels": dots})
        yield Chart("accuracy", "Accuracy with 95% intervals", draw, on_page=False)
    panels = [decline(kind, levels, summary.contenders[:MAX_CURVES]) for kind, levels in summary.perturbations.items()]
    yield Chart("curves", "Accuracy under each perturbation", partial(drawing.curves, panels))


def decline(kind: str, levels: Mapping[Ranking, str], contenders: Sequence[Contender]) -> Panel:
    """Levels are evenly spaced after the clean probes, or in their midst if the filter is neutral there."""
    neutral = [one.neutral for one in Registry().named(Filter).get(kind, [])]
    order: list[Ranking | None] = list(levels)
    if any(one.clean for one in contenders):
        order.insert(sum(bool(strength(level)) and strength(level) < neutral for level in levels), None)
    lines: dict[str, dict[float, float]] = {}
    for one in contenders:
        found = {x: one.levels.get(level) if level else one.clean for x, level in enumerate(order)}
        if points := {float(x): entry.score.accuracy for x, entry in found.items() if entry}:
            lines[label(one)] = points
    ticks = [levels[level].removeprefix("level=") if level else "clean" for level in order]
    return Panel(kind, "", axis_of(contenders[0].result), lines, dict(enumerate(ticks)))
