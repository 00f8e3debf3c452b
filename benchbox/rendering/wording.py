"""Headings and definitions for a reader who does not know benchbox's terms."""

import re
from collections.abc import Iterator

from benchbox.core.clips import Task
from benchbox.core.components import ComponentRecord, Filter, Protocol, Reranker
from benchbox.datasets.builtin.cards import dataset_cards
from benchbox.leaderboard.robustness_rankings import RobustnessRanking, perturbation_of
from benchbox.leaderboard.task_summaries import TaskSummary
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import parameters_of
from benchbox.rendering.table import Section
from benchbox.results.schema import Result

TASK_HEADINGS: dict[Task, str] = {
    "action": "Recognising actions",
    "gait": "Identifying people by their walk",
    "shape": "Matching still shapes",
}
TASK_DEFINITIONS: dict[Task, str] = {
    "action": "Name the action that a person performs in a clip, which is a short video of silhouettes.",
    "gait": "Say which of the known people is walking in a clip, which is a short video of silhouettes.",
    "shape": "Given one image of a shape, find the class that it belongs to, or the other images of that class.",
}
TRACK_DEFINITIONS = {
    "own": "Each method brings its own preprocessing and classifier, so the scores compare whole systems.",
    "plain": "Every descriptor gets the same preprocessing and the same nearest-neighbour classifier, "
    "so the scores compare the descriptors alone.",
    "learned": "Every descriptor is followed by the same model, which is trained on its features, "
    "so the scores compare how much can be learned from each descriptor.",
}
BULLS_EYE = (
    "Each image is used in turn as a query. The score is the share of the query's class that is found among "
    "the nearest images, when twice as many are retrieved as the class has."
)
SPEC_PARAMETERS = re.compile(r":([\w.-]+=[^\s:]*?(?::[\w.-]+=[^\s:]*?)*)(?=[,.;]?(?:\s|$))")


def specs_in_words(text: str) -> str:
    """Rewrite the SPECs and selections in a text: `sliding:length=12` becomes "sliding (length 12)"."""
    bracketed = SPEC_PARAMETERS.sub(lambda match: f" ({match[1].replace(':', ', ')})", text)
    return re.sub(r"(?<=\w)=", " ", re.sub(r"(?<=\w)!=", " other than ", bracketed))


def dataset_title(result: Result) -> str:
    """Return a built-in dataset's full title, or the name of any other dataset."""
    card = dataset_cards().get(result.dataset.name)
    return card.title if card else result.dataset.name


def example_result(section: Section) -> Result:
    """Return one of a section's results. They all have the same task and track."""
    ranking = section.rankings[0] if isinstance(section, TaskSummary) else section
    return ranking.entries[0].result


def section_heading(section: Section) -> str:
    """Return a section's title with the dataset's full title, and without the syntax of SPECs."""
    if isinstance(section, TaskSummary):
        return section.title
    result, title = example_result(section), specs_in_words(section.title)
    if title.startswith(result.dataset.name):
        return dataset_title(result) + title.removeprefix(result.dataset.name)
    return title


def measure_name(result: Result) -> str:
    """Return the name of the measure that a result is ranked by."""
    return "bull's-eye" if result.scores.retrieval else f"{result.noun} accuracy"


def measure_definition(result: Result) -> str:
    if result.scores.retrieval:
        return BULLS_EYE
    if result.identifies_people:
        return "The share of the test clips whose person is identified correctly, also called rank-1 accuracy."
    return f"The share of the test {result.noun}s that are given the correct class."


def task_definition(result: Result) -> str:
    card = dataset_cards().get(result.dataset.name)
    return (card and card.task_description) or TASK_DEFINITIONS[result.dataset.task]


def perturbation_definition(perturbation: ComponentRecord, registry: Registry) -> str:
    """Say what a kind of damage does, and what its level means."""
    damage_filter = registry.find_recorded(Filter, perturbation)
    if damage_filter is None:
        return "A filter that is not installed here."
    level = parameters_of(damage_filter.function).get("level")
    return f"{damage_filter.summary} Level: {level.help}." if level and level.help else damage_filter.summary


def section_definitions(section: Section, registry: Registry) -> Iterator[tuple[str, str]]:
    """Yield the terms that a reader must know before reading a section's table, each with its definition."""
    result = example_result(section)
    if isinstance(section, TaskSummary):
        for ranking in section.rankings:
            yield dataset_title(ranking.first_result), task_definition(ranking.first_result)
    else:
        yield "Task", task_definition(result)
        if protocol := registry.find_recorded(Protocol, result.protocol):
            yield f"Protocol: {protocol.name}", protocol.summary
    if result.track in TRACK_DEFINITIONS:
        yield f"Track: {result.track}", TRACK_DEFINITIONS[result.track]
    yield f"Score: {measure_name(result)}", measure_definition(result)
    if result.rerank and (reranker := registry.find_recorded(Reranker, result.rerank)):
        yield f"Reranking: {reranker.name}", reranker.summary


def damage_definitions(section: Section, registry: Registry) -> Iterator[tuple[str, str]]:
    """Yield each kind of damage that a section's test masks have, with its definition."""
    result = example_result(section)
    if isinstance(section, RobustnessRanking):
        for name, levels in section.perturbations.items():
            yield name, perturbation_definition(perturbation_of(next(iter(levels))), registry)
    elif result.perturb:
        yield result.perturb.name, perturbation_definition(result.perturb, registry)
