"""How results stand among those that they may be compared with."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from natsort import natsorted

from benchbox.core.splits import Unit
from benchbox.experiments.suite_file import Published, Suite
from benchbox.leaderboard import published, statistics
from benchbox.leaderboard.comparing import benchmark, family, groups, method, question, titles, windowing
from benchbox.leaderboard.naming import Name, names, versioned
from benchbox.registry.spec import spelled
from benchbox.results import scores
from benchbox.results.schema import Result, Tally
from benchbox.runtime import cache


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
class Ranking:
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
        found = [entry for entry in self.entries if published.repeats(entry.result, figure)]
        return found[0] if len(found) == 1 else None


def answers(result: Result, level: scores.Level) -> list[scores.Answer]:
    return scores.answers(result.clips, result.predictions, level)


def standings(entries: Sequence[Sequence[scores.Answer]], unit: Unit) -> list[Standing]:
    """Each entry's score, from its answers about the same probes."""
    people = [scores.tally_by(given, unit) for given in entries]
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


def ranking(title: str, results: Sequence[Result], suite: Suite) -> Ranking:
    numbers, unit = range(len(results)), results[0].splits.unit
    clips = standings([answers(result, "clip") for result in results], unit)
    windows: dict[int, Standing] = {}
    alike = groups(numbers, lambda number: windowing(results[number]))
    for group in alike:
        windows.update(zip(group, standings([answers(results[n], "window") for n in group], unit), strict=True))
    ranks = places([(clips[n].tally.accuracy, windows[n].tally.accuracy if len(alike) == 1 else 0) for n in numbers])
    timed = Counter(result.timings.machine for result in results if result.timings.per_frame is not None)
    machine = max(sorted(timed), key=timed.__getitem__, default=None)
    seconds = [result.timings.per_frame if result.timings.machine == machine else None for result in results]
    chosen, named = best_of_grids(results, ranks), names(results)
    entries = [Entry(results[n], named[n], ranks[n], clips[n], windows[n], n in chosen, seconds[n]) for n in numbers]
    entries = natsorted(entries, key=lambda entry: (entry.rank, str(entry.name)))
    return Ranking(title, entries, machine, published.beside(results[0], suite))


def rankings(results: Iterable[Result], suite: Suite) -> list[Ranking]:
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
        made.append(ranking(title, group, suite))
    return made
