import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

import benchbox
from benchbox.leaderboard import figures, layout, rank
from benchbox.result import Named
from benchbox.terminal import plain


@pytest.fixture
def board(entry, awkward):
    return rank([entry(name, lambda clip, n=n: int(clip.take) < n) for n, name in enumerate(awkward)])


def test_every_output_says_that_the_data_is_synthetic(entry, tmp_path):
    board = rank([entry("a"), entry("b")])
    board.write(tmp_path)
    texts = [path.read_text() for path in tmp_path.rglob("*.*") if path.suffix != ".pdf"]
    assert len(texts) == 7 and all("synthetic" in text for text in [*texts, repr(board)])


def test_names_stay_text_in_the_terminal_within_80_columns(board, awkward, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = repr(board)
    assert all(plain(name) in text for name in awkward) and "\x1b" not in text
    assert max(map(cell_len, text.splitlines())) <= 80
    assert any("<b>a_b" in line and "90/90" in line for line in text.splitlines())


def test_names_stay_text_in_markdown(board, awkward):
    html = MarkdownIt("commonmark").enable("table").render(board.texts()["leaderboard.md"])
    rows = ElementTree.fromstring(f"<body>{html}</body>").findall(".//tbody/tr")
    assert [row[1].text for row in rows] == [f"{plain(name)}, nn" for name in awkward]


def test_names_stay_text_in_a_spreadsheet(board):
    rows = list(csv.DictReader(io.StringIO(board.texts()["leaderboard.csv"])))
    assert [row["method"] for row in rows[:3]] == ["<b>a_b & 50%|c", "[red]x", "'=1+1"]
    assert [row["clip_accuracy"] for row in rows[:3]] == ["1", "0.8", "0.6"]


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext")
@pytest.mark.parametrize("main", ["leaderboard", "paper"])
def test_the_latex_compiles_alone_and_inside_a_paper(entry, awkward, tmp_path, main):
    board = rank([entry(name) for name in [*awkward, *(f"method-{number}" for number in range(70))]])
    (tmp_path / "leaderboard.tex").write_text(board.texts()["leaderboard.tex"], "utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}\input{leaderboard}After.\end{document}"
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", main], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Overfull" not in done.stdout and b"too large" not in done.stdout, done.stdout
    text = subprocess.check_output(["pdftotext", f"{main}.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    assert all(part in text for part in ("<b>a", "& 50%|c", "[red]x", "=1+1", "\\input{x}$", "[U+6B69]", "method-69"))
    assert ("After." in text) == (main == "paper")


def test_a_score_with_an_error_never_rounds_to_100():
    assert [layout.percent(share).text for share in (0.9996, 1, 0.92961)] == ["99.9", "100.0", "93.0"]


def drawn(board, name):
    """The curves of each panel of the one chart whose name ends so."""
    [chart] = [chart for own in figures.charts(board.sections).values() for chart in own if chart.name.endswith(name)]
    return [[line.get_xydata().round(3).tolist() for line in axes.lines] for axes in chart.draw().axes]


def test_accuracy_is_drawn_against_window_length(entry):
    results = [
        entry(
            "a",
            lambda clip, n=n: int(clip.take) < n,
            windows=Named("sliding", {"length": length, "overlap": length // 2}),
        )
        for n, length in enumerate([10, 6, 8])
    ]
    assert drawn(rank(results), "window-length")[0] == [[[6, 0.8], [8, 0.6], [10, 1]]]


def test_each_perturbation_has_a_curve_through_the_clean_score(entry):
    levels = {("noise", 10.0): 3, ("noise", 3.0): 1, ("rescale", 0.5): 2, ("rescale", 1.5): 1}
    results = [
        entry("a", lambda clip, n=n: int(clip.take) < n, perturb=Named(name, {"level": level}))
        for (name, level), n in levels.items()
    ]
    expected = [[[[0, 1], [1, 0.8], [2, 0.4]]], [[[0, 0.6], [1, 1], [2, 0.8]]]]
    assert drawn(rank([entry("a"), *results]), "curves") == expected


def test_gait_has_match_curves(boxes, shape):
    [result] = benchbox.run(shape, dataset=boxes(people=8, takes=4, task="gait"), jobs=1)
    [[curve]] = drawn(rank(result), "match-curves")
    assert curve[0] == [1, round(result.scores.clip.accuracy, 3)] and curve[-1] == [4, 1]


def test_writing_twice_gives_the_same_bytes(entry, tmp_path):
    results = [entry("a"), entry("b")]
    for folder in "12":
        rank(results).write(tmp_path / folder)
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / f).rglob("*.*")} for f in "12")
    assert first == second
