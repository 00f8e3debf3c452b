"""From verdicts on windows to predictions for their clips."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo
from benchbox.core.splits import Split
from benchbox.results.schema import Prediction


@dataclass(frozen=True)
class Verdicts:
    """What a classifier said of some windows: positions in `classes`, and a score per class if it gives any."""

    classes: Array
    predicted: Array
    scores: Array | None
    owners: Array
    """Each window's clip. A clip's windows lie together."""
    widths: tuple[int, ...] = ()
    """How many features of each part the classifier was given."""

    @property
    def starts(self) -> Array:
        """Each clip's first window."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    def clip_scores(self) -> Array | None:
        """Each clip's mean score for each class."""
        if self.scores is None or not len(self.owners):
            return None
        sums = np.add.reduceat(self.scores, self.starts, dtype=float)
        return np.asarray(sums / np.diff(self.starts, append=len(self.owners))[:, None])


def classes_of(labels: Array) -> tuple[Array, Array]:
    """The classes in order of first appearance, which does not depend on their names, and each label's position."""
    names, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return names[order], np.argsort(order)[codes]


def vote(clips: Sequence[ClipInfo], split: Split, verdicts: Verdicts) -> list[Prediction]:
    """A prediction for each of a split's probes."""
    owners, starts = verdicts.owners, verdicts.starts
    bounds, names = [*starts.tolist(), len(owners)], verdicts.classes.tolist()
    said = [names[code] for code in verdicts.predicted.tolist()]
    position = {name: code for code, name in enumerate(names)}
    voters = owners[starts].tolist()
    truths = np.array([position.get(clips[owner].label, -1) for owner in voters], int)
    order = rankings(verdicts)
    ranks = (order == truths[:, None]) @ np.arange(1, order.shape[1] + 1)
    outcomes = zip(voters, order[:, 0].tolist(), ranks.tolist(), bounds, bounds[1:], strict=False)
    found = {
        owner: Prediction(clips[owner].name, split.name, names[first], rank or None, said[start:stop])
        for owner, first, rank, start, stop in outcomes
    }
    return [found.get(probe) or Prediction(clips[probe].name, split.name, None, None, [None]) for probe in split.probe]


def rankings(verdicts: Verdicts) -> Array:
    """Each clip's classes by their windows' votes, then by their summed scores; without scores, the first alone.

    An exact tie goes by the order of `verdicts.classes`, which follows the digests of the gallery's masks.
    """
    starts = verdicts.starts
    if not len(starts):
        return np.zeros((0, 1), int)
    votes = np.add.reduceat(verdicts.predicted[:, None] == np.arange(len(verdicts.classes)), starts, dtype=int)
    if verdicts.scores is None:
        return np.asarray(votes.argmax(axis=1, keepdims=True))
    return np.asarray(np.lexsort((-np.add.reduceat(verdicts.scores, starts, dtype=float), -votes)))
