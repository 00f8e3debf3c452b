"""Predictions for a protocol's splits."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchbox.core import terminal
from benchbox.core.arrays import Array
from benchbox.core.clips import ClipInfo
from benchbox.core.components import Classifier, Transform
from benchbox.core.errors import InputError
from benchbox.core.splits import Split
from benchbox.evaluation.fitting import fit_chain, fit_classifier, make, through
from benchbox.evaluation.neighbours import search, searches
from benchbox.evaluation.voting import Verdicts, vote
from benchbox.extraction.feature_table import FeatureTable
from benchbox.registry.spec import Choice
from benchbox.results.schema import Prediction
from benchbox.runtime.parallel import INLINE, Workers


@dataclass(frozen=True, eq=False)
class Learner:
    """What learns, and the features that it learns from and is asked about."""

    transforms: tuple[Choice[Transform], ...]
    classifier: Choice[Classifier]
    seed: int
    gallery: FeatureTable
    probes: FeatureTable
    """The probes' features, which differ from `gallery` under a perturbation."""
    labels: Array
    """The label of each clip."""

    @property
    def nogil(self) -> bool:
        return self.classifier.component.nogil and all(step.component.nogil for step in self.transforms)


def evaluate(
    learner: Learner, clips: Sequence[ClipInfo], splits: Sequence[Split], workers: Workers
) -> list[list[Prediction]]:
    """Each split's predictions. Splits that fit their transforms on the same clips share one fit."""
    for step in (*learner.transforms, learner.classifier):
        make(step, learner.seed)  # Loads their libraries, whose threads can be limited only once they are loaded.
    usable = set(learner.gallery.owners.tolist())
    groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for number, split in enumerate(splits):
        if usable.isdisjoint(split.gallery) or (learner.transforms and usable.isdisjoint(split.fit)):
            raise InputError(f"split {split.name!r} has only blank clips to learn from")
        groups[split.fit if learner.transforms else ()].append(number)
    batches = [[splits[number] for number in group] for group in groups.values()]
    if not learner.transforms:
        results = [classify(learner, learner.gallery, learner.probes, splits, workers)]
    else:
        # Many fits share the workers among them; a single one keeps them for its own steps.
        outer, inner = (Workers(1), workers) if len(batches) == 1 else (workers, INLINE)
        work = outer.map(partial(transform_and_classify, learner, inner), batches, nogil=learner.nogil)
        results = list(terminal.progress(work, len(batches), "fits"))
    predictions: list[list[Prediction]] = [[] for _ in splits]
    for group, result in zip(groups.values(), results, strict=True):
        for number, verdicts in zip(group, result, strict=True):
            predictions[number] = vote(clips, splits[number], verdicts, learner.probes.of(splits[number].probe).owners)
    return predictions


def transform_and_classify(learner: Learner, workers: Workers, splits: Sequence[Split]) -> list[Verdicts]:
    with tempfile.TemporaryDirectory(dir=learner.gallery.rows.path.parent, ignore_cleanup_errors=True) as name:
        folder, fit = Path(name), learner.gallery.of(splits[0].fit)
        sequences = learner.classifier.component.sequences
        chain = fit_chain(
            learner.transforms,
            fit.rows,
            learner.labels[fit.owners],
            sequences=sequences,
            seed=learner.seed,
            folder=folder,
            workers=workers,
        )
        gallery, probes = (
            FeatureTable(through(chain, table.rows, folder, workers), table.owners)
            for table in used(learner.gallery, learner.probes, splits)
        )
        return classify(learner, gallery, probes, splits, workers)


def used(gallery: FeatureTable, probes: FeatureTable, splits: Sequence[Split]) -> tuple[FeatureTable, FeatureTable]:
    galleries = set().union(*(split.gallery for split in splits))
    return gallery.of(galleries), probes.of(set().union(*(split.probe for split in splits)))


def classify(
    learner: Learner, gallery: FeatureTable, probes: FeatureTable, splits: Sequence[Split], workers: Workers
) -> list[Verdicts]:
    estimator = make(learner.classifier, learner.seed)
    if searches(estimator):
        return search(
            str(learner.classifier), estimator, *used(gallery, probes, splits), learner.labels, splits, workers
        )
    work = workers.map(
        partial(fit_and_predict, learner, gallery, probes), splits, nogil=learner.classifier.component.nogil
    )
    return list(work if learner.transforms else terminal.progress(work, len(splits), "splits"))


def fit_and_predict(learner: Learner, gallery: FeatureTable, probes: FeatureTable, split: Split) -> Verdicts:
    gallery = gallery.of(split.gallery)
    classifier = fit_classifier(learner.classifier, gallery.rows, learner.labels[gallery.owners], learner.seed)
    return classifier(probes.of(split.probe).rows)
