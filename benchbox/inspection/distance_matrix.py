"""Going back from a result to its data, and to its distances."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchbox.core.arguments import validate_arguments
from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets.loading import LoadedDataset, load_dataset
from benchbox.experiments import reproduction
from benchbox.experiments.batch import Batch
from benchbox.experiments.consistency import read_validated_result
from benchbox.experiments.outcome import build_result
from benchbox.experiments.planning import plan_runs
from benchbox.registry.discovery import Registry, load_registry
from benchbox.results.schema import Result
from benchbox.runtime.executor import open_executor


def load_result_with_data(
    result: Any, dataset: Any, data: str | Path | None, registry: Registry
) -> tuple[Result, LoadedDataset]:
    """A result or its file, and the data that it was run on, with the clips in the same order."""
    if not isinstance(result, Result | str | Path):
        raise InputError("expected a result, or its file")
    found = result if isinstance(result, Result) else read_validated_result(Path(result), registry)
    loaded = load_dataset(
        dataset or reproduction.experiment_from_result(found).dataset, data, found.dataset.where, registry
    )
    if loaded.info.fingerprint != found.dataset.fingerprint:
        raise InputError(
            f"the data at hand ({loaded.info.fingerprint}) is not the result's ({found.dataset.fingerprint})"
        )
    return found, loaded


class Distances(NamedTuple):
    matrix: Array
    """From each query, in rows, to each clip. It is NaN within a recording, and for a blank clip."""
    clips: list[str]


@validate_arguments
def distances(
    result: Result | str | Path, *, dataset: Any = None, data: str | Path | None = None, plugin: Any = None
) -> Distances:
    """Compute again the distances that a result of retrieval ranked by."""
    registry = load_registry(plugin)
    found, loaded = load_result_with_data(result, dataset, data, registry)
    if not found.splits.retrieval:
        raise InputError("only a result of retrieval has one matrix of distances; run with --protocol retrieval")
    [run] = plan_runs(reproduction.experiment_from_result(found), loaded, registry)
    matrix = np.full((len(found.clips),) * 2, np.nan)
    with open_executor() as place:
        outcome = Batch(loaded, [run], place).perform(run)
        if build_result(loaded, run, outcome).predictions != found.predictions:
            raise InputError("the result's method now ranks the shapes differently; its features or code have changed")
        for verdicts in outcome.verdicts:
            assert verdicts.neighbours is not None and verdicts.distances is not None
            rows, places = np.nonzero(verdicts.neighbours >= 0)
            matrix[verdicts.owners[rows], verdicts.neighbours[rows, places]] = verdicts.distances[rows, places]
    return Distances(matrix, [clip.name for clip in found.clips])
