"""Which results may be compared. Each function returns a key that is equal for results that belong together."""

from collections.abc import Hashable, Sequence

from benchbox.core.grouping import connected_components
from benchbox.datasets.builtin.cards import dataset_cards
from benchbox.experiments.tracks import track_components, track_name
from benchbox.leaderboard.entry_names import method_components, tunes_windows
from benchbox.results.schema import Result
from benchbox.runtime import cache


def benchmark_key(result: Result) -> tuple[str, str, bool]:
    """Equal for results with the same data and splits, whose answers can be paired."""
    return result.dataset.fingerprint, result.splits.fingerprint, result.splits.excludes_own_subject


def track_key(result: Result) -> str:
    """Equal for results with the same reranker and the same version of a track."""
    return cache.digest_key(track_name(result), track_components(result), result.rerank)


def table_key(result: Result) -> Hashable:
    """Equal for results that share a table."""
    return benchmark_key(result), track_key(result), cache.digest_key(result.perturb)


def method_key(result: Result) -> str:
    """Equal for results with the same descriptor and pipeline, with all their parameters."""
    return cache.digest_key(method_components(result), result.fused)


def grid_key(result: Result) -> Hashable:
    """Equal for the results of one grid, which differ only in the values of parameters."""
    return tuple(component.name for component in method_components(result)), bool(result.tuned)


def windows_key(result: Result) -> str:
    """Equal for results that cut the same windows. A result that tuned its windows shares them with no other."""
    if tunes_windows(result):
        return method_key(result)
    return cache.digest_key(result.windows, result.has_several_windows)


def dataset_numbers(results: Sequence[Result]) -> list[int]:
    """Number the results by dataset, whatever their protocol, selection of clips and loading parameters.

    A real built-in dataset is known by its name. Other loaders, such as `folder`, give many datasets one name, so
    their results are of one dataset only if they share a clip.
    """
    built_in_names = dataset_cards().keys()
    identifiers: list[list[Hashable]] = []
    for result in results:
        name = result.dataset.name
        if name in built_in_names and not result.dataset.synthetic:
            identifiers.append([result.dataset.fingerprint, name])
        else:
            identifiers.append([result.dataset.fingerprint, *((name, clip.digest) for clip in result.clips)])
    return connected_components(identifiers)
