"""`benchbox.run`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchbox.core.arguments import validate_arguments
from benchbox.core.grouping import as_list
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.running import run_experiments
from benchbox.results.collection import Results


@validate_arguments
def run(
    descriptor: Any,
    *,
    dataset: Any = "mannequin",
    data: str | Path | None = None,
    where: str | Sequence[str] | None = None,
    filter: Any = None,
    windows: Any = None,
    transform: Any = None,
    classifier: Any = None,
    protocol: Any = None,
    perturb: Any = None,
    rerank: Any = None,
    track: str | Sequence[str] = "own",
    tune: bool = False,
    seed: int | Sequence[int] = 0,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    cache: bool = True,
    out: str | Path | None = None,
) -> Results:
    """Evaluate descriptors on a dataset, as the command ``benchbox run`` does.

    A component is chosen by a SPEC, such as ``"zernike:degree=8"``. Commas in a SPEC make a grid, as in
    ``"nn:k=1,3"``, and each combination of values is one run. A component may also be given as an object.

    Parameters
    ----------
    descriptor : str, callable, Descriptor, dict or a list of them
        The descriptors to compare. A function takes one ``mask`` or a window of ``masks``. A dict maps the names of
        clips to precomputed features. ``"A+B"`` fuses two descriptors, and ``"all"`` selects every installed
        descriptor that can do the dataset's task.
    dataset : str, Dataset or Loader, default "mannequin"
        The dataset, such as ``"weizmann"``, or ``"folder"`` for your own files. The default is synthetic.
    data : str or Path, optional
        Where the dataset's files are. By default, the folder of its name in ``$BENCHBOX_DATA`` or ``./datasets``.
    where : str or list of str, optional
        Conditions that select clips, such as ``"view=090"`` or ``"label!=skip"``. All of them must hold.
    filter : str, callable, Filter or a list of them, optional
        A chain of filters for the masks of every clip. It replaces the descriptor's own; ``"none"`` is the empty chain.
    windows : str, Windows or a list of them, optional
        How clips are cut into windows: ``"sliding"``, ``"cycle"`` or ``"clip"``. The default depends on the task.
    transform : str, estimator, Transform or a list of them, optional
        A chain of transforms for the features, fitted inside each split. It replaces the descriptor's own.
    classifier : str, estimator, Classifier or a list of them, optional
        The classifiers to compare. By default, the descriptor's own, or else the nearest neighbour.
    protocol : str, callable, Protocol or a list of them, optional
        How the clips are split into training and test clips. By default, the dataset's usual protocol.
    perturb : str, callable, Filter or a list of them, optional
        Damage to the masks of the test clips only, such as ``"noise:level=1,3"``. Each value is one run.
    rerank : str, callable, Reranker or a list of them, optional
        In retrieval, a way to rank again with the help of the other queries, such as ``"diffusion"``.
    track : str or list of str, default "own"
        ``"own"`` runs each descriptor with its own defaults. ``"plain"`` and ``"learned"`` give every descriptor the
        same filters, windows, transforms and classifier.
    tune : bool, default False
        Choose among a grid's values inside each split, from its training clips alone, and give one result per grid.
    seed : int or list of int, default 0
        The seed for perturbations and for estimators whose ``random_state`` is not set. Each seed is one run.
    plugin : str, Path or a list of them, optional
        Python files that register your own components.
    jobs : int, optional
        How many cores to use. By default, all of them.
    scheduler : str or dask.distributed.Client, optional
        A Dask cluster to do the work on.
    cache : bool, default True
        Whether features may be read from the cache and kept in it.
    out : str or Path, optional
        A folder in which each result is saved as it finishes. By default, nothing is saved.

    Returns
    -------
    Results
        A list with one `Result` for each run. ``results.to_frame()`` gives it as a pandas table.

    Raises
    ------
    InputError
        If an argument or the data cannot be used. The message says what to change.
    RunsFailedError
        If some runs failed. Its ``results`` holds the others.

    Examples
    --------
    >>> results = benchbox.run(["hu", "zernike:degree=8,12"], dataset="mannequin:people=3")
    >>> [result.descriptor.name for result in results]
    ['hu', 'zernike', 'zernike']
    """
    experiments = Experiment.for_each_seed_and_track(
        descriptor=descriptor,
        classifier=classifier,
        transform=transform,
        dataset=dataset,
        data=data,
        where=where,
        windows=windows,
        protocol=protocol,
        filter=filter,
        perturb=perturb,
        rerank=rerank,
        track=track,
        tune=tune,
        seed=seed,
    )
    return run_experiments(experiments, plugin=as_list(plugin), jobs=jobs, scheduler=scheduler, cache=cache, out=out)
