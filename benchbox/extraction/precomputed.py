"""Features that were made elsewhere, matched to a dataset's clips by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from benchbox.core.arrays import Array, Form
from benchbox.core.clips import ClipInfo
from benchbox.core.components import Descriptor
from benchbox.core.errors import InputError, abbreviated_list, blame_plugin, unknown_name_error
from benchbox.core.grouping import group_by
from benchbox.core.hooks import hookimpl
from benchbox.datasets.loading import LoadedDataset
from benchbox.datasets.store import StoredClip
from benchbox.extraction import feature_files
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe, prepare_segments

RowsAre: TypeAlias = Literal["steps", "windows", "set"]
NAME = "precomputed"
PRECOMPUTED_NOTE = "Precomputed: benchbox could not check what these features were trained on."


class Precomputed(dict[str, Any]):
    """Each clip's features by its name, and whether a matrix's `rows` are steps, windows that vote, or a set."""

    def __init__(self, clips: Mapping[str, Any], rows: RowsAre = "steps") -> None:
        if rows not in get_args(RowsAre):
            raise unknown_name_error("kind of rows", str(rows), get_args(RowsAre))
        super().__init__(clips)
        self.rows = rows


class SuppliedFeatures(NamedTuple):
    clips: Mapping[str, Any]
    rows: RowsAre = "steps"
    source: str = "the dict"
    columns: tuple[str, ...] = ()


def precomputed(*, path: Path, rows: RowsAre = "steps") -> SuppliedFeatures:
    """Features made elsewhere: a vector or a matrix for each clip, under its name.

    path: a .npz or .mat file with an array per clip, or a CSV file with a column `clip`
    rows: whether a matrix's rows are steps in time, windows that vote, or a set in no order
    """
    clips, columns = feature_files.read(path)
    return SuppliedFeatures(clips, rows, str(path), columns)


@dataclass(frozen=True)
class InMemory:
    """The features of a dict."""

    clips: Mapping[str, Any]
    rows: RowsAre

    @property
    def settings(self) -> dict[str, RowsAre]:
        """What a result records as its parameters."""
        return {} if self.rows == "steps" else {"rows": self.rows}

    def __call__(self) -> SuppliedFeatures:
        return SuppliedFeatures(self.clips, self.rows)


def descriptor_from_dict(clips: Mapping[str, Any]) -> Descriptor:
    rows = clips.rows if isinstance(clips, Precomputed) else "steps"
    return Descriptor(NAME, InMemory(clips, rows), "dataset")


def features_by_clip(recipe: FeatureRecipe, data: LoadedDataset) -> dict[int, ClipFeatures]:
    """Every clip's features. As with any descriptor, a clip without a silhouette has none."""
    given: SuppliedFeatures = recipe.descriptor()
    with blame_plugin(given.source):
        names = [clip.name for clip, masks in zip(data.clips, data.masks, strict=True) if masks.usable]
        check_names(given.clips, names, data)
        arrays = {name: numbers(name, given.clips[name]) for name in names}
        shapes = group_by(names, lambda name: (arrays[name].ndim, arrays[name].shape[-1]))
        usual, *odd = sorted(shapes.values(), key=len, reverse=True)
        if odd:
            one, other = odd[0][0], usual[0]
            raise InputError(
                f"the features are ragged: clip {one} has the shape {arrays[one].shape}, and {other} has "
                f"{arrays[other].shape}; give each clip (D,) or each clip (T, D), with one D"
            )
        if given.columns:
            check_leaks(given, [clip for clip in data.clips if clip.name in arrays])
        return {
            position: windows_of(recipe, clip.name, masks, arrays.get(clip.name), given.rows)
            for position, (clip, masks) in enumerate(zip(data.clips, data.masks, strict=True))
        }


def check_names(given: Mapping[str, Any], needed: list[str], data: LoadedDataset) -> None:
    missing = [name for name in needed if name not in given]
    extra = sorted(map(str, given.keys() - data.all_names))
    faults = [f"lacks {len(missing)} of the clips ({abbreviated_list(missing)})"] if missing else []
    if extra:
        faults.append(f"has {len(extra)} that {data.info.name} lacks ({abbreviated_list(extra)})")
    if faults:
        raise InputError(f"it {', and '.join(faults)}; `benchbox data show NAME --clips` lists the names")


def check_leaks(given: SuppliedFeatures, clips: list[ClipInfo]) -> None:
    """Refuse a column that has one value for each label, or for each subject."""
    for fact in ("label", "subject"):
        groups = group_by(clips, attrgetter(fact)).values()
        if not 1 < len(groups) < len(clips):  # With one clip in each, any measurement would tell them apart.
            continue
        values, steady = [], np.ones(len(given.columns), bool)
        for group in groups:
            rows = np.vstack([given.clips[clip.name] for clip in group])
            values.append(rows[0])
            steady &= (rows == rows[0]).all(axis=0)
        for column in np.flatnonzero(steady):
            if len({row[column] for row in values}) == len(groups):
                raise InputError(
                    f"column {given.columns[column]!r} has one value for each {fact}, so it gives the {fact} away; "
                    f"remove it, or call it {fact!r}"
                )


def numbers(name: str, given: Any) -> Array:
    try:
        with np.errstate(over="ignore"):
            values = np.atleast_1d(np.asarray(given).astype(np.float32, casting="same_kind"))
    except (TypeError, ValueError):
        raise InputError(f"the features of clip {name} are not an array of real numbers") from None
    if values.ndim > 2 or not values.size or not np.isfinite(values).all():
        raise InputError(f"clip {name} has the shape {values.shape}, or NaN; expected finite (D,) or (T, D)")
    return values


def windows_of(
    recipe: FeatureRecipe, name: str, masks: StoredClip, values: Array | None, rows: RowsAre
) -> ClipFeatures:
    if values is None:
        return ClipFeatures(np.zeros((0, 0), np.float32), [], [], "vector", masks.blank, padded=False)
    if recipe.windows.component.whole:
        forms: dict[RowsAre, Form] = {"steps": "sequence", "windows": "vector", "set": "set"}
        form, matrix = "vector" if values.ndim == 1 else forms[rows], np.atleast_2d(values)
        steps = [1] * len(matrix) if form == "vector" else [len(matrix)]
        return ClipFeatures(matrix, steps, [(0, masks.shape[0] - 1)] * len(steps), form, masks.blank, padded=False)
    if values.ndim == 1 or rows != "steps" or len(values) not in (masks.shape[0], masks.usable):
        raise InputError(
            f"{recipe.windows} need a row for each frame, and clip {name} has the shape {values.shape} for "
            f"{masks.shape[0]} frames; use --windows clip"
        )
    frames = masks.inside()
    row_of = np.arange(len(frames)) if len(values) == len(frames) else frames.any(axis=(1, 2)).cumsum() - 1
    stretches = prepare_segments(recipe, name, frames, [], masks.breaks)[0]
    windows = [stretch.numbers[start:stop] for stretch in stretches for start, stop in stretch.spans]
    spans = [(int(window[0]), int(window[-1])) for window in windows]
    matrix = values[row_of[np.concatenate(windows)]]
    return ClipFeatures(matrix, list(map(len, windows)), spans, "sequence", masks.blank, stretches[0].padded)


@hookimpl
def benchbox_descriptors() -> list[Descriptor]:
    return [Descriptor(NAME, precomputed, "dataset")]
