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
from benchbox.core.tasks import TASKS
from benchbox.datasets.loading import LoadedDataset, load_dataset
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.running import choose_single_recipe
from benchbox.extraction.clip_features import FeatureRecipe, clip_seed, describe_segments, prepare_segments
from benchbox.registry.discovery import load_registry
from benchbox.registry.spec import format_spec

MAX_FRAMES_SHOWN = 8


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
    """Draw one window's masks, the descriptor's inner steps, and its features.

    Parameters
    ----------
    descriptor : str, callable or Descriptor
        One descriptor, with one value for each parameter.
    dataset, data, where : optional
        The data, as in `benchbox.run`. It needs no labels.
    clip : str, optional
        The name of the clip or image. By default, a walk if there is one, and else the first.
    window : int, optional
        Which of the clip's windows to draw, counted from 1. By default, the middle one.
    windows, filter, plugin : optional
        As in `benchbox.run`.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which shows itself in a notebook. Its label can serve as a file name.

    Examples
    --------
    >>> figure = benchbox.show("edt-rtransform", clip="p02_jack_1_00")
    >>> figure.savefig("jack.png")
    """
    registry = load_registry(plugin)
    loaded = load_dataset(dataset, data, as_list(where), registry, require_labels=False)
    experiment = Experiment.from_arguments(descriptor=descriptor, windows=windows, filter=filter)
    recipe = choose_single_recipe(experiment, loaded, registry)
    if recipe.descriptor.component.scope == "dataset":
        raise InputError(f"{recipe.descriptor} never sees the masks, so there is nothing to show")
    position = find_clip_position(loaded, clip)
    descriptor_name, clip_name = recipe.descriptor.component.name, loaded.clips[position].name
    descriptor_title = descriptor if isinstance(descriptor, str) else descriptor_name
    title = f"{descriptor_title} on {clip_name} of {loaded.info.mark_if_synthetic(loaded.info.name)}"
    title = ", ".join([title, *(format_spec(choice.record) for choice in recipe.filters)])
    pictures = pictures_of_window(recipe, loaded, position, window)
    figure = draw_pictures(pictures, terminal.escape_control_characters(title))
    figure.set_label(files.slug(f"show_{descriptor_name}_{loaded.info.name}_{clip_name}"))
    return figure


def find_clip_position(data: LoadedDataset, name: str | None) -> int:
    """The position of the named clip. Without a name, that of a walk, or else of the first usable clip."""
    names = [clip.name for clip in data.clips]
    if name is None:
        return max(
            range(len(names)),
            key=lambda position: (data.masks[position].usable > 0, data.clips[position].label == "walk"),
        )
    if name not in names:
        raise unknown_name_error("clip", name, names)
    return names.index(name)


def pictures_of_window(
    recipe: FeatureRecipe, data: LoadedDataset, clip_position: int, window_number: int | None
) -> list[Picture]:
    """The masks, the inner steps and the features of a window, counted from 1; by default the middle one."""
    name, stored, descriptor = data.clips[clip_position].name, data.masks[clip_position], recipe.descriptor
    segments = prepare_segments(recipe, name, stored(), clip_seed(recipe.seed, stored), stored.breaks).segments
    if not segments:
        raise InputError(f"clip {name} has no usable frame")
    windows = [(segment, span) for segment in segments for span in segment.spans]
    if window_number is None:
        window_number = len(windows) // 2 + 1
    if not 1 <= window_number <= len(windows):
        raise InputError(f"--window {window_number}: clip {name} has windows 1 to {len(windows)}")
    segment, (start, stop) = windows[window_number - 1]
    masks = crop(segment.masks[start:stop])
    features = describe_segments(descriptor, [name], [segments])[0][window_number - 1]
    with blame_plugin(f"the steps of {descriptor}"):
        inner_steps = descriptor.component.steps(masks, **descriptor.params) if descriptor.component.steps else []
    if TASKS[data.info.task].still:
        mask_picture = Picture("Mask", {"": masks[0]})
    else:
        frames = np.unique(np.linspace(0, len(masks) - 1, MAX_FRAMES_SHOWN).round().astype(int))
        panels = {f"frame {segment.numbers[start + frame]}": masks[frame] for frame in frames}
        mask_picture = Picture(f"Masks of window {window_number} of {len(windows)}", panels)
    if features.ndim == 2 and len(features) == 1:
        features = features[0]  # A single step reads better as a curve.
    feature_picture = Picture(f"Features ({' x '.join(map(str, features.shape))})", {"": features})
    return [mask_picture, *inner_steps, feature_picture]


def draw_pictures(pictures: Sequence[Picture], title: str) -> Figure:
    """A figure with one row for each picture. The last picture is the features."""
    heights = [3.0 if picture.surface else 2.1 for picture in pictures]
    figure = NotebookFigure(figsize=(12, sum(heights) + 0.4), layout="constrained")
    figure.suptitle(title, fontweight="bold", parse_math=False, wrap=True)
    rows = figure.subfigures(len(pictures), 1, height_ratios=heights, squeeze=False).flat
    for picture, row in zip(pictures, rows, strict=True):
        draw_picture(picture, row, shows_features=picture is pictures[-1])
    return figure


def draw_picture(picture: Picture, row: SubFigure, *, shows_features: bool) -> None:
    """Draw a picture's panels side by side. A matrix of features gets axes and a colour bar."""
    row.suptitle(picture.title, x=0.01, ha="left", fontsize=11, parse_math=False)
    for number, (name, panel) in enumerate(picture.panels.items(), start=1):
        axes: Any = row.add_subplot(1, len(picture.panels), number, projection="3d" if picture.surface else None)
        axes.set_title(name, fontsize=9, parse_math=False)
        axes.tick_params(labelsize=7)
        if picture.surface:
            draw_surface(axes, panel, picture.surface)
        elif panel.ndim == 1:
            axes.plot(panel, linewidth=0.8, marker="." if len(panel) < 50 else "")
        elif shows_features:
            row.colorbar(axes.imshow(panel, aspect="auto"), pad=0.01).ax.tick_params(labelsize=7)
            axes.set(xlabel="feature", ylabel="step")
            axes.locator_params(integer=True)
        else:
            colours = {"cmap": "gray", "vmin": 0, "vmax": 1} if panel.dtype == bool else {"cmap": "magma"}
            axes.imshow(panel, interpolation="nearest", **colours)
            axes.set_axis_off()


def draw_surface(axes: Any, panel: Array, axis_names: tuple[str, str]) -> None:
    """Draw a matrix as a 3-D surface. `axis_names` label its rows and its columns."""
    rows, columns = np.indices(panel.shape)
    axes.plot_surface(columns, rows, panel, cmap="viridis", ccount=180, linewidth=0, antialiased=False)
    axes.set_xlabel(axis_names[1], fontsize=8, labelpad=-4)
    axes.set_ylabel(axis_names[0], fontsize=8, labelpad=-4)
    axes.tick_params(pad=-2)
    axes.locator_params(nbins=4)
