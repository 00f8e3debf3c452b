"""Checking a result against itself, against its protocol and against a second run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from benchbox.api import run_experiments
from benchbox.core.components import Protocol
from benchbox.core.errors import InputError, blame, some
from benchbox.core.grouping import listed
from benchbox.core.splits import Split
from benchbox.datasets import loading
from benchbox.evaluation import protocols
from benchbox.experiments import reproduction
from benchbox.results import result_file, scores
from benchbox.results.schema import Prediction, Result

DERIVABLE = {protocol.name: protocol.function for protocol in protocols.PROTOCOLS if protocol.name != "file"}


def verify(
    results: str | Path | Sequence[str | Path],
    *,
    rerun: bool = False,
    data: str | Path | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
) -> dict[Path, list[str]]:
    """The mismatches of each result file, in or below the given paths. A sound result has none."""
    return dict(verdicts(results, rerun=rerun, data=data, plugin=plugin, jobs=jobs))


def verdicts(
    results: Any, *, rerun: bool, data: str | Path | None, plugin: Any, jobs: int | None
) -> Iterator[tuple[Path, list[str]]]:
    if not rerun and (data or plugin or jobs):
        raise InputError("--data, --plugin and --jobs apply only with --rerun")
    stored = {path: result_file.read(path) for path in result_file.find(map(Path, listed(results)))}
    for path, result in stored.items():
        found = mismatches(result)
        if rerun and not found:
            with blame(f"cannot rerun {path}"):
                found = list(changes(result, run_again(result, data, listed(plugin), jobs)))
        yield path, found


def mismatches(result: Result) -> list[str]:
    """All that can be checked without the data. It runs no code that the result names."""
    return list(malformed(result)) or [*wrong_scores(result), *wrong_data(result), *against_protocol(result)]


def malformed(result: Result) -> Iterator[str]:
    """Faults that leave nothing to score."""
    names = Counter(clip.name for clip in result.clips)
    if not result.predictions:
        yield "`predictions` is empty"
    yield from faulty("`clips` lists a clip twice", [name for name, count in names.items() if count > 1])
    yield from faulty("predicted but not in `clips`", [p.clip for p in result.predictions if p.clip not in names])
    yield from faulty("predicted without a window", [p.clip for p in result.predictions if not p.windows])


def faulty(fault: str, names: Sequence[str]) -> Iterator[str]:
    if names:
        yield f"{fault}: {len(names)} ({some(names)})"


def wrong_scores(result: Result) -> Iterator[str]:
    stored = {"scores": result.scores, "breakdown": result.breakdown}
    derived = {
        "scores": scores.scores(result.clips, result.predictions),
        "breakdown": scores.breakdown(result.clips, result.predictions, result.protocol.name),
    }
    for key in stored:
        found = list(differences(key, msgspec.to_builtins(stored[key]), msgspec.to_builtins(derived[key])))
        for field, stated, actual in found[:1]:
            more = f" (and {len(found) - 1} more in `{key}`)" * (len(found) > 1)
            yield f"`{field}` is {stated}, and the predictions give {actual}{more}"


def differences(field: str, first: Any, second: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(first, dict) and isinstance(second, dict):
        for key in first | second:
            yield from differences(f"{field}.{key}", first.get(key), second.get(key))
    elif first != second:
        yield field, first, second


def wrong_data(result: Result) -> Iterator[str]:
    if (actual := loading.fingerprint(result.clips)) != result.dataset.fingerprint:
        yield f"`dataset.fingerprint` is {result.dataset.fingerprint}, and `clips` give {actual}"


def splits_of(result: Result) -> list[Split]:
    clips, name = result.clips, result.protocol.name
    if name in DERIVABLE:
        return protocols.checked(DERIVABLE[name](clips, result.dataset.task))
    if result.splits.listed is None:
        raise InputError("it is not built in, and the result does not list its splits")
    for split in result.splits.listed:
        if not all(0 <= position < len(clips) for position in split.fit + split.gallery + split.probe):
            raise InputError(f"split {split.name!r} names a clip that is not in `clips`")
        if {clips[p].recording for p in split.probe} & {clips[p].recording for p in split.fit + split.gallery}:
            raise InputError(f"split {split.name!r} learns from a recording that it asks about")
    return protocols.checked(result.splits.listed)


def against_protocol(result: Result) -> Iterator[str]:
    clips, stated = result.clips, result.splits
    try:
        splits = splits_of(result)
    except InputError as error:
        yield f"protocol {result.protocol.name!r}: {error}"
        return
    actual = protocols.splits_fingerprint(splits)
    if (stated.fingerprint, stated.count) != (actual, len(splits)):
        yield f"`splits` are {stated.count} ({stated.fingerprint}), and the protocol gives {len(splits)} ({actual})"
    asked = Counter((clips[position].name, split.name) for split in splits for position in split.probe)
    answered = Counter((prediction.clip, prediction.split) for prediction in result.predictions)
    yield from faulty("probes without a prediction", [clip for clip, _ in asked - answered])
    yield from faulty("predicted twice, or not a probe of its split", [clip for clip, _ in answered - asked])
    labels = {clip.name: clip.label for clip in clips}
    classes = {split.name: {clips[position].label for position in split.gallery} for split in splits}
    faults = [(fault_of(p, labels[p.clip], classes[p.split]), p.clip) for p in result.predictions if p.split in classes]
    for fault in dict.fromkeys(fault for fault, _ in faults if fault):
        yield from faulty(fault, [clip for own, clip in faults if own == fault])


def fault_of(prediction: Prediction, label: str, classes: set[str]) -> str | None:
    """Classes are ranked by votes first, so the votes bound the true class's rank."""
    votes, rank = Counter(prediction.windows), prediction.rank
    if votes[prediction.predicted] < max(votes.values()):
        return "the clip's prediction did not win its windows' vote"
    if prediction.windows != [None] and not votes.keys() <= classes:
        return "a class is predicted that the split's gallery lacks"
    right = prediction.predicted == label
    ahead = sum(count > votes[label] for count in votes.values())
    level = sum(votes[other] >= votes[label] for other in classes)
    possible = rank is None or (prediction.predicted is not None and label in classes and ahead < rank <= level)
    return None if possible and right == (rank == 1) else "the rank does not fit the prediction and its votes"


def run_again(result: Result, data: str | Path | None, plugin: list[Any], jobs: int | None) -> Result:
    experiment = replace(reproduction.experiment(result), data=data)
    if result.protocol.name not in DERIVABLE:
        splits, count = splits_of(result), len(result.clips)

        def stored(clips: protocols.Clips, task: str) -> list[Split]:
            if len(clips) != count:
                raise InputError(f"its splits are of {count} clips, and the data at hand has {len(clips)}")
            return splits

        experiment = replace(experiment, protocol=[Protocol(result.protocol.name, stored)])
    again, *others = run_experiments([experiment], plugin=plugin, jobs=jobs, cache=False)
    if others:
        raise InputError("its parameters are a grid, and it was not tuned")
    return again


def changes(result: Result, again: Result) -> Iterator[str]:
    if again.dataset.fingerprint != result.dataset.fingerprint:
        yield f"the data at hand ({again.dataset.fingerprint}) is not the result's ({result.dataset.fingerprint})"
        return
    if again.splits.fingerprint != result.splits.fingerprint:
        yield "the rerun has other splits"
        return
    before, after = by_position(result), by_position(again)
    changed = [result.clips[key[0]].name for key in before if before[key] != after.get(key)]
    releases = [name for name, *_ in differences("versions", result.versions, again.versions)]
    for fault in faulty("predicted otherwise by the rerun", changed):
        yield fault + f"; it also differs in {some(releases)}" * bool(releases)
    first, second = (msgspec.to_builtins(claims(one)) for one in (result, again))
    for key in first:
        for field, stated, actual in list(differences(key, first[key], second[key]))[:1]:
            yield f"`{field}` is {stated}, and the rerun gives {actual}"


def by_position(result: Result) -> dict[tuple[int, str], object]:
    """Clips' names come from files, so another copy of the data may spell them otherwise."""
    position = {clip.name: number for number, clip in enumerate(result.clips)}
    return {(position[p.clip], p.split): (p.predicted, p.rank, p.windows) for p in result.predictions}


def claims(result: Result) -> dict[str, object]:
    """What a leaderboard shows besides scores and times."""
    return {
        "features": result.features,
        "tuned": result.tuned,
        "developed_on_data": result.developed_on_data,
        "dataset.synthetic": result.dataset.synthetic,
    }
