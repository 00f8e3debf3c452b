"""A recorded choice's component, which may no longer be installed, and what the choice changed of its defaults."""

from benchbox.core.clips import Task
from benchbox.core.components import Component, Descriptor, Named
from benchbox.core.errors import InputError
from benchbox.registry.discovery import Kind, Registry
from benchbox.registry.parameters import parameters, publishable


def installed(kind: type[Kind], name: str, registry: Registry) -> Kind | None:
    try:
        return registry.find(kind, name)
    except InputError:
        return None


def changed(named: Named, kind: type[Component], task: Task, registry: Registry) -> Named | None:
    """With only the parameters that differ from the defaults; None if its component is not installed."""
    component = installed(kind, named.name, registry)
    if component is None:
        return None
    defaults = {name: parameter.default for name, parameter in parameters(component.function).items()}
    if isinstance(component, Descriptor):
        defaults |= component.defaults(task).params
    differing = {
        name: value
        for name, value in named.params.items()
        if name not in defaults or value != publishable(defaults[name])
    }
    return Named(named.name, differing, named.code)
