"""The names of a board's tables and figures, as files and as LaTeX labels."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from benchbox.core import files


def stems(titles: Iterable[Sequence[str]]) -> Iterator[str]:
    """One for each sequence of a title and its subtitles, numbered where two would be equal."""
    return distinct("_".join(words(part)[:80] for part in parts) for parts in titles)


def words(text: str) -> str:
    return files.slug(text.lower().replace("!=", " not ").replace("_", " "))


def distinct(names: Iterable[str]) -> Iterator[str]:
    taken: set[str] = set()
    for name in names:
        numbered = (f"{name}-{number}" if number > 1 else name for number in count(1))
        free = next(one for one in numbered if one not in taken)
        taken.add(free)
        yield free
