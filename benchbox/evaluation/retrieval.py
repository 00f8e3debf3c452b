"""Retrieval: every clip is a query, and ranks all the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from benchbox.core.arrays import Array
from benchbox.core.clips import Task
from benchbox.core.components import Protocol, Reranker
from benchbox.core.errors import InputError, PluginError, blame_plugin
from benchbox.core.hooks import hookimpl
from benchbox.core.splits import Split
from benchbox.evaluation.estimators import Targets, make_estimator
from benchbox.evaluation.neighbours import PipelineFeatures, fused, fusion_weights, metrics_of
from benchbox.evaluation.splitting import Clips, several
from benchbox.evaluation.voting import WindowPredictions, classes_of
from benchbox.extraction.feature_table import first_rows, rows_of_clips
from benchbox.registry.spec import Choice
from benchbox.runtime.parallel import Workers

MAX_CLIPS = 10_000
"""All the distances are held at once, several times over."""


def retrieval(clips: Clips, task: Task) -> list[Split]:
    """Rank all the other shapes for each. Tuning uses the half of the classes that the query is not in."""
    if len(clips) > MAX_CLIPS:
        raise InputError(f"it takes up to {MAX_CLIPS:,} clips, not {len(clips):,}; use leave-subject-out, or --where")
    classes, everything = list(several(clips, "label").values()), tuple(range(len(clips)))
    halves = [tuple(sorted(sum(classes[half::2], ()))) for half in (0, 1)]
    fits = [Split.apart(clips, "", halves[1 - half], (), halves[half]).fit for half in (0, 1)]
    return [Split(str(half + 1), fits[half], everything, halves[half]) for half in (0, 1)]


def inner(clips: Clips, split: Split, task: Task) -> list[Split]:
    return [part.within(split.fit) for part in retrieval([clips[position] for position in split.fit], task)]


@dataclass(frozen=True, eq=False)
class Retriever:
    """The judge of such splits."""

    recordings: Array
    reranker: Choice[Reranker] | None

    def __call__(
        self, parts: Sequence[PipelineFeatures], targets: Targets, splits: Sequence[Split], workers: Workers
    ) -> list[WindowPredictions]:
        first, metrics, gallery = parts[0], metrics_of(parts), parts[0].gallery.owners
        if len(first_rows(gallery)) < len(gallery):
            raise InputError("retrieval ranks whole clips; use --windows clip, or --transform pool")
        queries = [part.gallery if self.reranker else part.probes for part in parts]
        matrices = [
            metric(own.rows, part.gallery.rows, workers)
            for metric, own, part in zip(metrics, queries, parts, strict=True)
        ]
        weights = fusion_weights(parts, metrics, [replace(split, gallery=split.fit) for split in splits], workers)
        found, ready = [], {}
        for split, own in zip(splits, weights, strict=True):
            columns, rows = rows_of_clips(gallery, split.gallery), rows_of_clips(queries[0].owners, split.probe)
            if (key := (tuple(own), split.gallery)) not in ready:
                ready[key] = self.reranked(fused(matrices, own), columns)
            distances = ready[key][np.ix_(rows, columns)]
            found.append(self.verdicts(first, distances, queries[0].owners[rows], gallery[columns], targets.labels))
        return found

    def reranked(self, distances: Array, members: Array) -> Array:
        if self.reranker:
            with blame_plugin(str(self.reranker)):
                better = np.asarray(self.reranker(distances[np.ix_(members, members)]), float)
                if better.shape != (len(members),) * 2 or not np.isfinite(better).all():
                    raise PluginError(f"expected {len(members)} x {len(members)} finite distances, got {better.shape}")
            distances = distances.copy()
            distances[np.ix_(members, members)] = better
        return distances

    def verdicts(
        self, part: PipelineFeatures, distances: Array, queries: Array, gallery: Array, labels: Array
    ) -> WindowPredictions:
        own = self.recordings[queries, None] == self.recordings[gallery]
        distances[own] = 2 * np.abs(distances).max(initial=0) + 1
        classes, codes = classes_of(labels[gallery])
        classifier = part.pipeline.classifier
        with blame_plugin(str(classifier)):
            scores = make_estimator(classifier, part.pipeline.recipe.seed).class_scores(distances, codes)
        order = distances.argsort(axis=1, kind="stable")  # A tie goes by the digests of the masks.
        neighbours = np.where(np.take_along_axis(own, order, axis=1), -1, gallery[order])
        distances = np.take_along_axis(distances, order, axis=1)
        return WindowPredictions(
            classes, scores.argmax(axis=1), scores, queries, (), neighbours, distances, ranked=True
        )


@hookimpl
def benchbox_protocols() -> list[Protocol]:
    return [Protocol("retrieval", retrieval, inner=inner, unit="label", retrieval=True)]
