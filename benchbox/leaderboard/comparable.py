"""Which results may be compared: those for which one of these keys is equal."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from benchbox.core.grouping import group_by
from benchbox.experiments.tracks import OWN
from benchbox.leaderboard.naming import chain, shortened, tunes_windows
from benchbox.registry.spec import format_spec
from benchbox.results.schema import Result
from benchbox.runtime import cache

Item = TypeVar("Item")


def groups(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    return list(group_by(items, key).values())


def benchmark_key(result: Result) -> tuple[str, str]:
    return result.dataset.fingerprint, result.splits.fingerprint


def terms(result: Result) -> str:
    """Its track and reranking. A track's components are part of it, in case another release fixed others."""
    shared = [[part.filters, part.transforms, part.classifier] for part in result.parts[:1]] + [[result.windows]]
    return cache.digest_key(result.track, result.rerank, shared if result.track != OWN else None)


def question(result: Result) -> Hashable:
    """What must be equal for results to share a table."""
    return benchmark_key(result), terms(result), cache.digest_key(result.perturb)


def method(result: Result) -> str:
    return cache.digest_key(chain(result), result.fused)


def grid_key(result: Result) -> Hashable:
    """Equal for the results of one grid, which differ only in parameters."""
    return tuple(component.name for component in chain(result)), bool(result.tuned)


def described_by(result: Result) -> Hashable:
    return tuple(part.descriptor.name for part in result.parts), bool(result.tuned)


def windows_key(result: Result) -> str:
    """A run that tuned its windows shares them with no other."""
    if tunes_windows(result):
        return method(result)
    return cache.digest_key(result.windows, result.windowed)


def table_titles(results: Sequence[Result]) -> list[str]:
    """What each result was asked, and on what terms; its perturbation aside."""
    datasets = shortened([result.dataset.named for result in results])
    stated = []
    for dataset, result in zip(datasets, results, strict=True):
        words = [
            result.dataset.marked(dataset),
            *result.dataset.where,
            format_spec(result.protocol),
            track_title(result),
        ]
        if result.rerank:
            words.append(f"reranked by {format_spec(result.rerank)}")
        stated.append(", ".join(words))
    meanings = Counter(
        title for title, *_ in {*zip(stated, map(benchmark_key, results), map(terms, results), strict=True)}
    )
    for number, result in enumerate(results):
        if meanings[stated[number]] > 1:
            data, splits = benchmark_key(result)
            stated[number] += f", data {data[:6]}, splits {splits[:6]}"
    return stated


def track_title(result: Result) -> str:
    return "own track: whole systems" if result.track == OWN else f"{result.track} track"
