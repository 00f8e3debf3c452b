"""One score of several entries on the same probes: each with its interval, and its gap to the best."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from benchbox.core.grouping import group_by, in_natural_order
from benchbox.leaderboard import statistics
from benchbox.leaderboard.statistics import Gap, Sample
from benchbox.results import retrieval, scores
from benchbox.results.schema import Result
from benchbox.results.scores import ClipTally

Measure: TypeAlias = Literal["clip", "window", "bulls_eye"]


@dataclass(frozen=True)
class Standing:
    sample: Sample
    interval: tuple[float, float] | None
    best: bool
    """Whether no entry scores higher."""
    gap: Gap | None = None
    """Its score less the leader's; None for the leader."""
    p: float | None = None

    @property
    def accuracy(self) -> float:
        return self.sample.accuracy

    @property
    def behind(self) -> bool:
        """Whether it is shown to be worse than the best."""
        if self.gap is None or self.gap.high is None or self.p is None:
            return False
        return self.gap.high < 0 and self.p <= statistics.ALPHA

    @property
    def verdict(self) -> str:
        if self.gap is None:
            return "best" if self.best else ""
        return "behind" if self.behind else "unclear"


def main_measure(result: Result) -> Measure:
    return "bulls_eye" if result.scores.retrieval else "clip"


def marks(result: Result, measure: Measure) -> list[ClipTally]:
    if measure != "bulls_eye":
        return scores.clip_tallies(result.clips, result.predictions, measure)
    clips, others = {clip.name: clip for clip in result.clips}, retrieval.count_relevant(result.clips)
    return [ClipTally(clips[one.clip], *retrieval.bulls_eye(one, others[one.clip])) for one in result.predictions]


def tallies(
    results: Sequence[Result], measure: Measure, key: str, condition: str | None = None
) -> dict[str, tuple[int, int]]:
    """The right and total answers of several results together, for each value of one of the clips' facts."""
    correct: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for result in results:
        for clip, right, count in marks(result, measure):
            if count and condition in (None, clip.condition):
                value = str(getattr(clip, key))
                correct[value] += right
                total[value] += count
    return in_natural_order({value: (correct[value], total[value]) for value in total})


def score_sample(results: Sequence[Result], measure: Measure, condition: str | None = None) -> Sample:
    """Of one method's results on one benchmark: under several seeds, or levels of perturbation."""
    first = results[0]
    seeds = group_by(results, lambda result: result.seed).values()
    counts = np.array([list(tallies(own, measure, first.splits.unit, condition).values()) for own in seeds])
    probes = {prediction.clip for prediction in first.predictions}
    recordings = len(
        {clip.recording for clip in first.clips if clip.name in probes and condition in (None, clip.condition)}
    )
    correct, total = counts.sum(axis=0).T
    return Sample(
        correct, total, recordings, overlapping(first), [right / count for right, count in counts.sum(axis=1)]
    )


def overlapping(result: Result) -> bool:
    """Whether one split learns from the probes of another. In retrieval, a class is found among its own shapes."""
    if result.splits.retrieval:
        return False
    if result.splits.listed:
        learned = set().union(*(split.fit + split.gallery for split in result.splits.listed))
        return any(learned.intersection(split.probe) for split in result.splits.listed)
    return len({prediction.clip for prediction in result.predictions}) == len(result.clips)


def standings(samples: Sequence[Sample], leader: int | None) -> list[Standing]:
    """`leader` is the entry that the others are held against; with None, they are not compared."""
    if leader is None:
        return [Standing(one, statistics.interval(one), best=False) for one in samples]
    gaps = {
        number: statistics.paired_gap(one, samples[leader]) for number, one in enumerate(samples) if number != leader
    }
    chances = dict(zip(gaps, statistics.against_best(list(gaps.values())), strict=False))
    top = max(one.accuracy for one in samples) if gaps else None
    return [
        Standing(one, statistics.interval(one), one.accuracy == top, gaps.get(number), chances.get(number))
        for number, one in enumerate(samples)
    ]


def leading(samples: Sequence[Sample]) -> int:
    """The first of the best."""
    return int(np.argmax([one.accuracy for one in samples]))


def competition_ranks(merits: Sequence[Any]) -> list[int]:
    """Equal merits share a place."""
    first: dict[Any, int] = {}
    for place, merit in enumerate(sorted(merits, reverse=True), 1):
        first.setdefault(merit, place)
    return [first[merit] for merit in merits]
