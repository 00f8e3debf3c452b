"""The order of frames, and the gaps between them, from the counters or times in their names."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from benchbox.core.errors import InputError

INTEGER = re.compile(r"(\d+)")
DECIMAL = re.compile(r"(\d+(?:[.,]\d+)?)")
COUNTER_PAST_NINE = re.compile(r"\d[.,][1-9]\d*0(?!\d)")
"""Beside `take1.9`, the name `take1.10` holds a counter and not a decimal."""
TIME_OF_DAY = re.compile(
    r"""((?<=20\d{6})|(?<=20\d{6}\D)|(?<!\d)(?=\d\d?[-_:.h]\d\d[-_:.m]))  # After a date, or with separators.
    (?P<hours>\d\d?)[-_:.h]?(?P<minutes>\d\d)[-_:.m]?(?P<seconds>\d\d)
    (?P<separator>[-_:.,s]?)(?P<fraction>\d*)\D*$""",
    re.VERBOSE,
)


def sort_frame_names(path: str, names: Sequence[str]) -> tuple[list[int], list[float]]:
    """The names' indices in order of time, and the frame numbers in that order.

    There are no frame numbers unless one of the numbers in the names rises from each frame to the next.
    """
    lower_case = [name.lower() for name in names]
    have_times = all(map(TIME_OF_DAY.search, lower_case))
    split_names = split_text_and_numbers(replace_times_by_seconds(lower_case) if have_times else lower_case)
    keys = [(parts[0], *map(float, parts[1::2])) for parts in split_names]
    order = sorted(range(len(names)), key=keys.__getitem__)
    if len(names) == 1:
        return order, [float(number) for number in INTEGER.findall(names[0])[-1:]]
    if len({key[0] for key in keys}) == len(keys):  # The frames are named by letters.
        return order, []
    for earlier, later in pairwise(order):
        same_form = keys[earlier][0] == keys[later][0] and len(keys[earlier]) == len(keys[later])
        if keys[earlier] == keys[later] or not same_form:
            raise two_image_sets_error(path, names[earlier], names[later])
    counters = np.array([keys[index][1:] for index in order]).T
    steps = np.diff(counters)
    rising_counters = counters[(steps > 0).all(axis=1)]
    if len(rising_counters):
        return order, rising_counters[-1].tolist()
    if have_times or np.median(steps[-1]) >= 10:  # The last number is a fraction of a second.
        return order, []
    widest_counter = np.ptp(counters, axis=1).argmax()
    restart = int((steps[widest_counter] <= 0).argmax())
    raise two_image_sets_error(path, names[order[restart]], names[order[restart + 1]])


def replace_times_by_seconds(names: Sequence[str]) -> list[str]:
    """The names with their times of day as seconds: `12-00-01-040` becomes `43201.040`."""
    times = [time for time in map(TIME_OF_DAY.search, names) if time]
    fraction_widths = {len(time["fraction"]) for time in times}
    are_milliseconds = len(fraction_widths) == 1 and min(fraction_widths) >= 3
    separator = "." if are_milliseconds or all(time["separator"] in ".," for time in times) else "_"
    converted = []
    for name, time in zip(names, times, strict=True):
        seconds = 3600 * int(time["hours"]) + 60 * int(time["minutes"]) + int(time["seconds"])
        converted.append(f"{name[: time.start()]} {seconds}{separator}{time['fraction'] or 0}")
    return converted


def split_text_and_numbers(names: Sequence[str]) -> list[list[str]]:
    """Each name's text and numbers in turn. A point is decimal, so that 1.48 precedes 1.5, unless a counter follows."""
    all_names = "/".join(names)
    fraction_widths = {len(fraction) for fraction in re.findall(r"[.,](\d+)", all_names)}
    number_pattern = INTEGER if 1 in fraction_widths and COUNTER_PAST_NINE.search(all_names) else DECIMAL
    return [number_pattern.split(name.replace(",", ".")) for name in names]


def two_image_sets_error(path: str, first_name: str, second_name: str) -> InputError:
    return InputError(
        f"{path} holds more than one set of images, such as {first_name!r} and {second_name!r}; "
        "keep only the clip's masks there, each with a number of its own"
    )


def count_missing_frames(frame_numbers: Sequence[float]) -> dict[int, int]:
    """How many frames are missing before each position that follows a gap, going by the clip's usual step."""
    steps = np.diff(frame_numbers)
    if not len(steps):
        return {}
    usual_step = steps[steps < 1.5 * np.sort(steps)[len(steps) // 3]].mean()
    missing = np.round(steps / usual_step) - 1
    return {int(index) + 1: int(missing[index]) for index in np.flatnonzero(missing > 0)}
