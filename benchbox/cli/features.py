"""`benchbox features`."""

from pathlib import Path
from typing import Annotated

import typer

from benchbox.cli import options
from benchbox.core import terminal


def command(
    descriptor: Annotated[str, options.spec_option("The descriptor, with any parameters, such as zernike:degree=8.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write. It must end in .csv, .npz or .mat.")],
    dataset: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The dataset, with any parameters. The default is `folder` if --data is given, and else synthetic.",
        ),
    ] = None,
    data: options.Data = None,
    where: options.Where = None,
    filter: Annotated[
        list[str] | None,
        options.spec_option("A filter in place of the descriptor's own, or `none`. Repeat it to apply several."),
    ] = None,
    windows: options.Windows = None,
    sequences: Annotated[
        bool, typer.Option("--sequences", help="Write a row for each step of a sequence, and not for each window.")
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of random filters.")] = 0,
    plugin: options.Plugin = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    force: options.Force = False,
) -> None:
    """Write a descriptor's features as a table for R, MATLAB, Python or a spreadsheet. The data needs no labels."""
    from benchbox.api.features import check_feature_file, open_dataset_features, write_feature_file
    from benchbox.experiments.experiment import Experiment

    check_feature_file(out, force=force)
    with open_dataset_features(
        Experiment.from_arguments(descriptor=descriptor, windows=windows, filter=filter, seed=seed),
        dataset=dataset,
        data=data,
        where=where,
        sequences=sequences,
        plugin=plugin,
        jobs=jobs,
        scheduler=scheduler,
        cache=not no_cache,
    ) as described:
        row_count = write_feature_file(described, out, force=force)
    for note in described.data.notes:
        terminal.print_note(note)
    if described.data.info.synthetic:
        terminal.print_note("This data is synthetic. To describe your own files, give --data.")
    rows = terminal.count_with_noun(row_count, "row")
    columns = terminal.count_with_noun(len(described.feature_names), "feature")
    print(f"Wrote {rows} of {columns} to {terminal.escape_control_characters(out)}")
