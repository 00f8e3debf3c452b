"""The default settings that `height-functions` and `shape-context` share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from benchbox import Array, Defaults, Descriptor, Picture


def make_contour_descriptor(
    name: str,
    function: Callable[..., Array],
    *,
    steps: Callable[..., list[Picture]],
    feature_names: Callable[..., list[str]],
    params_for_clips: dict[str, Any],
    reference: str,
) -> Descriptor:
    """Create a descriptor whose features describe each of some points on the contour.

    `params_for_clips` are coarser parameters for actions and gait, which have many small frames.
    """
    # People stand upright and are turned to face right, so matching needs only one starting point.
    clip_defaults = Defaults(params={**params_for_clips, "start": "top"}, filters=["face-right"])
    return Descriptor.per_frame(
        name,
        function,
        shape=Defaults(classifier="elastic"),
        action=replace(clip_defaults, classifier="elastic:starts=1:mirror=false"),
        # Two walks are seldom in the same phase of the stride, so their frames are pooled instead of matched.
        gait=replace(clip_defaults, transforms=["pool:statistics=mean-std", "whiten"], classifier="nn:metric=cosine"),
        cache=True,
        steps=steps,
        feature_names=feature_names,
        reference=reference,
        developed_on=["mpeg7", "kimia-99", "kimia-216", "articulated", "weizmann", "casia-b"],
    )
