"""The files that one clip is read from, on disk or out of an archive."""

import errno
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from benchbox.core.errors import InputError


class File(NamedTuple):
    """A file on disk, or a member of an archive that has been read into memory."""

    where: str
    """Its path, which for a member of an archive goes on through the archive."""
    content: bytes | None = None
    """None for a file on disk."""

    def open(self) -> BinaryIO:
        if self.content is not None:
            return io.BytesIO(self.content)
        try:
            return open(self.where, "rb", buffering=0)  # noqa: PTH123 (a million files may pass here)
        except OSError as error:
            raise InputError(f"cannot read {self.where}: {error.strerror}") from None

    def read(self) -> bytes:
        if self.content is not None:
            return self.content
        with self.open() as file:
            return file.read()

    def loaded(self) -> "File":
        """The same file with its content in memory, so that it is read only once."""
        return self if self.content is not None else File(self.where, self.read())


@dataclass(frozen=True)
class Source:
    """The files of one clip: a folder's images, a video or an array. A folder with nothing to read has no files."""

    where: str
    files: Sequence[File]
    needed: bool = True
    """Whether its masks will be decoded. If not, its files may be no more than names."""


@contextmanager
def report_damaged_file(path: str, expected: str) -> Iterator[None]:
    """Turn whatever a library raises while it parses a file into an error that names the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOMEM:
            raise MemoryError from None
        raise InputError(f"{path} is truncated, damaged or not {expected} ({error})") from None
