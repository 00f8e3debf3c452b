"""The names of a board's tables and figures, as files and as LaTeX labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from benchbox.core import files


def stems(titles: Iterable[Sequence[str]]) -> Iterator[str]:
    """One for each sequence of a title and its subtitles, numbered where two would be equal."""
    seen: Counter[str] = Counter()
    for parts in titles:
        words = (part.lower().replace("!=", " not ").replace("_", " ") for part in parts)
        stem = "_".join(files.slug(text)[:80] for text in words)
        seen[stem] += 1
        yield stem if seen[stem] == 1 else f"{stem}-{seen[stem]}"
