"""The work of `mhi-lbp` on actions. Comparing shifted slices is quicker than scikit-image's or mahotas's patterns."""

import cv2
import numpy as np
from peers.mhi_hu import history

RING = (1, 2), (0, 2), (0, 1), (0, 0), (1, 0), (2, 0), (2, 1), (2, 2)
BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
UNIFORM = (np.roll(BITS, 1, axis=1) != BITS).sum(axis=1) <= 2
BIN_OF = np.where(UNIFORM, UNIFORM.cumsum() - 1, 58)
CELLS = 59 * np.add.outer(np.arange(48) // 12 * 4, np.arange(48) // 12)


def texture(window):
    image = cv2.copyMakeBorder(history(window), 2, 2, 2, 2, cv2.BORDER_CONSTANT) * np.uint16(65535 // len(window))
    square = cv2.resize(image, (48, 48), interpolation=cv2.INTER_AREA)
    padded = cv2.copyMakeBorder(square, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    codes = sum((padded[y : y + 48, x : x + 48] > square) * np.uint8(1 << bit) for bit, (y, x) in enumerate(RING))
    return np.sqrt(np.bincount((CELLS + BIN_OF.take(codes)).ravel(), minlength=16 * 59) / 48**2)


def describe(masks, spans):
    return [texture(masks[start:stop]) for start, stop in spans]
