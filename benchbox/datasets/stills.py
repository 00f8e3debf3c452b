"""A shape's mask, from one image."""

from dataclasses import replace
from typing import Literal, TypeAlias

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks
from benchbox.core.clips import Clip
from benchbox.core.errors import InputError
from benchbox.datasets import store
from benchbox.datasets.decoding import Decoded
from benchbox.datasets.formats import images, masks, names
from benchbox.datasets.formats.sources import Source

Foreground: TypeAlias = Literal["auto", "light", "dark"]


def decode(clip: Clip, source: Source, foreground: Foreground) -> Decoded:
    file = source.files[0].loaded()
    if not names.is_a(file.where, names.IMAGES):
        raise InputError(f"{file.where} is not an image, which a shape must be")
    if images.animated(file):
        raise InputError(f"{file.where} has several frames, but a shape is one image")
    frames = images.still(file)[np.newaxis]
    return Decoded(source.where, replace(clip, load=store.put(mask(frames, foreground))))


def mask(frames: Array, foreground: Foreground) -> Masks:
    grey = frames if frames.ndim == 3 else cv2.cvtColor(masks.numbers(frames[0]), cv2.COLOR_BGR2GRAY)[np.newaxis]
    light = masks.upper_half(grey, float(grey.min()) + float(grey.max()))
    return light if foreground == "light" else ~light
