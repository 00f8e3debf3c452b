"""Zernike moments of each frame (Nair's thesis, eq. 2-8 to 2-10)."""

from typing import Annotated

from msgspec import Meta

import benchbox
from benchbox import Array, Masks
from benchbox_plugins.moments import zernike_magnitudes


def zernike(mask: Masks, *, degree: Annotated[int, Meta(ge=2, le=64)] = 12) -> Array:
    """Magnitudes of each frame's Zernike moments, which ignore position, size and rotation.

    degree: the highest degree of the polynomials
    """
    return zernike_magnitudes(mask, degree)


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    gait = benchbox.Defaults(classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_frame("zernike", zernike, gait=gait, cache=True, developed_on=["weizmann", "casia-a"])
    ]
