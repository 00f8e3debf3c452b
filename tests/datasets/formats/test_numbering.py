from datetime import datetime, timedelta

import pytest

from benchbox import InputError
from benchbox.datasets.formats import numbering

FRAMES = [*range(40), *range(41, 70), *range(100, 130)]


def clock(pattern, digits=0):
    start = datetime(2024, 3, 9, 9, 59, 58)
    return lambda n: (start + timedelta(milliseconds=40 * n)).strftime(pattern)[: -digits or None]


NAMES = {
    "counter": str,
    "prefixed": lambda n: f"Cam2_frame{n}_mask",
    "every fifth": lambda n: f"{5 * n + 3:04}",
    "dotted counter": lambda n: f"take1.{n}",
    "seconds": lambda n: f"{n / 25:g}",
    "seconds with text": lambda n: f"t={n / 25}s",
    "decimal comma": lambda n: f"{n / 25}".replace(".", ","),
    "milliseconds with jitter": lambda n: f"{1700000000000 + 33 * n + n % 3}",
    "epoch": lambda n: f"{1305031102.175304 + n / 30:.6f}",
    "counter and time": lambda n: f"{n}_{n / 25}",
    "time of day": clock("%H-%M-%S.%f", 3),
    "date and time": clock("cam_%Y-%m-%d_%H-%M-%S-%f"),
    "compact": clock("%Y%m%d_%H%M%S_%f", 3),
    "all digits": clock("%Y%m%d%H%M%S%f", 3),
}


@pytest.mark.parametrize("style", NAMES)
def test_order_and_gaps(style):
    names = list(map(NAMES[style], FRAMES))
    shuffled = sorted(names, reverse=True)
    order, numbers = numbering.sort_frame_names("clip", shuffled)
    assert [shuffled[index] for index in order] == names
    assert numbering.count_missing_frames(numbers) == {40: 1, 69: 30}


@pytest.mark.parametrize(
    "names",
    [
        ["a", "b", "c"],
        ["only"],
        [f"00-00-{n // 25:02}-{n % 25:02}" for n in range(60)],
        [f"{n // 25}_{40 * (n % 25)}" for n in range(60)],
    ],
)
def test_names_that_give_an_order_but_no_numbers(names):
    assert numbering.sort_frame_names("clip", names[::-1]) == (list(range(len(names)))[::-1], [])


@pytest.mark.parametrize(
    "patterns",
    [
        ("{}", "{}_mask"),
        ("rgb{}", "mask{}"),
        ("cam1_{}", "cam2_{}"),
        ("{}_0", "{}_1"),
        ("{}", "{} (1)"),
        ("{}", "preview"),
    ],
)
def test_two_sets_are_refused(patterns):
    with pytest.raises(InputError, match="clip holds more than one set of images"):
        numbering.sort_frame_names("clip", sorted({pattern.format(n) for pattern in patterns for n in range(20)}))
