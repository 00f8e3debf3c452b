"""Sequences, sets, trained descriptors and fusions."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist, directed_hausdorff, pdist
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.svm import SVC

import benchbox
from benchbox import Classifier, Descriptor, InputError, PluginError, Transform
from benchbox.extraction import clip_features
from benchbox_plugins.transforms.codebook import Codebook

pytestmark = pytest.mark.slow

SMALL = {"dataset": "mannequin:people=3:height=48"}


def points(masks):
    found = np.argwhere(masks)[::7, 1:]
    return found - found.mean(axis=0)


POINTS = Descriptor.per_window("points", points, unordered=True)


def spy(seen):
    class Mean:
        def fit(self, features, labels, **groups):
            seen.append((list(features), labels, groups))

        def transform(self, features):
            return np.array([one.reshape(len(one), -1).mean(axis=0)[:2] for one in features])

    return Mean


def test_a_set_reaches_its_transform_as_it_was_made(boxes):
    seen = []
    [result] = benchbox.run(POINTS, dataset=boxes(), transform=Transform("t", spy(seen), sets=True), jobs=1)
    made = {one.tobytes() for one in benchbox.features(POINTS, dataset=boxes()).features}
    assert {one.tobytes() for features, *_ in seen for one in features} == made
    assert (result.features.size, result.features.steps) == (2, None)


@pytest.mark.parametrize("flags", [{}, {"transform": "pca"}, {"classifier": "hmm"}])
def test_a_set_is_never_joined_or_taken_for_a_sequence(boxes, flags):
    with pytest.raises(InputError, match="sets in no order"):
        benchbox.run(POINTS, dataset=boxes(), **flags)


@pytest.mark.parametrize("function", [points, lambda masks: np.ones((masks.shape[1] % 7 + 1, 2))])
def test_rows_that_are_not_frames_must_be_declared(boxes, function):
    with pytest.raises(PluginError, match="unordered=True"):
        benchbox.run(function, dataset=boxes())


def test_a_descriptors_own_distance_decides(boxes):
    def hausdorff(a, b):
        return max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0])

    class Match:
        def class_scores(self, distances, codes):
            return -np.column_stack([distances[:, codes == code].min(axis=1) for code in range(codes.max() + 1)])

    match = Classifier("closest", Match, descriptor_distance=True)
    for sign, accuracy in ((1, 1), (-1, 0)):
        descriptor = replace(POINTS, distance=lambda a, b, sign=sign: sign * hausdorff(a, b))
        assert benchbox.run(descriptor, dataset=boxes(), classifier=match)[0].scores.clip.accuracy == accuracy


def test_a_classifier_of_sequences_gets_sequences_for_its_distances(boxes, shape):
    shapes = set()

    class Elastic:
        def distances(self, probes, gallery):
            shapes.update(one.shape for one in [*probes, *gallery])
            return cdist([one.mean(axis=0) for one in probes], [one.mean(axis=0) for one in gallery])

        def class_scores(self, distances, codes):
            return -np.column_stack([distances[:, codes == code].min(axis=1) for code in range(codes.max() + 1)])

    flags = {"dataset": boxes(frames=30), "classifier": Classifier("elastic", Elastic, sequences=True), "jobs": 1}
    [frames] = benchbox.run(shape, **flags)
    assert (shapes, frames.features.size, frames.scores.window.total) == ({(12, 2)}, 2, 24)
    shapes.clear()
    [windows] = benchbox.run(lambda masks: masks.shape, **flags)
    assert (shapes, windows.scores.window.total, windows.scores.clip.accuracy) == ({(4, 3)}, 6, 1)


def test_a_transform_gets_a_clips_windows_in_order_and_may_give_them_back(boxes):
    class Differences:
        def fit(self, features, labels): ...

        def transform(self, features):
            return [np.diff(one, axis=0) for one in features]

    seen = []
    starts = Descriptor.per_clip("starts", lambda masks, spans: [[start**2, 1] for start, _ in spans])
    chain = [Transform("d", Differences, sequences=True), Transform("t", spy(seen), sequences=True)]
    benchbox.run(starts, dataset=boxes(frames=30), transform=chain, jobs=1)
    assert {tuple(one[:, 0]) for features, *_ in seen for one in features} == {(36, 108, 180)}


def test_a_trained_descriptor_learns_from_the_masks_of_the_fit_clips_alone(boxes):
    seen, dataset = [], boxes(people=4, takes=2, task="gait")
    [result] = benchbox.run(Descriptor.trained("net", spy(seen), subjects=True), dataset=dataset, jobs=1)
    [(windows, labels, groups)] = seen
    wanted = {benchbox.crop(clip.load()).tobytes() for clip in dataset.clips if clip.subject in ("p0", "p1")}
    assert {window.tobytes() for window in windows} == wanted
    assert set(labels) == set(groups["groups"]) == {"p0", "p1"}
    assert (result.features.size, result.timings.per_frame) == (2, None)


def test_stored_masks_come_back_exactly():
    masks = benchbox.crop(np.random.default_rng(0).random((5, 9, 11)) < 0.5)
    assert np.array_equal(
        clip_features.run_length_decode(clip_features.run_length_encode(masks).astype(np.float32)), masks
    )


def test_scikit_learn_gets_subjects_and_may_be_sparse_or_one_against_one():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=GroupKFold(2))
    flags = SMALL | {"where": "label=walk,jack,bend"}
    for classifier in (search, make_pipeline(StandardScaler(), search)):
        assert benchbox.run("zernike", **flags, classifier=classifier)[0].scores.clip.accuracy > 0.6
    bins = [KBinsDiscretizer(3, encode=encode, strategy="uniform") for encode in ("onehot", "onehot-dense")]
    sparse, dense = (benchbox.run("hu", **flags, transform=one)[0] for one in bins)
    assert sparse.predictions == dense.predictions
    pairs, rest = benchbox.run("hu", **flags, classifier=[SVC(decision_function_shape=s) for s in ("ovo", "ovr")])
    assert pairs.predictions == rest.predictions


def test_a_fusion_sums_distances_scaled_on_the_gallery_alone():
    flags = SMALL | {"windows": "clip"}
    [result] = benchbox.run("meh:level=3+mhi-lbp:grid=2:weight=0.5", **flags)
    (meh, table), (lbp, _) = (benchbox.features(name, **flags) for name in ("meh:level=3", "mhi-lbp:grid=2"))
    expected = []
    for person in table.subject.unique():
        probe, gallery = (table.subject == person).to_numpy(), (table.subject != person).to_numpy()
        fused = sum(
            weight * cdist(rows[probe], rows[gallery], metric) / pdist(rows[gallery], metric).std()
            for rows, metric, weight in ((meh, "cityblock", 1), (lbp, "euclidean", 0.5))
        )
        expected += list(table.label[gallery].to_numpy()[fused.argmin(axis=1)])
    assert [prediction.predicted for prediction in result.predictions] == expected
    assert [[one.name for one in part.components] for part in result.fused] == [
        ["meh", "nn"],
        ["face-right", "mhi-lbp", "nn"],
    ]


def test_a_fusions_weights_are_tuned_and_it_runs_again_from_a_suite(tmp_path):
    suite = 'dataset = "mannequin:people=3:height=48"\ndescriptor = "poisson+hu:weight=0,1e+3"\ntune = true'
    (tmp_path / "suite.toml").write_text(suite)
    [result] = benchbox.run_suite(tmp_path / "suite.toml", out=tmp_path)
    assert set(map(tuple, result.tuned.values())) == {("hu:weight=0.0",)}
    for fused, alone in zip(result.predictions, benchbox.run("poisson", **SMALL)[0].predictions, strict=True):
        assert (fused.predicted, fused.rank, fused.windows) == (alone.predicted, alone.rank, alone.windows)
        assert list(dict(fused.nearest)) == list(dict(alone.nearest))  # A fusion rescales the distances.
    assert list(benchbox.verify(tmp_path, rerun=True).values()) == [[]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [({"descriptor": "hu+zernicke"}, "did you mean 'zernike'"), ({"classifier": "svm"}, "sums distances")],
)
def test_a_fusion_that_cannot_be_is_refused(flags, message):
    with pytest.raises(InputError, match=message):
        benchbox.run(**{"descriptor": "hu+meh"} | SMALL | flags)


def test_a_fusions_scales_and_weights_never_see_a_probe():
    names = benchbox.load("mannequin:people=6:height=48").clips["clip"]
    rng = np.random.default_rng(0)
    first, second = ({name: rng.normal(size=3) for name in names} for _ in range(2))

    def said(scale):
        """The last person is only ever a probe, so their features may not move anyone else's answer."""
        moved = {name: vector * (scale if name.startswith("p06") else 1) for name, vector in first.items()}
        flags = {"dataset": "mannequin:people=6:height=48", "protocol": "holdout", "tune": True}
        [result] = benchbox.run(benchbox.fuse(moved, second, "meh:level=1:weight=0,1,9"), **flags)
        return result.tuned, [one for one in result.predictions if not one.clip.startswith("p06")]

    assert said(1) == said(1000)


def test_a_codebook_learns_from_no_probe(boxes, monkeypatch):
    seen, fit = [], Codebook.fit

    def watched(self, rows, labels):
        seen.append(np.concatenate(rows.sequences()))
        return fit(self, rows, labels)

    monkeypatch.setattr(Codebook, "fit", watched)
    sizes = Descriptor.per_frame("sizes", lambda mask: [sorted(mask.shape)], unordered=True)
    benchbox.run(sizes, dataset=boxes(people=4), transform="codebook:words=2", protocol="holdout", jobs=1)
    assert set(np.concatenate(seen)[:, 1]) == {34, 35}  # The first two people's, with the margin.


class Memoriser:
    """A network that knows each training window by heart, which a leak would reward with every answer."""

    def fit(self, windows, labels):
        self.network = MLPClassifier(64, solver="lbfgs", max_iter=60, random_state=0).fit(self.pixels(windows), labels)

    def transform(self, windows):
        return self.network.predict_proba(self.pixels(windows))

    def pixels(self, windows):
        return [cv2.resize(masks.mean(axis=0), (12, 12)).ravel() for masks in windows]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "flags",
    [
        {"descriptor": POINTS, "transform": ["codebook:words=8", "lda"]},
        {"descriptor": Descriptor.trained("network", Memoriser)},
        {"descriptor": "meh:level=3+hu:weight=0.5,2", "tune": True},
    ],
    ids=["codebook", "network", "fusion"],
)
def test_with_labels_shuffled_per_clip_it_scores_at_chance(flags):
    data = benchbox.load("mannequin:people=6:height=48")
    table = data.clips.assign(label=np.random.default_rng(0).permutation(data.clips.label))
    clips = [benchbox.Clip(row.clip, row.subject, row.label, data.masks(row.clip).copy) for row in table.itertuples()]
    [result] = benchbox.run(**flags, dataset=benchbox.Dataset(clips, directional=False), jobs=1)
    assert result.scores.clip.accuracy <= 0.22  # Three standard errors above a tenth.
