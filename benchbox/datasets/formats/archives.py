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
from benchbox.datasets.formats.names import ANNOTATIONS, READABLE_FORMATS, TABLES, has_extension, is_system_file
from benchbox.runtime import cache

DAMAGED_ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
)
MAX_BYTES_IN_MEMORY = 64 * 2**20
READABLE_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


class Member(NamedTuple):
    """A file in an archive."""

    size: int
    open: Callable[[], IO[bytes] | io.RawIOBase]

    def read(self) -> bytes:
        with self.open() as file:
            return file.read(self.size)


MemberListing: TypeAlias = Iterator[tuple[str, Member]]


@contextmanager
def open_archive(
    archive_path: str, archive: IO[bytes], count_bytes: Callable[[int], None]
) -> Iterator[dict[str, Member]]:
    """The members by their paths, as `walk.list_files` would list them once unpacked.

    `count_bytes` is called with the size of each member before it is unpacked, and may refuse it.
    """
    if has_extension(archive_path, (".zip",)):
        with zipfile.ZipFile(archive) as zipped:
            yield members_by_path(archive_path, list_zip_members(archive_path, zipped, count_bytes))
    else:
        with temporary_file() as scratch_file:
            yield members_by_path(archive_path, list_tar_members(archive_path, archive, scratch_file, count_bytes))


def list_zip_members(archive_path: str, zipped: zipfile.ZipFile, count_bytes: Callable[[int], None]) -> MemberListing:
    for info in zipped.infolist():
        count_bytes(info.file_size)
        if info.flag_bits & 1:
            raise InputError(f"{archive_path} needs a password; unpack it first")
        if info.compress_type not in READABLE_ZIP_METHODS:
            method = "Deflate64" if info.compress_type == 9 else f"method {info.compress_type}"
            raise InputError(f"{archive_path} is compressed with {method}, which Python cannot read; unpack it first")
        yield info.filename, Member(info.file_size, partial(zipped.open, info))


def list_tar_members(
    archive_path: str, archive: IO[bytes], scratch_file: IO[bytes], count_bytes: Callable[[int], None]
) -> MemberListing:
    """A compressed tar file reads only forwards and has frames in any order, so they are copied to a scratch file."""
    with tarfile.open(fileobj=archive) as tar:
        stream: IO[bytes] = tar.fileobj  # type: ignore[assignment]
        for info in tar:
            count_bytes(info.size)
            if (
                has_extension(info.name, READABLE_FORMATS)
                and not info.isdir()
                and not (info.isfile() and not info.issparse())
            ):
                raise InputError(f"{archive_path}/{info.name} is a link or a special file; unpack the archive first")
            start = scratch_file.tell()
            if has_extension(info.name, READABLE_FORMATS + TABLES + ANNOTATIONS):
                shutil.copyfileobj(FileSlice(stream, info.offset_data, info.size), scratch_file)
            path = f"{info.name}/" if info.isdir() else info.name
            yield path, Member(info.size, partial(FileSlice, scratch_file, start, info.size))
        # tarfile takes a damaged header for the end. A whole file ends in zeros, and reading them checks gzip's sum.
        if set(stream.read(2**20)) != {0}:
            raise EOFError("it ends early")


class FileSlice(io.RawIOBase):
    """A range of a file's bytes, which is read as a file of its own."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        file.seek(start)
        self.file, self.bytes_left = file, size

    def read(self, size: int = -1) -> bytes:
        data = self.file.read(self.bytes_left if size < 0 else min(size, self.bytes_left))
        self.bytes_left -= len(data)
        return data


def members_by_path(archive_path: str, listing: MemberListing) -> dict[str, Member]:
    members = {}
    for count, (member_name, member) in enumerate(listing):
        if count >= limits.ARCHIVE_FILES:
            raise InputError(f"{archive_path} is over the limit of {limits.ARCHIVE_FILES:,} files in an archive")
        parts = [part for part in member_name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and not any(map(is_system_file, parts)):
            path = "/".join([archive_path, *parts])
            members[f"{path}/" if member_name.endswith(("/", "\\")) else path] = member
    nonempty_folders = {
        path.rstrip("/").rpartition("/")[0] + "/"
        for path in members
        if path[-1] == "/" or has_extension(path, READABLE_FORMATS)
    }
    return {path: member for path, member in members.items() if path not in nonempty_folders}


@contextmanager
def temporary_file() -> Iterator[IO[bytes]]:
    """A file that stays in memory while it is small, and else lies in the cache."""
    with cache.scratch_folder() as folder, tempfile.SpooledTemporaryFile(MAX_BYTES_IN_MEMORY, dir=str(folder)) as file:
        yield file


@contextmanager
def report_damaged_archive(archive_path: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except DAMAGED_ARCHIVE_ERRORS as error:
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else "it ends early"
        raise InputError(
            f"cannot read the archive {archive_path} ({cause}). If it is a half-finished download, "
            "or a web page saved in its place, download it again"
        ) from None
