"""Running experiments. `run_experiments` is the whole run, and the functions below it are its steps, in order."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from benchbox.core import files, terminal
from benchbox.core.components import Descriptor, Loader, Protocol
from benchbox.core.errors import InputError, PluginError, blame_worker_crash
from benchbox.core.grouping import group_by
from benchbox.core.splits import Split
from benchbox.core.tasks import TASKS
from benchbox.datasets.loading import LoadedDataset, load_dataset
from benchbox.evaluation import tuning
from benchbox.evaluation.distances import PipelineFeatures
from benchbox.evaluation.evaluator import evaluate_method
from benchbox.evaluation.pipelines import Method, Pipeline, check_pipeline_accepts_features
from benchbox.evaluation.scoring import score_evaluations
from benchbox.evaluation.voting import SplitEvaluation
from benchbox.experiments.experiment import Experiment, is_all
from benchbox.experiments.planning import declared_windows, descriptor_components, plan_methods, plan_runs
from benchbox.experiments.records import build_result
from benchbox.experiments.run import Evaluation, Run, RunFeatures
from benchbox.experiments.tracks import OWN
from benchbox.extraction.clip_features import FeatureRecipe, describe_clip
from benchbox.extraction.extractor import ExtractedFeatures, Extractor, require_disk_space
from benchbox.extraction.feature_table import common_sequence_length
from benchbox.registry.choosing import resolve_choices
from benchbox.registry.discovery import Registry, load_registry
from benchbox.registry.spec import Choice
from benchbox.results import result_file
from benchbox.results.collection import Results
from benchbox.runtime import cache
from benchbox.runtime.executor import Executor, open_executor
from benchbox.runtime.parallel import Workers


class RunsFailedError(PluginError):
    """Some runs failed. The other runs were finished and saved.

    Attributes
    ----------
    failures : sequence of Exception
        The error of each run that failed.
    results : Results
        The results of the runs that succeeded.

    Examples
    --------
    >>> try:
    ...     results = benchbox.run(["hu", lambda mask: 1 / 0])
    ... except benchbox.RunsFailedError as error:
    ...     results = error.results
    """

    def __init__(self, failures: Sequence[Exception], results: Results) -> None:
        super().__init__("\n\n".join(dict.fromkeys(map(str, failures))))
        self.failures = failures
        self.results = results
        self.masks = getattr(failures[0], "masks", None)


def run_experiments(
    experiments: Sequence[Experiment],
    *,
    plugin: Iterable[str | Path] = (),
    jobs: int | None = None,
    scheduler: Any = None,
    cache: bool = True,
    out: str | Path | None = None,
    pack: bool = False,
) -> Results:
    """Load, plan and check all the experiments. Then describe, evaluate, score and save each of their runs.

    A run that fails does not stop the others. `RunsFailedError` reports it at the end.
    """
    if out is not None:
        files.check_writable(Path(out))
    registry = load_registry(list(plugin))
    results = Results()
    failures: list[Exception] = []
    with open_executor(jobs, scheduler, cached=cache) as executor:
        runs: list[Run] = []
        for data, experiment in load_datasets(experiments, registry):
            experiment, added_descriptors = expand_all_descriptors(experiment, data, registry)
            sequence_descriptors = find_sequence_descriptors_by_trial(experiment, data, registry)
            runs += mark_optional(plan_runs(experiment, data, registry, sequence_descriptors), added_descriptors)
        shared_features = SharedFeatures(runs, executor)
        for run in check_runs(runs, shared_features):
            try:
                features = describe_clips(run, shared_features)
                evaluation = evaluate_run(run, features, executor.workers)
                run_scores = score_evaluations(run.data.clips, run.splits, evaluation.by_split, run.protocol)
                result = build_result(run, features, evaluation, run_scores)
            except (PluginError, InputError) as error:
                failures.append(error)
            else:
                results.append(result)
                if out is not None:
                    result_file.save(result, Path(out), pack=pack)
            shared_features.release_after(run)
    if failures and not results and all(isinstance(failure, InputError) for failure in failures):
        raise failures[0]
    if failures:
        raise RunsFailedError(failures, results)
    return results


# Load


def load_datasets(experiments: Sequence[Experiment], registry: Registry) -> list[tuple[LoadedDataset, Experiment]]:
    """Each dataset, loaded once, with each experiment on it. The experiments on one dataset come together."""
    experiments_by_source = defaultdict(list)
    for experiment in experiments:
        for loader in resolve_choices(Loader, experiment.dataset, registry):
            experiments_by_source[loader, experiment.data, tuple(experiment.where)].append(experiment)
    pairs = []
    for source, experiments_on_source in experiments_by_source.items():
        data = load_dataset(*source, registry)
        pairs += [(data, experiment) for experiment in experiments_on_source]
    return pairs


# Plan


def expand_all_descriptors(
    experiment: Experiment, data: LoadedDataset, registry: Registry
) -> tuple[Experiment, list[str]]:
    """The experiment with `--descriptor all` replaced by those that can run in it, and the names that this added."""
    named_specs = [spec for spec in experiment.descriptor if not is_all(spec)]
    if len(named_specs) == len(experiment.descriptor):
        return experiment, []
    already_named = [spec for spec in named_specs if isinstance(spec, str)]
    other_names = [name for name in registry.components_by_name(Descriptor) if name not in already_named]
    refusals = {name: reason_to_leave_out(name, experiment, data, registry) for name in other_names}
    for source, error in registry.broken.items():
        terminal.print_note(f"Left out the plugin {source}, which is broken: {error}")
    added_names = [name for name, refusal in refusals.items() if refusal is None]
    if not added_names and not named_specs:  # The fault is in another flag, then.
        reasons = list(refusals.values())
        raise InputError(max(reasons, key=reasons.count))
    for name, refusal in refusals.items():
        if refusal is not None:
            print_left_out_note(name, refusal)
    return replace(experiment, descriptor=[*named_specs, *added_names]), added_names


def reason_to_leave_out(name: str, experiment: Experiment, data: LoadedDataset, registry: Registry) -> str | None:
    """Why an installed descriptor cannot run with its defaults in an experiment, or None if it can."""
    try:
        descriptor = registry.find(Descriptor, name).for_task(data.info.task)
        if descriptor.scope == "dataset":
            return "it reads features that were computed elsewhere"
        for library in descriptor.libraries:
            if not any(metadata.distributions(name=library)):
                return f"it needs the library {library}, which is not installed"
        plan_runs(replace(experiment, descriptor=[name], tune=False), data, registry)
    except InputError as error:
        return str(error)
    return None


def print_left_out_note(descriptor_name: str, reason: str) -> None:
    """Tell the user why `--descriptor all` does not run a descriptor, without naming it twice."""
    reason = reason.removeprefix(f"descriptor {descriptor_name!r}: ").replace(f"descriptor {descriptor_name!r}", "it")
    terminal.print_note(f"Left out {descriptor_name}: {reason}.")


def mark_optional(runs: Sequence[Run], descriptor_names: Sequence[str]) -> list[Run]:
    """The runs, with those of the named descriptors marked as optional."""
    return [
        replace(run, optional=all(item.recipe.descriptor.component.name in descriptor_names for item in run.pipelines))
        for run in runs
    ]


def find_sequence_descriptors_by_trial(experiment: Experiment, data: LoadedDataset, registry: Registry) -> set[int]:
    """The positions in `experiment.descriptor` of those that give sequences without declaring it.

    In gait the default windows depend on this. A descriptor is tried on a real clip only where that is the case.
    """
    task = data.info.task
    if experiment.windows or experiment.track != OWN:
        return set()
    positions = set()
    for position, spec in enumerate(experiment.descriptor):
        if declared_windows(descriptor_components(spec, registry, task), task) is not None:
            continue
        # A descriptor of sequences may need short windows. If both fail, the run itself reports the error.
        for windows_spec in (TASKS[task].windows, TASKS[task].sequence_windows):
            trial = replace(experiment, descriptor=[spec], windows=[windows_spec], tune=False)
            method = plan_methods(trial, data, registry)[0][0]
            with suppress(PluginError, InputError):
                if any(gives_sequence_on_real_clip(pipeline.recipe, data) for pipeline in method):
                    positions.add(position)
                break
    return positions


def gives_sequence_on_real_clip(recipe: FeatureRecipe, data: LoadedDataset) -> bool:
    """Whether a recipe's features are sequences, on a usable clip of median length."""
    if recipe.descriptor.component.sequence is not None:
        return recipe.descriptor.component.sequence
    by_length = sorted(range(len(data.clips)), key=lambda position: data.masks[position].usable)
    middle = len(by_length) // 2
    for position in by_length[middle:] + by_length[:middle]:
        clip_features = describe_clip(recipe, (data.clips[position].name, data.masks[position]))
        if clip_features.steps:
            return clip_features.form == "sequence"
    return False


# Check and describe


class SharedFeatures:
    """The features of several runs. Each recipe's are extracted once, and deleted after their last run."""

    def __init__(self, runs: Sequence[Run], executor: Executor) -> None:
        self.executor = executor
        self.last_runs: dict[tuple[LoadedDataset, FeatureRecipe], Run] = {}
        clip_positions: dict[tuple[LoadedDataset, FeatureRecipe], set[int]] = defaultdict(set)
        for run in runs:
            for recipe, positions in run.clips_to_describe():
                clip_positions[run.data, recipe] |= positions
                self.last_runs[run.data, recipe] = run
        self.extractors = {
            (data, recipe): Extractor(recipe, data, positions, executor.workers, cached=executor.cached)
            for (data, recipe), positions in clip_positions.items()
        }
        self.extracted: dict[tuple[LoadedDataset, FeatureRecipe], ExtractedFeatures] = {}
        self.errors: dict[tuple[LoadedDataset, FeatureRecipe], PluginError] = {}

    @contextmanager
    def use_extractor(self, data: LoadedDataset, recipe: FeatureRecipe) -> Iterator[Extractor]:
        """A recipe's extractor. If its plugin has failed before, the error is raised again without another call."""
        if (data, recipe) in self.errors:
            raise self.errors[data, recipe]
        try:
            yield self.extractors[data, recipe]
        except PluginError as error:
            self.errors[data, recipe] = error
            raise

    def extract(self, data: LoadedDataset, recipe: FeatureRecipe) -> ExtractedFeatures:
        """A recipe's features, which are extracted on the first call."""
        if (data, recipe) not in self.extracted:
            with self.use_extractor(data, recipe) as extractor:
                self.extracted[data, recipe] = extractor.extract(self.executor.folder)
        return self.extracted[data, recipe]

    def release_after(self, finished_run: Run) -> None:
        """Delete the features that no later run needs."""
        for key in [key for key in self.extracted if self.last_runs[key] is finished_run]:
            self.extracted.pop(key).table.rows.path.unlink()
            del self.extractors[key]


def check_runs(runs: Sequence[Run], shared_features: SharedFeatures) -> list[Run]:
    """The runs that can work. One that cannot is an error, unless it is optional."""
    workable_runs, refusals = [], []
    for run in runs:
        try:
            check_run_on_sample(run, shared_features)
        except InputError as error:
            if not run.optional:
                raise
            refusals.append(error)
            print_left_out_note(run.pipelines[0].recipe.descriptor.component.name, str(error))
        else:
            workable_runs.append(run)
    if refusals and not workable_runs:
        raise refusals[0]
    return workable_runs


def check_run_on_sample(run: Run, shared_features: SharedFeatures) -> None:
    """Describe one sample clip, and refuse the run if its learners or the disk cannot take such features."""
    executor = shared_features.executor
    feature_bytes = 0
    for recipe, pipelines in group_by(run.pipelines, lambda pipeline: pipeline.recipe).items():
        # A plugin's error is remembered, and fails only this run when its turn comes.
        with suppress(PluginError), shared_features.use_extractor(run.data, recipe) as extractor:
            sample = extractor.describe_sample()
            feature_bytes += extractor.estimated_bytes(sample)
            for pipeline in pipelines:
                check_pipeline_accepts_features(pipeline, sample)
    if run.perturbation:
        feature_bytes *= 2
    cache_bytes = min(feature_bytes, cache.size_limit_bytes()) if executor.cached else 0
    require_disk_space(executor.folder, feature_bytes + cache_bytes)


def describe_clips(run: Run, shared_features: SharedFeatures) -> RunFeatures:
    """The features of all the clips that a run needs."""
    by_recipe = {recipe: shared_features.extract(run.data, recipe) for recipe, _ in run.clips_to_describe()}
    by_pipeline = {
        pipeline: pair_gallery_with_probes(pipeline, by_recipe[pipeline.recipe], by_recipe[run.probe_recipe(pipeline)])
        for pipeline in run.pipelines
    }
    return RunFeatures(by_recipe, by_pipeline)


def pair_gallery_with_probes(
    pipeline: Pipeline, gallery: ExtractedFeatures, probes: ExtractedFeatures
) -> PipelineFeatures:
    """A pipeline's gallery and probe features, with their sequences joined at one length."""
    if gallery.table.rows.width != probes.table.rows.width:
        raise PluginError(f"{pipeline.recipe.descriptor}: the features' length changed under the perturbation")
    n_steps = common_sequence_length([gallery.table, probes.table])
    return PipelineFeatures(
        pipeline, gallery.table.with_sequence_length(n_steps), probes.table.with_sequence_length(n_steps)
    )


# Evaluate


def evaluate_run(run: Run, features: RunFeatures, workers: Workers, *, keep_distances: bool = False) -> Evaluation:
    """In each split, choose a method if the run is tuned, fit it, and predict the label of each probe."""
    start = time.perf_counter()
    learners = [
        learner for pipeline in run.methods[0] for learner in (*pipeline.fitted_steps, pipeline.distance_component)
    ]
    by_split_number: dict[int, SplitEvaluation] = {}
    with blame_worker_crash(" or ".join(map(str, learners))):
        chosen_methods = choose_method_for_each_split(run, features, workers)
        splits_by_method = group_by(range(len(run.splits)), lambda split_number: chosen_methods[split_number])
        for method_number, split_numbers in sorted(splits_by_method.items()):
            method_features = [features.by_pipeline[pipeline] for pipeline in run.methods[method_number]]
            splits = [run.splits[number] for number in split_numbers]
            evaluations = evaluate_splits(run, method_features, workers, splits, keep_distances=keep_distances)
            by_split_number.update(zip(split_numbers, evaluations, strict=True))
    return Evaluation(
        by_split=[by_split_number[number] for number in range(len(run.splits))],
        chosen_methods=chosen_methods,
        seconds=time.perf_counter() - start,
        n_jobs=workers.count,
    )


def choose_method_for_each_split(run: Run, features: RunFeatures, workers: Workers) -> list[int]:
    """For each split, the position of the method that does best on its inner splits, without the perturbation."""
    if not run.inner_splits:
        return [0] * len(run.splits)
    candidates = []
    for method in run.methods:
        clean_features = [
            pair_gallery_with_probes(pipeline, features.by_recipe[pipeline.recipe], features.by_recipe[pipeline.recipe])
            for pipeline in method
        ]
        candidates.append(partial(evaluate_splits, run, clean_features, workers))
    return tuning.choose_best_candidates(run.data.clips, run.inner_splits, candidates)


def evaluate_splits(
    run: Run,
    method_features: Sequence[PipelineFeatures],
    workers: Workers,
    splits: Sequence[Split],
    *,
    keep_distances: bool = False,
) -> list[SplitEvaluation]:
    """Evaluate one of a run's methods on some outer or inner splits."""
    return evaluate_method(
        method_features,
        run.data.clips,
        splits,
        workers,
        task=run.data.info.task,
        retrieval=run.protocol.component.retrieval,
        reranker=run.reranker,
        keep_distances=keep_distances,
    )


# The first steps alone, for the commands that save no result


def choose_candidate_methods(
    experiment: Experiment, data: LoadedDataset, registry: Registry
) -> list[tuple[Method, ...]]:
    """The methods of each of an experiment's runs, with the same defaults as `run_experiments` gives them."""
    if any(map(is_all, experiment.descriptor)):
        raise InputError("only `benchbox run` takes --descriptor all; name one descriptor here")
    return plan_methods(experiment, data, registry, find_sequence_descriptors_by_trial(experiment, data, registry))


def choose_single_recipe(experiment: Experiment, data: LoadedDataset, registry: Registry) -> FeatureRecipe:
    """The feature recipe of an experiment that must have exactly one, and no trained descriptor."""
    methods = [method for methods in choose_candidate_methods(experiment, data, registry) for method in methods]
    if len(methods) > 1 or len(methods[0]) > 1:
        raise InputError("this takes one descriptor, with one value for each parameter, and not a grid or a fusion")
    recipe = methods[0][0].recipe
    if recipe.descriptor.component.learns:
        raise InputError(f"{recipe.descriptor} is trained inside each split, and has no features outside one")
    return recipe


def check_and_describe(run: Run, executor: Executor) -> RunFeatures:
    """The features of a run that shares them with no other."""
    shared_features = SharedFeatures([run], executor)
    check_run_on_sample(run, shared_features)
    return describe_clips(run, shared_features)


def describe_single_run(
    experiment: Experiment, data: LoadedDataset, registry: Registry, executor: Executor
) -> tuple[Run, RunFeatures]:
    """Plan, check and describe an experiment that must have exactly one run."""
    runs = plan_runs(experiment, data, registry, find_sequence_descriptors_by_trial(experiment, data, registry))
    if len(runs) > 1:
        raise InputError("this takes one run, with one value for each parameter, and not a grid")
    return runs[0], check_and_describe(runs[0], executor)


def describe_best_method(
    methods: tuple[Method, ...], folds: Sequence[Split], data: LoadedDataset, executor: Executor
) -> list[PipelineFeatures]:
    """The features of all the clips by the method that does best on the folds. A single method needs no folds."""
    all_clips = tuple(range(len(data.clips)))
    run = Run(
        data=data,
        methods=methods,
        protocol=Choice(Protocol("folds", lambda clips, task: list(folds)), {}),
        splits=[Split("all", all_clips, all_clips, ())],
        inner_splits=[tuple(folds)] if len(methods) > 1 else (),
    )
    features = check_and_describe(run, executor)
    [best_method] = choose_method_for_each_split(run, features, executor.workers)
    return [features.by_pipeline[pipeline] for pipeline in methods[best_method]]
