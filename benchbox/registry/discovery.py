"""Finding plugins, and keeping each one's faults to itself."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, TypeVar

import pluggy

from benchbox.core import hooks, terminal
from benchbox.core.components import Component
from benchbox.core.errors import InputError, in_one_line, unknown
from benchbox.core.grouping import grouped, listed
from benchbox.runtime.plugin_files import Served, origin
from benchbox.runtime.provenance import PACKAGES

Kind = TypeVar("Kind", bound=Component)


class Registry:
    """The components of the installed plugins and of some plugin files.

    Another distribution's plugin may be slow to import, so it waits until a name may be its own, or all are listed.
    """

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.sources: dict[Component, str] = {}
        """Where each component that is loaded came from: a module's name, or a file."""
        self.broken: dict[str, str] = {}
        """The error of each plugin that could not be loaded."""
        self.waiting: list[EntryPoint] = []
        for point in entry_points(group="benchbox"):
            if point.module.partition(".")[0] in PACKAGES:
                self.add(point.value, partial(built_in, point.module))
            else:
                self.waiting.append(point)
        served = Served()
        for file in {Path(file).resolve(): Path(file) for file in files}.values():
            if not file.is_file():
                raise InputError(f"no plugin file {file}")
            served.install()
            for component in self.add(str(file), partial(components_of, partial(served.load, file))):
                self.find(type(component), component.name)

    def load(self, wanted: Callable[[EntryPoint], bool] = lambda _: True) -> None:
        """Import the installed plugins that are wanted and still waiting."""
        for point in list(filter(wanted, self.waiting)):
            self.waiting.remove(point)
            try:
                self.add(point.value, partial(components_of, point.load))
            except InputError as error:
                self.broken[point.value] = str(error).removeprefix(f"plugin {point.value}: ")

    def add(self, source: str, read: Callable[[], list[Component]]) -> list[Component]:
        """Register a plugin. One that raises is noted as broken; one that misuses the hooks is an error."""
        try:
            components = read()
        except (InputError, pluggy.PluginValidationError) as error:
            raise InputError(f"plugin {source}: {error}") from None
        except (Exception, SystemExit) as error:
            self.broken[source] = in_one_line(error)
            return []
        self.sources.update(dict.fromkeys(components, source))
        return components

    def named(self, kind: type[Kind]) -> dict[str, list[Kind]]:
        """All the components of a kind, which imports every plugin."""
        self.load()
        found = grouped((one for one in self.sources if isinstance(one, kind)), lambda one: one.name)
        return dict(sorted(found.items()))

    def in_sight(self, kind: type[Kind], name: str) -> list[Kind]:
        """The components of a name, among the plugins that are loaded or that show it without being imported."""
        self.load(partial(shows, name))
        return [one for one in self.sources if isinstance(one, kind) and one.name == name]

    def called(self, kind: type[Kind], name: str) -> list[Kind]:
        """The components of a name. Only if none is in sight are the other plugins imported."""
        return self.in_sight(kind, name) or self.named(kind).get(name, [])

    def find(self, kind: type[Kind], name: str) -> Kind:
        found = self.called(kind, name)
        if not found:
            broken = "".join(f"\nplugin {source} is broken: {why}" for source, why in self.broken.items())
            raise InputError(f"{unknown(kind.kind, name, self.named(kind))}{broken}")
        if len(found) > 1:
            both = " and ".join(self.sources[component] for component in found)
            raise InputError(f"the {kind.kind} {name!r} is registered by both {both}; rename one")
        return found[0]


def shows(name: str, point: EntryPoint) -> bool:
    """Whether it is the entry point's name, or its module has it as a call's first argument or after `name =`."""
    literal = rf"""(\(|name\s*=)\s*["']{re.escape(name)}["']"""
    return point.name == name or bool(re.search(literal, text_of(point.module), re.IGNORECASE))


def text_of(module: str) -> str:
    """A module's source, found without importing its packages; empty if it has none."""
    package, *inner = module.split(".")
    if root := origin(package):
        path = root.joinpath(*inner)
        with suppress(OSError):
            return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(errors="replace")
    return ""


@cache
def built_in(module: str) -> list[Component]:
    """One command makes several registries."""
    return components_of(partial(import_module, module))


def components_of(load: Callable[[], object]) -> list[Component]:
    plugin = load()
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
