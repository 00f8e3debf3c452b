"""Writing down what a run was and what came of it."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from benchbox.core.components import Named
from benchbox.core.errors import some
from benchbox.datasets.loading import Data
from benchbox.evaluation import splitting
from benchbox.experiments.planning import Method, Run
from benchbox.extraction.describing import Recipe
from benchbox.extraction.extractor import Extracted
from benchbox.extraction.rows import Rows
from benchbox.registry.spec import Choice, spelled
from benchbox.results import scores
from benchbox.results.schema import FORMAT, FeatureInfo, Prediction, Result, Skipped, SplitsInfo, Timings
from benchbox.runtime import provenance

SYNTHETIC = (
    "This data is synthetic: its scores say nothing about real people. "
    "For real data, run `benchbox data get weizmann` and add `--dataset weizmann`."
)


@dataclass(frozen=True)
class Outcome:
    predictions: list[Prediction]
    chosen: list[int]
    """The method used in each split."""
    features: dict[Recipe, Extracted]
    usual: Method
    """The method used in most splits, whose features the result describes."""
    rows: Rows
    seconds: float
    jobs: int


def record(data: Data, run: Run, outcome: Outcome) -> Result:
    descriptor = outcome.usual.recipe.descriptor.component
    tuned = zip(run.splits, outcome.chosen, strict=True) if run.inner else ()
    protocol = run.protocol.component
    sequence = any(clip.sequence for clip in outcome.features[outcome.usual.recipe].clips.values())
    joined = sequence and not outcome.usual.classifier.component.sequences
    listed = run.splits if run.protocol.named.code else None
    return Result(
        format=FORMAT,
        dataset=data.info,
        descriptor=merged([method.recipe.descriptor for method in run.methods]),
        filters=[merged(step) for step in zip(*(method.recipe.filters for method in run.methods), strict=True)],
        transforms=[merged(step) for step in zip(*(method.transforms for method in run.methods), strict=True)],
        classifier=merged([method.classifier for method in run.methods]),
        windows=merged([method.recipe.windows for method in run.methods]),
        protocol=run.protocol.named,
        perturb=run.perturb.named if run.perturb else None,
        seed=outcome.usual.recipe.seed,
        tuned={split.name: varied(run.methods[winner], run.methods) for split, winner in tuned} or None,
        developed_on_data=data.info.name in descriptor.developed_on,
        scores=scores.scores(data.clips, outcome.predictions),
        breakdown=scores.breakdown(data.clips, outcome.predictions, by_view=protocol.by_view),
        notes=list(dict.fromkeys(notes(data, run, outcome))),
        skipped=skipped(data, run, outcome),
        features=FeatureInfo(
            outcome.rows.shape[1] if joined else outcome.rows.width, outcome.rows.length if joined else None
        ),
        timings=timings(data, outcome),
        versions=provenance.versions(),
        splits=SplitsInfo(
            splitting.fingerprint(run.splits), len(run.splits), listed, protocol.unit, protocol.shares_recordings
        ),
        clips=data.clips,
        predictions=outcome.predictions,
    )


def merged(choices: Sequence[Choice[Any]]) -> Named:
    """One component's choices as one record, with a list of values for each parameter that differs."""
    first = choices[0].named
    values = {key: list(dict.fromkeys(choice.named.params[key] for choice in choices)) for key in first.params}
    return Named(first.name, {key: found if len(found) > 1 else found[0] for key, found in values.items()}, first.code)


def varied(method: Method, methods: Sequence[Method]) -> list[str]:
    """A method's SPECs, cut down to the parameters in which the methods differ."""

    def steps(one: Method) -> list[Choice[Any]]:
        return [*one.recipe.filters, one.recipe.windows, one.recipe.descriptor, *one.transforms, one.classifier]

    specs = []
    for own, grid in zip(steps(method), map(merged, zip(*map(steps, methods), strict=True)), strict=True):
        if params := {key: value for key, value in own.named.params.items() if isinstance(grid.params[key], list)}:
            specs.append(spelled(Named(grid.name, params)))
    return specs


def skipped(data: Data, run: Run, outcome: Outcome) -> Skipped:
    wanted = [need for need in run.needs() if need[0] in (outcome.usual.recipe, run.probe_recipe(outcome.usual))]
    clips = {position: outcome.features[recipe].clips[position] for recipe, some in wanted for position in some}
    return Skipped(
        blank_frames=sum(clip.blank for clip in clips.values()),
        padded_clips=[data.clips[position].name for position in sorted(clips) if clips[position].padded],
        empty_clips=[data.clips[position].name for position in sorted(clips) if not clips[position].steps],
    )


def timings(data: Data, outcome: Outcome) -> Timings:
    rates = [clip.seconds_per_frame for clip in outcome.features[outcome.usual.recipe].clips.values() if clip.steps]
    measured = [rate for rate in rates if rate is not None]
    return Timings(
        load=round(data.seconds, 3),
        describe=round(sum(extracted.seconds for extracted in outcome.features.values()), 3),
        classify=round(outcome.seconds, 3),
        per_frame=round(statistics.median(measured), 8) if len(measured) == len(rates) else None,
        cached_clips=len(rates) - len(measured),
        jobs=outcome.jobs,
        machine=provenance.machine(),
    )


def notes(data: Data, run: Run, outcome: Outcome) -> Iterator[str]:
    if data.info.synthetic:
        yield SYNTHETIC
    yield from data.notes
    if absent := data.info.absent:
        yield f"Partial: {len(absent)} of the dataset's clips are absent ({some(absent)})."
    yield from run.notes
    for extracted in outcome.features.values():
        yield from extracted.notes
