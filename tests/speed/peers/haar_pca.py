"""The work of `haar-pca` before its transform, with OpenCV. Slices give the one subimage faster than PyWavelets."""

import cv2
import numpy as np
from peers.hu import tight


def describe(masks, spans, size=64):
    images = np.zeros((spans[-1][1], size, size), np.int8)
    for image, mask in zip(images, map(tight, masks.view(np.uint8)), strict=False):
        scale = np.array([(size - 1) / max(side - 1, 1) for side in mask.shape[::-1]])
        parts = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        cv2.polylines(image, [np.rint(points * scale).astype(np.int32) for points in parts], True, 1)
    rows = images[:, ::2] - images[:, 1::2]
    frames = abs(rows[..., ::2] + rows[..., 1::2]).reshape(len(images), -1) * np.float32(0.5)
    return [frames[start:stop] for start, stop in spans]
