"""Hu's moment invariants of each frame (Nair's thesis, 2.2.1)."""

from collections.abc import Sequence

import benchbox
from benchbox import Array, Masks, Span
from benchbox_plugins.moments import hu_invariants, hu_roots
from benchbox_plugins.runs import runs_of


def hu(masks: Masks, spans: Sequence[Span]) -> list[Array]:
    """Hu's seven moment invariants of each frame, which ignore position, size and rotation."""
    frames = hu_roots(hu_invariants(runs_of(masks)))
    return [frames[start:stop] for start, stop in spans]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    action = benchbox.Defaults(filters=["face-right"])
    gait = benchbox.Defaults(filters=["face-right"], classifier="hmm:emission=gaussian")
    return [
        benchbox.Descriptor.per_clip(
            "hu", hu, sequence=True, action=action, gait=gait, cache=True, developed_on=["weizmann", "casia-a"]
        )
    ]
