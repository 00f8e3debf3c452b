"""`benchbox list`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from benchbox.cli import options
from benchbox.core import terminal
from benchbox.core.components import (
    Classifier,
    Component,
    Descriptor,
    Filter,
    Loader,
    Protocol,
    Reranker,
    Transform,
    Windows,
)
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.core.tasks import TASKS
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import REQUIRED, format_value, parameters_of

KINDS: dict[str, type[Component]] = {
    "descriptors": Descriptor,
    "classifiers": Classifier,
    "transforms": Transform,
    "filters": Filter,
    "datasets": Loader,
    "windows": Windows,
    "protocols": Protocol,
    "rerankers": Reranker,
}


def command(
    name: Annotated[
        str | None, typer.Argument(help="A kind of component, such as descriptors, or the name of one component.")
    ] = None,
    plugin: options.Plugin = None,
) -> None:
    """List the descriptors, classifiers, datasets and other components, or show the parameters of one."""
    registry = Registry(plugin or [])
    if name is None or name in KINDS:
        for title, kind in KINDS.items():
            if name in (None, title):
                print_section(title, list(summary_rows(kind, registry)))
        if registry.broken:
            print_section("broken plugins", list(registry.broken.items()))
        return
    components = registry.find_all(Component, name)
    if not components:
        raise unknown_name_error("name", name, {*KINDS, *(component.name for component in registry.sources)})
    for component in components:
        title = f"{component.kind} {name}: {component.summary}"
        if not isinstance(component, Descriptor):
            print_section(title, list(parameter_rows(component)))
            continue
        print_section(title, [*parameter_rows(component), *task_default_rows(component)])
        for task in TASKS:
            substitute = component.for_task(task)
            if substitute is not component:
                print_section(f"For {task}, in its place: {substitute.summary}", list(parameter_rows(substitute)))


def summary_rows(kind: type[Component], registry: Registry) -> Iterator[tuple[str, str]]:
    """Yield the name and summary of each component of a kind, or an error for a name that two plugins register."""
    for name, components in registry.components_by_name(kind).items():
        yield name, components[0].summary if len(components) == 1 else f"error: {registry.describe_clash(components)}"


def parameter_rows(component: Component) -> Iterator[tuple[str, str]]:
    """Yield each parameter with its default, and its help with its type."""
    for name, parameter in parameters_of(component.function).items():
        default = "" if parameter.default is REQUIRED else f"={format_value(parameter.default)}"
        yield name + default, f"{parameter.help} ({parameter.expected})".strip()


def task_default_rows(descriptor: Descriptor) -> Iterator[tuple[str, str]]:
    """Yield each task, with the descriptor's default settings as flags or the reason why it cannot do the task."""
    for task in TASKS:
        try:
            defaults = descriptor.defaults(task)
        except InputError as refusal:
            yield f"for {task}", str(refusal)
            continue
        flags = [f"{key}={format_value(value)}" for key, value in defaults.params.items()]
        flags += [f"--filter {spec}" for spec in defaults.filters]
        flags += [f"--windows {defaults.windows}"] if defaults.windows else []
        flags += [f"--transform {spec}" for spec in defaults.transforms]
        yield f"for {task}", " ".join([*flags, f"--classifier {defaults.classifier}"])


def print_section(title: str, rows: list[tuple[str, str]]) -> None:
    """Print a title above a table of two columns."""
    from rich.padding import Padding
    from rich.table import Table

    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="cyan", min_width=18, max_width=40, overflow="fold")
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*map(terminal.escape_control_characters, row))
    terminal.console().print(terminal.escape_control_characters(title), style="bold")
    terminal.console().print(Padding(grid, (0, 0, 1, 2), expand=False))
