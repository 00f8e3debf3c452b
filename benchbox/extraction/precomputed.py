"""Features that were made elsewhere, matched to a dataset's clips by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from benchbox.core.arrays import Array, Form
from benchbox.core.components import Descriptor
from benchbox.core.errors import InputError, abbreviated_list, blame_plugin, unknown_name_error
from benchbox.core.grouping import group_by
from benchbox.core.hooks import hookimpl
from benchbox.datasets.loading import LoadedDataset
from benchbox.datasets.store import StoredClip
from benchbox.extraction import leakage
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe, prepare_segments
from benchbox.extraction.feature_files import DecimalMark, FeatureOptions, RowKind, SuppliedFeatures, read_feature_file

DESCRIPTOR_NAME = "precomputed"
PRECOMPUTED_NOTE = "Precomputed: benchbox could not check what these features were trained on."
FORM_OF_ROWS: dict[RowKind, Form] = {"steps": "sequence", "windows": "vector", "set": "set"}


class Precomputed(dict[str, Any]):
    """A dict of each clip's features, which also says how they are to be read.

    Parameters
    ----------
    clips : mapping of str to array
        A vector of shape `(D,)` or a matrix of shape `(T, D)` for each clip, under the clip's name.
    rows : {"steps", "windows", "set"}
        Whether a matrix's rows are steps in time, windows that vote, or a set in no order.
    keep : str, optional
        The columns to use even if they look like row numbers or labels. Columns are numbered from 0, as in
        `"0|3"`, and `"*"` stands for all.

    Examples
    --------
    >>> import benchbox
    >>> benchbox.Precomputed({"ann/walk/1": [[0.1, 0.5], [0.2, 0.4]]}, rows="windows").rows
    'windows'
    """

    def __init__(self, clips: Mapping[str, Any], rows: RowKind = "steps", *, keep: str | None = None) -> None:
        if rows not in get_args(RowKind):
            raise unknown_name_error("kind of rows", str(rows), get_args(RowKind))
        super().__init__(clips)
        self.rows, self.keep = rows, keep


def precomputed(
    *,
    path: Path,
    rows: RowKind = "steps",
    names: Path | None = None,
    skip: str | None = None,
    keep: str | None = None,
    decimal: DecimalMark = "auto",
) -> SuppliedFeatures:
    """Features made elsewhere: a vector or a matrix for each clip, under its name.

    path: a CSV file with a column `clip`, or a .npz, .npy, .mat or .h5 file
    rows: whether a matrix's rows are steps in time, windows that vote, or a set in no order
    names: for a .npy matrix, a text file that names the clip of each row; by default the .txt file beside it
    skip: the columns that are not features, such as fold|is_*
    keep: the columns that are features, even if they look like row numbers, labels or metadata
    decimal: the decimal mark of a CSV file; auto refuses a file in which 1,010 could be read in two ways
    """
    return read_feature_file(path, FeatureOptions(rows, skip, keep, decimal, names))


@dataclass(frozen=True)
class FeaturesInMemory:
    """The function of a descriptor that was given as a dict."""

    by_clip: Mapping[str, Any]
    options: FeatureOptions

    @property
    def recorded_params(self) -> dict[str, str]:
        """What a result records as the descriptor's parameters."""
        params: dict[str, str] = {}
        if self.options.rows != "steps":
            params["rows"] = self.options.rows
        if self.options.keep:
            params["keep"] = self.options.keep
        return params

    def __call__(self) -> SuppliedFeatures:
        return SuppliedFeatures("the dict", self.options, dict(self.by_clip))


def descriptor_from_dict(by_clip: Mapping[str, Any]) -> Descriptor:
    options = FeatureOptions(by_clip.rows, keep=by_clip.keep) if isinstance(by_clip, Precomputed) else FeatureOptions()
    return Descriptor(DESCRIPTOR_NAME, FeaturesInMemory(by_clip, options), "dataset")


def load_features(recipe: FeatureRecipe, data: LoadedDataset) -> tuple[dict[int, ClipFeatures], list[str]]:
    """Read and check the features. Return those of each clip by its position, and the notes for the report.

    As with any descriptor, a clip without a silhouette has no features.
    """
    supplied: SuppliedFeatures = recipe.descriptor()
    with blame_plugin(supplied.source):
        needed = [clip.name for clip, masks in zip(data.clips, data.masks, strict=True) if masks.usable]
        require_matching_names(supplied.by_clip, needed, data)
        needed_names = set(needed)
        arrays = {
            name: as_float_array(name, values) for name, values in supplied.by_clip.items() if name in needed_names
        }
        require_one_width(arrays)
        arrays, skipped_columns = select_feature_columns(supplied, arrays, data)
        rows = "windows" if supplied.rows_are_windows and supplied.options.rows == "steps" else supplied.options.rows
        features = {
            position: cut_into_windows(recipe, clip.name, masks, arrays.get(clip.name), rows)
            for position, (clip, masks) in enumerate(zip(data.clips, data.masks, strict=True))
        }
    notes = [PRECOMPUTED_NOTE]
    if skipped_columns:
        by_reason = group_by(skipped_columns, skipped_columns.__getitem__)
        listed = "; ".join(f"{abbreviated_list(columns, 12)} ({reason})" for reason, columns in by_reason.items())
        notes.append(f"These columns were not used as features: {listed}.")
    if supplied.repeated_rows:
        notes.append(f"Rows of features that repeated another exactly, and were used once: {supplied.repeated_rows:,}.")
    return features, notes


def require_matching_names(by_clip: Mapping[str, Any], needed: Sequence[str], data: LoadedDataset) -> None:
    missing = [name for name in needed if name not in by_clip]
    unknown = sorted(map(str, by_clip.keys() - data.all_names))
    faults = []
    if missing:
        faults.append(f"lacks {len(missing)} of the clips ({abbreviated_list(missing)})")
    if unknown:
        faults.append(f"has {len(unknown)} that {data.info.name} lacks ({abbreviated_list(unknown)})")
    if faults:
        raise InputError(f"it {', and '.join(faults)}; `benchbox data show NAME --clips` lists the names")


def as_float_array(clip_name: str, values: Any) -> Array:
    try:
        array = np.atleast_1d(values)
        array = array.astype(np.result_type(array.dtype, np.float32), copy=False)
    except (TypeError, ValueError):
        array = np.array([None])
    if array.dtype.kind != "f":
        raise InputError(f"the features of clip {clip_name} are not an array of real numbers")
    if array.ndim > 2 or not array.size:
        raise InputError(
            f"the features of clip {clip_name} have the shape {array.shape}. They must be a vector (D,) or a matrix "
            "(T, D) that is not empty; flatten any further axes"
        )
    return array


def require_one_width(arrays: Mapping[str, Array]) -> None:
    names_by_shape = group_by(arrays, lambda name: (arrays[name].ndim, arrays[name].shape[-1]))
    if len(names_by_shape) > 1:
        usual_names, odd_names, *_ = sorted(names_by_shape.values(), key=len, reverse=True)
        usual, odd = usual_names[0], odd_names[0]
        raise InputError(
            f"the features are ragged: clip {odd} has the shape {arrays[odd].shape}, and {usual} has "
            f"{arrays[usual].shape}; give each clip (D,) or each clip (T, D), with one D"
        )


def select_feature_columns(
    supplied: SuppliedFeatures, arrays: dict[str, Array], data: LoadedDataset
) -> tuple[dict[str, Array], dict[str, str]]:
    """Drop metadata and row numbers, and refuse labels. Return float32 features, and why each column was skipped."""
    if not arrays:
        return {}, {}
    options, skipped = supplied.options, dict(supplied.skipped_columns)
    matrices = {name: np.atleast_2d(array) for name, array in arrays.items()}
    width = next(iter(matrices.values())).shape[1]
    column_names = list(supplied.column_names) or [str(column) for column in range(width)]
    if len(column_names) != width:
        raise InputError(f"`feature_names` has {len(column_names)} names, and there are {width} features")
    reasons = {column: reason for column, name in enumerate(column_names) if (reason := options.reason_to_skip(name))}

    def is_unconfirmed(column: int) -> bool:
        return column not in reasons and not options.keeps(column_names[column])

    clips = [clip for clip in data.clips if clip.name in matrices]
    label_of = {clip.name: clip.label for clip in clips}
    labels = [label_of[name] for name in matrices]
    for column, certainty in leakage.find_row_number_columns(list(matrices.values()), labels):
        if is_unconfirmed(column) and certainty == "possible":
            raise leak_error(
                supplied,
                [column_names[column]],
                "may number the rows: its values never repeat, and they follow the order of the rows or of the classes",
            )
        if is_unconfirmed(column):
            reasons[column] = "row numbers"
    for fact in ("label", "subject"):
        encoding_columns = leakage.find_columns_that_encode(fact, matrices, clips)
        if leaking := [column_names[column] for column in encoding_columns if is_unconfirmed(column)]:
            raise leak_error(supplied, leaking, f"has one value for each {fact}, so it gives the {fact} away")

    skipped |= {column_names[column]: reason for column, reason in reasons.items()}
    used = [column for column in range(width) if column not in reasons]
    if not used:
        raise InputError(f"no feature is left without these columns: {abbreviated_list(list(skipped))}")
    used_names, selection = [column_names[column] for column in used], np.array(used)
    return {name: as_finite_float32(name, array[..., selection], used_names) for name, array in arrays.items()}, skipped


def leak_error(supplied: SuppliedFeatures, columns: Sequence[str], fault: str) -> InputError:
    which = f"column {columns[0]!r}" if len(columns) == 1 else f"each of the columns {abbreviated_list(columns)}"
    numbering = "" if supplied.column_names else " (counted from 0)"
    pattern = "|".join(columns) if len(columns) <= 6 else "PATTERN"
    return InputError(
        f"{which}{numbering} {fault}. Remove it, or give precomputed the parameter skip={pattern}. "
        f"If it is really a measurement, give keep={pattern}"
    )


def as_finite_float32(clip_name: str, values: Array, column_names: Sequence[str]) -> Array:
    with np.errstate(over="ignore"):
        converted = values.astype(np.float32)
    if np.isfinite(converted).all():
        return converted
    row, column = np.argwhere(~np.isfinite(np.atleast_2d(converted)))[0]
    value = np.atleast_2d(values)[row, column]
    fault = "is missing or NaN" if np.isnan(value) else f"is {value:g}, which does not fit a 32-bit float"
    place = f"row {row} of clip {clip_name}" if values.ndim == 2 else f"clip {clip_name}"
    name = column_names[column]
    raise InputError(
        f"for {place}, the value in column {name!r} {fault}. Replace it, or leave the column out with skip={name}"
    )


def cut_into_windows(
    recipe: FeatureRecipe, clip_name: str, masks: StoredClip, values: Array | None, rows: RowKind
) -> ClipFeatures:
    if values is None:
        return ClipFeatures(np.zeros((0, 0), np.float32), [], [], "vector", masks.blank, padded=False)
    frame_count = masks.shape[0]
    if recipe.windows.component.whole:
        form = "vector" if values.ndim == 1 else FORM_OF_ROWS[rows]
        matrix = np.atleast_2d(values)
        steps = [1] * len(matrix) if form == "vector" else [len(matrix)]
        return ClipFeatures(matrix, steps, [(0, frame_count - 1)] * len(steps), form, masks.blank, padded=False)
    if values.ndim == 1 or rows != "steps" or len(values) not in (frame_count, masks.usable):
        raise InputError(
            f"{recipe.windows} need a row for each frame, and clip {clip_name} has the shape {values.shape} for "
            f"{frame_count} frames; use --windows clip"
        )
    frames = masks.inside()
    has_rows_for_blank_frames = len(values) == frame_count
    row_of_frame = np.arange(frame_count) if has_rows_for_blank_frames else frames.any(axis=(1, 2)).cumsum() - 1
    segments = prepare_segments(recipe, clip_name, frames, [], masks.breaks).segments
    windows = [segment.numbers[start:stop] for segment in segments for start, stop in segment.spans]
    spans = [(int(window[0]), int(window[-1])) for window in windows]
    matrix = values[row_of_frame[np.concatenate(windows)]]
    return ClipFeatures(matrix, list(map(len, windows)), spans, "sequence", masks.blank, segments[0].padded)


@hookimpl
def benchbox_descriptors() -> list[Descriptor]:
    return [Descriptor(DESCRIPTOR_NAME, precomputed, "dataset")]
