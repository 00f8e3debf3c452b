"""The runs on one dataset: each set of features once, and one run's failure apart from the others."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import numpy as np

from benchbox.core.errors import InputError, PluginError, blame_worker_crash
from benchbox.core.grouping import group_by
from benchbox.core.splits import Split
from benchbox.datasets.loading import LoadedDataset
from benchbox.evaluation import tuning
from benchbox.evaluation.evaluator import evaluate
from benchbox.evaluation.methods import Pipeline, check_fit
from benchbox.evaluation.neighbours import PipelineFeatures
from benchbox.evaluation.retrieval import Retriever
from benchbox.evaluation.voting import WindowPredictions
from benchbox.experiments.outcome import Outcome, build_result
from benchbox.experiments.planning import Run
from benchbox.extraction.clip_features import FeatureRecipe
from benchbox.extraction.extractor import ExtractedFeatures, Extractor, require_disk_space
from benchbox.extraction.feature_table import common_sequence_length
from benchbox.results.schema import Result
from benchbox.runtime import cache
from benchbox.runtime.executor import Executor


class Batch:
    """The runs on one dataset, and the features that they share."""

    def __init__(self, data: LoadedDataset, runs: Sequence[Run], bench: Executor) -> None:
        self.data, self.runs, self.bench = data, runs, bench
        wanted: dict[FeatureRecipe, set[int]] = defaultdict(set)
        self.last_use: dict[FeatureRecipe, Run] = {}
        for run in runs:
            for recipe, clips in run.needs():
                wanted[recipe] |= clips
                self.last_use[recipe] = run
        self.extractors = {
            recipe: Extractor(recipe, data, clips, bench.workers, cached=bench.cached)
            for recipe, clips in wanted.items()
        }
        self.extracted: dict[FeatureRecipe, ExtractedFeatures] = {}
        self.faults: dict[FeatureRecipe, PluginError] = {}

    def check(self) -> None:
        """Refuse, from one clip's features, what could not run or could not fit the disk."""
        for run in self.runs:
            size = 0
            for recipe, pipelines in group_by(run.pipelines, lambda pipeline: pipeline.recipe).items():
                with suppress(PluginError), self.remembering_fault(recipe):
                    size += self.extractors[recipe].bytes_needed()
                    for pipeline in pipelines:
                        check_fit(pipeline, self.extractors[recipe].sample[1])
            size *= 2 if run.perturb else 1
            require_disk_space(self.bench.folder, size + (min(size, cache.limit()) if self.bench.cached else 0))

    @contextmanager
    def remembering_fault(self, recipe: FeatureRecipe) -> Iterator[None]:
        if recipe in self.faults:
            raise self.faults[recipe]
        try:
            yield
        except PluginError as error:
            self.faults[recipe] = error
            raise

    def extract(self, recipe: FeatureRecipe) -> ExtractedFeatures:
        if recipe not in self.extracted:
            with self.remembering_fault(recipe):
                self.extracted[recipe] = self.extractors[recipe].extract(self.bench.folder)
        return self.extracted[recipe]

    def features(self, pipeline: Pipeline, probe_recipe: FeatureRecipe) -> PipelineFeatures:
        gallery, probes = self.extract(pipeline.recipe).table, self.extract(probe_recipe).table
        if gallery.rows.width != probes.rows.width:
            raise PluginError(f"{pipeline.recipe.descriptor}: the features' length changed under the perturbation")
        steps = common_sequence_length([gallery, probes])
        return PipelineFeatures(pipeline, gallery.joined(steps), probes.joined(steps))

    def winners(self, run: Run) -> list[int]:
        """The method for each split, chosen on clean features."""
        if not run.inner:
            return [0] * len(run.splits)
        candidates = [[self.features(pipeline, pipeline.recipe) for pipeline in method] for method in run.methods]
        return tuning.winners(self.data.clips, run.inner, [partial(self.evaluate, run, parts) for parts in candidates])

    def evaluate(self, run: Run, parts: Sequence[PipelineFeatures], splits: Sequence[Split]) -> list[WindowPredictions]:
        clips = self.data.clips
        retriever = Retriever(np.array([clip.recording for clip in clips]), run.reranker)
        return evaluate(
            parts, clips, splits, self.bench.workers, retriever if run.protocol.component.retrieval else None
        )

    def perform(self, run: Run) -> Outcome:
        features = {pipeline: self.features(pipeline, run.probe_recipe(pipeline)) for pipeline in run.pipelines}
        start, workers = time.perf_counter(), self.bench.workers
        chosen = self.winners(run)
        verdicts: dict[int, WindowPredictions] = {}
        for winner, numbers in sorted(group_by(range(len(chosen)), chosen.__getitem__).items()):
            parts = [features[pipeline] for pipeline in run.methods[winner]]
            found = self.evaluate(run, parts, [run.splits[number] for number in numbers])
            verdicts.update(zip(numbers, found, strict=True))
        return Outcome(
            verdicts=[verdicts[number] for number in range(len(chosen))],
            chosen=chosen,
            extracted={recipe: self.extract(recipe) for recipe, _ in run.needs()},
            usual=[features[pipeline] for pipeline in run.methods[max(chosen, key=chosen.count)]],
            seconds=time.perf_counter() - start,
            jobs=workers.count,
        )

    def __iter__(self) -> Iterator[Result | PluginError | InputError]:
        for run in self.runs:
            try:
                with blame_worker_crash(
                    " or ".join(str(one) for p in run.methods[0] for one in (*p.chain, p.measurer))
                ):
                    result = build_result(self.data, run, self.perform(run))
                yield result
            except (PluginError, InputError) as error:
                yield error
            for recipe in [recipe for recipe in self.extracted if self.last_use[recipe] is run]:
                self.extracted.pop(recipe).table.rows.path.unlink()
                del self.extractors[recipe]
