"""From what a user hands in, a SPEC or an object, to choices."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from benchbox.core.clips import Dataset, Task
from benchbox.core.components import Classifier, Component, Descriptor, Loader, Transform
from benchbox.core.errors import InputError
from benchbox.core.tasks import TASKS
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters_of
from benchbox.registry.spec import Choice, expand, parse_spec

Kind = TypeVar("Kind", bound=Component)
SCOPES: dict[str, Callable[[str, Callable[..., Any]], Descriptor]] = {
    **dict.fromkeys(["mask", "frame", "image", "silhouette"], Descriptor.per_frame),
    **dict.fromkeys(["masks", "window"], Descriptor.per_window),
}
"""The names of a plain function's argument that leave no doubt about what it takes."""


def resolve_choices(kind: type[Kind], given: Any, registry: Registry, task: Task | None = None) -> list[Choice[Kind]]:
    """The grid of choices that a SPEC stands for, or the one choice of an object."""
    grid: dict[str, list[str]] = {}
    if isinstance(given, str):
        name, grid = parse_spec(given)
        given = registry.find(kind, name)
    component = given if isinstance(given, Component) else adopt(kind, given)
    if not isinstance(component, kind):
        raise InputError(f"expected a {kind.kind}, but {component.name!r} is a {component.kind}")
    if isinstance(component, Descriptor):
        task = task or task_with_parameters(component, grid)
        return cast(list[Choice[Kind]], expand(component.for_task(task), grid, component.defaults(task).params))
    return expand(component, grid, {})


def task_with_parameters(descriptor: Descriptor, keys: Iterable[str]) -> Task:
    """Where the dataset is not known: the first task for which a descriptor has these parameters."""
    for task in TASKS:
        if set(keys) <= set(parameters_of(descriptor.for_task(task).function)):
            return task
    return "action"


def resolve_single_choice(kind: type[Kind], given: Any, registry: Registry, task: Task | None = None) -> Choice[Kind]:
    choice, *others = resolve_choices(kind, given, registry, task)
    if others:
        raise InputError(f"{given!r} is a grid; give one value for each parameter here")
    return choice


def adopt(kind: type[Component], given: Any) -> Component:
    """Make a component of a plain function, an estimator or a `Dataset`."""
    if kind is Loader and isinstance(given, Dataset):
        return Loader("custom", DatasetAtHand(given))
    if kind in (Classifier, Transform) and hasattr(given, "fit"):
        estimator: Any = given() if inspect.isclass(given) else given
        return kind(type(estimator).__name__, estimator)
    if not callable(given):
        raise InputError(f"a {kind.kind} cannot be made of {type(given).__name__}; give a SPEC or a function")
    name = getattr(getattr(given, "func", given), "__name__", type(given).__name__).strip("<>")
    if kind is not Descriptor:
        return kind(name, given)
    arguments = positional_arguments(given)
    if len(arguments) == 2:
        return Descriptor.per_clip(name, given)
    if len(arguments) == 1 and arguments[0] in SCOPES:
        return SCOPES[arguments[0]](name, given)
    raise InputError(
        f"does {name}({', '.join(arguments)}) take one frame or a window of them? Call its argument `mask` for a "
        "frame or `masks` for a window, or wrap it in benchbox.Descriptor.per_frame or per_window"
    )


def positional_arguments(function: Callable[..., Any]) -> list[str]:
    """The arguments that a function must be given by position."""
    return [
        name
        for name, argument in inspect.signature(function).parameters.items()
        if argument.kind <= argument.POSITIONAL_OR_KEYWORD and argument.default is argument.empty
    ]


@dataclass(frozen=True)
class DatasetAtHand:
    """Loads a dataset that the user already has."""

    dataset: Dataset

    def __call__(self) -> Dataset:
        return self.dataset
