"""Letters that a figure's font lacks, such as Chinese ones, are taken from another installed font."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from matplotlib import font_manager, get_cachedir
from matplotlib.figure import Figure
from matplotlib.text import Text

from benchbox.core import terminal

USUAL = "DejaVu Sans"


@contextmanager
def suppress_glyph_warnings() -> Iterator[None]:
    """Without matplotlib's warning for each missing letter. `add_fallback_fonts` says it in one line."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def add_fallback_fonts(figure: Figure) -> None:
    unusual = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    letters = {letter for text in unusual for letter in text.get_text() if not letter.isascii()}
    families = {letter: family_with(letter) for letter in sorted(letters)}
    for text in unusual:
        text.set_fontfamily(list(dict.fromkeys([USUAL, *filter(None, families.values())])))
    if missing := [letter for letter, family in families.items() if family is None]:
        say_missing("".join(missing))


@cache
def family_with(letter: str) -> str | None:
    """TrueType fonts embed best in a PDF. matplotlib's Last Resort has a box for every letter."""
    fonts = font_manager.fontManager.ttflist
    for font in sorted(
        fonts,
        key=lambda font: (font.name != USUAL, not font.fname.endswith(".ttf"), "Sans" not in font.name, font.name),
    ):
        if font.style == "normal" and font.weight == 400 and not font.name.startswith("Last Resort"):
            with suppress(OSError, RuntimeError):
                if font_manager.get_font(font.fname).get_char_index(ord(letter)):
                    return font.name
    return None


@cache
def say_missing(letters: str) -> None:
    terminal.print_note(
        f"No font that matplotlib knows has {letters[:20]}, so figures show boxes there, except as SVG. "
        f"Install one, such as Noto Sans CJK, and delete the list of fonts in {get_cachedir()}."
    )
