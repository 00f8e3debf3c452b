"""Which results bear the names that a suite gives its experiments. No plugin is loaded to find out."""

from collections.abc import Sequence
from typing import Any

from benchbox.core.components import ComponentRecord, Descriptor
from benchbox.core.grouping import as_list
from benchbox.experiments.experiment import NONE, is_none
from benchbox.experiments.grids import chain_alternatives
from benchbox.experiments.suite_file import Suite
from benchbox.experiments.tracks import OWN
from benchbox.registry import spec
from benchbox.registry.defaults import without_default_parameters
from benchbox.registry.discovery import Registry
from benchbox.registry.matching import any_spec_selects, spec_selects
from benchbox.results.schema import Result


def given_names(results: Sequence[Result], suite: Suite) -> list[str]:
    """Each result's name, or "". Of the experiments that could have made it, that which fits fewest counts."""
    names = [experiment.name or "" for experiment in suite.experiment]
    if not any(names):
        return [""] * len(results)
    registry = Registry()
    fitting = [[could_make(flags, result, registry) for result in results] for flags in suite.experiments()]
    ordered = sorted(zip(names, fitting, strict=True), key=lambda pair: (sum(pair[1]), not pair[0]))
    return [next((name for name, fits in ordered if fits[number]), "") for number in range(len(results))]


def could_make(flags: dict[str, Any], result: Result, registry: Registry) -> bool:
    def chained(flag: str, components: Sequence[ComponentRecord]) -> bool:
        offered = chain_alternatives(as_list(flags.get(flag)))
        chains = ([text for text in texts if not is_none(text)] for texts in offered)
        return flag not in flags or any(
            len(texts) == len(components) and all(map(spec_selects, texts, components)) for texts in chains
        )

    return (
        any_spec_selects(result.dataset.named, flags.get("dataset"))
        and any_spec_selects(result.protocol, flags.get("protocol"))
        and any_spec_selects(result.rerank or ComponentRecord(NONE, {}), flags.get("rerank") or NONE)
        and result.track in as_list(flags.get("track", OWN))
        and bool(result.tuned) == flags.get("tune", False)
        and any(describes(text, result, registry) for text in as_list(flags.get("descriptor")))
        and any_spec_selects(result.windows, flags.get("windows"))
        and all(
            any_spec_selects(part.classifier, flags.get("classifier"))
            and chained("filter", part.filters)
            and chained("transform", part.transforms)
            for part in result.parts
        )
    )


def describes(text: str, result: Result, registry: Registry) -> bool:
    """Whether a SPEC gives the result's descriptor. What it does not state must be the default, where that is known."""
    texts = text.split("+") if result.fused else [text]
    if len(texts) != len(result.parts):
        return False
    for own, part in zip(texts, result.parts, strict=True):
        differing = without_default_parameters(part.descriptor, Descriptor, result.dataset.task, registry)
        stated = {*spec.parse_spec(own)[1], "weight"}
        if not spec_selects(own, part.descriptor) or (differing and not differing.params.keys() <= stated):
            return False
    return True
