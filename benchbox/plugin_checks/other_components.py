"""The checks on classifiers, transforms, trained descriptors, filters and datasets."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchbox.core.arrays import Array, Form, crop
from benchbox.core.clips import ClipInfo
from benchbox.core.components import Classifier, Defaults, Descriptor, Filter, Loader, Transform
from benchbox.core.errors import PluginError
from benchbox.core.splits import Split
from benchbox.datasets.loading import load_dataset
from benchbox.evaluation.distances import PipelineFeatures
from benchbox.evaluation.estimators import TrainingTargets, make_estimator
from benchbox.evaluation.evaluator import evaluate_method
from benchbox.evaluation.pipelines import Pipeline, takes_sequences_or_sets
from benchbox.evaluation.transforms import apply_transforms, fit_transforms
from benchbox.extraction.clip_features import FeatureRecipe, apply_filters, run_length_encode
from benchbox.extraction.feature_table import FeatureTable
from benchbox.extraction.rows import write_rows
from benchbox.extraction.windows import CLIP
from benchbox.plugin_checks.synthetic_masks import degenerate_clips, mannequin_masks
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice
from benchbox.runtime import cache
from benchbox.runtime.parallel import INLINE

ACTIONS = ("walk", "jack", "bend")
CLIPS = [ClipInfo(str(number), str(number // 6), "abc"[number % 3], "", "", "", number, "", "") for number in range(72)]
"""Three classes in turn, by twelve subjects. Each clip is one window."""
TRAINING_CLIPS, TEST_CLIPS = tuple(range(36)), tuple(range(36, 72))


def checks_for_component(
    choice: Choice[Any], registry: Registry, data: str | Path | None
) -> dict[str, Callable[[], object]]:
    """The checks by name. Each raises `PluginError` if the component fails it."""
    if isinstance(choice.component, Loader):
        return repeatability_checks(lambda: load_dataset(choice, data, (), registry).info.fingerprint)
    if isinstance(choice.component, Filter):
        checks = repeatability_checks(
            lambda: apply_filters(mannequin_masks("walk"), [choice], "synthetic walk", [0])[0]
        )
        checks["degenerate shapes"] = lambda: [
            apply_filters(masks, [choice], name, [0]) for name, masks in degenerate_clips()
        ]
        return checks
    if isinstance(choice.component, Descriptor):
        fit_and_apply = partial(fit_and_apply_trained_descriptor, choice, registry)
    else:
        fit_and_apply = partial(fit_and_apply_learner, choice, registry)
    checks = repeatability_checks(partial(fit_and_apply, 0))
    checks["no state between splits"] = partial(require_independent_fits, fit_and_apply)
    return checks


def repeatability_checks(compute_output: Callable[[], Any]) -> dict[str, Callable[[], object]]:
    """The checks that a computation runs, and that it gives the same output twice."""

    def require_same_output() -> None:
        if not np.array_equal(compute_output(), compute_output()):
            raise PluginError("the same input gave different output twice in a row")

    return {"runs": compute_output, "deterministic": require_same_output}


def require_independent_fits(fit_and_apply: Callable[[int], Array]) -> None:
    """Raise `PluginError` if fitting on other data in between changes the output. The argument takes a seed."""
    first_output = fit_and_apply(0)
    fit_and_apply(1)
    if not np.array_equal(first_output, fit_and_apply(0)):
        raise PluginError("its output depends on what an earlier estimator was fitted on")


def fit_and_apply_learner(choice: Choice[Any], registry: Registry, seed: int) -> Array:
    """A transform's or a classifier's output for the test clips, after fitting it on three overlapping classes."""
    rng = np.random.default_rng(seed)
    takes_sequences = takes_sequences_or_sets(choice)
    class_means = np.tile(rng.random((3, 1, 16)), (24, 1, 1))
    windows = class_means + 2 * rng.random((len(CLIPS), 8 if takes_sequences else 1, 16))
    descriptor = shape_descriptor_using_classifier(choice, registry)
    if descriptor:
        clips = [crop(mannequin_masks(action, 31, height=64 + 16 * seed)) for action in ACTIONS]
        sequences = np.array([[descriptor(mask) for mask in masks] for masks in clips])
        windows = np.array([sequence[start : start + 8] for start in range(24) for sequence in sequences])
    recipe = FeatureRecipe(Choice(Descriptor.per_window("synthetic", np.ravel), {}), (), Choice(CLIP, {}), 0)
    with cache.scratch_folder() as folder:
        form: Form = "sequence" if takes_sequences else "vector"
        table = FeatureTable(write_rows(folder, windows), np.arange(len(CLIPS)), form)
        gallery, probes = table.select_clips(TRAINING_CLIPS), table.select_clips(TEST_CLIPS)
        if isinstance(choice.component, Transform):
            pipeline = Pipeline(recipe, (choice,), resolve_single_choice(Classifier, "nn", registry))
            fitted_transforms = fit_transforms(pipeline, gallery, TrainingTargets.from_clips(CLIPS), folder)
            return apply_transforms(fitted_transforms, probes, folder).rows.read_steps()
        if choice.component.descriptor_distance:
            return np.asarray(make_estimator(choice, 0).class_scores(rng.random((36, 36)), np.arange(36) % 3))
        features = PipelineFeatures(Pipeline(recipe, (), choice), gallery, probes)
        split = Split("check", (), TRAINING_CLIPS, TEST_CLIPS)
        [evaluation] = evaluate_method([features], CLIPS, [split], INLINE, task="action")
        return np.array([prediction.predicted for prediction in evaluation.predictions])


def shape_descriptor_using_classifier(choice: Choice[Any], registry: Registry) -> Choice[Descriptor] | None:
    """A descriptor whose default for shapes is this classifier of sequences, which may refuse any other features."""
    if not (isinstance(choice.component, Classifier) and choice.component.sequences):
        return None
    descriptors = [component for component in registry.sources if isinstance(component, Descriptor)]
    for descriptor in sorted(descriptors, key=lambda descriptor: descriptor.name):
        uses_it = isinstance(descriptor.shape, Defaults) and descriptor.shape.classifier == choice.component.name
        if uses_it and descriptor.scope == "frame":
            return resolve_single_choice(Descriptor, descriptor, registry)
    return None


def fit_and_apply_trained_descriptor(descriptor: Choice[Descriptor], registry: Registry, seed: int) -> Array:
    """A trained descriptor's features of three actions, after fitting it on twelve windows of each."""
    clips = [mannequin_masks(action, 20, height=64 + 16 * seed) for action in ACTIONS]
    windows = [run_length_encode(crop(masks[start : start + 8])) for start in range(12) for masks in clips]
    recipe = FeatureRecipe(descriptor, (), Choice(CLIP, {}), 0)
    pipeline = Pipeline(recipe, (), resolve_single_choice(Classifier, "nn", registry))
    with cache.scratch_folder() as folder:
        table = FeatureTable(write_rows(folder, windows), np.array(TRAINING_CLIPS), "set")
        fitted_transforms = fit_transforms(pipeline, table, TrainingTargets.from_clips(CLIPS), folder)
        return np.asarray(apply_transforms(fitted_transforms, table, folder).rows)
