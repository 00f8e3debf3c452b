"""BibTeX for the datasets, methods and published scores that a leaderboard shows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from benchbox.core.components import (
    Classifier,
    Component,
    ComponentRecord,
    Descriptor,
    Filter,
    Loader,
    Protocol,
    Reranker,
    Transform,
)
from benchbox.core.terminal import as_single_line
from benchbox.datasets.builtin.cards import dataset_cards
from benchbox.registry.discovery import Registry
from benchbox.results.schema import Result

BIBTEX_ENTRY = re.compile(r"(?ms)^\s*(@\w+\s*\{\s*([^,\s]+).*?)(?=^\s*@|\Z)")
"""Its groups are the whole entry and the entry's key."""


def bibtex_document(results: Iterable[Result], quoted_works: Iterable[tuple[str, str]] = ()) -> str:
    """Return the references of the results' components, and list those that have none.

    `quoted_works` holds the name and the BibTeX, which may be empty, of each published score.
    """
    entry_by_key: dict[str, str] = {}
    names_by_key: dict[str, list[str]] = defaultdict(list)
    names_without_reference = []
    for name, bibtex in dict.fromkeys([*component_references(results), *quoted_works]):
        entries = BIBTEX_ENTRY.findall(bibtex)
        if not entries:
            names_without_reference.append(name)
        for entry, key in entries:
            entry_by_key.setdefault(key, entry.strip())
            names_by_key[key].append(name)
    blocks = [f"{bibtex_comment(names_by_key[key])}\n{entry}" for key, entry in entry_by_key.items()]
    if names_without_reference:
        blocks.append(f"% No reference is known for:\n{bibtex_comment(names_without_reference)}")
    return "\n\n".join(blocks) + "\n"


def component_references(results: Iterable[Result]) -> Iterator[tuple[str, str]]:
    """Yield the name and BibTeX of every dataset and descriptor, and of the other components that have a reference.

    A component is looked up by its record and not by its name, since a user's function may have a built-in's name.
    """
    registry, cards = Registry(), dataset_cards()
    records: Mapping[tuple[type[Component], str, str], ComponentRecord] = {
        (kind, record.name, record.code): record for result in results for kind, record in recorded_components(result)
    }
    for (kind, name, _), record in records.items():
        source = cards[name] if kind is Loader and name in cards else registry.find_recorded(kind, record)
        bibtex = source.reference if source else ""
        if bibtex or kind in (Loader, Descriptor):
            yield name, bibtex


def recorded_components(result: Result) -> Iterator[tuple[type[Component], ComponentRecord]]:
    yield Loader, result.dataset.loader_record
    yield Protocol, result.protocol
    for part in result.parts:
        yield Descriptor, part.descriptor
        yield from ((Filter, record) for record in part.filters)
        yield from ((Transform, record) for record in part.transforms)
        yield Classifier, part.classifier
    if result.perturb:
        yield Filter, result.perturb
    if result.rerank:
        yield Reranker, result.rerank


def bibtex_comment(names: Iterable[str]) -> str:
    """BibTeX would start an entry at an @, even after a percent sign."""
    return "% " + as_single_line(", ".join(dict.fromkeys(names))).replace("@", "(at)")
