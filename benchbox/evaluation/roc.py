"""Verification: telling whether a probe is the person whom it claims to be, by one threshold for all."""

from collections.abc import Sequence

import numpy as np

from benchbox.core.arrays import Array
from benchbox.evaluation.voting import WindowPredictions
from benchbox.results.schema import BiometricVerification

FALSE_ACCEPT_RATES = [float(f"{digit}e{power}") for power in range(-4, 0) for digit in (1, 2, 5)] + [1.0]


def verification(verdicts: Sequence[WindowPredictions], labels: Array) -> BiometricVerification | None:
    """Every probe claims to be each person of its gallery. None if the classifier gives no scores."""
    genuine, impostor = [], []
    for own in verdicts:
        if (scores := own.clip_scores()) is not None:
            same = labels[own.owners[own.starts], None] == own.classes
            genuine.append(scores[same])
            impostor.append(scores[~same])
    if not sum(map(len, genuine)) or not sum(map(len, impostor)):
        return None
    return curve(np.concatenate(genuine), np.concatenate(impostor))


def curve(genuine: Array, impostor: Array) -> BiometricVerification:
    thresholds = np.unique(np.concatenate([genuine, impostor]))[::-1]

    def accepted(scores: Array) -> Array:
        return np.concatenate([[0], 1 - np.searchsorted(np.sort(scores), thresholds) / len(scores)])

    false, true = accepted(impostor), accepted(genuine)
    equal = np.interp(0, false - (1 - true), false)
    rates = [rate for rate in FALSE_ACCEPT_RATES if rate * len(impostor) >= 1]
    roc = [(rate, round(float(true[false <= rate + 1e-12].max()), 6)) for rate in rates]
    return BiometricVerification(len(genuine), len(impostor), round(float(equal), 6), roc)
