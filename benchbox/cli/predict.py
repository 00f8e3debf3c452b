"""`benchbox predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
import typer

from benchbox.cli import options
from benchbox.core import terminal
from benchbox.core.grouping import group_by

if TYPE_CHECKING:
    from benchbox.prediction.outputs import LabelledSegment
    from benchbox.prediction.timeline import Segment


def command(
    clips: Annotated[
        list[Path],
        typer.Argument(metavar="CLIP...", help="The videos, images, folders of images or arrays to label."),
    ],
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Use this model from `benchbox fit`. Without it, a model is fitted first."),
    ] = None,
    reject: Annotated[
        float,
        typer.Option(
            metavar="SHARE",
            help="Answer '(none of these)' where the score is so low that only this share of held-out windows, "
            "such as 0.05, scored lower.",
        ),
    ] = 0,
    descriptor: Annotated[
        str | None, options.spec_option("Without --model, fit this descriptor. The default is oriented-energy.")
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Without --model, learn from this dataset. The default is synthetic."),
    ] = None,
    data: options.Data = None,
    where: options.Where = None,
    classifier: options.Classifier = None,
    transform: options.Transforms = None,
    filter: options.Filters = None,
    windows: options.Windows = None,
    silhouettes: Annotated[
        Literal["auto", "masks", "median", "mixture"] | None,
        typer.Option(help="Say how frames become masks. By default they are read as the training data was."),
    ] = None,
    background: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Subtract this video or image of the empty scene.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "--video", metavar="FILE", help="Save the labels as .csv, or draw them on an .avi or .mp4."
        ),
    ] = None,
    force: options.Force = False,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Without --model, seed the fit. The default is 0.")
    ] = None,
    plugin: options.Plugin = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    json: options.Json = False,
) -> None:
    """Label clips over time, or label shapes, with a saved model or after learning from a dataset."""
    from benchbox.prediction import predict_clips

    fit_arguments: dict[str, Any] = {
        "descriptor": descriptor,
        "dataset": dataset,
        "data": data,
        "where": where,
        "filter": filter,
        "windows": windows,
        "transform": transform,
        "classifier": classifier,
        "seed": seed,
    }
    if no_cache and not model:
        fit_arguments["cache"] = False
    with terminal.redirect_stdout_to_stderr():
        fitted_model, predictions = predict_clips(
            clips,
            model,
            fit_arguments,
            reject=reject,
            silhouettes=silhouettes,
            background=background,
            out=out,
            force=force,
            plugin=plugin,
            jobs=jobs,
        )
    if json:
        typer.echo(msgspec.json.encode([prediction.as_dict() for prediction in predictions]))
    elif fitted_model.still:
        print_shapes(predictions)
    if not fitted_model.still:
        for clip, clip_predictions in group_by(predictions, lambda prediction: prediction.clip).items():
            segments = [segment for _, segment in clip_predictions]
            if not json:
                print_timeline(segments, title=clip if len(clips) > 1 else "")
            if not any(segment.label for segment in segments):
                terminal.print_note(
                    f"Nobody was found in full view in {clip}. For a person who stays in place, give --background."
                )
    if out:
        terminal.print_note(f"saved {out}")


def print_timeline(segments: "list[Segment]", title: str) -> None:
    has_times = any(segment.start_seconds is not None for segment in segments)

    def print_row(first: object, last: object, seconds: str, confidence: str, label: str) -> None:
        times = f" {seconds:>17}" if has_times else ""
        print(f"{first:>7} {last:>7}{times} {confidence:>10}  {terminal.escape_control_characters(label)}")

    if title:
        print(terminal.escape_control_characters(title))
    print_row("first", "last", "seconds", "confidence", "label")
    for segment in segments:
        seconds = f"{segment.start_seconds:.2f} - {segment.end_seconds:.2f}" if has_times else ""
        label = segment.label or "(nobody in full view)"
        print_row(segment.first, segment.last, seconds, format_confidence(segment), label)


def print_shapes(predictions: "list[LabelledSegment]") -> None:
    files_with_several_frames = {file for file, segment in predictions if segment.first}
    rows = [("image", "confidence", "label")]
    for file, segment in predictions:
        name = f"{file}, frame {segment.first}" if file in files_with_several_frames else file
        label = terminal.escape_control_characters(segment.label or "(blank)")
        rows.append((terminal.escape_control_characters(name), format_confidence(segment), label))
    name_width = max(len(name) for name, _, _ in rows)
    for name, confidence, label in rows:
        print(f"{name:{name_width}} {confidence:>10}  {label}")


def format_confidence(segment: "Segment") -> str:
    return "" if segment.confidence is None else f"{segment.confidence:.0%}"
