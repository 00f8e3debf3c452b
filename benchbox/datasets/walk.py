"""One way through folders and archives, however they nest. No member's name is ever used as a path to write to."""

import io
import lzma
import os
import re
import shutil
import tarfile
import tempfile
import threading
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from benchbox import cache
from benchbox.datasets import limits
from benchbox.errors import InputError

IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".webp", ".gif")
VIDEOS = (".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts", ".ogv")
ARRAYS = (".npy", ".pkl", ".mat")
ARCHIVES = (".zip", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar")
KNOWN = IMAGES + VIDEOS + ARRAYS + ARCHIVES
EXTENSION = re.compile(f"({'|'.join(map(re.escape, KNOWN))})$", re.IGNORECASE)
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
SPOOL_IN_MEMORY = 64 * 2**20
SMALL_STEPS = threading.Lock()
"""Held around loops that free the GIL for microseconds at a time. Two at once spend their time waking each other."""


class File(NamedTuple):
    where: str
    """Its path, which for a member of an archive goes on through the archive."""
    content: bytes | None = None
    """None for a file on disk."""

    def read(self) -> bytes:
        if self.content is not None:
            return self.content
        try:
            with open(self.where, "rb") as file:  # noqa: PTH123 (a million files may pass here)
                return file.read()
        except OSError as error:
            raise InputError(f"cannot read {self.where}: {error.strerror}") from None


@dataclass(frozen=True)
class Source:
    """What may be one clip: a folder's images, a video or an array. A folder with nothing to read has no files."""

    where: str
    files: Sequence[File]


class Member(NamedTuple):
    size: int
    open: Callable[[], IO[bytes] | io.RawIOBase]


def is_a(name: str, extensions: tuple[str, ...]) -> bool:
    return name.lower().endswith(extensions)


def litter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def text(where: str) -> str:
    """The path as valid text, the same on every system."""
    return unicodedata.normalize("NFC", where.encode(errors="backslashreplace").decode())


def name_of(where: str) -> str:
    """The path with each archive as a folder, and no extension."""
    return "/".join(EXTENSION.sub("", part) for part in text(where).split("/"))


def absolute(path: Path) -> str:
    return (path.resolve() if ".." in path.parts else path.absolute()).as_posix()


def scan(path: Path) -> list[str]:
    """The files on disk that may hold clips, and the folders that hold none, ending in a slash."""
    if not path.is_dir():
        return [absolute(path)] if is_a(path.name, KNOWN) else []
    try:
        return list(below(absolute(path).rstrip("/"), ()))
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None


def below(folder: str, above: tuple[str, ...]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in above:
        return  # A link back to a folder that is being walked.
    empty = True
    for entry in sorted(os.scandir(folder + "/"), key=lambda entry: entry.name):
        if litter(entry.name):
            continue
        if entry.is_dir():
            empty = False
            yield from below(f"{folder}/{entry.name}", (*above, real))
        elif is_a(entry.name, KNOWN):
            if not entry.is_file():
                raise InputError(f"cannot read {entry.path}: it is a broken link, or not an ordinary file")
            empty = False
            yield f"{folder}/{entry.name}"
    if empty:
        yield folder + "/"


def group(paths: Iterable[str]) -> list[tuple[str, list[str]]]:
    """Each source's path and files. Images go together by their folder."""
    groups = defaultdict[str, list[str]](list)
    for path in paths:
        if path.endswith("/"):
            groups.setdefault(path[:-1], [])
        else:
            groups[path.rpartition("/")[0] if is_a(path, IMAGES) else path].append(path)
    return sorted(groups.items())


@dataclass
class Walk:
    """Gives the sources whose path is `wanted`, reading archives as it goes."""

    wanted: Callable[[str], object]
    passed: list[str] = field(default_factory=list)
    """The sources with files that were not wanted."""
    unpacked: int = 0

    def sources(self, paths: Iterable[str]) -> Iterator[Source]:
        for where, files in group(paths):
            if files == [where] and is_a(where, ARCHIVES):
                with damage(where), Path(where).open("rb") as archive:
                    yield from self.inside(where, archive, depth=1)
            elif self.takes(where, files):
                yield Source(where, [File(path) for path in files])

    def takes(self, where: str, files: Sequence[str]) -> bool:
        wanted = bool(self.wanted(where))
        if files and not wanted:
            self.passed.append(where)
        return wanted

    def inside(self, name: str, archive: IO[bytes], depth: int) -> Iterator[Source]:
        if depth > limits.ARCHIVE_DEPTH:
            raise InputError(f"{name} is over the limit of {limits.ARCHIVE_DEPTH} archives within each other")
        with ExitStack() as stack:
            listed = self.unzip(name, archive, stack) if is_a(name, (".zip",)) else self.untar(name, archive, stack)
            members = index(name, listed)
            for where, files in group(members):
                if files == [where] and is_a(where, ARCHIVES):
                    with damage(where), spool() as inner, members[where].open() as packed:
                        shutil.copyfileobj(packed, inner)
                        inner.seek(0)
                        yield from self.inside(where, inner, depth + 1)
                elif self.takes(where, files):
                    if sum(members[path].size for path in files) > limits.PACKED_CLIP_BYTES:
                        raise InputError(f"{where} is over the limit of 1 GiB for a clip in an archive; unpack it")
                    with SMALL_STEPS:
                        source = Source(where, [File(path, content(members[path])) for path in files])
                    yield source

    def unzip(self, name: str, archive: IO[bytes], stack: ExitStack) -> Iterator[tuple[str, Member]]:
        zipped = stack.enter_context(zipfile.ZipFile(archive))
        for info in zipped.infolist():
            self.count(name, info.file_size)
            yield info.filename, Member(info.file_size, partial(zipped.open, info))

    def untar(self, name: str, archive: IO[bytes], stack: ExitStack) -> Iterator[tuple[str, Member]]:
        """A compressed tar file reads only forwards, and lists a clip's frames in any order, so they are set aside."""
        aside = stack.enter_context(spool())
        with tarfile.open(fileobj=archive) as tar:
            stream: IO[bytes] = tar.fileobj  # type: ignore[assignment]
            for info in tar:
                self.count(name, info.size)
                if is_a(info.name, KNOWN) and not info.isdir() and not (info.isfile() and not info.issparse()):
                    raise InputError(f"{name}/{info.name} is a link or a special file; unpack the archive first")
                start = aside.tell()
                if is_a(info.name, KNOWN):
                    shutil.copyfileobj(Part(stream, info.offset_data, info.size), aside)
                yield info.name + "/" * info.isdir(), Member(info.size, partial(Part, aside, start, info.size))
            # tarfile takes a damaged header for the end. A whole file ends in zeros; reading them checks gzip's sum.
            if set(stream.read(2**20)) != {0}:
                raise EOFError("it ends early")

    def count(self, name: str, size: int) -> None:
        self.unpacked += size
        if self.unpacked > limits.UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to over the limit of {limits.UNPACKED_BYTES >> 30} GiB; unpack it first")


class Part(io.RawIOBase):
    """A stretch of a file, read as a file of its own."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        file.seek(start)
        self.file, self.left = file, size

    def read(self, size: int = -1) -> bytes:
        data = self.file.read(self.left if size < 0 else min(size, self.left))
        self.left -= len(data)
        return data


def index(name: str, listed: Iterable[tuple[str, Member]]) -> dict[str, Member]:
    """An archive's members by their paths, as `scan` would list them once unpacked."""
    members = {}
    for count, (inner, member) in enumerate(listed):
        if count >= limits.ARCHIVE_FILES:
            raise InputError(f"{name} is over the limit of {limits.ARCHIVE_FILES:,} files in an archive")
        parts = [part for part in inner.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and not any(map(litter, parts)):
            if is_a(inner, KNOWN):
                members["/".join([name, *parts])] = member
            elif inner.endswith("/"):
                members["/".join([name, *parts, ""])] = member
    parents = {path.rstrip("/").rpartition("/")[0] + "/" for path in members}
    return {path: member for path, member in members.items() if path not in parents}


def content(member: Member) -> bytes:
    with member.open() as file:
        return file.read(member.size)


def scratch() -> Path:
    folder = cache.folder() / "scratch"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None
    return folder


def spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(SPOOL_IN_MEMORY, dir=str(scratch()))


@contextmanager
def damage(where: str) -> Iterator[None]:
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
