"""Choosing what `benchbox show` draws."""

import numpy as np

from benchbox import Array


def over_time(images: Array) -> dict[str, Array]:
    """Up to six evenly spaced steps of `(T, H, W)` images, by title."""
    return {f"step {t}": images[t] for t in np.linspace(0, len(images) - 1, 6).astype(int)}
