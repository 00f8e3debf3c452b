"""Evaluating one method on a protocol's splits: fit the transforms, then classify or rank the probes."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from benchbox.core import terminal
from benchbox.core.clips import ClipInfo, Task
from benchbox.core.components import Reranker
from benchbox.core.errors import InputError
from benchbox.core.grouping import group_by
from benchbox.core.splits import Split, positions_in_any
from benchbox.core.tasks import TASKS
from benchbox.evaluation.distances import PipelineFeatures, is_distance_based
from benchbox.evaluation.estimators import TrainingTargets, fit_classifier, make_estimator
from benchbox.evaluation.neighbours import evaluate_by_distance
from benchbox.evaluation.pipelines import Pipeline, takes_sequences_or_sets
from benchbox.evaluation.retrieval import evaluate_retrieval
from benchbox.evaluation.transforms import FittedTransform, apply_transforms, fit_transforms
from benchbox.evaluation.voting import SplitEvaluation, WindowPredictions, vote_on_probes
from benchbox.extraction.feature_table import FeatureTable
from benchbox.registry.spec import Choice
from benchbox.runtime.parallel import INLINE, Workers

PredictProbes: TypeAlias = Callable[
    [Sequence[PipelineFeatures], Sequence[ClipInfo], Sequence[Split], Workers], list[SplitEvaluation]
]
"""The last step of an evaluation, which gets the features after their transforms."""


def evaluate_method(
    parts: Sequence[PipelineFeatures],
    clips: Sequence[ClipInfo],
    splits: Sequence[Split],
    workers: Workers,
    *,
    task: Task,
    retrieval: bool = False,
    reranker: Choice[Reranker] | None = None,
    keep_scores: bool = False,
    keep_distances: bool = False,
) -> list[SplitEvaluation]:
    """Return one method's predictions in each split. `parts` holds the features of each of its pipelines.

    Splits with the same training clips share one fit of the transforms. Class scores are kept on request, and always
    in gait, where verification needs them. Distances can be kept only in retrieval.
    """
    pipelines, targets = [part.pipeline for part in parts], TrainingTargets.from_clips(clips)
    identifies_people = TASKS[task].identifies_people
    for pipeline in pipelines:
        for choice in (*pipeline.fitted_steps, pipeline.classifier):
            make_estimator(choice, 0)  # Loads their libraries, whose threads can be limited only once they are loaded.

    predict: PredictProbes
    keep_scores = keep_scores or identifies_people
    if retrieval:
        predict = partial(evaluate_retrieval, reranker=reranker, keep_distances=keep_distances)
        targets = targets.without_labels()
    elif is_distance_based(pipelines[0]):
        rank_gallery = identifies_people and len(splits) == 1
        predict = partial(evaluate_by_distance, keep_scores=keep_scores, rank_gallery=rank_gallery)
    else:
        predict = partial(evaluate_by_fitting, keep_scores=keep_scores)

    has_fitted_steps = any(pipeline.fitted_steps for pipeline in pipelines)
    usable_clips = set(parts[0].gallery.owners.tolist())
    for split in splits:
        nothing_to_fit_on = has_fitted_steps and usable_clips.isdisjoint(clips_for_transforms(split, retrieval))
        if nothing_to_fit_on or usable_clips.isdisjoint(split.gallery):
            noun = "images" if TASKS[task].still else "clips"
            raise InputError(f"split {split.name!r} has only blank {noun} to learn from")

    groups = group_by(splits, lambda split: clips_for_transforms(split, retrieval) if has_fitted_steps else ())
    if len(groups) == 1:
        return transform_and_predict(predict, parts, clips, targets, workers, *groups.items())
    # Several fits are shared out among the workers, and each then does its own work inline.
    evaluate_group = partial(transform_and_predict, predict, parts, clips, targets, INLINE)
    outputs = workers.map(evaluate_group, list(groups.items()), nogil=all(pipeline.nogil for pipeline in pipelines))
    evaluation_of_split: dict[int, SplitEvaluation] = {}
    for evaluations, group in zip(terminal.progress(outputs, len(groups), "fits"), groups.values(), strict=True):
        evaluation_of_split.update(zip(map(id, group), evaluations, strict=True))
    return [evaluation_of_split[id(split)] for split in splits]


def clips_for_transforms(split: Split, retrieval: bool) -> tuple[int, ...]:
    """Return the clips on which a split's transforms are fitted.

    In retrieval these are all the ranked clips, without their labels. A fit on only some classes would set those apart
    from the query's, and even noise would score above chance.
    """
    return split.gallery if retrieval else split.fit


def transform_and_predict(
    predict: PredictProbes,
    parts: Sequence[PipelineFeatures],
    clips: Sequence[ClipInfo],
    targets: TrainingTargets,
    workers: Workers,
    fit_clips_and_splits: tuple[Sequence[int], Sequence[Split]],
) -> list[SplitEvaluation]:
    """Fit the transforms once on some clips, and evaluate the splits that share that fit."""
    fit_clips, splits = fit_clips_and_splits
    gallery_clips = positions_in_any(split.gallery for split in splits)
    probe_clips = positions_in_any(split.probe for split in splits)
    with tempfile.TemporaryDirectory(dir=parts[0].gallery.rows.path.parent, ignore_cleanup_errors=True) as folder_name:
        folder, transformed_parts = Path(folder_name), []
        for part in parts:
            transforms = fit_transforms(part.pipeline, part.gallery.select_clips(fit_clips), targets, folder, workers)
            gallery = transform_for_classifier(
                part.pipeline, transforms, part.gallery.select_clips(gallery_clips), folder, workers
            )
            probes = transform_for_classifier(
                part.pipeline, transforms, part.probes.select_clips(probe_clips), folder, workers
            )
            transformed_parts.append(PipelineFeatures(part.pipeline, gallery, probes))
        feature_counts = tuple(part.gallery.rows.width for part in transformed_parts)
        evaluations = predict(transformed_parts, clips, splits, workers)
    return [replace(evaluation, feature_counts=feature_counts) for evaluation in evaluations]


def transform_for_classifier(
    pipeline: Pipeline, transforms: Sequence[FittedTransform], table: FeatureTable, folder: Path, workers: Workers
) -> FeatureTable:
    """Apply the fitted transforms, and put the features in the form that the pipeline's classifier takes."""
    table = apply_transforms(transforms, table, folder, workers)
    return table.as_lists() if takes_sequences_or_sets(pipeline.classifier) else table


def evaluate_by_fitting(
    parts: Sequence[PipelineFeatures],
    clips: Sequence[ClipInfo],
    splits: Sequence[Split],
    workers: Workers,
    *,
    keep_scores: bool,
) -> list[SplitEvaluation]:
    """Fit a new classifier in each split, and predict the split's probes with it."""
    [part] = parts
    nogil = part.pipeline.classifier.component.nogil
    outputs = workers.map(partial(fit_and_predict, part, TrainingTargets.from_clips(clips)), splits, nogil=nogil)
    with_progress = outputs if part.pipeline.fitted_steps else terminal.progress(outputs, len(splits), "splits")
    return [
        SplitEvaluation(vote_on_probes(clips, split, window_predictions), window_predictions if keep_scores else None)
        for window_predictions, split in zip(with_progress, splits, strict=True)
    ]


def fit_and_predict(part: PipelineFeatures, targets: TrainingTargets, split: Split) -> WindowPredictions:
    pipeline = part.pipeline
    classifier = fit_classifier(
        pipeline.classifier, part.gallery.select_clips(split.gallery), targets, pipeline.recipe.seed
    )
    return classifier(part.probes.select_clips(split.probe))
