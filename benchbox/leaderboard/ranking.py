"""Which results may be compared, and how they stand."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from natsort import natsorted

from benchbox import cache, scores, spec, where
from benchbox.api import listed
from benchbox.leaderboard import statistics
from benchbox.leaderboard.naming import Name, chain, names, shortened, tunes_windows, versioned
from benchbox.parameters import spell
from benchbox.result import Named, Result, Tally
from benchbox.spec import spelled
from benchbox.suite_file import Published

Item = TypeVar("Item")


@dataclass(frozen=True)
class Standing:
    """One score of one entry."""

    tally: Tally
    people: dict[str, Tally]
    interval: tuple[float, float] | None
    p: float | None
    """That it is no worse than any other entry; None if there was no test."""

    @property
    def marked(self) -> bool:
        """Whether it is the best or cannot be told from it."""
        return self.p is not None and self.p > statistics.ALPHA


@dataclass(frozen=True, eq=False)
class Entry:
    result: Result
    name: Name
    rank: int
    clip: Standing
    window: Standing
    best_of_grid: bool
    seconds: float | None
    """Per frame, if it was measured on the table's machine."""


@dataclass(frozen=True, eq=False)
class Table:
    """Results with the same data, splits and perturbation, best first."""

    title: str
    entries: list[Entry]
    machine: str | None
    published: list[Published]

    @property
    def first(self) -> Result:
        return self.entries[0].result

    @property
    def same_windows(self) -> bool:
        return len({windowing(entry.result) for entry in self.entries}) == 1

    @property
    def windowed(self) -> bool:
        """Whether window scores say anything that clip scores do not."""
        return any(entry.window.tally.total > entry.clip.tally.total for entry in self.entries)

    @property
    def by_recall(self) -> bool:
        return any(figure.mean_recall is not None for figure in self.published)

    def ours(self, figure: Published) -> Entry | None:
        """The one entry that repeats a published experiment."""
        wanted = listed(figure.entry)
        found = [entry for entry in self.entries if wanted and all(has(entry.result, text) for text in wanted)]
        return found[0] if len(found) == 1 else None


def groups(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return list(found.values())


def benchmark(result: Result) -> tuple[str, str]:
    return result.dataset.fingerprint, result.splits.fingerprint


def question(result: Result) -> Hashable:
    """What must be equal for results to share a table. The seed decides how probes are damaged."""
    return benchmark(result), result.perturb and (cache.key(result.perturb), result.seed)


def method(result: Result) -> str:
    return cache.key(chain(result), result.seed)


def family(result: Result) -> Hashable:
    """Equal for the results of one grid, which differ only in parameters."""
    return tuple(step.name for step in chain(result)), bool(result.tuned)


def windowing(result: Result) -> str:
    """A run that tuned its windows shares them with no other."""
    return method(result) if tunes_windows(result) else cache.key(result.windows)


def has(result: Result, text: str) -> bool:
    name, grid = spec.parse(text)
    return any(
        step.name == name and all(spell(step.params.get(key)) in values for key, values in grid.items())
        for step in (*chain(result), result.windows)
    )


def standings(entries: Sequence[Sequence[scores.Answer]]) -> list[Standing]:
    """Each entry's score, from its answers about the same probes."""
    people = [scores.tally_by(given, "subject") for given in entries]
    counts = np.array([[(own[name].correct, own[name].total) for name in people[0]] for own in people])
    correct, total = counts[..., 0], counts[..., 1]
    p = statistics.against_best(correct, total)
    recordings = len({answer.clip.recording for answer in entries[0]})
    return [
        Standing(
            scores.tally(given),
            people[number],
            statistics.interval(correct[number], total[number], recordings),
            None if p is None else float(p[number]),
        )
        for number, given in enumerate(entries)
    ]


def places(merits: Sequence[Any]) -> list[int]:
    """Equal merits share a place."""
    first: dict[Any, int] = {}
    for place, merit in enumerate(sorted(merits, reverse=True), 1):
        first.setdefault(merit, place)
    return [first[merit] for merit in merits]


def best_of_grids(results: Sequence[Result], ranks: Sequence[int]) -> set[int]:
    """The positions of the results that lead others of their family."""
    grids = groups(range(len(results)), lambda number: family(results[number]))
    leading = [(grid, min(ranks[n] for n in grid)) for grid in grids if len({method(results[n]) for n in grid}) > 1]
    return {number for grid, best in leading for number in grid if ranks[number] == best}


def table(title: str, results: Sequence[Result], published: Sequence[Published]) -> Table:
    numbers = range(len(results))
    clips = standings([scores.answers(result.clips, result.predictions, "clip") for result in results])
    windows: dict[int, Standing] = {}
    alike = groups(numbers, lambda number: windowing(results[number]))
    for group in alike:
        given = [scores.answers(results[number].clips, results[number].predictions, "window") for number in group]
        windows.update(zip(group, standings(given), strict=True))
    ranks = places([(clips[n].tally.accuracy, windows[n].tally.accuracy if len(alike) == 1 else 0) for n in numbers])
    timed = Counter(result.timings.machine for result in results if result.timings.per_frame is not None)
    machine = max(sorted(timed), key=timed.__getitem__, default=None)
    seconds = [result.timings.per_frame if result.timings.machine == machine else None for result in results]
    chosen, named = best_of_grids(results, ranks), names(results)
    entries = [Entry(results[n], named[n], ranks[n], clips[n], windows[n], n in chosen, seconds[n]) for n in numbers]
    entries = natsorted(entries, key=lambda entry: (entry.rank, str(entry.name)))
    return Table(title, entries, machine, [figure for figure in published if belongs(figure, results[0])])


def belongs(figure: Published, result: Result) -> bool:
    selection = sorted(str(where.parse(text)) for text in listed(figure.where))
    return (
        result.perturb is None
        and figure.dataset in (None, result.dataset.name)
        and figure.protocol in (None, result.protocol.name)
        and (figure.where is None or selection == result.dataset.where)
    )


def titles(results: Sequence[Result]) -> list[str]:
    """What each result was asked, its perturbation aside."""
    datasets = shortened([Named(result.dataset.name, result.dataset.params) for result in results])
    stated = [
        ", ".join([dataset + " (synthetic)" * r.dataset.synthetic, *r.dataset.where, spelled(r.protocol)])
        for dataset, r in zip(datasets, results, strict=True)
    ]
    meanings = Counter(title for title, _ in set(zip(stated, map(benchmark, results), strict=True)))
    return [
        title + f", data {r.dataset.fingerprint[:6]}, splits {r.splits.fingerprint[:6]}" * (meanings[title] > 1)
        for title, r in zip(stated, results, strict=True)
    ]


def tables(results: Iterable[Result], published: Sequence[Published] = ()) -> list[Table]:
    """The same tables in whatever order the results come. Of a result given twice, a timed copy is kept."""

    def order(result: Result) -> Any:
        data, perturb = result.dataset, spelled(result.perturb) if result.perturb else ""
        asked = data.name, len(data.where), " ".join(data.where), result.protocol.name, " ".join(benchmark(result))
        return *asked, perturb, result.seed, result.timings.per_frame is None, cache.key(result)

    copies = groups(natsorted(results, key=order), lambda r: (question(r), method(r), cache.key(r.predictions)))
    comparable = groups((same[0] for same in copies), question)
    firsts = [group[0] for group in comparable]
    seeded = len({first.seed for first in firsts if first.perturb}) > 1
    made = []
    for title, group in zip(titles(firsts), comparable, strict=True):
        if perturb := group[0].perturb:
            title += f", {versioned(perturb)}" + f", seed {group[0].seed}" * seeded
        made.append(table(title, group, published))
    return made
