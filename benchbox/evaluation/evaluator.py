"""Predictions for a protocol's splits."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchbox.core import terminal
from benchbox.core.clips import ClipInfo, Task
from benchbox.core.components import Reranker
from benchbox.core.errors import InputError
from benchbox.core.grouping import group_by
from benchbox.core.splits import Split
from benchbox.evaluation.classifying import fit_classifier
from benchbox.evaluation.distances import is_distance_based
from benchbox.evaluation.estimators import Targets, make_estimator
from benchbox.evaluation.methods import Pipeline, takes_sequences_or_sets
from benchbox.evaluation.neighbours import PipelineFeatures, classify_by_distance
from benchbox.evaluation.retrieval import Retriever
from benchbox.evaluation.transforming import FittedTransform, apply_transforms, fit_transforms
from benchbox.evaluation.voting import SplitEvaluation, WindowPredictions, vote
from benchbox.extraction.feature_table import FeatureTable
from benchbox.registry.spec import Choice
from benchbox.runtime.parallel import INLINE, Workers


def evaluate(
    parts: Sequence[PipelineFeatures],
    clips: Sequence[ClipInfo],
    splits: Sequence[Split],
    workers: Workers,
    retriever: Retriever | None = None,
) -> list[WindowPredictions]:
    """Each split's verdicts by one method. Splits that fit their transforms on the same clips share one fit."""
    pipelines, targets = [part.pipeline for part in parts], Targets.of(clips)
    for pipeline in pipelines:
        for choice in (*pipeline.chain, pipeline.classifier):
            make_estimator(choice, 0)  # Loads their libraries, whose threads can be limited only once they are loaded.
    fits = any(pipeline.chain for pipeline in pipelines)
    usable = set(parts[0].gallery.owners.tolist())
    for split in splits:
        if usable.isdisjoint(split.gallery) or (fits and usable.isdisjoint(fitted_on(split, retriever))):
            raise InputError(f"split {split.name!r} has only blank clips to learn from")
    if not fits:
        return transform_and_classify(retriever, parts, targets, workers, splits)
    batches = list(group_by(splits, lambda split: fitted_on(split, retriever)).values())
    # Many fits share the workers among them; a single one keeps them for its own work.
    outer, inner = (Workers(1), workers) if len(batches) == 1 else (workers, INLINE)
    nogil = all(pipeline.nogil for pipeline in pipelines)
    work = outer.map(partial(transform_and_classify, retriever, parts, targets, inner), batches, nogil=nogil)
    found: dict[int, WindowPredictions] = {}
    for verdicts, batch in zip(terminal.progress(work, len(batches), "fits"), batches, strict=True):
        found.update(zip(map(id, batch), verdicts, strict=True))
    return [found[id(split)] for split in splits]


def fitted_on(split: Split, retriever: Retriever | None) -> tuple[int, ...]:
    """In retrieval, all that is ranked. A fit on only some classes sets them apart, and they stop being distractors."""
    return split.gallery if retriever else split.fit


def transform_and_classify(
    retriever: Retriever | None,
    parts: Sequence[PipelineFeatures],
    targets: Targets,
    workers: Workers,
    splits: Sequence[Split],
) -> list[WindowPredictions]:
    """For splits with the same clips to fit on."""
    galleries = set().union(*(split.gallery for split in splits))
    probes = set().union(*(split.probe for split in splits))
    taught = fitted_on(splits[0], retriever)
    known = targets.unlabelled() if retriever else targets
    judge = retriever or classify
    with tempfile.TemporaryDirectory(dir=parts[0].gallery.rows.path.parent, ignore_cleanup_errors=True) as name:
        folder, ready = Path(name), []
        for part in parts:
            chain = fit_transforms(part.pipeline, part.gallery.of(taught), known, folder, workers)
            prepare = partial(classifier_input, part.pipeline, chain, folder=folder, workers=workers)
            ready.append(
                replace(part, gallery=prepare(part.gallery.of(galleries)), probes=prepare(part.probes.of(probes)))
            )
        widths = tuple(part.gallery.rows.width for part in ready)
        return [replace(verdicts, widths=widths) for verdicts in judge(ready, targets, splits, workers)]


def classify(
    parts: Sequence[PipelineFeatures], targets: Targets, splits: Sequence[Split], workers: Workers
) -> list[WindowPredictions]:
    pipeline = parts[0].pipeline
    if is_distance_based(pipeline):
        return classify_by_distance(parts, targets.labels, splits, workers, truths=targets.labels)
    work = workers.map(partial(fit_and_predict, parts[0], targets), splits, nogil=pipeline.classifier.component.nogil)
    return list(work if pipeline.chain else terminal.progress(work, len(splits), "splits"))


def classifier_input(
    pipeline: Pipeline, chain: Sequence[FittedTransform], table: FeatureTable, folder: Path, workers: Workers
) -> FeatureTable:
    table = apply_transforms(chain, table, folder, workers)
    return table.as_lists() if takes_sequences_or_sets(pipeline.classifier) else table


def fit_and_predict(part: PipelineFeatures, targets: Targets, split: Split) -> WindowPredictions:
    pipeline = part.pipeline
    classifier = fit_classifier(pipeline.classifier, part.gallery.of(split.gallery), targets, pipeline.recipe.seed)
    return classifier(part.probes.of(split.probe))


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
    retriever = Retriever(np.array([clip.recording for clip in clips]), reranker) if retrieval else None
    pairs = zip(splits, evaluate(parts, clips, splits, workers, retriever), strict=True)
    return [SplitEvaluation(vote(clips, split, windows), windows.widths, windows) for split, windows in pairs]
