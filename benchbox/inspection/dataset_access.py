"""`benchbox.load`: a dataset's clips, masks and splits, for computing features elsewhere."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import asdict

from benchbox.core import files, terminal
from benchbox.core.arguments import validate_arguments
from benchbox.core.arrays import Masks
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
class Loaded:
    """A dataset as a run sees it."""

    data: loading.LoadedDataset
    registry: Registry

    def __repr__(self) -> str:
        info = self.data.info
        return f"<{info.marked(info.name)}: {len(self.data.clips):,} clips, fingerprint {info.fingerprint}>"

    @property
    def clips(self) -> "pd.DataFrame":
        """A row per clip, with its name in the column `clip`."""
        import pandas as pd

        frame = pd.DataFrame(map(asdict, self.data.clips)).rename(columns={"name": "clip"}).drop(columns="digest")
        return frame.assign(frames=[masks.shape[0] for masks in self.data.masks])

    @cached_property
    def positions(self) -> dict[str, int]:
        return {clip.name: position for position, clip in enumerate(self.data.clips)}

    def masks(self, clip: str) -> Masks:
        """A clip's whole frames as `(T, H, W)`, blank ones too."""
        if clip not in self.positions:
            raise unknown_name_error("clip", str(clip), self.positions)
        return self.data.masks[self.positions[clip]]()

    def splits(self, protocol: Any = None) -> list[Split]:
        """Each has a `name`, and the rows of `clips` to `fit` on, of the `gallery` and to `probe`."""
        task = self.data.info.task
        choice = resolve_single_choice(Protocol, protocol or self.data.protocol, self.registry)
        with blame_plugin(str(choice)):
            return make_splits(choice, self.data.clips, task)

    def export(self, out: str | Path, protocol: Any = None) -> None:
        """Write a new folder for MATLAB: clips.mat with `clips` and `splits`, and each clip's `(H, W, T)` masks."""
        out = Path(out)
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} exists; give --out a new folder")
        clips = [asdict(clip) | {"file": f"{n}.mat"} for n, clip in enumerate(self.data.clips, 1)]
        splits = [
            {"name": split.name} | {part: np.array(getattr(split, part)) + 1 for part in ("fit", "gallery", "probe")}
            for split in self.splits(protocol)
        ]
        with files.atomic_path(out) as folder:
            files.write_atomically(folder / "clips.mat", mat(clips=struct_array(clips), splits=struct_array(splits)))
            for clip, masks in zip(terminal.progress(clips, len(clips), "exporting"), self.data.masks, strict=True):
                files.write_atomically(folder / clip["file"], mat(masks=masks().transpose(1, 2, 0)))


def struct_array(records: Sequence[dict[str, Any]]) -> Any:
    return np.array([tuple(record.values()) for record in records], [(name, object) for name in records[0]])


def mat(**variables: Any) -> bytes:
    from scipy.io import savemat

    savemat(content := io.BytesIO(), variables, do_compression=True)
    return content.getvalue()


@validate_arguments
def load(
    dataset: Any = "mannequin",
    *,
    data: str | Path | None = None,
    where: str | Sequence[str] | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
) -> Loaded:
    """Open a dataset. The arguments are those of `benchbox.run`."""
    registry = load_registry(plugin)
    return Loaded(loading.load_dataset(dataset, data, as_list(where), registry, require_labels=False), registry)
