"""The three recognition tasks, and the default settings of each."""

from dataclasses import dataclass

from benchbox.core.clips import Task


@dataclass(frozen=True)
class TaskProperties:
    """What a task recognises, and its default protocol, windows and classifier as SPECs."""

    identifies_people: bool
    """Whether the label is the subject."""
    protocol: str
    windows: str
    sequence_windows: str = "sliding"
    """The default windows for a descriptor that gives sequences."""
    classifier: str = "nn"
    still: bool = False
    """Whether a clip is one image, so that reports speak of shapes and not of windows or people."""


TASKS: dict[Task, TaskProperties] = {
    "action": TaskProperties(identifies_people=False, protocol="leave-subject-out", windows="sliding"),
    "gait": TaskProperties(identifies_people=True, protocol="same-view", windows="clip"),
    "shape": TaskProperties(
        identifies_people=False,
        protocol="retrieval",
        windows="clip",
        sequence_windows="clip",
        classifier="nn:metric=l1",
        still=True,
    ),
}
