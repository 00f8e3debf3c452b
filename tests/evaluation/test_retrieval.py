import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

import benchbox
from benchbox import InputError
from benchbox.leaderboard.standing import score_sample
from benchbox.results import result_file


def shapes(labels, **options):
    """Rectangles that all differ, named by their positions."""
    masks = [np.ones((1, 9 + n % 40, 9 + n // 40), bool) for n in range(len(labels))]
    clips = [benchbox.Clip(str(n), str(n), label, masks[n].copy) for n, label in enumerate(labels)]
    return benchbox.Dataset(clips, task="shape", synthetic=True, **options)


def scattered(classes, members):
    labels = np.repeat([f"c{n}" for n in range(classes)], members)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(classes, 4)).repeat(members, axis=0) + rng.normal(0, 0.7, (len(labels), 4))
    return shapes(labels), {str(n): point for n, point in enumerate(points)}, labels, cdist(points, points, "cityblock")


def test_a_case_worked_out_by_hand():
    # On a line: a at 0 and 1, b at 3 and 20, c at 4.5 and 7. Each query's mate is at place 1, 1, 5, 3, 2 and 1.
    features = {str(n): [x] for n, x in enumerate([0, 1, 3, 20, 4.5, 7])}
    [result] = benchbox.run(features, dataset=shapes("aabbcc"))
    found = result.scores.retrieval
    assert (found.bulls_eye, found.hits, result.scores.clip.correct) == (11 / 12, [3], 3)
    assert found.mean_average_precision == pytest.approx((3 + 1 / 5 + 1 / 3 + 1 / 2) / 6)


def test_the_scores_and_the_exported_matrix_agree_with_scikit_learn_and_scipy(tmp_path):
    dataset, features, labels, distances = scattered(7, 5)
    np.savez(tmp_path / "f.npz", **features)
    [result] = benchbox.run(features, dataset=dataset)
    same, others = labels[:, None] == labels, ~np.eye(35, dtype=bool)
    precisions = [average_precision_score(same[n, others[n]], -distances[n, others[n]]) for n in range(35)]
    ranked = np.take_along_axis(same, distances.argsort(axis=1), axis=1)
    found = result.scores.retrieval
    assert found.mean_average_precision == pytest.approx(np.mean(precisions))
    assert (found.bulls_eye, found.hits) == (ranked[:, :10].sum() / 175, ranked[:, 1:5].sum(axis=0).tolist())
    [own] = benchbox.run("hu", dataset=dataset)
    matrix, names = benchbox.distances(own, dataset=dataset)
    rows, table = benchbox.features("hu", dataset=dataset)
    assert names == list(table["clip"])
    assert matrix[others] == pytest.approx(cdist(rows, rows, "cityblock")[others], abs=1e-6)


def test_a_transform_sees_every_shape_and_no_label():
    dataset, features, *_ = scattered(6, 4)
    seen = []

    class Spy:
        def fit(self, rows, labels):
            seen.append((len(rows), set(labels)))

        def transform(self, rows):
            return rows

    [result] = benchbox.run(features, dataset=dataset, transform=benchbox.Transform("spy", Spy), jobs=1)
    assert seen == [(24, {"unknown"})]
    assert result.predictions == benchbox.run(features, dataset=dataset)[0].predictions


@pytest.mark.parametrize("transform", ["none", "standardize", "pca", "whiten:components=64"])
def test_noise_scores_at_chance_whatever_is_fitted(transform):
    noise = {str(n): row for n, row in enumerate(np.random.default_rng(0).normal(size=(200, 500)))}
    [result] = benchbox.run(noise, dataset=shapes(np.repeat(list("abcdefghij"), 20)), transform=transform)
    assert result.scores.retrieval.bulls_eye == pytest.approx((1 + 19 * 39 / 199) / 20, abs=0.02)


def test_a_shape_alone_in_its_class_earns_no_bulls_eye():
    features = {str(n): [x] for n, x in enumerate([0, 20, 8, 9, 11, 12])}
    [result] = benchbox.run(features, dataset=shapes("aabcde"))
    assert result.scores.retrieval.bulls_eye == 2 / 4
    assert score_sample([result], "bulls_eye").total.tolist() == [4]


def test_the_distances_of_features_that_have_changed_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset, features, *_ = scattered(7, 5)
    np.savez(tmp_path / "f.npz", **features)
    [result] = benchbox.run(f"precomputed:path={tmp_path / 'f.npz'}", dataset=dataset)
    np.savez(tmp_path / "f.npz", **{name: row**2 for name, row in features.items()})
    with pytest.raises(InputError, match="differently"):
        benchbox.distances(result, dataset=dataset)


def test_a_copy_is_not_found_unless_the_benchmark_keeps_it():
    for keeps, relevant in ((False, 1), (True, 2)):
        dataset = shapes("aabb", keeps_copies=keeps)
        dataset = replace(dataset, clips=[*dataset.clips, replace(dataset.clips[0], name="copy")])
        [result] = benchbox.run("hu", dataset=dataset)
        assert [len(one.relevant) for one in result.predictions if one.clip == "copy"] == [relevant]


def test_diffusion_follows_a_curved_class_and_has_its_own_table():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    rings = [radius * np.array([np.cos(angle), np.sin(angle)]) for radius in (1, 2.2, 3.6) for angle in angles]
    flags = {
        "dataset": shapes(np.repeat(list("abc"), 40)),
        "classifier": "nn",
        "rerank": ["none", "diffusion:neighbours=4"],
    }
    plain, diffused = benchbox.run({str(n): point for n, point in enumerate(rings)}, **flags)
    assert diffused.scores.retrieval.mean_average_precision > plain.scores.retrieval.mean_average_precision + 0.1
    assert ["reranked" in ranking.title for ranking in benchbox.rank([plain, diffused]).rankings] == [False, True]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"classifier": "ridge"}, "ranks by distance"),
        ({"descriptor": "mhi-hu"}, "a still image has none"),
        ({"rerank": "diffusion", "protocol": "leave-clip-out"}, "needs --protocol retrieval"),
    ],
)
def test_what_cannot_rank_shapes_is_refused_with_the_reason(flags, message):
    with pytest.raises(InputError, match=message):
        benchbox.run(**{"descriptor": "hu", "dataset": shapes("aabb")} | flags)


def test_reports_speak_of_shapes():
    board = benchbox.rank(benchbox.run(["hu", "geometry"], dataset=shapes("aabbcc")))
    assert not re.search(r"people|person|clip|window", board.texts()["leaderboard.md"])


def test_a_large_result_is_packed_and_comes_back_whole(tmp_path):
    dataset, features, *_ = scattered(70, 20)
    [result] = benchbox.run(features, dataset=dataset, out=tmp_path)
    [path] = tmp_path.iterdir()
    assert path.stat().st_size < 300_000 < len(result_file.encode(result))
    assert (benchbox.read(path), benchbox.verify(path)) == ([result], {path: []})
    text = path.read_text()
    path.write_text(text[:-900] + text[-890:])
    with pytest.raises(InputError, match="damaged"):
        benchbox.read(path)
