import threading
from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.tree import ExtraTreeClassifier

import benchbox
from benchbox import Classifier, Transform
from benchbox_plugins.classifiers.hmm import HiddenMarkov
from benchbox_plugins.classifiers.linear import Ridge

pytestmark = pytest.mark.slow


def test_a_prediction_that_follows_the_scores_costs_one_scoring(boxes, shape):
    scored = []

    class Counted(HiddenMarkov):
        def decision_function(self, sequences):
            scored.append(len(sequences))
            return super().decision_function(sequences)

    [result] = benchbox.run(shape, dataset=boxes(), classifier=Classifier("counted", Counted, sequences=True), jobs=1)
    assert sum(scored) == result.scores.window.total == result.scores.window.correct


def test_a_subclasss_own_predict_decides_against_its_scores(boxes, shape):
    class Contrary(Ridge):
        def predict(self, features):
            return np.where(super().predict(features) == "tall", "wide", "tall")

    plain, contrary = benchbox.run(shape, dataset=boxes(), classifier=["ridge", Classifier("contrary", Contrary)])
    assert (plain.scores.window.accuracy, contrary.scores.window.accuracy) == (1, 0)


@pytest.mark.parametrize("classifier", ["nn", "ridge", "svm", "hmm"])
def test_a_tie_between_all_classes_does_not_go_by_their_names(boxes, classifier):
    def said(names):
        dataset = boxes(edit=lambda clip: replace(clip, label=names[clip.label == "tall"]))
        [result] = benchbox.run(lambda mask: [1.0], dataset=dataset, classifier=classifier)
        return {one.clip: names.index(one.predicted) for one in result.predictions}

    assert said(["a", "b"]) == said(["b", "a"])


def test_a_single_fit_may_share_its_work_among_the_workers(boxes, shape):
    meeting, found = threading.Barrier(2, timeout=20), []

    def double(number):
        meeting.wait()
        return 2 * number

    class Sharing:
        def fit(self, features, labels, *, parallel_map=map):
            found.extend(parallel_map(double, [1, 2]))

        def transform(self, features):
            return features

    benchbox.run(shape, dataset=boxes(), protocol="holdout", transform=Transform("t", Sharing, nogil=True), jobs=2)
    assert found == [2, 4]


def test_whitened_predictions_do_not_depend_on_the_workers():
    flags = {"dataset": "mannequin:people=4", "protocol": "holdout", "transform": "whiten:parts=3:curvature=0.3"}
    one, two = (benchbox.run("hu", jobs=jobs, **flags)[0].predictions for jobs in (1, 2))
    assert one == two


def test_every_random_part_of_an_estimator_takes_the_runs_seed():
    def said(seed):
        grid = {"tree": [ExtraTreeClassifier(max_depth=depth) for depth in (2, 3, 4)]}
        search = GridSearchCV(Pipeline([("tree", DummyClassifier())]), grid, cv=KFold(2, shuffle=True))
        return benchbox.run("hu", dataset="mannequin:people=3:height=48", classifier=search, seed=seed)[0].predictions

    assert said(0) == said(0) != said(1)
