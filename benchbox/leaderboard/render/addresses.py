"""Where tables, entries and pages are, for links to them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from benchbox.core import files
from benchbox.leaderboard.ranking import Entry, Ranking
from benchbox.leaderboard.render.table import Section
from benchbox.leaderboard.robustness import Contender, Robustness

Addresses = dict[Section | Entry | Contender, str]


class Listing(NamedTuple):
    """A folder, as the front page lists it."""

    name: str
    title: str
    about: str
    link: str = ""


class Setting(NamedTuple):
    """What a page links to beyond its own folder."""

    home: str | None = None
    """For a board, the front page's title."""
    listings: Mapping[str, Sequence[Listing]] = {}
    """For the front page, the folders under each heading."""
    elsewhere: Mapping[Section | Entry | Contender, str] = {}


ALONE = Setting()


def entries_of(section: Section) -> Sequence[Entry | Contender]:
    if isinstance(section, Ranking):
        return section.entries
    return section.contenders if isinstance(section, Robustness) else []


def addresses(sections: Iterable[Section]) -> Addresses:
    """What follows the #, as `kimia-99-retrieval-plain-track/hu`. It is made of names, so it outlasts a new rank."""
    found: Addresses = {}
    taken: set[str] = set()

    def unique(address: str) -> str:
        numbered = (f"{address}-{number}" if number > 1 else address for number in count(1))
        taken.add(free := next(one for one in numbered if one not in taken))
        return free

    for section in sections:
        found[section] = unique(words(section.title) or "table")
        for entry in sorted(entries_of(section), key=lambda entry: str(entry.name)):
            found[entry] = unique(f"{found[section]}/{words(entry.name.label) or 'entry'}")
    return found


def words(text: str) -> str:
    return files.slug(text.lower().replace("!=", " not ")).rstrip("-")
