"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def spec_option(help: str) -> Any:
    """Create an option whose value is a SPEC, such as `zernike:degree=8`."""
    return typer.Option(metavar="SPEC", help=help, show_default=False)


Dataset = Annotated[
    str, typer.Option(metavar="NAME", help="The dataset, with any parameters. Use `folder` for your own files.")
]
Data = Annotated[
    Path | None, typer.Option(metavar="PATH", help="The dataset's files. The default is $BENCHBOX_DATA/NAME.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=A,B", help="Use only the clips that match, such as view=090. KEY!=A,B leaves them out."),
]
Plugin = Annotated[
    list[Path] | None, typer.Option(metavar="FILE.py", help="Load a plugin from a Python file. Repeat it for several.")
]
Filters = Annotated[
    list[str] | None,
    spec_option(
        "A filter for the masks, in place of the descriptor's own. "
        "Repeat it to apply several in turn, or write A|B to compare alternatives."
    ),
]
Transforms = Annotated[
    list[str] | None,
    spec_option(
        "A transform of the features that is fitted in each split, in place of the descriptor's own. "
        "Repeat it to apply several in turn, or write A|B to compare alternatives."
    ),
]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="The number of cores to use. The default is all of them.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on the Dask cluster with this scheduler.")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Compute all features again, and do not cache them.")]
Json = Annotated[bool, typer.Option("--json", help="Print the output as JSON.")]
Classifier = Annotated[str | None, spec_option("The classifier. The default is the descriptor's own, or else nn.")]
Windows = Annotated[str | None, spec_option("How clips are cut into windows: sliding, cycle or clip.")]
ResultPath = Annotated[Path, typer.Argument(metavar="RESULT.json", help="A result that `benchbox run` saved.")]
Force = Annotated[
    bool,
    typer.Option("--force", help="Replace an output file even if benchbox did not write it, or it was changed since."),
]
