"""What a dataset's loader returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from msgspec import Struct

from benchbox.core.arrays import Masks

Task: TypeAlias = Literal["action", "gait", "shape"]
Role: TypeAlias = Literal["", "fit", "gallery", "probe"]

METADATA_KEYS = ("subject", "label", "view", "condition", "take")
"""The metadata of a clip that `--where` selects on, and that scores are broken down by."""
LONG_GAP = 12
"""A clip is split into segments wherever more frames than this are blank or missing."""


def no_frames() -> Masks:
    """Return the masks of a clip that has no frames."""
    return np.zeros((0, 1, 1), bool)


@dataclass(frozen=True)
class Clip:
    """One person's silhouettes over time, or one still shape.

    Parameters
    ----------
    name : str
        A name that is unique in the dataset.
    subject : str
        The person or object that it shows.
    label : str
        Its class. An empty string means that it has no label.
    load : callable
        ``load()`` returns its ``(T, H, W)`` masks, which are true or nonzero on the silhouette.
    view, condition, take : str, optional
        Metadata that ``--where`` can select on, and that scores are broken down by.
    recording : str, optional
        Clips with the same recording show one performance, so no split separates them.
    role : {"", "fit", "gallery", "probe"}, optional
        Its part in the dataset's published gait protocol.
    breaks : tuple of int, optional
        The positions of the frames that follow a long gap of missing frames. No window crosses such a gap.

    Examples
    --------
    >>> clip = benchbox.Clip("anna-walk", subject="anna", label="walk", load=lambda: np.load("anna-walk.npy"))
    """

    name: str
    subject: str
    label: str
    load: Callable[[], Masks] = no_frames
    _: KW_ONLY
    view: str = ""
    condition: str = ""
    take: str = ""
    recording: str = ""
    role: Role = ""
    breaks: tuple[int, ...] = ()


@dataclass(frozen=True)
class Dataset:
    """Clips, and what their labels mean.

    Parameters
    ----------
    clips : list of Clip
    task : {"action", "gait", "shape"}, default "action"
        For ``"gait"``, the label is the person. For ``"shape"``, each clip is one image.
    directional : bool, optional
        Whether the direction of travel tells classes apart, so that clips must not be mirrored. By default this is
        measured from the clips.
    synthetic : bool, default False
        Whether the data is synthetic. Every report on it says so.
    protocol : str, optional
        The SPEC of its usual protocol, if that is not the task's.
    keeps_copies : bool, default False
        Whether clips that are copies of each other stay separate recordings, as a published benchmark counts them.
    absent : list of Clip, optional
        Clips that the published dataset has and this copy lacks. They are reported and never loaded.
    notes : list of str, optional
        Sentences for every report on this data. They are published, so they should hold no paths.
    read_parameters : dict, optional
        The parameters that decided how pixels became masks, such as ``foreground``. A model reads new files with them.

    Examples
    --------
    >>> masks = {f"wedge-{size}": np.tri(size, dtype=bool) for size in (20, 30)}
    >>> masks |= {f"bar-{size}": np.ones((size, 8), bool) for size in (20, 30)}
    >>> clips = [
    ...     benchbox.Clip(name, subject=name, label=name.split("-")[0], load=mask[None].copy)
    ...     for name, mask in masks.items()
    ... ]
    >>> dataset = benchbox.Dataset(clips, task="shape", synthetic=True)
    >>> results = benchbox.run("zernike", dataset=dataset)
    """

    clips: Sequence[Clip]
    _: KW_ONLY
    task: Task = "action"
    directional: bool | None = None
    synthetic: bool = False
    protocol: str = ""
    keeps_copies: bool = False
    absent: Sequence[Clip] = ()
    notes: Sequence[str] = ()
    read_parameters: Mapping[str, Any] = field(default_factory=dict)


class ClipInfo(Struct, frozen=True, array_like=True):
    """What a protocol knows about a clip.

    Attributes
    ----------
    name, subject, label, view, condition, take, role : str
        The same as in `Clip`.
    recording : int
        A number that clips of the same performance, and copies of each other, share.
    digest : str
        A digest of the clip's masks.

    Examples
    --------
    >>> def side_views(clips):
    ...     return [position for position, clip in enumerate(clips) if clip.view == "090"]
    """

    name: str
    subject: str
    label: str
    view: str
    condition: str
    take: str
    recording: int
    role: Role
    digest: str
