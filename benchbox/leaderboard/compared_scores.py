"""Counting several methods' answers on the same probes, and comparing their scores with a reference method's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal, TypeAlias

import numpy as np

from benchbox.core.grouping import group_by, in_natural_order
from benchbox.leaderboard import significance
from benchbox.leaderboard.significance import ALPHA, Gap, PooledGap, UnitCounts, Verdict
from benchbox.results import retrieval, scores
from benchbox.results.schema import Result
from benchbox.results.scores import ClipTally

Measure: TypeAlias = Literal["clip", "window", "bulls_eye"]
"""What a score counts: correct clips, correct windows, or the shapes that a query finds in time."""
SCORE_DECIMALS = 9
"""Scores that agree to this many decimals are equal. The rest is the rounding error of their sums."""


@dataclass(frozen=True)
class ComparedScore:
    """One method's score, with its interval and its comparison with the reference method."""

    counts: UnitCounts
    interval: tuple[float, float] | None
    rank: int | None = None
    is_best: bool = False
    """Whether there are other methods, and none of them scores higher."""
    gap: Gap | None = None
    """Its score less the reference's. It is None for the reference itself."""
    p_value: float | None = None
    verdict: Verdict = ""

    @property
    def accuracy(self) -> float:
        return self.counts.accuracy


@dataclass(frozen=True)
class PooledScore:
    """One method's mean score over several datasets, with its comparison with the reference method."""

    mean_score: float
    rank: int
    gap: PooledGap | None
    p_value: float | None
    """The pooled gap's p-value after Holm's correction."""
    verdict: Verdict


def ranking_measure(result: Result) -> Measure:
    """Return the measure by which a result is ranked."""
    return "bulls_eye" if result.scores.retrieval else "clip"


def tally_probes(result: Result, measure: Measure) -> list[ClipTally]:
    """Count the correct answers and all answers for each probe clip."""
    if measure != "bulls_eye":
        return scores.clip_tallies(result.clips, result.predictions, measure)
    clips = {clip.name: clip for clip in result.clips}
    relevant_counts = retrieval.count_relevant_in(result)
    return [
        ClipTally(clips[prediction.clip], *retrieval.bulls_eye(prediction, relevant_counts[prediction.clip]))
        for prediction in result.predictions
    ]


def sum_tallies_by_field(tallies: Iterable[ClipTally], field: str) -> dict[str, tuple[int, int]]:
    """Sum the correct answers and all answers for each value of a clip's field, such as its subject."""
    sums = {}
    for value, group in group_by(tallies, attrgetter(f"clip.{field}")).items():
        _, correct, total = zip(*group, strict=True)
        if any(total):
            sums[str(value)] = sum(correct), sum(total)
    return sums


def count_by_field(
    results: Sequence[Result], measure: Measure, field: str, condition: str | None = None
) -> dict[str, tuple[int, int]]:
    """Count the correct answers and all answers of some results together, for each value of a clip's field."""
    tallies = (tally for result in results for tally in tally_probes(result, measure))
    selected = (tally for tally in tallies if condition in (None, tally.clip.condition))
    return in_natural_order(sum_tallies_by_field(selected, field))


def count_by_unit(results: Sequence[Result], measure: Measure, condition: str | None = None) -> UnitCounts:
    """Count the answers of one method on one benchmark. The results may differ in their seed or perturbation."""
    return unit_counts_from_tallies(results, [tally_probes(result, measure) for result in results], condition)


def unit_counts_from_tallies(
    results: Sequence[Result], tallies: Sequence[list[ClipTally]], condition: str | None = None
) -> UnitCounts:
    """Do what `count_by_unit` does, from each result's `tally_probes`."""
    overlaps = training_overlaps_probes(results[0], probe_count=len(tallies[0]))
    if condition is not None:
        tallies = [[tally for tally in of_result if tally.clip.condition == condition] for of_result in tallies]

    counts_by_seed = []
    for positions in group_by(range(len(results)), lambda position: results[position].seed).values():
        seed_tallies = (tally for position in positions for tally in tallies[position])
        by_unit = sum_tallies_by_field(seed_tallies, results[0].splits.unit)
        counts_by_seed.append([by_unit[unit] for unit in sorted(by_unit)])
    correct, total = np.sum(counts_by_seed, axis=0).T
    accuracy_by_seed = [seed_correct / seed_total for seed_correct, seed_total in np.sum(counts_by_seed, axis=1)]
    recordings = len({tally.clip.recording for tally in tallies[0]})
    return UnitCounts(correct, total, recordings, overlaps, accuracy_by_seed)


def training_overlaps_probes(result: Result, probe_count: int) -> bool:
    """Whether one split is trained on the probes of another. In retrieval, nothing is trained on labels."""
    if result.splits.retrieval:
        return False
    if result.splits.listed:
        training_clips = set().union(*(split.fit + split.gallery for split in result.splits.listed))
        return any(training_clips.intersection(split.probe) for split in result.splits.listed)
    return probe_count == len(result.clips)


def competition_ranks(method_scores: Sequence[float]) -> list[int]:
    """Rank scores from the highest. Equal scores share a rank, and the next ranks are skipped: 1, 2, 2, 4."""
    rounded = np.round(method_scores, SCORE_DECIMALS)
    return [1 + int(np.count_nonzero(rounded > score)) for score in rounded]


def uncompared_score(counts: UnitCounts) -> ComparedScore:
    """Return a score with its interval, but with no rank, gap or verdict."""
    return ComparedScore(counts, significance.accuracy_interval(counts))


def compare_scores(
    counts: Sequence[UnitCounts], reference: int | None = None, margin: float | None = None
) -> list[ComparedScore]:
    """Rank methods on one benchmark, and test each one's gap to the method at the index `reference`.

    By default the reference is the first of the best. `margin` is the equivalence margin, as a fraction.
    """
    ranks = competition_ranks([method_counts.accuracy for method_counts in counts])
    baseline = ranks.index(1) if reference is None else reference
    others = [index for index in range(len(counts)) if index != baseline]
    gaps = {index: significance.paired_gap(counts[index], counts[baseline]) for index in others}
    p_values = dict(zip(others, significance.tukey_p_values(list(gaps.values())), strict=True))

    verdicts = {}
    for index, gap in gaps.items():
        is_significant = is_below_alpha(p_values[index]) and significance.is_significant_pair(gap)
        verdicts[index] = significance.verdict_from_interval(gap, is_significant=is_significant, margin=margin)
    table_verdicts = verdicts_for_table(verdicts, ranks, reference)
    return [
        ComparedScore(
            counts=method_counts,
            interval=significance.accuracy_interval(method_counts),
            rank=ranks[index],
            is_best=ranks[index] == 1 and len(counts) > 1,
            gap=gaps.get(index),
            p_value=p_values.get(index),
            verdict=table_verdicts[index],
        )
        for index, method_counts in enumerate(counts)
    ]


def compare_pooled_scores(
    counts: Sequence[Sequence[UnitCounts]], reference: int | None = None, margin: float | None = None
) -> list[PooledScore]:
    """Do what `compare_scores` does for mean scores over datasets. `counts` is indexed by method, then dataset.

    Holm's correction covers the gaps to the reference. If the reference is chosen as the best, any method might have
    become it, so the correction covers all pairs of methods.
    """
    mean_scores = [float(np.mean([on_dataset.accuracy for on_dataset in of_method])) for of_method in counts]
    ranks = competition_ranks(mean_scores)
    baseline = ranks.index(1) if reference is None else reference
    others = [index for index in range(len(counts)) if index != baseline]
    pairs = [(index, baseline) for index in others]
    if reference is None:
        pairs += [(first, second) for first in others for second in others if first < second]
    gaps = {
        (first, second): significance.pool_gaps(list(map(significance.paired_gap, counts[first], counts[second])))
        for first, second in pairs
    }
    raw_p_values = {pair: gap.p_value for pair, gap in gaps.items() if gap.p_value is not None}
    p_values = dict(zip(raw_p_values, significance.holm_adjusted_p_values(list(raw_p_values.values())), strict=True))

    verdicts = {}
    for index in others:
        gap, p_value = gaps[index, baseline], p_values.get((index, baseline))
        verdicts[index] = significance.verdict_from_interval(gap, is_significant=is_below_alpha(p_value), margin=margin)
    table_verdicts = verdicts_for_table(verdicts, ranks, reference)
    return [
        PooledScore(score, ranks[index], gaps.get((index, baseline)), p_values.get((index, baseline)), verdict)
        for index, (score, verdict) in enumerate(zip(mean_scores, table_verdicts, strict=True))
    ]


def is_below_alpha(p_value: float | None) -> bool:
    return p_value is not None and p_value <= ALPHA


def verdicts_for_table(verdicts: Mapping[int, Verdict], ranks: Sequence[int], reference: int | None) -> list[Verdict]:
    """Complete the verdicts on the gaps, by row index: mark the best or the reference, and treat equal ranks alike."""
    if len(ranks) == 1:
        return [""]
    table_verdicts: list[Verdict] = []
    for index, rank in enumerate(ranks):
        if index == reference:
            table_verdicts.append("reference")
        elif reference is None and rank == 1:
            table_verdicts.append("best")
        else:
            of_equal_rank = [verdict for other, verdict in verdicts.items() if ranks[other] == rank]
            table_verdicts.append(significance.verdict_for_equal_scores(of_equal_rank))
    return table_verdicts
