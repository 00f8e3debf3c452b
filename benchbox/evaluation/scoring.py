"""The scores of a run, from the predictions of its splits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchbox.core.clips import ClipInfo
from benchbox.core.components import Protocol
from benchbox.core.splits import Split
from benchbox.evaluation import roc, splitting
from benchbox.evaluation.voting import SplitEvaluation
from benchbox.registry.spec import Choice
from benchbox.results import scores
from benchbox.results.schema import BiometricVerification, Prediction, Scores, SplitsInfo, Tally


@dataclass(frozen=True)
class RunScores:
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
    predictions = [prediction for evaluation in evaluations for prediction in evaluation.predictions]
    declared, verification = protocol.component, None
    if all(clip.label == clip.subject for clip in clips):
        labels = np.array([clip.label for clip in clips])
        verification = roc.verification([evaluation.window_predictions for evaluation in evaluations], labels)
    listed = list(splits) if protocol.named.code else None
    return RunScores(
        predictions,
        scores.scores(clips, predictions),
        scores.breakdown(clips, predictions, by_view=declared.by_view),
        verification,
        SplitsInfo(
            splitting.fingerprint(splits),
            len(splits),
            listed,
            declared.unit,
            declared.shares_recordings,
            declared.retrieval,
        ),
    )
