"""BibTeX for the datasets and methods of some results, as their cards and components declare it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from benchbox.core.components import Classifier, Component, Descriptor, Filter, Loader, Protocol, Reranker, Transform
from benchbox.core.files import SIGNATURE
from benchbox.datasets.builtin.cards import dataset_cards
from benchbox.registry.defaults import find_installed
from benchbox.registry.discovery import Registry
from benchbox.rendering.cells import one_line
from benchbox.results.schema import Result


def document(results: Iterable[Result]) -> str:
    registry, known = Registry(), dataset_cards()
    entries: dict[str, str] = {}
    cited: dict[str, list[str]] = defaultdict(list)
    lacking = []
    for kind, name in dict.fromkeys(pair for result in results for pair in used(result)):
        source = known[name] if kind is Loader and name in known else find_installed(kind, name, registry)
        declared = list(
            re.finditer(r"(?ms)^\s*(@\w+\s*\{\s*([^,\s]+).*?)(?=^\s*@|\Z)", source.reference if source else "")
        )
        for entry, key in (match.groups() for match in declared):
            entries.setdefault(key, entry.strip())
            cited[key].append(name)
        if not declared and kind in (Loader, Descriptor):
            lacking.append(name)
    blocks = [f"% {SIGNATURE}", *(f"{comment(cited[key])}\n{entry}" for key, entry in entries.items())]
    if lacking:
        blocks.append(f"% No reference is known for:\n{comment(lacking)}")
    return "\n\n".join(blocks) + "\n"


def used(result: Result) -> Iterator[tuple[type[Component], str]]:
    yield Loader, result.dataset.name
    yield Protocol, result.protocol.name
    for part in result.parts:
        yield Descriptor, part.descriptor.name
        yield from ((Filter, one.name) for one in part.filters)
        yield from ((Transform, one.name) for one in part.transforms)
        yield Classifier, part.classifier.name
    if result.perturb:
        yield Filter, result.perturb.name
    if result.rerank:
        yield Reranker, result.rerank.name


def comment(names: Iterable[str]) -> str:
    """BibTeX would start an entry at an @, even after a percent sign."""
    return "% " + one_line(", ".join(names)).replace("@", "(at)")
