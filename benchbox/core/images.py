"""Figures as files."""

import io
import warnings
from typing import TYPE_CHECKING, Any

from benchbox.core.files import SIGNATURE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIGNED: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": SIGNATURE}},
    "pdf": {"metadata": {"Creator": SIGNATURE, "CreationDate": None}},
    "svg": {"metadata": {"Creator": SIGNATURE, "Date": None}},
    "jpg": {"pil_kwargs": {"comment": SIGNATURE}},
}


def signed(figure: "Figure", form: str, **options: Any) -> bytes:
    """With benchbox's signature and no date, so that the same figure gives the same bytes."""
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The font may lack a letter of someone's name.
        figure.savefig(content, format=form, **SIGNED[form], **options)
    return content.getvalue()
