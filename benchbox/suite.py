"""Suites: a TOML file of experiments, in the words of `benchbox run`'s flags, and the figures that others published."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias, get_args

import msgspec
from msgspec import Meta, Struct

from benchbox import spec, terminal, where
from benchbox.api import Results, listed, run_experiments
from benchbox.choosing import choose
from benchbox.components import Classifier, Component, Descriptor, Filter, Loader, Protocol, Transform, Windows
from benchbox.errors import InputError, blame, unknown
from benchbox.parameters import parameters
from benchbox.planning import Experiment, is_none
from benchbox.registry import Registry

Texts: TypeAlias = str | list[str] | None
Percent: TypeAlias = Annotated[float, Meta(ge=0, le=100)]
MAX_BYTES = 2**20
KINDS: dict[str, type[Component]] = {
    "descriptor": Descriptor,
    "classifier": Classifier,
    "transform": Transform,
    "windows": Windows,
    "protocol": Protocol,
    "filter": Filter,
    "perturb": Filter,
}


class Flags(Struct, frozen=True, forbid_unknown_fields=True):
    descriptor: Texts = None
    classifier: Texts = None
    transform: Texts = None
    dataset: str | None = None
    data: str | None = None
    where: Texts = None
    windows: Texts = None
    protocol: Texts = None
    filter: Texts = None
    perturb: Texts = None
    tune: bool | None = None
    seed: Annotated[int, Meta(ge=0, lt=2**32)] | None = None


class Published(Struct, frozen=True, forbid_unknown_fields=True):
    """Someone else's figures, in percent. They go under each table of the stated dataset, protocol and selection."""

    method: str
    source: str
    clips: Percent | None = None
    windows: Percent | None = None
    mean_recall: Percent | None = None
    """Of windows."""
    conditions: dict[str, Percent] = {}
    dataset: str | None = None
    protocol: str | None = None
    where: Texts = None
    entry: Texts = None
    """SPECs that pick out the entry that repeats this experiment."""


class Suite(Flags, frozen=True):
    """Flags at the top hold for every experiment that does not state its own."""

    title: str = "Leaderboard"
    notes: Texts = None
    plugin: Texts = None
    experiment: list[Flags] = []
    published: list[Published] = []


def read(path: Path) -> Suite:
    """Reading loads no plugin."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than a suite may be ({MAX_BYTES // 2**20} MiB)")
        suite = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Suite)
    except OSError as error:
        raise InputError(f"cannot read the suite {path}: {error.strerror}") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {explained(str(error))}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None
    for number, figure in enumerate(suite.published, 1):
        with blame(f"{path}, published {number}"):
            if (figure.clips, figure.windows, figure.mean_recall, figure.conditions) == (None, None, None, {}):
                raise InputError("it has no figure; give clips, windows, mean_recall or conditions")
            for text in listed(figure.where):
                where.parse(text)
            for text in listed(figure.entry):
                spec.parse(text)
    return suite


def explained(message: str) -> str:
    """msgspec's complaint, with tables counted from 1 and the nearest key for an unknown one."""
    problem, _, place = message.partition(" - at `$.")
    if key := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
        struct = Published if place.startswith("published") else Flags if place else Suite
        problem = str(unknown("key", key[1], struct.__struct_fields__))
    place = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place.rstrip("`")).replace(".", ", ")
    return f"{place}: {problem}" if place else problem


def experiments(suite: Suite, path: Path, registry: Registry, method: Mapping[str, Any] = {}) -> Iterator[Experiment]:
    """The suite's experiments, with their SPECs checked. The flags in `method` replace the suite's own."""
    for number, own in enumerate(suite.experiment or [Flags()], 1):
        flags = {
            key: value
            for stated in (suite, own)
            for key in Flags.__struct_fields__
            if (value := getattr(stated, key)) is not None and key not in method
        }
        place = f"{path}, experiment {number}" if suite.experiment else str(path)
        if not (method or flags.get("descriptor")):
            raise InputError(f"{place} has no `descriptor`")
        with blame(place):
            for key in KINDS.keys() & flags.keys():
                flags[key] = [anchored(KINDS[key], text, path.parent, registry) for text in listed(flags[key])]
            if "dataset" in flags:
                flags["dataset"] = anchored(Loader, flags["dataset"], path.parent, registry)
            flags["where"] = [str(where.parse(text)) for text in listed(flags.get("where"))]
        if "data" in flags:
            flags["data"] = path.parent / Path(flags["data"]).expanduser()
        yield Experiment(**flags, **method)


def anchored(kind: type[Component], text: str, folder: Path, registry: Registry) -> str:
    """Check a SPEC, and start the paths among its parameters from the suite's folder."""
    if is_none(text):
        return text
    name, grid = spec.parse(text)
    for key, parameter in parameters(registry.find(kind, name).function).items():
        if key in grid and Path in (parameter.annotation, *get_args(parameter.annotation)):
            grid[key] = [value if is_none(value) else str(folder / Path(value).expanduser()) for value in grid[key]]
    text = ":".join([name, *(f"{key}={','.join(values)}" for key, values in grid.items())])
    choose(kind, text, registry)
    return text


def run_suite(
    path: str | Path,
    *,
    descriptor: Any = None,
    filter: Any = None,
    transform: Any = None,
    classifier: Any = None,
    tune: bool = False,
    data: str | Path | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    cache: bool = True,
    out: str | Path | None = None,
) -> Results:
    """Run a suite's experiments. The arguments are those of `benchbox.run`.

    With a `descriptor`, the suite's benchmark is run on that method in place of the suite's own methods.
    """
    path = Path(path)
    suite = read(path)
    steps = {"descriptor": descriptor, "filter": filter, "transform": transform, "classifier": classifier}
    method = {key: listed(value) for key, value in steps.items()} | {"tune": tune}
    if not method["descriptor"] and (stray := [key for key, value in method.items() if value]):
        raise InputError(f"beside a suite, --{stray[0]} belongs to your own method; give its --descriptor too")
    plugins = [path.parent / Path(file).expanduser() for file in listed(suite.plugin)]
    for file in plugins:
        terminal.note(f"{path} loads the plugin {file}")
    plugins += listed(plugin)
    distinct: list[Experiment] = []
    for experiment in experiments(suite, path, Registry(plugins), method if method["descriptor"] else {}):
        if (placed := replace(experiment, data=data or experiment.data)) not in distinct:
            distinct.append(placed)
    return run_experiments(distinct, plugin=plugins, jobs=jobs, scheduler=scheduler, cache=cache, out=out)
