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
from benchbox.leaderboard.comparing import family, groups
from benchbox.leaderboard.ranking import Entry, Ranking, Standing, answers
from benchbox.leaderboard.render import drawing
from benchbox.leaderboard.render.drawing import Dot, Panel
from benchbox.leaderboard.render.report import MAX_CLASSES, RANKS
from benchbox.leaderboard.robustness import Contender, Robustness, strength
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


def charts(sections: Iterable[Ranking | Robustness]) -> dict[Ranking | Robustness, list[Chart]]:
    """Each section's charts, named after it."""
    found = {}
    seen: Counter[str] = Counter()
    for section in sections:
        own = []
        for chart in of_ranking(section) if isinstance(section, Ranking) else of_robustness(section):
            parts = (text.lower().replace("!=", " not ").replace("_", " ") for text in (section.title, chart.name))
            name = "_".join(files.slug(part)[:80] for part in parts)
            seen[name] += 1
            name += f"-{seen[name]}" * (seen[name] > 1)
            own.append(replace(chart, name=name, title=f"{chart.title}: {section.title}"))
        found[section] = own
    return found


def label(entry: Entry | Contender) -> str:
    return " ".join([entry.name.label, *(f"({tag})" for tag in notes.tags(entry))])


def dot(entry: Entry | Contender, standing: Standing, seconds: float | None = None) -> Dot:
    return Dot(label(entry), standing.tally.accuracy, standing.interval, standing.marked, seconds)


def of_ranking(ranking: Ranking) -> Iterator[Chart]:
    top = ranking.entries[:MAX_ROWS]
    panels = {"clip accuracy (%)": [dot(entry, entry.clip) for entry in top]}
    if ranking.windowed and ranking.same_windows:
        panels["window accuracy (%)"] = [dot(entry, entry.window) for entry in top]
    yield Chart("accuracy", "Accuracy with 95% intervals", partial(drawing.intervals, panels), on_page=False)
    for step, key, lines in islice(sweeps(ranking.entries, MAX_CURVES), MAX_SWEEPS):
        yield from sweep(ranking, step, key, lines)
    if ranking.first.identifies_people:
        yield from match_curves(ranking)
    elif few_classes(ranking.first):
        repeats = [entry for figure in ranking.published if (entry := ranking.ours(figure))]
        yield from map(confusion, dict.fromkeys(repeats or top[:1]))
    leaders = [grid[0] for grid in groups(top, lambda entry: family(entry.result))]
    shown = top if len(top) <= MAX_DOTS else leaders
    if len(timed := [dot(entry, entry.clip, entry.seconds) for entry in shown if entry.seconds]) > 1:
        yield Chart("time", "Accuracy against time", partial(drawing.against_time, timed))


def few_classes(result: Result) -> list[str]:
    """The classes in order, or none if there are too many to draw."""
    labels = natsorted({clip.label for clip in result.clips})
    return labels if len(labels) <= MAX_CLASSES else []


def confusion(entry: Entry) -> Chart:
    counts, labels = scores.confusion(answers(entry.result, "window")), few_classes(entry.result)
    cells = np.array([[counts[true, said] for said in [*labels, None]] for true in labels])
    shares = cells[:, :-1] / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    draw = partial(drawing.confusion, labels, shares)
    return Chart(f"confusion-{entry.name.label}", f"Percent of windows, {label(entry)}", draw, on_page=False)


def match_curves(ranking: Ranking) -> Iterator[Chart]:
    """Of the entries whose classifier ranks beyond the first place or never needed to, for each condition."""
    ranked = [
        entry
        for entry in ranking.entries
        if entry.clip.tally.accuracy == 1 or any(p.rank not in (1, None) for p in entry.result.predictions)
    ]
    probes = [answer.clip for answer in answers(ranking.first, "clip")]
    depth = min(max(RANKS), len({clip.label for clip in probes}))
    ticks: dict[float, str] = {rank: str(rank) for rank in (1, *range(5, depth, 5), depth)}

    def curve(result: Result, condition: str) -> dict[float, float]:
        names = {clip.name for clip in result.clips if clip.condition == condition}
        return dict(enumerate(scores.match_curve([p for p in result.predictions if p.clip in names], depth), 1))

    panels = []
    for condition in in_order(natsorted({clip.condition for clip in probes}))[:MAX_CURVES]:
        lines = {label(entry): curve(entry.result, condition) for entry in ranked[:MAX_CURVES]}
        panels.append(Panel(condition, "rank", "clips identified (%)", lines, ticks))
    if ranked:
        yield Chart("match-curves", "Cumulative match curves", partial(drawing.curves, panels))


def sweep(ranking: Ranking, step: str, key: str, lines: Mapping[str, Line]) -> Iterator[Chart]:
    axis = "window length" if (step, key) == (ranking.first.windows.name, "length") else f"{step} {key}"
    measures: dict[str, Callable[[Result], float]] = {"clips": lambda result: result.scores.clip.accuracy}
    if ranking.by_recall:
        measures["windows, mean recall"] = lambda result: result.scores.window.mean_recall
    elif ranking.windowed:
        measures["windows"] = lambda result: result.scores.window.accuracy
    panels = [
        Panel(
            title,
            axis,
            "accuracy (%)",
            {name: {x: of(e.result) for x, e in line.items()} for name, line in lines.items()},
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
        for name, tally in scores.tally_by(answers(entry.result, "window"), "label").items():
            found[name][x] = tally.accuracy
    return found


def of_robustness(summary: Robustness) -> Iterator[Chart]:
    if dots := [dot(one, one.mean) for one in summary.contenders[:MAX_ROWS] if one.mean]:
        draw = partial(drawing.intervals, {"mean clip accuracy over all levels (%)": dots})
        yield Chart("accuracy", "Accuracy with 95% intervals", draw, on_page=False)
    panels = [decline(kind, levels, summary.contenders[:MAX_CURVES]) for kind, levels in summary.perturbations.items()]
    yield Chart("curves", "Accuracy under each perturbation", partial(drawing.curves, panels))


def decline(kind: str, levels: Mapping[Ranking, str], contenders: Sequence[Contender]) -> Panel:
    """Levels are evenly spaced after the clean probes, or in their midst if the filter is neutral there."""
    neutral = [one.neutral for one in Registry().named(Filter).get(kind, [])]
    steps: list[Ranking | None] = list(levels)
    if any(one.clean for one in contenders):
        steps.insert(sum(bool(strength(level)) and strength(level) < neutral for level in levels), None)
    lines: dict[str, dict[float, float]] = {}
    for one in contenders:
        found = {x: one.levels.get(level) if level else one.clean for x, level in enumerate(steps)}
        if points := {float(x): entry.clip.tally.accuracy for x, entry in found.items() if entry}:
            lines[label(one)] = points
    ticks = [levels[level].removeprefix("level=") if level else "clean" for level in steps]
    return Panel(kind, "", "clip accuracy (%)", lines, dict(enumerate(ticks)))
