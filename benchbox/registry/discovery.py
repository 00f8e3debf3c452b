"""Finding the installed plugins and plugin files, and looking their components up by name."""

import importlib
from collections.abc import Callable, Hashable, Iterable
from functools import cache, lru_cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, TypeVar

import pluggy

from benchbox.core import hooks, terminal
from benchbox.core.components import Component, ComponentRecord, Descriptor
from benchbox.core.errors import InputError, summarise_plugin_error, unknown_name_error
from benchbox.core.grouping import as_list, group_by
from benchbox.core.prototype import EstimatorFactory
from benchbox.core.tasks import TASKS
from benchbox.registry.parameters import parameters_of
from benchbox.runtime import provenance
from benchbox.runtime.plugin_files import PluginImporter

Kind = TypeVar("Kind", bound=Component)


class Registry:
    """The components of the built-in plugins, of other installed plugins, and of some plugin files.

    To start quickly, built-in plugins are imported only until a name is found, beginning with the entry point of that
    name. If there is any other plugin, all are imported at once, so that no clash of names is missed.
    """

    def __init__(self, plugin_files: Iterable[str | Path] = ()) -> None:
        self.imported_sources: dict[Component, str] = {}
        """The module or file of each component that has been imported so far."""
        self.broken: dict[str, str] = {}
        """The error of each plugin that could not be imported."""
        installed = plugin_entry_points(tuple(provenance.installed_distributions()))
        self.unimported_built_ins = [entry_point for entry_point in installed if is_built_in_entry_point(entry_point)]
        other_plugins = {point.value: point for point in installed if not is_built_in_entry_point(point)}
        files = {Path(file).resolve(): Path(file) for file in plugin_files}.values()
        if other_plugins or files:
            self.import_built_ins()
        for entry_point in other_plugins.values():
            self.import_entry_point(entry_point)
        importer = PluginImporter()
        for file in files:
            if not file.is_file():
                raise InputError(f"no plugin file {file}")
            importer.install()
            self.add_plugin(str(file), partial(components_of_file, importer, file))
        file_names = set(map(str, files))
        file_clashes = [clash for clash in self.clashes() if file_names.intersection(map(self.sources.get, clash))]
        if file_clashes:
            raise InputError("\n".join(map(self.describe_clash, file_clashes)))

    @property
    def sources(self) -> dict[Component, str]:
        """The module or file of every component."""
        self.import_built_ins()
        return self.imported_sources

    def find(self, kind: type[Kind], name: str) -> Kind:
        """Return the one component of a kind that has a name, or raise `InputError`."""
        components = self.find_all(kind, name)
        if not components:
            broken_plugins = "".join(f"\nplugin {source} is broken: {error}" for source, error in self.broken.items())
            raise InputError(f"{unknown_name_error(kind.kind, name, self.components_by_name(kind))}{broken_plugins}")
        if len(components) > 1:
            raise InputError(self.describe_clash(components))
        return components[0]

    def find_all(self, kind: type[Kind], name: str) -> list[Kind]:
        """Return the components of a kind that have a name. There are several if plugins clash."""

        def imported_matches() -> list[Kind]:
            return [
                component
                for component in self.imported_sources
                if isinstance(component, kind) and component.name == name
            ]

        if kind is Component:  # Components of different kinds may share a name.
            self.import_built_ins()
        likeliest_first = sorted(
            self.unimported_built_ins, key=lambda point: (point.name != name, kind.kind not in point.value)
        )
        for entry_point in likeliest_first:
            if imported_matches():
                break
            self.unimported_built_ins.remove(entry_point)
            self.import_entry_point(entry_point)
        return imported_matches()

    def find_recorded(self, kind: type[Kind], record: ComponentRecord) -> Kind | None:
        """Return the installed component that a result recorded, or None if it is not installed.

        Use this, and not the name alone, to give a result a component's tags, citation or defaults. A user's own
        function may have the name of an installed component.
        """
        for component in self.find_all(kind, record.name):
            variants: list[Component] = [component]
            if isinstance(component, Descriptor):
                variants += map(component.for_task, TASKS)
            if any(could_have_written(variant, record) for variant in variants):
                return component
        return None

    def components_by_name(self, kind: type[Kind]) -> dict[str, list[Kind]]:
        """Return all the components of a kind, in the order of their names."""
        components = [component for component in self.sources if isinstance(component, kind)]
        return dict(sorted(group_by(components, lambda component: component.name).items()))

    def clashes(self) -> list[list[Component]]:
        """Return each group of components that have the same kind and name."""
        groups = group_by(self.imported_sources, lambda component: (component.kind, component.name))
        return [components for components in groups.values() if len(components) > 1]

    def describe_clash(self, components: list[Kind]) -> str:
        """Return a message about components that have the same kind and name."""
        sources = " and ".join(self.imported_sources[component] for component in components)
        return f"the {components[0].kind} {components[0].name!r} is registered by both {sources}; rename one"

    def import_built_ins(self) -> None:
        """Import all the built-in plugins."""
        while self.unimported_built_ins:
            self.import_entry_point(self.unimported_built_ins.pop(0))

    def import_entry_point(self, entry_point: EntryPoint) -> None:
        """Import an installed plugin. Whatever is wrong with it, it is only listed as broken."""
        try:
            if is_built_in_entry_point(entry_point):
                self.add_plugin(entry_point.value, lambda: built_in_components(entry_point.value))
            else:
                self.add_plugin(entry_point.value, lambda: call_hooks(entry_point.load()))
        except InputError as error:
            self.broken[entry_point.value] = str(error).removeprefix(f"plugin {entry_point.value}: ")

    def add_plugin(self, source: str, load_components: Callable[[], list[Component]]) -> None:
        """Register a plugin's components. If it raises, it is listed as broken. Misusing the hooks is an error."""
        try:
            components = load_components()
        except (InputError, pluggy.PluginValidationError) as error:
            raise InputError(f"plugin {source}: {error}") from None
        except (Exception, SystemExit) as error:
            self.broken[source] = summarise_plugin_error(error)
        else:
            self.imported_sources.update(dict.fromkeys(components, source))


def load_registry(plugin_files: Any) -> Registry:
    """Create the registry with one or several plugin files, and print every broken plugin and clash of names."""
    registry = Registry(as_list(plugin_files))
    for source, error in registry.broken.items():
        terminal.print_note(f"plugin {source} is broken: {error}")
    for clash in registry.clashes():
        terminal.print_note(registry.describe_clash(clash))
    return registry


@lru_cache(maxsize=1)
def plugin_entry_points(installed_distributions: Hashable) -> list[EntryPoint]:
    """Return the entry points of the installed plugins. They are read again only if the distributions change."""
    return list(entry_points(group="benchbox"))


def is_built_in_entry_point(entry_point: EntryPoint) -> bool:
    """Whether an entry point names a module of benchbox's own distribution."""
    return entry_point.value.partition(".")[0] in provenance.PACKAGES


def could_have_written(component: Component, record: ComponentRecord) -> bool:
    """Whether a record of the same name may come from this component, or from another version of it."""
    parameters = parameters_of(component.function)
    recorded_names = record.params.keys() - {"weight"}  # A fusion adds the weight to each of its parts.
    if not provenance.is_built_in(component.function):
        return bool(record.code) and (
            isinstance(component.function, EstimatorFactory) or recorded_names == parameters.keys() - {"weight"}
        )
    if not record.code:
        return True
    # A built-in component has a digest only if a file or folder was given as a parameter.
    return recorded_names <= parameters.keys() and any(
        parameters[name].is_path and record.params[name] is not None for name in recorded_names
    )


@cache
def built_in_components(module_name: str) -> list[Component]:
    """Import a built-in plugin and return its components, which do not change while Python runs."""
    return call_hooks(importlib.import_module(module_name))


def components_of_file(importer: PluginImporter, file: Path) -> list[Component]:
    """Import a plugin file and return its components."""
    return call_hooks(importer.import_plugin_file(file))


def call_hooks(plugin: object) -> list[Component]:
    """Return the components that a plugin's hooks give, or raise `InputError` if it misuses the hooks."""
    manager = pluggy.PluginManager("benchbox")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    hook_callers = manager.get_hookcallers(plugin)
    if not hook_callers:
        raise InputError("it has no function marked @benchbox.hookimpl")
    components: list[Component] = []
    for hook_caller in hook_callers:
        if hook_caller.name not in hooks.HOOKS:
            raise unknown_name_error("hook", hook_caller.name, hooks.HOOKS)
        kind = hooks.HOOKS[hook_caller.name]
        [returned] = hook_caller() or [None]
        items: list[Any] = list(returned) if isinstance(returned, Iterable) else [None]
        if not all(isinstance(item, kind) for item in items):
            raise InputError(f"{hook_caller.name} must return a list of benchbox.{kind.__name__}")
        components += items
    for component in components:
        if not component.name or ":" in component.name or not component.name.isprintable():
            raise InputError(f"{component.name!r} cannot name a {component.kind}: use printable text without a colon")
    return components
