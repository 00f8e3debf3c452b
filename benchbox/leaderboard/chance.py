"""The scores that random guessing is expected to get on a benchmark."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from benchbox.results import retrieval
from benchbox.results.schema import Result


class ChanceScores(NamedTuple):
    """The expected scores of a random guess among the classes, or in retrieval of a random ranking."""

    score: float
    """In the measure that the table ranks by."""
    clip_accuracy: float
    mean_average_precision: float | None = None


def chance_scores(result: Result) -> ChanceScores:
    """Return the chance scores of a result's benchmark. They do not depend on its predictions."""
    if result.scores.retrieval:
        return random_ranking_scores(result)
    classes = {clip.label for clip in result.clips}
    if result.identifies_people:
        # The people whom transforms are fitted on are not in the gallery, so they cannot be the answer.
        classes = {*result.breakdown["label"], *(clip.label for clip in result.clips if clip.role == "gallery")}
    return ChanceScores(1 / len(classes), 1 / len(classes))


def random_ranking_scores(result: Result) -> ChanceScores:
    """Return the expected bull's-eye score, nearest-neighbour accuracy and mean average precision of retrieval."""
    relevant_counts = retrieval.count_relevant_in(result)
    excluded_field = "subject" if result.splits.excludes_own_subject else "recording"
    groups = {clip.name: getattr(clip, excluded_field) or clip.recording for clip in result.clips}
    group_sizes = Counter(groups.values())
    queries = [prediction.clip for prediction in result.predictions]
    relevant = np.array([relevant_counts[query] for query in queries])
    ranked = np.array([len(result.clips) - group_sizes[groups[query]] for query in queries])
    nearest_accuracy = np.mean(relevant / ranked)

    relevant, ranked = relevant[relevant > 0], ranked[relevant > 0]
    class_sizes = relevant + 1
    # A query always finds itself. Each relevant shape is equally likely to be at any rank.
    expected_hits = 1 + relevant * np.minimum((2 * class_sizes - 1) / ranked, 1)
    # The expected average precision of a random ranking, in the closed form with a harmonic number.
    harmonic_numbers = np.cumsum(1 / np.arange(1, ranked.max() + 1))[ranked - 1]
    share_of_others = (relevant - 1) / np.maximum(ranked - 1, 1)
    average_precision = share_of_others + (1 - share_of_others) * harmonic_numbers / ranked
    return ChanceScores(
        float(expected_hits.sum() / class_sizes.sum()), float(nearest_accuracy), float(average_precision.mean())
    )
