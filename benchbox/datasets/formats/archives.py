"""The members of zip and tar files. No member's name is ever used as a path to write to."""

import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, NamedTuple, TypeAlias

from benchbox.core.errors import InputError
from benchbox.datasets.formats import limits
from benchbox.datasets.formats.names import ANNOTATIONS, KNOWN, TABLES, has_extension, is_system_file
from benchbox.runtime import cache

DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
SPOOL_IN_MEMORY = 64 * 2**20
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


class Member(NamedTuple):
    size: int
    open: Callable[[], IO[bytes] | io.RawIOBase]

    def read(self) -> bytes:
        with self.open() as file:
            return file.read(self.size)


Listing: TypeAlias = Iterator[tuple[str, Member]]


@contextmanager
def open_archive(name: str, archive: IO[bytes], count: Callable[[int], None]) -> Iterator[dict[str, Member]]:
    """The members by their paths, as `walk.scan` would list them once unpacked. `count` hears each one's size first."""
    if has_extension(name, (".zip",)):
        with zipfile.ZipFile(archive) as zipped:
            yield index(name, unzip(name, zipped, count))
    else:
        with spool() as aside:
            yield index(name, untar(name, archive, aside, count))


def unzip(name: str, zipped: zipfile.ZipFile, count: Callable[[int], None]) -> Listing:
    for info in zipped.infolist():
        count(info.file_size)
        if info.flag_bits & 1:
            raise InputError(f"{name} needs a password; unpack it first")
        if info.compress_type not in ZIP_METHODS:
            method = "Deflate64" if info.compress_type == 9 else f"method {info.compress_type}"
            raise InputError(f"{name} is compressed with {method}, which Python cannot read; unpack it first")
        yield info.filename, Member(info.file_size, partial(zipped.open, info))


def untar(name: str, archive: IO[bytes], aside: IO[bytes], count: Callable[[int], None]) -> Listing:
    """A compressed tar file reads only forwards, and lists a clip's frames in any order, so they are set aside."""
    with tarfile.open(fileobj=archive) as tar:
        stream: IO[bytes] = tar.fileobj  # type: ignore[assignment]
        for info in tar:
            count(info.size)
            if has_extension(info.name, KNOWN) and not info.isdir() and not (info.isfile() and not info.issparse()):
                raise InputError(f"{name}/{info.name} is a link or a special file; unpack the archive first")
            start = aside.tell()
            if has_extension(info.name, KNOWN + TABLES + ANNOTATIONS):
                shutil.copyfileobj(Part(stream, info.offset_data, info.size), aside)
            path = f"{info.name}/" if info.isdir() else info.name
            yield path, Member(info.size, partial(Part, aside, start, info.size))
        # tarfile takes a damaged header for the end. A whole file ends in zeros; reading them checks gzip's sum.
        if set(stream.read(2**20)) != {0}:
            raise EOFError("it ends early")


class Part(io.RawIOBase):
    """A stretch of a file, read as a file of its own."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        file.seek(start)
        self.file, self.left = file, size

    def read(self, size: int = -1) -> bytes:
        data = self.file.read(self.left if size < 0 else min(size, self.left))
        self.left -= len(data)
        return data


def index(name: str, listed: Listing) -> dict[str, Member]:
    members = {}
    for count, (inner, member) in enumerate(listed):
        if count >= limits.ARCHIVE_FILES:
            raise InputError(f"{name} is over the limit of {limits.ARCHIVE_FILES:,} files in an archive")
        parts = [part for part in inner.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and not any(map(is_system_file, parts)):
            path = "/".join([name, *parts])
            members[f"{path}/" if inner.endswith(("/", "\\")) else path] = member
    parents = {
        path.rstrip("/").rpartition("/")[0] + "/" for path in members if path[-1] == "/" or has_extension(path, KNOWN)
    }
    return {path: member for path, member in members.items() if path not in parents}


@contextmanager
def spool() -> Iterator[IO[bytes]]:
    with cache.scratch_folder() as folder, tempfile.SpooledTemporaryFile(SPOOL_IN_MEMORY, dir=str(folder)) as file:
        yield file


@contextmanager
def report_damaged_archive(where: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except DAMAGE as error:
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else "it ends early"
        raise InputError(
            f"cannot read the archive {where} ({cause}). If it is a half-finished download, "
            "or a web page saved in its place, download it again"
        ) from None
