"""Checking a result against itself and its protocol, which needs no data."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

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
    result = result_file.read(path)
    if found := mismatches(result, registry):
        raise InputError(f"{path} cannot be ranked: {'; '.join(found)}")
    return result


def mismatches(result: Result, registry: Registry) -> list[str]:
    """All that can be checked without the data. It runs no code but the installed protocols."""
    if faults := list(malformed(result)):
        return faults
    protocol = installed_protocol(result, registry)
    by_view = protocol.component.by_view if protocol else result.by_view
    return [*wrong_scores(result, by_view=by_view), *wrong_data(result), *against_protocol(result, protocol)]


def installed_protocol(result: Result, registry: Registry) -> Choice[Protocol] | None:
    """The result's protocol, if it is at hand and reads no file, so that its splits can be derived again."""
    for protocol in registry.called(Protocol, result.protocol.name):
        if not any(parameter.is_path for parameter in parameters_of(protocol.function).values()):
            with suppress(InputError):
                return resolve_single_choice(Protocol, format_spec(result.protocol), registry)
    return None


def malformed(result: Result) -> Iterator[str]:
    """Faults that leave nothing to score."""
    names = Counter(clip.name for clip in result.clips)
    if not result.predictions:
        yield "`predictions` is empty"
    yield from faulty("`clips` lists a clip twice", [name for name, count in names.items() if count > 1])
    yield from faulty("predicted but not in `clips`", [p.clip for p in result.predictions if p.clip not in names])
    others, size = retrieval.count_relevant(result.clips), len(result.clips)
    ranked = [p for p in result.predictions if p.relevant]
    unsound = [p.clip for p in ranked if not are_places(p.relevant, others.get(p.clip, 0), size)]
    yield from faulty("`relevant` cannot be the places of its class", unsound)
    strays = [p.clip for p in result.predictions for name, _ in p.nearest if name not in names]
    yield from faulty("`nearest` names a clip that is not in `clips`", strays)
    yield from faulty("predicted without a window", [p.clip for p in result.predictions if not p.windows])


def are_places(places: list[int], most: int, size: int) -> bool:
    return len(places) <= most and all(before < after for before, after in itertools.pairwise([0, *places, size]))


def faulty(fault: str, names: Sequence[str]) -> Iterator[str]:
    if names:
        yield f"{fault}: {len(names)} ({abbreviated_list(names)})"


def wrong_scores(result: Result, *, by_view: bool) -> Iterator[str]:
    stored = {"scores": result.scores, "breakdown": result.breakdown}
    derived = {
        "scores": scores.scores(result.clips, result.predictions),
        "breakdown": scores.breakdown(result.clips, result.predictions, by_view=by_view),
    }
    for key in stored:
        found = list(differences(key, msgspec.to_builtins(stored[key]), msgspec.to_builtins(derived[key])))
        for field, stated, actual in found[:1]:
            more = f" (and {len(found) - 1} more in `{key}`)" if len(found) > 1 else ""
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


def splits_of(result: Result, protocol: Choice[Protocol] | None) -> list[Split]:
    if protocol:
        return splitting.make_splits(protocol, result.clips, result.dataset.task)
    if result.splits.listed is None:
        raise InputError("it is not installed, and the result does not list its splits")
    stated = result.splits
    return splitting.validate_splits(
        result.splits.listed, result.clips, shares_recordings=stated.shares_recordings, retrieval=stated.retrieval
    )


def against_protocol(result: Result, protocol: Choice[Protocol] | None) -> Iterator[str]:
    clips, stated = result.clips, result.splits
    try:
        splits = splits_of(result, protocol)
    except InputError as error:
        yield f"protocol {result.protocol.name!r}: {error}"
        return
    if protocol and stated.unit != protocol.component.unit:
        yield f"`splits.unit` is {stated.unit}, and the protocol's is {protocol.component.unit}"
    actual = splitting.fingerprint(splits)
    if (stated.fingerprint, stated.count) != (actual, len(splits)):
        yield f"`splits` are {stated.count} ({stated.fingerprint}), and the protocol gives {len(splits)} ({actual})"
    probes = Counter((clips[position].name, split.name) for split in splits for position in split.probe)
    answered = Counter((prediction.clip, prediction.split) for prediction in result.predictions)
    if probes.items() != answered.items():
        yield from faulty("probes without a prediction", [clip for clip, _ in probes - answered])
        yield from faulty("predicted twice, or not a probe of its split", [clip for clip, _ in answered - probes])
    labels = {clip.name: clip.label for clip in clips}
    classes = {split.name: {clips[position].label for position in split.gallery} for split in splits}
    faults = defaultdict(list)
    for one in result.predictions:
        if one.split in classes and (fault := fault_of(one, labels[one.clip], classes[one.split])):
            faults[fault].append(one.clip)
    for fault, names in faults.items():
        yield from faulty(fault, names)


def fault_of(prediction: Prediction, label: str, classes: set[str]) -> str | None:
    """Classes are ranked by votes first, so the votes bound the true class's rank."""
    windows, rank = prediction.windows, prediction.rank
    votes = {name: windows.count(name) for name in set(windows)}
    if votes.get(prediction.predicted, 0) < max(votes.values()):
        return "the clip's prediction did not win its windows' vote"
    if windows != [None] and not votes.keys() <= classes:
        return "a class is predicted that the split's gallery lacks"
    if own := votes.get(label):
        ahead, level = sum(count > own for count in votes.values()), sum(count >= own for count in votes.values())
    else:
        ahead, level = len(votes), len(classes)
    right = prediction.predicted == label
    possible = rank is None or (prediction.predicted is not None and label in classes and ahead < rank <= level)
    return None if possible and right == (rank == 1) else "the rank does not fit the prediction and its votes"
