"""`benchbox.run`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchbox.core.arguments import validate_arguments
from benchbox.core.grouping import as_list
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.running import run_experiments
from benchbox.results.collection import Results

if TYPE_CHECKING:
    pass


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
    """Evaluate descriptors on a dataset. The arguments are the flags of `benchbox run`, with a list for a repeated one.

    A SPEC may also be the thing itself: a component, a plain function, a scikit-learn estimator, a `Dataset`, a dict
    of precomputed features, or for `scheduler` a Dask client. Results are saved only if `out` is given.
    """
    experiments = Experiment.each(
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
