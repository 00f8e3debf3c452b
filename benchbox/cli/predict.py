"""`benchbox predict`."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer

from benchbox.cli import options
from benchbox.core import files, terminal
from benchbox.core.errors import InputError
from benchbox.tools.predicting import predict

FPS = 25.0
"""For a video made of images."""


def command(
    clip: Annotated[Path, typer.Argument(help="A video, a folder of masks or a .npy stack.")],
    descriptor: Annotated[str, options.specs("The descriptor to label with.")] = "oriented-energy",
    dataset: options.Dataset = "mannequin",
    data: options.Data = None,
    where: options.Where = None,
    classifier: Annotated[str | None, options.specs("By default the descriptor's own, else nn.")] = None,
    transform: options.Transforms = None,
    filter: options.Filters = None,
    windows: Annotated[str | None, options.specs("sliding, cycle or clip.")] = None,
    silhouettes: Annotated[
        Literal["auto", "masks", "median", "mixture"], typer.Option(help="How frames become masks.")
    ] = "auto",
    background: Annotated[Path | None, typer.Option(metavar="PATH", help="The empty scene, as video or image.")] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "--video", metavar="FILE", help="Write a labelled .avi or .mp4.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds learners.")] = 0,
    plugin: options.Plugin = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    json: options.Json = False,
) -> None:
    """Learn from a dataset, then label a clip over time."""
    from benchbox.datasets import frames
    from benchbox.datasets.formats.subtraction import Segmentation
    from benchbox.tools.predicting import captions

    if out:
        captions.check_target(out, clip, background)
        files.check_replaceable(out)
        if out.exists() and data and out.resolve().is_relative_to(data.resolve()):
            raise InputError(f"{out} is a file of the dataset; give the labelled video another name")
    masks = frames.masks(clip, Segmentation(silhouettes, background))
    with terminal.diverted():
        segments = predict(
            terminal.progress(masks, frames.length(clip), "labelling"),
            descriptor,
            dataset=dataset,
            data=data,
            where=where,
            filter=filter,
            windows=windows,
            transform=transform,
            classifier=classifier,
            seed=seed,
            plugin=plugin,
            jobs=jobs,
            cache=not no_cache,
        )
    fps = frames.fps(clip)
    if json:
        typer.echo(msgspec.json.encode(segments))
    else:
        print(f"{'first':>7} {'last':>7} {'seconds':>17}  label" if fps else f"{'first':>7} {'last':>7}  label")
        for segment in segments:
            seconds = f" {f'{segment.first / fps:.2f} - {(segment.last + 1) / fps:.2f}':>17}" if fps else ""
            print(f"{segment.first:7} {segment.last:7}{seconds}  {terminal.plain(segment.label or '(nobody)')}")
    if not any(segment.label for segment in segments):
        terminal.note(f"Nobody was found in {clip}. For a person who stays in place, give --background.")
    if out:
        captions.write(frames.colours(clip), segments, fps or FPS, out)
        terminal.note(f"saved {out}")
