"""The scores of retrieval, from the places at which each query found its own class."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchbox.core.clips import ClipInfo
from benchbox.results.schema import Prediction, Result, Retrieval

RECALLS = np.arange(11) / 10
MAX_HITS = 40


def count_relevant(clips: Sequence[ClipInfo]) -> dict[str, int]:
    """For each clip, how many others there are to find: those of its class, but not of its recording."""
    members, copies = Counter(clip.label for clip in clips), Counter((clip.label, clip.recording) for clip in clips)
    return {clip.name: members[clip.label] - copies[clip.label, clip.recording] for clip in clips}


def bulls_eye(prediction: Prediction, others: int) -> tuple[int, int]:
    """The members of its class that a query found in time, and all its members. It finds itself first."""
    if not others:
        return 0, 0  # Alone in its class, it has nothing to find.
    members = others + 1
    if prediction.predicted is None:
        return 0, members
    return 1 + sum(place < 2 * members for place in prediction.relevant), members


def scores(clips: Sequence[ClipInfo], predictions: Sequence[Prediction]) -> Retrieval:
    others = count_relevant(clips)
    found, members = np.sum([bulls_eye(one, others[one.clip]) for one in predictions], axis=0)
    averages, curves = [], []
    for prediction in predictions:
        if count := others[prediction.clip]:
            places = np.array(prediction.relevant[:count])
            precision = np.pad(np.arange(1, len(places) + 1) / places, (0, count - len(places)))
            best_later = np.maximum.accumulate(precision[::-1])[::-1]
            averages.append(precision.mean())
            curves.append(best_later[np.maximum(np.ceil(RECALLS * count - 1e-9).astype(int) - 1, 0)])
    counts = Counter(place for prediction in predictions for place in prediction.relevant)
    hits = [counts[place] for place in range(1, min(max(others.values()), MAX_HITS) + 1)]
    # Rounded, so that another machine's sums give the same numbers.
    average, curve = round(float(np.mean(averages)), 9), np.mean(curves, axis=0).round(6).tolist()
    return Retrieval(float(found / members), average, hits, curve)


def count_relevant_in(result: Result) -> dict[str, int]:
    return count_relevant(result.clips)


def ranked_own_subject(result: Result) -> bool:
    """Whether the queries of a stored result ranked other recordings of their own subject, as early releases did."""
    subjects = [subject for subject, _ in {(clip.subject, clip.recording) for clip in result.clips} if subject]
    return result.splits.retrieval and not result.splits.excludes_own_subject and len(set(subjects)) < len(subjects)
