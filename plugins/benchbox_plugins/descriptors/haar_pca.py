"""The Haar subimage of the contour, reduced by PCA. The paper is described in docs/methods/frames.md."""

from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins.descriptors.panels import over_time
from benchbox_plugins.geometry.contours import contours
from benchbox_plugins.transforms.pca import principal_axes

Size = Literal[16, 32, 64, 128, 256]


def contour_image(mask: Masks, size: int) -> Array:
    """The contours with their box stretched to a square, drawn one pixel wide however large the person is."""
    parts = contours(mask)
    left, top, width, height = cv2.boundingRect(np.concatenate(parts))
    scale = (size - 1) / np.maximum([width - 1, height - 1], 1)
    stretched = [np.rint((points - (left, top)) * scale).astype(np.int32) for points in parts]
    return cv2.polylines(np.zeros((size, size), np.float32), stretched, isClosed=True, color=1)


def haar(image: Array, name: str) -> Array:
    """The subimage cA, cH, cV or cD of one level of the orthonormal Haar transform."""
    upper, lower = image[::2], image[1::2]
    rows = upper - lower if name in ("cH", "cD") else upper + lower
    left, right = rows[:, ::2], rows[:, 1::2]
    return np.asarray((left - right if name in ("cV", "cD") else left + right) / 2)


def horizontal_detail(image: Array, signed: bool) -> Array:
    return haar(image, "cH") if signed else np.abs(haar(image, "cH"))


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
    detail = horizontal_detail(contour_image(mask, size), signed)
    if image_components:
        return own_components(detail, image_components).T.ravel()
    return detail.ravel()


def pictures(masks: Masks, *, size: Size, signed: bool, image_components: int | None) -> list[Picture]:
    images = {title: contour_image(mask, size) for title, mask in over_time(masks).items()}
    details = {title: horizontal_detail(image, signed) for title, image in images.items()}
    rows = [
        Picture(f"Contour at {size} x {size}", images),
        Picture("Haar subimages of step 0", {name: haar(images["step 0"], name) for name in ("cA", "cH", "cV", "cD")}),
        Picture("cH" if signed else "Magnitude of cH", details),
    ]
    if image_components:
        reduced = {title: own_components(detail, image_components) for title, detail in details.items()}
        rows.append(Picture("Each image's principal components", reduced))
    return rows


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    action = benchbox.Defaults(filters=["face-right"], transforms=["pca:components=20"], classifier="hmm")
    gait = benchbox.Defaults(filters=["face-right"], transforms=["pca:components=128"], classifier="hmm")
    return [
        benchbox.Descriptor.per_frame(
            "haar-pca",
            haar_pca,
            action=action,
            gait=gait,
            shape=benchbox.Defaults(transforms=["pca:components=20"]),
            cache=True,
            steps=pictures,
            developed_on=["weizmann", "casia-b"],
        )
    ]
