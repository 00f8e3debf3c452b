"""The work of `chamfer-rtransform`, with OpenCV, whose chamfer weights are 0.955 and 1.369 in place of 3 and 4."""

import cv2
import numpy as np
from peers.opencv import tight
from peers.rtransform import r_transform


def curves(mask, levels=8):
    distances = cv2.distanceTransform(cv2.copyMakeBorder(tight(mask), 1, 1, 1, 1, cv2.BORDER_CONSTANT), cv2.DIST_L2, 3)
    step = distances.max() / levels
    return [r_transform(tight((distances > level * step).view(np.uint8))) for level in range(levels)]


def describe(masks, spans):
    spectra = abs(np.fft.rfft([curves(mask) for mask in masks[: spans[-1][1]].view(np.uint8)]))
    frames = (spectra[..., 1:] / spectra[..., :1]).reshape(len(spectra), -1)
    return [frames[start:stop] for start, stop in spans]
