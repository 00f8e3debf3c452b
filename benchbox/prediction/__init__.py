"""`benchbox.fit` and `benchbox.predict`: learn from a dataset, then label clips over time."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from benchbox.core import files, terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.arrays import Masks
from benchbox.core.errors import InputError
from benchbox.core.grouping import as_list
from benchbox.datasets.loading import load_dataset
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.grids import candidate_methods
from benchbox.experiments.outcome import SYNTHETIC_NOTE
from benchbox.prediction import model_file
from benchbox.prediction.labelling import Labeller
from benchbox.prediction.model import Model, learn
from benchbox.prediction.timeline import Segment
from benchbox.registry.discovery import load_registry
from benchbox.runtime.executor import open_executor

DESCRIPTOR = "oriented-energy"


@validate_arguments
def fit(
    descriptor: Any = DESCRIPTOR,
    *,
    dataset: Any = "mannequin",
    data: str | Path | None = None,
    where: str | Sequence[str] | None = None,
    filter: Any = None,
    windows: Any = None,
    transform: Any = None,
    classifier: Any = None,
    tune: bool = False,
    seed: int = 0,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    out: str | Path | None = None,
) -> Model:
    """Learn from all of a dataset. The arguments are those of `benchbox.run`, and `out` is the model's file."""
    if out is not None:
        files.check_writable(Path(out).parent)
        files.check_replaceable(Path(out), "model")
    registry = load_registry(plugin)
    method = {"filter": filter, "windows": windows, "transform": transform, "classifier": classifier}
    experiment = Experiment.of(descriptor=descriptor, **method, tune=tune, seed=seed)
    with open_executor(jobs, cached=cache) as place:
        loaded = load_dataset(dataset, data, as_list(where), registry)
        grid, *others = candidate_methods(experiment, loaded, registry)
        if others:
            raise InputError("a model is one method: give one value for each parameter, or a grid with --tune")
        model = learn(grid, loaded, place)
    if out is not None:
        model_file.save(model, Path(out), registry)
    return model


def load_or_fit_model(model: Any, plugin: Any, jobs: int | None, learning: dict[str, Any]) -> Model:
    """The given model, or that of a file; else one that learns now, with these arguments of `fit`."""
    stated = {name: value for name, value in learning.items() if value is not None}
    if model is None:
        model = fit(**stated, plugin=plugin, jobs=jobs)
    elif stated:
        raise InputError(f"the model has settled its {next(iter(stated))}; leave that out, or leave out the model")
    elif isinstance(model, str | PathLike):
        model = model_file.read(Path(model), load_registry(plugin))
    if not isinstance(model, Model):
        raise InputError(f"model={model!r:.60}: expected a path, or what benchbox.fit returns")
    if model.dataset.synthetic:
        terminal.print_note(SYNTHETIC_NOTE)
    return model


def predict(
    clip: str | Path | Iterable[Masks],
    descriptor: Any = None,
    *,
    model: Model | str | Path | None = None,
    reject: float = 0,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    **learning: Any,
) -> list[Segment]:
    """Label every frame of a video, a folder of masks, a stack or an iterable of `(H, W)` masks.

    A model of shapes gives each image a segment of its own, a folder's in natural order.
    Without a `model`, it first learns one, from `descriptor` and any other arguments of `benchbox.fit`.
    """
    from benchbox.prediction import reading

    if not isinstance(clip, Iterable | PathLike):
        raise InputError(f"clip={clip!r:.60}: expected a path, or masks")
    if isinstance(clip, str | PathLike):
        reading.check_readable(Path(clip))
    model = load_or_fit_model(model, plugin, jobs, {"descriptor": descriptor, **learning})
    masks = reading.masks(Path(clip), still=model.still) if isinstance(clip, str | PathLike) else clip
    with open_executor(jobs) as place:
        return Labeller(model, place, reject)(masks)
