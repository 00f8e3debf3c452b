"""Carrying out experiments, and saving their results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchbox.core import files
from benchbox.core.components import Loader
from benchbox.core.errors import InputError, PluginError
from benchbox.datasets.loading import LoadedDataset, load_dataset
from benchbox.experiments.batch import Batch
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.planning import Run, plan_runs
from benchbox.registry.choosing import resolve_choices
from benchbox.registry.discovery import Registry, load_registry
from benchbox.results import result_file
from benchbox.results.collection import Results
from benchbox.results.schema import Result
from benchbox.runtime.executor import Executor, open_executor


def run_all(
    experiments: Sequence[Experiment], registry: Registry, bench: Executor
) -> Iterator[Result | PluginError | InputError]:
    """Each run's result or failure, as it comes. Every experiment is checked before the first one runs."""
    loaded: dict[Any, LoadedDataset] = {}
    runs: dict[LoadedDataset, list[Run]] = defaultdict(list)
    for experiment in experiments:
        for loader in resolve_choices(Loader, experiment.dataset, registry):
            source = loader, experiment.data, tuple(experiment.where)
            if source not in loaded:
                loaded[source] = load_dataset(*source, registry)
            runs[loaded[source]] += plan_runs(experiment, loaded[source], registry)
    batches = [Batch(data, planned, bench) for data, planned in runs.items()]
    for batch in batches:
        batch.check()
    for batch in batches:
        yield from batch


class RunsFailedError(PluginError):
    """Some runs failed. `results` holds the others, which were saved."""

    def __init__(self, failures: Sequence[Exception], results: Results) -> None:
        super().__init__("\n\n".join(dict.fromkeys(map(str, failures))))
        self.failures, self.results = failures, results
        self.masks = getattr(failures[0], "masks", None)


def run_experiments(
    experiments: Sequence[Experiment],
    *,
    plugin: Iterable[str | Path] = (),
    jobs: int | None = None,
    scheduler: Any = None,
    cache: bool = True,
    out: str | Path | None = None,
    pack: bool = False,
) -> Results:
    """Run them all, saving each result as it comes; then raise `RunsFailedError` if any run failed."""
    if out is not None:
        files.check_writable(Path(out))
    registry = load_registry(list(plugin))
    results, failures = Results(), []
    with open_executor(jobs, scheduler, cached=cache) as place:
        for outcome in run_all(experiments, registry, place):
            if isinstance(outcome, Exception):
                failures.append(outcome)
            else:
                results.append(outcome)
                if out is not None:
                    result_file.save(outcome, Path(out), pack=pack)
    if failures and not results and all(isinstance(failure, InputError) for failure in failures):
        raise failures[0]
    if failures:
        raise RunsFailedError(failures, results)
    return results
