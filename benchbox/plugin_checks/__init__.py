"""`benchbox.check`: whether a plugin keeps its contract."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchbox.core.components import Classifier, Component, Descriptor, Filter, Loader, Transform
from benchbox.core.errors import InputError, PluginError
from benchbox.core.tasks import TASKS
from benchbox.plugin_checks.descriptors import DescriptorChecker
from benchbox.plugin_checks.other_components import checks_for_component
from benchbox.registry.choosing import resolve_choices
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters_of
from benchbox.registry.spec import Choice, parse_spec
from benchbox.runtime import provenance

CHECKABLE_KINDS = (Descriptor, Classifier, Transform, Filter, Loader)


@dataclass(frozen=True)
class CheckReport:
    """What the checks found for one component.

    Attributes
    ----------
    name : str
        The component's kind and name.
    faults : dict of str to str or None
        For each check, what was wrong, or None if it passed.
    sensitivity : dict of str to float
        For a descriptor that passed, how far each change to the masks moves its features. 0 means not at all, and 1
        means as far as from one action to another.
    seconds_per_frame : float or None
        For a descriptor that passed, the time that it takes for one frame.
    """

    name: str
    faults: dict[str, str | None]
    sensitivity: dict[str, float]
    seconds_per_frame: float | None = None

    @property
    def failures(self) -> list[str]:
        """A sentence for each check that failed."""
        return [f"{self.name} fails '{check_name}': {fault}" for check_name, fault in self.faults.items() if fault]


def check(plugin: Any, *, data: str | Path | None = None) -> list[CheckReport]:
    """Check that a plugin keeps its contract, on synthetic masks.

    Parameters
    ----------
    plugin : str, Path, callable or component
        A SPEC, a component, a descriptor's function, or a plugin file whose components are all checked.
    data : str or Path, optional
        For a dataset, where its files are.

    Returns
    -------
    list of CheckReport
        One report for each component and each combination of its parameters.

    Raises
    ------
    PluginError
        If any check fails.

    Examples
    --------
    >>> [report] = benchbox.check(lambda mask: [mask.sum()])
    >>> report.sensitivity["mirroring"]
    0.0
    """
    reports = check_plugin(plugin, data)
    failures = [failure for report in reports for failure in report.failures]
    if failures:
        raise PluginError("\n".join(failures))
    return reports


def check_plugin(plugin: Any, data: str | Path | None = None, plugin_files: Sequence[Path] = ()) -> list[CheckReport]:
    """The reports of `check`, whether or not they pass. `plugin_files` are loaded first."""
    is_file = isinstance(plugin, Path) or (isinstance(plugin, str) and plugin.endswith(".py") and "=" not in plugin)
    registry = Registry([*plugin_files, plugin] if is_file else plugin_files)
    targets: list[tuple[type[Component], Any]]
    if is_file:
        file_name = str(Path(plugin))
        if file_name in registry.broken:
            return [CheckReport(f"plugin {plugin}", {"imports": registry.broken[file_name]}, {})]
        components = [component for component, source in registry.sources.items() if source == file_name]
        targets = [(type(component), component) for component in components if isinstance(component, CHECKABLE_KINDS)]
        if not targets:
            raise InputError(f"{plugin} registers no descriptor, classifier, transform, filter or dataset to check")
    elif isinstance(plugin, str):
        kinds_with_name = set(map(type, registry.find_all(Component, parse_spec(plugin)[0])))
        targets = [(kind, plugin) for kind in CHECKABLE_KINDS if kind in kinds_with_name] or [(Descriptor, plugin)]
    else:
        targets = [(type(plugin) if isinstance(plugin, Component) else Descriptor, plugin)]
    return [
        check_choice(title, choice, registry, data)
        for kind, spec in targets
        for title, choice in choices_for_all_tasks(kind, spec, registry)
    ]


def choices_for_all_tasks(kind: type[Component], spec: Any, registry: Registry) -> Iterator[tuple[str, Choice[Any]]]:
    """Each choice of a SPEC with a title, followed by those of any descriptor that does one task in its place."""
    choices = resolve_choices(kind, spec, registry)
    for choice in choices:
        yield str(choice), choice
    component, parameter_names = spec, set()
    if isinstance(spec, str):
        name, grid = parse_spec(spec)
        component, parameter_names = registry.find(kind, name), set(grid)
    if not isinstance(component, Descriptor):
        return
    covered = {component, choices[0].component}
    for task in TASKS:
        substitute = component.for_task(task)
        if substitute not in covered and parameter_names <= parameters_of(substitute.function).keys():
            covered.add(substitute)
            for choice in resolve_choices(kind, spec, registry, task):
                yield f"{choice} for {task}", choice


def check_choice(title: str, choice: Choice[Any], registry: Registry, data: str | Path | None) -> CheckReport:
    """Run the checks for a component's kind. A descriptor that passes them is also measured."""
    component = choice.component
    if isinstance(component, Descriptor) and component.scope == "dataset":
        raise InputError(f"{choice} never sees the masks; a run checks its features against the dataset")
    faults: dict[str, str | None] = {}
    if component.libraries:
        faults = run_checks({"libraries are installed": partial(require_installed_libraries, component)})
        if any(faults.values()):
            return CheckReport(title, faults, {})
    if not isinstance(component, Descriptor) or component.learns:
        return CheckReport(title, faults | run_checks(checks_for_component(choice, registry, data)), {})
    checker = DescriptorChecker(choice, registry)
    faults |= run_checks(checker.checks())
    if any(faults.values()):
        return CheckReport(title, faults, {})
    return CheckReport(title, faults, checker.measure_sensitivity(), checker.measure_seconds_per_frame())


def require_installed_libraries(component: Component) -> None:
    """Raise `PluginError` if a result could not record the version of a library that the component declares."""
    installed_versions = provenance.declared_versions(component.libraries)
    missing = [library for library in component.libraries if library not in installed_versions]
    if missing:
        raise PluginError(
            f"{', '.join(missing)} is not installed. `libraries` takes the names that pip uses, such as "
            "scikit-learn, and not the names of modules",
            "libraries are installed",
        )


def run_checks(checks: Mapping[str, Callable[[], object]]) -> dict[str, str | None]:
    """Each check's fault, or None. If the first fails, the others are not run, and it takes the broken rule's name."""
    faults: dict[str, str | None] = {}
    for name, run_check in checks.items():
        is_first = not faults
        try:
            run_check()
            faults[name] = None
        except PluginError as error:
            if is_first:
                return {error.rule: str(error)}
            faults[name] = str(error)
        except InputError as error:
            if is_first:
                raise
            faults[name] = str(error)
    return faults
