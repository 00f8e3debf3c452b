"""The first lines of a result's report: what was run, with the parameters that differ from the defaults."""

from collections.abc import Iterator

from rich.text import Text

from benchbox.core import components
from benchbox.core.components import Component, Named
from benchbox.core.terminal import counted, wrapped
from benchbox.experiments.tracks import OWN
from benchbox.registry.defaults import changed, unresolved
from benchbox.registry.discovery import Registry
from benchbox.registry.spec import spelled
from benchbox.results.schema import Result

INDENT = 12


def header(result: Result, registry: Registry, width: int) -> Iterator[Text]:
    for key, text in facts(result, registry):
        for number, line in enumerate(wrapped(text, width - INDENT) if text else []):
            name = ("" if number else key).ljust(INDENT)
            yield Text.assemble((name, "dim"), (line, "bold" if key == "descriptor" else ""))


def facts(result: Result, registry: Registry) -> Iterator[tuple[str, str]]:
    data = result.dataset

    def brief(kind: type[Component], *chain: Named | None) -> str:
        return " ".join(spelled(changed(one, kind, data.task, registry) or one) for one in chain if one)

    name = " ".join([data.marked(brief(components.Loader, data.named)), *data.where])
    units = counted(len({getattr(clip, result.splits.unit) for clip in result.clips}), *result.unit_names)
    yield "dataset", f"{name}: {counted(len(result.clips), result.noun)}, {units}"
    yield "track", "" if result.track == OWN else result.track
    yield "perturb", brief(components.Filter, result.perturb)
    yield "windows", "" if result.still else brief(components.Windows, unresolved(result.windows))
    for part in result.parts:
        yield "descriptor", brief(components.Descriptor, part.descriptor)
        yield "filters", brief(components.Filter, *part.filters)
        yield "transforms", brief(components.Transform, *part.transforms)
        yield "classifier", brief(components.Classifier, part.classifier)
    splits = "" if result.splits.retrieval else f": {counted(result.splits.count, 'split')}"
    yield "protocol", brief(components.Protocol, result.protocol) + splits
    yield "rerank", brief(components.Reranker, result.rerank)
