"""The tags beside an entry's name, which warn that its score was not earned on the same terms as the others."""

from collections.abc import Sequence

from msgspec.structs import replace

from benchbox.core.components import (
    Classifier,
    Component,
    ComponentRecord,
    Descriptor,
    Filter,
    Protocol,
    Reranker,
    Transform,
    Windows,
)
from benchbox.core.tasks import TASKS
from benchbox.experiments.tracks import track_name, track_was_tuned_on
from benchbox.leaderboard.comparability import method_key
from benchbox.registry.discovery import Registry
from benchbox.results.schema import Result

TAG_MEANINGS = {
    "grid": "The best of several settings of one descriptor. It was chosen on the test data, so its score is too high.",
    "dev": "The method's defaults, or the pipeline that its track gives to all methods, were tuned on this dataset.",
    "tuned": "Its parameters were chosen inside each split, from the training data alone.",
    "pretrained": "It was trained on data from outside this dataset.",
    "per-task": "It computes other features for each task, so its scores on different tasks are of different methods.",
}


def installed_components(result: Result, registry: Registry) -> list[Component]:
    """Return the installed components that a result used. A user's own function with a built-in's name is not one."""
    records: list[tuple[type[Component], ComponentRecord | None]] = [
        (Filter, result.perturb),
        (Windows, result.windows),
        (Protocol, result.protocol),
        (Reranker, result.rerank),
    ]
    for part in result.parts:
        records += [(Descriptor, part.descriptor), (Classifier, part.classifier)]
        records += [(Filter, record) for record in part.filters]
        records += [(Transform, record) for record in part.transforms]
    components = [registry.find_recorded(kind, record) for kind, record in records if record]
    return [component for component in components if component]


def with_development_flag(result: Result, registry: Registry) -> Result:
    """Set `developed_on_data` if the result's track or an installed component declares it, whatever the file says."""
    dataset, task = result.dataset.name, result.dataset.task
    scored_subjects = result.breakdown.get("subject", {}).keys()
    components = installed_components(result, registry)
    components += [component.for_task(task) for component in components if isinstance(component, Descriptor)]
    component_was_tuned = any(component.was_developed_on(dataset, scored_subjects) for component in components)
    if component_was_tuned or track_was_tuned_on(track_name(result), task, dataset, scored_subjects):
        return replace(result, developed_on_data=True)
    return result


def has_features_per_task(descriptor: Descriptor) -> bool:
    """Whether a descriptor has another function for some task, or other default parameters for actions and for gait.

    Other parameters for still shapes do not count, since a single image has no motion to describe.
    """
    tasks = [task for task in TASKS if not isinstance(descriptor.declaration_for(task), str)]
    if any(descriptor.for_task(task) is not descriptor for task in tasks):
        return True
    parameters = [dict(descriptor.defaults(task).params) for task in tasks if not TASKS[task].still]
    return any(task_parameters != parameters[0] for task_parameters in parameters)


def result_tags(result: Result, registry: Registry) -> list[str]:
    """Return the tags that follow from one result alone, which are all but `grid`."""
    descriptors = [registry.find_recorded(Descriptor, part.descriptor) for part in result.parts]
    applies = {
        "dev": result.developed_on_data,
        "tuned": bool(result.tuned),
        "pretrained": bool(result.outside_data),
        "per-task": any(has_features_per_task(descriptor) for descriptor in descriptors if descriptor),
    }
    return [tag for tag in applies if applies[tag]]


def best_of_grid_indices(results: Sequence[Result], suite_names: Sequence[str], ranks: Sequence[int]) -> set[int]:
    """Return the indices of the entries that rank first among several settings of one descriptor.

    A method with a name in a suite was chosen beforehand, so it competes only with the settings of that name. Its
    ablations do not make it the best of a grid.
    """
    families = [([part.descriptor.name for part in result.parts], bool(result.tuned)) for result in results]
    methods = [method_key(result) for result in results]
    best_indices = set()
    for index, suite_name in enumerate(suite_names):
        rivals = [
            other
            for other, family in enumerate(families)
            if family == families[index] and methods[other] != methods[index] and suite_name in ("", suite_names[other])
        ]
        if rivals and all(ranks[index] <= ranks[rival] for rival in rivals):
            best_indices.add(index)
    return best_indices
