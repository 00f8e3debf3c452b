"""How results stand among those that they may be compared with."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from natsort import natsorted

from benchbox.core.grouping import group_by
from benchbox.experiments.suite_file import PublishedScore, Suite
from benchbox.experiments.tracks import NAMES
from benchbox.leaderboard import published
from benchbox.leaderboard.comparable import (
    benchmark_key,
    described_by,
    groups,
    method,
    question,
    table_titles,
    windows_key,
)
from benchbox.leaderboard.given_names import given_names
from benchbox.leaderboard.naming import Name, names, versioned
from benchbox.leaderboard.standing import Standing, competition_ranks, leading, main_measure, score_sample, standings
from benchbox.registry.spec import format_spec
from benchbox.results import scores
from benchbox.results.schema import Result
from benchbox.runtime import cache


@dataclass(frozen=True, eq=False)
class Entry:
    """One method, with a result for each seed."""

    results: list[Result]
    name: Name
    rank: int
    score: Standing
    """What it is ranked by: its clips, or in retrieval its bull's-eye."""
    window: Standing
    conditions: dict[str, Standing]
    best_of_grid: bool
    seconds: float | None
    """Per frame, if it was measured on the table's machine."""

    @property
    def result(self) -> Result:
        return self.results[0]

    def mean(self, measure: Callable[[Result], float]) -> float:
        """A function of a result, averaged over the seeds."""
        return fmean(map(measure, self.results))

    def answers(self, level: scores.Level) -> list[scores.Answer]:
        return [answer for result in self.results for answer in scores.answers(result.clips, result.predictions, level)]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Results with the same data, splits, track and perturbation, best first."""

    title: str
    entries: list[Entry]
    machine: str | None
    published: list[PublishedScore]

    @property
    def first(self) -> Result:
        return self.entries[0].result

    @property
    def same_windows(self) -> bool:
        return len({windows_key(entry.result) for entry in self.entries}) == 1

    @property
    def windowed(self) -> bool:
        return any(entry.result.windowed for entry in self.entries)

    @property
    def by_recall(self) -> bool:
        return any(figure.mean_recall is not None for figure in self.published)

    def ours(self, figure: PublishedScore) -> Entry | None:
        """The one entry that repeats a published experiment."""
        found = [entry for entry in self.entries if published.repeats(entry.result, figure)]
        return found[0] if len(found) == 1 else None


def best_of_grids(results: Sequence[Result], ranks: Sequence[int]) -> set[int]:
    """The positions of the results that lead other methods of the same descriptor."""
    chosen = set()
    for grid in groups(range(len(results)), lambda number: described_by(results[number])):
        if len({method(results[number]) for number in grid}) > 1:
            best = min(ranks[number] for number in grid)
            chosen |= {number for number in grid if ranks[number] == best}
    return chosen


def by_method(results: Sequence[Result]) -> list[list[Result]]:
    """Each method's results, one for each seed. A second result for a seed starts another entry."""
    seen: Counter[tuple[str, int]] = Counter()

    def entry(result: Result) -> tuple[str, int]:
        key = method(result), result.seed
        seen[key] += 1
        return key[0], seen[key]

    return list(group_by(results, entry).values())


def ranking(title: str, results: Sequence[Result], suite: Suite) -> Ranking:
    measure = main_measure(results[0])
    measured = [(own, score_sample(own, measure), score_sample(own, "window")) for own in by_method(results)]
    # Nothing in this order depends on the other entries, so neither does the choice among equal leaders.
    measured = natsorted(measured, lambda one: (format_spec(one[0][0].descriptor), method(one[0][0])))
    measured.sort(key=lambda one: (-one[1].accuracy, -one[2].accuracy))
    methods, main, windows = zip(*measured, strict=True)
    firsts = [own[0] for own in methods]
    same_windows = len(set(map(windows_key, firsts))) == 1
    ranks = competition_ranks([(one.accuracy, other.accuracy if same_windows else 0) for _, one, other in measured])
    by_score, by_window = standings(main, 0), standings(windows, leading(windows) if same_windows else None)
    by_condition = {}
    for condition in scores.order_conditions(firsts[0].breakdown.get("condition", {}), firsts[0].clips):
        samples = [score_sample(own, measure, condition) for own in methods]
        by_condition[condition] = standings(samples, leading(samples))
    timed = Counter(result.timings.machine for result in results if result.timings.per_frame is not None)
    machine = max(sorted(timed), key=timed.__getitem__, default=None)
    chosen, entries = best_of_grids(firsts, ranks), []
    for n, (own, name) in enumerate(zip(methods, names(firsts, given_names(firsts, suite)), strict=True)):
        seconds = own[0].timings.per_frame if own[0].timings.machine == machine else None
        conditions = {condition: found[n] for condition, found in by_condition.items()}
        entries.append(Entry(own, name, ranks[n], by_score[n], by_window[n], conditions, n in chosen, seconds))
    return Ranking(title, entries, machine, published.beside(results[0], suite))


def rankings(results: Iterable[Result], suite: Suite) -> list[Ranking]:
    """The same tables in whatever order the results come. Of a result given twice, a timed copy is kept."""

    def order(result: Result) -> Any:
        data, perturb = result.dataset, format_spec(result.perturb) if result.perturb else ""
        asked = data.name, len(data.where), " ".join(data.where), result.protocol.name, " ".join(benchmark_key(result))
        track = NAMES.index(result.track) if result.track in NAMES else len(NAMES)
        return (
            *asked,
            bool(result.rerank),
            track,
            perturb,
            result.seed,
            result.timings.per_frame is None,
            cache.digest_key(result),
        )

    def identity(result: Result) -> Any:
        said = [(prediction.predicted, prediction.windows, prediction.relevant) for prediction in result.predictions]
        return question(result), method(result), result.seed, cache.digest_key(said)

    comparable = groups((same[0] for same in groups(natsorted(results, key=order), identity)), question)
    made = []
    for title, group in zip(table_titles([group[0] for group in comparable]), comparable, strict=True):
        if perturb := group[0].perturb:
            title += f", {versioned(perturb)}"
        made.append(ranking(title, group, suite))
    return made
