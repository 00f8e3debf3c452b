import json

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score, roc_curve

import benchbox
from benchbox.results import result_file, scores

GAIT = {"dataset": "mannequin:people=8:takes=4:views=3:height=48:task=gait"}


@pytest.mark.slow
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


@pytest.mark.parametrize("protocol", ["probe-gallery", "file:path={}"])
def test_a_probe_set_is_scored_by_gallery_clips_and_by_people(tmp_path, protocol):
    rng = np.random.default_rng(0)
    names = np.array(
        [f"{person:04}/cam{n % 2}/seq{n}" for person in range(16) for n in range(1 if person == 15 else 5)]
    )
    people = np.array([name[:4] for name in names])
    points = rng.normal(size=(16, 3))[people.astype(int)] + rng.normal(0, 0.8, (len(names), 3))
    is_test = people >= "0002"
    is_probe = is_test & np.char.endswith(names, "seq0")
    is_gallery = is_test & ~is_probe
    roles = np.select([is_probe, is_gallery], ["probe", "gallery"], "fit").tolist()
    clips = [
        benchbox.Clip(name, name[:4], name[:4], np.tri(9, 20 + n, 15 + n, bool)[None].copy, role=roles[n])
        for n, name in enumerate(names.tolist())
    ]
    partition = {
        "TRAIN_SET": ["0000", "0001"],
        "TEST_SET": sorted(set(people[is_test])),
        "PROBE_SET": [name.replace("/", "-") for name in names[is_probe]],
    }
    (tmp_path / "partition.json").write_text(json.dumps(partition))
    [result] = benchbox.run(
        dict(zip(names.tolist(), points, strict=True)),
        dataset=benchbox.Dataset(clips, task="gait", synthetic=True),
        protocol=protocol.format(tmp_path / "partition.json"),
    )

    average_precisions, penalties, clip_ranks, person_ranks = [], [], [], []
    for person, row in zip(people[is_probe], cdist(points[is_probe], points[is_gallery]), strict=True):
        ranked_people = people[is_gallery][row.argsort()].tolist()
        if person in ranked_people:  # The last person has no gallery clip, and OpenGait leaves such a probe out.
            average_precisions.append(average_precision_score(people[is_gallery] == person, -row))
            penalties.append(4 / (len(ranked_people) - ranked_people[::-1].index(person)))
            clip_ranks.append(ranked_people.index(person) + 1)
            person_ranks.append(list(dict.fromkeys(ranked_people)).index(person) + 1)
    ranking = result.scores.gallery_ranking
    assert ranking.probes == 13
    assert ranking.mean_average_precision == pytest.approx(np.mean(average_precisions))
    assert ranking.mean_inverse_negative_penalty == pytest.approx(np.mean(penalties))
    assert ranking.within_clips == {str(k): np.mean(np.array(clip_ranks) <= k) for k in (1, 5, 10)}
    assert ranking.within_people == {str(k): np.mean(np.array(person_ranks) <= k) for k in (1, 5, 10)}
    assert ranking.within_clips != ranking.within_people
    path = result_file.save(result, tmp_path / "results", pack=True)
    assert (benchbox.read(path), benchbox.verify(path)) == ([result], {path: []})
