"""Retrieval: every shape is a query, and ranks all the shapes that are not of its own subject or recording."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import msgspec
import numpy as np

from benchbox.core import terminal
from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo, Task
from benchbox.core.components import Protocol, Reranker
from benchbox.core.errors import InputError, PluginError, blame_plugin
from benchbox.core.hooks import hookimpl
from benchbox.core.splits import Split
from benchbox.evaluation.distances import DistanceBand, MethodDistances, PipelineFeatures, ranks_of_columns
from benchbox.evaluation.estimators import make_estimator
from benchbox.evaluation.interfaces import NeighbourGraph, SupportsClassScores, SupportsMasking
from benchbox.evaluation.splitting import Clips, at_least_two_groups
from benchbox.evaluation.voting import (
    SplitEvaluation,
    WindowPredictions,
    encode_by_first_appearance,
    name_neighbours,
    predictions_for_all_probes,
    vote_on_clips,
)
from benchbox.extraction.feature_table import first_row_of_each_clip, rows_of_clips
from benchbox.registry.spec import Choice
from benchbox.results.retrieval import MAX_HIT_RANKS, count_relevant, subject_keys, summarize_rankings
from benchbox.results.schema import Prediction
from benchbox.runtime.parallel import INLINE, Workers
from benchbox.runtime.resources import free_memory

MAX_QUERIES = 200_000
MAX_DENSE_RERANKED = 10_000
"""The limit for a reranker that takes the whole matrix of distances."""
GRAPH_EDGES = 2**22
MIN_GRAPH_NEIGHBOURS = 64
"""A sparse reranker's graph has about `GRAPH_EDGES` edges, and at least this many for each shape."""
QUERIES_PER_RERANKED_BLOCK = 32
STORED_NEIGHBOURS = 8
"""How many of a query's nearest shapes a result names."""
MAX_STORED_RANKS = 2_000_000
"""With more pairs of a query and a relevant shape than this, a result stores a summary of each long list of ranks."""

RerankBlock: TypeAlias = Callable[[Array, Array], Array]
"""From the positions of some queries, and a mask of what each must not use, to their new distances to all shapes."""


def retrieval(clips: Clips, task: Task) -> list[Split]:
    """For each shape, rank all the others, except its copies and other views of the same object."""
    if len(clips) > MAX_QUERIES:
        raise InputError(f"it takes up to {MAX_QUERIES:,} queries, not {len(clips):,}; select some with --where")
    # There are two splits so that the queries of each half of the classes can be tuned on the other half.
    classes, all_clips = list(at_least_two_groups(clips, "label").values()), tuple(range(len(clips)))
    first, second = (sorted(itertools.chain.from_iterable(classes[start::2])) for start in (0, 1))
    splits = [Split.apart(clips, "1", second, (), first), Split.apart(clips, "2", first, (), second)]
    return [msgspec.structs.replace(split, gallery=all_clips) for split in splits]


def inner_retrieval_splits(clips: Clips, split: Split, task: Task) -> list[Split]:
    """For tuning, repeat the protocol within the classes that the split has no queries of."""
    return [inner.within(split.fit) for inner in retrieval([clips[position] for position in split.fit], task)]


@dataclass(frozen=True, eq=False)
class RankedQueries:
    """The rankings of a block of queries."""

    split_number: int
    predictions: dict[int, Prediction]
    distances: Array | None
    """On request, a row for each of `predictions` and a column for each clip."""


@dataclass(frozen=True, eq=False)
class RetrievalData:
    """What ranking needs to know of the dataset and the classifier, whatever the split."""

    clips: Sequence[ClipInfo]
    subjects: Array
    recordings: Array
    relevant_counts: dict[str, int]
    summarize: bool
    """Whether the result is too large to list the rank of every relevant shape."""
    classifier_name: str
    estimator: SupportsClassScores
    keep_distances: bool

    def same_source(self, query_clips: Array, gallery_clips: Array) -> Array:
        """Mark, for each query, the gallery clips of its own subject or recording."""
        same_subject = self.subjects[query_clips, None] == self.subjects[gallery_clips]
        return np.asarray(same_subject | (self.recordings[query_clips, None] == self.recordings[gallery_clips]))


class SplitRanker:
    """Ranks the gallery of one split for each of its queries."""

    def __init__(
        self,
        data: RetrievalData,
        features: PipelineFeatures,
        split_number: int,
        split: Split,
        fusion_weights: tuple[float, ...],
    ) -> None:
        self.data, self.split_number, self.split, self.fusion_weights = data, split_number, split, fusion_weights
        self.clip_of_row = features.probes.owners
        self.query_rows = rows_of_clips(self.clip_of_row, split.probe)
        self.columns = rows_of_clips(features.gallery.owners, split.gallery)
        self.gallery_clips = features.gallery.owners[self.columns]
        labels = np.array([data.clips[position].label for position in self.gallery_clips.tolist()])
        self.classes, self.column_classes = encode_by_first_appearance(labels)
        by_class = np.split(np.argsort(self.column_classes), np.bincount(self.column_classes).cumsum()[:-1])
        self.columns_of_label = dict(zip(self.classes.tolist(), by_class, strict=True))

    def distance_blocks(self, band: DistanceBand, rows: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Yield blocks of those `rows` that are in the band: the rows, their distances, and what each must not use."""
        for block_rows in band.blocks_of(rows):
            hidden = self.data.same_source(self.clip_of_row[block_rows], self.gallery_clips)
            yield block_rows, band.fused_distances(block_rows, self.columns, self.fusion_weights, hidden), hidden

    def rank_band(self, band: DistanceBand) -> list[RankedQueries]:
        return [self.rank_queries(*block) for block in self.distance_blocks(band, self.query_rows)]

    def rerank_and_rank(self, rerank: RerankBlock, reranker_name: str, rows: Array) -> RankedQueries:
        """Rank some queries by a reranker's distances. The queries' rows are also the gallery's."""
        hidden = self.data.same_source(self.clip_of_row[rows], self.gallery_clips)
        queries = np.searchsorted(self.columns, rows)
        excluded = hidden.copy()
        excluded[np.arange(len(queries)), queries] = False
        with blame_plugin(reranker_name):
            distances = checked_distances(rerank(queries, excluded), hidden.shape)
        distances[hidden] = np.inf
        return self.rank_queries(rows, distances, hidden)

    def rank_queries(self, rows: Array, distances: Array, hidden: Array) -> RankedQueries:
        """Vote for each query's class, and find the ranks of its relevant shapes. This overwrites `distances`."""
        clips, estimator = self.data.clips, self.data.estimator
        if not (isinstance(estimator, SupportsMasking) and estimator.ignores_infinite_distances):
            distances[hidden] = beyond_all_distances(distances[~hidden])
        with blame_plugin(self.data.classifier_name):
            scores = estimator.class_scores(distances, self.column_classes)
        window_predictions = WindowPredictions(self.classes, scores.argmax(axis=1), scores, self.clip_of_row[rows])
        predictions = vote_on_clips(clips, window_predictions, itertools.repeat(self.split.name))

        distances[hidden] = np.nan
        visible_counts = hidden.shape[1] - np.count_nonzero(hidden, axis=1)
        for position, row, visible_count in zip(list(predictions), distances, visible_counts.tolist(), strict=True):
            sorted_row = np.sort(row)
            relevant_columns = self.columns_of_label.get(clips[position].label, np.zeros(0, int))
            ranks = ranks_of_columns(row, sorted_row, relevant_columns[~np.isnan(row[relevant_columns])])
            nearest = np.flatnonzero(row <= sorted_row[min(STORED_NEIGHBOURS, visible_count) - 1])
            nearest = nearest[np.argsort(row[nearest], kind="stable")[:STORED_NEIGHBOURS]]
            neighbours = name_neighbours(clips, self.gallery_clips[nearest].tolist(), row[nearest].tolist())
            predictions[position] = self.with_ranking(predictions[position], ranks, neighbours)

        kept_distances = None
        if self.data.keep_distances:
            kept_distances = np.full((len(rows), len(clips)), np.nan)
            kept_distances[:, self.gallery_clips] = distances
        return RankedQueries(self.split_number, predictions, kept_distances)

    def with_ranking(self, prediction: Prediction, ranks: Array, neighbours: list[tuple[str, float]]) -> Prediction:
        relevant_count, summary = self.data.relevant_counts[prediction.clip], None
        if self.data.summarize and relevant_count > MAX_HIT_RANKS:
            [summary] = summarize_rankings([ranks], relevant_count, rounded=True)
            ranks = ranks[ranks <= MAX_HIT_RANKS]
        return msgspec.structs.replace(prediction, nearest=neighbours, relevant=ranks.tolist(), summary=summary)

    def graph_of_band(self, neighbour_count: int, band: DistanceBand) -> list[NeighbourGraph]:
        """Find the nearest neighbours of those gallery shapes that are in the band."""
        graphs = []
        for rows, distances, _ in self.distance_blocks(band, self.columns):
            itself = np.arange(len(rows)), np.searchsorted(self.columns, rows)
            distances[itself] = -np.inf
            neighbours = np.sort(np.argpartition(distances, neighbour_count - 1)[:, :neighbour_count])
            distances[itself] = 0
            graphs.append(NeighbourGraph(neighbours.astype(np.int32), np.take_along_axis(distances, neighbours, 1)))
        return graphs

    def prepare_reranker(self, reranker: Choice[Reranker], distances: MethodDistances, workers: Workers) -> RerankBlock:
        """Give the reranker the distances among the gallery, in which no shape is near its own subject or recording."""
        count = neighbour_count = len(self.columns)
        if reranker.component.sparse:
            neighbour_count = min(max(GRAPH_EDGES // count, MIN_GRAPH_NEIGHBOURS), count)
        bands = distances.map_bands(partial(self.graph_of_band, neighbour_count), workers)
        blocks = list(itertools.chain.from_iterable(bands))
        graph = NeighbourGraph(
            np.concatenate([block.neighbours for block in blocks]),
            np.concatenate([block.distances for block in blocks]),
        )
        del blocks
        with blame_plugin(str(reranker)):
            if reranker.component.sparse:
                rerank: RerankBlock = reranker(graph)
                return rerank
            is_hidden = np.isinf(graph.distances)
            graph.distances[is_hidden] = beyond_all_distances(graph.distances[~is_hidden])
            reranked = checked_distances(reranker(graph.distances), (count, count))
        return lambda queries, excluded: reranked[queries]


def beyond_all_distances(distances: Array) -> float:
    """Return a finite stand-in for infinity, for code that cannot take infinite distances."""
    return float(2 * np.abs(distances).max(initial=0) + 1)


def checked_distances(reranker_output: Array, shape: tuple[int, ...]) -> Array:
    distances = np.array(reranker_output, float, order="C")
    if distances.shape != shape or not np.isfinite(distances).all():
        raise PluginError(f"expected {shape[0]} x {shape[1]} finite distances, got {distances.shape}")
    return distances


def check_reranker_limit(reranker: Choice[Reranker], shape_count: int) -> None:
    """Raise `InputError` if a reranker needs the whole matrix of distances, and there are too many shapes for that."""
    if not reranker.component.sparse and shape_count > MAX_DENSE_RERANKED:
        raise InputError(
            f"{reranker} takes the whole matrix of distances, so it is limited to {MAX_DENSE_RERANKED:,} images, not "
            f"{shape_count:,}; use --rerank diffusion, or select some images with --where"
        )


def check_distance_matrix_fits(clip_count: int) -> None:
    """Raise `InputError` if there is too little memory to export the distances among so many clips."""
    needed_bytes, free_bytes = 3 * 8 * clip_count**2, free_memory()
    if needed_bytes > free_bytes:
        raise InputError(
            f"the distances among {clip_count:,} images need {needed_bytes / 2**20:,.0f} MiB of memory, and "
            f"{free_bytes / 2**20:,.0f} MiB are free; run on a selection of the images, with --where"
        )


def rank_without_reranker(rankers: Sequence[SplitRanker], band: DistanceBand) -> list[RankedQueries]:
    return [block for ranker in rankers for block in ranker.rank_band(band)]


def rank_with_reranker(
    rankers: Sequence[SplitRanker], reranker: Choice[Reranker], distances: MethodDistances, workers: Workers
) -> Iterator[RankedQueries]:
    """Prepare the reranker once for the splits that share their gallery and weights, and rank their queries."""
    prepared: dict[object, RerankBlock] = {}
    for ranker in rankers:
        key = ranker.split.gallery, ranker.fusion_weights
        if key not in prepared:
            prepared = {key: ranker.prepare_reranker(reranker, distances, workers)}
        rows, size = ranker.query_rows, QUERIES_PER_RERANKED_BLOCK
        blocks = [rows[start : start + size] for start in range(0, len(rows), size)]
        rank_block = partial(ranker.rerank_and_rank, prepared[key], str(reranker))
        ranked = (workers if reranker.component.sparse else INLINE).map(rank_block, blocks, nogil=True)
        yield from terminal.progress(ranked, len(blocks), "reranking")


def evaluate_retrieval(
    parts: Sequence[PipelineFeatures],
    clips: Sequence[ClipInfo],
    splits: Sequence[Split],
    workers: Workers,
    *,
    reranker: Choice[Reranker] | None,
    keep_distances: bool,
) -> list[SplitEvaluation]:
    """Rank each split's gallery for each of its queries, a block of queries at a time."""
    pipeline, gallery_clips = parts[0].pipeline, parts[0].gallery.owners
    if len(first_row_of_each_clip(gallery_clips)) < len(gallery_clips):
        raise InputError("retrieval ranks whole clips; use --windows clip, or --transform pool")
    if reranker:
        check_reranker_limit(reranker, len(gallery_clips))
        parts = [replace(part, probes=part.gallery) for part in parts]
    relevant_counts = count_relevant(clips)
    data = RetrievalData(
        clips=clips,
        subjects=np.array(subject_keys(clips), np.int32),
        recordings=np.array([clip.recording for clip in clips], np.int32),
        relevant_counts=relevant_counts,
        summarize=sum(relevant_counts.values()) > MAX_STORED_RANKS,
        classifier_name=str(pipeline.classifier),
        estimator=make_estimator(pipeline.classifier, pipeline.recipe.seed),
        keep_distances=keep_distances,
    )
    distances = MethodDistances.prepare(parts, workers)
    weights = distances.fusion_weights((split.fit for split in splits), workers)
    rankers = [SplitRanker(data, parts[0], number, split, weights[number]) for number, split in enumerate(splits)]
    if reranker:
        blocks = rank_with_reranker(rankers, reranker, distances, workers)
    else:
        blocks = itertools.chain.from_iterable(distances.map_bands(partial(rank_without_reranker, rankers), workers))

    predictions: list[dict[int, Prediction]] = [{} for _ in splits]
    distance_rows: list[dict[int, Array]] = [{} for _ in splits]
    for block in blocks:
        predictions[block.split_number].update(block.predictions)
        if block.distances is not None:
            distance_rows[block.split_number].update(zip(block.predictions, block.distances, strict=True))
    blank_row = np.full(len(clips), np.nan)
    return [
        SplitEvaluation(
            predictions_for_all_probes(clips, split, split_predictions),
            distances=np.array([rows.get(probe, blank_row) for probe in split.probe]) if keep_distances else None,
        )
        for split, split_predictions, rows in zip(splits, predictions, distance_rows, strict=True)
    ]


@hookimpl
def benchbox_protocols() -> list[Protocol]:
    return [Protocol("retrieval", retrieval, inner=inner_retrieval_splits, unit="label", retrieval=True)]
