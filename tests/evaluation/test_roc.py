import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_curve

import benchbox
from benchbox.results import scores

GAIT = {"dataset": "mannequin:people=8:takes=4:views=3:height=48:task=gait"}


def test_verification_and_the_view_matrix_agree_with_a_literal_computation():
    [result] = benchbox.run("meh:level=3", **GAIT, protocol="cross-view")
    features, table = benchbox.features("meh:level=3", **GAIT)
    matrix, same, closeness = scores.view_matrices(result.clips, result.predictions)[""], [], []
    for split in benchbox.load(**GAIT).splits("cross-view"):
        gallery, probes = table.iloc[list(split.gallery)], table.iloc[list(split.probe)]
        distances = cdist(features[probes.index], features[gallery.index], "cityblock")
        right = gallery.label.to_numpy()[distances.argmin(axis=1)] == probes.label
        for view, own in right.groupby(probes.view):
            assert matrix[view][split.name] == own.mean()
        for person in gallery.label.unique():
            same += list(probes.label == person)
            closeness += list(-distances[:, gallery.label == person].min(axis=1))
    false, true, _ = roc_curve(same, closeness, drop_intermediate=False)
    found = result.verification
    assert (found.genuine, found.impostor) == (sum(same), len(same) - sum(same))
    assert found.equal_error_rate == pytest.approx(brentq(lambda x: 1 - x - np.interp(x, false, true), 0, 1), abs=1e-5)
    assert found.roc == [(rate, pytest.approx(true[false <= rate].max(), abs=1e-6)) for rate, _ in found.roc]
