"""Lists and groups of things."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from natsort import natsorted

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def as_list(given: Any) -> list[Any]:
    """An argument that may be None, one thing or several, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items of each key, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def in_natural_order(groups: dict[Key, Item]) -> dict[Key, Item]:
    """With p2 before p10."""
    return {key: groups[key] for key in natsorted(groups)}


def connected_components(items: Iterable[Iterable[Hashable]]) -> list[int]:
    """Each item's group, numbered in order of first appearance. Items that share any key are in one group."""
    keys = list(items)
    first: dict[Hashable, int] = {}
    links = [(first.setdefault(key, index), index) for index, own in enumerate(keys) for key in own]
    if all(one == other for one, other in links):
        return list(range(len(keys)))  # Spares most runs a slow import.
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(range(len(keys)))
    for one, other in links:
        sets.merge(one, other)
    numbers: dict[int, int] = {}
    return [numbers.setdefault(sets[index], len(numbers)) for index in range(len(keys))]
