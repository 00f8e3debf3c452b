"""One ranking over many perturbations of one benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass

from natsort import natsorted

from benchbox.core.components import ComponentRecord
from benchbox.leaderboard.comparable import benchmark_key, groups, method, table_titles, terms
from benchbox.leaderboard.naming import Name, names, shortened
from benchbox.leaderboard.ranking import Entry, Ranking, best_of_grids
from benchbox.leaderboard.standing import Standing, competition_ranks, leading, main_measure, score_sample, standings
from benchbox.registry.spec import format_spec
from benchbox.results.schema import Result


@dataclass(frozen=True, eq=False)
class RobustnessEntry:
    """One method under the perturbations. Only one that has every level has a rank and a mean."""

    name: Name
    clean: Entry | None
    levels: dict[Ranking, Entry]
    rank: int | None
    mean: Standing | None
    best_of_grid: bool

    @property
    def result(self) -> Result:
        return next(iter(self.levels.values())).result


@dataclass(frozen=True, eq=False)
class Robustness:
    title: str
    levels: list[Ranking]
    contenders: list[RobustnessEntry]

    @property
    def perturbations(self) -> dict[str, dict[Ranking, str]]:
        """The levels of each perturbation in rising order, each with the parameters that tell it from the others."""
        found = {}
        for levels in groups(self.levels, lambda level: perturbation_of(level).name):
            levels.sort(key=perturbation_strength)
            name, filters = perturbation_of(levels[0]).name, list(map(perturbation_of, levels))
            specs = shortened(filters) if len(filters) > 1 else map(format_spec, filters)
            texts = [text.removeprefix(f"{name}:").removesuffix(".0") for text in specs]
            found[name] = dict(zip(levels, texts, strict=True))
        return found


def perturbation_of(level: Ranking) -> ComponentRecord:
    assert level.first.perturb is not None
    return level.first.perturb


def perturbation_strength(level: Ranking) -> list[float]:
    return [value for value in perturbation_of(level).params.values() if isinstance(value, int | float)]


def summaries(rankings: Sequence[Ranking]) -> list[Robustness]:
    """One for each benchmark and track that has several perturbed tables."""
    title = dict(zip(rankings, table_titles([ranking.first for ranking in rankings]), strict=True))
    found = []
    for own in groups(rankings, lambda ranking: (benchmark_key(ranking.first), terms(ranking.first))):
        levels = [ranking for ranking in own if ranking.first.perturb]
        clean = [entry for ranking in own if not ranking.first.perturb for entry in ranking.entries]
        if len(levels) > 1:
            found.append(summary(f"{title[levels[0]]}, perturbed", levels, {method(one.result): one for one in clean}))
    return found


def summary(title: str, levels: list[Ranking], clean: dict[str, Entry]) -> Robustness:
    """Entries come best first, so of a method's several results at one level, the worst is kept."""
    pairs = [(level, entry) for level in levels for entry in level.entries]
    methods = [dict(own) for own in groups(pairs, lambda pair: method(pair[1].result))]
    methods.sort(key=lambda own: (not is_complete(own, levels), method(next(iter(own.values())).result)))
    results = [next(iter(own.values())).result for own in methods]
    # Every level has the same probes, so the accuracy of all their answers is the mean over levels.
    pooled = [
        score_sample([result for entry in own.values() for result in entry.results], main_measure(results[0]))
        for own in methods
        if is_complete(own, levels)
    ]
    means = dict(enumerate(standings(pooled, leading(pooled)) if pooled else []))
    ranks = competition_ranks([mean.accuracy for mean in means.values()])
    chosen = best_of_grids(results[: len(ranks)], ranks)
    given = [next(iter(own.values())).name.given for own in methods]
    contenders = [
        RobustnessEntry(
            name, clean.get(method(result)), own, ranks[n] if n in means else None, means.get(n), n in chosen
        )
        for n, (name, result, own) in enumerate(zip(names(results, given), results, methods, strict=True))
    ]
    return Robustness(
        title, levels, natsorted(contenders, key=lambda one: (one.rank or len(methods) + 1, str(one.name)))
    )


def is_complete(own: dict[Ranking, Entry], levels: list[Ranking]) -> bool:
    """Whether a method has every level, each under the same seeds."""
    return len(own) == len(levels) and len({tuple(r.seed for r in entry.results) for entry in own.values()}) == 1
