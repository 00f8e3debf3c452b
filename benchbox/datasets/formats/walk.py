"""One way through folders and archives, however they nest."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from benchbox.core.errors import InputError
from benchbox.datasets.formats import archives, limits
from benchbox.datasets.formats.names import ARCHIVES, IMAGES, KNOWN, absolute, is_a, litter


class File(NamedTuple):
    where: str
    """Its path, which for a member of an archive goes on through the archive."""
    content: bytes | None = None
    """None for a file on disk."""

    def read(self) -> bytes:
        if self.content is not None:
            return self.content
        try:
            with open(self.where, "rb", buffering=0) as file:  # noqa: PTH123 (a million files may pass here)
                return file.read()
        except OSError as error:
            raise InputError(f"cannot read {self.where}: {error.strerror}") from None


@dataclass(frozen=True)
class Source:
    """What may be one clip: a folder's images, a video or an array. A folder with nothing to read has no files."""

    where: str
    files: Sequence[File]


def scan(path: Path) -> list[str]:
    """The files on disk that may hold clips, and the folders that hold none, ending in a slash."""
    if not path.is_dir():
        return [absolute(path)] if is_a(path.name, KNOWN) else []
    try:
        return list(below(absolute(path).rstrip("/"), (os.path.realpath(path),)))
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None


def below(folder: str, trail: tuple[str, ...]) -> Iterator[str]:
    """`trail` holds the real paths of the folders being walked, this one last, so that links cannot lead in circles."""
    empty = True
    for entry in sorted(os.scandir(folder + "/"), key=lambda entry: entry.name):
        if litter(entry.name):
            continue
        if entry.is_dir():
            empty = False
            real = os.path.realpath(entry) if entry.is_symlink() else os.path.join(trail[-1], entry.name)  # noqa: PTH118
            if real not in trail:
                yield from below(f"{folder}/{entry.name}", (*trail, real))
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
                with archives.damage(where), Path(where).open("rb") as archive:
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
        with archives.opened(name, archive, partial(self.count, name)) as members:
            for where, files in group(members):
                if files == [where] and is_a(where, ARCHIVES):
                    with archives.damage(where), archives.spool() as inner, members[where].open() as packed:
                        shutil.copyfileobj(packed, inner)
                        inner.seek(0)
                        yield from self.inside(where, inner, depth + 1)
                elif self.takes(where, files):
                    if sum(members[path].size for path in files) > limits.PACKED_CLIP_BYTES:
                        raise InputError(f"{where} is over the limit of 1 GiB for a clip in an archive; unpack it")
                    yield Source(where, [File(path, members[path].read()) for path in files])

    def count(self, name: str, size: int) -> None:
        self.unpacked += size
        if self.unpacked > limits.UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to over the limit of {limits.UNPACKED_BYTES >> 30} GiB; unpack it first")
