"""Naming files, reading them within a limit, and writing them so that they are whole or absent."""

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


def read(path: Path, what: str, limit: int) -> str:
    """The text of a user's file of at most `limit` bytes."""
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than a {what} may be ({limit // 2**20} MiB)")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read the {what} {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"the {what} {path} is not text in UTF-8: {error}") from None


def check_writable(folder: Path) -> None:
    """Refuse, before any work, a folder that could not be made or written to."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write to {folder}: {nearest} is not a writable folder")


def slug(text: str) -> str:
    """Text as part of a file name that any system accepts."""
    return re.sub(r"[^\w-]+", "-", text, flags=re.ASCII)[:140].lstrip("-")
