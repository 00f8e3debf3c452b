"""What classifiers that score every class have in common."""

from typing import Any

import numpy as np

from benchbox import Array


def highest_score(classifier: Any, features: Any) -> Array:
    """A `predict` method: the class to which `decision_function` gives the highest score."""
    scores = classifier.decision_function(features)
    best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
    return np.asarray(classifier.classes_[best])


# The harness then scores probes once. The mark is on the function, so a subclass's own `predict` does not inherit it.
highest_score.follows_scores = True  # type: ignore[attr-defined]
