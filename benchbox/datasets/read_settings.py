"""How a user's own files become masks."""

from dataclasses import dataclass

from benchbox.core.clips import Task
from benchbox.core.errors import InputError
from benchbox.core.tasks import TASKS
from benchbox.datasets.formats.subtraction import Segmentation
from benchbox.datasets.ranges import Numbering
from benchbox.datasets.still_images import Foreground


@dataclass(frozen=True)
class ReadSettings:
    task: Task
    how: Segmentation
    foreground: Foreground
    numbering: Numbering

    def __post_init__(self) -> None:
        if self.still and self.how not in (Segmentation("auto"), Segmentation("masks")):
            raise InputError("a shape is one image, so it has no background to subtract; state foreground instead")
        if not self.still and self.foreground != "auto":
            raise InputError("foreground is only for task=shape")

    @property
    def still(self) -> bool:
        return TASKS[self.task].still
