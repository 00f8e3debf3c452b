"""Reading and writing SPECs, such as `zernike:degree=8,12`, and the choices of parameters that they stand for."""

import hashlib
import inspect
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from benchbox.core.components import Component, ComponentRecord
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.registry.parameters import REQUIRED, format_value, parameters_of, to_recorded_value
from benchbox.runtime import provenance

Kind = TypeVar("Kind", bound=Component, covariant=True)
MAX_GRID_SIZE = 10_000


@runtime_checkable
class HasRecordedParams(Protocol):
    """A component's function that is an object with settings of its own, such as a wrapped estimator."""

    @property
    def recorded_params(self) -> Mapping[str, Any]:
        """The settings that a result records in place of the function's keyword-only arguments."""


@dataclass(frozen=True, eq=False)
class Choice(Generic[Kind]):
    """A component with a value for each parameter. Calling it calls the component's function with those values."""

    component: Kind
    params: Mapping[str, Any]

    def __call__(self, *arguments: Any) -> Any:
        return self.component.function(*arguments, **self.params)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Choice) and self.component == other.component and repr(self.params) == repr(other.params)
        )

    def __hash__(self) -> int:
        return hash(self.component)

    def __str__(self) -> str:
        return f"{self.component.kind} {self.component.name!r}"

    def declares(self, option_name: str) -> bool:
        """Whether an option of the component is true. The option may be a function of the parameters."""
        option = getattr(self.component, option_name, False)
        return bool(option(**self.params) if callable(option) else option)

    @cached_property
    def files_digest(self) -> str:
        """A digest of the files and folders that are given as parameters, or "" if there are none."""
        paths = [value for value in self.params.values() if isinstance(value, Path)]
        if not paths:
            return ""
        files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
        return provenance.digest_of_parts(digest_of_file(file) for file in files if file.is_file())

    @cached_property
    def code_digest(self) -> str | None:
        """A digest of the function's source files and its parameters, or None if the source is not known."""
        source_digest = provenance.source_digest(self.component.function)
        if source_digest is None:
            return None
        values = {
            name: value if isinstance(value, str) else to_recorded_value(value)
            for name, value in self.params.items()
            if not isinstance(value, Path)  # `files_digest` covers a file wherever it is.
        }
        return provenance.digest_of_parts(part.encode() for part in (source_digest, repr(values), self.files_digest))

    @cached_property
    def record(self) -> ComponentRecord:
        """The choice as a result stores it."""
        function = self.component.function
        params = function.recorded_params if isinstance(function, HasRecordedParams) else self.params
        if provenance.is_built_in(function):
            code = self.files_digest
        else:
            code = self.code_digest or provenance.pickle_digest(function, self.params, self.files_digest)
        return ComponentRecord(
            self.component.name, {name: to_recorded_value(value) for name, value in params.items()}, code
        )


def digest_of_file(file: Path) -> bytes:
    """Return a digest of a file's content, followed by its name."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest() + file.name.encode()


def parse_spec(spec: str) -> tuple[str, dict[str, list[str]]]:
    """Split a SPEC into its name and the values of each key. A colon before a slash belongs to a Windows path."""
    name, *settings = re.split(r":(?![\\/])", spec.strip())
    grid = {}
    for setting in settings:
        key, equals_sign, values = setting.partition("=")
        key = key.strip().replace("-", "_")
        if not (key and equals_sign and all(value.strip() for value in values.split(","))):
            raise InputError(f"cannot read {setting!r} in {spec!r}; write name:key=value:key=value")
        if key in grid:
            raise InputError(f"{key!r} is given twice in {spec!r}; for a grid write {key}=a,b")
        grid[key] = [value.strip() for value in values.split(",")]
    return name, grid


def format_spec_grid(name: str, grid: Mapping[str, Sequence[str]]) -> str:
    """Invert `parse_spec`."""
    return ":".join([name, *(f"{key}={','.join(values)}" for key, values in grid.items())])


def format_spec(record: ComponentRecord) -> str:
    """Return the SPEC that selects a recorded choice."""
    return ":".join([record.name, *(f"{key}={format_value(value)}" for key, value in record.params.items())])


def expand_grid(component: Any, grid: Mapping[str, Sequence[str]], defaults: Mapping[str, Any]) -> list[Choice[Any]]:
    """Return a choice for every combination of a grid's values. Parameters that are not in it get their defaults."""
    parameters = parameters_of(component.function)
    values_by_name: dict[str, list[Any]] = {}
    try:
        for name in [*grid, *defaults]:
            if name not in parameters and name in inspect.signature(component.function).parameters:
                raise InputError(f"{name!r} is not a parameter until it is keyword-only: put `*,` before it")
            if name not in parameters:
                raise unknown_name_error("parameter", name, parameters)
        for name, parameter in parameters.items():
            if name in grid:
                values_by_name[name] = [parameter.parse(text) for text in grid[name]]
            else:
                values_by_name[name] = [defaults.get(name, parameter.default)]
            if values_by_name[name][0] is REQUIRED:
                raise InputError(f"{name} must be given, as {component.name}:{name}=...")
    except InputError as error:
        raise InputError(f"{component.kind} {component.name!r}: {error}") from None
    choices = [
        Choice(component, dict(zip(values_by_name, combination, strict=True)))
        for combination in bounded_product(*values_by_name.values())
    ]
    # This drops repeated values. It also computes each record now, before a run can change a plugin's state.
    return list({repr(choice.record): choice for choice in choices}.values())


def bounded_product(*axes: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Return the Cartesian product, or raise `InputError` if it is larger than a grid may be."""
    combinations = list(itertools.islice(itertools.product(*axes), MAX_GRID_SIZE + 1))
    if len(combinations) > MAX_GRID_SIZE:
        raise InputError(f"the grid has more than {MAX_GRID_SIZE} combinations")
    return combinations
