"""The files that `--data` holds, read in the same way from a folder and from an archive."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from benchbox.core.errors import InputError
from benchbox.datasets.formats import archives, names, walk
from benchbox.datasets.formats.sources import File, Source

PREVIEW_BYTES = 2**16
OUTLINE_EXTENSIONS = (".txt", ".csv", ".tsv", ".xy", ".dat")
ANNOTATION_EXTENSIONS = (".json", ".tps", ".yaml", ".yml", *OUTLINE_EXTENSIONS)


@dataclass(frozen=True)
class DataFiles:
    """The files below a folder or inside an archive. Paths are absolute, and lead through an archive as a folder."""

    root: str
    """The path of the folder or the archive, which ends in a slash."""
    paths: Sequence[str]
    archive_members: Mapping[str, archives.Member] | None = None
    """None if the files are on disk."""

    def with_extension(self, *extensions: str) -> list[str]:
        return [path for path in self.paths if names.has_extension(path, extensions)]

    def relative_name(self, path: str) -> str:
        """Return the path below the root. Unlike the whole path, it can be published in a result."""
        return names.portable_path(path.removeprefix(self.root))

    def open(self, path: str) -> IO[bytes] | io.RawIOBase:
        if self.archive_members and path in self.archive_members:
            return self.archive_members[path].open()
        return File(path).open()

    def read_bytes(self, path: str, max_bytes: int) -> bytes:
        with self.open(path) as file:
            in_archive = self.archive_members and self.archive_members.get(path)
            size = in_archive.size if in_archive else os.fstat(file.fileno()).st_size
            if size > max_bytes:
                raise InputError(f"{path} is over the limit of {max_bytes >> 20:,} MiB for such a file; split it")
            return file.read(size)

    def read_text(self, path: str, max_bytes: int) -> str:
        try:
            return self.read_bytes(path, max_bytes).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text; save it as UTF-8 (in a spreadsheet, 'CSV UTF-8')") from None

    def preview(self, path: str) -> str:
        """Return the ASCII characters at the start of a file, so that its kind shows whatever its encoding."""
        with self.open(path) as file:
            return file.read(PREVIEW_BYTES).replace(b"\0", b"").decode("ascii", "ignore")

    def source_at(self, path: Path) -> Source:
        """Return the files of the one clip at a path."""
        return (
            walk.clip_source_in_archive(self.archive_members, path)
            if self.archive_members
            else walk.clip_source_on_disk(path)
        )


def files_on_disk(path: Path) -> DataFiles:
    """List the files below a folder, or the one file that the path names."""
    if path.is_dir():
        return DataFiles(names.absolute_posix_path(path).rstrip("/") + "/", walk.list_files(path))
    return DataFiles(names.absolute_posix_path(path.parent).rstrip("/") + "/", [names.absolute_posix_path(path)])


@contextmanager
def open_lone_archive(files: DataFiles) -> Iterator[DataFiles]:
    """Give the members of an archive if it is the only readable file, and otherwise the files themselves."""
    readable = files.with_extension(*names.READABLE_FORMATS)
    if len(readable) != 1 or not names.has_extension(readable[0], names.ARCHIVES):
        yield files
        return
    [archive] = readable
    check_unpacked_size = partial(walk.SourceFinder(bool).add_unpacked_bytes, archive)
    with (
        archives.report_damaged_archive(archive),
        File(archive).open() as file,
        archives.open_archive(archive, file, check_unpacked_size) as members,
    ):
        yield DataFiles(f"{archive}/", sorted(members), members)
