"""The scores of a run, from the evaluations of its splits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo
from benchbox.core.components import Protocol
from benchbox.core.splits import Split
from benchbox.evaluation import splitting
from benchbox.evaluation.voting import SplitEvaluation, WindowPredictions
from benchbox.registry.spec import Choice
from benchbox.results import retrieval, scores
from benchbox.results.schema import BiometricVerification, Prediction, Scores, SplitsInfo, Tally

MAX_PREDICTIONS_WITH_NEIGHBOURS = 1500
FALSE_ACCEPT_RATES = [float(f"{digit}e{power}") for power in range(-4, 0) for digit in (1, 2, 5)] + [1.0]
"""The points at which a result stores the ROC curve."""


@dataclass(frozen=True)
class RunScores:
    """The fields of a `Result` that follow from its splits and predictions."""

    predictions: list[Prediction]
    scores: Scores
    breakdown: dict[str, dict[str, Tally]]
    verification: BiometricVerification | None
    splits: SplitsInfo


def score_evaluations(
    clips: Sequence[ClipInfo],
    splits: Sequence[Split],
    evaluations: Sequence[SplitEvaluation],
    protocol: Choice[Protocol],
) -> RunScores:
    """Join the predictions of all the splits, and compute every score that a result stores."""
    predictions = [prediction for evaluation in evaluations for prediction in evaluation.predictions]
    if len(splits) > 1:  # Under tuning a split may be evaluated alone, and then it ranks its gallery.
        predictions = [replace(each, gallery_ranks=[]) if each.gallery_ranks else each for each in predictions]
    # A run keeps the scores of its windows only in gait.
    window_predictions = [evaluation.window_predictions for evaluation in evaluations if evaluation.window_predictions]
    return RunScores(
        predictions=thin_out_neighbours(predictions),
        scores=scores.compute_scores(clips, predictions),
        breakdown=scores.compute_breakdown(clips, predictions, by_view=protocol.component.by_view),
        verification=score_verification(window_predictions, np.array([clip.label for clip in clips])),
        splits=record_splits(clips, splits, protocol),
    )


def record_splits(clips: Sequence[ClipInfo], splits: Sequence[Split], protocol: Choice[Protocol]) -> SplitsInfo:
    """Describe the splits for a result. Those of a plugin or a file are listed, since they cannot be derived again."""
    declared = protocol.component
    excludes_own_subject = declared.retrieval and retrieval.subjects_span_recordings(clips)
    return SplitsInfo(
        fingerprint=splitting.fingerprint_splits(splits, excludes_own_subject=excludes_own_subject),
        count=len(splits),
        listed=[split.with_tuples() for split in splits] if protocol.record.code else None,
        unit=declared.unit,
        shares_recordings=declared.shares_recordings,
        retrieval=declared.retrieval,
        excludes_own_subject=excludes_own_subject,
    )


def thin_out_neighbours(predictions: Sequence[Prediction]) -> list[Prediction]:
    """Keep the nearest clips of only an even sample of the predictions, so that a large result stays small."""
    with_neighbours = [number for number, prediction in enumerate(predictions) if prediction.nearest]
    step = len(with_neighbours) // MAX_PREDICTIONS_WITH_NEIGHBOURS + 1
    dropped = set(with_neighbours) - set(with_neighbours[::step])
    return [
        replace(prediction, nearest=[]) if number in dropped else prediction
        for number, prediction in enumerate(predictions)
    ]


def score_verification(split_predictions: Sequence[WindowPredictions], labels: Array) -> BiometricVerification | None:
    """Let every probe claim to be each person of its gallery. Return None if the classifier gave no scores."""
    genuine, impostor = [], []
    for window_predictions in split_predictions:
        clip_scores = window_predictions.clip_scores()
        if clip_scores is not None:
            probes = window_predictions.owners[window_predictions.starts]
            is_genuine = labels[probes, None] == window_predictions.classes
            genuine.append(clip_scores[is_genuine])
            impostor.append(clip_scores[~is_genuine])
    if not sum(map(len, genuine)) or not sum(map(len, impostor)):
        return None
    return roc_and_equal_error_rate(np.concatenate(genuine), np.concatenate(impostor))


def roc_and_equal_error_rate(genuine_scores: Array, impostor_scores: Array) -> BiometricVerification:
    """Sweep one threshold over the scores of the true and the false claims of identity."""
    thresholds = np.unique(np.concatenate([genuine_scores, impostor_scores]))[::-1]

    def accept_rates(claim_scores: Array) -> Array:
        return np.concatenate([[0], 1 - np.searchsorted(np.sort(claim_scores), thresholds) / len(claim_scores)])

    false_accepts, true_accepts = accept_rates(impostor_scores), accept_rates(genuine_scores)
    equal_error_rate = np.interp(0, false_accepts - (1 - true_accepts), false_accepts)
    measurable_rates = [rate for rate in FALSE_ACCEPT_RATES if rate * len(impostor_scores) >= 1]
    roc = [(rate, round(float(true_accepts[false_accepts <= rate + 1e-12].max()), 6)) for rate in measurable_rates]
    return BiometricVerification(len(genuine_scores), len(impostor_scores), round(float(equal_error_rate), 6), roc)
