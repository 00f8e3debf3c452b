"""Writing down what a run was and what came of it."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from benchbox.core.errors import abbreviated_list
from benchbox.core.grouping import as_list
from benchbox.core.tasks import TASKS
from benchbox.datasets.loading import LoadedDataset
from benchbox.evaluation import roc, splitting
from benchbox.evaluation.estimators import Targets
from benchbox.evaluation.neighbours import PipelineFeatures
from benchbox.evaluation.voting import WindowPredictions, vote
from benchbox.experiments import naming
from benchbox.experiments.planning import Run
from benchbox.experiments.tracks import recorded_track_name, track_was_tuned_on
from benchbox.extraction.clip_features import FeatureRecipe
from benchbox.extraction.extractor import ExtractedFeatures
from benchbox.registry.spec import Choice
from benchbox.results import scores
from benchbox.results.schema import FORMAT, FeatureInfo, Prediction, Result, Skipped, SplitsInfo, Timings
from benchbox.runtime import provenance

MAX_NEAREST = 1500
"""The most predictions that keep their nearest clips."""
SYNTHETIC_NOTE = (
    "This data is synthetic: its scores say nothing about real data. "
    "To get some, run `benchbox data get weizmann` and add `--dataset weizmann`."
)


@dataclass(frozen=True)
class Outcome:
    verdicts: list[WindowPredictions]
    chosen: list[int]
    """The method used in each split."""
    extracted: dict[FeatureRecipe, ExtractedFeatures]
    usual: list[PipelineFeatures]
    """The parts of the method used in most splits, whose features the result describes."""
    seconds: float
    jobs: int


def build_result(data: LoadedDataset, run: Run, outcome: Outcome) -> Result:
    splits, protocol, clips = run.splits, run.protocol.component, data.clips
    predictions = [one for pair in zip(splits, outcome.verdicts, strict=True) for one in vote(clips, *pair)]
    parts = naming.method_records(run.methods)
    whole = parts[0] if len(parts) == 1 else naming.fused(parts)
    pipelines = [part.pipeline for part in outcome.usual]
    tuned = zip(splits, outcome.chosen, strict=True) if run.inner else ()
    own_splits = splits if run.protocol.named.code else None
    identifies = TASKS[data.info.task].identifies_people
    return Result(
        format=FORMAT,
        dataset=data.info,
        descriptor=whole.descriptor,
        filters=whole.filters,
        transforms=whole.transforms,
        classifier=whole.classifier,
        fused=parts if len(parts) > 1 else [],
        windows=naming.merged([method[0].recipe.windows.named for method in run.methods]),
        protocol=run.protocol.named,
        perturb=run.perturb.named if run.perturb else None,
        seed=pipelines[0].recipe.seed,
        tuned={split.name: naming.varied(run.methods[winner], run.methods) for split, winner in tuned} or None,
        developed_on_data=developed_on(run, data),
        track=recorded_track_name(run.track),
        rerank=run.reranker.named if run.reranker else None,
        scores=scores.scores(clips, predictions),
        breakdown=scores.breakdown(clips, predictions, by_view=protocol.by_view),
        verification=roc.verification(outcome.verdicts, Targets.of(clips).labels) if identifies else None,
        notes=list(dict.fromkeys(notes(data, run, outcome))),
        skipped=skipped(data, run, outcome),
        features=feature_info(outcome),
        timings=timings(data, outcome),
        versions=provenance.library_versions() | provenance.optional_versions(),
        splits=SplitsInfo(
            splitting.fingerprint(splits),
            len(splits),
            own_splits,
            protocol.unit,
            protocol.shares_recordings,
            protocol.retrieval,
        ),
        clips=clips,
        predictions=thinned(predictions),
    )


def thinned(predictions: list[Prediction]) -> list[Prediction]:
    """With the nearest clips of an even sample of them, which keeps a large result small."""
    having = [number for number, prediction in enumerate(predictions) if prediction.nearest]
    dropped = set(having) - set(having[:: len(having) // MAX_NEAREST + 1])
    return [replace(one, nearest=[]) if number in dropped else one for number, one in enumerate(predictions)]


def developed_on(run: Run, data: LoadedDataset) -> bool:
    """Whether its probes' scores were in view when any of the run's defaults were chosen."""
    choices: list[Choice[Any]] = as_list(run.reranker)
    for pipeline in run.pipelines:
        recipe = pipeline.recipe
        choices += [*recipe.filters, recipe.windows, recipe.descriptor, *pipeline.transforms, pipeline.classifier]
    scored = {data.clips[position].subject for split in run.splits for position in split.probe}
    if track_was_tuned_on(run.track, data.info.task, data.info.name, scored):
        return True
    return any(choice.component.was_developed_on(data.info.name, scored) for choice in choices)


def feature_info(outcome: Outcome) -> FeatureInfo:
    """A trained descriptor has no features before it is fitted, so it counts those that its classifier gets."""
    size, steps = 0, None
    for part, width in zip(outcome.usual, outcome.verdicts[0].widths, strict=True):
        rows, pipeline = part.gallery.rows, part.pipeline
        if pipeline.recipe.descriptor.component.learns:
            size += width
        elif part.gallery.form == "sequence" and not pipeline.keeps_steps(-1):
            size, steps = size + rows.shape[1], rows.length
        else:
            size += rows.width
    return FeatureInfo(size, steps)


def skipped(data: LoadedDataset, run: Run, outcome: Outcome) -> Skipped:
    pipeline = outcome.usual[0].pipeline
    wanted = [need for need in run.needs() if need[0] in (pipeline.recipe, run.probe_recipe(pipeline))]
    clips = {position: outcome.extracted[recipe].clips[position] for recipe, some in wanted for position in some}
    return Skipped(
        blank_frames=sum(clip.blank for clip in clips.values()),
        padded_clips=[data.clips[position].name for position in sorted(clips) if clips[position].padded],
        empty_clips=[data.clips[position].name for position in sorted(clips) if not clips[position].steps],
    )


def timings(data: LoadedDataset, outcome: Outcome) -> Timings:
    recipes = [part.pipeline.recipe for part in outcome.usual]
    described = [[clip for clip in outcome.extracted[recipe].clips.values() if clip.steps] for recipe in recipes]
    timed_here = all(clip.machine == provenance.machine_description() for own in described for clip in own)
    per_frame = None
    if timed_here and not any(recipe.descriptor.component.learns for recipe in recipes):
        per_frame = round(sum(statistics.median(clip.seconds_per_frame for clip in own) for own in described), 8)
    return Timings(
        load=round(data.seconds, 3),
        describe=round(sum(extracted.seconds for extracted in outcome.extracted.values()), 3),
        classify=round(outcome.seconds, 3),
        per_frame=per_frame,
        cached_clips=max(sum(clip.cached for clip in own) for own in described),
        jobs=outcome.jobs,
        machine=provenance.machine_description(),
    )


def notes(data: LoadedDataset, run: Run, outcome: Outcome) -> Iterator[str]:
    if data.info.synthetic:
        yield SYNTHETIC_NOTE
    yield from data.notes
    if absent := data.info.absent:
        what = "shapes" if TASKS[data.info.task].still else "clips"
        yield f"Partial: {len(absent)} of the dataset's {what} are absent ({abbreviated_list(absent)})."
    yield from run.notes
    if run.protocol.component.retrieval and any(pipeline.chain for pipeline in run.pipelines):
        yield "Whatever is fitted saw all the shapes and none of their labels."
    if run.reranker:
        yield "Reranked with the help of all the other queries, so it cannot be compared with a plain ranking."
    for extracted in outcome.extracted.values():
        yield from extracted.notes
