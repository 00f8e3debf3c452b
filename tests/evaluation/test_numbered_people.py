import pytest

from benchbox import InputError
from benchbox.core.clips import ClipInfo
from benchbox.evaluation.protocols import odd_even


def people(*names):
    return [ClipInfo(name, name, "walk", "", "", "", number, "", "") for number, name in enumerate(names)]


def test_odd_even_goes_by_the_numbers_and_not_by_the_order():
    [split] = odd_even(people("s01", "s03", "s04", "s10", "s11"), "action")
    assert (split.fit, split.gallery, split.probe) == ((0, 1, 4), (0, 1, 4), (2, 3))


@pytest.mark.parametrize(
    ("names", "task", "message"),
    [
        (["p1", "ann"], "action", "'ann'"),
        (["p1", "day1p2"], "action", "'day1p2'"),
        (["p1", "p3"], "action", "both odd and even"),
        (["p2", "p4"], "action", "both odd and even"),
        (["p1", "p2"], "gait", "the label is the person"),
    ],
)
def test_odd_even_refuses_what_it_cannot_split(names, task, message):
    with pytest.raises(InputError, match=message):
        odd_even(people(*names), task)
