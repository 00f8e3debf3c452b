import pytest

from benchbox.core import terminal
from benchbox.results import scores


@pytest.mark.parametrize(("share", "text"), [(1, "100.0%"), (0.9996, "99.9%"), (0.12349, "12.3%"), (0, "0.0%")])
def test_only_a_perfect_score_is_shown_as_100(share, text):
    assert scores.percent(share) == text


def test_a_name_cannot_steer_the_terminal_or_turn_its_line_round():
    assert terminal.plain("é\x1b[2J\u202eשם") == r"é\x1b[2J\u202e" + "שם"
