"""The work of `rtransform`, with OpenCV's DFT.

R(angle) is the integral of the shape's autocorrelation along a line through its origin. That is quicker than projecting
by a sparse matrix, and far quicker than `skimage.transform.radon`.
"""

import functools

import cv2
import numpy as np
from peers.opencv import tight


@functools.cache
def rays(height, width, angles=180):
    """Points a pixel apart on half of each line, in an autocorrelation of this size that wraps around."""
    turn, steps = np.arange(angles) * np.pi / angles, np.arange(np.hypot(height, width) / 2) + 0.5
    x, y = np.outer(np.sin(turn), steps), np.outer(-np.cos(turn), steps)
    outside = (x > width / 2) | (abs(y) > height / 2)
    return np.float32(np.where(outside, -9, x)), np.float32(y % height)


def r_transform(shape):
    height, width = (cv2.getOptimalDFTSize(side + 1) * 2 for side in shape.shape)
    padded = np.zeros((height, width), np.float32)
    padded[: len(shape), : shape.shape[1]] = shape
    spectrum = cv2.dft(padded, nonzeroRows=len(shape))
    correlation = cv2.idft(cv2.mulSpectrums(spectrum, spectrum, 0, conjB=True), flags=cv2.DFT_REAL_OUTPUT)
    return cv2.remap(np.vstack([correlation, correlation[0]]), *rays(height, width), cv2.INTER_LINEAR).sum(axis=1)


def describe(masks, spans):
    frames = np.array([r_transform(tight(mask)) for mask in masks[: spans[-1][1]].view(np.uint8)])
    frames /= np.pi * frames.mean(axis=1, keepdims=True)
    return [frames[start:stop] for start, stop in spans]
