"""One way through folders and archives, however they nest."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from benchbox.core.errors import InputError
from benchbox.datasets.formats import archives, images, limits
from benchbox.datasets.formats.names import ARCHIVES, IMAGES, KNOWN, absolute_posix_path, has_extension, is_system_file
from benchbox.datasets.formats.sources import File, Source


def list_files(path: Path) -> list[str]:
    """The files on disk, and the folders with nothing to read in them, ending in a slash."""
    if not path.is_dir():
        return [absolute_posix_path(path)] if has_extension(path.name, KNOWN) else []
    try:
        return list(below(absolute_posix_path(path).rstrip("/"), (os.path.realpath(path),)))
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None


def below(folder: str, trail: tuple[str, ...]) -> Iterator[str]:
    """`trail` holds the real paths of the folders being walked, this one last, so that links cannot lead in circles."""
    empty = True
    for entry in sorted(os.scandir(folder + "/"), key=lambda entry: entry.name):
        if is_system_file(entry.name):
            continue
        if entry.is_dir():
            empty = False
            real = os.path.realpath(entry) if entry.is_symlink() else os.path.join(trail[-1], entry.name)  # noqa: PTH118
            if real not in trail:
                yield from below(f"{folder}/{entry.name}", (*trail, real))
        elif has_extension(entry.name, KNOWN):
            if not entry.is_file():
                raise InputError(f"cannot read {entry.path}: it is a broken link, or not an ordinary file")
            empty = False
            yield f"{folder}/{entry.name}"
        elif entry.is_file():
            yield f"{folder}/{entry.name}"
    if empty:
        yield folder + "/"


def group(paths: Iterable[str], file: Callable[[str], File], *, still: bool) -> list[tuple[str, list[str]]]:
    """Each source's path and files. Images go together by their folder, unless they are shapes or clips themselves."""
    if still:
        return [(path, [path]) for path in sorted(paths) if not path.endswith("/")]
    groups = defaultdict[str, list[str]](list)
    for path in paths:
        if path.endswith("/"):
            groups.setdefault(path[:-1], [])
        else:
            groups[path.rpartition("/")[0] if has_extension(path, IMAGES) else path].append(path)
    for where, files in list(groups.items()):
        if files and has_extension(files[0], IMAGES) and images.has_several_frames(file(min(files))):
            groups.update({path: [path] for path in groups.pop(where)})
    return sorted(groups.items())


def source_at(path: Path) -> Source:
    """The one clip at a path on disk."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        raise InputError(f"{path} does not exist")
    where = absolute_posix_path(path)
    return Source(
        where, [File(file) for file in frames_in(where, list_files(path))] if path.is_dir() else [File(where)]
    )


def source_in(members: Mapping[str, archives.Member], path: Path) -> Source:
    """The one clip at a path that leads into an archive."""
    where = path.as_posix()
    if where in members:
        return unpacked(where, [where], members)
    return unpacked(where, frames_in(where, (name for name in members if name.startswith(f"{where}/"))), members)


def frames_in(folder: str, paths: Iterable[str]) -> list[str]:
    found = [path for path in paths if has_extension(path, IMAGES)]
    folders = {path.rpartition("/")[0] for path in found}
    if len(folders) != 1:
        holds = f"images in {len(folders)} folders" if folders else "no images"
        raise InputError(f"{folder} holds {holds}; a clip is one folder of images, a video or an array")
    return found


def unpacked(where: str, paths: Sequence[str], members: Mapping[str, archives.Member]) -> Source:
    if sum(members[path].size for path in paths) > limits.PACKED_CLIP_BYTES:
        raise InputError(f"{where} is over the limit of 1 GiB for a clip in an archive; unpack it")
    return Source(where, [File(path, members[path].read()) for path in paths])


@dataclass
class SourceFinder:
    """Gives the sources whose path is `wanted`, reading archives as it goes."""

    wanted: Callable[[str], object]
    needed: Callable[[str], bool] = bool
    """Of those that are wanted, the others are only listed."""
    still: bool = False
    """Whether each image is a source of its own."""
    passed: list[str] = field(default_factory=list)
    """The sources with files that were not wanted."""
    unread: list[str] = field(default_factory=list)
    """The files of kinds that no reader knows."""
    size: int = 0
    """Of all that was unpacked."""

    def sources(self, paths: Iterable[str]) -> Iterator[Source]:
        for where, files in group(paths, File, still=self.still):
            if files == [where] and has_extension(where, ARCHIVES):
                with archives.report_damaged_archive(where), Path(where).open("rb") as archive:
                    yield from self.inside(where, archive, depth=1)
            elif self.takes(where, files):
                yield Source(where, list(map(File, files)), self.needed(where))

    def takes(self, where: str, files: Sequence[str]) -> bool:
        if files and not has_extension(files[0], KNOWN):
            self.unread.append(where)
            return False
        wanted = bool(self.wanted(where))
        if files and not wanted:
            self.passed.append(where)
        return wanted

    def inside(self, name: str, archive: IO[bytes], depth: int) -> Iterator[Source]:
        if depth > limits.ARCHIVE_DEPTH:
            raise InputError(f"{name} is over the limit of {limits.ARCHIVE_DEPTH} archives within each other")
        with archives.open_archive(name, archive, partial(self.count, name)) as members:
            for where, files in group(members, lambda path: unpacked(path, [path], members).files[0], still=self.still):
                if files == [where] and has_extension(where, ARCHIVES):
                    with (
                        archives.report_damaged_archive(where),
                        archives.spool() as inner,
                        members[where].open() as packed,
                    ):
                        shutil.copyfileobj(packed, inner)
                        inner.seek(0)
                        yield from self.inside(where, inner, depth + 1)
                elif self.takes(where, files):
                    listed = Source(where, list(map(File, files)), needed=False)
                    yield unpacked(where, files, members) if self.needed(where) else listed

    def count(self, name: str, size: int) -> None:
        self.size += size
        if self.size > limits.UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to over the limit of {limits.UNPACKED_BYTES >> 30} GiB; unpack it first")
