"""A run, and what the steps of `running.py` make of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from benchbox.core.components import Filter, Protocol, Reranker
from benchbox.core.splits import Split, positions_in_any
from benchbox.datasets.loading import LoadedDataset
from benchbox.evaluation.distances import PipelineFeatures
from benchbox.evaluation.pipelines import Method, Pipeline
from benchbox.evaluation.voting import SplitEvaluation
from benchbox.experiments.tracks import OWN
from benchbox.extraction.clip_features import FeatureRecipe
from benchbox.extraction.extractor import ExtractedFeatures
from benchbox.registry.spec import Choice


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    """One method on one dataset under one protocol, with every parameter resolved. A run gives one result."""

    data: LoadedDataset
    methods: tuple[Method, ...]
    """The run's method or, with `--tune`, the candidates among which each split chooses."""
    protocol: Choice[Protocol]
    splits: Sequence[Split]
    inner_splits: Sequence[tuple[Split, ...]] = ()
    """With `--tune`, the splits of each split's training clips."""
    split_notes: Sequence[str] = ()
    """What a reader of the scores must know about the splits."""
    perturbation: Choice[Filter] | None = None
    reranker: Choice[Reranker] | None = None
    track: str = OWN
    optional: bool = False
    """Whether `--descriptor all` added it, so that it is left out, and not an error, if it cannot work."""

    @property
    def pipelines(self) -> list[Pipeline]:
        """The distinct pipelines of all its methods."""
        return list(dict.fromkeys(pipeline for method in self.methods for pipeline in method))

    @property
    def method_choices(self) -> list[Choice[Any]]:
        """The components of all its methods, and its reranker."""
        choices: list[Choice[Any]] = [self.reranker] if self.reranker else []
        for pipeline in self.pipelines:
            recipe = pipeline.recipe
            choices += [*recipe.filters, recipe.windows, recipe.descriptor, *pipeline.transforms, pipeline.classifier]
        return choices

    def probe_recipe(self, pipeline: Pipeline) -> FeatureRecipe:
        """The recipe for the probes' features, which starts with the perturbation if there is one."""
        if self.perturbation is None:
            return pipeline.recipe
        return replace(pipeline.recipe, filters=(self.perturbation, *pipeline.recipe.filters))

    def clips_to_describe(self) -> Iterator[tuple[FeatureRecipe, set[int]]]:
        """Each recipe with the positions of the clips that it must describe. A recipe may come more than once."""
        tuning_clips = [
            clips
            for inner_splits in self.inner_splits
            for split in inner_splits
            for clips in (split.fit, split.gallery, split.probe)
        ]
        galleries = [split.gallery for split in self.splits]
        probes = [split.probe for split in self.splits]
        for pipeline in self.pipelines:
            fitting_clips = [split.fit for split in self.splits] if pipeline.fitted_steps else []
            yield pipeline.recipe, positions_in_any([*fitting_clips, *tuning_clips, *galleries])
            yield self.probe_recipe(pipeline), positions_in_any(probes)


@dataclass(frozen=True)
class RunFeatures:
    """All the features that a run needs."""

    by_recipe: dict[FeatureRecipe, ExtractedFeatures]
    by_pipeline: dict[Pipeline, PipelineFeatures]
    """The same features, as each pipeline's gallery and probes."""


@dataclass(frozen=True)
class Evaluation:
    """What a run predicted for the probes of each split."""

    by_split: list[SplitEvaluation]
    chosen_methods: list[int]
    """For each split, the position in `Run.methods` of the method that it used."""
    seconds: float
    n_jobs: int

    @property
    def most_chosen_method(self) -> int:
        """The position of the method that most splits used."""
        return max(self.chosen_methods, key=self.chosen_methods.count)
