"""Whether a SPEC stands for a choice that a result records. No plugin is loaded to find out."""

from itertools import product
from pathlib import PurePath
from typing import Any

from benchbox.core.components import ComponentRecord
from benchbox.core.grouping import as_list
from benchbox.registry import spec
from benchbox.registry.parameters import format_value, readings


def any_spec_selects(component: ComponentRecord, specs: str | list[str] | None) -> bool:
    """Whether any of a flag's SPECs selects it. A flag that is not stated allows anything."""
    return not specs or any(spec_selects(text, component) for text in as_list(specs))


def spec_selects(text: str, component: ComponentRecord) -> bool:
    """Whether a SPEC's grid holds a recorded choice."""
    name, grid = spec.parse_spec(text)
    return name == component.name and all(
        key in component.params
        and any(means(typed, value) for typed, value in product(grid[key], as_list(component.params[key]) or [None]))
        for key in grid
    )


def means(typed: str, value: Any) -> bool:
    """A result records a file by less of its path than a suite may give."""
    return (
        value in readings(typed)
        or format_value(value) == typed.lower()
        or PurePath(typed).name == PurePath(format_value(value)).name
    )
