"""Six region measures of each frame: the baseline that a descriptor has to beat."""

import cv2
import numpy as np

import benchbox
from benchbox import Array, Masks
from benchbox_plugins.geometry.contours import contours

CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)], np.int32)


def geometry(mask: Masks) -> Array:
    """Each frame's aspect, extent, solidity, roundness, eccentricity and Euler number.

    Aspect is the box's width over its height. Extent and solidity are the area A over the box's and the convex hull's.
    Roundness is P^2 / (4 pi A), for P pixels on the boundary. Eccentricity is that of the ellipse with the same second
    moments. The Euler number is the 8-connected parts less the holes. All of a frame's parts are measured together.
    """
    import mahotas

    height, width = mask[benchbox.box(mask)].shape
    area = np.count_nonzero(mask)
    aspect, extent, solidity = width / height, area / (width * height), area / hull_area(mask)
    roundness, eccentricity = mahotas.features.roundness(mask), mahotas.features.eccentricity(mask)
    return np.array([aspect, extent, solidity, roundness, eccentricity, mahotas.euler(mask)])


def hull_area(mask: Masks) -> float:
    """The area of the convex hull of the pixels, each taken as a square."""
    corners = np.concatenate(contours(mask))[:, None] + CORNERS
    return cv2.contourArea(cv2.convexHull(corners.reshape(-1, 2)))


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    action = benchbox.Defaults(transforms=["standardize"])
    gait = benchbox.Defaults(classifier="hmm:emission=gaussian")
    return [benchbox.Descriptor.per_frame("geometry", geometry, action=action, gait=gait, shape=action, cache=True)]
