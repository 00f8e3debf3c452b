"""`benchbox.distances`: the matrix of distances behind a result of retrieval."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchbox.core.arguments import validate_arguments
from benchbox.core.arrays import Array
from benchbox.core.errors import InputError
from benchbox.datasets.loading import LoadedDataset, load_dataset
from benchbox.evaluation.retrieval import check_distance_matrix_fits
from benchbox.experiments import reproduction
from benchbox.experiments.consistency import read_validated_result
from benchbox.experiments.running import describe_single_run, evaluate_run
from benchbox.registry.discovery import Registry, load_registry
from benchbox.results.retrieval import MAX_HIT_RANKS
from benchbox.results.schema import Prediction, Result
from benchbox.runtime.executor import open_executor


class Distances(NamedTuple):
    """The distances among the images of a dataset, and the name of each row and column."""

    matrix: Array
    clips: list[str]


@validate_arguments
def distances(
    result: Result | str | Path, *, dataset: Any = None, data: str | Path | None = None, plugin: Any = None
) -> Distances:
    """Compute again the distances by which a result of retrieval ranked its images.

    Parameters
    ----------
    result : Result or path
        A result of the protocol `retrieval`, or its file.
    dataset : Dataset, optional
        The dataset, if the result was run on one that was made in Python.
    data : path, optional
        Where the dataset's files are, if they are not in the usual place.
    plugin : path or list of paths, optional
        The plugin files that the result was run with.

    Returns
    -------
    matrix : ndarray of shape (images, images)
        Row i holds the distances from query i, after any fusion and reranking. It is NaN for what the query did not
        rank: its own subject and recording, and blank images.
    clips : list of str
        The name of the image in each row and column.

    Examples
    --------
    >>> import benchbox
    >>> [result] = benchbox.run("fourier", dataset="kimia-99")  # doctest: +SKIP
    >>> matrix, names = benchbox.distances(result)  # doctest: +SKIP
    """
    registry = load_registry(plugin)
    result = read_result(result, registry)
    if not result.splits.retrieval:
        raise InputError("only a result of retrieval has one matrix of distances; run with --protocol retrieval")
    check_distance_matrix_fits(len(result.clips))
    loaded = load_data_of_result(result, dataset, data, registry)
    with open_executor() as executor:
        run, features = describe_single_run(reproduction.experiment_from_result(result), loaded, registry, executor)
        evaluations = evaluate_run(run, features, executor.workers, keep_distances=True).by_split

    predictions = [prediction for evaluation in evaluations for prediction in evaluation.predictions]
    if list(map(top_of_ranking, predictions)) != list(map(top_of_ranking, result.predictions)):
        raise InputError("the result's method now ranks the images differently; its features or code have changed")
    matrix = np.full((len(result.clips), len(result.clips)), np.nan)
    for split, evaluation in zip(run.splits, evaluations, strict=True):
        matrix[list(split.probe)] = evaluation.distances
    return Distances(matrix, [clip.name for clip in result.clips])


def top_of_ranking(prediction: Prediction) -> tuple[str | None, list[int]]:
    """Return a query's predicted label and its hits among the first ranks, which every result stores in full."""
    return prediction.predicted, [rank for rank in prediction.relevant if rank <= MAX_HIT_RANKS]


def read_result(result_or_path: Any, registry: Registry) -> Result:
    if isinstance(result_or_path, Result):
        return result_or_path
    if not isinstance(result_or_path, str | Path):
        raise InputError("expected a result, or its file")
    return read_validated_result(Path(result_or_path), registry)


def load_data_of_result(result: Result, dataset: Any, data: str | Path | None, registry: Registry) -> LoadedDataset:
    """Load the data that a result was run on, whose clips are then in the result's order."""
    dataset = dataset or reproduction.experiment_from_result(result).dataset
    loaded = load_dataset(dataset, data, result.dataset.where, registry)
    if loaded.info.fingerprint != result.dataset.fingerprint:
        raise InputError(
            f"the data at hand ({loaded.info.fingerprint}) is not the result's ({result.dataset.fingerprint})"
        )
    return loaded
