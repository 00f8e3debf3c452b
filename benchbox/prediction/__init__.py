"""`benchbox.fit` and `benchbox.predict`: learn from a dataset, then label new clips or shapes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace
from numpy.typing import ArrayLike

from benchbox.core import files, terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.arrays import Masks
from benchbox.core.errors import InputError, unknown_name_error
from benchbox.core.grouping import as_list
from benchbox.datasets import frames
from benchbox.datasets.formats import subtraction
from benchbox.datasets.loading import load_dataset
from benchbox.datasets.read_settings import ReadSettings
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.running import choose_candidate_methods
from benchbox.prediction import inputs, model_file, outputs
from benchbox.prediction.labelling import Labeller
from benchbox.prediction.model import Model, fit_model
from benchbox.prediction.outputs import LabelledSegment
from benchbox.prediction.timeline import Segment
from benchbox.registry.discovery import load_registry
from benchbox.results.notes import SYNTHETIC_NOTE
from benchbox.runtime.executor import open_executor

DEFAULT_DESCRIPTOR = "oriented-energy"


@validate_arguments
def fit(
    descriptor: Any = DEFAULT_DESCRIPTOR,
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
    force: bool = False,
) -> Model:
    """Learn from all of a dataset, to label new clips or shapes with `benchbox.predict`.

    Parameters
    ----------
    descriptor : str, Descriptor or function
        The descriptor, usually as a SPEC such as `"zernike:degree=8"`.
    dataset : str or Dataset
        The dataset to learn from. The default is synthetic.
    data : str or Path, optional
        Where the dataset's files are.
    where : str or list of str, optional
        Conditions that select clips, such as `"subject!=daria"`.
    filter, windows, transform, classifier : str or component, optional
        The other steps of the method, as in `benchbox.run`. Each defaults to the descriptor's own choice.
    tune : bool
        Whether to choose among a grid of parameters, on five folds of the dataset.
    seed : int
        The seed of all that is random.
    plugin : str, Path or list of them, optional
        Python files that define further components.
    jobs : int, optional
        The number of workers. By default all cores are used.
    cache : bool
        Whether features are read from the cache and saved in it.
    out : str or Path, optional
        The file to save the model in.
    force : bool
        Whether `out` may replace a file that benchbox did not write, or that was changed since.

    Returns
    -------
    Model
        The fitted model. It remembers how the dataset's files were turned into masks.

    Examples
    --------
    >>> import benchbox
    >>> model = benchbox.fit("zernike", dataset="mannequin:people=3")
    """
    if out is not None:
        files.check_output_file(Path(out), force=force)
    registry = load_registry(plugin)
    steps = {"filter": filter, "windows": windows, "transform": transform, "classifier": classifier}
    experiment = Experiment.from_arguments(descriptor=descriptor, **steps, tune=tune, seed=seed)
    with open_executor(jobs, cached=cache) as executor:
        loaded = load_dataset(dataset, data, as_list(where), registry)
        methods, *other_grids = choose_candidate_methods(experiment, loaded, registry)
        if other_grids:
            raise InputError("a model is one method: give one value for each parameter, or a grid with --tune")
        model = fit_model(methods, loaded, executor)
    if out is not None:
        model_file.save_model(model, Path(out), registry, force=force)
    return model


def predict(
    clip: str | Path | ArrayLike | Iterable[ArrayLike],
    descriptor: Any = None,
    *,
    model: Model | str | Path | None = None,
    reject: float = 0,
    silhouettes: subtraction.Method | None = None,
    background: str | Path | None = None,
    out: str | Path | None = None,
    force: bool = False,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
    **fit_arguments: Any,
) -> list[Segment]:
    """Label a clip over time, or label shapes.

    Parameters
    ----------
    clip : str, Path, array or iterable of arrays
        A video, an image, a folder of images, a file of frames, or frames in memory. Arrays become masks by the
        same rules as files, so they may hold masks, probabilities or RGB footage.
    descriptor : str, optional
        Without `model`, the descriptor of the model that is fitted first.
    model : Model, str or Path, optional
        What `benchbox.fit` returned, or the file that it saved.
    reject : float
        Answer `"(none of these)"` where the best score is so low that only this share of held-out windows scored
        lower, or where the features are far from all the training data. The default, 0, rejects nothing.
    silhouettes : {"auto", "masks", "median", "mixture"}, optional
        How frames become masks. By default, in the way that the model's training data did.
    background : str or Path, optional
        A video or an image of the empty scene. It is needed for footage of a person who stays in place.
    out : str or Path, optional
        A .csv file for the segments, or an .avi or .mp4 file for the clip with its labels drawn on.
    force : bool
        Whether `out` may replace a file that benchbox did not write, or that was changed since.
    plugin : str, Path or list of them, optional
        Python files that define components which the model uses.
    jobs : int, optional
        The number of workers. By default all cores are used.
    **fit_arguments
        Without `model`, further arguments of `benchbox.fit`, such as `dataset`.

    Returns
    -------
    list of Segment
        Segments that cover every frame, in order. A model of shapes gives each image a segment of its own, and
        takes a folder's images in natural order.

    Examples
    --------
    >>> import benchbox
    >>> model = benchbox.fit("meh", dataset="mannequin:people=3")
    >>> dataset = benchbox.load("mannequin:people=1")
    >>> segments = benchbox.predict(dataset.masks(dataset.clips["clip"][0]), model=model)
    """
    if not isinstance(clip, Iterable | PathLike):
        raise InputError(f"clip={clip!r:.60}: expected a path, or masks")
    model, predictions = predict_clips(
        [Path(clip) if isinstance(clip, str | PathLike) else clip],
        model,
        {"descriptor": descriptor, **fit_arguments},
        reject=reject,
        silhouettes=silhouettes,
        background=Path(background) if background else None,
        out=Path(out) if out else None,
        force=force,
        plugin=plugin,
        jobs=jobs,
    )
    if model.still:  # Without the files' names, an image is known by its position in the folder.
        return [replace(segment, first=number, last=number) for number, (_, segment) in enumerate(predictions)]
    return [segment for _, segment in predictions]


def predict_clips(
    clips: Sequence[Path | Iterable[Any]],
    model: Any,
    fit_arguments: dict[str, Any],
    *,
    reject: float,
    silhouettes: subtraction.Method | None,
    background: Path | None,
    out: Path | None,
    force: bool,
    plugin: Any,
    jobs: int | None,
) -> tuple[Model, list[LabelledSegment]]:
    """The work of the function and of the command: check the paths, get a model, label each clip, and save."""
    if silhouettes not in (None, *get_args(subtraction.Method)):
        raise unknown_name_error("kind of silhouettes", str(silhouettes), get_args(subtraction.Method))
    paths = [clip for clip in clips if isinstance(clip, Path)]
    writes_video = out is not None and outputs.is_video_name(out)
    if writes_video and len(paths) != 1:
        raise InputError("a labelled video shows one clip, so give the path of one clip, or write a .csv file")
    if out:
        other_inputs = [
            Path(path) for path in (background, model, fit_arguments.get("data")) if isinstance(path, str | Path)
        ]
        outputs.check_output(out, paths + other_inputs, force=force)
    for path in paths:
        inputs.require_readable(path)

    model = load_or_fit_model(model, fit_arguments, plugin, jobs)
    if writes_video and model.still:
        raise InputError("this model labels still shapes, so it has no timeline to draw on a video; write a .csv file")
    settings = inputs.settings_for(model, silhouettes, background)
    with open_executor(jobs) as executor:
        labeller = Labeller(model, executor, reject)
        predictions = [prediction for clip in clips for prediction in label_input(labeller, clip, settings)]

    if out and writes_video:
        video = inputs.open_video(paths[0])
        outputs.write_captioned_video(
            frames.iter_colour_frames(paths[0], settings),
            [segment for _, segment in predictions],
            out,
            fps=video.fps if video else None,
            frame_times=video.frame_times() if video else None,
            force=force,
        )
    elif out:
        outputs.write_csv(predictions, out, force=force)
    return model, predictions


def load_or_fit_model(model: Any, fit_arguments: dict[str, Any], plugin: Any, jobs: int | None) -> Model:
    fit_arguments = {name: value for name, value in fit_arguments.items() if value is not None}
    if model is None:
        model = fit(**fit_arguments, plugin=plugin, jobs=jobs)
    elif fit_arguments:
        raise InputError(
            f"{next(iter(fit_arguments))} is for fitting a model, and the given model is already fitted; "
            "leave out one of the two"
        )
    elif isinstance(model, str | PathLike):
        model = model_file.read_model(Path(model), load_registry(plugin))
    if not isinstance(model, Model):
        raise InputError(f"model={model!r:.60}: expected a path, or what benchbox.fit returns")
    if model.dataset.synthetic:
        terminal.print_note(SYNTHETIC_NOTE)
    return model


def label_input(labeller: Labeller, clip: Path | Iterable[Any], settings: ReadSettings) -> list[LabelledSegment]:
    if not isinstance(clip, Path):
        label_masks = labeller.label_shapes if settings.still else labeller.label_clip
        return [LabelledSegment("", segment) for segment in label_masks(inputs.masks_from_arrays(clip, settings))]
    if settings.still:
        return label_shape_files(labeller, clip, settings)
    masks = terminal.progress(frames.iter_masks(clip, settings), frames.frame_count(clip, settings), "labelling")
    segments = labeller.label_clip(masks)
    video = inputs.open_video(clip)
    if video and (times := video.frame_times()) is not None:
        for segment in segments:
            segment.start_seconds, segment.end_seconds = times.take(
                [segment.first, segment.last + 1], mode="clip"
            ).tolist()
    return [LabelledSegment(str(clip), segment) for segment in segments]


def label_shape_files(labeller: Labeller, path: Path, settings: ReadSettings) -> list[LabelledSegment]:
    shape_names: list[str] = []

    def read_masks() -> Iterator[Masks]:
        for name, mask in terminal.progress(inputs.read_shapes(path, settings), None, "labelling"):
            shape_names.append(name)
            yield mask

    segments = labeller.label_shapes(read_masks())
    predictions = []
    frames_seen: Counter[str] = Counter()
    for name, segment in zip(shape_names, segments, strict=True):
        predictions.append(LabelledSegment(name, replace(segment, first=frames_seen[name], last=frames_seen[name])))
        frames_seen[name] += 1
    return predictions
