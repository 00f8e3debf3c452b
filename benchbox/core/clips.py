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
"""The facts about a clip that `--where` selects on and that scores are broken down by."""
LONG_GAP = 12
"""With more frames than this blank or missing, what follows is another stretch of a clip."""


def no_frames() -> Masks:
    return np.zeros((0, 1, 1), bool)


@dataclass(frozen=True)
class Clip:
    """One person's silhouettes over time. `load()` returns them as `(T, H, W)`, true or nonzero on the person."""

    name: str
    subject: str
    label: str
    load: Callable[[], Masks] = no_frames
    _: KW_ONLY
    view: str = ""
    condition: str = ""
    take: str = ""
    recording: str = ""
    """Clips that name the same recording show one performance, so no split separates them."""
    role: Role = ""
    """The clip's part in the dataset's published gait protocol, if it has one."""
    breaks: tuple[int, ...] = ()
    """The positions of the frames that follow a long gap of missing frames. No window is cut across one."""


@dataclass(frozen=True)
class Dataset:
    """Clips, and what their labels mean."""

    clips: Sequence[Clip]
    _: KW_ONLY
    task: Task = "action"
    """For `gait`, the label is the person. For `shape`, a clip is one image."""
    directional: bool | None = None
    """Whether the direction of travel tells classes apart, so that clips must not be mirrored. None has it measured."""
    synthetic: bool = False
    protocol: str = ""
    """The SPEC of its usual protocol, if that is not its task's."""
    keeps_copies: bool = False
    """Whether clips that are copies stay separate recordings, as a published benchmark counts them."""
    absent: Sequence[Clip] = ()
    """Clips that the published dataset should have and this copy lacks. They are reported, never loaded."""
    notes: Sequence[str] = ()
    """Sentences for every report on this data, such as how it is partial. They are published, so hold no paths."""
    read_parameters: Mapping[str, Any] = field(default_factory=dict)
    """The parameters that decided how pixels became masks, such as `foreground`. A model reads new files with them."""


class ClipInfo(Struct, frozen=True, array_like=True):
    """All that a protocol knows of a clip."""

    name: str
    subject: str
    label: str
    view: str
    condition: str
    take: str
    recording: int
    role: Role
    digest: str
