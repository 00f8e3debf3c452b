"""A `predict` method for classifiers that score every class."""

from typing import Any

import numpy as np

from benchbox import Array


def predict_highest_score(classifier: Any, features: Any) -> Array:
    """Return, for each row, the class to which the classifier's `decision_function` gives the highest score."""
    scores = classifier.decision_function(features)
    best_classes = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
    return np.asarray(classifier.classes_[best_classes])


# See `benchbox.FollowsScores`. It lets benchbox score each probe once.
predict_highest_score.follows_scores = True  # type: ignore[attr-defined]
