"""Running a suite's experiments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchbox.core import terminal
from benchbox.core.arguments import checked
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
from benchbox.core.errors import InputError, blame
from benchbox.core.grouping import listed
from benchbox.datasets import where
from benchbox.experiments import suite_file
from benchbox.experiments.experiment import Experiment, is_none
from benchbox.experiments.running import run_experiments
from benchbox.experiments.suite_file import Suite
from benchbox.experiments.tracks import OWN
from benchbox.registry import fusion, spec
from benchbox.registry.choosing import choose
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters
from benchbox.results.collection import Results

KINDS: dict[str, type[Component]] = {
    "descriptor": Descriptor,
    "classifier": Classifier,
    "transform": Transform,
    "windows": Windows,
    "protocol": Protocol,
    "filter": Filter,
    "perturb": Filter,
    "rerank": Reranker,
}


def experiments(suite: Suite, path: Path, registry: Registry, method: Mapping[str, Any] = {}) -> Iterator[Experiment]:
    """The suite's experiments, with their SPECs checked. The flags in `method` replace the suite's own."""
    for number, stated in enumerate(suite.experiments(), 1):
        flags = {key: value for key, value in stated.items() if key not in method}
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
        for experiment in Experiment.each(**flags, **method):
            if experiment.track == OWN or not any(method.get(flag) for flag in ("filter", "transform", "classifier")):
                yield experiment


def anchored(kind: type[Component], text: str, folder: Path, registry: Registry) -> str:
    """Check a SPEC, and start the paths among its parameters from the suite's folder."""
    if is_none(text):
        return text
    if kind in (Filter, Transform) and "|" in text:
        return "|".join(anchored(kind, one.strip(), folder, registry) for one in text.split("|"))
    if kind is Descriptor and len(parts := fusion.parts(text, registry)) > 1:
        weights = [f":weight={','.join(map(str, own))}" if own != [1] else "" for _, own in parts]
        specs = [anchored(kind, part, folder, registry) for part, _ in parts]
        return "+".join(map(str.__add__, specs, weights))
    name, grid = spec.parse(text)
    for key, parameter in parameters(registry.find(kind, name).function).items():
        if key in grid and parameter.is_path:
            grid[key] = [value if is_none(value) else str(folder / Path(value).expanduser()) for value in grid[key]]
    text = spec.unparse(name, grid)
    choose(kind, text, registry)
    return text


@checked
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
    suite = suite_file.read(path)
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
    return run_experiments(
        distinct, plugin=plugins, jobs=jobs, scheduler=scheduler, cache=cache, out=out, pack=suite.pack
    )
