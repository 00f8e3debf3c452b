"""`benchbox show`: a figure of what a descriptor sees in one window."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure, SubFigure

from benchbox.core import files, terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.arrays import Array, crop
from benchbox.core.components import Picture
from benchbox.core.errors import InputError, blame_plugin, unknown_name_error
from benchbox.core.figures import NotebookFigure
from benchbox.core.grouping import as_list
from benchbox.datasets.loading import LoadedDataset, load_dataset
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.running import choose_single_recipe
from benchbox.extraction.calling import features_of
from benchbox.extraction.clip_features import FeatureRecipe, clip_seed, prepare_segments
from benchbox.registry.discovery import load_registry
from benchbox.registry.spec import format_spec

FRAMES = 8


@validate_arguments
def show(
    descriptor: Any,
    *,
    dataset: Any = "mannequin",
    data: str | Path | None = None,
    where: str | Sequence[str] | None = None,
    clip: str | None = None,
    window: int | None = None,
    windows: Any = None,
    filter: Any = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
) -> Figure:
    """A figure of one window's masks, the descriptor's inner steps and its features. Its label is a name for a file."""
    registry = load_registry(plugin)
    loaded = load_dataset(dataset, data, as_list(where), registry)
    recipe = choose_single_recipe(
        Experiment.from_arguments(descriptor=descriptor, windows=windows, filter=filter), loaded, registry
    )
    if recipe.descriptor.component.scope == "dataset":
        raise InputError(f"{recipe.descriptor} never sees the masks, so there is nothing to show")
    position = find_clip(loaded, clip)
    name, clip = recipe.descriptor.component.name, loaded.clips[position].name
    stated = descriptor if isinstance(descriptor, str) else name
    subject = f"{stated} on {clip} of {loaded.info.marked(loaded.info.name)}"
    title = ", ".join([subject, *(format_spec(choice.named) for choice in recipe.filters)])
    figure = draw(pictures(recipe, loaded, position, window), terminal.escape_control_characters(title))
    figure.set_label(files.slug(f"show_{name}_{loaded.info.name}_{clip}"))
    return figure


def find_clip(data: LoadedDataset, name: str | None) -> int:
    """The named clip's position; by default that of a walk, or else of the first usable clip."""
    names = [clip.name for clip in data.clips]
    if name is None:
        return max(range(len(names)), key=lambda p: (data.masks[p].usable > 0, data.clips[p].label == "walk"))
    if name not in names:
        raise unknown_name_error("clip", name, names)
    return names.index(name)


def pictures(recipe: FeatureRecipe, data: LoadedDataset, position: int, window: int | None) -> list[Picture]:
    """The masks, the inner steps and the features of a window, counted from 1; by default the middle one."""
    name, stored, descriptor = data.clips[position].name, data.masks[position], recipe.descriptor
    found = prepare_segments(recipe, name, stored(), clip_seed(recipe.seed, stored), stored.breaks)[0]
    if not found:
        raise InputError(f"clip {name} has no usable frame")
    spans = [(stretch, span) for stretch in found for span in stretch.spans]
    window = len(spans) // 2 + 1 if window is None else window
    if not 1 <= window <= len(spans):
        raise InputError(f"--window {window}: clip {name} has windows 1 to {len(spans)}")
    stretch, (start, stop) = spans[window - 1]
    seen, numbers = crop(stretch.masks[start:stop]), stretch.numbers
    features = features_of(descriptor, found, name)[window - 1]
    frames = np.unique(np.linspace(0, len(seen) - 1, FRAMES).round().astype(int))
    with blame_plugin(f"the steps of {descriptor}"):
        inner = descriptor.component.steps(seen, **descriptor.params) if descriptor.component.steps else []
    shape = " x ".join(map(str, features.shape))
    return [
        Picture(f"Masks of window {window} of {len(spans)}", {f"frame {numbers[start + t]}": seen[t] for t in frames}),
        *inner,
        Picture(f"Features ({shape})", {"": features}),
    ]


def draw(rows: Sequence[Picture], title: str) -> Figure:
    heights = [3.0 if row.surface else 2.1 for row in rows]
    figure = NotebookFigure(figsize=(12, sum(heights) + 0.4), layout="constrained")
    figure.suptitle(title, fontweight="bold", parse_math=False, wrap=True)
    for row, part in zip(rows, figure.subfigures(len(rows), 1, height_ratios=heights, squeeze=False).flat, strict=True):
        draw_row(row, part, wide=row is rows[-1])
    return figure


def draw_row(row: Picture, part: SubFigure, *, wide: bool) -> None:
    part.suptitle(row.title, x=0.01, ha="left", fontsize=11, parse_math=False)
    for number, (name, panel) in enumerate(row.panels.items(), start=1):
        axes: Any = part.add_subplot(1, len(row.panels), number, projection="3d" if row.surface else None)
        axes.set_title(name, fontsize=9, parse_math=False)
        axes.tick_params(labelsize=7)
        if row.surface:
            draw_surface(axes, panel, row.surface)
        elif panel.ndim == 1:
            axes.plot(panel, linewidth=0.8, marker="." if len(panel) < 50 else "")
        elif wide:
            part.colorbar(axes.imshow(panel, aspect="auto"), pad=0.01).ax.tick_params(labelsize=7)
            axes.set(xlabel="feature", ylabel="step")
            axes.locator_params(integer=True)
        else:
            scale = {"cmap": "gray", "vmin": 0, "vmax": 1} if panel.dtype == bool else {"cmap": "magma"}
            axes.imshow(panel, interpolation="nearest", **scale)
            axes.set_axis_off()


def draw_surface(axes: Any, panel: Array, names: tuple[str, str]) -> None:
    rows, columns = np.indices(panel.shape)
    axes.plot_surface(columns, rows, panel, cmap="viridis", ccount=180, linewidth=0, antialiased=False)
    axes.set_xlabel(names[1], fontsize=8, labelpad=-4)
    axes.set_ylabel(names[0], fontsize=8, labelpad=-4)
    axes.tick_params(pad=-2)
    axes.locator_params(nbins=4)
