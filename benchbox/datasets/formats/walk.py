"""Finding clips in folders and archives, however they are nested."""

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
from benchbox.datasets.formats.names import (
    ARCHIVES,
    IMAGES,
    READABLE_FORMATS,
    absolute_posix_path,
    has_extension,
    is_system_file,
)
from benchbox.datasets.formats.sources import File, Source


def list_files(path: Path) -> list[str]:
    """The files at or below a path on disk. Folders with nothing to read in them are listed too, ending in a slash."""
    if not path.is_dir():
        return [absolute_posix_path(path)] if has_extension(path.name, READABLE_FORMATS) else []
    try:
        return list(scan_folder(absolute_posix_path(path).rstrip("/"), (os.path.realpath(path),)))
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None


def scan_folder(folder: str, real_ancestors: tuple[str, ...]) -> Iterator[str]:
    """`real_ancestors` are the real paths from the top folder to this one. They keep links from leading in circles."""
    is_empty = True
    for entry in sorted(os.scandir(folder + "/"), key=lambda entry: entry.name):
        if is_system_file(entry.name):
            continue
        if entry.is_dir():
            is_empty = False
            real_path = os.path.realpath(entry) if entry.is_symlink() else str(Path(real_ancestors[-1], entry.name))
            if real_path not in real_ancestors:
                yield from scan_folder(f"{folder}/{entry.name}", (*real_ancestors, real_path))
        elif has_extension(entry.name, READABLE_FORMATS):
            if not entry.is_file():
                raise InputError(f"cannot read {entry.path}: it is a broken link, or not an ordinary file")
            is_empty = False
            yield f"{folder}/{entry.name}"
        elif entry.is_file():
            yield f"{folder}/{entry.name}"
    if is_empty:
        yield folder + "/"


def group_files_by_clip(
    paths: Iterable[str], open_file: Callable[[str], File], *, still: bool
) -> list[tuple[str, list[str]]]:
    """Each clip's path and files. The images of a folder go together, unless they are shapes or clips themselves."""
    if still:
        return [(path, [path]) for path in sorted(paths) if not path.endswith("/")]
    files_by_clip = defaultdict[str, list[str]](list)
    for path in paths:
        if path.endswith("/"):
            files_by_clip.setdefault(path[:-1], [])
        else:
            files_by_clip[path.rpartition("/")[0] if has_extension(path, IMAGES) else path].append(path)
    for clip_path, files in list(files_by_clip.items()):
        if files and has_extension(files[0], IMAGES) and images.has_several_frames(open_file(min(files))):
            files_by_clip.update({path: [path] for path in files_by_clip.pop(clip_path)})
    return sorted(files_by_clip.items())


def clip_source_on_disk(path: Path) -> Source:
    """The one clip at a path on disk."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        raise InputError(f"{path} does not exist")
    clip_path = absolute_posix_path(path)
    file_paths = frame_paths_in(clip_path, list_files(path)) if path.is_dir() else [clip_path]
    return Source(clip_path, [File(file_path) for file_path in file_paths])


def clip_source_in_archive(members: Mapping[str, archives.Member], path: Path) -> Source:
    """The one clip at a path that leads into an archive."""
    clip_path = path.as_posix()
    if clip_path in members:
        return unpack_source(clip_path, [clip_path], members)
    paths_below = (member_path for member_path in members if member_path.startswith(f"{clip_path}/"))
    return unpack_source(clip_path, frame_paths_in(clip_path, paths_below), members)


def frame_paths_in(folder: str, paths: Iterable[str]) -> list[str]:
    """The images among the paths below a folder. They must all lie side by side."""
    image_paths = [path for path in paths if has_extension(path, IMAGES)]
    image_folders = {path.rpartition("/")[0] for path in image_paths}
    if len(image_folders) != 1:
        contents = f"images in {len(image_folders)} folders" if image_folders else "no images"
        raise InputError(f"{folder} holds {contents}; a clip is one folder of images, a video or an array")
    return image_paths


def unpack_source(clip_path: str, file_paths: Sequence[str], members: Mapping[str, archives.Member]) -> Source:
    """Read a clip's files out of an archive into memory."""
    if sum(members[path].size for path in file_paths) > limits.PACKED_CLIP_BYTES:
        raise InputError(f"{clip_path} is over the limit of 1 GiB for a clip in an archive; unpack it")
    return Source(clip_path, [File(path, members[path].read()) for path in file_paths])


@dataclass
class SourceFinder:
    """Finds the clips whose paths match, and opens archives as it goes."""

    matches: Callable[[str], object]
    needed: Callable[[str], bool] = bool
    """Whether a matching clip will be decoded. If not, its files are only listed."""
    still: bool = False
    """Whether each image is a shape of its own, and not a frame."""
    unmatched_paths: list[str] = field(default_factory=list)
    """The clips that were passed over, because their paths do not match."""
    unknown_format_paths: list[str] = field(default_factory=list)
    """The files of kinds that no reader knows."""
    unpacked_bytes: int = 0

    def sources(self, paths: Iterable[str]) -> Iterator[Source]:
        """The matching clips among these files on disk, and in the archives among them."""
        for clip_path, files in group_files_by_clip(paths, File, still=self.still):
            if files == [clip_path] and has_extension(clip_path, ARCHIVES):
                with archives.report_damaged_archive(clip_path), Path(clip_path).open("rb") as archive:
                    yield from self.sources_in_archive(clip_path, archive, depth=1)
            elif self.accept_or_record(clip_path, files):
                yield Source(clip_path, list(map(File, files)), self.needed(clip_path))

    def accept_or_record(self, clip_path: str, files: Sequence[str]) -> bool:
        """Whether to give this clip. If not, its path is recorded with the reason."""
        if files and not has_extension(files[0], READABLE_FORMATS):
            self.unknown_format_paths.append(clip_path)
            return False
        is_match = bool(self.matches(clip_path))
        if files and not is_match:
            self.unmatched_paths.append(clip_path)
        return is_match

    def sources_in_archive(self, archive_path: str, archive: IO[bytes], depth: int) -> Iterator[Source]:
        if depth > limits.ARCHIVE_DEPTH:
            raise InputError(f"{archive_path} is over the limit of {limits.ARCHIVE_DEPTH} archives within each other")
        with archives.open_archive(archive_path, archive, partial(self.add_unpacked_bytes, archive_path)) as members:

            def open_member(path: str) -> File:
                return unpack_source(path, [path], members).files[0]

            for clip_path, files in group_files_by_clip(members, open_member, still=self.still):
                if files == [clip_path] and has_extension(clip_path, ARCHIVES):
                    with (
                        archives.report_damaged_archive(clip_path),
                        archives.temporary_file() as inner_archive,
                        members[clip_path].open() as packed,
                    ):
                        shutil.copyfileobj(packed, inner_archive)
                        inner_archive.seek(0)
                        yield from self.sources_in_archive(clip_path, inner_archive, depth + 1)
                elif not self.accept_or_record(clip_path, files):
                    continue
                elif self.needed(clip_path):
                    yield unpack_source(clip_path, files, members)
                else:
                    yield Source(clip_path, list(map(File, files)), needed=False)

    def add_unpacked_bytes(self, archive_path: str, byte_count: int) -> None:
        """Count an archive's member towards the limit on all that is unpacked."""
        self.unpacked_bytes += byte_count
        if self.unpacked_bytes > limits.UNPACKED_BYTES:
            raise InputError(
                f"{archive_path} unpacks to over the limit of {limits.UNPACKED_BYTES >> 30} GiB; unpack it first"
            )


def reopen_sources(clip_paths: Iterable[str]) -> Iterator[Source]:
    """The clips at these paths, each of which lies on disk or leads into an archive."""
    packed_paths: set[str] = set()
    archive_paths: set[str] = set()
    for clip_path in dict.fromkeys(clip_paths):
        path = Path(clip_path)
        if path.exists():
            yield clip_source_on_disk(path)
        else:
            packed_paths.add(clip_path)
            archive_paths.update(parent.as_posix() for parent in path.parents if parent.is_file())
    yield from SourceFinder(packed_paths.__contains__).sources(archive_paths)
