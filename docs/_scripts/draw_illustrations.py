"""Draw the manual's pictures that are not in the gallery: `python docs/_scripts/draw_illustrations.py`."""

from drawing import DOCS, draw_panel, inner_step, save_small_png, synthetic_leaves
from matplotlib.figure import Figure

import benchbox
from benchbox.plugin_checks.synthetic_masks import mannequin_masks as mannequin_masks

# For each tile of the overview: its caption, the descriptor, and the row and column of that descriptor's inner step.
ACTION_TILES = [
    ("mean silhouette", "meh", 1, -1),
    ("motion history", "mhi-hu", 0, 1),
    ("Poisson equation", "poisson", 0, 3),
    ("edge directions", "oriented-energy", 1, 0),
    ("polar grid", "polar-histogram", 0, 0),
    ("space-time distance", "edt-rtransform", 1, 3),
]
SHAPE_TILES = [
    ("harmonics", "fourier", 0, 2),
    ("second moments", "hu", 0, 3),
    ("convex hull", "geometry", 0, 1),
    ("Zernike moment", "zernike", 0, 4),
    ("Radon transform", "rtransform", 0, 0),
    ("skeleton", "skeleton", 0, 1),
]


def draw_overview() -> None:
    rows = [
        ("an action", mannequin_masks("jack", height=288), ACTION_TILES),
        ("a still shape", synthetic_leaves()["palmate/0"][None], SHAPE_TILES),
    ]
    figure = Figure(figsize=(14, 5.2), facecolor="black")
    grid = figure.add_gridspec(2, 7, left=0.015, right=0.985, top=0.96, bottom=0.125, hspace=0.45).subplots()
    for row_axes, (kind, masks, tiles) in zip(grid, rows, strict=True):
        panels = [(kind, "(synthetic)", benchbox.crop(masks)[len(masks) // 2])]
        panels += [(caption, name, inner_step(name, masks, row, column)) for caption, name, row, column in tiles]
        for axes, (caption, name, panel) in zip(row_axes, panels, strict=True):
            draw_panel(axes, panel)
            cell = axes.get_position(original=True)
            centre = (cell.x0 + cell.x1) / 2
            figure.text(centre, cell.y0 - 0.055, caption, color="white", fontsize=13, ha="center")
            figure.text(centre, cell.y0 - 0.1, name, color="#fe9f6d", fontsize=11, ha="center", family="monospace")
    save_small_png(figure, DOCS / "images/overview.png", dpi=120, colours=256)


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
    draw_overview()
    draw_leaves()
