"""`benchbox predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
import typer

from benchbox.cli import options
from benchbox.core import files, terminal
from benchbox.core.errors import InputError

if TYPE_CHECKING:
    from benchbox.prediction.timeline import Segment

FPS = 25.0
"""For a video made of images."""


def command(
    clips: Annotated[list[Path], typer.Argument(metavar="CLIP...", help="Videos, folders of masks or stacks.")],
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="From `benchbox fit`; else it learns now.")] = None,
    reject: Annotated[
        float, typer.Option(metavar="SHARE", help="Say 'none of these' where this share of known windows would get it.")
    ] = 0,
    descriptor: Annotated[str | None, options.spec_option("By default oriented-energy.")] = None,
    dataset: Annotated[str | None, typer.Option(metavar="NAME", help="By default the synthetic mannequin.")] = None,
    data: options.Data = None,
    where: options.Where = None,
    classifier: options.Classifier = None,
    transform: options.Transforms = None,
    filter: options.Filters = None,
    windows: options.Windows = None,
    silhouettes: Annotated[
        Literal["auto", "masks", "median", "mixture"], typer.Option(help="How frames become masks.")
    ] = "auto",
    background: Annotated[Path | None, typer.Option(metavar="PATH", help="The empty scene, as video or image.")] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "--video", metavar="FILE", help="Write a labelled .avi or .mp4.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Seeds learners; by default 0.")] = None,
    plugin: options.Plugin = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    json: options.Json = False,
) -> None:
    """Label clips over time, with a saved model or after learning from a dataset."""
    from benchbox.datasets import frames
    from benchbox.datasets.formats.subtraction import Segmentation
    from benchbox.prediction import captions, load_or_fit_model, reading
    from benchbox.prediction.labelling import Labeller
    from benchbox.runtime.executor import open_executor

    if out:
        if len(clips) > 1:
            raise InputError("--out writes one video, so give one clip")
        captions.check_target(out, *clips, background)
        if out.exists() and data and out.resolve().is_relative_to(data.resolve()):
            raise InputError(f"{out} is a file of the dataset; give the labelled video another name")
        files.check_replaceable(out)
    for clip in clips:
        reading.check_readable(clip)
    learning: dict[str, Any] = {
        "descriptor": descriptor,
        "dataset": dataset,
        "data": data,
        "where": where,
        "seed": seed,
    }
    learning |= {"filter": filter, "windows": windows, "transform": transform, "classifier": classifier}
    if no_cache and not model:
        learning["cache"] = False
    with terminal.redirect_stdout_to_stderr(), open_executor(jobs) as place:
        label = Labeller(load_or_fit_model(model, plugin, jobs, learning), place, reject)
        still, how = label.model.still, Segmentation(silhouettes, background)
        if still and out:
            raise InputError("--out draws a timeline on a video, and this model labels still shapes")
        if still:
            clips = [file for clip in clips for file in reading.files_at(clip)]
        timelines = [
            label(terminal.progress(reading.masks(clip, how, still=still), frames.frame_count(clip), "labelling"))
            for clip in clips
        ]
    if still and not json:
        print_shapes(clips, timelines)
    for clip, segments in zip(clips, timelines, strict=True):
        if not (json or still):
            print_timeline(segments, frames.frame_rate(clip), title=str(clip) if len(clips) > 1 else "")
        if not (still or any(segment.label for segment in segments)):
            terminal.print_note(f"Nobody was found in {clip}. For a person who stays in place, give --background.")
    if json:
        names = [str(clip).encode(errors="backslashreplace").decode() for clip in clips]
        pairs = zip(names, timelines, strict=True)
        typer.echo(msgspec.json.encode([{"clip": n} | msgspec.to_builtins(one) for n, own in pairs for one in own]))
    if out:
        captions.write(frames.iter_colour_frames(clips[0]), timelines[0], frames.frame_rate(clips[0]) or FPS, out)
        terminal.print_note(f"saved {out}")


def print_timeline(segments: "list[Segment]", fps: float | None, title: str) -> None:
    def line(first: object, last: object, seconds: str, confidence: str, label: str) -> None:
        times = f" {seconds:>17}" if fps else ""
        print(f"{first:>7} {last:>7}{times} {confidence:>10}  {terminal.escape_control_characters(label)}")

    if title:
        print(terminal.escape_control_characters(title))
    line("first", "last", "seconds", "confidence", "label")
    for segment in segments:
        seconds = f"{segment.first / fps:.2f} - {(segment.last + 1) / fps:.2f}" if fps else ""
        line(segment.first, segment.last, seconds, confidence_of(segment), segment.label or "(nobody)")


def print_shapes(files: list[Path], timelines: "list[list[Segment]]") -> None:
    rows = [("image", "confidence", "label")]
    for file, segments in zip(files, timelines, strict=True):
        for segment in segments:
            name = str(file) if len(segments) == 1 else f"{file}, frame {segment.first}"
            rows.append(
                (
                    terminal.escape_control_characters(name),
                    confidence_of(segment),
                    terminal.escape_control_characters(segment.label or "(blank)"),
                )
            )
    width = max(len(name) for name, _, _ in rows)
    for name, confidence, label in rows:
        print(f"{name:{width}} {confidence:>10}  {label}")


def confidence_of(segment: "Segment") -> str:
    return "" if segment.confidence is None else f"{segment.confidence:.0%}"
