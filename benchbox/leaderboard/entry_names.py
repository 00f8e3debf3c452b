"""The names of entries and the titles of tables, rebuilt from results. Each is as short as it can be and unique."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from benchbox.core.clips import Task
from benchbox.core.components import Component, ComponentRecord, Descriptor, Windows
from benchbox.core.errors import InputError
from benchbox.core.grouping import group_by
from benchbox.experiments.tracks import OWN, track_components, track_name
from benchbox.registry.choosing import resolve_single_choice
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import format_value, parameters_of, to_recorded_value
from benchbox.registry.spec import format_spec
from benchbox.results import retrieval
from benchbox.results.collection import pipeline_steps
from benchbox.results.schema import Result

Specs: TypeAlias = tuple[str, ...]
"""The SPECs of several components of one method."""


class EntryName(NamedTuple):
    """What one row of a table is called."""

    descriptor: str
    components: Specs
    """The filters, transforms and classifier, and also the windows if the table's entries differ in them."""
    label: str
    """A short name for figures and notes: the descriptor, and as few of the components as make it unique."""
    suite_name: str = ""
    """The `name` of its experiment in a suite. If there is one, the label begins with it."""

    def __str__(self) -> str:
        return ", ".join([self.descriptor, *self.components])


def name_entries(results: Sequence[Result], suite_names: Sequence[str] = ()) -> list[EntryName]:
    """Name the entries of one table. `suite_names` has the name that a suite gives each result, or ""."""
    names = names_from_components(results)
    for suite_name, indices in group_by(range(len(suite_names)), suite_names.__getitem__).items():
        if not suite_name:
            continue
        names_within_experiment = names_from_components([results[index] for index in indices])
        for index, name in zip(indices, names_within_experiment, strict=True):
            label = suite_name
            if len(indices) > 1:
                differences = name.label.removeprefix(results[index].descriptor.name)
                label += re.sub("^:", ", ", differences)
            names[index] = names[index]._replace(label=label, suite_name=suite_name)
    return names


def names_from_components(results: Sequence[Result]) -> list[EntryName]:
    """Name entries by their components alone. Entries with the same components are numbered."""
    same_windows = all(result.windows == results[0].windows for result in results) and not tunes_windows(results[0])
    methods = [method_components(result, with_windows=not same_windows) for result in results]
    all_specs = iter(shortest_specs([component for components in methods for component in components]))

    occurrences: Counter[Specs] = Counter()
    method_specs, filter_specs = [], []
    for result, components in zip(results, methods, strict=True):
        specs = tuple(next(all_specs) for _ in components)
        filter_specs.append(set(specs[1 : 1 + len(pipeline_steps(result, "filters"))]))
        occurrences[specs] += 1
        if occurrences[specs] > 1:
            specs = (*specs, f"no. {occurrences[specs]}")
        method_specs.append(specs)

    unshared_filters = set.union(*filter_specs) - set.intersection(*filter_specs)
    labels = unique_labels(method_specs, always_shown=unshared_filters)
    return [EntryName(specs[0], specs[1:], labels[specs]) for specs in method_specs]


def method_components(result: Result, *, with_windows: bool = True) -> list[ComponentRecord]:
    """Return a result's descriptor, and then its filters, windows, transforms and classifier."""
    windows = [without_derived_parameters(result.windows)] if with_windows else []
    filters, transforms = pipeline_steps(result, "filters"), pipeline_steps(result, "transforms")
    return [result.descriptor, *filters, *windows, *transforms, result.classifier]


def tunes_windows(result: Result) -> bool:
    """Whether a parameter of the windows was tuned, so that each split may have cut other windows."""
    return any(isinstance(value, list) for value in result.windows.params.values())


def spec_with_code_digest(component: ComponentRecord) -> str:
    """Return a component's SPEC, followed for a plugin by `@` and the start of its code's digest."""
    if component.code:
        return f"{format_spec(component)}@{component.code[:6]}"
    return format_spec(component)


def shortest_specs(components: Sequence[ComponentRecord]) -> list[str]:
    """Return SPECs with only the parameters that were tuned, or that differ between components of the same name."""
    values_in_use, codes_in_use = defaultdict(set), defaultdict(set)
    for component in components:
        codes_in_use[format_spec(component)].add(component.code)
        for key, value in component.params.items():
            values_in_use[component.name, key].add(format_value(value))
    name_counts = Counter(component.name for component in components)
    parameter_counts = Counter((component.name, key) for component in components for key in component.params)

    def must_be_shown(name: str, key: str, value: object) -> bool:
        if value is None:
            return False
        was_tuned = isinstance(value, list)
        varies = len(values_in_use[name, key]) > 1 or parameter_counts[name, key] < name_counts[name]
        # A fusion's parameter, such as `zernike.degree`, may have another value where that part is used alone.
        part_name, _, part_key = key.rpartition(".")
        differs_from_part = bool(values_in_use[part_name, part_key] - {format_value(value)})
        return was_tuned or varies or differs_from_part

    specs = []
    for component in components:
        params = {key: value for key, value in component.params.items() if must_be_shown(component.name, key, value)}
        code = component.code if len(codes_in_use[format_spec(component)]) > 1 else ""
        specs.append(spec_with_code_digest(ComponentRecord(component.name, params, code)))
    return specs


def unique_labels(methods: Sequence[Specs], always_shown: Collection[str] = ()) -> dict[Specs, str]:
    """Label each method by its descriptor, and by the components that tell it from others with that descriptor."""
    labels = {}
    for descriptor, variants in group_by(dict.fromkeys(methods), lambda specs: specs[0]).items():
        differences = distinguishing_components([specs[1:] for specs in variants])
        for specs, distinguishing in zip(variants, differences, strict=True):
            shown = [spec for spec in specs[1:] if spec in always_shown]
            already_named = {*shown, *(spec.partition(":")[0] for spec in shown)}
            shown += [spec for spec in distinguishing if spec not in already_named]
            labels[specs] = " + ".join([descriptor, *shown])
    return labels


def distinguishing_components(pipelines: Sequence[Specs]) -> list[Specs]:
    """Return each pipeline's components that not all pipelines have, without parameters if the names suffice."""
    bare_names = [tuple(spec.partition(":")[0] for spec in specs) for specs in pipelines]
    for candidates in (bare_names, pipelines):
        shared = set(candidates[0]).intersection(*candidates)
        unshared = [tuple(spec for spec in specs if spec not in shared) for specs in candidates]
        if len(set(unshared)) == len(unshared):
            return unshared
    return list(pipelines)


def table_titles(results: Sequence[Result]) -> list[str]:
    """Title the table of each result by its dataset, protocol, track and reranker, but not its perturbation."""
    titles = []
    for dataset, result in zip(
        shortest_specs([result.dataset.loader_record for result in results]), results, strict=True
    ):
        parts = [result.dataset.mark_if_synthetic(dataset), *result.dataset.where, format_spec(result.protocol)]
        parts.append(track_title(result))
        if result.rerank:
            parts.append(f"reranked by {format_spec(result.rerank)}")
        if result.splits.retrieval and retrieval.ranked_own_subject(result):
            parts.append("queries ranked their own subject")
        titles.append(", ".join(parts))

    # Two copies of a dataset may differ in their clips. Their tables then need the fingerprints as well.
    tables_by_title = defaultdict(set)
    for title, result in zip(titles, results, strict=True):
        pipeline = repr([track_components(result), result.rerank])
        tables_by_title[title].add((result.dataset.fingerprint, result.splits.fingerprint, pipeline))
    for index, result in enumerate(results):
        if len(tables_by_title[titles[index]]) > 1:
            titles[index] += f", data {result.dataset.fingerprint[:6]}, splits {result.splits.fingerprint[:6]}"
    return titles


def dataset_labels(results: Sequence[Result]) -> list[str]:
    """Name each result's dataset. Different datasets with one name get their parameters, or else their fingerprint."""
    specs = shortest_specs([result.dataset.loader_record for result in results])
    labels = [result.dataset.mark_if_synthetic(spec) for result, spec in zip(results, specs, strict=True)]
    return [
        label if labels.count(label) == 1 else f"{label} {result.dataset.fingerprint[:6]}"
        for label, result in zip(labels, results, strict=True)
    ]


def track_title(result: Result) -> str:
    return "own track: whole systems" if result.track == OWN else f"{track_name(result)} track"


def without_default_parameters(
    record: ComponentRecord, kind: type[Component], task: Task, registry: Registry
) -> ComponentRecord | None:
    """Keep only the parameters that differ from their defaults. Return None if the component is not installed."""
    component = registry.find_recorded(kind, record)
    if component is None:
        return None
    task_defaults: Mapping[str, object] = {}
    if isinstance(component, Descriptor):
        if isinstance(component.declaration_for(task), str):  # The installed descriptor cannot do this task.
            return None
        component, task_defaults = component.for_task(task), component.defaults(task).params
    defaults = {name: parameter.default for name, parameter in parameters_of(component.function).items()}
    defaults.update(task_defaults)
    changed = {
        name: value
        for name, value in record.params.items()
        if name not in defaults or value != to_recorded_value(defaults[name])
    }
    return ComponentRecord(record.name, changed, record.code)


def without_derived_parameters(windows: ComponentRecord) -> ComponentRecord:
    """Drop the parameters that follow from the others, such as an overlap of half the window's length."""
    derived = derived_window_parameters(format_spec(windows))
    params = {key: value for key, value in windows.params.items() if key not in derived}
    return ComponentRecord(windows.name, params, windows.code)


@functools.cache
def derived_window_parameters(windows_spec: str) -> set[str]:
    """Return the names of the parameters that would get the same values if the SPEC left them out."""
    try:
        choice = resolve_single_choice(Windows, windows_spec, Registry())
    except InputError:  # The windows are not installed, or were tuned.
        return set()
    resolve = choice.component.resolve
    if resolve is None:
        return set()
    parameters = parameters_of(choice.component.function)
    left_out = {key: parameters[key].default for key in resolve(**choice.params)}
    return {key for key, value in resolve(**{**choice.params, **left_out}).items() if value == choice.params[key]}
