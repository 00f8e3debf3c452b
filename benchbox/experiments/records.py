"""Writing a finished run down as a `Result`. Nothing is predicted or scored here."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from benchbox.core.components import ComponentRecord
from benchbox.core.errors import abbreviated_list
from benchbox.core.tasks import TASKS
from benchbox.evaluation.pipelines import Method, Pipeline
from benchbox.evaluation.scoring import RunScores
from benchbox.experiments.run import Evaluation, Run, RunFeatures
from benchbox.experiments.tracks import recorded_track_name, track_was_tuned_on
from benchbox.extraction.clip_features import ClipFeatures
from benchbox.registry.spec import format_spec
from benchbox.results.notes import SYNTHETIC_NOTE
from benchbox.results.schema import FORMAT, FeatureInfo, PipelineRecord, Result, Skipped, Timings
from benchbox.runtime import cache, provenance


def build_result(run: Run, features: RunFeatures, evaluation: Evaluation, run_scores: RunScores) -> Result:
    """Collect what a run was, and what its steps gave, into the record that is saved."""
    part_records = method_records(run.methods)
    whole_record = part_records[0] if len(part_records) == 1 else fusion_record(part_records)
    # The features of a tuned run differ between splits, so the result describes those that most splits used.
    main_method = run.methods[evaluation.most_chosen_method]
    descriptors = [pipeline.recipe.descriptor.component for pipeline in run.pipelines]
    libraries = [library for choice in run.method_choices for library in choice.component.libraries]
    return Result(
        format=FORMAT,
        dataset=run.data.info,
        descriptor=whole_record.descriptor,
        filters=whole_record.filters,
        transforms=whole_record.transforms,
        classifier=whole_record.classifier,
        fused=part_records if len(part_records) > 1 else [],
        windows=windows_record(run.methods),
        protocol=run.protocol.record,
        perturb=run.perturbation.record if run.perturbation else None,
        seed=main_method[0].recipe.seed,
        tuned=tuned_specs_by_split(run, evaluation),
        developed_on_data=defaults_were_tuned_on_probes(run),
        track=recorded_track_name(run.track),
        rerank=run.reranker.record if run.reranker else None,
        outside_data=sorted({descriptor.name for descriptor in descriptors if descriptor.outside_data}),
        scores=run_scores.scores,
        breakdown=run_scores.breakdown,
        verification=run_scores.verification,
        notes=list(dict.fromkeys(run_notes(run, features))),
        skipped=count_skipped(run, main_method[0], features),
        features=feature_sizes(main_method, features, evaluation),
        timings=collect_timings(run, main_method, features, evaluation),
        versions=provenance.library_versions()
        | provenance.declared_versions(libraries)
        | provenance.optional_versions(),
        splits=run_scores.splits,
        clips=run.data.clips,
        predictions=run_scores.predictions,
    )


def pipeline_record(pipeline: Pipeline, *, weighted: bool) -> PipelineRecord:
    """A pipeline as results and models store it. With `weighted`, its weight joins the descriptor's parameters."""
    descriptor = pipeline.recipe.descriptor.record
    if weighted:
        descriptor = replace(descriptor, params={"weight": pipeline.weight} | descriptor.params)
    filters = [choice.record for choice in pipeline.recipe.filters]
    transforms = [choice.record for choice in pipeline.transforms]
    return PipelineRecord(descriptor, filters, transforms, pipeline.classifier.record)


def method_records(methods: Sequence[Method]) -> list[PipelineRecord]:
    """One record for each part of a method. Among several candidates, a parameter that differs lists its values."""
    is_fusion = len(methods[0]) > 1
    part_records = []
    for candidates in zip(*methods, strict=True):
        records = [pipeline_record(pipeline, weighted=is_fusion) for pipeline in candidates]
        merged_record = PipelineRecord(
            descriptor=merge_component_records([record.descriptor for record in records]),
            filters=merge_chain_records(record.filters for record in records),
            transforms=merge_chain_records(record.transforms for record in records),
            classifier=merge_component_records([record.classifier for record in records]),
        )
        part_records.append(merged_record)
    return part_records


def windows_record(methods: Sequence[Method]) -> ComponentRecord:
    """The record of the methods' windows, in which a parameter that differs lists its values."""
    return merge_component_records([method[0].recipe.windows.record for method in methods])


def merge_component_records(records: Sequence[ComponentRecord]) -> ComponentRecord:
    """Several records of one component as one, with a list of values for each parameter that differs."""
    params = {}
    for key in records[0].params:
        values = list(dict.fromkeys(record.params[key] for record in records))
        params[key] = values if len(values) > 1 else values[0]
    return replace(records[0], params=params)


def merge_chain_records(chains: Iterable[Sequence[ComponentRecord]]) -> list[ComponentRecord]:
    """Several chains of the same components as one, merged place by place."""
    return list(map(merge_component_records, zip(*chains, strict=True)))


def fusion_record(parts: Sequence[PipelineRecord]) -> PipelineRecord:
    """A fusion as one descriptor, whose parameters are those of its parts, such as `hu.weight`."""
    descriptors = [part.descriptor for part in parts]
    name_counts: Counter[str] = Counter()
    params: dict[str, object] = {}
    for descriptor in descriptors:
        name_counts[descriptor.name] += 1
        prefix = descriptor.name
        if name_counts[descriptor.name] > 1:
            prefix += str(name_counts[descriptor.name])
        params |= {f"{prefix}.{key}": value for key, value in descriptor.params.items()}
    name = "+".join(descriptor.name for descriptor in descriptors)
    code_digests = [descriptor.code for descriptor in descriptors]
    code_digest = cache.digest_key(code_digests)[:16] if any(code_digests) else ""
    return PipelineRecord(ComponentRecord(name, params, code_digest), [], [], parts[0].classifier)


def tuned_specs_by_split(run: Run, evaluation: Evaluation) -> dict[str, list[str]] | None:
    """For each split's name, the SPECs of the values that tuning chose. None if the run was not tuned."""
    if not run.inner_splits:
        return None
    return {
        split.name: specs_of_tuned_parameters(run.methods[chosen], run.methods)
        for split, chosen in zip(run.splits, evaluation.chosen_methods, strict=True)
    }


def specs_of_tuned_parameters(chosen: Method, candidates: Sequence[Method]) -> list[str]:
    """A method's SPECs, cut down to the parameters in which the candidates differ."""

    def component_records(method: Method) -> list[ComponentRecord]:
        first, *others = method_records([method])
        records = [*first.filters, windows_record([method]), first.descriptor, *first.transforms, first.classifier]
        return records + [component for part in others for component in part.components]

    specs = []
    grids = merge_chain_records(map(component_records, candidates))
    for record, grid in zip(component_records(chosen), grids, strict=True):
        tuned_params = {key: value for key, value in record.params.items() if isinstance(grid.params[key], list)}
        if tuned_params:
            specs.append(format_spec(ComponentRecord(record.name, tuned_params)))
    return list(dict.fromkeys(specs))


def defaults_were_tuned_on_probes(run: Run) -> bool:
    """Whether the track, or any component's defaults, were chosen on the dataset or the people that the run scores."""
    dataset = run.data.info
    scored_subjects = {run.data.clips[position].subject for split in run.splits for position in split.probe}
    if track_was_tuned_on(run.track, dataset.task, dataset.name, scored_subjects):
        return True
    return any(choice.component.was_developed_on(dataset.name, scored_subjects) for choice in run.method_choices)


def feature_sizes(method: Method, features: RunFeatures, evaluation: Evaluation) -> FeatureInfo:
    """How many numbers describe a window. For a trained descriptor, these are the ones that its classifier gets."""
    size, joined_steps = 0, None
    for pipeline, classifier_width in zip(method, evaluation.by_split[0].feature_counts, strict=True):
        gallery = features.by_pipeline[pipeline].gallery
        if pipeline.recipe.descriptor.component.learns:
            size += classifier_width
        elif gallery.form == "sequence" and not pipeline.keeps_time_steps_after(-1):
            size += gallery.rows.shape[1]
            joined_steps = gallery.rows.length
        else:
            size += gallery.rows.width
    return FeatureInfo(size, joined_steps)


def count_skipped(run: Run, pipeline: Pipeline, features: RunFeatures) -> Skipped:
    """The blank frames, padded clips and empty clips among those that a pipeline described."""
    described: dict[int, ClipFeatures] = {}
    for recipe, positions in run.clips_to_describe():
        if recipe in (pipeline.recipe, run.probe_recipe(pipeline)):
            described |= {position: features.by_recipe[recipe].clips[position] for position in positions}
    clips = run.data.clips
    return Skipped(
        blank_frames=sum(clip.blank for clip in described.values()),
        padded_clips=[clips[position].name for position in sorted(described) if described[position].padded],
        empty_clips=[clips[position].name for position in sorted(described) if not described[position].steps],
    )


def collect_timings(run: Run, method: Method, features: RunFeatures, evaluation: Evaluation) -> Timings:
    """The seconds that each step took, and a method's seconds per frame if all its clips were timed on this machine."""
    machine = provenance.machine_description()
    clips_by_part = [
        [clip for clip in features.by_recipe[pipeline.recipe].clips.values() if clip.steps] for pipeline in method
    ]
    timed_here = all(clip.machine == machine for clips in clips_by_part for clip in clips)
    is_trained = any(pipeline.recipe.descriptor.component.learns for pipeline in method)
    seconds_per_frame = None
    if timed_here and not is_trained:
        medians = [statistics.median(clip.seconds_per_frame for clip in clips) for clips in clips_by_part]
        seconds_per_frame = round(sum(medians), 8)
    return Timings(
        load=round(run.data.seconds, 3),
        describe=round(sum(extracted.seconds for extracted in features.by_recipe.values()), 3),
        classify=round(evaluation.seconds, 3),
        per_frame=seconds_per_frame,
        cached_clips=max(sum(clip.cached for clip in clips) for clips in clips_by_part),
        jobs=evaluation.n_jobs,
        machine=machine,
    )


def run_notes(run: Run, features: RunFeatures) -> Iterator[str]:
    """What a reader of the scores must know about the data, the splits and the features."""
    dataset = run.data.info
    if dataset.synthetic:
        yield SYNTHETIC_NOTE
    yield from run.data.notes
    if dataset.absent:
        noun = "images" if TASKS[dataset.task].still else "clips"
        yield f"Partial: {len(dataset.absent)} of the dataset's {noun} are absent ({abbreviated_list(dataset.absent)})."
    yield from run.split_notes
    if run.protocol.component.retrieval and any(pipeline.fitted_steps for pipeline in run.pipelines):
        yield "Transforms were fitted on all shapes, without labels."
    if run.reranker:
        yield "Reranked with the help of all the other queries, so it cannot be compared with a plain ranking."
    for extracted in features.by_recipe.values():
        yield from extracted.notes
