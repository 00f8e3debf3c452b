"""Hu's moment invariants of each frame (Nair's thesis, section 2.2.1)."""

import numpy as np

import benchbox
from benchbox import Array, Masks, Picture
from benchbox_plugins import references
from benchbox_plugins.descriptors.step_pictures import draw_curves_on_silhouette, ellipse_of_second_moments
from benchbox_plugins.geometry.moments import HU_NAMES, hu_invariant_roots


def hu(mask: Masks) -> Array:
    """Hu's seven moment invariants of each frame, which do not depend on position, size or rotation."""
    return hu_invariant_roots(mask)


def draw_steps(masks: Masks) -> list[Picture]:
    mask = masks[len(masks) // 2]
    y, x = np.indices(mask.shape) - np.argwhere(mask).mean(axis=0)[:, None, None]
    second_order = {"x²": x**2, "xy": x * y, "y²": y**2}
    third_order = {"x³": x**3, "x²y": x**2 * y, "xy²": x * y**2, "y³": y**3}
    ellipse = draw_curves_on_silhouette(mask, [ellipse_of_second_moments(mask)])
    return [
        Picture(
            "The central moments of order 2 are the sums of these images, and define an ellipse",
            {title: image * mask for title, image in second_order.items()} | {"ellipse": ellipse},
        ),
        Picture(
            "The central moments of order 3 are the sums of these images",
            {title: image * mask for title, image in third_order.items()},
        ),
    ]


@benchbox.hookimpl
def benchbox_descriptors() -> list[benchbox.Descriptor]:
    return [
        benchbox.Descriptor.per_frame(
            "hu",
            hu,
            action=benchbox.Defaults(filters=["face-right"]),
            gait=benchbox.Defaults(filters=["face-right"], classifier="hmm:emission=gaussian"),
            cache=True,
            steps=draw_steps,
            feature_names=lambda: HU_NAMES,
            reference=references.HU_1962,
            developed_on=["weizmann", "casia-a"],
        )
    ]
