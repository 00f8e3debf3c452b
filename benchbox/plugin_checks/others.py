"""The checks on classifiers, transforms, filters and datasets."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchbox.core.arrays import Array, crop
from benchbox.core.components import Classifier, Defaults, Descriptor, Filter, Loader, Transform
from benchbox.core.errors import PluginError
from benchbox.core.splits import Split
from benchbox.datasets.loading import load_dataset
from benchbox.evaluation.estimators import Targets, make_estimator
from benchbox.evaluation.evaluator import classify
from benchbox.evaluation.methods import Pipeline, takes_sequences_or_sets
from benchbox.evaluation.neighbours import PipelineFeatures
from benchbox.evaluation.transforming import apply_transforms, fit_transforms
from benchbox.extraction import stored_masks
from benchbox.extraction.clip_features import FeatureRecipe, apply_filters
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import write_rows
from benchbox.extraction.windows import CLIP
from benchbox.plugin_checks.shapes import degenerate, figure
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice
from benchbox.runtime import cache
from benchbox.runtime.parallel import INLINE

TARGETS = Targets(np.array(["a", "b", "c"] * 24), np.repeat(np.arange(12).astype(str), 6))


def checks(choice: Choice[Any], registry: Registry, data: str | Path | None) -> dict[str, Callable[[], object]]:
    if isinstance(choice.component, Loader):
        return repeatable(lambda: load_dataset(choice, data, (), registry).info.fingerprint)
    if isinstance(choice.component, Filter):
        return {
            **repeatable(lambda: apply_filters(figure("walk"), [choice], "synthetic walk", [0])[0]),
            "degenerate shapes": lambda: [apply_filters(masks, [choice], name, [0]) for name, masks in degenerate()],
        }
    learn = partial(trained if isinstance(choice.component, Descriptor) else learned, choice, registry)
    return repeatable(partial(learn, 0)) | {"no state between splits": partial(forgets, learn)}


def repeatable(work: Callable[[], Any]) -> dict[str, Callable[[], object]]:
    def twice() -> None:
        if not np.array_equal(work(), work()):
            raise PluginError("the same input gave different output twice in a row")

    return {"runs": work, "deterministic": twice}


def forgets(learn: Callable[[int], Array]) -> None:
    before, _, after = learn(0), learn(1), learn(0)
    if not np.array_equal(before, after):
        raise PluginError("its output depends on what an earlier estimator was fitted on")


def learned(choice: Choice[Any], registry: Registry, seed: int) -> Array:
    """Its output after learning three overlapping classes, from twelve windows of each."""
    rng = np.random.default_rng(seed)
    lists = takes_sequences_or_sets(choice)
    windows = np.tile(rng.random((3, 1, 16)), (24, 1, 1)) + 2 * rng.random((72, 8 if lists else 1, 16))
    if descriptor := served_descriptor(choice, registry):
        actions = [crop(figure(action, 31, height=64 + 16 * seed)) for action in ("walk", "jack", "bend")]
        frames = np.array([[descriptor(mask) for mask in masks] for masks in actions])
        windows = np.array([own[start : start + 8] for start in range(24) for own in frames])
    recipe = FeatureRecipe(Choice(Descriptor.per_window("synthetic", np.ravel), {}), (), Choice(CLIP, {}), 0)
    with cache.scratch_folder() as folder:
        table = FeatureTable(write_rows(folder, windows), np.arange(72), "sequence" if lists else "vector")
        gallery, probes = table.of(range(36)), table.of(range(36, 72))
        if isinstance(choice.component, Transform):
            pipeline = Pipeline(recipe, (choice,), resolve_single_choice(Classifier, "nn", registry))
            return apply_transforms(
                fit_transforms(pipeline, gallery, TARGETS, folder), probes, folder
            ).rows.read_steps()
        if choice.component.descriptor_distance:
            return np.asarray(make_estimator(choice, 0).class_scores(rng.random((36, 36)), np.arange(36) % 3))
        split = Split("", (), tuple(range(36)), tuple(range(36, 72)))
        [verdicts] = classify(
            [PipelineFeatures(Pipeline(recipe, (), choice), gallery, probes)], TARGETS, [split], INLINE
        )
        return verdicts.predicted


def served_descriptor(choice: Choice[Any], registry: Registry) -> Choice[Descriptor] | None:
    """For a classifier of sequences, a descriptor that needs it for shapes. It may refuse other features."""
    if isinstance(choice.component, Classifier) and choice.component.sequences:
        for found in sorted((one for one in registry.sources if isinstance(one, Descriptor)), key=lambda one: one.name):
            serves = isinstance(found.shape, Defaults) and found.shape.classifier == choice.component.name
            if serves and found.scope == "frame":
                return resolve_single_choice(Descriptor, found, registry)
    return None


def trained(descriptor: Choice[Descriptor], registry: Registry, seed: int) -> Array:
    """A trained descriptor's features of three actions, after it has learned them from twelve windows of each."""
    actions = [figure(action, 20, height=64 + 16 * seed) for action in ("walk", "jack", "bend")]
    windows = [stored_masks.encode(crop(masks[start : start + 8])) for start in range(12) for masks in actions]
    pipeline = Pipeline(
        FeatureRecipe(descriptor, (), Choice(CLIP, {}), 0), (), resolve_single_choice(Classifier, "nn", registry)
    )
    with cache.scratch_folder() as folder:
        table = FeatureTable(write_rows(folder, windows), np.arange(36), "set")
        return np.asarray(apply_transforms(fit_transforms(pipeline, table, TARGETS, folder), table, folder).rows)
