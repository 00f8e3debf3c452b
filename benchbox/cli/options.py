"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def spec_option(help: str) -> Any:
    return typer.Option(metavar="SPEC", help=help, show_default=False)


Dataset = Annotated[str, typer.Option(metavar="NAME", help="The dataset, with any parameters.")]
Data = Annotated[Path | None, typer.Option(metavar="PATH", help="Its files; by default $BENCHBOX_DATA/NAME.")]
Where = Annotated[list[str] | None, typer.Option(metavar="KEY=A,B", help="Keep these clips, or with != drop them.")]
Plugin = Annotated[list[Path] | None, typer.Option(metavar="FILE.py", help="Load a single-file plugin.")]
Filters = Annotated[
    list[str] | None, spec_option("Clean every clip; repeat for a chain, or offer A|B. Replaces the descriptor's own.")
]
Transforms = Annotated[
    list[str] | None, spec_option("Fit in each split; repeat for a chain, or offer A|B. Replaces the descriptor's own.")
]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Cores to use; by default all.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Compute features afresh.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Classifier = Annotated[str | None, spec_option("By default the descriptor's own, else nn.")]
Windows = Annotated[str | None, spec_option("How a clip is cut: sliding, cycle or clip.")]
ResultPath = Annotated[Path, typer.Argument(metavar="RESULT.json", help="A saved result.")]
Force = Annotated[
    bool,
    typer.Option("--force", help="Replace an output file even if benchbox did not write it, or it was changed since."),
]
