"""`benchbox.verify`: whether results are consistent, and whether a second run gives them again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from benchbox.core.arguments import validate_arguments
from benchbox.core.clips import ClipInfo
from benchbox.core.components import Descriptor, Protocol
from benchbox.core.errors import InputError, abbreviated_list, blame_plugin
from benchbox.core.grouping import as_list
from benchbox.core.splits import Split
from benchbox.experiments import reproduction
from benchbox.experiments.consistency import (
    differing_fields,
    find_inconsistencies,
    installed_protocol,
    splits_of_result,
)
from benchbox.experiments.running import run_experiments
from benchbox.experiments.tracks import OWN
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import format_spec
from benchbox.results import result_file
from benchbox.results.schema import Result

EQUAL_ERROR_RATE_TOLERANCE = 5e-4


@validate_arguments
def verify(
    results: str | Path | Sequence[str | Path],
    *,
    rerun: bool = False,
    data: str | Path | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    jobs: int | None = None,
) -> dict[Path, list[str]]:
    """Check that the scores in result files follow from their predictions and their protocol.

    Parameters
    ----------
    results : str, Path or a list of them
        Result files, or folders that are searched for them.
    rerun : bool, default False
        Also run each experiment again, without the cache, and compare every prediction. This needs the data.
    data : str or Path, optional
        With `rerun`, where the dataset's files are.
    plugin : str, Path or a list of them, optional
        With `rerun`, the plugin files that the results need. A result never loads code by itself.
    jobs : int, optional
        With `rerun`, how many cores to use. By default, all of them.

    Returns
    -------
    dict of Path to list of str
        The mismatches of each file. The list is empty for a file that passes.

    Examples
    --------
    >>> results = benchbox.run("hu", out="results")
    >>> any(benchbox.verify("results").values())
    False
    """
    return dict(verify_each_file(results, rerun=rerun, data=data, plugin=plugin, jobs=jobs))


def verify_each_file(
    results: Any, *, rerun: bool, data: str | Path | None, plugin: Any, jobs: int | None
) -> Iterator[tuple[Path, list[str]]]:
    """Each result file with its mismatches, as soon as it is checked. The arguments are those of `verify`."""
    if not rerun and (data or plugin or jobs):
        raise InputError("--data, --plugin and --jobs apply only with --rerun")
    paths = result_file.find_result_files(map(Path, as_list(results)))
    stored_results = {path: result_file.read(path) for path in paths}
    registry = Registry()
    for path, result in stored_results.items():
        problems = find_inconsistencies(result, registry)
        if rerun and not problems:
            with blame_plugin(f"cannot rerun {path}"):
                repeated = rerun_result(result, data, as_list(plugin), jobs)
                is_trained = has_trained_descriptor(result, Registry(as_list(plugin)))
                problems = list(differences_from_rerun(result, repeated, is_trained=is_trained))
        yield path, problems


def rerun_result(result: Result, data: str | Path | None, plugin_files: list[Any], jobs: int | None) -> Result:
    """Run a result's experiment again, without the cache."""
    experiment = replace(reproduction.experiment_from_result(result), data=data)
    if not installed_protocol(result, Registry(plugin_files)):
        experiment = replace(experiment, protocol=[protocol_from_stored_splits(result)])
    repeated, *other_results = run_experiments([experiment], plugin=plugin_files, jobs=jobs, cache=False)
    if other_results:
        raise InputError("its parameters are a grid, and it was not tuned")
    return repeated


def protocol_from_stored_splits(result: Result) -> Protocol:
    """A protocol that gives the splits that a result lists, for when the original protocol is not installed."""
    splits = splits_of_result(result, None)

    def stored_splits(clips: Sequence[ClipInfo], task: str) -> list[Split]:
        if len(clips) != len(result.clips):
            raise InputError(f"its splits are of {len(result.clips)} clips, and the data at hand has {len(clips)}")
        return splits

    return Protocol(result.protocol.name, stored_splits, shares_recordings=True, retrieval=result.splits.retrieval)


def has_trained_descriptor(result: Result, registry: Registry) -> bool:
    """Whether any of a result's descriptors is trained inside each split."""
    descriptors = [registry.find(Descriptor, part.descriptor.name) for part in result.parts]
    return any(descriptor.for_task(result.dataset.task).learns for descriptor in descriptors)


def differences_from_rerun(result: Result, repeated: Result, *, is_trained: bool) -> Iterator[str]:
    """A sentence for each way in which the second run differs from the stored result."""
    if repeated.dataset.fingerprint != result.dataset.fingerprint:
        yield f"the data at hand ({repeated.dataset.fingerprint}) is not the result's ({result.dataset.fingerprint})"
        return
    if repeated.splits.fingerprint != result.splits.fingerprint:
        yield "the rerun has other splits"
        return
    yield from prediction_differences(result, repeated, is_trained=is_trained)
    if result.verification and repeated.verification:
        stored_rate, repeated_rate = result.verification.equal_error_rate, repeated.verification.equal_error_rate
        if abs(stored_rate - repeated_rate) > EQUAL_ERROR_RATE_TOLERANCE:
            yield f"`verification.equal_error_rate` is {stored_rate}, and the rerun gives {repeated_rate}"
    stored_fields, repeated_fields = fields_shown_on_leaderboards(result), fields_shown_on_leaderboards(repeated)
    for name in stored_fields:
        for field, stored_value, repeated_value in differing_fields(name, stored_fields[name], repeated_fields[name]):
            yield f"`{field}` is {stored_value}, and the rerun gives {repeated_value}"
            break


def prediction_differences(result: Result, repeated: Result, *, is_trained: bool) -> Iterator[str]:
    """Which clips the second run predicted differently, and what might explain it."""
    stored, fresh = predictions_by_position_and_split(result), predictions_by_position_and_split(repeated)
    changed = [result.clips[key[0]].name for key in stored if stored[key] != fresh.get(key)]
    if not changed:
        return
    message = f"the rerun predicts other labels or ranks for {len(changed)} of the probes ({abbreviated_list(changed)})"
    possible_causes = [name for name, *_ in differing_fields("versions", result.versions, repeated.versions)]
    if result.timings.machine != repeated.timings.machine:
        possible_causes.append(f"the machine ({result.timings.machine}, and here {repeated.timings.machine})")
    if possible_causes:
        message += f"; it also differs in {abbreviated_list(possible_causes)}"
    yield message
    if is_trained:
        yield (
            "training repeats exactly only on one kind of processor with the same libraries; elsewhere, expect "
            f"the score to move as with another seed. Its clip accuracy is {result.scores.clip.accuracy:.1%}, "
            f"and the rerun's {repeated.scores.clip.accuracy:.1%}"
        )


def predictions_by_position_and_split(result: Result) -> dict[tuple[int, str], object]:
    """The predictions, keyed by the clip's position because another copy of the data may name its files otherwise."""
    positions = {clip.name: position for position, clip in enumerate(result.clips)}
    return {
        (positions[prediction.clip], prediction.split): (
            prediction.predicted,
            prediction.rank,
            prediction.windows,
            prediction.relevant,
        )
        for prediction in result.predictions
    }


def fields_shown_on_leaderboards(result: Result) -> dict[str, Any]:
    """What a leaderboard shows of a result besides its scores and times, as plain values."""
    return {
        "features": msgspec.to_builtins(result.features),
        "fused": [[format_spec(component) for component in part.components] for part in result.fused],
        "tuned": result.tuned,
        "track": [component.name for component in result.components] if result.track != OWN else [],
        "outside_data": result.outside_data,
        "dataset.synthetic": result.dataset.synthetic,
    }
