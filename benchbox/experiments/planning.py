"""From an experiment, as a user states it, to runs with every default resolved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from benchbox.core.arrays import crop
from benchbox.core.components import Classifier, Component, Descriptor, Filter, Protocol, Transform, Windows
from benchbox.core.errors import InputError, PluginError, blame
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS, TaskFacts
from benchbox.datasets.loading import Data
from benchbox.evaluation import splitting, tuning
from benchbox.extraction.describing import Recipe, Stretch, features_of
from benchbox.registry.choosing import choose
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice, product

Kind = TypeVar("Kind", bound=Component)
NONE = "none"


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """The flags of `benchbox run` that decide its numbers, as SPECs or objects. Empty means the default."""

    descriptor: Sequence[Any]
    classifier: Sequence[Any] = ()
    transform: Sequence[Any] = ()
    dataset: Any = "mannequin"
    data: str | Path | None = None
    where: Sequence[str] = ()
    windows: Sequence[Any] = ()
    protocol: Sequence[Any] = ()
    filter: Sequence[Any] = ()
    perturb: Sequence[Any] = ()
    tune: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Method:
    """One way from masks to labels."""

    recipe: Recipe
    transforms: tuple[Choice[Transform], ...]
    classifier: Choice[Classifier]


@dataclass(frozen=True, eq=False)
class Run:
    """What gives one result."""

    methods: tuple[Method, ...]
    """One, or the candidates to tune among."""
    perturb: Choice[Filter] | None
    protocol: Choice[Protocol]
    splits: list[Split]
    inner: list[tuple[Split, ...]]
    """When tuning, each split's inner splits."""
    notes: list[str]
    """What a reader must know of the splits."""

    def probe_recipe(self, method: Method) -> Recipe:
        if self.perturb is None:
            return method.recipe
        return replace(method.recipe, filters=(self.perturb, *method.recipe.filters))

    def needs(self) -> Iterator[tuple[Recipe, set[int]]]:
        """The clips that each recipe must describe."""
        inner = [part for splits in self.inner for split in splits for part in (split.fit, split.gallery, split.probe)]
        for method in self.methods:
            fits = [split.fit for split in self.splits] if method.transforms else []
            yield method.recipe, set().union(*fits, *inner, *(split.gallery for split in self.splits))
            yield self.probe_recipe(method), set().union(*(split.probe for split in self.splits))


def plan(experiment: Experiment, data: Data, registry: Registry) -> list[Run]:
    task = data.info.task
    blank = {position for position, masks in enumerate(data.masks) if not masks.usable}
    perturbs = [
        perturb
        for given in experiment.perturb or [NONE]
        for perturb in ([None] if is_none(given) else allowed(choose(Filter, given, registry), data))
    ]
    grids = list(method_grids(experiment, data, registry))
    if experiment.tune and all(len(grid) == 1 for grid in grids):
        raise InputError("--tune chooses among a grid's values, and there is no grid; give one, as in nn:k=1,3,5")
    candidates = grids if experiment.tune else [(method,) for grid in grids for method in grid]
    runs = []
    for protocol in dict.fromkeys(alternatives(Protocol, experiment.protocol or [TASKS[task].protocol], registry)):
        with blame(str(protocol)):
            splits = splitting.splits_by(protocol, data.clips, task)
            splitting.check_classes(splits, data.clips, blank)
            if any(method.transforms for grid in grids for method in grid) and not all(split.fit for split in splits):
                raise InputError(
                    "no person is left for the transforms to learn from; keep some, or use --transform none"
                )
            inner = [tuning.inner_splits(protocol.component, data.clips, s, task) for s in splits if experiment.tune]
            notes = list(splitting.class_notes(splits, data.clips, blank))
            if protocol.component.notes:
                notes += protocol.component.notes(data.clips, splits, task)
        for methods, perturb in product(list(dict.fromkeys(candidates)), list(dict.fromkeys(perturbs))):
            runs.append(Run(methods, perturb, protocol, splits, inner if len(methods) > 1 else [], notes))
    return runs


def method_grids(experiment: Experiment, data: Data, registry: Registry) -> Iterator[tuple[Method, ...]]:
    """A grid of methods for each combination of the alternatives."""
    task = data.info.task
    if not experiment.descriptor:
        raise InputError("give a --descriptor; `benchbox list` shows them")
    if not 0 <= experiment.seed < 2**32:
        raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {experiment.seed}")
    for given in experiment.descriptor:
        descriptors = choose(Descriptor, given, registry, task)
        defaults = descriptors[0].component.defaults(task)
        filters = chains(Filter, experiment.filter or defaults.filters, registry)
        if experiment.filter:
            allowed([step for chain in filters for step in chain], data)
        elif data.info.directional:
            filters = [tuple(step for step in chain if not step.component.mirrors) for chain in filters]
        transforms = chains(Transform, experiment.transform or defaults.transforms, registry)
        windows = experiment.windows or [default_windows(descriptors[0], TASKS[task])]
        for cutter, classifier in product(windows, experiment.classifier or [defaults.classifier]):
            cuts = choose(Windows, cutter, registry)
            spelled_out = list(map(resolved, cuts))
            # A tuned grid is recorded as lists of values, which could not say that the overlap follows the length.
            cuts = cuts if experiment.tune and len(cuts) > 1 else spelled_out
            axes = descriptors, filters, cuts, transforms, choose(Classifier, classifier, registry)
            yield tuple(Method(Recipe(d, f, w, int(experiment.seed)), t, c) for d, f, w, t, c in product(*axes))


def is_none(given: Any) -> bool:
    return given is None or (isinstance(given, str) and given == NONE)


def alternatives(kind: type[Kind], given: Sequence[Any], registry: Registry) -> list[Choice[Kind]]:
    return [choice for item in given for choice in choose(kind, item, registry)]


def chains(kind: type[Kind], given: Sequence[Any], registry: Registry) -> list[tuple[Choice[Kind], ...]]:
    return product(*(choose(kind, item, registry) for item in given if not is_none(item)))


def allowed(filters: list[Choice[Filter]], data: Data) -> list[Choice[Filter]]:
    for step in filters:
        if step.component.mirrors and data.info.directional:
            raise InputError(f"{step} mirrors clips, and in {data.info.name} the direction of travel is a class")
    return filters


def resolved(windows: Choice[Windows]) -> Choice[Windows]:
    """Check the parameters against each other, and spell out those that follow from others."""
    with blame(str(windows)):
        windows(crop(np.ones((1, 1, 1), bool)))
    resolve = windows.component.resolve
    return Choice(windows.component, {**windows.params, **resolve(**windows.params)}) if resolve else windows


def default_windows(descriptor: Choice[Descriptor], task: TaskFacts) -> str:
    if task.windows != task.sequence_windows and gives_sequences(descriptor):
        return task.sequence_windows
    return task.windows


def gives_sequences(descriptor: Choice[Descriptor]) -> bool:
    if descriptor.component.sequence is not None:
        return descriptor.component.sequence
    trial = Stretch(crop(np.ones((12, 40, 16), bool)), np.arange(12), [(0, 12)], padded=False)
    try:
        return features_of(descriptor, [trial], "trial")[0].ndim == 2
    except PluginError:  # The run itself will report it, on a real clip.
        return False


def only_method(experiment: Experiment, data: Data, registry: Registry) -> Method:
    method, *others = [method for grid in method_grids(experiment, data, registry) for method in grid]
    if others:
        raise InputError("this takes one descriptor, with one value for each parameter, and not a grid")
    return method
