"""Labelling a stream of masks with a model."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchbox.core.arrays import Masks, crop
from benchbox.core.errors import InputError
from benchbox.evaluation.voting import WindowPredictions, rank_classes_by_vote
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe, describe_masks
from benchbox.extraction.windows import CLIP
from benchbox.prediction.model import Model
from benchbox.prediction.timeline import Piece, Segment, assemble, cut, pieces_of, timeline
from benchbox.registry.spec import Choice
from benchbox.runtime.executor import Executor

BATCH = 96
"""Windows described and classified at a time."""
NONE_OF_THESE = "(none of these)"


class Labeller:
    def __init__(self, model: Model, bench: Executor, reject: float = 0) -> None:
        """`reject` is the share of the dataset's own windows that would be answered with `NONE_OF_THESE`."""
        if not (isinstance(reject, int | float) and 0 <= reject < 1):
            raise InputError(f"--reject is a share from 0 to 1, such as 0.05, not {reject!r}")
        if reject and not model.calibration:
            raise InputError("--reject needs a threshold, and the dataset had too few clips to hold any out for it")
        self.model, self.bench = model, bench
        self.threshold = model.calibration.threshold(reject) if reject and model.calibration else -np.inf
        self.galleries = [part.gallery.table(bench.folder) for part in model.parts if part.gallery]
        self.recipes = [part.pipeline.recipe for part in model.parts]
        self.cutter = self.recipes[0]
        # Each cut is filtered and described as a clip of its own, since the action may change at any frame.
        if any(part.pipeline.spans_windows(part.form) for part in model.parts):
            self.cutter = as_one_window(self.cutter)
        elif not self.cutter.window_length:
            self.recipes = list(map(as_one_window, self.recipes))

    def __call__(self, frames: Iterable[Masks]) -> list[Segment]:
        count = 0

        def counted() -> Iterator[Masks]:
            nonlocal count
            for frame in frames:
                if np.ndim(frame) != 2:
                    raise InputError(f"frame {count} has the shape {np.shape(frame)}; a mask is (H, W)")
                count += 1
                yield np.asarray(frame, bool)

        if self.model.still:
            shapes = {one.first: one for one in self.labelled([piece] for piece in pieces_of(counted()))}
            return [shapes.get(number) or Segment(number, number, None) for number in range(count)]
        found = list(timeline(self.labelled(cut(counted(), self.cutter))))
        if not found:
            return [Segment(0, count - 1, None)] if count else []
        before, after = Segment(0, found[0].first - 1, None), Segment(found[-1].last + 1, count - 1, None)
        return [segment for segment in (before, *found, after) if segment.first <= segment.last]

    def labelled(self, cuts: Iterator[list[Piece]]) -> Iterator[Segment]:
        workers = self.bench.workers
        while batch := list(itertools.islice(cuts, BATCH)):
            described = [list(workers.map(partial(describe, one), batch, nogil=one.nogil)) for one in self.recipes]
            usable = [number for number in range(len(batch)) if all(part[number].steps for part in described)]
            if not usable:
                continue
            with TemporaryDirectory(dir=self.bench.folder) as folder:
                probes = [
                    part.probes([own[number] for number in usable], Path(folder))
                    for part, own in zip(self.model.parts, described, strict=True)
                ]
                verdicts = self.model.verdicts(self.galleries, probes, workers)
            for number, (label, confidence) in zip(usable, self.answers(verdicts), strict=True):
                yield Segment(batch[number][0].number, batch[number][-1].number, label, confidence)

    def answers(self, verdicts: WindowPredictions) -> Iterator[tuple[str, float | None]]:
        calibration, scores = self.model.calibration, verdicts.clip_scores()
        confidences = calibration.confidence(verdicts).tolist() if calibration else [None] * len(verdicts.owners)
        for number, (winner, start) in enumerate(
            zip(rank_classes_by_vote(verdicts)[:, 0], verdicts.starts, strict=True)
        ):
            if scores is not None and scores[number].max() < self.threshold:
                yield NONE_OF_THESE, None
            else:
                yield str(verdicts.classes[winner]), confidences[start]


def as_one_window(recipe: FeatureRecipe) -> FeatureRecipe:
    return replace(recipe, windows=Choice(CLIP, {}))


def describe(recipe: FeatureRecipe, pieces: list[Piece]) -> ClipFeatures:
    room = max(pieces[0].shape.shape) // 4  # For filters that thicken.
    first = pieces[0].number
    return describe_masks(recipe, f"at frame {first}", crop(assemble(pieces), room), [recipe.seed, first])
