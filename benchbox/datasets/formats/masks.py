"""Telling the person from the background in pictures of masks, however they were saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from benchbox.core.arrays import Array, Masks

FAINT = 16
"""Grey levels. Less contrast is compression noise in a lossy file, and labels such as 0, 1, 2 in any other."""


@dataclass(frozen=True)
class Shades:
    """How one clip's masks are painted."""

    dark: bool
    """Whether the person is darker than the background."""
    noise: float
    """A frame with no more contrast than this is blank."""
    plain: bool
    """Whether the frames look like masks, and not like a filmed scene."""

    @classmethod
    def of(cls, sample: Sequence[Array], *, lossy: bool) -> Self:
        greys = np.stack([grey(frame) for frame in sample])
        contrasts = greys.max(axis=(1, 2)).astype(float) - greys.min(axis=(1, 2))
        contrast = contrasts.max()
        noise = FAINT if lossy and contrast != 1 else contrast / 4 if greys.dtype.kind == "f" else 0
        if contrast <= noise:
            return cls(dark=bool(greys.min() > 127 or greys.min() == 1), noise=noise, plain=True)
        frame = greys[contrasts.argmax()]
        low, high = float(frame.min()), float(frame.max())
        telling = greys[contrasts > contrast / 2]
        border = np.concatenate([telling[:, 0], telling[:, -1], telling[:, :, 0], telling[:, :, -1]], axis=1)
        inner = frame[:: 1 + len(frame) // 64, :: 1 + len(frame) // 64].astype(float)
        between = np.minimum(inner - low, high - inner) / contrast
        plain = np.mean(between < 1 / 32) >= 0.5 and np.mean(between < 1 / 8) >= 0.7
        return cls(dark=bool(np.mean(border > (low + high) / 2) > 2 / 3), noise=noise, plain=bool(plain))

    def masks(self, frames: Array) -> Masks:
        """Each frame cut halfway between its darkest and lightest, which is where a soft edge lies."""
        greys = frames if frames.ndim == 3 and frames.dtype != bool else np.stack([grey(frame) for frame in frames])
        low, high = greys.min(axis=(1, 2)), greys.max(axis=(1, 2))
        contrast = high.astype(float) - low
        cut = low + contrast / 2
        if greys.dtype.kind != "f":
            cut = np.where(contrast < FAINT, high - 1.0 if self.dark else low, np.floor(cut))
        level = cut.clip(low, high).astype(greys.dtype)[:, None, None]
        masks: Masks = greys <= level if self.dark else greys > level
        masks[contrast <= self.noise] = False
        return masks


def grey(frame: Array) -> Array:
    if frame.dtype == bool:
        frame = frame.view(np.uint8)
    if frame.ndim == 2:
        return frame
    if frame.shape[2] == 4 and (alpha := frame[..., 3]).min() < alpha.max():
        return alpha
    return cv2.cvtColor(frame if frame.dtype == np.uint8 else frame.astype(np.float32), cv2.COLOR_BGR2GRAY)


def colourful(sample: Sequence[Array]) -> bool:
    """Whether anything but a few stray pixels has a hue."""
    return any(np.mean(np.ptp(frame[::4, ::4], axis=2) > 48) > 0.002 for frame in sample)
