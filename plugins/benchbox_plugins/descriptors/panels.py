"""Choosing what `benchbox show` draws."""

import numpy as np

from benchbox import Array


def spaced(length: int) -> list[int]:
    """Up to six evenly spaced positions, from the first to the last."""
    return sorted(set(np.linspace(0, length - 1, 6).astype(int).tolist()))


def over_time(images: Array) -> dict[str, Array]:
    """Some steps of `(T, H, W)` images, by title."""
    return {f"step {t}": images[t] for t in spaced(len(images))}
