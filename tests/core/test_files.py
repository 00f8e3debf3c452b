import pytest
from matplotlib.figure import Figure

import benchbox
from benchbox.core import figures, files


@pytest.mark.parametrize(
    ("form", "kind"), [("png", "PNG figure"), ("pdf", "PDF figure"), ("svg", "SVG figure"), ("jpg", "JPEG figure")]
)
def test_a_file_that_includes_our_figure_is_not_ours(tmp_path, form, kind):
    figure = figures.figure_bytes(Figure((1, 1)), form)
    assert files.signed_kind(figure) == kind
    (page := tmp_path / "index.html").write_bytes(b"<!doctype html><html><body>" + figure + b"</body></html>")
    with pytest.raises(benchbox.InputError, match="did not write it"):
        files.check_replaceable(page)


def test_an_output_replaces_only_its_own_kind(tmp_path):
    table, text = tmp_path / "leaderboard.tex", f"% {files.SIGNATURE}\n"
    files.write_outputs({table: text + "old"})
    files.write_outputs({table: text})
    with pytest.raises(benchbox.InputError, match="LaTeX table, not model"):
        benchbox.fit("hu", dataset="mannequin:people=2:height=48", out=table)
    with pytest.raises(benchbox.InputError, match="LaTeX table, not PNG figure"):
        files.write_outputs({table: figures.figure_bytes(Figure((1, 1)), "png")})
    assert table.read_text() == text
