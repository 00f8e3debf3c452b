"""Six region measures of each frame. They are the simplest baseline, which a new descriptor should beat."""

import cv2
import numpy as np

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins.descriptors.step_pictures import draw_curves_on_silhouette, ellipse_of_second_moments
from benchbox_plugins.geometry.contours import external_contours

FEATURE_NAMES = ("aspect_ratio", "extent", "solidity", "roundness", "eccentricity", "euler_number")
PIXEL_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)], np.int32)


def geometry(mask: Masks) -> Array:
    """Each frame's aspect ratio, extent, solidity, roundness, eccentricity and Euler number.

    The aspect ratio is the width of the bounding box divided by its height. The extent is the area A divided by the
    area of that box, and the solidity is A divided by the area of the convex hull. The roundness is P^2 / (4 pi A),
    where P is the number of boundary pixels. The eccentricity is that of the ellipse with the same second moments. The
    Euler number is the number of 8-connected parts minus the number of holes. All parts are measured together.
    """
    import mahotas

    height, width = mask[benchbox.box(mask)].shape
    area = np.count_nonzero(mask)
    aspect_ratio = width / height
    extent = area / (width * height)
    solidity = area / cv2.contourArea(convex_hull(mask))
    roundness = mahotas.features.roundness(mask)
    eccentricity = mahotas.features.eccentricity(mask)
    return np.array([aspect_ratio, extent, solidity, roundness, eccentricity, mahotas.euler(mask)])


def convex_hull(mask: Masks) -> Array:
    """Return the corners `(N, 2)` of the convex hull of the pixels. Each pixel counts as a square of side 1."""
    corners = np.concatenate(external_contours(mask))[:, None] + PIXEL_CORNERS
    return np.asarray(cv2.convexHull(corners.reshape(-1, 2))[:, 0])


def draw_steps(masks: Masks) -> list[Picture]:
    mask = masks[len(masks) // 2]
    hull = convex_hull(mask) - 0.5
    (left, top), (right, bottom) = hull.min(axis=0), hull.max(axis=0)
    curves = {
        "bounding box": [np.array([(left, top), (right, top), (right, bottom), (left, bottom)])],
        "convex hull": [hull],
        "boundary": external_contours(mask),
        "ellipse of the second moments": [ellipse_of_second_moments(mask)],
    }
    panels = {title: draw_curves_on_silhouette(mask, curve) for title, curve in curves.items()}
    return [Picture("What the silhouette is measured against", panels)]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    standardized = benchbox.Defaults(transforms=["standardize"])
    return [
        benchbox.Descriptor.per_frame(
            "geometry",
            geometry,
            action=standardized,
            gait=benchbox.Defaults(classifier="hmm:emission=gaussian"),
            shape=standardized,
            cache=True,
            steps=draw_steps,
            feature_names=lambda: FEATURE_NAMES,
        )
    ]
