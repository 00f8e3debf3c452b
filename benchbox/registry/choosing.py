"""Turning what a user passes, a SPEC or a Python object, into choices of a component and its parameters."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from benchbox.core.clips import Dataset, Task
from benchbox.core.components import Classifier, Component, Descriptor, Loader, Transform
from benchbox.core.errors import InputError
from benchbox.core.tasks import TASKS
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import format_value, parameters_of
from benchbox.registry.spec import Choice, expand_grid, parse_spec

Kind = TypeVar("Kind", bound=Component)
CONSTRUCTORS_BY_ARGUMENT_NAME: dict[str, Callable[[str, Callable[..., Any]], Descriptor]] = {
    **dict.fromkeys(["mask", "frame", "image", "silhouette"], Descriptor.per_frame),
    **dict.fromkeys(["masks", "window"], Descriptor.per_window),
}
"""The names of a plain function's argument that leave no doubt whether it takes a frame or a window."""


def resolve_choices(
    kind: type[Kind], spec_or_object: Any, registry: Registry, task: Task | None = None, params: Mapping[str, Any] = {}
) -> list[Choice[Kind]]:
    """Return a choice for each point of a SPEC's grid, or the one choice for a Python object.

    `params` are Python values, which override those of the SPEC.
    """
    grid: dict[str, list[str]] = {}
    component: Component
    if isinstance(spec_or_object, str):
        name, grid = parse_spec(spec_or_object)
        component = registry.find(kind, name)
    else:
        component = wrap_as_component(kind, spec_or_object)
    if not isinstance(component, kind):
        raise InputError(f"expected a {kind.kind}, but {component.name!r} is a {component.kind}")
    defaults: dict[str, Any] = {}
    if isinstance(component, Descriptor):
        task = task or task_with_parameters(component, [*grid, *params])
        component, defaults = component.for_task(task), dict(component.defaults(task).params)
    for name, value in params.items():
        if isinstance(value, str | Number | np.generic | Path | None):
            grid[name] = [format_value(value)]  # It is checked like a value in a SPEC.
        else:
            grid.pop(name, None)
            defaults[name] = value
    return expand_grid(component, grid, defaults)


def resolve_single_choice(
    kind: type[Kind], spec_or_object: Any, registry: Registry, task: Task | None = None, params: Mapping[str, Any] = {}
) -> Choice[Kind]:
    """Like `resolve_choices`, where a grid is an error."""
    choice, *other_choices = resolve_choices(kind, spec_or_object, registry, task, params)
    if other_choices:
        raise InputError(f"{spec_or_object!r} is a grid; give one value for each parameter here")
    return choice


def task_with_parameters(descriptor: Descriptor, parameter_names: Iterable[str]) -> Task:
    """Return the first task for which a descriptor has these parameters. It is for when the dataset is not known."""
    for task in TASKS:
        if set(parameter_names) <= set(parameters_of(descriptor.for_task(task).function)):
            return task
    return "action"


def wrap_as_component(kind: type[Component], user_object: Any) -> Component:
    """Make a component from a plain function, an estimator or a `Dataset`. A component is returned as it is."""
    if isinstance(user_object, Component):
        return user_object
    if kind is Loader and isinstance(user_object, Dataset):
        return Loader("custom", InMemoryLoader(user_object))
    if kind in (Classifier, Transform) and hasattr(user_object, "fit"):
        estimator: Any = user_object() if inspect.isclass(user_object) else user_object
        return kind(type(estimator).__name__, estimator)
    if not callable(user_object):
        raise InputError(f"a {kind.kind} cannot be made of {type(user_object).__name__}; give a SPEC or a function")
    function = getattr(user_object, "func", user_object)  # What a `functools.partial` wraps.
    name = getattr(function, "__name__", type(user_object).__name__).strip("<>")
    if kind is not Descriptor:
        return kind(name, user_object)
    arguments = positional_arguments(user_object)
    if len(arguments) == 2:
        return Descriptor.per_clip(name, user_object)
    if len(arguments) == 1 and arguments[0] in CONSTRUCTORS_BY_ARGUMENT_NAME:
        return CONSTRUCTORS_BY_ARGUMENT_NAME[arguments[0]](name, user_object)
    raise InputError(
        f"does {name}({', '.join(arguments)}) take one frame or a window of them? Call its argument `mask` for a "
        "frame or `masks` for a window, or wrap it in benchbox.Descriptor.per_frame or per_window"
    )


def positional_arguments(function: Callable[..., Any]) -> list[str]:
    """Return the names of a function's positional arguments that have no default."""
    return [
        name
        for name, argument in inspect.signature(function).parameters.items()
        if argument.kind <= argument.POSITIONAL_OR_KEYWORD and argument.default is argument.empty
    ]


@dataclass(frozen=True)
class InMemoryLoader:
    """The function of a `Loader` for a dataset that the user has already built."""

    dataset: Dataset

    def __call__(self) -> Dataset:
        return self.dataset
