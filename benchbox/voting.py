"""From verdicts on windows to a prediction for their clip."""

import numpy as np

from benchbox.arrays import Array
from benchbox.learning import Verdicts
from benchbox.result import ClipInfo, Prediction


def vote(clip: ClipInfo, split: str, verdicts: Verdicts, windows: Array) -> Prediction:
    """Classes are ranked by their windows' votes, then by their summed scores.

    An exact tie goes by the order of `verdicts.classes`, which follows the digests of the gallery's masks.
    """
    if not len(windows):
        return Prediction(clip.name, split, None, None, [None])
    classes = verdicts.classes
    votes = np.bincount(verdicts.predicted[windows], minlength=len(classes))
    scores = np.zeros(len(classes)) if verdicts.scores is None else verdicts.scores[windows].sum(axis=0)
    ranking: list[str] = verdicts.classes[np.lexsort((-scores, -votes))].tolist()
    ranked = ranking[:1] if verdicts.scores is None else ranking
    rank = ranked.index(clip.label) + 1 if clip.label in ranked else None
    return Prediction(clip.name, split, ranking[0], rank, classes[verdicts.predicted[windows]].tolist())
