"""From an experiment to its runs: methods, perturbations and splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from benchbox.core.components import Filter, Protocol, Reranker
from benchbox.core.errors import InputError, blame_plugin
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.datasets.loading import LoadedDataset
from benchbox.evaluation import splitting, tuning
from benchbox.evaluation.distances import is_distance_based
from benchbox.evaluation.methods import Method, Pipeline
from benchbox.experiments.experiment import NONE, Experiment, is_none
from benchbox.experiments.grids import Kind, allowed, alternatives, candidate_methods
from benchbox.experiments.tracks import OWN
from benchbox.extraction.clip_features import FeatureRecipe
from benchbox.registry.choosing import resolve_choices
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice, bounded_product


@dataclass(frozen=True, eq=False)
class Run:
    """What gives one result."""

    methods: tuple[Method, ...]
    """One, or the candidates to tune among."""
    perturb: Choice[Filter] | None
    protocol: Choice[Protocol]
    splits: list[Split]
    inner: list[tuple[Split, ...]]
    """When tuning, each split's inner splits."""
    notes: list[str]
    """What a reader must know of the splits."""
    track: str = OWN
    reranker: Choice[Reranker] | None = None

    @property
    def pipelines(self) -> list[Pipeline]:
        return list(dict.fromkeys(pipeline for method in self.methods for pipeline in method))

    def probe_recipe(self, pipeline: Pipeline) -> FeatureRecipe:
        if self.perturb is None:
            return pipeline.recipe
        return replace(pipeline.recipe, filters=(self.perturb, *pipeline.recipe.filters))

    def needs(self) -> Iterator[tuple[FeatureRecipe, set[int]]]:
        """The clips that each recipe must describe."""
        inner = [part for splits in self.inner for split in splits for part in (split.fit, split.gallery, split.probe)]
        for pipeline in self.pipelines:
            fits = [split.fit for split in self.splits] if pipeline.chain else []
            yield pipeline.recipe, set().union(*fits, *inner, *(split.gallery for split in self.splits))
            yield self.probe_recipe(pipeline), set().union(*(split.probe for split in self.splits))


def plan_runs(experiment: Experiment, data: LoadedDataset, registry: Registry) -> list[Run]:
    task = data.info.task
    blank = data.blank
    perturbs = optional(Filter, experiment.perturb, registry)
    allowed([perturb for perturb in perturbs if perturb], data)
    rerankers = optional(Reranker, experiment.rerank, registry)
    grids = candidate_methods(experiment, data, registry)
    runs = []
    for protocol in dict.fromkeys(
        alternatives(Protocol, experiment.protocol or [data.protocol or TASKS[task].protocol], registry)
    ):
        with blame_plugin(str(protocol)):
            splits = splitting.make_splits(protocol, data.clips, task)
            splitting.check_classes(splits, data.clips, blank)
            if any(pipeline.chain for grid in grids for method in grid for pipeline in method) and not all(
                split.fit for split in splits
            ):
                raise InputError(
                    "no person is left for the transforms to learn from; keep some, or use --transform none"
                )
            inner = [tuning.inner_splits(protocol.component, data.clips, s, task) for s in splits if experiment.tune]
            notes = list(splitting.class_notes(splits, data.clips, blank))
            if protocol.component.notes:
                notes += protocol.component.notes(data.clips, splits, task)
            check_retrieval(protocol.component, [method[0] for grid in grids for method in grid], rerankers, perturbs)
        for methods, perturb, reranker in bounded_product(grids, perturbs, rerankers):
            tuned = inner if len(methods) > 1 else []
            runs.append(Run(methods, perturb, protocol, splits, tuned, notes, experiment.track, reranker))
    return runs


def optional(kind: type[Kind], given: Sequence[Any], registry: Registry) -> list[Choice[Kind] | None]:
    """The alternatives of a flag that may be `none`, as it is by default."""
    grids = [[None] if is_none(item) else resolve_choices(kind, item, registry) for item in given or [NONE]]
    return list(dict.fromkeys(choice for grid in grids for choice in grid))


def check_retrieval(
    protocol: Protocol, pipelines: Sequence[Pipeline], rerankers: list[Any], perturbs: list[Any]
) -> None:
    if any(rerankers) and not protocol.retrieval:
        raise InputError("--rerank uses all the other queries, so it needs --protocol retrieval")
    if any(rerankers) and any(perturbs):
        raise InputError("--rerank makes the queries the gallery, so they cannot be perturbed")
    for pipeline in pipelines if protocol.retrieval else ():
        if not is_distance_based(pipeline):
            raise InputError(f"it ranks by distance, and {pipeline.classifier} gives none; use nn, or leave-clip-out")
