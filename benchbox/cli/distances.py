"""`benchbox distances`."""

from pathlib import Path
from typing import Annotated

import typer

from benchbox.cli import options
from benchbox.core import files, terminal
from benchbox.core.errors import InputError


def command(
    result: options.ResultPath,
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE", help="The .npz or .mat file to write. It holds the matrix `distances` and the names `clip`."
        ),
    ],
    data: options.Data = None,
    plugin: options.Plugin = None,
    force: options.Force = False,
) -> None:
    """Export the matrix of distances behind a result of retrieval."""
    import numpy as np
    from scipy.io import savemat

    from benchbox.inspection.distance_matrix import distances

    if out.suffix.lower() not in (".npz", ".mat"):
        raise InputError(f"cannot write {out}: give a name that ends in .npz or .mat")
    files.check_output_file(out, force=force)
    with terminal.redirect_stdout_to_stderr():
        matrix, clips = distances(result, data=data, plugin=plugin)
    if out.suffix.lower() == ".mat" and matrix.nbytes >= 2**31:
        raise InputError(
            f"cannot write {out}: a .mat file holds up to 2 GiB in a variable; use a name that ends in .npz"
        )
    with files.output_file(out, force=force) as temporary_path, temporary_path.open("wb") as file:
        if out.suffix.lower() == ".mat":
            savemat(file, {"distances": matrix, "clip": np.array(clips, object)})
        else:
            np.savez(file, distances=matrix, clip=clips)
    print(terminal.escape_control_characters(out))
