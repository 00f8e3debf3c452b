"""`benchbox.describe`: a descriptor's features for one mask, outline or clip, without a dataset."""

import functools
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from benchbox.core.arrays import Array, Masks
from benchbox.core.clips import Task
from benchbox.core.components import Descriptor, Filter
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.core.grouping import as_list
from benchbox.core.tasks import TASKS
from benchbox.datasets.frames import masks_from_array
from benchbox.datasets.outlines import outline_to_mask
from benchbox.datasets.read_settings import Foreground, ReadSettings
from benchbox.experiments.experiment import is_none
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe, describe_masks
from benchbox.extraction.windows import CLIP
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import load_registry
from benchbox.registry.fusion import fusion_parts
from benchbox.registry.spec import Choice
from benchbox.runtime.plugin_files import PluginImporter, active_importer

FILTER_SEED = [0]
"""The seed of random filters."""


def describe(
    descriptor: Any,
    silhouette: ArrayLike,
    *,
    task: Task | None = None,
    filter: Any = None,
    foreground: Foreground = "auto",
    plugin: str | Path | Sequence[str | Path] | None = None,
) -> Array:
    """Compute a descriptor's features for one mask, outline or clip.

    The features come after the descriptor's default filters and before any transform, as those of `features` do.
    A clip is described as a single window.

    Parameters
    ----------
    descriptor : str, callable or Descriptor
        A SPEC such as ``"zernike:degree=8"``, a function, or a component.
    silhouette : array_like
        A mask or image of shape ``(H, W)`` or ``(H, W, 3)``, an outline of ``(N, 2)`` x and y coordinates, or a clip
        of shape ``(T, H, W)``. A boolean array is true on the shape. Other pixel values are read as image files are.
    task : {"shape", "action", "gait"}, optional
        The task whose default parameters and filters are used. By default it is ``"action"`` for a clip, and
        otherwise ``"shape"``.
    filter : str or list of str, optional
        SPECs of filters, in place of the descriptor's default filters. ``"none"`` applies no filter.
    foreground : {"auto", "light", "dark", "alpha"}, default "auto"
        Which pixels of an image are the shape.
    plugin : path or list of paths, optional
        Plugin files to load.

    Returns
    -------
    ndarray of float32
        A vector ``(D,)``. A descriptor of frames gives a clip a sequence ``(T, D)`` without its blank frames, and a
        descriptor of local features gives a set ``(N, D)``.

    Raises
    ------
    InputError
        If the silhouette is blank or has another shape, or the descriptor needs training or motion.

    Examples
    --------
    >>> mask = np.zeros((40, 60), bool)
    >>> mask[10:30, 5:50] = True
    >>> benchbox.describe("hu", mask).shape
    (7,)
    >>> triangle = [(0, 0), (4, 0), (0, 3)]
    >>> benchbox.describe("hu", triangle).shape
    (7,)
    """
    name = "the silhouette"
    array = silhouette_array(silhouette, name)
    task = task or default_task(array)
    recipe = load_recipe(descriptor, {}, task, filter, plugin)
    masks = silhouette_to_masks(array, task, foreground, name)
    features = describe_masks(recipe, name, masks, FILTER_SEED)
    require_not_blank(features, masks, name)
    if features.form == "set" or (features.form == "sequence" and not TASKS[task].still):
        return features.values
    return features.values.ravel()


def silhouette_array(silhouette: ArrayLike, name: str) -> Array:
    """Convert a mask, an outline or a clip to an array of numbers, or raise `InputError`."""
    expected = "expected a mask (H, W), an outline (N, 2) or a clip (T, H, W)"
    if isinstance(silhouette, str | Path):
        raise InputError(f"{name} is a path; {expected} as an array. For files, use benchbox.features(data=...)")
    try:
        array = np.asarray(silhouette)
    except ValueError:
        raise InputError(f"{name} has rows or frames of different sizes; {expected}") from None
    if array.dtype.kind not in "biuf" or array.ndim not in (2, 3, 4) or not array.size:
        raise InputError(f"{name} has the shape {array.shape} and the type {array.dtype}; {expected} of numbers")
    return array


def is_outline(array: Array) -> bool:
    """Whether an array holds points: `(N, 2)`, or `(N, 1, 2)` as OpenCV's contours do."""
    return array.dtype != bool and array.shape[1:] in ((2,), (1, 2))


def is_clip(array: Array) -> bool:
    """Whether an array holds frames over time, and is not one image or outline."""
    is_colour_image = array.ndim == 3 and array.dtype != bool and array.shape[2] in (3, 4)
    return array.ndim > 2 and not is_colour_image and not is_outline(array)


def default_task(array: Array) -> Task:
    """Return the task for a silhouette when the user names none."""
    return "action" if is_clip(array) else "shape"


def silhouette_to_masks(array: Array, task: Task, foreground: Foreground, name: str) -> Masks:
    """Convert a mask, an outline or a clip to `(T, H, W)` boolean masks."""
    if foreground not in ("auto", "light", "dark", "alpha"):
        raise unknown_name_error("foreground", str(foreground), ["auto", "light", "dark", "alpha"])
    if is_outline(array):
        try:
            return outline_to_mask(array.reshape(-1, 2))[np.newaxis]
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    if is_clip(array) and len(array) > 1 and TASKS[task].still:
        raise InputError(f"{name} is a clip of {len(array)} frames, but the task shape takes one image")
    if array.dtype == bool and array.ndim < 4 and foreground == "auto":
        return array.reshape(-1, *array.shape[-2:])
    return masks_from_array(array, ReadSettings(task=task, foreground=foreground, time_axis="first"), name)


def require_not_blank(features: ClipFeatures, masks: Masks, name: str) -> None:
    """Raise `InputError` if a silhouette has no features because it, or what the filters left of it, is blank."""
    if not features.steps:
        raise InputError(f"nothing is left of {name} after the filters" if masks.any() else f"{name} is blank")


def load_recipe(descriptor: Any, params: Mapping[str, Any], task: Task, filters: Any, plugin: Any) -> FeatureRecipe:
    """Return the recipe that describes a whole clip. It is reused between calls, until a plugin file is edited."""
    plugin_files = tuple(Path(file).absolute() for file in as_list(plugin))
    # 1, 1.0 and True are equal as keys, so each value's type is a part of the key too.
    typed_params = tuple((name, value, type(value)) for name, value in params.items())
    arguments: tuple[Any, ...] = (descriptor, typed_params, task, tuple(as_list(filters)), plugin_files)
    try:
        hash(arguments)
    except TypeError:
        return build_recipe.__wrapped__(*arguments)[0]
    recipe, importer = build_recipe(*arguments)
    if plugin_files and not importer.is_up_to_date():
        build_recipe.cache_clear()
        recipe, _ = build_recipe(*arguments)
    return recipe


@functools.lru_cache(maxsize=128)
def build_recipe(
    descriptor: Hashable,
    typed_params: tuple[tuple[str, Any, type], ...],
    task: Task,
    filters: tuple[Any, ...],
    plugin_files: tuple[Path, ...],
) -> tuple[FeatureRecipe, PluginImporter]:
    """Look up a descriptor and its filters. Return their recipe, and the importer of the plugin files."""
    if task not in TASKS:
        raise unknown_name_error("task", str(task), TASKS)
    registry = load_registry(plugin_files)
    if len(fusion_parts(descriptor, registry)) > 1:
        raise InputError("a fusion sums distances and has no features of its own; describe each of its parts")
    params = {name: value for name, value, _ in typed_params}
    choice = resolve_single_choice(Descriptor, descriptor, registry, task, params)
    if choice.component.learns:
        raise InputError(f"{choice} must be trained on labelled data for the task {task}; use benchbox.fit")
    if choice.component.scope == "dataset":
        raise InputError(f"{choice} reads features from a file, and cannot describe masks")
    filter_choices = tuple(
        resolve_single_choice(Filter, spec, registry)
        for spec in filters or choice.component.defaults(task).filters
        if not is_none(spec)
    )
    return FeatureRecipe(choice, filter_choices, Choice(CLIP, {}), seed=0), active_importer()
