"""The Weizmann action dataset, from the publisher's masks."""

import re
from pathlib import Path

from benchbox import store
from benchbox.clips import Clip, Dataset
from benchbox.components import Loader
from benchbox.errors import InputError
from benchbox.hooks import hookimpl

NAME = re.compile(r"([a-z]+)_(bend|jack|jump|pjump|run|side|skip|walk|wave1|wave2)(\d?)")


def weizmann(path: Path) -> Dataset:
    """Nine people perform ten actions (Gorelick et al. 2007)."""
    found = sorted(path.glob("*.mat")) if path.is_dir() else [path]
    if not found:
        raise InputError(f"{path} holds no .mat file")
    return store.remember("weizmann", found[:1], lambda: read(found[0]))


def read(path: Path) -> Dataset:
    from scipy.io import loadmat

    try:
        masks = loadmat(path, variable_names=["original_masks"], simplify_cells=True)["original_masks"]
    except Exception as error:
        raise InputError(f"cannot read the struct original_masks from {path}: {error}") from None
    return Dataset(
        [
            Clip(name, match[1], match[2], store.put(frames.transpose(2, 0, 1)), take=match[3] or "1")
            for name, frames in masks.items()
            if (match := NAME.fullmatch(name))
        ]
    )


@hookimpl
def benchbox_datasets() -> list[Loader]:
    return [Loader("weizmann", weizmann)]
