"""Draw the manual's pictures that are not in the gallery: `python docs/_scripts/draw_illustrations.py`."""

from drawing import DOCS, save_small_png, synthetic_leaves
from matplotlib.figure import Figure


def draw_leaves() -> None:
    masks = synthetic_leaves()
    labels = ["narrow", "oval", "toothed", "lobed", "palmate"]
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for label, block in zip(labels, figure.subfigures(1, len(labels), wspace=0.08), strict=True):
        block.suptitle(label, fontsize=13)
        for number, axes in enumerate(block.subplots(3, 2).flat):
            axes.imshow(masks[f"{label}/{number}"][12:-12, 12:-12], cmap="gray_r")
            axes.set_axis_off()
    save_small_png(figure, DOCS / "images/leaves.png", dpi=90, colours=8)


if __name__ == "__main__":
    draw_leaves()
