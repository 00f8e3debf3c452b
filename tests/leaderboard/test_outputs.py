import csv
import dataclasses
import functools
import io
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

import benchbox
from benchbox.core.components import ComponentRecord
from benchbox.core.terminal import escape_control_characters
from benchbox.publishing.ranked_board import rank
from benchbox.rendering import cells, drawing, figures


@pytest.fixture
def board(entry, awkward):
    return rank([entry(name, lambda clip, n=n: int(clip.take) < n) for n, name in enumerate(awkward)])


def test_every_output_says_that_the_data_is_synthetic(entry, tmp_path):
    board = rank([entry("a"), entry("b")])
    board.write(tmp_path)
    texts = [path.read_text() for path in tmp_path.rglob("*.*") if path.suffix not in (".pdf", ".bib")]
    assert len(texts) == 13 and all("synthetic" in text for text in [*texts, repr(board)])


def test_names_stay_text_in_the_terminal_within_80_columns(board, awkward, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = repr(board)
    assert all(escape_control_characters(name) in text for name in awkward) and "\x1b" not in text
    assert max(map(cell_len, text.splitlines())) <= 80
    assert any("<b>a_b" in line and "90/90" in line for line in text.splitlines())


def test_a_name_cannot_add_a_row_in_the_terminal(entry):
    lines = repr(rank([entry("a\n1 forged 100.0"), entry("b")])).splitlines()
    assert any("a 1 forged 100.0" in line for line in lines)


def test_names_stay_text_in_markdown(board, awkward):
    html = MarkdownIt("commonmark").enable("table").render(board.texts()["leaderboard.md"])
    rows = ElementTree.fromstring(f"<body>{html}</body>").findall(".//tbody/tr")
    assert [row[1].text for row in rows] == [f"{escape_control_characters(name)}, nn" for name in awkward]


def test_names_stay_text_in_a_spreadsheet(board):
    rows = list(csv.DictReader(io.StringIO(board.texts()["leaderboard.csv"])))
    assert [row["method"] for row in rows[:3]] == ["<b>a_b & 50%|c", "[red]x", "'=1+1"]
    assert [row["clip_accuracy"] for row in rows[:3]] == ["1", "0.8", "0.6"]


@pytest.mark.parametrize("main", ["leaderboard", "paper"])
def test_the_latex_compiles_alone_and_inside_a_paper(entry, awkward, tmp_path, main, program):
    long = ":".join(["whiten", *(f"parameter{number}=0.003" for number in range(9))])
    results = [entry(name) for name in [*awkward, long, *(f"method-{number}" for number in range(70))]]
    board = rank([*results, *(entry("a", perturb=ComponentRecord("noise", {"level": level})) for level in range(15))])
    (tmp_path / "leaderboard.tex").write_text(board.texts()["leaderboard.tex"], "utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}\input{leaderboard}After.\end{document}"
    )
    done = subprocess.run([program("pdflatex"), "-interaction=nonstopmode", main], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Overfull" not in done.stdout and b"too large" not in done.stdout, done.stdout
    text = subprocess.check_output([program("pdftotext"), f"{main}.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    assert all(part in text for part in ("<b>a", "& 50%|c", "[red]x", "=1+1", "\\input{x}$", "[U+6B69]", "method-69"))
    assert ("After." in text) == (main == "paper")


def test_a_score_with_an_error_never_rounds_to_100():
    assert [cells.percent(share).text for share in (0.9996, 1, 0.92961)] == ["99.9", "100.0", "93.0"]


def figure(board, name):
    """The one figure whose name ends so."""
    [chart] = [chart for own in figures.charts(board.sections).values() for chart in own if chart.name.endswith(name)]
    return chart.draw()


def drawn(board, name):
    """The curves of each panel."""
    return [[line.get_xydata().round(3).tolist() for line in axes.lines] for axes in figure(board, name).axes]


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_a_class_with_an_error_never_rounds_to_100():
    [axes] = drawing.confusion(["a", "b"], np.array([[0.9996, 0], [0, 1]]), "clips").axes
    assert texts(axes.texts) == ["99.9", "100"]


def test_accuracy_is_drawn_against_window_length(entry):
    results = [
        entry(
            "a",
            lambda clip, n=n: int(clip.take) < n,
            windows=ComponentRecord("sliding", {"length": length, "overlap": length // 2}),
        )
        for n, length in enumerate([10, 6, 8])
    ]
    assert drawn(rank(results), "window-length")[0] == [[[6, 0.8], [8, 0.6], [10, 1]]]


@pytest.mark.parametrize(
    ("name", "swept", "grid"),
    [
        ("sliding-overlap", [0, 3, 6, 9], [(12, overlap) for overlap in (0, 3, 6, 9)]),
        ("window-length", [4, 6, 8], [(length, 3) for length in (4, 6, 8)]),
    ],
)
def test_a_sweep_keeps_the_point_whose_overlap_is_half_its_length(entry, name, swept, grid):
    results = [entry("a", windows=ComponentRecord("sliding", {"length": length, "overlap": by})) for length, by in grid]
    assert drawn(rank(results), name)[0] == [[[x, 1] for x in swept]]


def test_a_plugins_parameter_is_drawn(boxes, tmp_path):
    def power(mask, *, exponent: int = 1):
        return [mask.sum() ** exponent]

    results = benchbox.run([functools.partial(power, exponent=n) for n in (1, 2, 3)], dataset=boxes())
    assert [x for x, _ in drawn(rank(results), "power-exponent")[0][0]] == [1, 2, 3]


def test_each_curve_of_a_sweep_is_drawn_under_its_own_name(entry):
    results = [entry("a", params={"n": n}) for n in (1, 2, 3)]
    results += [
        entry("a", lambda clip: clip.take == "0", params={"n": n}, classifier=ComponentRecord("svm", {}))
        for n in (4, 5, 6)
    ]
    board = rank(results)
    assert texts(figure(board, "a-n").legends[0].texts) == ["a + nn", "a + svm"]
    assert drawn(board, "a-n")[0] == [[[1, 1], [2, 1], [3, 1]], [[4, 0.8], [5, 0.8], [6, 0.8]]]


@pytest.mark.parametrize(
    ("levels", "ticks"),
    [
        ([{"level": 5.0 * n} for n in range(1, 15)], [str(5 * n) for n in range(1, 15, 2)]),
        ([{"s": s} for s in (0.25, 0.5, 0.75)], ["s=0.25", "s=0.5", "s=0.75"]),
        ([{"level": 1, "side": side} for side in "lr"], ["side=l", "side=r"]),
    ],
)
def test_a_perturbations_axis_names_its_levels_in_rising_order(entry, levels, ticks):
    [axes] = figure(rank([entry("a", perturb=ComponentRecord("blur", params)) for params in levels]), "curves").axes
    assert texts(axes.get_xticklabels()) == ticks


def test_each_perturbation_has_a_curve_through_the_clean_score(entry):
    levels = {("noise", 10.0): 3, ("noise", 3.0): 1, ("rescale", 0.5): 2, ("rescale", 1.5): 1}
    results = [
        entry("a", lambda clip, n=n: int(clip.take) < n, perturb=ComponentRecord(name, {"level": level}))
        for (name, level), n in levels.items()
    ]
    expected = [[[[0, 1], [1, 0.8], [2, 0.4]]], [[[0, 0.6], [1, 1], [2, 0.8]]]]
    assert drawn(rank([entry("a"), *results]), "curves") == expected


def test_gait_has_match_curves(boxes, shape):
    [result] = benchbox.run(shape, dataset=boxes(people=8, takes=4, task="gait"), jobs=1)
    [[curve]] = drawn(rank(result), "match-curves")
    assert curve[0] == [1, round(result.scores.clip.accuracy, 3)] and curve[-1] == [4, 1]


def test_match_curves_do_not_depend_on_how_a_copy_of_the_data_names_its_clips(boxes, shape):
    results = [
        benchbox.run(shape, dataset=boxes(people=8, takes=4, task="gait", edit=edit), filter=["none", "largest"][n])[0]
        for n, edit in enumerate([lambda clip: clip, lambda clip: dataclasses.replace(clip, name=f"x{clip.name}")])
    ]
    [[first, second]] = drawn(rank(results), "match-curves")
    assert first == second


def test_writing_twice_gives_the_same_bytes(entry, tmp_path):
    results = [entry("a"), entry("b")]
    for folder in "12":
        rank(results).write(tmp_path / folder)
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / f).rglob("*.*")} for f in "12")
    assert first == second


@pytest.mark.parametrize("name", ["index.html", "leaderboard.md", "leaderboard.tex", "leaderboard.csv"])
def test_a_users_own_file_is_not_replaced_and_nothing_is_written(entry, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(benchbox.InputError, match=f"{name} exists, and benchbox did not write it"):
        rank([entry("a")]).write(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
