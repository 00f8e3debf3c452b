"""`benchbox distances`."""

import io
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchbox.cli import options
from benchbox.core import files, terminal
from benchbox.core.errors import InputError


def command(
    result: options.ResultPath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .npz or .mat file, with `distances` and `clip`.")],
    data: options.Data = None,
    plugin: options.Plugin = None,
) -> None:
    """Export the matrix of distances behind a result of retrieval."""
    from scipy.io import savemat

    from benchbox.inspection.distance_matrix import distances

    if out.suffix.lower() not in (".npz", ".mat"):
        raise InputError(f"cannot write {out}: give a name that ends in .npz or .mat")
    files.check_replaceable(out)
    with terminal.redirect_stdout_to_stderr():
        matrix, clips = distances(result, data=data, plugin=plugin)
    content = io.BytesIO()
    arrays: dict[str, Any] = {"distances": matrix, "generator": np.frombuffer(files.SIGNATURE.encode(), np.uint8)}
    if out.suffix.lower() == ".mat":
        savemat(content, arrays | {"clip": np.array(clips, object)})
    else:
        np.savez(content, **arrays, clip=clips)
    files.write_outputs({out: content.getvalue()})
    print(terminal.escape_control_characters(out))
