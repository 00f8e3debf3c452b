"""Fitting a pipeline's transforms, and taking features through them."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from benchbox.core.arrays import Array, Form
from benchbox.core.components import Descriptor
from benchbox.core.errors import PluginError, blame_plugin
from benchbox.evaluation.estimators import Targets, fitted, make_estimator, require_fits_in_memory
from benchbox.evaluation.methods import Pipeline, takes_sequences_or_sets
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import Rows, write_rows
from benchbox.extraction.stored_masks import StoredMasks
from benchbox.registry.spec import Choice
from benchbox.runtime.parallel import INLINE, Workers

Takes: TypeAlias = Literal["windows", "steps", "lists", "masks", "nothing"]
"""What a transform's rows are: windows as vectors, their single steps, whole sequences or sets, masks, or none."""
MASKS_AT_ONCE = 256


def what_it_takes(pipeline: Pipeline, position: int, form: Form) -> Takes:
    choice = pipeline.chain[position]
    if isinstance(choice.component, Descriptor):
        return "masks"
    if takes_sequences_or_sets(choice):
        return "nothing" if form == "vector" and choice.declares("within_windows") else "lists"
    return "steps" if form != "vector" and pipeline.keeps_steps(position) else "windows"


def source(table: FeatureTable, takes: Takes) -> FeatureTable:
    if takes == "steps":
        return FeatureTable(table.rows.stacked(), np.repeat(table.owners, table.rows.steps), "vector")
    return table.as_lists() if takes == "lists" else table


def in_memory(rows: Rows, takes: Takes) -> Any:
    if takes == "masks":
        return StoredMasks(rows)
    return require_fits_in_memory(rows).sequences() if takes == "lists" else np.asarray(require_fits_in_memory(rows))


@dataclass(frozen=True)
class FittedTransform:
    choice: Choice[Any]
    estimator: Any
    takes: Takes

    def __call__(self, table: FeatureTable, folder: Path, workers: Workers = INLINE) -> FeatureTable:
        if self.takes == "nothing":
            return table
        given = source(table, self.takes)
        parts = given.rows.slices(MASKS_AT_ONCE) if self.takes == "masks" else given.rows.slices()
        blocks = workers.map(self.block, [given.rows[part] for part in parts], nogil=self.choice.component.nogil)
        first = list(itertools.islice(blocks, 1))
        mapped: Iterable[Any] = itertools.chain(first, blocks)
        if first and isinstance(first[0], list):
            rows = write_rows(folder, itertools.chain.from_iterable(mapped))
            return FeatureTable(replace(rows, length=given.rows.length), given.owners, given.form)
        rows = write_rows(folder, mapped).stacked()
        if self.takes != "steps":
            return FeatureTable(rows, given.owners, "vector")
        steps = table.rows.steps
        return replace(table, rows=replace(rows, starts=steps.cumsum() - steps, steps=steps, length=table.rows.length))

    def block(self, rows: Rows) -> Array | list[Array]:
        """A matrix; or for a transform from sequences to sequences, a list."""
        with blame_plugin(str(self.choice)):
            output = self.estimator.transform(in_memory(rows, self.takes))
            if hasattr(output, "toarray"):
                output = output.toarray()
            gives_lists = self.takes == "lists" and isinstance(output, list) and np.ndim(output[0]) == 2
            arrays = [np.asarray(part, np.float32) for part in (output if gives_lists else [output])]
            if len(output) != len(rows) or not all(a.ndim == 2 and a.size and np.isfinite(a).all() for a in arrays):
                raise PluginError(f"expected {len(rows)} rows of finite numbers, got shape {arrays[0].shape} or NaN")
            if len({part.shape[1] for part in arrays}) > 1:
                raise PluginError("the sequences that it gives differ in width")
        return arrays if gives_lists else arrays[0]


def fit_transforms(
    pipeline: Pipeline, table: FeatureTable, targets: Targets, folder: Path, workers: Workers = INLINE
) -> list[FittedTransform]:
    chain: list[FittedTransform] = []
    for position, choice in enumerate(pipeline.chain):
        if chain:
            table = chain[-1](table, folder, workers)
        takes = what_it_takes(pipeline, position, table.form)
        if takes == "nothing":
            chain.append(FittedTransform(choice, make_estimator(choice, 0), takes))
            continue
        given = source(table, takes)
        with blame_plugin(str(choice)):
            features = given.rows if getattr(choice.component, "blocks", False) else in_memory(given.rows, takes)
        estimator = fitted(choice, features, targets[given.owners], pipeline.recipe.seed, workers)
        chain.append(FittedTransform(choice, estimator, takes))
    return chain


def apply_transforms(
    chain: Sequence[FittedTransform], table: FeatureTable, folder: Path, workers: Workers = INLINE
) -> FeatureTable:
    for transform in chain:
        table = transform(table, folder, workers)
    return table
