"""Checking a result against itself and against its protocol. This needs no data."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from benchbox.core.clips import ClipInfo, Task
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, abbreviated_list
from benchbox.core.splits import Split
from benchbox.datasets import loading
from benchbox.evaluation import splitting
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters_of
from benchbox.registry.spec import Choice, format_spec
from benchbox.results import result_file, retrieval, scores
from benchbox.results.schema import Prediction, Result


def read_validated_result(path: Path, registry: Registry) -> Result:
    """Read a result file, and raise `InputError` if it is not consistent."""
    result = result_file.read(path)
    if problems := find_inconsistencies(result, registry):
        raise InputError(f"{path} cannot be ranked: {'; '.join(problems)}")
    return result


def find_inconsistencies(result: Result, registry: Registry) -> list[str]:
    """Describe each way in which a result contradicts itself. No code is run except the installed protocols."""
    if problems := list(structural_problems(result)):
        return problems
    protocol = installed_protocol(result, registry)
    by_view = protocol.component.by_view if protocol else result.by_view
    problems = list(score_mismatches(result, by_view=by_view))
    clips = tuple(result.clips)
    if (fingerprint := dataset_fingerprint(clips)) != result.dataset.fingerprint:
        problems.append(f"`dataset.fingerprint` is {result.dataset.fingerprint}, and `clips` give {fingerprint}")
    return [*problems, *protocol_mismatches(result, protocol)]


# The results on a leaderboard share their clips and splits, so what follows from those is computed once.
dataset_fingerprint = functools.lru_cache(maxsize=1)(loading.dataset_fingerprint)


def installed_protocol(result: Result, registry: Registry) -> Choice[Protocol] | None:
    """Return the result's protocol if it is installed and reads no file, so that its splits can be derived again."""
    protocol = registry.find_recorded(Protocol, result.protocol)
    if protocol and not any(parameter.is_path for parameter in parameters_of(protocol.function).values()):
        with suppress(InputError):
            return resolve_single_choice(Protocol, format_spec(result.protocol), registry)
    return None


def describe_problem(problem: str, clip_names: Sequence[str]) -> Iterator[str]:
    """Yield a message that names the clips with a problem, unless there are none."""
    if clip_names:
        yield f"{problem}: {len(clip_names)} ({abbreviated_list(clip_names)})"


def structural_problems(result: Result) -> Iterator[str]:
    """Yield the problems that would make it impossible to compute the scores."""
    predictions, names = result.predictions, {clip.name for clip in result.clips}
    if not predictions:
        yield "`predictions` is empty"
    if len(names) < len(result.clips):
        repeated = Counter(clip.name for clip in result.clips) - Counter(names)
        yield from describe_problem("`clips` lists a clip twice", list(repeated))
    unknown = [prediction.clip for prediction in predictions if prediction.clip not in names]
    yield from describe_problem("predicted but not in `clips`", unknown)

    if queries := [prediction for prediction in predictions if prediction.relevant or prediction.summary]:
        counts, last_rank = retrieval.count_relevant_in(result), len(result.clips) - 1
        invalid = [query.clip for query in queries if not is_valid_ranking(query, counts.get(query.clip, 0), last_rank)]
        yield from describe_problem("`relevant` cannot be the ranks of its class", invalid)
    ranked_probes = [prediction for prediction in predictions if prediction.gallery_ranks]
    invalid = [probe.clip for probe in ranked_probes if not are_valid_ranks(probe.gallery_ranks, len(names) - 1)]
    yield from describe_problem("`gallery_ranks` cannot be ranks in the gallery", invalid)

    with_neighbours = [prediction for prediction in predictions if prediction.nearest]
    with_strays = [each.clip for each in with_neighbours for name, _ in each.nearest if name not in names]
    yield from describe_problem("`nearest` names a clip that is not in `clips`", with_strays)
    yield from describe_problem("predicted without a window", [each.clip for each in predictions if not each.windows])


def is_valid_ranking(query: Prediction, relevant_count: int, last_rank: int) -> bool:
    """Whether a query's ranks, and its summary if it has one, are possible for a class with so many relevant clips."""
    if len(query.relevant) > relevant_count or not are_valid_ranks(query.relevant, last_rank):
        return False
    if query.summary is None:
        return True
    precisions = [query.summary.average_precision, *query.summary.precision]
    return (
        len(query.relevant) <= query.summary.bulls_eye_hits <= relevant_count
        and len(query.summary.precision) == len(retrieval.RECALL_LEVELS)
        and all(0 <= precision <= 1 for precision in precisions)
    )


def are_valid_ranks(ranks: list[int], last_rank: int) -> bool:
    """Whether the ranks rise strictly, from at least 1 to at most `last_rank`."""
    return all(before < after for before, after in itertools.pairwise([0, *ranks, last_rank + 1]))


def score_mismatches(result: Result, *, by_view: bool) -> Iterator[str]:
    """Yield the first stored score, and the first entry of the breakdown, that the predictions do not give."""
    clips, predictions, excludes_own_subject = result.clips, result.predictions, result.splits.excludes_own_subject
    per_clip = scores.clip_tallies(clips, predictions, "clip")
    pairs = {
        "scores": (
            result.scores,
            scores.compute_scores(clips, predictions, excludes_own_subject=excludes_own_subject, per_clip=per_clip),
        ),
        "breakdown": (
            result.breakdown,
            scores.compute_breakdown(clips, predictions, by_view=by_view, per_clip=per_clip),
        ),
    }
    for name, (stored, derived) in pairs.items():
        if stored != derived:
            first, *others = differing_fields(name, msgspec.to_builtins(stored), msgspec.to_builtins(derived))
            field, stored_value, derived_value = first
            more = f" (and {len(others)} more in `{name}`)" if others else ""
            yield f"`{field}` is {stored_value}, and the predictions give {derived_value}{more}"


def differing_fields(field: str, first: Any, second: Any) -> Iterator[tuple[str, Any, Any]]:
    """Compare nested dictionaries, and yield the dotted path and both values of each entry that differs."""
    if isinstance(first, dict) and isinstance(second, dict):
        for key in first | second:
            yield from differing_fields(f"{field}.{key}", first.get(key), second.get(key))
    elif first != second:
        yield field, first, second


def splits_of_result(result: Result, protocol: Choice[Protocol] | None) -> list[Split]:
    """Return a result's splits: derived again by its protocol, or if that is None, as the result lists them."""
    if protocol:
        return splitting.make_splits(protocol, result.clips, result.dataset.task)
    if result.splits.listed is None:
        raise InputError("it is not installed, and the result does not list its splits")
    declared = result.splits
    return splitting.validate_splits(
        result.splits.listed, result.clips, shares_recordings=declared.shares_recordings, retrieval=declared.retrieval
    )


@dataclass(frozen=True)
class ExpectedPredictions:
    """What some splits require of a result's predictions."""

    fingerprint: str
    split_count: int
    probe_names: list[str]
    split_names: list[str]
    """The clip and the split of each prediction, in order."""
    labels: dict[str, str]
    gallery_labels: dict[str, frozenset[str]]
    """By the split's name."""

    @classmethod
    def from_splits(
        cls, splits: Sequence[Split], clips: Sequence[ClipInfo], excludes_own_subject: bool
    ) -> "ExpectedPredictions":
        counter = splitting.GalleryClassCounter(clips, blank=())
        all_labels, gallery_labels = frozenset(counter.labels.tolist()), {}
        for split in splits:
            is_present = counter.count(split.gallery) > 0
            gallery_labels[split.name] = (
                all_labels if is_present.all() else frozenset(counter.labels[is_present].tolist())
            )
        return cls(
            fingerprint=splitting.fingerprint_splits(splits, excludes_own_subject=excludes_own_subject),
            split_count=len(splits),
            probe_names=[clips[position].name for split in splits for position in split.probe],
            split_names=[split.name for split in splits for _ in split.probe],
            labels={clip.name: clip.label for clip in clips},
            gallery_labels=gallery_labels,
        )


@functools.lru_cache(maxsize=2)
def expected_under_protocol(
    protocol: Choice[Protocol], clips: tuple[ClipInfo, ...], task: Task, excludes_own_subject: bool
) -> ExpectedPredictions:
    splits = splitting.make_splits(protocol, list(clips), task)
    return ExpectedPredictions.from_splits(splits, clips, excludes_own_subject)


def protocol_mismatches(result: Result, protocol: Choice[Protocol] | None) -> Iterator[str]:
    """Yield the ways in which a result's splits and predictions are not those of its protocol."""
    stored, clips = result.splits, tuple(result.clips)
    try:
        if protocol:
            expected = expected_under_protocol(protocol, clips, result.dataset.task, stored.excludes_own_subject)
        else:
            expected = ExpectedPredictions.from_splits(
                splits_of_result(result, None), clips, stored.excludes_own_subject
            )
    except InputError as error:
        yield f"protocol {result.protocol.name!r}: {error}"
        return
    if protocol and stored.unit != protocol.component.unit:
        yield f"`splits.unit` is {stored.unit}, and the protocol's is {protocol.component.unit}"
    if (stored.fingerprint, stored.count) != (expected.fingerprint, expected.split_count):
        yield (
            f"`splits` are {stored.count} ({stored.fingerprint}), "
            f"and the protocol gives {expected.split_count} ({expected.fingerprint})"
        )

    clip_names = [prediction.clip for prediction in result.predictions]
    split_names = [prediction.split for prediction in result.predictions]
    if (clip_names, split_names) != (expected.probe_names, expected.split_names):
        probes = Counter(zip(expected.probe_names, expected.split_names, strict=True))
        predicted = Counter(zip(clip_names, split_names, strict=True))
        yield from describe_problem("probes without a prediction", [clip for clip, _ in probes - predicted])
        extra = [clip for clip, _ in predicted - probes]
        yield from describe_problem("predicted twice, or not a probe of its split", extra)

    labels, galleries = map(expected.labels.__getitem__, clip_names), map(expected.gallery_labels.get, split_names)
    clips_with_problem = defaultdict(list)
    for prediction, label, gallery_labels in zip(result.predictions, labels, galleries, strict=True):
        predicted_label, rank = prediction.predicted, prediction.rank
        if gallery_labels is None:
            continue
        # Nearly every prediction of a large result is one window with a rank, which is quick to accept.
        if rank and prediction.windows == [predicted_label] and predicted_label in gallery_labels:
            if predicted_label == label and rank == 1:
                continue
            if predicted_label != label and label in gallery_labels and 1 < rank <= len(gallery_labels):
                continue
        if problem := vote_problem(prediction, label, gallery_labels):
            clips_with_problem[problem].append(prediction.clip)
    for problem, names in clips_with_problem.items():
        yield from describe_problem(problem, names)


def vote_problem(prediction: Prediction, label: str, gallery_labels: frozenset[str]) -> str | None:
    """Say how a prediction or its rank contradicts its windows' votes, or return None if it does not."""
    windows, rank = prediction.windows, prediction.rank
    votes = {name: windows.count(name) for name in set(windows)}
    if votes.get(prediction.predicted, 0) < max(votes.values()):
        return "the clip's prediction did not win its windows' vote"
    if windows != [None] and not votes.keys() <= gallery_labels:
        return "a class is predicted that the split's gallery lacks"
    # Classes are ranked by their votes first, so the votes give the best and the worst rank of the true class.
    true_votes = votes.get(label, 0)
    best_rank = 1 + sum(count > true_votes for count in votes.values())
    worst_rank = sum(count >= true_votes for count in votes.values()) if true_votes else len(gallery_labels)
    can_be_ranked = prediction.predicted is not None and label in gallery_labels
    rank_is_possible = rank is None or (can_be_ranked and best_rank <= rank <= worst_rank)
    if not rank_is_possible or (prediction.predicted == label) != (rank == 1):
        return "the rank does not fit the prediction and its votes"
    return None
