"""One clip's masks, streamed from a video, a folder of images or a .npy stack in bounded memory."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError
from benchbox.datasets.formats import masks as binary
from benchbox.datasets.formats import names, readers, subtraction
from benchbox.datasets.formats.readers import Reader
from benchbox.datasets.formats.subtraction import Segmentation

AUTO = Segmentation()
MASKS = Segmentation("masks")
GLANCE = 5
"""The frames that tell how masks are painted."""
SCENE = 31
"""The frames that a background is learnt from, unless they would take more than `SCENE_BYTES`."""
SCENE_BYTES = 2**28


def masks(path: Path, how: Segmentation = AUTO) -> Iterator[Masks]:
    """Each frame's `(H, W)` mask, blank ones too."""
    with readers.opened(readers.source_at(path)) as reader:
        for block in Masker(reader, how).blocks():
            yield from block


def colours(path: Path) -> Iterator[Array]:
    """Each frame as `(H, W, 3)` bytes in OpenCV's order: blue, green, red."""
    with readers.opened(readers.source_at(path)) as reader:
        yield from map(subtraction.colour, chain.from_iterable(reader.blocks()))


def fps(path: Path) -> float | None:
    """A video's frames a second; None for other clips, and for a video that does not say."""
    if path.is_dir() or not names.is_a(path.name, names.VIDEOS):
        return None
    with readers.opened(readers.source_at(path)) as reader:
        return reader.fps if isinstance(reader, readers.Video) and reader.fps > 0 else None


def length(path: Path) -> int | None:
    """The number of frames, for a progress bar: some video formats give only an estimate, or none."""
    with readers.opened(readers.source_at(path)) as reader:
        return reader.length or None


class Masker:
    """Turns a reader's frames into masks: as they are if they hold masks, and else by subtracting the background."""

    def __init__(self, reader: Reader, how: Segmentation, scene: Sequence[Array] = ()) -> None:
        """`scene` holds frames of the background, in place of `how.background` or the reader's own."""
        self.reader, self.how, self.scene = reader, how, scene
        if not (glance := reader.sample(GLANCE)):
            raise InputError(f"{reader.where} holds no frames")
        self.height, self.width = glance[0].shape[:2]
        self.shades = binary.Shades.of(glance, lossy=reader.lossy)
        self.filmed = how.silhouettes != "masks"
        if how.silhouettes == "auto" and not scene:
            self.filmed = not self.shades.plain or (isinstance(reader, readers.Video) and binary.colourful(glance))

    def blocks(self, start: int = 0) -> Iterator[Masks]:
        """The masks from frame `start` on, a few at a time."""
        if not self.filmed:
            return map(self.shades.masks, self.reader.blocks(start))
        subtract = subtraction.subtractor(self.scene or self.background(), self.how)
        return (
            np.stack([subtract(subtraction.colour(frame)) for frame in block]) for block in self.reader.blocks(start)
        )

    def background(self) -> list[Array]:
        if self.how.background is None:
            return scenery(self.reader)
        with readers.opened(readers.source_at(self.how.background)) as reader:
            scene = scenery(reader)
        if scene[0].shape[:2] != (self.height, self.width):
            raise InputError(
                f"the background {reader.where} is {scene[0].shape[1]} x {scene[0].shape[0]}, "
                f"but {self.reader.where} is {self.width} x {self.height}; they must have one size"
            )
        return scene


def scenery(reader: Reader) -> list[Array]:
    """Colour frames from all through the reader."""
    if not (first := reader.sample(1)):
        raise InputError(f"{reader.where} holds no frames")
    count = min(SCENE, SCENE_BYTES // subtraction.colour(first[0]).nbytes)
    return [subtraction.colour(frame) for frame in reader.sample(count)]
