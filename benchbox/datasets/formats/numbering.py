"""The order of frames, and the gaps between them, from the counters or times in their names."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from benchbox.core.errors import InputError

INTEGER = re.compile(r"(\d+)")
DECIMAL = re.compile(r"(\d+(?:[.,]\d+)?)")
COUNTS_PAST_NINE = re.compile(r"\d[.,][1-9]\d*0(?!\d)")
"""Beside `take1.9`, the name `take1.10` is a counter's and not a time's."""
CLOCK = re.compile(
    r"""((?<=20\d{6})|(?<=20\d{6}\D)|(?<!\d)(?=\d\d?[-_:.h]\d\d[-_:.m]))  # After a date, or with separators.
    (?P<hours>\d\d?)[-_:.h]?(?P<minutes>\d\d)[-_:.m]?(?P<seconds>\d\d)
    (?P<mark>[-_:.,s]?)(?P<fraction>\d*)\D*$""",
    re.VERBOSE,
)


def ordered(where: str, names: Sequence[str]) -> tuple[list[int], list[float]]:
    """The names' indices in order of time, and then their numbers; there are none unless one number rises all along."""
    lowered = [name.lower() for name in names]
    clocked = all(map(CLOCK.search, lowered))
    parts = split(in_seconds(lowered) if clocked else lowered)
    keys = [(part[0], *map(float, part[1::2])) for part in parts]
    order = sorted(range(len(names)), key=keys.__getitem__)
    if len(names) == 1:
        return order, [float(number) for number in INTEGER.findall(names[0])[-1:]]
    if len({key[0] for key in keys}) == len(keys):  # Named by letters.
        return order, []
    for one, other in pairwise(order):
        if keys[one] == keys[other] or keys[one][0] != keys[other][0] or len(keys[one]) != len(keys[other]):
            raise two_sets(where, names[one], names[other])
    columns = np.array([keys[index][1:] for index in order]).T
    steps = np.diff(columns)
    if len(rising := columns[(steps > 0).all(axis=1)]):
        return order, rising[-1].tolist()
    if clocked or np.median(steps[-1]) >= 10:  # The last number is a part of a second.
        return order, []
    restart = int((steps[np.ptp(columns, axis=1).argmax()] <= 0).argmax())
    raise two_sets(where, names[order[restart]], names[order[restart + 1]])


def in_seconds(names: Sequence[str]) -> list[str]:
    """The names with their times of day as seconds: `12-00-01-040` becomes `43201.040`."""
    clocks = [clock for clock in map(CLOCK.search, names) if clock]
    widths = {len(clock["fraction"]) for clock in clocks}
    decimal = (len(widths) == 1 and min(widths) >= 3) or all(clock["mark"] in ".," for clock in clocks)
    mark = "." if decimal else "_"
    return [
        f"{name[: clock.start()]} {3600 * int(clock['hours']) + 60 * int(clock['minutes']) + int(clock['seconds'])}"
        f"{mark}{clock['fraction'] or 0}"
        for name, clock in zip(names, clocks, strict=True)
    ]


def split(names: Sequence[str]) -> list[list[str]]:
    """Each name's text and numbers by turns. A point is decimal, so that 1.48 comes before 1.5, unless it counts."""
    text = "/".join(names)
    widths = {len(fraction) for fraction in re.findall(r"[.,](\d+)", text)}
    number = INTEGER if 1 in widths and COUNTS_PAST_NINE.search(text) else DECIMAL
    return [number.split(name.replace(",", ".")) for name in names]


def two_sets(where: str, one: str, other: str) -> InputError:
    return InputError(
        f"{where} holds more than one set of images, such as {one!r} and {other!r}; "
        "keep only the clip's masks there, each with a number of its own"
    )


def gaps(numbers: Sequence[float]) -> dict[int, int]:
    """How many frames are missing before each position that follows a gap, going by the clip's usual step."""
    steps = np.diff(numbers)
    if not len(steps):
        return {}
    usual = steps[steps < 1.5 * np.sort(steps)[len(steps) // 3]].mean()
    missing = np.round(steps / usual) - 1
    return {int(index) + 1: int(missing[index]) for index in np.flatnonzero(missing > 0)}
