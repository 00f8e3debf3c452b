"""What several peers ask of OpenCV: a mask's box, and Hu's invariants."""

import cv2
import numpy as np


def tight(mask):
    left, top, width, height = cv2.boundingRect(mask)
    return mask[top : top + height, left : left + width]


def roots(images):
    invariants = np.array([cv2.HuMoments(cv2.moments(image))[:, 0] for image in images])
    return np.sign(invariants) * abs(invariants) ** (1 / np.array([1, 2, 2, 2, 4, 3, 4]))
