"""The masks to label. For a model of shapes, a folder is not one clip, and an image is read as a dataset's shape is."""

from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted

from benchbox.core.arrays import Masks
from benchbox.datasets import frames, still_images
from benchbox.datasets.formats import images, names, walk
from benchbox.datasets.formats.subtraction import Segmentation


def files_at(path: Path) -> list[Path]:
    """A folder's images in natural order, or else the one file."""
    if not path.is_dir():
        return [path]
    source = walk.source_at(path)
    return natsorted(path / Path(file.where).relative_to(source.where) for file in source.files)


def check_readable(path: Path) -> None:
    """Refuse a file before the learning, whatever the task turns out to be."""
    frames.frame_count(files_at(path)[0])


def masks(path: Path, how: Segmentation = frames.AUTO, *, still: bool) -> Iterator[Masks]:
    if not still:
        yield from frames.iter_masks(path, how)
        return
    for own in files_at(path):
        [file] = walk.source_at(own).files
        if how == frames.AUTO and names.has_extension(file.where, names.IMAGES) and not images.has_several_frames(file):
            yield from still_images.read_still_mask(file.loaded())[0]
        else:
            yield from frames.iter_masks(own, how)
