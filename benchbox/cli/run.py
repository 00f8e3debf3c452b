"""`benchbox run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from benchbox.cli import options
from benchbox.cli.options import spec_option
from benchbox.core import terminal
from benchbox.core.errors import InputError
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.running import RunsFailedError, run_experiments
from benchbox.registry.discovery import Registry
from benchbox.results import result_file
from benchbox.results.collection import Results

FLAGS_FIXED_BY_SUITE = ("dataset", "where", "windows", "protocol", "perturb", "seed", "rerank")


def command(
    suite: Annotated[
        Path | None, typer.Argument(metavar="SUITE.toml", help="Run the experiments that this file lists.")
    ] = None,
    descriptor: Annotated[
        list[str] | None,
        spec_option("The descriptor to evaluate. Repeat it to compare several, or give `all` for all that suit."),
    ] = None,
    classifier: Annotated[
        list[str] | None,
        spec_option("The classifier. The default is the descriptor's own, or else nn. Repeat it to compare several."),
    ] = None,
    transform: options.Transforms = None,
    dataset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The dataset, or `folder` for your own files. The default is synthetic."),
    ] = None,
    data: options.Data = None,
    where: options.Where = None,
    windows: Annotated[list[str] | None, spec_option("How clips are cut into windows: sliding, cycle or clip.")] = None,
    protocol: Annotated[
        list[str] | None,
        spec_option(
            "How the data is split into training and test sets. "
            "The default is leave-subject-out for actions, same-view for gait, and retrieval for shapes."
        ),
    ] = None,
    filter: options.Filters = None,
    perturb: Annotated[
        list[str] | None, spec_option("Damage the masks of the test clips only. Repeat it to compare several kinds.")
    ] = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Choose among a grid's values inside each split, from its training clips.")
    ] = False,
    track: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="With own (the default), each descriptor uses its own pipeline. "
            "With plain or learned, all use the same. Beside a suite, it selects among the suite's tracks.",
        ),
    ] = None,
    rerank: Annotated[
        list[str] | None, spec_option("In retrieval, rank again with the help of the other queries, as diffusion does.")
    ] = None,
    seed: Annotated[
        str | None,
        typer.Option(
            metavar="N,N", help="The seed for perturbations and learners, by default 0. Tables average several."
        ),
    ] = None,
    plugin: options.Plugin = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder in which results are saved.")] = Path("results"),
    json: options.Json = False,
) -> None:
    """Evaluate descriptors on a dataset.

    A SPEC is name:key=value:key=value. Commas make a grid, as in edt-rtransform:levels=4,8.

    Beside a suite, --descriptor runs your method on the suite's benchmark, in place of the suite's methods.
    """
    flags: dict[str, Any] = {
        "descriptor": descriptor or [],
        "classifier": classifier,
        "transform": transform,
        "dataset": dataset,
        "data": data,
        "where": where,
        "windows": windows,
        "protocol": protocol,
        "filter": filter,
        "perturb": perturb,
        "tune": tune or None,
        "seed": parse_seeds(seed) if seed is not None else None,
        "track": track,
        "rerank": rerank,
    }
    set_flags = {name: value for name, value in flags.items() if value is not None}
    execution_options: dict[str, Any] = {
        "plugin": plugin or [],
        "jobs": jobs,
        "scheduler": scheduler,
        "cache": not no_cache,
    }
    for name in FLAGS_FIXED_BY_SUITE:
        if suite and name in set_flags:
            raise InputError(f"--{name} cannot be given beside a suite; set `{name}` in {suite}")
    try:
        with terminal.redirect_stdout_to_stderr():
            if suite is None:
                results = run_experiments(Experiment.for_each_seed_and_track(**set_flags), **execution_options, out=out)
            else:
                from benchbox.experiments.suite import run_suite

                results = run_suite(suite, **set_flags, **execution_options, out=out)
    except RunsFailedError as error:
        print_results(error.results, out, suite, plugin or [], json=json)
        raise
    print_results(results, out, suite, plugin or [], json=json)


def parse_seeds(text: str) -> list[int]:
    try:
        return list(map(int, text.split(",")))
    except ValueError:
        raise InputError(f"cannot read --seed {text!r}; give a whole number, or several as 0,1,2") from None


def print_results(results: Results, out: Path, suite: Path | None, plugins: list[Path], *, json: bool) -> None:
    from benchbox.rendering.report import result_report
    from benchbox.results.notes import result_notes

    if json:
        typer.echo(b"[" + b",\n".join(map(result_file.encode, results)) + b"]")
        for note in dict.fromkeys(note for result in results for note in result_notes(result)):
            terminal.print_note(note)
    elif len(results) == 1:
        with terminal.redirect_stdout_to_stderr():
            registry = Registry(plugins)
        screen = terminal.console()
        screen.print(result_report(results[0], registry, screen.width))
    elif results:
        from benchbox.publishing.ranked_board import rank

        terminal.console().print(rank(results, suite=suite))
    if len(results) == 1:
        terminal.print_note(f"saved {out / result_file.file_name(results[0])}")
    elif results:
        terminal.print_note(f"saved {len(results)} results in {out}")
