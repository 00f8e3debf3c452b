"""`benchbox.verify`: whether results are consistent, and whether a second run gives them again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from benchbox.core.arguments import validate_arguments
from benchbox.core.components import Descriptor, Protocol
from benchbox.core.errors import InputError, abbreviated_list, blame_plugin
from benchbox.core.grouping import as_list
from benchbox.core.splits import Split
from benchbox.evaluation import splitting
from benchbox.experiments import reproduction
from benchbox.experiments.consistency import differences, faulty, installed_protocol, mismatches, splits_of
from benchbox.experiments.running import run_experiments
from benchbox.experiments.tracks import OWN, track_name
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import format_spec
from benchbox.results import result_file
from benchbox.results.schema import Result


@validate_arguments
def verify(
    results: str | Path | Sequence[str | Path],
    *,
    rerun: bool = False,
    data: str | Path | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
) -> dict[Path, list[str]]:
    """The mismatches of each result file, in or below the given paths. A sound result has none."""
    return dict(verify_each(results, rerun=rerun, data=data, plugin=plugin, jobs=jobs))


def verify_each(
    results: Any, *, rerun: bool, data: str | Path | None, plugin: Any, jobs: int | None
) -> Iterator[tuple[Path, list[str]]]:
    if not rerun and (data or plugin or jobs):
        raise InputError("--data, --plugin and --jobs apply only with --rerun")
    stored = {path: result_file.read(path) for path in result_file.find_result_files(map(Path, as_list(results)))}
    registry = Registry()
    for path, result in stored.items():
        found = mismatches(result, registry)
        if rerun and not found:
            with blame_plugin(f"cannot rerun {path}"):
                again = run_again(result, data, as_list(plugin), jobs)
                found = list(changes(result, again, trained=is_trained(result, Registry(as_list(plugin)))))
        yield path, found


def run_again(result: Result, data: str | Path | None, plugin: list[Any], jobs: int | None) -> Result:
    experiment = replace(reproduction.experiment_from_result(result), data=data, track=track_name(result))
    if not installed_protocol(result, Registry(plugin)):
        splits, count = splits_of(result, None), len(result.clips)

        def stored(clips: splitting.Clips, task: str) -> list[Split]:
            if len(clips) != count:
                raise InputError(f"its splits are of {count} clips, and the data at hand has {len(clips)}")
            return splits

        experiment = replace(
            experiment,
            protocol=[
                Protocol(result.protocol.name, stored, shares_recordings=True, retrieval=result.splits.retrieval)
            ],
        )
    again, *others = run_experiments([experiment], plugin=plugin, jobs=jobs, cache=False)
    if others:
        raise InputError("its parameters are a grid, and it was not tuned")
    return again


def is_trained(result: Result, registry: Registry) -> bool:
    descriptors = [registry.find(Descriptor, part.descriptor.name) for part in result.parts]
    return any(descriptor.for_task(result.dataset.task).learns for descriptor in descriptors)


def changes(result: Result, again: Result, *, trained: bool) -> Iterator[str]:
    if again.dataset.fingerprint != result.dataset.fingerprint:
        yield f"the data at hand ({again.dataset.fingerprint}) is not the result's ({result.dataset.fingerprint})"
        return
    if again.splits.fingerprint != result.splits.fingerprint:
        yield "the rerun has other splits"
        return
    before, after = by_position(result), by_position(again)
    changed = [result.clips[key[0]].name for key in before if before[key] != after.get(key)]
    releases = [name for name, *_ in differences("versions", result.versions, again.versions)]
    if result.timings.machine != again.timings.machine:
        releases.append(f"the machine ({result.timings.machine}, and here {again.timings.machine})")
    for fault in faulty("predicted otherwise by the rerun", changed):
        yield f"{fault}; it also differs in {abbreviated_list(releases)}" if releases else fault
        if trained:
            yield (
                "training repeats exactly only on one kind of processor with the same libraries; elsewhere, expect "
                f"the score to move as with another seed. Its clip accuracy is {result.scores.clip.accuracy:.1%}, "
                f"and the rerun's {again.scores.clip.accuracy:.1%}"
            )
    first, second = (msgspec.to_builtins(claims(one)) for one in (result, again))
    if result.verification and again.verification:
        stated, actual = result.verification.equal_error_rate, again.verification.equal_error_rate
        if abs(stated - actual) > 5e-4:
            yield f"`verification.equal_error_rate` is {stated}, and the rerun gives {actual}"
    for key in first:
        for field, stated, actual in list(differences(key, first[key], second[key]))[:1]:
            yield f"`{field}` is {stated}, and the rerun gives {actual}"


def by_position(result: Result) -> dict[tuple[int, str], object]:
    """Clips' names come from files, so another copy of the data may spell them otherwise."""
    position = {clip.name: number for number, clip in enumerate(result.clips)}
    return {(position[p.clip], p.split): (p.predicted, p.rank, p.windows, p.relevant) for p in result.predictions}


def claims(result: Result) -> dict[str, object]:
    """What a leaderboard shows besides scores and times."""
    return {
        "features": result.features,
        "fused": [[format_spec(component) for component in part.components] for part in result.fused],
        "tuned": result.tuned,
        "track": [one.name for one in result.components] if result.track != OWN else [],
        "dataset.synthetic": result.dataset.synthetic,
    }
