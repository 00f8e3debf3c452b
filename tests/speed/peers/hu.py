"""The work of `hu`, with OpenCV."""

import cv2
import numpy as np


def tight(mask):
    left, top, width, height = cv2.boundingRect(mask)
    return mask[top : top + height, left : left + width]


def roots(images):
    invariants = np.array([cv2.HuMoments(cv2.moments(image))[:, 0] for image in images])
    return np.sign(invariants) * abs(invariants) ** (1 / np.array([1, 2, 2, 2, 4, 3, 4]))


def describe(masks, spans):
    frames = roots(map(tight, masks[: spans[-1][1]].view(np.uint8)))
    return [frames[start:stop] for start, stop in spans]
