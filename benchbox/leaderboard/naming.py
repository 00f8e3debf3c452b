"""Names that are short and yet tell a table's entries apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from benchbox.core.components import Named
from benchbox.registry.parameters import spell
from benchbox.registry.spec import spelled
from benchbox.results.schema import Result

Words: TypeAlias = tuple[str, ...]


class Name(NamedTuple):
    descriptor: str
    steps: Words
    """Filters, transforms and classifier, and the windows and seed where the table has several."""
    label: str
    """The descriptor and as few of the steps as make it unique, for figures and notes."""

    def __str__(self) -> str:
        return ", ".join([self.descriptor, *self.steps])


def chain(result: Result, *, windows: bool = True) -> list[Named]:
    """The descriptor, then the other steps in the order in which they work."""
    cut = [without_usual_overlap(result.windows)] * windows
    return [result.descriptor, *result.filters, *cut, *result.transforms, result.classifier]


def tunes_windows(result: Result) -> bool:
    return any(isinstance(value, list) for value in result.windows.params.values())


def versioned(step: Named) -> str:
    return spelled(step) + f"@{step.code[:6]}" * bool(step.code)


def shortened(steps: Sequence[Named]) -> list[str]:
    """SPECs cut down to what was tuned and to what differs between namesakes."""
    values, codes = defaultdict(set), defaultdict(set)
    for step in steps:
        codes[spelled(step)].add(step.code)
        for key, value in step.params.items():
            values[step.name, key].add(spell(value))
    counts = Counter(step.name for step in steps)
    stated = Counter((step.name, key) for step in steps for key in step.params)

    def short(step: Named) -> str:
        params = {
            key: value
            for key, value in step.params.items()
            if value is not None
            if isinstance(value, list) or len(values[step.name, key]) > 1 or stated[step.name, key] < counts[step.name]
        }
        return spelled(Named(step.name, params)) + f"@{step.code[:6]}" * (len(codes[spelled(step)]) > 1)

    return list(map(short, steps))


def names(results: Sequence[Result]) -> list[Name]:
    shared = all(result.windows == results[0].windows for result in results) and not tunes_windows(results[0])
    chains = [chain(result, windows=not shared) for result in results]
    texts = iter(shortened([step for steps in chains for step in steps]))
    seeded = len({result.seed for result in results}) > 1
    seen: Counter[Words] = Counter()
    spelt = []
    for result, steps in zip(results, chains, strict=True):
        words = (*(next(texts) for _ in steps), *[f"seed {result.seed}"] * seeded)
        seen[words] += 1
        spelt.append((*words, *[f"no. {seen[words]}"] * (seen[words] > 1)))
    return [Name(words[0], words[1:], label) for words, label in labels(spelt).items()]


def labels(spelt: Sequence[Words]) -> dict[Words, str]:
    """Each chain's descriptor, with as few of its other steps as tell it from its namesakes."""
    namesakes = defaultdict(list)
    for words in dict.fromkeys(spelt):
        namesakes[words[0]].append(words[1:])
    told = {descriptor: dict(zip(own, telling(own), strict=True)) for descriptor, own in namesakes.items()}
    return {words: " + ".join([words[0], *told[words[0]][words[1:]]]) for words in spelt}


def telling(chains: Sequence[Words]) -> list[Words]:
    """Of each chain, the steps that not all have: their bare names if those are enough."""
    for candidates in ([tuple(step.partition(":")[0] for step in steps) for steps in chains], chains):
        common = set(candidates[0]).intersection(*candidates)
        own = [tuple(step for step in steps if step not in common) for steps in candidates]
        if len(set(own)) == len(own):
            return own
    return list(chains)


def without_usual_overlap(windows: Named) -> Named:
    length = windows.params.get("length")
    if isinstance(length, int) and windows.params.get("overlap") == length // 2:
        return Named(windows.name, {"length": length})
    return windows
