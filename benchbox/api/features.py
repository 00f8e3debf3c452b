"""`benchbox.features`: a descriptor's features for a whole dataset, as arrays or as a file for other programs."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from benchbox.core import files, terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.arrays import Array, Form
from benchbox.core.clips import METADATA_KEYS
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.core.grouping import as_list, group_by
from benchbox.core.spreadsheet_text import escape_formula
from benchbox.core.tasks import TASKS
from benchbox.datasets.loading import LoadedDataset, load_dataset
from benchbox.evaluation.estimators import require_fits_in_memory
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.running import choose_single_recipe
from benchbox.extraction.extractor import Extractor, require_disk_space
from benchbox.extraction.feature_names import name_features
from benchbox.extraction.feature_table import common_sequence_length
from benchbox.extraction.precomputed import Precomputed
from benchbox.extraction.rows import Rows
from benchbox.registry.discovery import load_registry
from benchbox.runtime.executor import open_executor

if TYPE_CHECKING:
    import pandas as pd

MAX_MAT_BYTES = 2**31
"""MATLAB does not read a larger variable from a version 5 file."""


class Features(NamedTuple):
    """The features of a dataset, as `features` returns them. It unpacks as ``features, windows``.

    Attributes
    ----------
    features : ndarray or list of ndarray
        A float32 matrix with a row for each window, or a list with a ``(T, D)`` array for each.
    windows : pandas.DataFrame
        For each window: its clip, the clip's metadata, and its first and last frame, counted from 0.

    Examples
    --------
    >>> result = benchbox.features("hu", dataset="mannequin:people=2")
    >>> len(result.feature_names) == result.features.shape[1]
    True
    """

    features: Array | list[Array]
    windows: "pd.DataFrame"

    @property
    def feature_names(self) -> list[str]:
        """The name of each column of the features."""
        return list(self.windows.attrs["feature_names"])

    def by_clip(self) -> Precomputed:
        """Return the features by clip name, which `run` takes as a descriptor.

        Returns
        -------
        Precomputed
            The features of each clip's only window or, if any clip has several, a row for each of its windows.
        """
        rows_by_clip = group_by(range(len(self.windows)), list(self.windows["clip"]).__getitem__)
        are_sets = self.windows.attrs.get("form") == "set"
        if len(rows_by_clip) == len(self.windows):
            by_name = {name: self.features[row] for name, [row] in rows_by_clip.items()}
            return Precomputed(by_name, "set" if are_sets else "steps")
        if are_sets:
            raise InputError('by_clip() holds one set for each clip, and these have several; use windows="clip"')
        if len({window.shape for window in self.features}) > 1:
            raise InputError('by_clip() cannot join windows of several lengths; use windows="clip" or sequences=False')
        by_name = {name: np.array([self.features[row].ravel() for row in rows]) for name, rows in rows_by_clip.items()}
        return Precomputed(by_name, "windows")


@validate_arguments
def features(
    descriptor: Any,
    *,
    dataset: Any = None,
    data: str | Path | None = None,
    where: str | Sequence[str] | None = None,
    filter: Any = None,
    windows: Any = None,
    sequences: bool = False,
    seed: int = 0,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    cache: bool = True,
    out: str | Path | None = None,
    force: bool = False,
) -> Features:
    """Compute one descriptor's features for every clip or shape of a dataset, which needs no labels.

    The features come after the descriptor's default filters and before any transform.

    Parameters
    ----------
    descriptor : str, callable or Descriptor
        A SPEC such as ``"zernike:degree=8"``, a function, or a component.
    dataset : str or Dataset, optional
        The dataset's SPEC. By default it is ``folder`` if ``data`` is given, and otherwise the synthetic mannequin.
    data : path, optional
        The dataset's files. By default they are in ``$BENCHBOX_DATA/NAME``.
    where : str or list of str, optional
        Conditions that select clips, such as ``"view=090"``.
    filter : str or list of str, optional
        SPECs of filters, in place of the descriptor's default filters. ``"none"`` applies no filter.
    windows : str, optional
        How clips are cut into windows, such as ``"clip"`` or ``"sliding:length=16"``.
    sequences : bool, default False
        Whether to keep a window's steps as a ``(T, D)`` array, and not join them into one row. Sets of local vectors
        are always kept apart.
    seed : int, default 0
        The seed of random filters.
    plugin : path or list of paths, optional
        Plugin files to load.
    jobs : int, optional
        The number of cores to use. By default, all are used.
    scheduler : str or distributed.Client, optional
        A Dask cluster to work on.
    cache : bool, default True
        Whether to read features from the cache and write them to it.
    out : path, optional
        A ``.csv``, ``.npz`` or ``.mat`` file to write as well.
    force : bool, default False
        Whether ``out`` may replace a file that benchbox did not write, or that was changed since.

    Returns
    -------
    Features
        The features, and a table that says which window each row belongs to.

    Examples
    --------
    >>> matrix, windows = benchbox.features("rtransform", dataset="mannequin:people=2")
    >>> len(matrix) == len(windows)
    True
    """
    import pandas as pd

    if out is not None:
        check_feature_file(Path(out), force=force)
    with open_dataset_features(
        Experiment.from_arguments(descriptor=descriptor, windows=windows, filter=filter, seed=seed),
        dataset=dataset,
        data=data,
        where=where,
        sequences=sequences,
        plugin=plugin,
        jobs=jobs,
        scheduler=scheduler,
        cache=cache,
    ) as described:
        rows = require_fits_in_memory(described.rows)
        values = rows.sequences() if described.keeps_steps_apart else np.asarray(rows)
        if out is not None:
            write_feature_file(described, Path(out), force=force)
    window_table = pd.DataFrame(described.window_columns)
    window_table.attrs.update(form=described.form, feature_names=tuple(described.feature_names))
    return Features(values, window_table)


@dataclass(frozen=True, eq=False)
class DatasetFeatures:
    """The features of a dataset on disk, with a row for each window, in the order of the dataset's clips."""

    data: LoadedDataset
    rows: Rows
    form: Form
    keeps_steps_apart: bool
    """Whether each step of a sequence, or vector of a set, is given by itself, and not joined into its window's row."""
    feature_names: list[str]
    window_columns: dict[str, list[Any]]
    """For each window: its clip, the clip's metadata, and its first and last frame."""


@contextmanager
def open_dataset_features(
    experiment: Experiment,
    *,
    dataset: Any,
    data: str | Path | None,
    where: str | Sequence[str] | None,
    sequences: bool,
    plugin: Any,
    jobs: int | None,
    scheduler: Any,
    cache: bool,
) -> Iterator[DatasetFeatures]:
    """Load a dataset and describe it. The features can be read until the block ends. The arguments are `features`'s."""
    registry = load_registry(plugin)
    with open_executor(jobs, scheduler, cached=cache) as executor:
        dataset = default_dataset(data) if dataset is None else dataset
        loaded = load_dataset(dataset, data, as_list(where), registry, require_labels=False)
        recipe = choose_single_recipe(experiment, loaded, registry)
        extractor = Extractor(recipe, loaded, range(len(loaded.clips)), executor.workers, cached=cache)
        require_disk_space(executor.folder, extractor.estimated_bytes(extractor.describe_sample()))
        extracted = extractor.extract(executor.folder)
        table = extracted.table.with_sequence_length(common_sequence_length([extracted.table]))
        rows = table.rows[np.argsort(table.owners, kind="stable")]

        blank_names = [clip.name for position, clip in enumerate(loaded.clips) if not extracted.clips[position].steps]
        if blank_names:
            terminal.print_note(f"These are blank, and have no features: {abbreviated_list(blank_names)}.")
        for note in extracted.notes:
            terminal.print_note(note)

        windows = [
            (clip, *frames) for position, clip in enumerate(loaded.clips) for frames in extracted.clips[position].frames
        ]
        window_columns: dict[str, list[Any]] = {
            "clip": [clip.name for clip, _, _ in windows],
            **{key: [getattr(clip, key) for clip, _, _ in windows] for key in (*METADATA_KEYS, "recording")},
            "first": [first for _, first, _ in windows],
            "last": [last for _, _, last in windows],
        }
        keeps_steps_apart = sequences or table.form == "set"
        feature_names = name_features(recipe.descriptor, rows.width, 1 if keeps_steps_apart else rows.length)
        yield DatasetFeatures(loaded, rows, table.form, keeps_steps_apart, feature_names, window_columns)


def default_dataset(data: str | Path | None) -> str:
    """Return the SPEC of the dataset for a user who names none."""
    if data is None:
        return "mannequin"
    from benchbox.datasets.folder import guess_task

    return f"folder:task={guess_task(Path(data))}"


# Writing a file.


def check_feature_file(path: Path, *, force: bool) -> None:
    """Raise `InputError` if features cannot be written to this path."""
    if path.suffix.lower() not in (".csv", ".npz", ".mat"):
        raise InputError(f"cannot write features to {path}: the file name must end in .csv, .npz or .mat")
    files.check_output_file(path, force=force)


def write_feature_file(described: DatasetFeatures, path: Path, *, force: bool) -> int:
    """Write features and their metadata in the format that the path's suffix names. Return the number of rows."""
    rows = described.rows.stacked() if described.keeps_steps_apart else described.rows
    metadata = informative_columns(described)
    with files.output_file(path, force=force) as temporary_path:
        if path.suffix.lower() == ".csv":
            write_csv(temporary_path, metadata, described.feature_names, rows)
        else:
            write_arrays(temporary_path, metadata, described.feature_names, rows)
    return len(rows)


def informative_columns(described: DatasetFeatures) -> dict[str, Array]:
    """Return the metadata of each row of a file, with `clip` first. Columns that say nothing new are left out."""
    columns = {name: np.array(values) for name, values in described.window_columns.items()}
    for key in METADATA_KEYS:
        is_empty, repeats_name = not any(columns[key]), np.array_equal(columns[key], columns["clip"])
        if is_empty or (repeats_name and key != "label"):
            del columns[key]
    clip_names, first_rows, clip_of_row = np.unique(columns["clip"], return_index=True, return_inverse=True)
    if len(np.unique(columns["recording"])) == len(clip_names):
        del columns["recording"]
    if len(clip_names) < len(clip_of_row):
        columns["window"] = np.arange(len(clip_of_row)) - first_rows[clip_of_row]
    if TASKS[described.data.info.task].still:
        del columns["first"], columns["last"]
    steps = described.rows.steps
    if described.keeps_steps_apart and steps.max() > 1:
        columns = {name: np.repeat(values, steps) for name, values in columns.items()}
        columns["step"] = np.arange(steps.sum()) - np.repeat(np.cumsum(steps) - steps, steps)
    return columns


def write_csv(path: Path, metadata: dict[str, Array], feature_names: Sequence[str], rows: Rows) -> None:
    """Write a table with a header, reading the features one block at a time."""
    number_format = ",%.9g" * len(feature_names) + "\n"  # Nine digits give a float32 back exactly.
    feature_rows = (row for block in rows.blocks() for row in block)
    metadata_rows = zip(*(values.tolist() for values in metadata.values()), strict=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(join_csv_cells([*metadata, *feature_names]) + "\n")
        for cells, row in terminal.progress(zip(metadata_rows, feature_rows, strict=True), len(rows), "writing"):
            file.write(join_csv_cells(cells) + number_format % tuple(row.tolist()))


def join_csv_cells(cells: Sequence[Any]) -> str:
    """Return cells as one line of CSV, without a line ending."""
    line = io.StringIO()
    csv.writer(line).writerow(escape_formula(str(cell)) for cell in cells)
    return line.getvalue().removesuffix("\r\n")


def write_arrays(path: Path, metadata: dict[str, Array], feature_names: Sequence[str], rows: Rows) -> None:
    """Write a .npz or .mat file with the matrix `features`, the `feature_names`, and a vector for each column."""
    is_matlab_file = path.suffix.lower() == ".mat"
    if is_matlab_file and 4 * rows.shape[0] * rows.shape[1] >= MAX_MAT_BYTES:
        raise InputError("the features take 2 GiB or more, which is too large for a .mat file; write .npz or .csv")
    variables: dict[str, Any] = {
        **metadata,
        "features": np.asarray(require_fits_in_memory(rows)),
        "feature_names": np.array(feature_names),
    }
    with path.open("wb") as file:
        if is_matlab_file:
            from scipy.io import savemat

            # Text becomes cell arrays, since MATLAB would pad a matrix of characters with spaces.
            cells = {name: values.astype(object) for name, values in variables.items() if values.dtype.kind == "U"}
            savemat(file, variables | cells, oned_as="column")
        else:
            np.savez(file, **variables)
