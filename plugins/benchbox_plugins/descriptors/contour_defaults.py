"""What the descriptors of a contour's points run with on each task."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from benchbox import Array, Defaults, Descriptor, Picture


def contour_descriptor(
    name: str,
    function: Callable[..., Array],
    steps: Callable[..., list[Picture]],
    *,
    for_people: dict[str, Any],
    reference: str,
) -> Descriptor:
    """`for_people` are coarser parameters, for the many small frames of actions and gait."""
    # People are upright and made to face one way, so one starting point will do.
    upright = Defaults(params={**for_people, "start": "top"}, filters=["face-right"])
    return Descriptor.per_frame(
        name,
        function,
        shape=Defaults(classifier="elastic"),
        action=replace(upright, classifier="elastic:starts=1:mirror=false"),
        # Two walks are seldom in step, so their frames are pooled and not matched.
        gait=replace(upright, transforms=["pool:statistics=mean-std", "whiten"], classifier="nn:metric=cosine"),
        cache=True,
        steps=steps,
        reference=reference,
        developed_on=["mpeg7", "kimia-99", "kimia-216", "articulated", "weizmann", "casia-b"],
    )
