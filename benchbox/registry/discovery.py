"""Finding plugins, and keeping each one's faults to itself."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, TypeVar

import pluggy

from benchbox.core import hooks, terminal
from benchbox.core.components import Component
from benchbox.core.errors import InputError, in_one_line, unknown_name_error
from benchbox.core.grouping import as_list, group_by
from benchbox.runtime.plugin_files import Served, origin
from benchbox.runtime.provenance import PACKAGES

Kind = TypeVar("Kind", bound=Component)


class Registry:
    """The components of the installed plugins and of some plugin files.

    A plugin may be slow to import, so an installed one waits until a name may be its own, or all are listed.
    """

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.loaded: dict[Component, str] = {}
        self.broken: dict[str, str] = {}
        """The error of each plugin that could not be loaded."""
        packages = group_by(entry_points(group="benchbox"), package_of)
        roots = {package: origin(package) for package in packages}
        self.waiting = {point: names_shown(point, roots[name]) for name in packages for point in packages[name]}
        served = Served()
        for file in {Path(file).resolve(): Path(file) for file in files}.values():
            if not file.is_file():
                raise InputError(f"no plugin file {file}")
            self.load(is_built_in)
            served.install()
            for component in self.add(str(file), partial(served.load, file)):
                self.find(type(component), component.name)

    @property
    def sources(self) -> dict[Component, str]:
        """The module or file of each component that is built in, or has been loaded."""
        self.load(is_built_in)
        return self.loaded

    def load(self, wanted: Callable[[EntryPoint], bool] = lambda _: True) -> None:
        """Import the waiting plugins that are wanted. Another's brings the built-in ones, so that a clash is seen."""
        points = list(filter(wanted, self.waiting))
        if not all(map(is_built_in, points)):
            self.load(is_built_in)
        for point in points:
            if point in self.waiting:
                del self.waiting[point]
                try:
                    self.add(point.value, point.load)
                except InputError as error:
                    self.broken[point.value] = str(error).removeprefix(f"plugin {point.value}: ")

    def add(self, source: str, load: Callable[[], object]) -> list[Component]:
        """Register a plugin. One that raises is noted as broken; one that misuses the hooks is an error."""
        try:
            components = components_of(load())
        except (InputError, pluggy.PluginValidationError) as error:
            raise InputError(f"plugin {source}: {error}") from None
        except (Exception, SystemExit) as error:
            self.broken[source] = in_one_line(error)
            return []
        self.loaded.update(dict.fromkeys(components, source))
        return components

    def named(self, kind: type[Kind]) -> dict[str, list[Kind]]:
        """All the components of a kind, which imports every plugin."""
        self.load()
        found = group_by((one for one in self.loaded if isinstance(one, kind)), lambda one: one.name)
        return dict(sorted(found.items()))

    def in_sight(self, kind: type[Kind], name: str) -> list[Kind]:
        """The components of a name, among the plugins that are loaded or that show it without being imported."""
        self.load(lambda point: name in self.waiting[point])
        return [one for one in self.loaded if isinstance(one, kind) and one.name == name]

    def called(self, kind: type[Kind], name: str) -> list[Kind]:
        """The components of a name. Only if none is in sight are the other plugins imported."""
        if not self.in_sight(kind, name):
            self.load(is_built_in)
        return self.in_sight(kind, name) or self.named(kind).get(name, [])

    def find(self, kind: type[Kind], name: str) -> Kind:
        found = self.called(kind, name)
        if not found:
            broken = "".join(f"\nplugin {source} is broken: {why}" for source, why in self.broken.items())
            raise InputError(f"{unknown_name_error(kind.kind, name, self.named(kind))}{broken}")
        if len(found) > 1:
            both = " and ".join(self.sources[component] for component in found)
            raise InputError(f"the {kind.kind} {name!r} is registered by both {both}; rename one")
        return found[0]


def package_of(point: EntryPoint) -> str:
    return re.split("[.:]", point.value)[0].strip()


def is_built_in(point: EntryPoint) -> bool:
    return package_of(point) in PACKAGES


def names_shown(point: EntryPoint, root: Path | None) -> set[str]:
    """The entry point's name, and the strings that its module has as a call's first argument or after `name =`."""
    text = ""
    if root:
        path = root.joinpath(*point.module.split(".")[1:])
        with suppress(OSError):
            text = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(errors="replace")
    return {point.name, *re.findall(r"""(?:\(|name ?=|NAME ?=)\s*["']([^"'\n]+)["']""", text)}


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
            raise unknown_name_error("hook", caller.name, hooks.HOOKS)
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


def load_registry(plugin: Any) -> Registry:
    """The registry with some plugin files, once the user has heard of any plugin that is broken."""
    registry = Registry(as_list(plugin))
    for source, error in registry.broken.items():
        terminal.print_note(f"plugin {source} is broken: {error}")
    return registry
