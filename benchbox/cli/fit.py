"""`benchbox fit`."""

from pathlib import Path
from typing import Annotated

import typer

from benchbox.cli import options
from benchbox.core import terminal
from benchbox.registry.spec import format_spec


def command(
    out: Annotated[Path, typer.Option(metavar="MODEL", help="Save the model in this file.")],
    descriptor: Annotated[
        str, options.spec_option("Describe the clips or shapes with this descriptor.")
    ] = "oriented-energy",
    dataset: options.Dataset = "mannequin",
    data: options.Data = None,
    where: options.Where = None,
    classifier: options.Classifier = None,
    transform: options.Transforms = None,
    filter: options.Filters = None,
    windows: options.Windows = None,
    tune: Annotated[bool, typer.Option("--tune", help="Choose among a grid of parameters, on five folds.")] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="Seed all that is random with this number.")] = 0,
    plugin: options.Plugin = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    force: options.Force = False,
) -> None:
    """Learn from all of a dataset, and save a model for `benchbox predict`."""
    from benchbox.experiments.records import method_records
    from benchbox.prediction import fit

    with terminal.redirect_stdout_to_stderr():
        model = fit(
            descriptor,
            dataset=dataset,
            data=data,
            where=where,
            filter=filter,
            windows=windows,
            transform=transform,
            classifier=classifier,
            tune=tune,
            seed=seed,
            plugin=plugin,
            jobs=jobs,
            cache=not no_cache,
            out=out,
            force=force,
        )
    print(terminal.escape_control_characters(repr(model).strip("<>")))
    for part in method_records([tuple(part.pipeline for part in model.parts)]):
        print(terminal.escape_control_characters(" ".join(map(format_spec, part.components))))
    terminal.print_note(f"saved {out}")
