"""Lists and groups of things."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from natsort import natsorted

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def listed(given: Any) -> list[Any]:
    """An argument that may be None, one thing or several, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items of each key, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def in_natural_order(groups: dict[Key, Item]) -> dict[Key, Item]:
    """With p2 before p10."""
    return {key: groups[key] for key in natsorted(groups)}


def linked(items: Iterable[Iterable[Hashable]]) -> list[int]:
    """Each item's group, numbered in order of first appearance. Items that share any key are in one group."""
    parents: list[int] = []  # Disjoint sets, without scipy's: importing those takes a quarter of a short run.
    first: dict[Hashable, int] = {}

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for index, keys in enumerate(items):
        parents.append(index)
        for key in keys:
            parents[root(index)] = root(first.setdefault(key, index))
    numbers: dict[int, int] = {}
    return [numbers.setdefault(root(index), len(numbers)) for index in range(len(parents))]
