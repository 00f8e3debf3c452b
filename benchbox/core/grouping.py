"""Grouping things that are linked, directly or through others."""

from collections.abc import Hashable, Iterable
from typing import Any


def linked(items: Iterable[Iterable[Hashable]]) -> list[int]:
    """Each item's group, numbered in order of first appearance. Items that share any key are in one group."""
    parent: list[int] = []

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    first: dict[Hashable, int] = {}
    for index, keys in enumerate(items):
        parent.append(index)
        for key in keys:
            parent[root(index)] = root(first.setdefault(key, index))
    numbers: dict[int, int] = {}
    return [numbers.setdefault(root(index), len(numbers)) for index in range(len(parent))]


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
