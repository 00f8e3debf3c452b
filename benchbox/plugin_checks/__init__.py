"""`benchbox.check`: whether a plugin keeps its contract."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchbox.core.components import Classifier, Component, Descriptor, Filter, Loader, Transform
from benchbox.core.errors import InputError, PluginError
from benchbox.core.tasks import TASKS
from benchbox.plugin_checks import descriptors, others
from benchbox.registry.choosing import resolve_choices
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters_of
from benchbox.registry.spec import Choice, parse_spec

KINDS = (Descriptor, Classifier, Transform, Filter, Loader)


@dataclass(frozen=True)
class Checked:
    """What the checks found of one component."""

    name: str
    faults: dict[str, str | None]
    """For each check, what was wrong, or None."""
    sensitivity: dict[str, float]
    """For a sound descriptor, how far each change of the masks moves its features; 1 is as far as another action."""
    seconds_per_frame: float | None = None

    @property
    def failures(self) -> list[str]:
        return [f"{self.name} fails '{check}': {fault}" for check, fault in self.faults.items() if fault]


def check(plugin: Any, *, data: str | Path | None = None) -> list[Checked]:
    """Check a SPEC, a component, a descriptor function or all of a plugin file; raise `PluginError` if any fails.

    `data` is where a dataset's files are.
    """
    found = check_plugin(plugin, data)
    if failures := [failure for one in found for failure in one.failures]:
        raise PluginError("\n".join(failures))
    return found


def check_plugin(plugin: Any, data: str | Path | None = None, files: tuple[Path, ...] = ()) -> list[Checked]:
    is_file = isinstance(plugin, Path) or (isinstance(plugin, str) and plugin.endswith(".py") and "=" not in plugin)
    registry = Registry([*files, plugin] if is_file else files)
    wanted: list[tuple[type[Component], Any]]
    if is_file:
        if fault := registry.broken.get(str(Path(plugin))):
            return [Checked(f"plugin {plugin}", {"imports": fault}, {})]
        wanted = [(type(one), one) for one, source in registry.sources.items() if source == str(Path(plugin))]
    elif isinstance(plugin, str):
        found = set(map(type, registry.called(Component, parse_spec(plugin)[0])))
        wanted = [(kind, plugin) for kind in KINDS if kind in found] or [(Descriptor, plugin)]
    else:
        wanted = [(type(plugin) if isinstance(plugin, Component) else Descriptor, plugin)]
    return [
        examine_one(name, choice, registry, data)
        for kind, given in wanted
        for name, choice in forms(kind, given, registry)
    ]


def forms(kind: type[Component], given: Any, registry: Registry) -> Iterator[tuple[str, Choice[Any]]]:
    """Each choice and its name; then those of each descriptor that does a task in its place, if the SPEC fits it."""
    choices = resolve_choices(kind, given, registry)
    yield from ((str(choice), choice) for choice in choices)
    component, grid = given, dict[str, list[str]]()
    if isinstance(given, str):
        name, grid = parse_spec(given)
        component = registry.find(kind, name)
    if not isinstance(component, Descriptor):
        return
    seen = {choices[0].component}
    for task in TASKS:
        form = component.for_task(task)
        if form not in seen and form is not component and grid.keys() <= parameters_of(form.function).keys():
            seen.add(form)
            yield from ((f"{choice} for {task}", choice) for choice in resolve_choices(kind, given, registry, task))


def examine_one(name: str, choice: Choice[Any], registry: Registry, data: str | Path | None) -> Checked:
    if isinstance(choice.component, Descriptor) and choice.component.scope == "dataset":
        raise InputError(f"{choice} never sees the masks; a run checks its features against the dataset")
    if not isinstance(choice.component, Descriptor) or choice.component.learns:
        return Checked(name, attempt(others.checks(choice, registry, data)), {})
    trial = descriptors.Trial(choice, registry)
    faults = attempt(trial.checks())
    if any(faults.values()):
        return Checked(name, faults, {})
    return Checked(name, faults, trial.sensitivity(), trial.seconds_per_frame())


def attempt(checks: dict[str, Callable[[], object]]) -> dict[str, str | None]:
    """Run the checks; the others mean nothing if the first one fails, which is then named for the rule that broke."""
    faults: dict[str, str | None] = {}
    for name, test in checks.items():
        try:
            test()
            faults[name] = None
        except (PluginError, InputError) as error:
            if not faults and isinstance(error, InputError):
                raise
            if not faults:
                return {getattr(error, "rule", name): str(error)}
            faults[name] = str(error)
    return faults
