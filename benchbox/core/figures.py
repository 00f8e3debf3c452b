"""Figures in files and notebooks."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from benchbox.core import files, fonts, terminal
from benchbox.core.errors import InputError
from benchbox.core.files import SIGNATURE

SIGNED: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": SIGNATURE}},
    "pdf": {"metadata": {"Creator": SIGNATURE, "CreationDate": None}},
    "svg": {"metadata": {"Creator": SIGNATURE, "Date": None}},
    "jpg": {"pil_kwargs": {"comment": SIGNATURE}},
}


def figure_bytes(figure: Figure, form: str, **options: Any) -> bytes:
    """With benchbox's signature and no date, so that the same figure gives the same bytes."""
    content = io.BytesIO()
    with fonts.suppress_glyph_warnings():
        fonts.add_fallback_fonts(figure)
        figure.savefig(content, format=form, **SIGNED[form], **options)
    return content.getvalue()


def save(figure: Figure, path: Path) -> None:
    form = path.suffix[1:].lower()
    if form not in SIGNED:
        raise InputError(f"cannot write {path}: give a name that ends in .{', .'.join(SIGNED)}")
    files.write_outputs({path: figure_bytes(figure, form, dpi=100)})


def save_pages(pages: Sequence[Figure], path: Path) -> None:
    content = io.BytesIO()
    with PdfPages(content, **SIGNED["pdf"]) as pdf, fonts.suppress_glyph_warnings():
        for page in terminal.progress(pages, len(pages), "writing"):
            fonts.add_fallback_fonts(page)
            pdf.savefig(page)
    files.write_outputs({path: content.getvalue()})


class NotebookFigure(Figure):
    """Shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png", dpi=100)
