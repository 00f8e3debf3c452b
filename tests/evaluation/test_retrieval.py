import re
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console
from scipy.io import loadmat, savemat
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

import benchbox
from benchbox import InputError
from benchbox.evaluation import distances as distance_bands
from benchbox.evaluation import retrieval
from benchbox.leaderboard.compared_scores import count_by_unit
from benchbox.registry.discovery import Registry
from benchbox.rendering.report import result_report
from benchbox.results import result_file
from benchbox_plugins.classifiers.nn import Nearest
from benchbox_plugins.rerankers.diffusion import diffusion


def shapes(labels, subjects=None, **options):
    """Notched rectangles, of which none is a turned or enlarged copy of another. They are named by their positions."""
    masks = [np.ones((1, 9 + n % 40, 50 + n // 40), bool) for n in range(len(labels))]
    for mask in masks:
        mask[0, 0, 0] = False
    subjects = range(len(labels)) if subjects is None else subjects
    clips = [benchbox.Clip(str(n), str(subjects[n]), label, masks[n].copy) for n, label in enumerate(labels)]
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


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("transform", ["none", "standardize", "pca", "whiten:components=64"])
def test_noise_scores_at_chance_whatever_is_fitted(transform):
    noise = {str(n): row for n, row in enumerate(np.random.default_rng(0).normal(size=(200, 500)))}
    [result] = benchbox.run(noise, dataset=shapes(np.repeat(list("abcdefghij"), 20)), transform=transform)
    assert result.scores.retrieval.bulls_eye == pytest.approx((1 + 19 * 39 / 199) / 20, abs=0.02)


def test_a_shape_alone_in_its_class_earns_no_bulls_eye():
    features = {str(n): [x] for n, x in enumerate([0, 20, 8, 9, 11, 12])}
    [result] = benchbox.run(features, dataset=shapes("aabcde"))
    assert result.scores.retrieval.bulls_eye == 2 / 4
    assert count_by_unit([result], "bulls_eye").total.tolist() == [4]


def test_the_report_of_a_run_gives_chance_beside_the_scores(capsys):
    dataset, features, _, _ = scattered(classes=10, members=2)
    [result] = benchbox.run(features, dataset=dataset)
    Console(width=80, color_system=None).print(result_report(result, Registry(), 80))
    # A query finds itself, and its one partner is equally likely at each of 19 ranks, of which the bull's-eye counts 3.
    bulls_eye, average_precision = (1 + 3 / 19) / 2, np.mean(1 / np.arange(1, 20))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["chance", f"{bulls_eye:.2%}", f"{average_precision:.1%}", f"{1 / 19:.1%}"] in rows


@pytest.mark.slow
def test_the_distances_of_features_that_have_changed_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset, features, *_ = scattered(7, 5)
    np.savez(tmp_path / "f.npz", **features)
    [result] = benchbox.run(f"precomputed:path={tmp_path / 'f.npz'}", dataset=dataset)
    np.savez(tmp_path / "f.npz", **{name: row**2 for name, row in features.items()})
    with pytest.raises(InputError, match="differently"):
        benchbox.distances(result, dataset=dataset)


@pytest.mark.slow
def test_a_copy_is_not_found_unless_the_benchmark_keeps_it():
    for keeps, relevant in ((False, 1), (True, 2)):
        dataset = shapes("aabb", keeps_copies=keeps)
        dataset = replace(dataset, clips=[*dataset.clips, replace(dataset.clips[0], name="copy", subject="copy")])
        [result] = benchbox.run("hu", dataset=dataset)
        assert [len(one.relevant) for one in result.predictions if one.clip == "copy"] == [relevant]


@pytest.mark.slow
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
    assert ["reranked" in ranking.title for ranking in benchbox.rank([plain, diffused]).board.rankings] == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"classifier": "ridge"}, "k-fold"),
        ({"descriptor": "mhi-hu"}, "a still image has none"),
        ({"rerank": "diffusion", "protocol": "leave-clip-out"}, "needs --protocol retrieval"),
    ],
)
def test_what_cannot_rank_shapes_is_refused_with_the_reason(flags, message):
    with pytest.raises(InputError, match=message):
        benchbox.run(**{"descriptor": "hu", "dataset": shapes("aabb")} | flags)


@pytest.mark.slow
def test_reports_speak_of_images():
    board = benchbox.rank(benchbox.run(["hu", "geometry"], dataset=shapes("aabbcc")))
    assert not re.search(r"people|person|clip|window", board.text_files()["leaderboard.md"])


@pytest.mark.slow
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


def views_of_objects(objects=40, views=4, classes=4):
    """Each object's views lie close together, and the classes mean nothing."""
    rng, subjects = np.random.default_rng(0), np.arange(objects).repeat(views)
    points = rng.normal(size=(objects, 6))[subjects] + rng.normal(0, 0.01, (len(subjects), 6))
    labels = [f"c{subject % classes}" for subject in subjects]
    return shapes(labels, subjects), {str(n): point for n, point in enumerate(points)}


@pytest.mark.parametrize("flags", [{}, {"rerank": "diffusion"}, {"classifier": "nn:k=200"}])
def test_a_query_ranks_nothing_of_its_own_subject(flags, tmp_path):
    dataset, features = views_of_objects()
    [result] = benchbox.run(features, dataset=dataset, out=tmp_path, **flags)
    subject = {clip.name: clip.subject for clip in result.clips}
    assert result.scores.clip.accuracy < 0.45
    for prediction in result.predictions:
        assert len(prediction.relevant) == 36
        assert subject[prediction.clip] not in {subject[name] for name, _ in prediction.nearest}
    assert list(benchbox.verify(tmp_path).values()) == [[]]


def test_a_reranker_is_not_shown_that_a_query_is_near_its_own_subject():
    dataset, features = views_of_objects()
    matrices = []
    spy = benchbox.Reranker("spy", lambda distances: matrices.append(distances.copy()) or distances)
    plain, spied = benchbox.run(features, dataset=dataset, rerank=["none", spy])
    [matrix] = matrices
    assert (matrix == matrix.max()).sum(axis=1).tolist() == [3] * 160
    assert (matrix < 0.2).sum() == 160
    assert spied.predictions == plain.predictions


def test_no_walk_of_diffusion_passes_through_the_querys_own_subject():
    # Shape 3 is the only link from the query, shape 0, to the shapes after it.
    positions = np.array([0, 1, 2, 3, 4, 5, 6.0])
    graph = benchbox.NeighbourGraph(np.tile(np.arange(7), (7, 1)), np.abs(positions[:, None] - positions))
    rerank = diffusion(graph, neighbours=3, width=2.5, power=10)
    through, blocked = (rerank(np.array([0]), np.arange(7)[None] == shape)[0] for shape in (-1, 3))
    assert through[4:].max() < 5 < 100 < blocked[4:].min()


@pytest.mark.parametrize(
    ("labels", "subjects", "message"),
    [
        ("aabb", "pppp", "nothing left to rank"),
        ("aabb", "ppqq", "anything to find"),
        ("abcd", "pqrs", "anything to find"),
    ],
)
def test_retrieval_with_nothing_to_rank_or_to_find_is_refused(labels, subjects, message):
    with pytest.raises(InputError, match=message):
        benchbox.run("hu", dataset=shapes(labels, subjects))


@pytest.mark.slow
def test_too_many_queries_are_refused(monkeypatch):
    monkeypatch.setattr(retrieval, "MAX_QUERIES", 3)
    with pytest.raises(InputError, match="up to 3 queries"):
        benchbox.run("hu", dataset=shapes("aabb"))


@pytest.mark.slow
@pytest.mark.parametrize("rerank", ["none", "diffusion"])
def test_ranking_in_bands_equals_ranking_the_whole_matrix(monkeypatch, rerank):
    dataset, features, *_ = scattered(12, 10)
    [whole] = benchbox.run(features, dataset=dataset, rerank=rerank)
    monkeypatch.setattr(distance_bands, "WHOLE_MATRIX_CELLS", 0)
    monkeypatch.setattr(distance_bands, "BAND_CELLS", 1)
    assert benchbox.run(features, dataset=dataset, rerank=rerank)[0].predictions == whole.predictions


def dense_diffusion(distances, neighbours=8, steps=30):
    nearest = np.argsort(distances, axis=1)
    scales = np.take_along_axis(distances, nearest[:, : min(31, len(distances) // 4)], axis=1).mean(axis=1)
    affinities = np.exp(-((distances / (0.67 * np.sqrt(np.outer(scales, scales)))) ** 3).clip(max=300))
    transitions = affinities * (np.argsort(nearest, axis=1) < neighbours)
    walks = np.linalg.matrix_power(transitions / transitions.sum(axis=1, keepdims=True), steps)
    return -np.log(walks @ affinities @ walks.T)


def test_diffusion_equals_its_dense_formula():
    *_, distances = scattered(7, 10)
    rerank = diffusion(benchbox.NeighbourGraph(np.tile(np.arange(70), (70, 1)), distances))
    np.testing.assert_allclose(rerank(np.arange(70), np.zeros((70, 70), bool)), dense_diffusion(distances), rtol=1e-9)


@pytest.mark.slow
def test_diffusion_on_a_sparse_graph_scores_as_on_the_complete_one(monkeypatch):
    dataset, features, *_ = scattered(20, 15)
    [complete] = benchbox.run(features, dataset=dataset, rerank="diffusion")
    monkeypatch.setattr(retrieval, "GRAPH_EDGES", 0)
    [sparse] = benchbox.run(features, dataset=dataset, rerank="diffusion")
    assert sparse.scores.retrieval.bulls_eye == pytest.approx(complete.scores.retrieval.bulls_eye, abs=0.002)
    with pytest.raises(InputError, match="at most 64"):
        benchbox.run(features, dataset=dataset, rerank="diffusion:neighbours=65")


def test_a_result_with_too_many_ranks_stores_summaries_that_give_the_same_scores(monkeypatch, tmp_path):
    dataset, features, *_ = scattered(3, 60)
    [listed] = benchbox.run(features, dataset=dataset)
    monkeypatch.setattr(retrieval, "MAX_STORED_RANKS", 0)
    [summarized] = benchbox.run(features, dataset=dataset)
    assert max(rank for prediction in summarized.predictions for rank in prediction.relevant) == 40
    full, short = listed.scores.retrieval, summarized.scores.retrieval
    assert (short.bulls_eye, short.hits) == (full.bulls_eye, full.hits)
    assert short.mean_average_precision == pytest.approx(full.mean_average_precision, abs=1e-7)
    assert short.precision == pytest.approx(full.precision, abs=1e-4)
    path = result_file.save(summarized, tmp_path, pack=True)
    assert (benchbox.read(path), benchbox.verify(path)) == ([summarized], {path: []})


@pytest.mark.slow
def test_a_shortlist_limits_the_slow_distance_to_the_coarsely_nearest_of_other_subjects():
    dataset, features = views_of_objects()
    pair_counts = []

    class Shortlisted(Nearest):
        shortlist = 10

        def distances(self, probes, gallery):
            pair_counts.append(len(probes) * len(gallery))
            return cdist(probes, gallery)

        def coarse_distances(self, probes, gallery):
            return cdist(probes, gallery) ** 2

    classifiers = [benchbox.Classifier("shortlisted", Shortlisted, nogil=True), "nn"]
    for protocol in ("retrieval", "leave-subject-out"):
        shortlisted, full = benchbox.run(features, dataset=dataset, classifier=classifiers, protocol=protocol)
        assert shortlisted.scores == full.scores
    assert pair_counts == [10] * 320


@pytest.mark.slow
def test_the_command_replaces_only_its_own_unchanged_matrix(cli, tmp_path):
    from PIL import Image

    for n in range(6):
        (folder := tmp_path / "shapes" / "ab"[n % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.pad(np.ones((9 + n, 20), bool), 5)).save(folder / f"{n}.png")
    cli("run", "--dataset", "folder:task=shape", "--data", "shapes", "--descriptor", "geometry")
    command = ["distances", *(tmp_path / "results").glob("*.json"), "--data", "shapes", "--out", "d.mat"]
    cli(*command)
    savemat(tmp_path / "d.mat", {"distances": loadmat(tmp_path / "d.mat")["distances"], "mine": 1})
    assert "--force" in cli(*command, status=2).stderr
    assert "mine" in loadmat(tmp_path / "d.mat")
    cli(*command, "--force")
    assert np.isnan(loadmat(tmp_path / "d.mat")["distances"]).sum() == 6
