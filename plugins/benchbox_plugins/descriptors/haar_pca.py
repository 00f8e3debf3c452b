"""The Haar subimage of the contour, reduced by PCA. The paper is described in docs/methods/haar-hmm.md."""

from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins.contour import contours
from benchbox_plugins.transforms.pca import principal_axes

Size = Literal[16, 32, 64, 128, 256]


def contour_image(mask: Masks, size: int) -> Array:
    """The contours with their box stretched to a square, drawn one pixel wide however large the person is."""
    parts = contours(mask)
    left, top, width, height = cv2.boundingRect(np.concatenate(parts))
    scale = (size - 1) / max(width - 1, 1), (size - 1) / max(height - 1, 1)
    stretched = [np.rint((points - (left, top)) * scale).astype(np.int32) for points in parts]
    return np.asarray(cv2.polylines(np.zeros((size, size), np.float32), stretched, isClosed=True, color=1))


def haar(image: Array, name: str) -> Array:
    """The subimage cA, cH, cV or cD of one step of the orthonormal Haar transform."""
    rows = image[::2] - image[1::2] if name in ("cH", "cD") else image[::2] + image[1::2]
    both = rows[:, ::2] - rows[:, 1::2] if name in ("cV", "cD") else rows[:, ::2] + rows[:, 1::2]
    return np.asarray(both / 2)


def own_components(subimage: Array, count: int) -> Array:
    """`(rows, count)`: the subimage's rows on their own principal axes, with zeros for axes that it lacks."""
    scores = principal_axes(subimage, count).project(subimage)
    return np.pad(scores, [(0, 0), (0, count - scores.shape[1])])


def haar_pca(
    mask: Masks,
    *,
    size: Size = 64,
    signed: bool = False,
    image_components: Annotated[int, Meta(ge=1, le=128)] | None = None,
) -> Array:
    """The horizontal Haar detail of the contour, for PCA and a hidden Markov model.

    size: the paper's l, the side of the square that the contour is stretched to
    signed: keep the detail's sign, which flips when an edge moves by one pixel
    image_components: the paper's m, for a PCA of each image alone; give it with --transform none.
        Without it, m is the components of the transform pca, which is fitted across the training frames
    """
    detail = haar(contour_image(mask, size), "cH")
    detail = detail if signed else np.abs(detail)
    return (own_components(detail, image_components).T if image_components else detail).ravel()


def steps(masks: Masks, *, size: Size, signed: bool, image_components: int | None) -> list[Picture]:
    frames = np.unique(np.linspace(0, len(masks) - 1, 6).astype(int)).tolist()
    images = {f"step {frame}": contour_image(masks[frame], size) for frame in frames}
    first = images["step 0"]
    details = {
        f"step {frame}": haar_pca(masks[frame], size=size, signed=signed).reshape(size // 2, -1) for frame in frames
    }
    pictures = [
        Picture(f"Contour at {size} x {size}", images),
        Picture("Haar subimages of step 0", {name: haar(first, name) for name in ("cA", "cH", "cV", "cD")}),
        Picture("cH" if signed else "Magnitude of cH", details),
    ]
    if image_components:
        reduced = {title: own_components(detail, image_components) for title, detail in details.items()}
        pictures.append(Picture("Each image's principal components", reduced))
    return pictures


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    action, gait = (
        benchbox.Defaults(filters=["face-right"], transforms=[f"pca:components={count}"], classifier="hmm")
        for count in (20, 128)
    )
    return [
        benchbox.Descriptor.per_frame(
            "haar-pca",
            haar_pca,
            action=action,
            gait=gait,
            cache=True,
            steps=steps,
            developed_on=["weizmann", "casia-b"],
        )
    ]
