"""Which figures a table calls for, and the numbers in them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from natsort import natsorted

from benchbox import scores
from benchbox.leaderboard import drawing, notes, ranking
from benchbox.leaderboard.drawing import Dot, Panel
from benchbox.leaderboard.layout import in_order
from benchbox.leaderboard.naming import chain
from benchbox.leaderboard.ranking import Entry, Standing, Table
from benchbox.leaderboard.robustness import Contender, Robustness, damage, strength
from benchbox.report import MAX_CLASSES, RANKS
from benchbox.result import Named, Result
from benchbox.spec import spelled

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


def charts(sections: Iterable[Table | Robustness]) -> dict[Table | Robustness, list[Chart]]:
    """Each section's charts, named after it."""
    found = {}
    seen: Counter[str] = Counter()
    for section in sections:
        own = []
        for chart in of_table(section) if isinstance(section, Table) else of_robustness(section):
            name = f"{slug(section.title)}_{slug(chart.name)}"
            seen[name] += 1
            name += f"-{seen[name]}" * (seen[name] > 1)
            own.append(replace(chart, name=name, title=f"{chart.title}: {section.title}"))
        found[section] = own
    return found


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower().replace("!=", " not "))[:80].strip("-")


def label(entry: Entry | Contender) -> str:
    return " ".join([entry.name.label, *(f"({tag})" for tag in notes.tags(entry))])


def dot(entry: Entry | Contender, standing: Standing, seconds: float | None = None) -> Dot:
    return Dot(label(entry), standing.tally.accuracy, standing.interval, standing.marked, seconds)


def of_table(table: Table) -> Iterator[Chart]:
    top = table.entries[:MAX_ROWS]
    panels = {"clip accuracy (%)": [dot(entry, entry.clip) for entry in top]}
    if table.windowed and table.same_windows:
        panels["window accuracy (%)"] = [dot(entry, entry.window) for entry in top]
    yield Chart("accuracy", "Accuracy with 95% intervals", partial(drawing.intervals, panels), on_page=False)
    yield from sweeps(table)
    if table.first.dataset.task == "gait":
        yield from match_curves(table)
    elif len({clip.label for clip in table.first.clips}) <= MAX_CLASSES:
        repeats = [entry for figure in table.published if (entry := table.ours(figure))]
        yield from map(confusion, dict.fromkeys(repeats or top[:1]))
    leaders = [grid[0] for grid in ranking.groups(top, lambda entry: ranking.family(entry.result))]
    shown = top if len(top) <= MAX_DOTS else leaders
    if len(timed := [dot(entry, entry.clip, entry.seconds) for entry in shown if entry.seconds]) > 1:
        yield Chart("time", "Accuracy against time", partial(drawing.against_time, timed))


def confusion(entry: Entry) -> Chart:
    result = entry.result
    counts = scores.confusion(scores.answers(result.clips, result.predictions, "window"))
    labels = natsorted({clip.label for clip in result.clips})
    cells = np.array([[counts[true, said] for said in [*labels, None]] for true in labels])
    shares = cells[:, :-1] / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    draw = partial(drawing.confusion, labels, shares)
    return Chart(f"confusion-{entry.name.label}", f"Percent of windows, {label(entry)}", draw, on_page=False)


def match_curves(table: Table) -> Iterator[Chart]:
    """Of the entries whose classifier ranks beyond the first place, for each condition."""
    ranked = [e for e in table.entries if any(p.rank != 1 and p.rank for p in e.result.predictions) or perfect(e)]
    probes = scores.answers(table.first.clips, table.first.predictions, "clip")
    depth = min(max(RANKS), len({answer.clip.label for answer in probes}))

    def curve(result: Result, names: set[str]) -> dict[float, float]:
        return dict(enumerate(scores.match_curve([p for p in result.predictions if p.clip in names], depth), 1))

    panels = []
    conditions = scores.grouped(probes, lambda answer: answer.clip.condition)
    for condition in in_order(conditions):
        names = {answer.clip.name for answer in conditions[condition]}
        lines = {label(entry): curve(entry.result, names) for entry in ranked[:MAX_CURVES]}
        ticks: dict[float, str] = {rank: str(rank) for rank in (1, *range(5, depth, 5), depth)}
        panels.append(Panel(condition, "rank", "clips identified (%)", lines, ticks))
    if ranked:
        yield Chart("match-curves", "Cumulative match curves", partial(drawing.curves, panels[:MAX_CURVES]))


def perfect(entry: Entry) -> bool:
    return entry.clip.tally.accuracy == 1


def sweeps(table: Table) -> Iterator[Chart]:
    """Accuracy against each numeric parameter that takes three values or more while all else stays the same."""
    lines: dict[tuple[str, str], dict[str, dict[float, Entry]]] = defaultdict(lambda: defaultdict(dict))
    for entry in table.entries:
        steps = chain(entry.result)
        for step in steps:
            for key, value in step.params.items():
                if isinstance(value, int | float):
                    rest = [Named(s.name, s.params | {key: None}, s.code) if s is step else s for s in steps]
                    lines[step.name, key][repr((rest, entry.result.seed))][value] = entry
    long = {swept: [line for line in own.values() if len(line) > 2] for swept, own in lines.items()}
    for (step_name, key), own in [(swept, own) for swept, own in sorted(long.items()) if own][:MAX_SWEEPS]:
        named = natsorted(
            (without(next(iter(line.values())), step_name, key), n) for n, line in enumerate(own[:MAX_CURVES])
        )
        yield from sweep(table, step_name, key, {name: own[number] for name, number in named})


def without(entry: Entry, step: str, key: str) -> str:
    """An entry's label, less one parameter."""
    words = entry.name.label.split(" + ")
    cut = [re.sub(rf":{re.escape(key)}=[^:@]*", "", word) if word.startswith(f"{step}:") else word for word in words]
    return " + ".join([cut[0], *(word for word in cut[1:] if word != step)])


def sweep(table: Table, step: str, key: str, lines: dict[str, dict[float, Entry]]) -> Iterator[Chart]:
    axis = "window length" if (step, key) == ("sliding", "length") else f"{step} {key}"
    measures: dict[str, Callable[[Result], float]] = {"clips": lambda result: result.scores.clip.accuracy}
    if table.by_recall:
        measures["windows, mean recall"] = lambda result: result.scores.window.mean_recall
    elif table.windowed:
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
    if axis == "window length" and len({clip.label for clip in table.first.clips}) <= MAX_CLASSES:
        repeats = [table.ours(figure) for figure in table.published] + table.entries
        name = next(name for entry in repeats for name, line in lines.items() if entry in line.values())
        panel = Panel(name, axis, "recall of windows (%)", recalls(lines[name]))
        yield Chart(f"{axis} by class", f"Each class against {axis}", partial(drawing.curves, [panel]))


def recalls(line: dict[float, Entry]) -> dict[str, dict[float, float]]:
    found: dict[str, dict[float, float]] = defaultdict(dict)
    for x, entry in line.items():
        given = scores.answers(entry.result.clips, entry.result.predictions, "window")
        for name, tally in scores.tally_by(given, "label").items():
            found[name][x] = tally.accuracy
    return found


def of_robustness(summary: Robustness) -> Iterator[Chart]:
    if dots := [dot(one, one.mean) for one in summary.contenders[:MAX_ROWS] if one.mean]:
        draw = partial(drawing.intervals, {"mean clip accuracy over all levels (%)": dots})
        yield Chart("accuracy", "Accuracy with 95% intervals", draw, on_page=False)
    panels = [decline(kind, levels, summary.contenders[:MAX_CURVES]) for kind, levels in summary.perturbations.items()]
    yield Chart("curves", "Accuracy under each perturbation", partial(drawing.curves, panels))


def decline(kind: str, levels: Sequence[Table], contenders: Sequence[Contender]) -> Panel:
    """Levels are evenly spaced after the clean probes, which for `rescale` belong at 1."""
    steps: list[Table | None] = list(levels)
    if any(one.clean for one in contenders):
        steps.insert(sum((strength(level) or 0) < 1 for level in levels) if kind == "rescale" else 0, None)

    def tick(level: Table | None) -> str:
        if level is None:
            return "clean"
        value = strength(level)
        return spelled(damage(level)).removeprefix(f"{kind}:") if value is None else f"{value:g}"

    lines: dict[str, dict[float, float]] = {}
    for one in contenders:
        found = {x: one.levels.get(level) if level else one.clean for x, level in enumerate(steps)}
        if points := {float(x): entry.clip.tally.accuracy for x, entry in found.items() if entry}:
            lines[label(one)] = points
    return Panel(kind, "", "clip accuracy (%)", lines, dict(enumerate(map(tick, steps))))
