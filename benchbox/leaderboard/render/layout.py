"""Tables as rows of text, which the terminal, Markdown, LaTeX and the page each dress in their own way."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from benchbox.core.terminal import counted, plain
from benchbox.experiments.suite_file import Published
from benchbox.leaderboard import notes
from benchbox.leaderboard.ranking import Entry, Ranking, Standing
from benchbox.leaderboard.robustness import Contender, Robustness
from benchbox.registry.spec import spelled
from benchbox.results import scores
from benchbox.results.schema import Result
from benchbox.results.scores import in_order

DASH = "\N{EN DASH}"
MAX_VIEWS = 4
MAX_LEVELS = 4
"""How many levels of a perturbation go side by side."""


class Cell(NamedTuple):
    text: str = ""
    value: float | None = None
    """What it sorts by."""
    counts: str = ""
    marked: bool = False
    span: tuple[float, float] | None = None
    """An interval about `value`, to draw."""


class Column(NamedTuple):
    header: str
    cells: list[Cell]
    published: Sequence[float | None] = ()
    essential: bool = True
    """Whether it is shown where there are only 80 columns."""


class Row(NamedTuple):
    rank: str
    method: str
    detail: str
    tags: list[str]
    cells: list[Cell]
    entry: Entry | Contender | None


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    caption: str
    entries: Sequence[Entry | Contender]
    columns: list[Column]
    notes: list[str]
    published: list[tuple[str, str]] = field(default_factory=list)
    """The method and source of each published figure."""
    minor: bool = False
    """Whether it only details the table before it."""

    def rows(self) -> Iterator[Row]:
        for number, entry in enumerate(self.entries):
            cells = [column.cells[number] for column in self.columns]
            name = entry.name
            method, detail = (name.label, "") if self.minor else (name.descriptor, ", ".join(name.steps))
            yield Row(str(entry.rank or DASH), method, detail, notes.tags(entry), cells, None if self.minor else entry)

    def published_rows(self) -> Iterator[Row]:
        for number, (method, source) in enumerate(self.published):
            figures = [column.published[number] if column.published else None for column in self.columns]
            yield Row("", method, source, [], [Cell("" if one is None else str(one)) for one in figures], None)


def one_line(text: str) -> str:
    """Users' text without the control characters and line breaks that would end a cell or a row."""
    return " ".join(plain(text).split())


def percent(share: float | None) -> Cell:
    return Cell(DASH) if share is None else Cell(scores.percent(share)[:-1], share)


def score(standing: Standing | None) -> Cell:
    if standing is None:
        return Cell(DASH)
    tally = standing.tally
    return percent(tally.accuracy)._replace(counts=f"{tally.correct}/{tally.total}", marked=standing.marked)


def interval(standing: Standing | None) -> Cell:
    if standing is None or standing.interval is None:
        return Cell(DASH)
    low, high = standing.interval
    return Cell(f"{100 * low:.1f}{DASH}{100 * high:.1f}", standing.tally.accuracy, span=standing.interval)


def milliseconds(seconds: float | None) -> Cell:
    if seconds is None:
        return Cell(DASH)
    return Cell(f"{seconds * 1e3:.{3 if seconds < 1e-3 else 2 if seconds < 1e-2 else 1}f}", seconds)


def part(result: Result, key: str, name: str) -> float:
    """The clip accuracy under one condition or view; across views, as gait papers average it."""
    tally = result.breakdown[key][name]
    return tally.accuracy if tally.mean_over_views is None else tally.mean_over_views


def parts(ranking: Ranking) -> Iterator[Column]:
    """A column for each condition; for gait without conditions, for each of a few views."""
    conditions, views = (ranking.first.breakdown.get(key, {}) for key in ("condition", "view"))
    if len(conditions) > 1 or any(name in figure.conditions for figure in ranking.published for name in conditions):
        for name in in_order(conditions):
            cells = [percent(part(entry.result, "condition", name)) for entry in ranking.entries]
            yield Column(
                name, cells, [figure.conditions.get(name) for figure in ranking.published], len(conditions) <= 4
            )
    elif ranking.first.identifies_people and 1 < len(views) <= MAX_VIEWS:
        for name in views:
            cells = [percent(part(entry.result, "view", name)) for entry in ranking.entries]
            yield Column(f"view {name}", cells, essential=False)


def columns(ranking: Ranking) -> Iterator[Column]:
    entries, published = ranking.entries, ranking.published
    yield Column("clips", [score(entry.clip) for entry in entries], [figure.clips for figure in published])
    yield Column("95% interval", [interval(entry.clip) for entry in entries])
    yield from (extra := list(parts(ranking)))
    roomy = not any(column.essential for column in extra)
    if ranking.windowed or any(figure.windows is not None for figure in published):
        cells = [score(entry.window) for entry in entries]
        cells = cells if ranking.same_windows else [cell._replace(value=None) for cell in cells]
        yield Column("windows", cells, [f.windows for f in published], roomy)
    if ranking.by_recall:
        cells = [percent(entry.result.scores.window.mean_recall) for entry in entries]
        yield Column("mean recall", cells, [figure.mean_recall for figure in published])
    sizes = [entry.result.features.size for entry in entries]
    yield Column("features", [Cell(f"{size:,}", size) for size in sizes], essential=roomy and not ranking.by_recall)
    yield Column("ms/frame", [milliseconds(entry.seconds) for entry in entries], essential=not ranking.by_recall)


def extent(ranking: Ranking) -> str:
    first, people = ranking.first, len(ranking.entries[0].clip.people)
    probes = len({prediction.clip for prediction in first.predictions})
    asked = len(first.predictions)
    splits = counted(first.splits.count, "split") + f" ({asked:,} answers)" * (asked > probes)
    return f"{counted(probes, 'probe clip')} of {counted(people, 'person', 'people')} in {splits}"


def of_ranking(ranking: Ranking) -> Table:
    shown = list(columns(ranking))

    def source(number: int, figure: Published) -> str:
        """With our repeat's score in each column in which the figure has one."""
        quoted = [column for column in shown if column.published and column.published[number] is not None]
        if not (quoted and (entry := ranking.ours(figure))):
            return figure.source
        ours = [column.cells[ranking.entries.index(entry)].text for column in quoted]
        return f"{figure.source}; measured here: {', '.join(ours)}"

    windows = f", windows {spelled(ranking.first.windows)}" if ranking.same_windows else ""
    caption = f"Accuracy in percent on {extent(ranking)}{windows}."
    published = [(figure.method, source(number, figure)) for number, figure in enumerate(ranking.published)]
    return Table(ranking.title, caption, ranking.entries, shown, list(notes.on_ranking(ranking)), published)


def of_robustness(summary: Robustness) -> Iterator[Table]:
    """The ranking, then each perturbation's levels."""
    contenders, kinds = summary.contenders, summary.perturbations

    def mean(one: Contender, levels: Collection[Ranking]) -> float | None:
        complete = all(level in one.levels for level in levels)
        return fmean(one.levels[level].clip.tally.accuracy for level in levels) if complete else None

    overall = [
        Column("mean", [score(one.mean)._replace(counts="") for one in contenders]),
        Column("95% interval", [interval(one.mean) for one in contenders]),
        Column("clean", [percent(one.clean.clip.tally.accuracy if one.clean else None) for one in contenders]),
        *(Column(kind, [percent(mean(one, kinds[kind])) for one in contenders], essential=False) for kind in kinds),
    ]
    caption = (
        f"Mean clip accuracy in percent over {len(summary.levels)} perturbed levels, "
        f"each on {extent(summary.levels[0])}. Only the probes are damaged."
    )
    yield Table(summary.title, caption, contenders, overall, list(notes.on_robustness(summary)))
    caption = f"Clip accuracy in percent on {summary.title}. The main table's notes explain the marks."
    for kind, levels in kinds.items():
        each = [
            Column(text, [score(one.levels[level].clip if level in one.levels else None) for one in contenders])
            for level, text in levels.items()
        ]
        for start in range(0, len(each), MAX_LEVELS):
            yield Table(kind, caption, contenders, each[start : start + MAX_LEVELS], [], minor=True)
