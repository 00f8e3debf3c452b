import io
import re

import numpy as np
import pytest
from msgspec.structs import replace
from rich.console import Console

import benchbox
from benchbox.core import terminal
from benchbox.core.components import ComponentRecord
from benchbox.registry.discovery import Registry
from benchbox.rendering.report import result_report
from benchbox.results import scores
from benchbox.results.schema import GalleryRanking


@pytest.mark.parametrize(("share", "text"), [(1, "100.0%"), (0.9996, "99.9%"), (0.12349, "12.3%"), (0, "0.0%")])
def test_only_a_perfect_score_is_shown_as_100(share, text):
    assert scores.format_percent(share) == text


def test_a_name_cannot_steer_the_terminal_or_turn_its_line_round():
    assert terminal.escape_control_characters("é\x1b[2J\u202eשם") == r"é\x1b[2J\u202e" + "שם"


def shown(result, width):
    screen = Console(width=width, record=True, file=io.StringIO())
    screen.print(result_report(result, Registry(), width))
    return screen.export_text().splitlines()


@pytest.fixture(scope="module")
def result():
    steps = {"descriptor": "meh:level=2", "transform": ["pca:components=3", "standardize"], "classifier": "nn:k=1"}
    return benchbox.run(**steps, dataset="mannequin:people=2:height=48", jobs=1)[0]


@pytest.mark.slow
def test_the_header_has_only_what_differs_from_the_defaults(result):
    assert [line.split(maxsplit=1) for line in shown(result, 100)[1:5]] == [
        ["windows", "sliding"],
        ["descriptor", "meh:level=2"],
        ["transforms", "pca:components=3 standardize"],
        ["classifier", "nn"],
    ]


@pytest.mark.slow
def test_a_narrow_report_breaks_no_word_and_no_row(result):
    lines = shown(result, 36)
    assert max(map(len, lines)) <= 36
    assert [line.strip() for line in lines[:2]] == ["dataset     mannequin:people=2:", "height=48 (synthetic):"]
    assert sum(bool(re.fullmatch(r" ?\d+ \w+ +[\d.]+% *", line)) for line in lines) == 10


@pytest.mark.slow
def test_the_confusion_matrix_is_shown_if_it_fits(result):
    assert [any(re.match(r"windows of +1 +2", line) for line in shown(result, width)) for width in (36, 80)] == [
        False,
        True,
    ]


@pytest.mark.parametrize("width", [50, 80, 200])
def test_a_leaderboard_fits_the_terminal_and_cuts_off_no_name_or_tag(entry, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    steps = [ComponentRecord(f"transform-{number}", {}) for number in range(4)]
    results = [entry("X" * 44, developed_on_data=True), entry("b", lambda clip: clip.take == "0", transforms=steps)]
    text = repr(benchbox.rank(results))
    rows = text.partition("\N{BOX DRAWINGS LIGHT HORIZONTAL}\n")[2].partition("Not ranked")[0]
    assert rows.count("X") == 44 and "(dev)" in rows and max(map(len, text.splitlines())) <= width
    assert re.search(r"(?m)^1 +X+.* 100\.0", rows) and re.search(r"(?m)^2 +b .* 80\.0", rows)
    assert ("transform-3" in rows) == ("A wider terminal also shows" not in text) == (width == 200)


def rectangles(class_count):
    """Still shapes, two of each class. Only the first two classes have the same height."""

    def clip(label, copy):
        height, width = 2 * max(label, 1) + 5, 4 if label else 8
        masks = np.zeros((1, 2 * class_count + 8, 12), bool)
        masks[0, 1 : 1 + height, 1 : 1 + width] = True
        masks[0, 2, 1 + width] = copy
        return benchbox.Clip(f"{label}-{copy}", f"object-{copy}", f"class-{label}", masks.copy)

    clips = [clip(label, copy) for label in range(class_count) for copy in range(2)]
    return benchbox.Dataset(clips, task="shape", synthetic=True)


@pytest.mark.slow
def test_a_report_of_many_classes_fits_a_screen_and_speaks_of_images():
    height = benchbox.Descriptor.per_frame("height", lambda mask: [mask.any(axis=1).sum()])
    [result] = benchbox.run(height, dataset=rectangles(200), protocol="leave-subject-out", jobs=1)
    lines = shown(result, 80)
    text = " ".join(lines)
    assert len(lines) <= 40 and "400 images, 200 classes" in text and "lowest recall, of 200" in text
    assert not re.search(r"\b(clips?|people|person|windows?)\b", text)
    worst = min(result.breakdown["label"], key=lambda label: result.breakdown["label"][label].accuracy)
    assert result.scores.clip.accuracy < 1 and next(line for line in lines if "class-" in line).startswith(f"{worst} ")


def test_the_scores_of_a_single_gallery_are_named_in_the_report_the_table_and_the_csv(entry):
    gallery_ranking = GalleryRanking(90, {"1": 0.5, "5": 0.61}, {"1": 0.5, "5": 0.72}, 0.43, 0.24)
    result = entry("a")
    result = replace(
        result,
        dataset=replace(result.dataset, task="gait"),
        scores=replace(result.scores, gallery_ranking=gallery_ranking),
    )
    report = "\n".join(shown(result, 80))
    assert re.search(r"among gallery clips.* 61.0%\s+among people.* 72.0%", report)
    assert re.search(r"mAP +mINP\s+\S+\s+90 probes +43.0% +24.0%", report)
    leaderboard = benchbox.rank(result)
    cells = {column.header: column.cells[0].text for column in leaderboard.tables[0].columns}
    headers = ["mAP", "mINP", "rank-5 of clips", "rank-5 of people"]
    assert [cells[header] for header in headers] == ["43.0", "24.0", "61.0", "72.0"]
    assert ",0.43,0.24,0.61,0.72," in leaderboard.text_files()["leaderboard.csv"]
