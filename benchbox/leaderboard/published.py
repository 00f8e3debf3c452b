"""Which of a suite's published figures go with which results."""

from typing import Any

from benchbox.core.components import ComponentRecord
from benchbox.core.grouping import as_list
from benchbox.datasets import where
from benchbox.experiments.suite_file import PublishedScore, Suite
from benchbox.experiments.tracks import OWN
from benchbox.leaderboard.naming import chain
from benchbox.registry.matching import any_spec_selects, spec_selects
from benchbox.results.schema import Result


def beside(result: Result, suite: Suite) -> list[PublishedScore]:
    """The figures for a result's benchmark. What a figure does not state of its own, it takes from an experiment."""

    def fits(figure: PublishedScore, flags: dict[str, Any]) -> bool:
        dataset, protocol = figure.dataset or flags.get("dataset"), figure.protocol or flags.get("protocol")
        selection = flags.get("where", [] if "dataset" in flags else None) if figure.where is None else figure.where
        return (
            any_spec_selects(result.dataset.named, dataset)
            and any_spec_selects(result.protocol, protocol)
            and figure.fingerprint in (None, result.dataset.fingerprint)
            and figure.rerank == (result.rerank.name if result.rerank else None)
            and (selection is None or sorted(str(where.parse(t)) for t in as_list(selection)) == result.dataset.where)
        )

    experiments = [] if result.perturb or result.track != OWN else suite.experiments()
    return [figure for figure in suite.published if any(fits(figure, flags) for flags in experiments)]


def repeats(result: Result, figure: PublishedScore) -> bool:
    """Whether the result has every component, and every value, that the figure's `entry` names."""
    components = [without_tuned(component) for component in (*chain(result), result.windows)]
    return bool(figure.entry) and all(
        any(spec_selects(text, component) for component in components) for text in as_list(figure.entry)
    )


def without_tuned(component: ComponentRecord) -> ComponentRecord:
    """A parameter that was tuned had no one value."""
    return ComponentRecord(
        component.name, {key: value for key, value in component.params.items() if not isinstance(value, list)}
    )
