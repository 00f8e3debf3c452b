"""Turning items into lists and groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from natsort import natsorted

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def as_list(argument: Any) -> list[Any]:
    """Turn an argument that may be None, a single value, a list or a tuple into a list."""
    if argument is None:
        return []
    return list(argument) if isinstance(argument, list | tuple) else [argument]


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Return the items of each key, with the keys in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def in_natural_order(groups: dict[Key, Item]) -> dict[Key, Item]:
    """Sort a dictionary by its keys, with numbers in them compared as numbers: p2 comes before p10."""
    return {key: groups[key] for key in natsorted(groups)}


def connected_components(keys_by_item: Iterable[Iterable[Hashable]]) -> list[int]:
    """Return each item's group, numbered in order of first appearance. Items that share any key are in one group."""
    item_keys = list(keys_by_item)
    first_item_with_key: dict[Hashable, int] = {}
    links = [(first_item_with_key.setdefault(key, item), item) for item, keys in enumerate(item_keys) for key in keys]
    if all(first_item == item for first_item, item in links):
        return list(range(len(item_keys)))  # This saves most runs a slow import.
    from scipy.cluster.hierarchy import DisjointSet

    components = DisjointSet(range(len(item_keys)))
    for first_item, item in links:
        components.merge(first_item, item)
    group_numbers: dict[int, int] = {}
    return [group_numbers.setdefault(components[item], len(group_numbers)) for item in range(len(item_keys))]
