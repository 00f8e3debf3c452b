"""`benchbox.run` and `benchbox.features`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from benchbox.core import files, terminal
from benchbox.core.arrays import Array
from benchbox.core.clips import KEYS
from benchbox.core.errors import InputError, PluginError
from benchbox.core.grouping import listed
from benchbox.datasets.loading import load
from benchbox.evaluation.fitting import whole
from benchbox.experiments.planning import Experiment, only_method
from benchbox.experiments.running import bench, carry_out
from benchbox.extraction.extractor import Extractor, check_room
from benchbox.extraction.feature_table import joined_steps
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import spelled
from benchbox.results import result_file
from benchbox.results.schema import Result

if TYPE_CHECKING:
    import pandas as pd


class Results(list[Result]):
    """One result per run."""

    def to_frame(self) -> "pd.DataFrame":
        """A row per run: what it was, and its scores."""
        import pandas as pd

        return pd.DataFrame(map(row, self))

    def __repr__(self) -> str:
        columns = ["dataset", "descriptor", "classifier", "protocol", "clip_accuracy", "window_accuracy"]
        return self.to_frame()[columns].to_string() if self else "no results"


def row(result: Result) -> dict[str, Any]:
    steps = {name: getattr(result, name) for name in ("descriptor", "classifier", "windows", "protocol")}
    scores = {"clip": result.scores.clip, "window": result.scores.window}
    return {
        "dataset": result.dataset.name,
        "synthetic": result.dataset.synthetic,
        **{name: step.name for name, step in steps.items()},
        "filters": " ".join(map(spelled, result.filters)),
        "transforms": " ".join(map(spelled, result.transforms)),
        "perturb": spelled(result.perturb) if result.perturb else "",
        **{
            f"{level}_{name}": getattr(score, name)
            for level, score in scores.items()
            for name in score.__struct_fields__
        },
        "feature_size": result.features.size,
        "seconds_per_frame": result.timings.per_frame,
        "seed": result.seed,
        **{f"{name}.{key}": value for name, step in steps.items() for key, value in step.params.items()},
    }


class RunsFailedError(PluginError):
    """Some runs failed. `results` holds the others, which were saved."""

    def __init__(self, failures: Sequence[Exception], results: Results) -> None:
        super().__init__("\n\n".join(dict.fromkeys(map(str, failures))))
        self.failures, self.results = failures, results


def registry_of(plugin: Any) -> Registry:
    registry = Registry(listed(plugin))
    for source, error in registry.broken.items():
        terminal.note(f"plugin {source} is broken: {error}")
    return registry


def run_experiments(
    experiments: Sequence[Experiment],
    *,
    plugin: Iterable[str | Path] = (),
    jobs: int | None = None,
    scheduler: Any = None,
    cache: bool = True,
    out: str | Path | None = None,
) -> Results:
    """Run them all, saving each result as it comes; then raise `RunsFailedError` if any run failed."""
    if out is not None:
        files.check_writable(Path(out))
    registry = registry_of(list(plugin))
    results, failures = Results(), []
    with bench(jobs, scheduler, cached=cache) as place:
        for outcome in carry_out(experiments, registry, place):
            if isinstance(outcome, Exception):
                failures.append(outcome)
            else:
                results.append(outcome)
                if out is not None:
                    result_file.save(outcome, Path(out))
    if failures and not results and all(isinstance(failure, InputError) for failure in failures):
        raise failures[0]
    if failures:
        raise RunsFailedError(failures, results)
    return results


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
