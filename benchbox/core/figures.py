"""Saving matplotlib figures to files, and showing them in notebooks."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from benchbox.core import files, fonts, terminal
from benchbox.core.errors import InputError

SAVE_OPTIONS_BY_FORMAT: dict[str, dict[str, Any]] = {
    "png": {},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
    "jpg": {},
}
"""No date is saved, so that the same figure always gives the same bytes."""


def figure_bytes(figure: Figure, file_format: str, **savefig_options: Any) -> bytes:
    """Return a figure as the content of a "png", "pdf", "svg" or "jpg" file."""
    content = io.BytesIO()
    with fonts.suppress_glyph_warnings():
        fonts.add_fallback_fonts(figure)
        figure.savefig(content, format=file_format, **SAVE_OPTIONS_BY_FORMAT[file_format], **savefig_options)
    return content.getvalue()


def save(figure: Figure, path: Path, *, force: bool = False) -> None:
    """Write a figure in the format that the path's suffix names."""
    file_format = path.suffix[1:].lower()
    if file_format not in SAVE_OPTIONS_BY_FORMAT:
        raise InputError(f"cannot write {path}: give a name that ends in .{', .'.join(SAVE_OPTIONS_BY_FORMAT)}")
    files.write_outputs({path: figure_bytes(figure, file_format, dpi=100)}, force=force)


def save_pages(pages: Sequence[Figure], path: Path, *, force: bool = False) -> None:
    """Write figures as the pages of one PDF file."""
    content = io.BytesIO()
    with PdfPages(content, **SAVE_OPTIONS_BY_FORMAT["pdf"]) as pdf, fonts.suppress_glyph_warnings():
        for page in terminal.progress(pages, len(pages), "writing"):
            fonts.add_fallback_fonts(page)
            pdf.savefig(page)
    files.write_outputs({path: content.getvalue()}, force=force)


class NotebookFigure(Figure):
    """A figure that shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png", dpi=100)
