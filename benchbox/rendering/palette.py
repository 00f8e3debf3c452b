"""A colour and a marker for each method, the same in all of a board's figures."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

COLOURS = (
    *("#2f7ed8", "#e0701a", "#2a9d48", "#d6354f", "#9a5fe0", "#14a0b0"),
    *("#e055b5", "#a09000", "#9c6640", "#8a8d92", "#357a64", "#9a5a8c"),
)
"""Of middle lightness, so that each stands out from a white page and from a dark one."""
MARKERS = "osD^vPX"


class Look(NamedTuple):
    color: str
    marker: str


def looks(figures: Sequence[Collection[str]]) -> dict[str, Look]:
    """Given each figure's methods. Once the colours run out, methods that never meet in a figure share one."""
    found: dict[str, Look] = {}
    for number, method in enumerate(dict.fromkeys(method for methods in figures for method in methods)):
        met = {found[other].color for methods in figures if method in methods for other in methods if other in found}
        uses = Counter(look.color for look in found.values())
        *_, place = min((colour in met, uses[colour], place) for place, colour in enumerate(COLOURS))
        found[method] = Look(COLOURS[place], MARKERS[number % len(MARKERS)])
    return found
