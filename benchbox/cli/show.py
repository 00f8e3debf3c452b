"""`benchbox show`."""

from pathlib import Path
from typing import Annotated

import typer

from benchbox.cli import options
from benchbox.core import files, terminal
from benchbox.core.grouping import listed
from benchbox.datasets.loading import load
from benchbox.experiments.planning import Experiment, only_method
from benchbox.registry.discovery import registry_of
from benchbox.registry.spec import spelled


def command(
    descriptor: Annotated[str, options.specs("The descriptor to draw.")],
    dataset: options.Dataset = "mannequin",
    data: options.Data = None,
    where: options.Where = None,
    clip: Annotated[str | None, typer.Option(metavar="NAME", help="By default a walk, or the first clip.")] = None,
    window: Annotated[int | None, typer.Option(metavar="N", help="Counted from 1; by default the middle one.")] = None,
    windows: Annotated[str | None, options.specs("How the clip is cut.")] = None,
    filter: options.Filters = None,
    plugin: options.Plugin = None,
    out: Annotated[Path, typer.Option(metavar="PATH", help="A folder, or a .png, .pdf or .svg file.")] = Path(
        "results"
    ),
) -> None:
    """Draw what a descriptor sees in a clip: masks, inner steps and features."""
    from benchbox.tools import showing

    registry = registry_of(plugin)
    loaded = load(dataset, data, where or (), registry)
    experiment = Experiment(descriptor=[descriptor], windows=listed(windows), filter=listed(filter))
    recipe = only_method(experiment, loaded, registry).recipe
    position = showing.find_clip(loaded, clip)
    name, clip = recipe.descriptor.component.name, loaded.clips[position].name
    if out.suffix.lower() not in showing.FORMATS:
        out /= files.slug(f"show_{name}_{loaded.info.name}_{clip}") + ".png"
    after = "".join(f", {spelled(step.named)}" for step in recipe.filters)
    title = f"{descriptor} on {clip} of {loaded.info.marked(loaded.info.name)}{after}"
    showing.draw(showing.pictures(recipe, loaded, position, window), terminal.plain(title), out)
    print(terminal.plain(out))
