"""A shape's mask, from one image."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.clips import Clip
from benchbox.core.errors import InputError
from benchbox.datasets import store
from benchbox.datasets.decoding import DecodedClip
from benchbox.datasets.formats import images, masks, names
from benchbox.datasets.formats.sources import File, Source
from benchbox.datasets.read_settings import Foreground as Foreground
from benchbox.datasets.read_settings import ReadSettings


def read_shapes(path: Path, settings: ReadSettings) -> dict[int | None, Masks]:
    """An image file's `(H, W)` masks by object ID. The only key is None, unless `object=each` was given."""
    return {None: read_still_mask(File(str(path)).loaded(), settings.foreground)[0][0]}


def decode_still(clip: Clip, source: Source, foreground: Foreground) -> DecodedClip:
    file = source.files[0].loaded()
    if source.where != file.where or not names.has_extension(file.where, names.IMAGES):
        raise InputError(f"{source.where} is not an image, which a shape must be")
    mask, dark = read_still_mask(file, foreground)
    return DecodedClip(source.where, replace(clip, load=store.store_masks(mask)), dark=dark)


def read_still_mask(file: File, foreground: Foreground = "auto") -> tuple[Masks, bool | None]:
    """The mask as `(1, H, W)` and, where that had to be guessed, whether the shape is the darker part."""
    if images.has_several_frames(file):
        raise InputError(f"{file.where} has several frames, but a shape is one image")
    image = masks.numbers(images.still(file))
    grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    light = masks.upper_half(grey[np.newaxis], float(grey.min()) + float(grey.max()))
    if masks.has_alpha(image) and np.ptp(image[..., 3]) > 0:
        mask, dark = unstated(file, image), None
    elif foreground == "auto":
        dark = masks.true_fraction(masks.border_pixels(light)) > 1 / 2
        mask = unstated(file, ~image if dark and image.dtype.kind == "u" else image)
    else:
        mask, dark = light if foreground == "light" else ~light, None
    return mask, dark


def unstated(file: File, image: Array) -> Masks:
    """By the rules for a clip's masks, which know labels, colours, alpha and noise."""
    threshold = masks.threshold([image], lossy=images.lossy(file))
    if threshold.footage:
        raise InputError(
            f"{file.where} looks like a photograph, and not like a mask; segment it, or say folder:foreground=light "
            "or dark to cut it halfway between its darkest and lightest grey"
        )
    return threshold.masks(image[np.newaxis])
