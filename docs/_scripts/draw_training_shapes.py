"""Draw some of the synthetic shapes that `contour-net` is trained on."""

import random

from drawing import DOCS, save_small_png
from matplotlib.figure import Figure

from benchbox_plugins.contour_net.distortions import synthetic_mask
from benchbox_plugins.contour_net.families import KINDS

FAMILIES, MEMBERS = 3, 4


def draw_training_shapes() -> None:
    """A row for each kind of shape, and a block of columns for each of its first families."""
    rng = random.Random(0)
    figure = Figure(figsize=(11, 0.85 * len(KINDS) + 0.3), layout="constrained")
    for family, block in enumerate(figure.subfigures(1, FAMILIES, wspace=0.07, width_ratios=[1.08, 1, 1])):
        block.suptitle(f"four members of family {family + 1}", fontsize=11)
        for kind, row in zip(KINDS, block.subplots(len(KINDS), MEMBERS), strict=True):
            family_seed = rng.getrandbits(64)
            for axes in row:
                axes.imshow(synthetic_mask(kind, family_seed, rng), cmap="gray_r")
                axes.set(xticks=[], yticks=[], frame_on=False)
            if family == 0:
                row[0].set_ylabel(kind.__name__)
    save_small_png(figure, DOCS / "images/training-shapes.png", dpi=96, colours=8)


if __name__ == "__main__":
    draw_training_shapes()
