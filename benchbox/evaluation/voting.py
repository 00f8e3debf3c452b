"""From the predictions for windows to the predictions for their clips, by majority vote."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo
from benchbox.core.splits import Split
from benchbox.extraction.feature_table import first_row_of_each_clip
from benchbox.results.schema import Prediction


@dataclass(frozen=True)
class WindowPredictions:
    """A classifier's output for the windows of some clips."""

    classes: Array
    """The labels of the gallery. An exact tie between classes goes to the earlier one."""
    predicted: Array
    """For each window, the position of its predicted label in `classes`."""
    scores: Array | None
    """A score for each window and class, if the classifier gives scores."""
    owners: Array
    """The position of each window's clip in the dataset. The windows of a clip are consecutive."""
    neighbours: Array | None = None
    """For each window, the nearest gallery clip, and the nearest of the true class or -1 if there is none."""
    distances: Array | None = None
    """The distances to those two neighbours."""

    @property
    def starts(self) -> Array:
        """The first window of each clip."""
        return first_row_of_each_clip(self.owners)

    def clip_scores(self) -> Array | None:
        """Return each clip's mean score for each class, or None if there are no scores."""
        if self.scores is None or not len(self.owners):
            return None
        sums = np.add.reduceat(self.scores, self.starts, dtype=float)
        return np.asarray(sums / np.diff(self.starts, append=len(self.owners))[:, None])


@dataclass(frozen=True)
class SplitEvaluation:
    """The output of one method in one split."""

    predictions: list[Prediction]
    """One for each of the split's probes, in their order."""
    window_predictions: WindowPredictions | None = None
    """Kept only on request, since a score for every window and class can take much memory."""
    distances: Array | None = None
    """In retrieval and on request, a row for each probe and a column for each clip. NaN marks what was not ranked."""
    feature_counts: tuple[int, ...] = ()
    """How many features the classifier got from each pipeline of the method."""


def encode_by_first_appearance(labels: Array) -> tuple[Array, Array]:
    """Return the distinct labels in order of first appearance, and each label's position among them.

    Rows are ordered by the digests of their masks, so ties between classes never depend on the classes' names.
    """
    sorted_labels, first_positions, sorted_codes = np.unique(labels, return_index=True, return_inverse=True)
    order = np.argsort(first_positions)
    return sorted_labels[order], np.argsort(order)[sorted_codes]


def count_votes(window_predictions: WindowPredictions) -> tuple[Array, Array | None]:
    """Return, for each clip and class, how many windows voted for it, and the sum of their scores if there are any."""
    starts, scores = window_predictions.starts, window_predictions.scores
    votes = window_predictions.predicted[:, None] == np.arange(len(window_predictions.classes))
    if len(starts) == len(votes):  # Every clip is one window.
        return votes, scores
    score_sums = None if scores is None else np.add.reduceat(scores, starts, dtype=float)
    return np.add.reduceat(votes, starts, dtype=int), score_sums


def winning_classes(window_predictions: WindowPredictions) -> Array:
    """Return each clip's predicted class: the one with the most votes, then the highest sum of scores."""
    if len(window_predictions.starts) == len(window_predictions.owners):
        return window_predictions.predicted
    votes, score_sums = count_votes(window_predictions)
    is_leading = votes == votes.max(axis=1, keepdims=True)
    if score_sums is not None:
        is_leading &= score_sums == score_sums.max(axis=1, keepdims=True, where=is_leading, initial=-np.inf)
    return np.asarray(is_leading.argmax(axis=1))


def true_class_ranks(window_predictions: WindowPredictions, true_codes: Array) -> list[int | None]:
    """Return the rank of each clip's true class, from 1, in the order that `winning_classes` uses.

    A rank is None if the true code is -1, or if the class did not win and there are no scores to rank it by.
    """
    votes, score_sums = count_votes(window_predictions)
    if score_sums is None:
        return [1 if is_right else None for is_right in winning_classes(window_predictions) == true_codes]
    true_columns = true_codes[:, None]
    true_votes, true_sums = (np.take_along_axis(table, true_columns, axis=1) for table in (votes, score_sums))
    is_earlier = np.arange(votes.shape[1]) < true_columns
    wins_on_scores = (score_sums > true_sums) | ((score_sums == true_sums) & is_earlier)
    ranks = 1 + np.count_nonzero((votes > true_votes) | ((votes == true_votes) & wins_on_scores), axis=1)
    return [rank if code >= 0 else None for rank, code in zip(ranks.tolist(), true_codes.tolist(), strict=True)]


def vote_on_clips(
    clips: Sequence[ClipInfo], window_predictions: WindowPredictions, split_names: Iterable[str]
) -> dict[int, Prediction]:
    """Return a prediction for each clip that has windows, by its position. `split_names` names each clip's split."""
    if not len(window_predictions.owners):
        return {}
    labels = window_predictions.classes.tolist()
    code_of_label = dict(zip(labels, itertools.count()))
    positions = window_predictions.owners[window_predictions.starts].tolist()
    true_codes = np.array([code_of_label.get(clips[position].label, -1) for position in positions])
    winners, ranks = winning_classes(window_predictions).tolist(), true_class_ranks(window_predictions, true_codes)
    window_labels = [labels[code] for code in window_predictions.predicted.tolist()]
    bounds = [*window_predictions.starts.tolist(), len(window_labels)]

    predictions = {}
    for number, (position, split_name) in enumerate(zip(positions, split_names, strict=False)):
        windows, label, rank = slice(bounds[number], bounds[number + 1]), labels[winners[number]], ranks[number]
        nearest = [] if rank == 1 else nearest_clips_of_error(clips, window_predictions, windows, label)
        predictions[position] = Prediction(
            clips[position].name, split_name, label, rank, window_labels[windows], nearest
        )
    return predictions


def nearest_clips_of_error(
    clips: Sequence[ClipInfo], window_predictions: WindowPredictions, windows: slice, predicted_label: str
) -> list[tuple[str, float]]:
    """For the windows of a wrongly labelled clip, name its match and the nearest gallery clip of its true class."""
    if window_predictions.neighbours is None or window_predictions.distances is None:
        return []
    neighbours, distances = window_predictions.neighbours[windows].tolist(), window_predictions.distances[windows]
    match_window = min(
        range(len(neighbours)),
        key=lambda window: (clips[neighbours[window][0]].label != predicted_label, distances[window, 0]),
    )
    true_class_window = int(distances[:, 1].argmin())
    return name_neighbours(
        clips,
        [neighbours[match_window][0], neighbours[true_class_window][1]],
        [distances[match_window, 0], distances[true_class_window, 1]],
    )


def name_neighbours(
    clips: Sequence[ClipInfo], positions: Iterable[int], distances: Iterable[float]
) -> list[tuple[str, float]]:
    """Pair the names of clips with their distances, rounded as results store them. A position of -1 is skipped."""
    return [
        (clips[position].name, float(f"{distance:.4g}"))
        for position, distance in zip(positions, distances, strict=True)
        if position >= 0
    ]


def predictions_for_all_probes(
    clips: Sequence[ClipInfo], split: Split, predictions: Mapping[int, Prediction]
) -> list[Prediction]:
    """Put predictions in the order of the split's probes. A blank probe has none, and gets one without a label."""
    return [
        predictions.get(probe) or Prediction(clips[probe].name, split.name, None, None, [None]) for probe in split.probe
    ]


def vote_on_probes(clips: Sequence[ClipInfo], split: Split, window_predictions: WindowPredictions) -> list[Prediction]:
    """Return a prediction for each probe of a split, from the predictions for its windows."""
    predictions = vote_on_clips(clips, window_predictions, itertools.repeat(split.name))
    return predictions_for_all_probes(clips, split, predictions)
