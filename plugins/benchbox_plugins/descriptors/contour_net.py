"""`contour-net`: a small network on the outline, trained on synthetic shapes alone and run by OpenCV."""

import functools
import threading
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import benchbox
from benchbox import Array, Defaults, InputError, Masks, Picture
from benchbox_plugins.contour_net import inputs

SHIPPED_WEIGHTS = Path(inputs.__file__).with_name("weights.onnx")
VIEW_WEIGHTS = np.array([[1], [0.7], [0.7]], np.float32)
"""The outline itself counts more than its closed and its isotropic form."""
NETWORK_LOCK = threading.Lock()
"""An OpenCV network holds its input and output, so only one thread may use it at a time."""


def contour_net(mask: Masks, *, weights: Path | None = None) -> Array:
    """A learned vector for the outer contour, which ignores position, size, rotation and mirroring.

    weights: an ONNX file that you trained yourself, in place of the one that comes with benchbox
    """
    features = inputs.network_input(mask)
    weights_file = weights or SHIPPED_WEIGHTS
    with NETWORK_LOCK:
        network = load_network(weights_file, weights_file.stat().st_mtime_ns)
        network.setInput(features)
        embeddings = unit_length(network.forward())
    originals, mirror_images = np.split(embeddings, 2)
    return unit_length((VIEW_WEIGHTS * unit_length(originals + mirror_images)).ravel())


@functools.lru_cache(maxsize=2)
def load_network(path: Path, modified_time: int) -> cv2.dnn.Net:
    """`modified_time` is only a key for the cache, so that a file is read again after it is replaced."""
    try:
        return cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
    except (cv2.error, OSError):
        raise InputError(f"{path} is not an ONNX file; benchbox_plugins.contour_net.train writes one") from None


def unit_length(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def draw_steps(masks: Masks, **_: Any) -> list[Picture]:
    views = inputs.add_isotropic_view(inputs.outline_and_closing(masks[len(masks) // 2]))
    panels = {}
    for name, contour in zip(inputs.VIEW_NAMES, views, strict=True):
        centred = contour - contour.mean()
        points = 128 + 120 * np.column_stack([centred.real, -centred.imag]) / (np.abs(centred).max() or 1)
        image = cv2.fillPoly(np.zeros((256, 256, 3), np.uint8), [points.astype(np.int32)], (96, 96, 96))
        for x, y in points[inputs.ANCHORS].astype(int).tolist():
            cv2.circle(image, (x, y), 2, (255, 160, 0), cv2.FILLED)
        panels[name] = image
    return [Picture("The three contours that the network sees", panels)]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    cosine = "nn:metric=cosine"
    return [
        benchbox.Descriptor.per_frame(
            "contour-net",
            contour_net,
            action=Defaults(filters=["face-right"], classifier=cosine),
            gait=Defaults(filters=["face-right"], windows="clip", transforms=["pool"], classifier=cosine),
            cache=True,
            steps=draw_steps,
            developed_on=["mpeg7", "kimia-99", "kimia-216", "articulated"],
        )
    ]
