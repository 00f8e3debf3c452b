"""A colour and a marker for each method, which stay the same in all of a board's figures."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

COLOURS = (
    *("#2f7ed8", "#e0701a", "#2a9d48", "#d6354f", "#9a5fe0", "#14a0b0"),
    *("#e055b5", "#a09000", "#9c6640", "#8a8d92", "#357a64", "#9a5a8c"),
)
"""They are of middle lightness, so that each stands out from a white page and from a dark one."""
MARKERS = "osD^vPX"


class LineStyle(NamedTuple):
    color: str
    marker: str


def assign_line_styles(methods_by_figure: Sequence[Collection[str]]) -> dict[str, LineStyle]:
    """Give each method a style. When the colours run out, methods that are never in the same figure share one."""
    styles: dict[str, LineStyle] = {}
    all_methods = dict.fromkeys(method for methods in methods_by_figure for method in methods)
    for index, method in enumerate(all_methods):
        neighbours = {other for methods in methods_by_figure if method in methods for other in methods}
        colours_of_neighbours = {styles[other].color for other in neighbours if other in styles}
        use_counts = Counter(style.color for style in styles.values())
        costs = {colour: (colour in colours_of_neighbours, use_counts[colour]) for colour in COLOURS}
        styles[method] = LineStyle(min(costs, key=costs.__getitem__), MARKERS[index % len(MARKERS)])
    return styles
