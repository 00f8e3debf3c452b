"""Planning: from an experiment's SPECs to its runs, with every default resolved. No descriptor is called here."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from benchbox.core.arrays import crop
from benchbox.core.clips import Task
from benchbox.core.components import Classifier, Component, Descriptor, Filter, Protocol, Reranker, Transform, Windows
from benchbox.core.errors import InputError, blame_plugin
from benchbox.core.tasks import TASKS
from benchbox.datasets.loading import LoadedDataset
from benchbox.evaluation import splitting, tuning
from benchbox.evaluation.distances import is_distance_based
from benchbox.evaluation.pipelines import Method, Pipeline
from benchbox.evaluation.retrieval import check_reranker_limit
from benchbox.experiments.experiment import NONE, Experiment, chain_alternatives, is_none
from benchbox.experiments.run import Run
from benchbox.experiments.tracks import OWN, apply_track, track_transforms_for_sets
from benchbox.extraction import precomputed
from benchbox.extraction.clip_features import FeatureRecipe
from benchbox.extraction.windows import CLIP
from benchbox.registry import fusion
from benchbox.registry.choosing import resolve_choices, resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import Choice, bounded_product

Kind = TypeVar("Kind", bound=Component)
MAX_SEED = 2**32 - 1


def plan_runs(
    experiment: Experiment, data: LoadedDataset, registry: Registry, sequence_descriptors: Collection[int] = ()
) -> list[Run]:
    """One run for each combination of the experiment's protocols, methods, perturbations and rerankers.

    `sequence_descriptors` is as in `plan_methods`.
    """
    task = data.info.task
    perturbations = resolve_optional_choices(Filter, experiment.perturb, registry)
    refuse_mirroring_if_directional([choice for choice in perturbations if choice], data)
    rerankers = resolve_optional_choices(Reranker, experiment.rerank, registry)
    for reranker in rerankers:
        if reranker is not None:
            check_reranker_limit(reranker, len(data.clips))
    methods_by_run = plan_methods(experiment, data, registry, sequence_descriptors)
    all_methods = [method for methods in methods_by_run for method in methods]
    fits_transforms = any(pipeline.fitted_steps for method in all_methods for pipeline in method)
    protocol_specs = experiment.protocol or [data.protocol or TASKS[task].protocol]
    protocols = [choice for spec in protocol_specs for choice in resolve_choices(Protocol, spec, registry)]
    runs = []
    for protocol in dict.fromkeys(protocols):
        with blame_plugin(str(protocol)):
            splits = splitting.make_splits(protocol, data.clips, task)
            splitting.check_splits(protocol.component, splits, data.clips, data.blank)
            if fits_transforms and not all(split.fit for split in splits):
                raise InputError(
                    "no person is left for the transforms to learn from; keep some, or use --transform none"
                )
            inner_splits = []
            if experiment.tune:
                inner_splits = [tuning.inner_splits(protocol.component, data.clips, split, task) for split in splits]
            split_notes = list(splitting.split_notes(protocol.component, splits, data.clips, data.blank, task))
            check_retrieval_options(
                protocol.component, all_methods, reranks=any(rerankers), perturbs=any(perturbations)
            )
        for methods, perturbation, reranker in bounded_product(methods_by_run, perturbations, rerankers):
            run = Run(
                data=data,
                methods=methods,
                protocol=protocol,
                splits=splits,
                inner_splits=inner_splits if len(methods) > 1 else (),
                split_notes=split_notes,
                perturbation=perturbation,
                reranker=reranker,
                track=experiment.track,
            )
            runs.append(run)
    return runs


def check_retrieval_options(protocol: Protocol, methods: Sequence[Method], *, reranks: bool, perturbs: bool) -> None:
    """Refuse reranking outside retrieval, and retrieval with a classifier that gives no distances."""
    if reranks and not protocol.retrieval:
        raise InputError("--rerank uses all the other queries, so it needs --protocol retrieval")
    if reranks and perturbs:
        raise InputError("--rerank makes the queries the gallery, so they cannot be perturbed")
    for first_pipeline, *_ in methods:
        if protocol.retrieval and not is_distance_based(first_pipeline):
            raise InputError(
                f"it ranks by distance, and {first_pipeline.classifier} gives none; "
                "use a classifier with a distance, such as nn, or --protocol k-fold"
            )


def plan_methods(
    experiment: Experiment, data: LoadedDataset, registry: Registry, sequence_descriptors: Collection[int] = ()
) -> list[tuple[Method, ...]]:
    """For each run, its one method or the candidates that it tunes among.

    `sequence_descriptors` are the positions in `experiment.descriptor` of those that gave a sequence on a trial clip.
    They get the same default windows as descriptors that declare `sequence=True`.
    """
    experiment = apply_track(experiment, data.info.task)
    if not experiment.descriptor:
        raise InputError("give a --descriptor; `benchbox list` shows them")
    if not (isinstance(experiment.seed, Integral) and 0 <= experiment.seed <= MAX_SEED):
        raise InputError(f"the seed must be from 0 to {MAX_SEED}, not {experiment.seed}")
    grids: list[tuple[Method, ...]] = []
    chains = bounded_product(chain_alternatives(experiment.filter), chain_alternatives(experiment.transform))
    for filters, transforms in chains:
        variant = replace(experiment, filter=filters, transform=transforms)
        for position, spec in enumerate(experiment.descriptor):
            grids += plan_method_grids(spec, variant, data, registry, gives_sequences=position in sequence_descriptors)
    if not experiment.tune:
        return list(dict.fromkeys((method,) for grid in grids for method in grid))
    if all(len(grid) == 1 for grid in grids):
        raise InputError("--tune chooses among a grid's values, and there is no grid; give one, as in nn:k=1,3,5")
    return list(dict.fromkeys(grids))


def plan_method_grids(
    descriptor_spec: Any, experiment: Experiment, data: LoadedDataset, registry: Registry, *, gives_sequences: bool
) -> Iterator[tuple[Method, ...]]:
    """For one descriptor or fusion, a grid of methods for each pair of `--windows` and `--classifier`."""
    task = data.info.task
    parts = [
        (resolve_descriptor_grid(part, registry, task), weights)
        for part, weights in fusion.fusion_parts(descriptor_spec, registry)
    ]
    if not any(any(weights) for _, weights in parts):
        raise InputError("every weight of the fusion is 0; give one of its descriptors a weight above 0")
    components = [descriptors[0].component for descriptors, _ in parts]
    windows_specs = experiment.windows or [default_windows(components, task, gives_sequences=gives_sequences)]
    for windows_spec, classifier_spec in bounded_product(windows_specs, experiment.classifier or [None]):
        windows_grid = resolve_choices(Windows, windows_spec, registry)
        completed_windows = list(map(complete_window_parameters, windows_grid))
        # A tuned grid is recorded as lists of values, which could not say that the overlap follows the length.
        if not (experiment.tune and len(windows_grid) > 1):
            windows_grid = completed_windows
        pipeline_grids = [
            plan_pipelines(experiment, descriptors, weights, windows_grid, classifier_spec, data, registry)
            for descriptors, weights in parts
        ]
        if len(pipeline_grids) == 1:
            yield tuple((pipeline,) for pipeline in pipeline_grids[0])
        else:
            yield tuple(fuse_pipelines(pipeline_grids, experiment, task, registry))


def plan_pipelines(
    experiment: Experiment,
    descriptors: Sequence[Choice[Descriptor]],
    weights: Sequence[float],
    windows_grid: Sequence[Choice[Windows]],
    classifier_spec: Any,
    data: LoadedDataset,
    registry: Registry,
) -> list[Pipeline]:
    """The grid of pipelines for one descriptor. Its own defaults apply wherever the experiment sets nothing."""
    component = descriptors[0].component
    defaults = component.defaults(data.info.task)
    filter_chains = resolve_chains(Filter, experiment.filter or defaults.filters, registry)
    if experiment.filter and experiment.track == OWN:
        refuse_mirroring_if_directional([choice for chain in filter_chains for choice in chain], data)
    else:
        filter_chains = drop_mirroring_if_directional(filter_chains, data)
    changes_masks = any(filter_chains) or not all(map(is_none, experiment.perturb))
    if component.scope == "dataset" and changes_masks:
        raise InputError(
            f"{descriptors[0]} never sees the masks, so it takes no --perturb, and no --filter or --track with one"
        )
    transform_specs = experiment.transform or defaults.transforms
    if experiment.track != OWN and component.unordered:
        transform_specs = track_transforms_for_sets(transform_specs)
    transform_chains = resolve_chains(Transform, transform_specs, registry)
    if classifier_spec is None:
        classifier_spec = defaults.classifier
    classifiers = resolve_choices(Classifier, classifier_spec, registry)
    combinations = bounded_product(descriptors, filter_chains, windows_grid, transform_chains, classifiers, weights)
    return [
        Pipeline(FeatureRecipe(descriptor, filters, windows, int(experiment.seed)), transforms, classifier, weight)
        for descriptor, filters, windows, transforms, classifier, weight in combinations
    ]


def fuse_pipelines(
    pipeline_grids: Sequence[Sequence[Pipeline]], experiment: Experiment, task: Task, registry: Registry
) -> Iterator[Method]:
    """Every fusion of one pipeline from each grid. The parts share their windows, and any `--classifier`."""
    distance_based_grids = []
    for grid in pipeline_grids:
        if is_distance_based(grid[0]):
            distance_based_grids.append(grid)
        elif experiment.classifier:
            advice = "use nn or dtw" if experiment.track == OWN else f"it cannot enter the {experiment.track} track"
            raise InputError(f"a fusion sums distances, and {grid[0].classifier} gives none; {advice}")
        else:
            classifier = resolve_single_choice(Classifier, TASKS[task].classifier, registry)
            distance_based_grids.append(list(dict.fromkeys(replace(item, classifier=classifier) for item in grid)))
    for method in bounded_product(*distance_based_grids):
        shares_windows = len({pipeline.recipe.windows for pipeline in method}) == 1
        shares_classifier = len({pipeline.classifier for pipeline in method}) == 1
        has_weight = any(pipeline.weight for pipeline in method)
        if shares_windows and has_weight and (shares_classifier or not experiment.classifier):
            yield method


def declared_windows(descriptors: Sequence[Descriptor], task: Task) -> str | None:
    """The SPEC of a method's default windows, or None if that depends on whether a descriptor gives sequences."""
    if any(descriptor.scope == "dataset" for descriptor in descriptors):
        return CLIP.name
    for descriptor in descriptors:
        if windows_spec := descriptor.defaults(task).windows:
            return windows_spec
    task_properties = TASKS[task]
    ordered_descriptors = [descriptor for descriptor in descriptors if not descriptor.unordered]
    if task_properties.windows == task_properties.sequence_windows:
        return task_properties.windows
    if any(descriptor.sequence for descriptor in ordered_descriptors):
        return task_properties.sequence_windows
    if any(descriptor.sequence is None for descriptor in ordered_descriptors):
        return None
    return task_properties.windows


def default_windows(descriptors: Sequence[Descriptor], task: Task, *, gives_sequences: bool) -> str:
    """The SPEC of a method's default windows. `gives_sequences` decides where the descriptors declare nothing."""
    windows_spec = declared_windows(descriptors, task)
    if windows_spec is not None:
        return windows_spec
    return TASKS[task].sequence_windows if gives_sequences else TASKS[task].windows


def complete_window_parameters(windows: Choice[Windows]) -> Choice[Windows]:
    """Check the parameters against each other, and fill in those that follow from others, such as the overlap."""
    with blame_plugin(str(windows)):
        windows(crop(np.ones((1, 1, 1), bool)))
    if windows.component.resolve is None:
        return windows
    return Choice(windows.component, {**windows.params, **windows.component.resolve(**windows.params)})


def refuse_mirroring_if_directional(filters: Sequence[Choice[Filter]], data: LoadedDataset) -> None:
    """Refuse a filter that mirrors clips where the direction of travel is a class."""
    for choice in filters:
        if choice.component.mirrors and data.info.directional:
            raise InputError(f"{choice} mirrors clips, and in {data.info.name} the direction of travel is a class")


def drop_mirroring_if_directional(
    filter_chains: list[tuple[Choice[Filter], ...]], data: LoadedDataset
) -> list[tuple[Choice[Filter], ...]]:
    """The chains without the filters that mirror clips, where the direction of travel is a class."""
    if not data.info.directional:
        return filter_chains
    return [tuple(choice for choice in chain if not choice.component.mirrors) for chain in filter_chains]


def resolve_descriptor_grid(spec: Any, registry: Registry, task: Task | None = None) -> list[Choice[Descriptor]]:
    """The choices that one descriptor's SPEC stands for. A mapping is taken as precomputed features."""
    if isinstance(spec, Mapping):
        spec = precomputed.descriptor_from_dict(spec)
    return resolve_choices(Descriptor, spec, registry, task)


def descriptor_components(spec: Any, registry: Registry, task: Task | None = None) -> list[Descriptor]:
    """The descriptor that a SPEC names, or each descriptor of a fusion."""
    parts = fusion.fusion_parts(spec, registry)
    return [resolve_descriptor_grid(part, registry, task)[0].component for part, _ in parts]


def resolve_chains(kind: type[Kind], specs: Sequence[Any], registry: Registry) -> list[tuple[Choice[Kind], ...]]:
    """Every chain that has one choice from each SPEC's grid."""
    return bounded_product(*(resolve_choices(kind, spec, registry) for spec in specs if not is_none(spec)))


def resolve_optional_choices(kind: type[Kind], specs: Sequence[Any], registry: Registry) -> list[Choice[Kind] | None]:
    """The alternatives of a flag whose default is `none`, for which the choice is None."""
    choices: list[Choice[Kind] | None] = []
    for spec in specs or [NONE]:
        choices += [None] if is_none(spec) else resolve_choices(kind, spec, registry)
    return list(dict.fromkeys(choices))
