import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest

import benchbox
from benchbox import Classifier, Transform
from benchbox_plugins.classifiers.hmm import HiddenMarkov
from benchbox_plugins.classifiers.linear import Ridge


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


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("transforms.pca", "PCA"),
        ("transforms.lda", "LDA"),
        ("transforms.whiten", "Whiten"),
        ("classifiers.linear", "SupportVectors"),
        ("classifiers.linear", "Ridge"),
    ],
)
def test_a_built_in_loads_its_blas_when_made_and_fits_without_scikit_learn(module, name):
    script = (
        f"import sys, numpy; from benchbox_plugins.{module} import {name}; made = {name}();"
        "assert 'scipy.linalg' in sys.modules; made.fit(numpy.eye(3), [0, 1, 1]); assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
