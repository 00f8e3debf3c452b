import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from benchbox.core.clips import ClipInfo
from benchbox.core.splits import Split
from benchbox.evaluation.voting import WindowPredictions, vote_on_probes
from benchbox.results.schema import Prediction

CLASSES = np.array(["c", "a", "b"])


def clip(name, label):
    return ClipInfo(name, "p", label, "", "", "", 0, "", "")


def literal(probe, predicted, scores):
    if not len(predicted):
        return Prediction(probe.name, "split", None, None, [None])
    merits = [((predicted == code).sum(), 0 if scores is None else scores[:, code].sum()) for code in range(3)]
    order = [CLASSES[code] for code in sorted(range(3), key=merits.__getitem__, reverse=True)]
    ranked = order[:1] if scores is None else order
    rank = ranked.index(probe.label) + 1 if probe.label in ranked else None
    return Prediction(probe.name, "split", order[0], rank, list(CLASSES[predicted]))


def test_a_tied_vote_goes_by_score():
    scores = np.array([[-1, -2, -9], [-5, -1, -9]])
    verdicts = WindowPredictions(CLASSES, scores.argmax(axis=1), scores, np.zeros(2, int))
    [prediction] = vote_on_probes([clip("x", "c")], Split("split", (), (), (0,)), verdicts)
    assert (prediction.predicted, prediction.rank, prediction.windows) == ("a", 2, ["c", "a"])


@given(windows=st.lists(st.integers(0, 4), min_size=1, max_size=9), scored=st.booleans(), seed=st.integers(0, 99))
def test_all_clips_at_once_equal_each_by_itself(windows, scored, seed):
    rng = np.random.default_rng(seed)
    clips = [clip(str(number), rng.choice([*CLASSES, "unseen"])) for number in range(len(windows))]
    owners = rng.permutation(len(clips)).repeat(windows)
    predicted, scores = rng.integers(3, size=len(owners)), rng.integers(2, size=(len(owners), 3))
    split = Split("split", (), (), tuple(range(len(clips))))
    found = vote_on_probes(clips, split, WindowPredictions(CLASSES, predicted, scores if scored else None, owners))
    assert found == [
        literal(probe, predicted[owners == number], scores[owners == number] if scored else None)
        for number, probe in enumerate(clips)
    ]
