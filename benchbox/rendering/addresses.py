"""Where tables, entries and pages are, for links to them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from benchbox.leaderboard.ranking import Entry, Ranking
from benchbox.leaderboard.robustness import Robustness, RobustnessEntry
from benchbox.rendering.stems import distinct, words
from benchbox.rendering.table import Section

Addresses = dict[Section | Entry | RobustnessEntry, str]


class Listing(NamedTuple):
    """A folder, as the front page lists it."""

    name: str
    title: str
    about: str
    link: str = ""


class SiteLinks(NamedTuple):
    """What a page links to beyond its own folder."""

    home: str | None = None
    """For a board, the front page's title."""
    listings: Mapping[str, Sequence[Listing]] = {}
    """For the front page, the folders under each heading."""
    elsewhere: Mapping[Section | Entry | RobustnessEntry, str] = {}


NO_SITE_LINKS = SiteLinks()


def entries_of(section: Section) -> Sequence[Entry | RobustnessEntry]:
    if isinstance(section, Ranking):
        return section.entries
    return section.contenders if isinstance(section, Robustness) else []


def addresses(sections: Collection[Section]) -> Addresses:
    """What follows the #, as `kimia-99-retrieval-plain-track/hu`. It is made of names, so it outlasts a new rank."""
    found: Addresses = {}
    for section, table in zip(sections, distinct(words(one.title) for one in sections), strict=True):
        found[section] = table
        entries = sorted(entries_of(section), key=lambda entry: str(entry.name))
        names = distinct(words(entry.name.label).rstrip("-") or "entry" for entry in entries)
        found |= {entry: f"{table}/{name}" for entry, name in zip(entries, names, strict=True)}
    return found
