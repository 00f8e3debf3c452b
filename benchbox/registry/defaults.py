"""A recorded choice's component, which may no longer be installed, and what the choice changed of its defaults."""

import functools
from collections.abc import Mapping

from benchbox.core.clips import Task
from benchbox.core.components import Component, ComponentRecord, Descriptor, Windows
from benchbox.core.errors import InputError
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Kind, Registry
from benchbox.registry.parameters import parameters_of, publishable
from benchbox.registry.spec import format_spec


def find_installed(kind: type[Kind], name: str, registry: Registry) -> Kind | None:
    try:
        return registry.find(kind, name)
    except InputError:
        return None


def without_default_parameters(
    named: ComponentRecord, kind: type[Component], task: Task, registry: Registry
) -> ComponentRecord | None:
    """With only the parameters that differ from the defaults; None if its component is not installed."""
    component = find_installed(kind, named.name, registry)
    if component is None:
        return None
    stated: Mapping[str, object] = {}
    if isinstance(component, Descriptor):
        component, stated = component.for_task(task), component.defaults(task).params
    defaults = {name: parameter.default for name, parameter in parameters_of(component.function).items()} | {**stated}
    differing = {
        name: value
        for name, value in named.params.items()
        if name not in defaults or value != publishable(defaults[name])
    }
    return ComponentRecord(named.name, differing, named.code)


def without_derived_parameters(windows: ComponentRecord) -> ComponentRecord:
    """Without the parameters that only spell out what follows from the others, as a usual overlap does."""
    implied = implied_parameters(format_spec(windows))
    return ComponentRecord(
        windows.name, {key: value for key, value in windows.params.items() if key not in implied}, windows.code
    )


@functools.cache
def implied_parameters(spec: str) -> set[str]:
    try:
        choice = resolve_single_choice(Windows, spec, Registry())
    except InputError:  # It is not installed, or was tuned.
        return set()
    resolve, known = choice.component.resolve, parameters_of(choice.component.function)
    if resolve is None:
        return set()
    unstated = {key: known[key].default for key in resolve(**choice.params)}
    return {key for key, value in resolve(**{**choice.params, **unstated}).items() if value == choice.params[key]}
