from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import benchbox
from benchbox import Classifier, InputError, Transform
from benchbox.datasets.loading import load_dataset
from benchbox.evaluation import distances
from benchbox.extraction import rows
from benchbox_plugins.classifiers.nn import Nearest

SMALL = "mannequin:people=4"


def outline(masks):
    area = masks.sum(axis=(1, 2))
    return np.array([*masks.shape[1:], area.mean() / 10, area.std(), (masks[1:] ^ masks[:-1]).sum() / 100])


def windows_of(result):
    said = {prediction.clip: prediction.windows for prediction in result.predictions}
    return [label for clip in result.clips for label in said[clip.name]]


def relabelled(labels_of):
    data = load_dataset(SMALL)
    labels = labels_of([clip.label for clip in data.clips])
    clips = zip(data.clips, labels, data.masks, strict=True)
    return benchbox.Dataset([benchbox.Clip(clip.name, clip.subject, label, masks) for clip, label, masks in clips])


@pytest.mark.slow
@pytest.mark.parametrize(("protocol", "group"), [("leave-subject-out", "subject"), ("leave-clip-out", "clip")])
@pytest.mark.parametrize("metric", ["euclidean", "l1", "cosine"])
def test_search_in_small_blocks_equals_scikit_learn(monkeypatch, protocol, group, metric):
    features, table = benchbox.features(outline, dataset=SMALL)
    model = KNeighborsClassifier(1, metric=metric)
    expected = cross_val_predict(model, features.astype(float), table.label, groups=table[group], cv=LeaveOneGroupOut())
    monkeypatch.setattr(rows, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(distances, "BLOCK_CELLS", 2000)
    monkeypatch.setattr(distances, "BAND_CELLS", 20_000)
    for cells in (0, 2**24):
        monkeypatch.setattr(distances, "WHOLE_MATRIX_CELLS", cells)
        [result] = benchbox.run(outline, dataset=SMALL, classifier=f"nn:metric={metric}", protocol=protocol)
        assert windows_of(result) == list(expected)


@pytest.mark.slow
def test_a_chain_equals_a_scikit_learn_pipeline():
    features, table = benchbox.features(outline, dataset=SMALL)
    *transforms, classifier = steps = StandardScaler(), PCA(3, svd_solver="full"), KNeighborsClassifier(1)
    expected = cross_val_predict(
        make_pipeline(*steps), features, table.label, groups=table.subject, cv=LeaveOneGroupOut()
    )
    assert windows_of(benchbox.run(outline, dataset=SMALL, transform=transforms, classifier=classifier)[0]) == list(
        expected
    )


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["leave-subject-out", "leave-clip-out"])
def test_labels_shuffled_per_clip_score_at_chance(protocol):
    shuffled = [relabelled(np.random.default_rng(seed).permutation) for seed in range(5)]
    scores = [benchbox.run(outline, dataset=one, protocol=protocol)[0].scores.window.accuracy for one in shuffled]
    assert (
        np.mean(scores) < 0.15 < 0.3 < benchbox.run(outline, dataset=SMALL, protocol=protocol)[0].scores.window.accuracy
    )


@pytest.mark.slow
@pytest.mark.parametrize("descriptor", [outline, lambda mask: [1.0]])
def test_renaming_labels_changes_nothing_even_when_everything_ties(descriptor):
    forward, backward = (relabelled(lambda labels, step=step: [label[::step] for label in labels]) for step in (1, -1))
    first, second = (benchbox.run(descriptor, dataset=one)[0].predictions for one in (forward, backward))
    assert {one.clip: (one.predicted, one.rank) for one in first} == {
        one.clip: (one.predicted[::-1], one.rank) for one in second
    }


@pytest.mark.slow
def test_learners_are_new_in_each_split_and_never_see_the_probes(boxes, shape):
    fits = []

    class Spy:
        def fit(self, features, labels):
            assert not vars(self)
            self.people = set(features.max(axis=1) - 34)
            fits.append(sorted(self.people))

        def transform(self, features):
            return features

        def predict(self, features):
            assert not self.people & set(features.max(axis=1) - 34)
            return ["tall"] * len(features)

    [result] = benchbox.run(
        shape, dataset=boxes(), transform=Transform("t", Spy), classifier=Classifier("c", Spy), jobs=1
    )
    assert fits == [[1, 2], [1, 2], [0, 2], [0, 2], [0, 1], [0, 1]]
    assert [prediction.rank for prediction in result.predictions] == [1, None] * 3


@pytest.mark.slow
def test_transforms_ahead_of_a_classifier_of_sequences_fit_on_steps(boxes, shape):
    seen = set()

    class Lengths:
        def fit(self, sequences, labels):
            seen.update(sequence.shape for sequence in sequences)

        def predict(self, sequences):
            return ["tall"] * len(sequences)

    dataset = boxes(edit=lambda clip: replace(clip, load=clip.load()[: 5 + int(clip.subject[1])].copy))
    classifier = Classifier("lengths", Lengths, sequences=True)
    benchbox.run(shape, dataset=dataset, windows="clip", transform=PCA(1), classifier=classifier, jobs=1)
    assert seen == {(5, 1), (6, 1), (7, 1)}
    [joined] = benchbox.run(shape, dataset=dataset, windows="clip")
    assert (joined.features.steps, joined.features.size) == (24, 48)


@pytest.mark.slow
def test_two_classes_are_ranked_from_one_decision_value(boxes, shape):
    turn = benchbox.Filter("turn", lambda masks: masks.transpose(0, 2, 1))
    [result] = benchbox.run(shape, dataset=boxes(), classifier=LogisticRegression(), perturb=turn)
    assert {prediction.rank for prediction in result.predictions} == {2}


@pytest.mark.slow
def test_the_seed_reaches_an_unseeded_estimator():
    forest = make_pipeline(RandomForestClassifier(2))
    runs = [benchbox.run(outline, dataset=SMALL, classifier=forest, seed=seed)[0].predictions for seed in (0, 0, 1)]
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.slow
@pytest.mark.parametrize(("classifier", "message"), [("hmm", "takes sequences"), ("quadtree-nn", "cannot follow")])
def test_a_classifier_that_does_not_fit_the_features_is_refused_before_any_run(tmp_path, classifier, message):
    with pytest.raises(InputError, match=message):
        benchbox.run(outline, dataset=SMALL, windows="clip", classifier=["nn", classifier], out=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_one_shared_estimator_cannot_carry_what_it_learned_into_another_split():
    forest = RandomForestClassifier(5, warm_start=True)
    makers = [forest, lambda: forest, lambda: make_pipeline(forest), lambda: RandomForestClassifier(5)]
    results = benchbox.run(outline, dataset=SMALL, classifier=[Classifier("forest", maker) for maker in makers], jobs=1)
    assert all(result.predictions == results[-1].predictions for result in results)
    nearest = Nearest()
    with pytest.raises(benchbox.PluginError, match="a new estimator each time"):
        benchbox.run(outline, dataset=SMALL, classifier=Classifier("shared", lambda: nearest))


@pytest.mark.slow
def test_a_one_sided_distance_is_not_mirrored():
    class OneSided(Nearest):
        symmetric = False

        def distances(self, probes, gallery):
            return np.maximum(probes[:, None] - gallery, 0).sum(axis=2) + 0.1 * np.abs(probes[:, None] - gallery).sum(
                axis=2
            )

    features, table = benchbox.features(outline, dataset=SMALL)
    apart = np.where(
        table.subject.to_numpy()[:, None] == table.subject.to_numpy(), np.inf, OneSided().distances(features, features)
    )
    [result] = benchbox.run(outline, dataset=SMALL, classifier=Classifier("one-sided", OneSided))
    assert windows_of(result) == list(table.label[apart.argmin(axis=1)])


@pytest.mark.parametrize("k", [1, 3])
def test_the_masked_search_predicts_what_a_search_per_split_does_and_scores_many_splits_at_once(k):
    rng, calls = np.random.default_rng(0), []
    masks = [np.tri(9, 20 + n, 15 + n, bool)[None] for n in range(120)]
    clips = [benchbox.Clip(str(n), f"s{n // 2}", f"c{rng.integers(4)}", masks[n].copy) for n in range(120)]
    # Whole numbers give many ties, which a single neighbour must break alike in both searches.
    features = {clip.name: rng.integers(3, size=3) if k == 1 else rng.random(3) for clip in clips}

    def predictions(masking):
        class Counted(Nearest):
            ignores_infinite_distances = masking

            def class_scores(self, distances, codes):
                calls.append(masking)
                return super().class_scores(distances, codes)

        classifier = Classifier("counted", lambda: Counted(k=k, metric="l1"))
        dataset = benchbox.Dataset(clips, task="shape", synthetic=True)
        return benchbox.run(features, dataset=dataset, classifier=classifier, protocol="leave-subject-out")[
            0
        ].predictions

    assert predictions(True) == predictions(False)
    assert calls.count(True) <= 5 < 60 == calls.count(False)


@pytest.mark.parametrize("distinct_values", [3, 150, 10_000])
def test_ranks_equal_those_of_a_stable_sort(distinct_values):
    rng = np.random.default_rng(0)
    row = rng.integers(distinct_values, size=1000).astype(float)
    row[rng.random(1000) < 0.1] = np.nan
    columns = np.flatnonzero((rng.random(1000) < 0.5) & ~np.isnan(row))
    expected = np.sort(np.argsort(np.argsort(row, kind="stable"))[columns]) + 1
    np.testing.assert_array_equal(distances.ranks_of_columns(row, np.sort(row), columns), expected)
