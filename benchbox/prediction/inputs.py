"""The masks to label. Files and arrays are read by the rules, and with the settings, that read the training data."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from natsort import natsorted

from benchbox.core.arrays import Array, Masks
from benchbox.core.errors import InputError
from benchbox.datasets import frames, still_images
from benchbox.datasets.formats import images, names, subtraction, walk
from benchbox.datasets.read_settings import ReadSettings
from benchbox.prediction.model import Model

if TYPE_CHECKING:
    from benchbox.datasets.formats.video import VideoReader

MASK_VALUE_PARAMETERS = ("foreground", "threshold", "object")


def settings_for(model: Model, silhouettes: subtraction.Method | None, background: Path | None) -> ReadSettings:
    """The model's settings for reading, overruled by what the user says of the new footage."""
    parameters = dict(model.read_parameters)
    if background or silhouettes in ("median", "mixture"):
        parameters = {name: value for name, value in parameters.items() if name not in MASK_VALUE_PARAMETERS}
    if background and parameters.get("silhouettes") == "masks":
        del parameters["silhouettes"]
    if silhouettes:
        parameters["silhouettes"] = silhouettes
    return ReadSettings.from_parameters(model.dataset.task, parameters | {"background": background})


def list_images(path: Path) -> list[Path]:
    """A folder's images in natural order, or else the one file."""
    if not path.is_dir():
        return [path]
    source = walk.clip_source_on_disk(path)
    return natsorted(path / Path(file.where).relative_to(source.where) for file in source.files)


def require_readable(path: Path) -> None:
    """Refuse a missing file or a damaged video before the time is spent on fitting a model."""
    walk.clip_source_on_disk(path)
    open_video(path)


def is_single_image(path: Path) -> bool:
    [file] = walk.clip_source_on_disk(path).files
    return names.has_extension(file.where, names.IMAGES) and not images.has_several_frames(file)


def open_video(path: Path) -> "VideoReader | None":
    """A reader for the path if it is a video, and otherwise None."""
    if path.is_dir() or not names.has_extension(path.name, names.VIDEOS):
        return None
    from benchbox.datasets.formats.video import VideoReader

    return VideoReader(walk.clip_source_on_disk(path).files[0])


def read_shapes(path: Path, settings: ReadSettings) -> Iterator[tuple[str, Masks]]:
    """The name and mask of each shape in an image, a folder of images, a stack or a video."""
    for file in list_images(path):
        if is_single_image(file):
            for object_id, mask in still_images.read_shapes(file, settings).items():
                yield str(file) if object_id is None else f"{file}#{object_id}", mask
        else:
            for mask in frames.iter_masks(file, settings):
                yield str(file), mask


def masks_from_arrays(arrays: Iterable[Any], settings: ReadSettings) -> Iterator[Masks]:
    """Turn an array, or an iterable of frames, into masks as if it had been saved to a file."""
    if isinstance(arrays, np.ndarray) and arrays.ndim >= 2:
        yield from convert_array(arrays, settings)
        return
    remaining = (require_image(number, frame) for number, frame in enumerate(arrays))
    if settings.still:
        for image in remaining:
            yield from convert_array(image[np.newaxis], settings)
        return
    for frame in remaining:
        if frame.dtype != bool or frame.ndim != 2:
            # A threshold or a background is chosen for a whole clip, so these frames cannot be streamed.
            clip = list(itertools.chain([frame], remaining))
            if len({image.shape for image in clip}) == 1:
                yield from convert_array(np.stack(clip), settings)
            else:
                yield from (convert_array(image[np.newaxis], settings)[0] for image in clip)
        else:
            yield ~frame if frame.all() else frame  # A frame without any background shows no shape.


def convert_array(array: Array, settings: ReadSettings) -> Masks:
    if array.dtype == bool:  # It is true on the shape, whatever the training files looked like.
        segmentation = subtraction.Segmentation("masks")
        settings = replace(settings, segmentation=segmentation, foreground="light", threshold=None, object="auto")
    return frames.masks_from_array(array, settings)


def require_image(number: int, frame: Any) -> Array:
    image = np.asarray(frame)
    if image.ndim != 2 and image.shape[2:] not in ((3,), (4,)):
        raise InputError(f"frame {number} has the shape {image.shape}; a frame is (H, W), or (H, W, 3) in RGB")
    return image
