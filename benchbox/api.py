"""`benchbox.run` and `benchbox.features`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from benchbox.core.arguments import checked
from benchbox.core.arrays import Array
from benchbox.core.clips import KEYS
from benchbox.core.errors import InputError
from benchbox.core.grouping import grouped, listed
from benchbox.datasets.loading import load
from benchbox.evaluation.estimators import whole
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.grids import only_recipe
from benchbox.experiments.running import run_experiments
from benchbox.extraction.extractor import Extractor, check_room
from benchbox.extraction.feature_table import joined_steps
from benchbox.extraction.precomputed import Precomputed
from benchbox.registry.discovery import registry_of
from benchbox.results.collection import Results
from benchbox.runtime.bench import bench

if TYPE_CHECKING:
    import pandas as pd


@checked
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
    return run_experiments(experiments, plugin=listed(plugin), jobs=jobs, scheduler=scheduler, cache=cache, out=out)


class Features(NamedTuple):
    features: Array | list[Array]
    windows: "pd.DataFrame"

    def by_clip(self) -> Precomputed:
        """As `run` takes them: each clip's one window or, if any clip has more, a row for each window."""
        rows = grouped(range(len(self.windows)), list(self.windows["clip"]).__getitem__)
        sets = self.windows.attrs.get("form") == "set"
        if len(rows) == len(self.windows):
            return Precomputed({name: self.features[row] for name, [row] in rows.items()}, "set" if sets else "steps")
        if sets:
            raise InputError('by_clip() holds one set for each clip, and these have several; use windows="clip"')
        if len({window.shape for window in self.features}) > 1:
            raise InputError('by_clip() cannot join windows of several lengths; use windows="clip" or sequences=False')
        clips = {name: np.array([self.features[row].ravel() for row in own]) for name, own in rows.items()}
        return Precomputed(clips, "windows")


@checked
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

    They are a float32 matrix with a row per window or, with `sequences`, a list of `(T, D)` arrays. Sets are
    always such a list.
    """
    import pandas as pd

    registry = registry_of(plugin)
    experiment = Experiment.of(descriptor=descriptor, windows=windows, filter=filter, seed=seed)
    with bench(jobs, scheduler, cached=cache) as place:
        loaded = load(dataset, data, listed(where), registry)
        recipe = only_recipe(experiment, loaded, registry)
        extractor = Extractor(recipe, loaded, range(len(loaded.clips)), place.workers, cached=cache)
        check_room(place.folder, extractor.bytes_needed())
        found = extractor.extract(place.folder)
        table = found.table.joined(joined_steps([found.table]))
        rows = whole(table.rows[np.argsort(table.owners, kind="stable")])
        values = rows.sequences() if sequences or table.form == "set" else np.asarray(rows)
    records = [
        {"clip": clip.name, **{key: getattr(clip, key) for key in (*KEYS, "recording")}, "first": first, "last": last}
        for position, clip in enumerate(loaded.clips)
        for first, last in found.clips[position].frames
    ]
    index = pd.DataFrame(records)
    index.attrs["form"] = table.form
    return Features(values, index)
