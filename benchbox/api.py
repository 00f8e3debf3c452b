"""`benchbox.run` and `benchbox.features`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.clips import KEYS
from benchbox.core.grouping import listed
from benchbox.datasets.loading import load
from benchbox.evaluation.fitting import whole
from benchbox.experiments.planning import Experiment, only_method
from benchbox.experiments.running import bench, run_experiments
from benchbox.extraction.extractor import Extractor, check_room
from benchbox.extraction.feature_table import joined_steps
from benchbox.registry.discovery import registry_of
from benchbox.results.collection import Results

if TYPE_CHECKING:
    import pandas as pd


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
    tune: bool = False,
    seed: int = 0,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    cache: bool = True,
    out: str | Path | None = None,
) -> Results:
    """Evaluate descriptors on a dataset. The arguments are the flags of `benchbox run`, with a list for a repeated one.

    A SPEC may also be the thing itself: a component, a plain function, a scikit-learn estimator, a `Dataset`, or for
    `scheduler` a Dask client. Results are saved only if `out` is given.
    """
    experiment = Experiment(
        descriptor=listed(descriptor),
        classifier=listed(classifier),
        transform=listed(transform),
        dataset=dataset,
        data=data,
        where=listed(where),
        windows=listed(windows),
        protocol=listed(protocol),
        filter=listed(filter),
        perturb=listed(perturb),
        tune=tune,
        seed=seed,
    )
    return run_experiments([experiment], plugin=listed(plugin), jobs=jobs, scheduler=scheduler, cache=cache, out=out)


class Features(NamedTuple):
    features: Array | list[Array]
    windows: "pd.DataFrame"


def features(
    descriptor: Any,
    *,
    dataset: Any = "mannequin",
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
) -> Features:
    """One descriptor's features before any transform, and a table that says which window each belongs to.

    They are a float32 matrix with a row per window or, with `sequences`, a list of `(T, D)` arrays.
    """
    import pandas as pd

    registry = registry_of(plugin)
    experiment = Experiment(descriptor=listed(descriptor), windows=listed(windows), filter=listed(filter), seed=seed)
    with bench(jobs, scheduler, cached=cache) as place:
        loaded = load(dataset, data, listed(where), registry)
        recipe = only_method(experiment, loaded, registry).recipe
        extractor = Extractor(recipe, loaded, range(len(loaded.clips)), place.workers, cached=cache)
        check_room(place.folder, extractor.bytes_needed())
        found = extractor.extract(place.folder)
        table = found.table.joined(joined_steps([found.table]))
        rows = whole(table.rows[np.argsort(table.owners, kind="stable")])
        values = rows.sequences() if sequences else np.asarray(rows)
    records = [
        {"clip": clip.name, **{key: getattr(clip, key) for key in (*KEYS, "recording")}, "first": first, "last": last}
        for position, clip in enumerate(loaded.clips)
        for first, last in found.clips[position].frames
    ]
    return Features(values, pd.DataFrame(records))
