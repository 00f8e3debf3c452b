"""Finding plugins, and keeping each one's faults to itself."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

import pluggy

from benchbox.core import hooks, terminal
from benchbox.core.components import Component
from benchbox.core.errors import InputError, in_one_line, unknown
from benchbox.core.grouping import listed
from benchbox.runtime.plugin_files import Served

Kind = TypeVar("Kind", bound=Component)


class Registry:
    """The components of the installed plugins and of some plugin files."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.sources: dict[Component, str] = {}
        """Where each component came from: a module's name, or a file."""
        self.broken: dict[str, str] = {}
        """The error of each plugin that could not be loaded."""
        for point in entry_points(group="benchbox"):
            try:
                self.add(point.value, point.load)
            except InputError as error:
                self.broken[point.value] = str(error).removeprefix(f"plugin {point.value}: ")
        served = Served()
        for file in {Path(file).resolve(): Path(file) for file in files}.values():
            if not file.is_file():
                raise InputError(f"no plugin file {file}")
            served.install()
            for component in self.add(str(file), partial(served.load, file)):
                self.find(type(component), component.name)

    def add(self, source: str, load: Callable[[], object]) -> list[Component]:
        """Register a plugin. One that raises is noted as broken; one that misuses the hooks is an error."""
        try:
            components = components_of(load())
        except (InputError, pluggy.PluginValidationError) as error:
            raise InputError(f"plugin {source}: {error}") from None
        except (Exception, SystemExit) as error:
            self.broken[source] = in_one_line(error)
            return []
        self.sources.update(dict.fromkeys(components, source))
        return components

    def named(self, kind: type[Kind]) -> dict[str, list[Kind]]:
        found = defaultdict(list)
        for component in self.sources:
            if isinstance(component, kind):
                found[component.name].append(component)
        return dict(sorted(found.items()))

    def find(self, kind: type[Kind], name: str) -> Kind:
        named = self.named(kind)
        if name not in named:
            broken = "".join(f"\nplugin {source} is broken: {why}" for source, why in self.broken.items())
            raise InputError(f"{unknown(kind.kind, name, named)}{broken}")
        if len(named[name]) > 1:
            both = " and ".join(self.sources[component] for component in named[name])
            raise InputError(f"the {kind.kind} {name!r} is registered by both {both}; rename one")
        return named[name][0]


def components_of(plugin: object) -> list[Component]:
    manager = pluggy.PluginManager("benchbox")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    callers = manager.get_hookcallers(plugin)
    if not callers:
        raise InputError("it has no function marked @benchbox.hookimpl")
    components: list[Component] = []
    for caller in callers:
        if caller.name not in hooks.HOOKS:
            raise unknown("hook", caller.name, hooks.HOOKS)
        kind = hooks.HOOKS[caller.name]
        [given] = caller() or [None]
        made: list[Any] = list(given) if isinstance(given, Iterable) else [None]
        if not all(isinstance(component, kind) for component in made):
            raise InputError(f"{caller.name} must return a list of benchbox.{kind.__name__}")
        components += made
    for component in components:
        if not component.name or ":" in component.name or not component.name.isprintable():
            raise InputError(f"{component.name!r} cannot name a {component.kind}: use printable text without a colon")
    return components


def registry_of(plugin: Any) -> Registry:
    """The registry with some plugin files, once the user has heard of any plugin that is broken."""
    registry = Registry(listed(plugin))
    for source, error in registry.broken.items():
        terminal.note(f"plugin {source} is broken: {error}")
    return registry
