"""The fonts of figures: a small one that is quick to embed, and fallbacks for letters such as Chinese ones."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager, get_cachedir
from matplotlib.figure import Figure
from matplotlib.text import Text

from benchbox.core import files, terminal

DEFAULT_FAMILY = "DejaVu Sans"
ASCII_FAMILY = "benchbox Sans"
MINUS_SIGN = 0x2212


@cache
def install_ascii_font() -> str:
    """Give matplotlib a copy of its default font that has only the ASCII letters, and return the copy's family name.

    To embed a font in a PDF, matplotlib parses all of it. With this copy, a figure is saved three times as fast.
    """
    path = Path(get_cachedir(), f"benchbox-sans-{matplotlib.__version__}.ttf")
    if not path.exists():
        files.write_atomically(path, make_ascii_font())
    font_manager.fontManager.addfont(path)
    return ASCII_FAMILY


def make_ascii_font() -> bytes:
    from fontTools import subset, ttLib

    font = ttLib.TTFont(font_manager.findfont(font_manager.FontProperties(DEFAULT_FAMILY)), recalcTimestamp=False)
    unused_tables = ["FFTM", "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    subsetter = subset.Subsetter(subset.Options(drop_tables=unused_tables, hinting=False, notdef_outline=True))
    subsetter.populate(unicodes=[*range(0x20, 0x7F), MINUS_SIGN])
    subsetter.subset(font)
    name_by_id = {1: ASCII_FAMILY, 2: "Regular", 4: ASCII_FAMILY, 6: ASCII_FAMILY.replace(" ", "")}
    for name_record in font["name"].names:
        name_record.string = name_by_id.get(name_record.nameID, name_record.string)
    content = io.BytesIO()
    font.save(content)
    return content.getvalue()


@contextmanager
def suppress_glyph_warnings() -> Iterator[None]:
    """Hide matplotlib's warning for each missing letter. `add_fallback_fonts` reports them all in one line."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def add_fallback_fonts(figure: Figure) -> None:
    """Let each text with letters beyond ASCII take them from whichever installed fonts have them."""
    non_ascii_texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    letters = {letter for text in non_ascii_texts for letter in text.get_text() if not letter.isascii()}
    family_by_letter = {letter: find_family_with_letter(letter) for letter in sorted(letters)}
    families = list(dict.fromkeys([DEFAULT_FAMILY, *filter(None, family_by_letter.values())]))
    for text in non_ascii_texts:
        text.set_fontfamily(families)
    if missing_letters := [letter for letter, family in family_by_letter.items() if family is None]:
        report_missing_letters_once("".join(missing_letters))


@cache
def find_family_with_letter(letter: str) -> str | None:
    """Prefer the default font, then TrueType fonts, which embed best in a PDF, and then fonts without serifs."""

    def preference(font: font_manager.FontEntry) -> tuple[bool, bool, bool, str]:
        return font.name != DEFAULT_FAMILY, not font.fname.endswith(".ttf"), "Sans" not in font.name, font.name

    for font in sorted(font_manager.fontManager.ttflist, key=preference):
        # matplotlib's Last Resort font has a box for every letter.
        if font.style == "normal" and font.weight == 400 and not font.name.startswith("Last Resort"):
            with suppress(OSError, RuntimeError):
                if font_manager.get_font(font.fname).get_char_index(ord(letter)):
                    return font.name
    return None


@cache
def report_missing_letters_once(letters: str) -> None:
    terminal.print_note(
        f"No font that matplotlib knows has the letters {letters[:20]}, so figures other than SVG show boxes for them. "
        f"Install such a font, for example Noto Sans CJK, and delete matplotlib's list of fonts in {get_cachedir()}."
    )
