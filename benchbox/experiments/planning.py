"""From an experiment to its runs: methods, perturbations and splits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchbox.core.components import Filter, Protocol
from benchbox.core.errors import InputError, blame
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.datasets.loading import Data
from benchbox.evaluation import splitting, tuning
from benchbox.evaluation.methods import Method, Pipeline
from benchbox.experiments.experiment import NONE, Experiment, is_none
from benchbox.experiments.grids import allowed, alternatives, candidates
from benchbox.extraction.describing import Recipe
from benchbox.registry.choosing import choose
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice, product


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

    @property
    def pipelines(self) -> list[Pipeline]:
        return list(dict.fromkeys(pipeline for method in self.methods for pipeline in method))

    def probe_recipe(self, pipeline: Pipeline) -> Recipe:
        if self.perturb is None:
            return pipeline.recipe
        return replace(pipeline.recipe, filters=(self.perturb, *pipeline.recipe.filters))

    def needs(self) -> Iterator[tuple[Recipe, set[int]]]:
        """The clips that each recipe must describe."""
        inner = [part for splits in self.inner for split in splits for part in (split.fit, split.gallery, split.probe)]
        for pipeline in self.pipelines:
            fits = [split.fit for split in self.splits] if pipeline.chain else []
            yield pipeline.recipe, set().union(*fits, *inner, *(split.gallery for split in self.splits))
            yield self.probe_recipe(pipeline), set().union(*(split.probe for split in self.splits))


def plan(experiment: Experiment, data: Data, registry: Registry) -> list[Run]:
    task = data.info.task
    blank = data.blank
    perturbs = [
        perturb
        for given in experiment.perturb or [NONE]
        for perturb in ([None] if is_none(given) else allowed(choose(Filter, given, registry), data))
    ]
    grids = candidates(experiment, data, registry)
    runs = []
    for protocol in dict.fromkeys(
        alternatives(Protocol, experiment.protocol or [data.protocol or TASKS[task].protocol], registry)
    ):
        with blame(str(protocol)):
            splits = splitting.splits_by(protocol, data.clips, task)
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
        for methods, perturb in product(grids, list(dict.fromkeys(perturbs))):
            runs.append(Run(methods, perturb, protocol, splits, inner if len(methods) > 1 else [], notes))
    return runs
