import io

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import benchbox
from benchbox.core import figures
from benchbox.inspection import error_analysis

SMALL = {"dataset": "mannequin:people=3:height=48"}


@pytest.mark.slow
def test_a_wrong_answer_keeps_its_match_and_the_nearest_of_its_true_class():
    [result] = benchbox.run("meh:level=2", **SMALL, windows="clip")
    features, table = benchbox.features("meh:level=2", **SMALL, windows="clip")
    distances = cdist(features, features, "cityblock")
    distances[table.subject.to_numpy()[:, None] == table.subject.to_numpy()] = np.inf
    assert result.scores.clip.accuracy < 1
    for prediction, row, label in zip(result.predictions, distances, table.label, strict=True):
        expected = [row.argmin(), np.where(table.label == label, row, np.inf).argmin()] if prediction.rank != 1 else []
        assert prediction.nearest == [(table["clip"][n], pytest.approx(row[n], rel=1e-3)) for n in expected]


def caption_lines(pages):
    captions = [artist for page in pages for artist in page.artists if isinstance(artist, error_analysis.Captions)]
    return [line.text for artist in captions for line in artist.lines]


@pytest.mark.slow
@pytest.mark.parametrize("classifier", ["nn", "ridge"])
def test_each_wrong_clip_is_drawn(cli, tmp_path, classifier):
    [result] = benchbox.run("meh:level=2", **SMALL, classifier=classifier, perturb="noise", out=tmp_path / "results")
    lines = caption_lines(benchbox.errors(result))
    assert lines[::6] == [prediction.clip for prediction in result.predictions if prediction.rank != 1]
    assert ("an example" in lines[3]) == (classifier == "ridge")
    assert not cli("errors", *(tmp_path / "results").glob("*.json"), "--out", "errors.pdf").stderr
    assert (tmp_path / "errors.pdf").read_bytes().startswith(b"%PDF")


def test_a_shape_is_drawn_with_its_hole():
    mask = np.ones((1, 88, 88), bool)
    mask[:, 22:66, 22:66] = False
    panel = error_analysis.Panel(error_analysis.trace_frames(mask, 1), ("", ""))
    page = error_analysis.draw_page("", [[panel]], 1)
    grey = np.asarray(Image.open(io.BytesIO(figures.figure_bytes(page, "png", dpi=100))).convert("L"))
    assert (grey < 128).sum() == pytest.approx(mask.sum(), rel=0.05)
