"""What is recognised, and what follows from that."""

from dataclasses import dataclass

from benchbox.core.clips import Task


@dataclass(frozen=True)
class TaskFacts:
    identifies_people: bool
    """Whether the label is the subject."""
    protocol: str
    """The default. Like the windows and classifier, it is a SPEC."""
    windows: str
    sequence_windows: str = "sliding"
    """The default windows for a descriptor that gives sequences."""
    classifier: str = "nn"
    still: bool = False
    """Whether a clip is one image, so that reports speak of shapes, and of neither windows nor people."""


TASKS: dict[Task, TaskFacts] = {
    "action": TaskFacts(identifies_people=False, protocol="leave-subject-out", windows="sliding"),
    "gait": TaskFacts(identifies_people=True, protocol="same-view", windows="clip"),
    "shape": TaskFacts(
        identifies_people=False,
        protocol="retrieval",
        windows="clip",
        sequence_windows="clip",
        classifier="nn:metric=l1",
        still=True,
    ),
}
