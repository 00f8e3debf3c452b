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
    name: Annotated[str | None, typer.Argument(help="A kind, such as descriptors, or a name to explain.")] = None,
    plugin: options.Plugin = None,
) -> None:
    """List what can be run, or one thing's parameters."""
    registry = Registry(plugin or [])
    if name is None or name in KINDS:
        for title, kind in KINDS.items():
            if name in (None, title):
                named = registry.named(kind)
                print_section(title, [(key, summary(found, registry)) for key, found in named.items()])
        if registry.broken:
            print_section("broken plugins", list(registry.broken.items()))
        return
    found = registry.called(Component, name)
    if not found:
        raise unknown_name_error("name", name, {*KINDS, *(component.name for component in registry.sources)})
    for component in found:
        print_section(f"{component.kind} {name}: {component.summary}", list(details(component)))
        for task in TASKS:
            if isinstance(component, Descriptor) and (other := component.for_task(task)) is not component:
                print_section(f"For {task}, in its place: {other.summary}", list(parameter_rows(other)))


def summary(found: list[Component], registry: Registry) -> str:
    if len(found) > 1:
        return f"error: registered by both {' and '.join(registry.sources[component] for component in found)}"
    return found[0].summary


def parameter_rows(component: Component) -> Iterator[tuple[str, str]]:
    for name, parameter in parameters_of(component.function).items():
        default = "" if parameter.default is REQUIRED else f"={format_value(parameter.default)}"
        yield name + default, f"{parameter.help} ({parameter.expected})".strip()


def details(component: Component) -> Iterator[tuple[str, str]]:
    yield from parameter_rows(component)
    if isinstance(component, Descriptor):
        for task in TASKS:
            try:
                defaults = component.defaults(task)
            except InputError as refusal:
                yield f"for {task}", str(refusal)
                continue
            flags = [f"{key}={format_value(value)}" for key, value in defaults.params.items()]
            flags += [f"--filter {spec}" for spec in defaults.filters]
            flags += [f"--windows {defaults.windows}"] if defaults.windows else []
            flags += [f"--transform {spec}" for spec in defaults.transforms]
            yield f"for {task}", " ".join([*flags, f"--classifier {defaults.classifier}"])


def print_section(title: str, rows: list[tuple[str, str]]) -> None:
    from rich.padding import Padding
    from rich.table import Table

    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="cyan", min_width=18, max_width=40, overflow="fold")
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*map(terminal.escape_control_characters, row))
    terminal.console().print(terminal.escape_control_characters(title), style="bold")
    terminal.console().print(Padding(grid, (0, 0, 1, 2), expand=False))
