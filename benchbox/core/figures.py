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


def signed(figure: Figure, form: str, **options: Any) -> bytes:
    """With benchbox's signature and no date, so that the same figure gives the same bytes."""
    content = io.BytesIO()
    with fonts.quiet():
        fonts.complete(figure)
        figure.savefig(content, format=form, **SIGNED[form], **options)
    return content.getvalue()


def save(figure: Figure, path: Path) -> None:
    form = path.suffix[1:].lower()
    if form not in SIGNED:
        raise InputError(f"cannot write {path}: give a name that ends in .{', .'.join(SIGNED)}")
    files.publish({path: signed(figure, form, dpi=100)})


def save_pages(pages: Sequence[Figure], path: Path) -> None:
    content = io.BytesIO()
    with PdfPages(content, **SIGNED["pdf"]) as pdf, fonts.quiet():
        for page in terminal.progress(pages, len(pages), "writing"):
            fonts.complete(page)
            pdf.savefig(page)
    files.publish({path: content.getvalue()})


class NotebookFigure(Figure):
    """Shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        return signed(self, "png", dpi=100)
