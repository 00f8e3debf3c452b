"""`benchbox.DescriptorTransformer`: a descriptor as a step of a scikit-learn pipeline."""

import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from benchbox.api.describe import (
    FILTER_SEED,
    default_task,
    is_clip,
    load_recipe,
    require_not_blank,
    silhouette_array,
    silhouette_to_masks,
)
from benchbox.core.arrays import Array
from benchbox.core.clips import Task
from benchbox.core.errors import InputError, PluginError, blame_worker_crash
from benchbox.core.tasks import TASKS
from benchbox.datasets.read_settings import Foreground
from benchbox.extraction.clip_features import ClipFeatures, FeatureRecipe, describe_prepared_clips, prepare_segments
from benchbox.extraction.extractor import group_to_fill_batches
from benchbox.extraction.feature_names import name_features
from benchbox.extraction.feature_table import RESAMPLED_SEQUENCE_LENGTH
from benchbox.extraction.rows import resample
from benchbox.runtime.parallel import INLINE, Workers


class DescriptorTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that turns masks, outlines or clips into a matrix of features.

    Each sample is described as by `describe`. If a descriptor gives a clip a sequence, the sequence is resampled to
    24 steps and joined into one row. Nothing is learnt from the data.

    Parameters
    ----------
    descriptor : str, callable or Descriptor, default "zernike"
        A SPEC such as ``"zernike:degree=8"``, a function, or a component.
    task : {"shape", "action", "gait"}, optional
        The task whose default parameters and filters are used. By default it is ``"action"`` if the first sample is
        a clip, and otherwise ``"shape"``.
    filter : str or list of str, optional
        SPECs of filters, in place of the descriptor's default filters. ``"none"`` applies no filter.
    foreground : {"auto", "light", "dark", "alpha"}, default "auto"
        Which pixels of an image are the shape.
    plugin : path or list of paths, optional
        Plugin files to load.
    n_jobs : int, optional
        The number of cores to use. None means 1, and -1 means all of them.
    **params
        The descriptor's own parameters. They override those in the SPEC, and ``set_params`` and ``GridSearchCV`` can
        set any of them.

    Attributes
    ----------
    task_ : str
        The task that is used.
    feature_names_out_ : ndarray of str
        The name of each column of the output.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.pipeline import Pipeline
    >>> from sklearn.svm import SVC
    >>> masks = [np.ones((size, 30), bool) for size in range(20, 30)]
    >>> masks += [np.tri(size, dtype=bool) for size in range(20, 30)]
    >>> labels = ["rectangle"] * 10 + ["triangle"] * 10
    >>> pipeline = Pipeline([("shape", benchbox.DescriptorTransformer("zernike")), ("svm", SVC())])
    >>> search = GridSearchCV(pipeline, {"shape__degree": [4, 8, 12]}).fit(masks, labels)
    """

    def __init__(
        self,
        descriptor: Any = "zernike",
        *,
        task: Task | None = None,
        filter: Any = None,
        foreground: Foreground = "auto",
        plugin: str | Path | Sequence[str | Path] | None = None,
        n_jobs: int | None = None,
        **params: Any,
    ) -> None:
        self.descriptor = descriptor
        self.task = task
        self.filter = filter
        self.foreground = foreground
        self.plugin = plugin
        self.n_jobs = n_jobs
        self._descriptor_params = params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the transformer's parameters, and those of the descriptor that have been set."""
        return {**super().get_params(deep), **self._descriptor_params}

    def set_params(self, **params: Any) -> Self:
        """Set parameters of the transformer or of the descriptor. The descriptor's are checked by `fit`."""
        transformer_names = super().get_params(deep=False).keys()
        descriptor_params = {name: value for name, value in params.items() if name not in transformer_names}
        self._descriptor_params = self._descriptor_params | descriptor_params
        super().set_params(**{name: value for name, value in params.items() if name in transformer_names})
        return self

    def fit(self, X: Iterable[ArrayLike], y: Any = None) -> Self:
        """Check the parameters, and describe the first sample to learn the number of features.

        Parameters
        ----------
        X : list of array_like
            Masks, outlines or clips. They may differ in size.
        y : None
            It is not used.

        Returns
        -------
        DescriptorTransformer
            This transformer.
        """
        name, array = named_samples(X)[0]
        task = self.task or default_task(array)
        recipe = load_recipe(self.descriptor, self._descriptor_params, task, self.filter, self.plugin)
        if recipe.descriptor.component.unordered:
            raise InputError(
                f"{recipe.descriptor} gives a set of local vectors, which is not a row of a matrix; "
                "get each set from benchbox.describe, or use benchbox.run with transform='codebook'"
            )
        [features] = describe_samples(recipe, task, self.foreground, [(name, array)])
        step_count = len(steps_of_row(features, task))
        self.task_ = task
        self.feature_names_out_ = np.array(
            name_features(recipe.descriptor, features.values.shape[1], step_count), object
        )
        return self

    def transform(self, X: Iterable[ArrayLike]) -> Array:
        """Compute the features.

        Parameters
        ----------
        X : list of array_like
            Masks, outlines or clips. They may differ in size.

        Returns
        -------
        ndarray of float32, of shape (n_samples, n_features)
        """
        check_is_fitted(self)
        recipe = load_recipe(self.descriptor, self._descriptor_params, self.task_, self.filter, self.plugin)
        samples = named_samples(X)
        if self.task is None:
            for name, array in samples:
                if default_task(array) != self.task_:
                    raise InputError(
                        f"{name} is not of the same kind as the first sample: masks and clips cannot be mixed"
                    )
        groups = group_to_fill_batches(recipe, samples, [len(array) if is_clip(array) else 1 for _, array in samples])
        job_count = joblib.effective_n_jobs(self.n_jobs)
        workers = Workers(job_count) if job_count > 1 else INLINE
        described_groups = workers.map(
            partial(describe_samples, recipe, self.task_, self.foreground), groups, nogil=recipe.nogil
        )
        matrix = np.empty((len(samples), len(self.feature_names_out_)), np.float32)
        with blame_worker_crash(str(recipe.descriptor)):
            for index, features in enumerate(features for group in described_groups for features in group):
                row = steps_of_row(features, self.task_).ravel()
                if len(row) != matrix.shape[1]:
                    raise PluginError(
                        f"{recipe.descriptor} gave X[{index}] {len(row)} features, and {matrix.shape[1]} in fit"
                    )
                matrix[index] = row
        return matrix

    def fit_transform(self, X: Iterable[ArrayLike], y: Any = None) -> Array:
        """Call `fit` and then `transform`. `X` may be a generator."""
        samples = X if hasattr(X, "__len__") else list(X)
        return self.fit(samples).transform(samples)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the name of each column of the output. `input_features` is not used."""
        check_is_fitted(self)
        return self.feature_names_out_.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def named_samples(samples: Any) -> list[tuple[str, Array]]:
    """Return each sample as an array, with its name for messages."""
    if hasattr(samples, "columns") and len(samples.columns) == 1:  # `ColumnTransformer` passes a DataFrame.
        samples = samples[samples.columns[0]]
    if not isinstance(samples, Iterable) or isinstance(samples, str) or getattr(samples, "ndim", None) in (0, 2):
        raise InputError("X must be a list of masks, outlines or clips; put a single one in a list")
    named = [(f"X[{index}]", silhouette_array(sample, f"X[{index}]")) for index, sample in enumerate(samples)]
    if not named:
        raise InputError("X has no samples")
    return named


def describe_samples(
    recipe: FeatureRecipe, task: Task, foreground: Foreground, samples: Sequence[tuple[str, Array]]
) -> list[ClipFeatures]:
    """Compute the features of named masks, outlines or clips, whose frames may share a batch."""
    start_time = time.perf_counter()
    masks_by_name = {name: silhouette_to_masks(array, task, foreground, name) for name, array in samples}
    clips = [prepare_segments(recipe, name, masks, FILTER_SEED) for name, masks in masks_by_name.items()]
    features_by_sample = describe_prepared_clips(recipe.descriptor, list(masks_by_name), clips, start_time)
    for features, (name, masks) in zip(features_by_sample, masks_by_name.items(), strict=True):
        require_not_blank(features, masks, name)
    return features_by_sample


def steps_of_row(features: ClipFeatures, task: Task) -> Array:
    """Return the `(T, D)` steps that are joined into a sample's row. Every clip's sequence gets the same length."""
    if features.form == "sequence" and not TASKS[task].still:
        return resample(features.values, RESAMPLED_SEQUENCE_LENGTH)
    return features.values
