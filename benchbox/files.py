"""Writing a file so that it is whole or absent."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchbox.errors import InputError


@contextmanager
def atomic(path: Path, suffix: str | None = None) -> Iterator[Path]:
    """Give a temporary name, by default with the same suffix, that becomes `path` once the block has ended well."""
    partial = path.with_name(f".partial-{uuid.uuid4().hex}{suffix or path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def write(path: Path, content: bytes | str) -> None:
    with atomic(path, ".tmp") as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def check_writable(folder: Path) -> None:
    """Refuse, before any work, a folder that could not be made or written to."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write to {folder}: {nearest} is not a writable folder")


def slug(text: str) -> str:
    """Text as part of a file name that any system accepts."""
    return re.sub(r"[^\w-]+", "-", text, flags=re.ASCII)[:140].lstrip("-")
