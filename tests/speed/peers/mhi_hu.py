"""The work of `mhi-hu` on actions, with numpy and OpenCV."""

import numpy as np
from peers.hu import roots, tight


def history(window):
    """The number of the last frame that covers each pixel, within the box of them all."""
    numbers = np.arange(1, len(window) + 1, dtype=np.uint8)
    return tight((window.view(np.uint8) * numbers[:, None, None]).max(axis=0))


def describe(masks, spans):
    ages = [(history(masks[start:stop]), np.float32(stop - start)) for start, stop in spans]
    return np.hstack([roots((age > 0).view(np.uint8) for age, _ in ages), roots(age / length for age, length in ages)])
