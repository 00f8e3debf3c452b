"""`benchbox.load`: a dataset's clips, masks and splits, for computing features elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import asdict

from benchbox.core import files, terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.arrays import Array, Masks
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, blame_plugin, unknown_name_error
from benchbox.core.grouping import as_list
from benchbox.core.splits import Split
from benchbox.datasets import loading
from benchbox.evaluation.splitting import make_splits
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry, load_registry

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class OpenDataset:
    """A dataset's clips, masks and splits, exactly as a run sees them. `benchbox.load` returns one."""

    data: loading.LoadedDataset
    registry: Registry

    def __repr__(self) -> str:
        info = self.data.info
        noun = "shapes" if info.task == "shape" else "clips"
        return f"<{info.mark_if_synthetic(info.name)}: {len(self.data.clips):,} {noun}, fingerprint {info.fingerprint}>"

    @property
    def clips(self) -> "pd.DataFrame":
        """A table with a row for each clip: its name in the column `clip`, its metadata and its number of frames."""
        import pandas as pd

        table = pd.DataFrame(map(asdict, self.data.clips)).rename(columns={"name": "clip"}).drop(columns="digest")
        return table.assign(frames=[masks.shape[0] for masks in self.data.masks])

    @cached_property
    def position_of_clip(self) -> dict[str, int]:
        """Each clip's row in `clips`, by its name."""
        return {clip.name: position for position, clip in enumerate(self.data.clips)}

    def masks(self, clip: str) -> Masks:
        """Return a clip's masks.

        Parameters
        ----------
        clip : str
            The clip's name, as in the column `clip` of `clips`.

        Returns
        -------
        ndarray of bool, of shape (T, H, W)
            Every whole frame, including blank ones. A still shape has one frame.
        """
        if clip not in self.position_of_clip:
            raise unknown_name_error("clip", str(clip), self.position_of_clip)
        return self.data.masks[self.position_of_clip[clip]]()

    def splits(self, protocol: Any = None) -> list[Split]:
        """Return the splits that a run would use.

        Parameters
        ----------
        protocol : str, optional
            A protocol's SPEC, such as `"leave-subject-out"`. By default, the dataset's own protocol is used.

        Returns
        -------
        list of Split
            Each has a `name`, and the rows of `clips` to `fit` on, of the `gallery`, and to `probe`.
        """
        if not self.data.has_labels:
            raise InputError(f"the data has no labels, which splits need. {loading.HOW_TO_LABEL}")
        choice = resolve_single_choice(Protocol, protocol or self.data.protocol, self.registry)
        with blame_plugin(str(choice)):
            return [split.with_tuples() for split in make_splits(choice, self.data.clips, self.data.info.task)]

    def export(self, out: str | Path, protocol: Any = None, *, force: bool = False) -> None:
        """Write the dataset for MATLAB.

        The file `clips.mat` holds the struct arrays `clips` and `splits`, whose indices count from 1. Each clip's
        `file` holds its `masks` as `(H, W, T)`. Data without labels has no splits.

        Parameters
        ----------
        out : str or Path
            A folder that is new or empty, or that holds only an unchanged earlier export.
        protocol : str, optional
            The SPEC of the protocol whose splits are written. By default, the dataset's own protocol is used.
        force : bool, default False
            Whether to write into a folder that holds other files, replacing those of the same names.
        """
        from scipy.io import savemat

        files.check_output_folder(Path(out), force=force)
        clips = [asdict(clip) | {"file": f"{number}.mat"} for number, clip in enumerate(self.data.clips, 1)]
        index = {"clips": matlab_struct_array(clips)}
        if self.data.has_labels or protocol:
            index["splits"] = matlab_struct_array(list(map(one_based_split, self.splits(protocol))))
        with files.output_folder(Path(out), force=force) as folder:
            savemat(folder / "clips.mat", index, do_compression=True)
            for clip, masks in zip(terminal.progress(clips, len(clips), "exporting"), self.data.masks, strict=True):
                savemat(folder / clip["file"], {"masks": masks().transpose(1, 2, 0)}, do_compression=True)


def one_based_split(split: Split) -> dict[str, Any]:
    return {"name": split.name} | {part: np.array(getattr(split, part)) + 1 for part in ("fit", "gallery", "probe")}


def matlab_struct_array(records: Sequence[dict[str, Any]]) -> Array:
    return np.array([tuple(record.values()) for record in records], [(name, object) for name in records[0]])


@validate_arguments
def load(
    dataset: Any = "mannequin",
    *,
    data: str | Path | None = None,
    where: str | Sequence[str] | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
) -> OpenDataset:
    """Open a dataset, to look at its clips or to compute features elsewhere. The data needs no labels.

    Parameters
    ----------
    dataset : str or Dataset, default "mannequin"
        The dataset's SPEC, such as `"weizmann"` or `"folder:task=shape"`, or a `Dataset` of your own.
    data : str or Path, optional
        The file or folder that holds the dataset. By default, it is `$BENCHBOX_DATA/NAME`.
    where : str or list of str, optional
        Conditions that select clips, such as `"view=090"` or `"label!=run,walk"`.
    plugin : str or Path, or a list of them, optional
        Python files that register further datasets or protocols.

    Returns
    -------
    OpenDataset
        Its table `clips` lists the clips, `masks(name)` returns one's masks, and `splits()` returns the splits.

    Examples
    --------
    >>> dataset = benchbox.load("mannequin:people=2", where="label=walk")
    >>> list(dataset.clips["clip"])
    ['p01_walk_1_00', 'p02_walk_1_00']
    >>> dataset.masks("p01_walk_1_00").shape[1:]
    (144, 180)
    """
    registry = load_registry(plugin)
    return OpenDataset(loading.load_dataset(dataset, data, as_list(where), registry, require_labels=False), registry)
