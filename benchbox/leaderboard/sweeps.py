"""Entries that differ in one numeric parameter and in nothing else."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from natsort import natsorted

from benchbox.leaderboard.naming import Name, Words, chain, labels
from benchbox.leaderboard.ranking import Entry
from benchbox.results.collection import pipeline_steps

Line: TypeAlias = dict[float, Entry]


def sweeps(entries: Sequence[Entry], most: int) -> Iterator[tuple[str, str, dict[str, Line]]]:
    """Each component and parameter that takes three values or more, with the first `most` of its lines by name."""
    found: dict[tuple[str, str], dict[str, Line]] = defaultdict(lambda: defaultdict(dict))
    for entry in entries:
        components, windows = chain(entry.result), entry.result.windows
        # An overlap of half the length may follow the length, or be a value like any other.
        for place, component in [*enumerate(components), (1 + len(pipeline_steps(entry.result, "filters")), windows)]:
            for key, value in component.params.items():
                if isinstance(value, int | float):
                    # Without its code's digest, which also covers a plugin's parameters.
                    rest = components[:place], component.params | {key: None}, components[place + 1 :]
                    found[component.name, key][repr(rest)][value] = entry
    for (name, key), own in sorted(found.items()):
        if lines := [line for line in own.values() if len(line) > 2][:most]:
            words = {entry: without(entry.name, name, key) for entry in entries}
            label = labels(list(words.values()))
            named = {max((label[words[entry]] for entry in line.values()), key=len): line for line in lines}
            yield name, key, {text: named[text] for text in natsorted(named)}


def without(name: Name, component: str, key: str) -> Words:
    """An entry's descriptor and components, less one parameter."""
    return tuple(
        re.sub(rf":{re.escape(key)}=[^:@]*", "", word) if word.startswith(f"{component}:") else word
        for word in (name.descriptor, *name.components)
    )
