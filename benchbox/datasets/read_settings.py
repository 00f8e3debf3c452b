"""The settings that decide how images, videos and arrays become masks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias

from benchbox.core.clips import Task
from benchbox.core.errors import InputError
from benchbox.core.tasks import TASKS
from benchbox.datasets.formats.subtraction import Segmentation
from benchbox.datasets.formats.thresholding import Foreground as Foreground
from benchbox.datasets.formats.time_axis import TimeAxis as TimeAxis

Shade: TypeAlias = Literal["light", "dark"]
Numbering: TypeAlias = Literal["position", "name"]
ObjectChoice: TypeAlias = Literal["auto", "each", "all"] | int


@dataclass(frozen=True)
class ReadSettings:
    """How pixels become masks. Each field means what the `folder` dataset's parameter of the same name means."""

    task: Task = "action"
    segmentation: Segmentation = field(default_factory=Segmentation)
    """How silhouettes are cut out of camera footage."""
    foreground: Foreground = "auto"
    numbering: Numbering = "position"
    threshold: float | None = None
    time_axis: TimeAxis = "auto"
    object: ObjectChoice = "auto"
    clean: bool = True
    usual_foreground: Shade | None = None
    """The shade of the shapes that a model was fitted on. It decides for an image whose own border cannot."""

    def __post_init__(self) -> None:
        subtracts = self.segmentation.silhouettes not in ("auto", "masks") or self.segmentation.background is not None
        if self.still and self.segmentation not in (Segmentation("auto"), Segmentation("masks")):
            raise InputError("a shape is one image, so it has no background to subtract; state foreground instead")
        if subtracts and self.states_mask_values:
            raise InputError(
                "foreground, threshold and object are for frames that hold masks, "
                "so they cannot be combined with background subtraction"
            )
        if self.object == "each" and not self.still:
            raise InputError(
                "object=each is only for task=shape. For clips, choose one object with object=ID, "
                "or list each object in a CSV file that has the column object"
            )
        if isinstance(self.object, int) and (self.threshold is not None or self.foreground != "auto"):
            raise InputError("object=ID already says which pixels are the shape; leave out foreground and threshold")
        if isinstance(self.time_axis, int) and self.time_axis not in range(-4, 4):
            raise InputError(f"time_axis={self.time_axis}: expected first, last, or an axis from 0 to 3")

    @classmethod
    def from_parameters(cls, task: Task, parameters: Mapping[str, Any]) -> "ReadSettings":
        """The settings among the parameters of the `folder` dataset. Its other parameters are ignored."""

        def parameters_for(settings_class: type[Any]) -> dict[str, Any]:
            return {item.name: parameters[item.name] for item in fields(settings_class) if item.name in parameters}

        arguments = parameters_for(cls)
        arguments.update(task=task, segmentation=Segmentation(**parameters_for(Segmentation)))
        return cls(**arguments)

    @property
    def still(self) -> bool:
        """Whether each image is a shape of its own, and not a frame of a clip."""
        return TASKS[self.task].still

    @property
    def states_mask_values(self) -> bool:
        """Whether the user has said which values are foreground, so that the frames cannot be camera footage."""
        return self.foreground != "auto" or self.threshold is not None or isinstance(self.object, int)


DEFAULT_SETTINGS = ReadSettings()
PUBLISHED_MASKS = ReadSettings(segmentation=Segmentation("masks"), object="all")
"""For the built-in datasets, whose frames are known to hold one person's masks."""
