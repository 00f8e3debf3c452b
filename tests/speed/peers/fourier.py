"""The work of `fourier`, with OpenCV's contours and one FFT for the clip."""

import cv2
import numpy as np
from peers.hu import tight

STEPS = np.arange(256) / 256


def boundary(mask):
    parts = cv2.findContours(tight(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    points = max(parts, key=cv2.contourArea)
    closed = np.concatenate([points[:1], points, points[:1]]).astype(float).view(complex).ravel()
    travelled = abs(closed[1:] - closed[:-1]).cumsum()
    return np.interp(STEPS * travelled[-1], travelled, closed[1:])


def describe(masks, spans, harmonics=16):
    spectra = abs(np.fft.fft(np.conj([boundary(mask) for mask in masks[: spans[-1][1]].view(np.uint8)])))
    frames = spectra[:, np.r_[-harmonics:0, 2 : harmonics + 1]] / spectra[:, 1:2]
    return [frames[start:stop] for start, stop in spans]
