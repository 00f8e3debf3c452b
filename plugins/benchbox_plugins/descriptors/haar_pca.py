"""The Haar subimage of the contour, reduced by PCA. The paper is described in docs/methods/haar-hmm.md."""

import itertools
from collections.abc import Sequence
from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture, Span
from benchbox_plugins.contour import contours
from benchbox_plugins.panels import over_time
from benchbox_plugins.transforms.pca import principal_axes

Size = Literal[16, 32, 64, 128, 256]


def contour_images(masks: Masks, size: int) -> Array:
    """Each frame's contours with their box stretched to a square, drawn one pixel wide however large the person is."""
    frames = contours(masks)
    parts = [points for frame in frames for points in frame]
    counts = np.array([sum(map(len, frame)) for frame in frames])
    points, starts = np.concatenate(parts)[:, 0].T.copy(), counts.cumsum() - counts
    points -= np.minimum.reduceat(points, starts, axis=1).repeat(counts, axis=1)
    scales = (size - 1) / np.maximum(np.maximum.reduceat(points, starts, axis=1), 1)
    x, y = np.rint(points * scales.repeat(counts, axis=1)).astype(np.int32)
    stretched = np.column_stack([x, y + np.arange(0, len(masks) * size, size, dtype=np.int32).repeat(counts)])
    loops = [stretched[a:b] for a, b in itertools.pairwise([0, *itertools.accumulate(map(len, parts))])]
    tall = cv2.polylines(np.zeros((len(masks) * size, size), np.int8), loops, isClosed=True, color=1)
    return np.reshape(tall, (-1, size, size))


def haar(images: Array, name: str) -> Array:
    """The subimage cA, cH, cV or cD of one step of the orthonormal Haar transform on the last two axes."""
    upper, lower = images[..., ::2, :], images[..., 1::2, :]
    rows = upper - lower if name in ("cH", "cD") else upper + lower
    both = rows[..., ::2] - rows[..., 1::2] if name in ("cV", "cD") else rows[..., ::2] + rows[..., 1::2]
    return np.asarray(both * np.float32(0.5))


def details(images: Array, signed: bool) -> Array:
    subimages = haar(images, "cH")
    return subimages if signed else np.abs(subimages, out=subimages)


def own_components(subimage: Array, count: int) -> Array:
    """`(rows, count)`: the subimage's rows on their own principal axes, with zeros for axes that it lacks."""
    scores = principal_axes(subimage, count).project(subimage)
    return np.pad(scores, [(0, 0), (0, count - scores.shape[1])])


def haar_pca(
    masks: Masks,
    spans: Sequence[Span],
    *,
    size: Size = 64,
    signed: bool = False,
    image_components: Annotated[int, Meta(ge=1, le=128)] | None = None,
) -> list[Array]:
    """The horizontal Haar detail of the contour, for PCA and a hidden Markov model.

    size: the paper's l, the side of the square that the contour is stretched to
    signed: keep the detail's sign, which flips when an edge moves by one pixel
    image_components: the paper's m, for a PCA of each image alone; give it with --transform none.
        Without it, m is the components of the transform pca, which is fitted across the training frames
    """
    frames = details(contour_images(masks, size), signed)
    if image_components:
        frames = np.array([own_components(detail, image_components).T for detail in frames])
    return [frames[start:stop].reshape(stop - start, -1) for start, stop in spans]


def steps(masks: Masks, *, size: Size, signed: bool, image_components: int | None) -> list[Picture]:
    images = contour_images(masks, size).astype(np.float32)
    subimages = details(images, signed)
    pictures = [
        Picture(f"Contour at {size} x {size}", over_time(images)),
        Picture("Haar subimages of step 0", {name: haar(images[0], name) for name in ("cA", "cH", "cV", "cD")}),
        Picture("cH" if signed else "Magnitude of cH", over_time(subimages)),
    ]
    if image_components:
        reduced = {title: own_components(detail, image_components) for title, detail in over_time(subimages).items()}
        pictures.append(Picture("Each image's principal components", reduced))
    return pictures


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    action, gait = (
        benchbox.Defaults(filters=["face-right"], transforms=[f"pca:components={count}"], classifier="hmm")
        for count in (20, 128)
    )
    return [
        benchbox.Descriptor.per_clip(
            "haar-pca",
            haar_pca,
            sequence=True,
            action=action,
            gait=gait,
            cache=True,
            nogil=True,
            steps=steps,
            developed_on=["weizmann", "casia-b"],
        )
    ]
