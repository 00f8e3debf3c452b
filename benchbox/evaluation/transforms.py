"""Fitting a pipeline's transforms, and applying them to features."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from benchbox.core.arrays import Array, Form
from benchbox.core.components import Descriptor
from benchbox.core.errors import PluginError, blame_plugin
from benchbox.evaluation.estimators import TrainingTargets, fit_new_estimator, make_estimator, read_features
from benchbox.evaluation.pipelines import Pipeline, takes_sequences_or_sets
from benchbox.extraction.clip_features import StoredMasks
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import Rows, write_rows
from benchbox.registry.spec import Choice
from benchbox.runtime.parallel import INLINE, Workers

TransformInputKind: TypeAlias = Literal["windows", "steps", "lists", "masks", "nothing"]
"""What one input of a transform is: a window as a vector, a time step, a whole sequence or set, or a window's masks.

A transform that takes "nothing" is skipped. Saved models store these words.
"""
MASK_WINDOWS_PER_BLOCK = 256


def transform_input_kind(pipeline: Pipeline, position: int, form: Form) -> TransformInputKind:
    """Decide what the step at a position of `fitted_steps` takes, given the form of the features before it."""
    choice = pipeline.fitted_steps[position]
    if isinstance(choice.component, Descriptor):
        return "masks"
    if takes_sequences_or_sets(choice):
        if form == "vector" and choice.declares("within_windows"):
            return "nothing"
        return "lists"
    if form != "vector" and pipeline.keeps_time_steps_after(position):
        return "steps"
    return "windows"


def table_with_row_per_input(table: FeatureTable, input_kind: TransformInputKind) -> FeatureTable:
    """View the features so that each row is one input of a transform."""
    if input_kind == "steps":
        return FeatureTable(table.rows.stacked(), np.repeat(table.owners, table.rows.steps), "vector")
    if input_kind == "lists":
        return table.as_lists()
    return table


def read_transform_input(rows: Rows, input_kind: TransformInputKind) -> Any:
    if input_kind == "masks":
        return StoredMasks(rows)
    return read_features(rows, as_list=input_kind == "lists")


@dataclass(frozen=True)
class FittedTransform:
    """A fitted transform or trained descriptor. Calling it writes a table's transformed features into a folder."""

    choice: Choice[Any]
    estimator: Any
    takes: TransformInputKind

    def __call__(self, table: FeatureTable, folder: Path, workers: Workers = INLINE) -> FeatureTable:
        if self.takes == "nothing":
            return table
        inputs = table_with_row_per_input(table, self.takes)
        slices = inputs.rows.slices(MASK_WINDOWS_PER_BLOCK) if self.takes == "masks" else inputs.rows.slices()
        input_blocks = [inputs.rows[block] for block in slices]
        outputs = iter(workers.map(self.transform_block, input_blocks, nogil=self.choice.component.nogil))
        first_output = list(itertools.islice(outputs, 1))
        output_blocks: Iterable[Any] = itertools.chain(first_output, outputs)

        if first_output and isinstance(first_output[0], list):
            rows = write_rows(folder, itertools.chain.from_iterable(output_blocks))
            return FeatureTable(replace(rows, length=inputs.rows.length), inputs.owners, inputs.form)
        rows = write_rows(folder, output_blocks).stacked()
        if self.takes != "steps":
            return FeatureTable(rows, inputs.owners, "vector")
        steps = table.rows.steps  # The transformed time steps are put back together into their windows.
        return replace(table, rows=replace(rows, starts=steps.cumsum() - steps, steps=steps, length=table.rows.length))

    def transform_block(self, rows: Rows) -> Array | list[Array]:
        """Transform some rows and check the output: a matrix, or a list if it maps sequences to sequences."""
        with blame_plugin(str(self.choice)):
            output = self.estimator.transform(read_transform_input(rows, self.takes))
            if hasattr(output, "toarray"):
                output = output.toarray()
            gives_sequences = self.takes == "lists" and isinstance(output, list) and np.ndim(output[0]) == 2
            matrices = [np.asarray(matrix, np.float32) for matrix in (output if gives_sequences else [output])]
            are_valid = all(matrix.ndim == 2 and matrix.size and np.isfinite(matrix).all() for matrix in matrices)
            if len(output) != len(rows) or not are_valid:
                raise PluginError(f"expected {len(rows)} rows of finite numbers, got shape {matrices[0].shape} or NaN")
            if len({matrix.shape[1] for matrix in matrices}) > 1:
                raise PluginError("the sequences that it gives differ in width")
        return matrices if gives_sequences else matrices[0]


def fit_transforms(
    pipeline: Pipeline, table: FeatureTable, targets: TrainingTargets, folder: Path, workers: Workers = INLINE
) -> list[FittedTransform]:
    """Fit each step of the pipeline's `fitted_steps` on the output of the step before it."""
    transforms: list[FittedTransform] = []
    for position, choice in enumerate(pipeline.fitted_steps):
        if transforms:
            table = transforms[-1](table, folder, workers)
        input_kind = transform_input_kind(pipeline, position, table.form)
        if input_kind == "nothing":
            transforms.append(FittedTransform(choice, make_estimator(choice, 0), input_kind))
            continue
        inputs = table_with_row_per_input(table, input_kind)
        reads_from_disk = getattr(choice.component, "blocks", False)
        with blame_plugin(str(choice)):
            features = inputs.rows if reads_from_disk else read_transform_input(inputs.rows, input_kind)
        estimator = fit_new_estimator(choice, features, targets[inputs.owners], pipeline.recipe.seed, workers)
        transforms.append(FittedTransform(choice, estimator, input_kind))
    return transforms


def apply_transforms(
    transforms: Sequence[FittedTransform], table: FeatureTable, folder: Path, workers: Workers = INLINE
) -> FeatureTable:
    """Pass features through fitted transforms in turn. Their outputs are files in `folder`."""
    for transform in transforms:
        table = transform(table, folder, workers)
    return table
