"""The cache folder: entries with checksums, a limit on their total size, and scratch folders."""

import hashlib
import os
import platform
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import platformdirs
import psutil
from zlib_ng import zlib_ng

from benchbox.core import files
from benchbox.core.errors import InputError

SECTIONS = {"features": "features", "masks": "decoded clips", "datasets": "dataset indexes"}
"""The subfolders that hold entries, and what `benchbox cache` calls them."""
DEFAULT_GIB = 10.0
SECONDS_PER_DAY = 24 * 3600
CHECKSUM_BYTES = 4


class EntryInfo(NamedTuple):
    """One file in the cache. Entries sort from the least recently used."""

    last_used: float
    size: int
    section: str
    name: str

    @property
    def path(self) -> Path:
        return cache_folder() / self.section / self.name


def cache_folder() -> Path:
    """Return the cache folder."""
    return Path(os.environ.get("BENCHBOX_CACHE") or platformdirs.user_cache_dir("benchbox-shapes")).absolute()


def size_limit_bytes() -> int:
    """Return the number of bytes that the cache is trimmed to."""
    gibibytes = os.environ.get("BENCHBOX_CACHE_GIB", DEFAULT_GIB)
    try:
        return int(float(gibibytes) * 2**30)
    except (ValueError, OverflowError):
        raise InputError(f"BENCHBOX_CACHE_GIB is {gibibytes!r}; give a number of GiB") from None


def digest_key(*values: Any) -> str:
    """Return a digest of values that JSON can hold. The order of a dictionary's keys does not matter."""
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:32]


def entry_path(section: str, key: str) -> Path:
    """Return the file of an entry in one of the `SECTIONS`."""
    return cache_folder() / section / f"{key}.entry"


def write_entry(path: Path, content: bytes) -> None:
    """Write an entry atomically, with a checksum."""
    try:
        files.write_atomically(path, entry_checksum(path, content) + content)
    except InputError:
        if bytes(read_entry(path) or b"") != content:  # Windows cannot replace an entry that another run is reading.
            raise


def read_entry(path: Path) -> memoryview | None:
    """Return an entry's content, or None if it is missing or damaged."""
    try:
        with path.open("rb", buffering=0) as file:
            stored_bytes = memoryview(file.readall())
    except OSError:
        return None
    with suppress(OSError):  # A read-only cache can still be read.
        os.utime(path)  # Mark the entry as recently used.
    checksum, content = stored_bytes[:CHECKSUM_BYTES], stored_bytes[CHECKSUM_BYTES:]
    return content if checksum == entry_checksum(path, content) else None


def entry_checksum(path: Path, content: bytes | memoryview) -> bytes:
    """Return the CRC-32 of an entry's name and content."""
    return zlib_ng.crc32(content, zlib_ng.crc32(path.name.encode())).to_bytes(CHECKSUM_BYTES)


def list_entries(sections: Iterable[str] = SECTIONS) -> list[EntryInfo]:
    """List the entries of some sections. Other files in their folders are never counted or deleted."""
    entries = []
    for section in sections:
        with suppress(OSError), os.scandir(cache_folder() / section) as listing:
            for file in listing:
                if file.name.endswith(".entry") or file.name.startswith(".partial-"):
                    with suppress(FileNotFoundError):  # Another run may be trimming the cache.
                        entries.append(EntryInfo(file.stat().st_mtime, file.stat().st_size, section, file.name))
    return entries


def delete_entry(entry: EntryInfo) -> None:
    """Delete an entry, unless it is read-only or, on Windows, open."""
    with suppress(OSError):
        entry.path.unlink()


@contextmanager
def trim_afterwards() -> Iterator[None]:
    """Trim the cache after the block if entries were added. Listing them all would delay a run that adds none."""

    def modification_times() -> list[int]:
        return [path.stat().st_mtime_ns for section in SECTIONS if (path := cache_folder() / section).is_dir()]

    times_before = modification_times()
    yield
    if modification_times() != times_before:
        trim_to_limit()


def trim_to_limit() -> None:
    """Delete the least recently used entries. Masks that were used within a day are kept, as a run may need them."""
    entries = list_entries()
    excess_bytes = sum(entry.size for entry in entries) - size_limit_bytes()
    if excess_bytes <= 0:
        return
    for entry in sorted(entries):
        if excess_bytes > 0 and (entry.section != "masks" or entry.last_used < time.time() - SECONDS_PER_DAY):
            delete_entry(entry)
            excess_bytes -= entry.size


def clear() -> None:
    """Delete all entries, compiled kernels and abandoned scratch folders."""
    for entry in list_entries():
        delete_entry(entry)
    for kernel_folder in cache_folder().glob("kernels/benchbox-*"):
        shutil.rmtree(kernel_folder, ignore_errors=True)
    delete_abandoned_scratch_folders()
    if remaining := list_entries():
        raise InputError(f"cannot delete {len(remaining):,} entries of {cache_folder()}: they are read-only or in use")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Give a temporary folder in the cache. If the process is killed, the next run deletes the folder."""
    delete_abandoned_scratch_folders()
    path = cache_folder() / "scratch" / f"{digest_key(platform.node())}-{os.getpid()}-{uuid.uuid4().hex}"
    try:
        path.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"cannot write to the cache {cache_folder()}: {error.strerror}; set BENCHBOX_CACHE") from None
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def delete_abandoned_scratch_folders() -> None:
    """Delete the scratch folders of this machine's processes that no longer run."""
    for path in (cache_folder() / "scratch").glob(f"{digest_key(platform.node())}-*"):
        process_id = int(path.name.split("-")[1])
        if not psutil.pid_exists(process_id):
            shutil.rmtree(path, ignore_errors=True)
