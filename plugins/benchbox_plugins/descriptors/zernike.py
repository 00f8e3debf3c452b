"""Zernike moments of each frame (Nair's thesis, eq. 2-8 to 2-10)."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

import benchbox
from benchbox import Array, Masks, Span
from benchbox_plugins import references
from benchbox_plugins.geometry.moments import zernike_magnitudes
from benchbox_plugins.geometry.runs import runs_of


def zernike(masks: Masks, spans: Sequence[Span], *, degree: Annotated[int, Meta(ge=2, le=64)] = 12) -> list[Array]:
    """Magnitudes of each frame's Zernike moments, which ignore position, size and rotation.

    degree: the highest degree of the polynomials
    """
    frames = zernike_magnitudes(runs_of(masks), degree)
    return [frames[start:stop] for start, stop in spans]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    gait = benchbox.Defaults(classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_clip(
            "zernike",
            zernike,
            sequence=True,
            gait=gait,
            cache=True,
            reference=references.KHOTANZAD_1990,
            developed_on=["weizmann", "casia-a"],
        )
    ]
