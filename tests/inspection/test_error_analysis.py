import numpy as np
import pytest
from scipy.spatial.distance import cdist

import benchbox

SMALL = {"dataset": "mannequin:people=3:height=48"}


def test_a_wrong_answer_keeps_its_match_and_the_nearest_of_its_true_class():
    [result] = benchbox.run("meh:level=2", **SMALL, windows="clip")
    features, table = benchbox.features("meh:level=2", **SMALL, windows="clip")
    distances = cdist(features, features, "cityblock")
    distances[table.subject.to_numpy()[:, None] == table.subject.to_numpy()] = np.inf
    assert result.scores.clip.accuracy < 1
    for prediction, row, label in zip(result.predictions, distances, table.label, strict=True):
        expected = [row.argmin(), np.where(table.label == label, row, np.inf).argmin()] if prediction.rank != 1 else []
        assert prediction.nearest == [(table["clip"][n], pytest.approx(row[n], rel=1e-3)) for n in expected]


@pytest.mark.parametrize("classifier", ["nn", "ridge"])
def test_each_wrong_clip_is_drawn(cli, tmp_path, classifier):
    [result] = benchbox.run("meh:level=2", **SMALL, classifier=classifier, perturb="noise", out=tmp_path / "results")
    captions = [text.get_text() for page in benchbox.errors(result) for text in page.axes[0].texts]
    wrong = [prediction.clip for prediction in result.predictions if prediction.rank != 1]
    assert [caption.split("\n")[0] for caption in captions[::3]] == wrong
    assert ("an example" in captions[1]) == (classifier == "ridge")
    cli("errors", *(tmp_path / "results").iterdir(), "--out", "errors.pdf")
    assert (tmp_path / "errors.pdf").read_bytes().startswith(b"%PDF")
