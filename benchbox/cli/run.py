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

BENCHMARK = ("dataset", "where", "windows", "protocol", "perturb", "seed", "track", "rerank")
"""The flags that a suite alone decides."""


def command(
    suite: Annotated[Path | None, typer.Argument(metavar="[SUITE.toml]", help="A file of experiments.")] = None,
    descriptor: Annotated[list[str] | None, spec_option("What to evaluate; repeat to compare.")] = None,
    classifier: Annotated[
        list[str] | None, spec_option("By default the descriptor's own, else nn; repeat to compare.")
    ] = None,
    transform: options.Transforms = None,
    dataset: Annotated[str | None, typer.Option(metavar="NAME", help="By default the synthetic mannequin.")] = None,
    data: options.Data = None,
    where: options.Where = None,
    windows: Annotated[list[str] | None, spec_option("sliding, cycle or clip.")] = None,
    protocol: Annotated[
        list[str] | None, spec_option("By default leave-subject-out; same-view for gait; retrieval for shapes.")
    ] = None,
    filter: options.Filters = None,
    perturb: Annotated[list[str] | None, spec_option("Damage the probes only; repeat to compare.")] = None,
    tune: Annotated[bool, typer.Option("--tune", help="Choose among a grid inside each split.")] = False,
    track: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="own (the default), or the same pipeline for all: plain or learned."),
    ] = None,
    rerank: Annotated[
        list[str] | None, spec_option("In retrieval, rank again with the other queries: diffusion.")
    ] = None,
    seed: Annotated[
        str | None,
        typer.Option(metavar="N,N", help="Seeds perturbations and learners; by default 0. Several are averaged."),
    ] = None,
    plugin: options.Plugin = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where results are saved.")] = Path("results"),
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
        "seed": seeds(seed) if seed is not None else None,
        "track": track,
        "rerank": rerank,
    }
    given = {name: value for name, value in flags.items() if value is not None}
    how: dict[str, Any] = {"plugin": plugin or [], "jobs": jobs, "scheduler": scheduler, "cache": not no_cache}
    if suite and (fixed := [name for name in BENCHMARK if name in given]):
        raise InputError(f"--{fixed[0]} cannot be given beside a suite; set `{fixed[0]}` in {suite}")
    try:
        with terminal.redirect_stdout_to_stderr():
            if suite is None:
                results = run_experiments(Experiment.each(**given), **how, out=out)
            else:
                from benchbox.experiments.suite import run_suite

                results = run_suite(suite, **given, **how, out=out)
    except RunsFailedError as error:
        show(error.results, out, suite, how["plugin"], json=json)
        raise
    show(results, out, suite, how["plugin"], json=json)


def seeds(text: str) -> list[int]:
    try:
        return list(map(int, text.split(",")))
    except ValueError:
        raise InputError(f"cannot read --seed {text!r}; give a whole number, or several as 0,1,2") from None


def show(results: Results, out: Path, suite: Path | None, plugins: list[Path], *, json: bool) -> None:
    from benchbox.rendering.report import result_report
    from benchbox.results.remarks import result_notes

    if json:
        typer.echo(b"[" + b",\n".join(map(result_file.encode, results)) + b"]")
        for remark in dict.fromkeys(remark for result in results for remark in result_notes(result)):
            terminal.print_note(remark)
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
