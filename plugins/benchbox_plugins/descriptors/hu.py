"""Hu's moment invariants of each frame (Nair's thesis, 2.2.1)."""

import benchbox
from benchbox import Array, Masks
from benchbox_plugins import references
from benchbox_plugins.geometry.moments import hu_roots


def hu(mask: Masks) -> Array:
    """Hu's seven moment invariants of each frame, which ignore position, size and rotation."""
    return hu_roots(mask)


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    action = benchbox.Defaults(filters=["face-right"])
    gait = benchbox.Defaults(filters=["face-right"], classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_frame(
            "hu",
            hu,
            action=action,
            gait=gait,
            cache=True,
            reference=references.HU_1962,
            developed_on=["weizmann", "casia-a"],
        )
    ]
