"""The scores of rankings, from the ranks at which each query found the clips of its own class."""

import itertools
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo
from benchbox.core.grouping import group_by
from benchbox.results.schema import GalleryRanking, Prediction, RankingSummary, Result, Retrieval

RECALL_LEVELS = np.arange(11) / 10
MAX_HIT_RANKS = 40
"""Hits are counted at each rank up to this one."""
GALLERY_RANK_LIMITS = (1, 5, 10)


def subject_keys(clips: Sequence[ClipInfo]) -> list[int]:
    """Number the clips' subjects. A clip that names no subject shares its number only with its own recording."""
    numbers: dict[str | int, int] = {}
    return [numbers.setdefault(clip.subject or clip.recording, len(numbers)) for clip in clips]


def subjects_span_recordings(clips: Sequence[ClipInfo]) -> bool:
    """Whether some subject has several recordings, so that leaving out the subject leaves out more."""
    subjects = subject_keys(clips)
    return len(set(subjects)) < len({(subject, clip.recording) for subject, clip in zip(subjects, clips, strict=True)})


def ranked_own_subject(result: Result) -> bool:
    """Whether a stored result's queries ranked other recordings of their own subject, which inflates its scores."""
    return result.splits.retrieval and not result.splits.excludes_own_subject and subjects_span_recordings(result.clips)


def count_relevant(clips: Sequence[ClipInfo], *, excludes_own_subject: bool = True) -> dict[str, int]:
    """Count, by each clip's name, the clips of its class that are not of its subject or recording."""
    labels, recordings = [clip.label for clip in clips], [clip.recording for clip in clips]
    subjects = subject_keys(clips) if excludes_own_subject else recordings

    def group_sizes(*columns: Sequence[object]) -> Array:
        keys = list(zip(labels, *columns, strict=True))
        return np.fromiter(map(Counter(keys).__getitem__, keys), int)

    excluded = group_sizes(subjects) + group_sizes(recordings) - group_sizes(subjects, recordings)
    return dict(zip((clip.name for clip in clips), (group_sizes() - excluded).tolist(), strict=True))


def count_relevant_in(result: Result) -> dict[str, int]:
    """Count each clip's relevant clips by the rule under which the result was run."""
    return count_relevant(result.clips, excludes_own_subject=result.splits.excludes_own_subject)


def bulls_eye_limit(relevant_count: int) -> int:
    """Return the last rank that the bull's-eye score counts: twice the class's size, less one for the query itself."""
    return 2 * (relevant_count + 1) - 1


def bulls_eye(prediction: Prediction, relevant_count: int) -> tuple[int, int]:
    """Return how many members of its class a query found within the bull's-eye, and how many it could have found.

    By the convention of MPEG-7 the query finds itself first. A query that has nothing to find is not counted.
    """
    if not relevant_count:
        return 0, 0
    if prediction.predicted is None:
        return 0, relevant_count + 1
    if prediction.summary:
        return 1 + prediction.summary.bulls_eye_hits, relevant_count + 1
    limit = bulls_eye_limit(relevant_count)
    return 1 + sum(rank <= limit for rank in prediction.relevant), relevant_count + 1


def summarize_rankings(
    rank_lists: Sequence[Sequence[int] | Array], relevant_count: int, *, rounded: bool = False
) -> list[RankingSummary]:
    """Summarise the rankings of queries that have the same number of relevant clips. A blank one has no rank."""
    ranks = np.full((len(rank_lists), relevant_count), np.inf)
    for row, rank_list in zip(ranks, rank_lists, strict=True):
        row[: len(rank_list)] = rank_list[:relevant_count]
    precision = np.arange(1, relevant_count + 1) / ranks
    interpolated = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    recall_columns = np.maximum(np.ceil(RECALL_LEVELS * relevant_count - 1e-9).astype(int) - 1, 0)
    average_precisions, curves = precision.mean(axis=1), interpolated[:, recall_columns]
    if rounded:
        average_precisions, curves = average_precisions.round(7), curves.round(4)
    hits = np.count_nonzero(ranks <= bulls_eye_limit(relevant_count), axis=1)
    return list(map(RankingSummary, hits.tolist(), average_precisions.tolist(), curves.tolist()))


def retrieval_scores(predictions: Sequence[Prediction], relevant_counts: dict[str, int]) -> Retrieval:
    """Compute the bull's-eye score, mean average precision, hits by rank and the curve of precision against recall."""
    summaries = [prediction.summary for prediction in predictions if prediction.summary]
    listed = [prediction for prediction in predictions if not prediction.summary]
    for relevant_count, queries in group_by(listed, lambda prediction: relevant_counts[prediction.clip]).items():
        if relevant_count:
            summaries += summarize_rankings([query.relevant for query in queries], relevant_count)
    found, findable = np.sum([bulls_eye(query, relevant_counts[query.clip]) for query in predictions], axis=0)
    hits_at_rank = Counter(itertools.chain.from_iterable(prediction.relevant for prediction in predictions))
    last_rank = min(max(relevant_counts.values()), MAX_HIT_RANKS)
    # The means are rounded so that another machine, which may add in another order, gets the same numbers.
    return Retrieval(
        bulls_eye=float(found / findable),
        mean_average_precision=round(fmean(summary.average_precision for summary in summaries), 9),
        hits=[hits_at_rank[rank] for rank in range(1, last_rank + 1)],
        precision=np.mean([summary.precision for summary in summaries], axis=0).round(6).tolist(),
    )


def gallery_ranking_scores(predictions: Sequence[Prediction]) -> GalleryRanking:
    """Compute rank-k, mAP and mINP as OpenGait's `evaluate_rank` does, and rank-k among people beside them.

    As in OpenGait, a probe whose person is not in the gallery is left out. A blank probe counts as a miss.
    """
    ranked = [prediction for prediction in predictions if prediction.gallery_ranks]
    probe_count = len(ranked) + sum(prediction.predicted is None for prediction in predictions)
    rank_lists = [prediction.gallery_ranks for prediction in ranked]
    average_precisions = [fmean(number / rank for number, rank in enumerate(ranks, 1)) for ranks in rank_lists]

    def share_within(first_ranks: list[int | None]) -> dict[str, float]:
        return {
            str(limit): sum(rank is not None and rank <= limit for rank in first_ranks) / probe_count
            for limit in GALLERY_RANK_LIMITS
        }

    return GalleryRanking(
        probes=probe_count,
        within_clips=share_within([ranks[0] for ranks in rank_lists]),
        within_people=share_within([prediction.rank for prediction in ranked]),
        mean_average_precision=round(sum(average_precisions) / probe_count, 9),
        mean_inverse_negative_penalty=round(sum(len(ranks) / ranks[-1] for ranks in rank_lists) / probe_count, 9),
    )
