"""The horizontal Haar detail of the contour, reduced by PCA. docs/methods/frames.md describes the paper."""

from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins.descriptors.feature_names import combine_names, numbered_names
from benchbox_plugins.descriptors.step_pictures import panels_over_time
from benchbox_plugins.geometry.contours import external_contours
from benchbox_plugins.transforms.pca import principal_axes

SUBBANDS = ("cA", "cH", "cV", "cD")
"""The approximation, and the horizontal, vertical and diagonal details."""


def haar_pca(
    mask: Masks,
    *,
    size: Literal[16, 32, 64, 128, 256] = 64,
    signed: bool = False,
    image_components: Annotated[int, Meta(ge=1, le=128)] | None = None,
) -> Array:
    """The horizontal Haar wavelet detail of the contour, for PCA and a hidden Markov model.

    size: the side in pixels of the square that the contour is stretched to; the paper calls it l
    signed: whether to keep the sign of the detail, which flips when an edge moves by one pixel
    image_components: the number of principal components (the paper's m), if each image gets a PCA of its own; use it
        with --transform none. By default, the transform pca is fitted across all the training frames instead
    """
    detail = horizontal_detail(contour_image(mask, size), signed)
    if image_components:
        return project_on_image_axes(detail, image_components).T.ravel()
    return detail.ravel()


def contour_image(mask: Masks, size: int) -> Array:
    """Stretch the contours' bounding box to a square, and draw them one pixel wide, however large the person is."""
    contours = external_contours(mask)
    left, top, width, height = cv2.boundingRect(np.concatenate(contours))
    scale = (size - 1) / np.maximum([width - 1, height - 1], 1)
    stretched = [np.rint((points - (left, top)) * scale).astype(np.int32) for points in contours]
    return cv2.polylines(np.zeros((size, size), np.float32), stretched, isClosed=True, color=1)


def horizontal_detail(image: Array, signed: bool) -> Array:
    """Return the subimage cH, or its magnitude."""
    detail = haar_subimage(image, "cH")
    return detail if signed else np.abs(detail)


def haar_subimage(image: Array, subband: str) -> Array:
    """Return one of the four `SUBBANDS` of one level of the orthonormal Haar transform."""
    upper, lower = image[::2], image[1::2]
    rows = upper - lower if subband in ("cH", "cD") else upper + lower
    left, right = rows[:, ::2], rows[:, 1::2]
    columns = left - right if subband in ("cV", "cD") else left + right
    return np.asarray(columns / 2)


def project_on_image_axes(subimage: Array, n_components: int) -> Array:
    """Project an image's rows on their own principal axes. If it has too few axes, the other columns are zero."""
    scores = principal_axes(subimage, n_components).project(subimage)
    return np.pad(scores, [(0, 0), (0, n_components - scores.shape[1])])


def name_features(*, size: int, signed: bool, image_components: int | None) -> list[str]:
    rows = numbered_names("row", size // 2)
    if image_components:
        return combine_names(["haar"], numbered_names("component", image_components), rows)
    return combine_names(["haar"], rows, numbered_names("column", size // 2))


def draw_steps(masks: Masks, *, size: int, signed: bool, image_components: int | None) -> list[Picture]:
    images = {title: contour_image(mask, size) for title, mask in panels_over_time(masks).items()}
    subimages = {subband: haar_subimage(images["step 0"], subband) for subband in SUBBANDS}
    details = {title: horizontal_detail(image, signed) for title, image in images.items()}
    pictures = [
        Picture(f"The contour, stretched to {size} x {size}", images),
        Picture("The Haar subimages of step 0", subimages),
        Picture("The horizontal detail cH" if signed else "The magnitude of the horizontal detail cH", details),
    ]
    if image_components:
        projections = {title: project_on_image_axes(detail, image_components) for title, detail in details.items()}
        pictures.append(Picture("Each image's principal components", projections))
    return pictures


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    return [
        benchbox.Descriptor.per_frame(
            "haar-pca",
            haar_pca,
            action=benchbox.Defaults(filters=["face-right"], transforms=["pca:components=20"], classifier="hmm"),
            gait=benchbox.Defaults(filters=["face-right"], transforms=["pca:components=128"], classifier="hmm"),
            shape=benchbox.Defaults(transforms=["pca:components=20"]),
            cache=True,
            steps=draw_steps,
            feature_names=name_features,
            developed_on=["weizmann", "casia-b"],
        )
    ]
