"""The cache folder: checksummed entries, and a bound on their size."""

import hashlib
import os
import platform
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import platformdirs
import psutil
from zlib_ng import zlib_ng

from benchbox.core import files
from benchbox.core.errors import InputError

SECTIONS = {"features": "features", "masks": "decoded clips", "datasets": "dataset indexes"}
DEFAULT_GIB = 10.0
DAY = 24 * 3600


def folder() -> Path:
    return Path(os.environ.get("BENCHBOX_CACHE") or platformdirs.user_cache_dir("benchbox-shapes")).absolute()


def limit() -> int:
    """The bytes that the cache is trimmed to."""
    text = os.environ.get("BENCHBOX_CACHE_GIB", DEFAULT_GIB)
    try:
        return int(float(text) * 2**30)
    except (ValueError, OverflowError):
        raise InputError(f"BENCHBOX_CACHE_GIB is {text!r}; give a number of GiB") from None


def digest_key(*parts: Any) -> str:
    """A digest of plain values, whatever the order of their dictionaries."""
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


def entry_path(shelf: str, name: str) -> Path:
    return folder() / shelf / f"{name}.entry"


def write(path: Path, content: bytes) -> None:
    try:
        files.write_atomically(path, checksum(path, content) + content)
    except InputError:
        if bytes(read(path) or b"") != content:  # Windows cannot replace an entry that another run is reading.
            raise


def drop(paths: Iterable[Path]) -> None:
    """Delete entries, but not those that are read-only, or open on Windows."""
    for path in paths:
        with suppress(OSError):
            path.unlink()


def read(path: Path) -> memoryview | None:
    """An entry's content, or None if it is absent or damaged."""
    try:
        with path.open("rb", buffering=0) as file:
            data = memoryview(file.readall())
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)  # Marks it as used; a read-only cache still serves.
    return data[4:] if data[:4] == checksum(path, data[4:]) else None


def checksum(path: Path, content: bytes | memoryview) -> bytes:
    return zlib_ng.crc32(content, zlib_ng.crc32(path.name.encode())).to_bytes(4)


def entries(shelf: str) -> list[tuple[float, int, str]]:
    """The last use, size and name of each entry. Other files in the folder are not ours to count or delete."""
    found = []
    with suppress(OSError), os.scandir(folder() / shelf) as listing:
        for file in listing:
            if file.name.endswith(".entry") or file.name.startswith(".partial-"):
                with suppress(FileNotFoundError):  # Another run may be trimming.
                    found.append((file.stat().st_mtime, file.stat().st_size, file.name))
    return found


@contextmanager
def trimmed() -> Iterator[None]:
    """Trim afterwards if entries came meanwhile. Looking at every one would delay a run that adds none."""

    def changes() -> list[int]:
        return [path.stat().st_mtime_ns for shelf in SECTIONS if (path := folder() / shelf).is_dir()]

    before = changes()
    yield
    if changes() != before:
        trim()


def trim() -> None:
    """Delete the least recently used entries beyond the limit, sparing a day's masks, which a run may be reading."""
    found = [(used, size, shelf, name) for shelf in SECTIONS for used, size, name in entries(shelf)]
    excess = sum(size for _, size, _, _ in found) - limit()
    for used, size, shelf, name in sorted(found) if excess > 0 else ():
        if excess > 0 and (shelf != "masks" or used < time.time() - DAY):
            drop([folder() / shelf / name])
            excess -= size


def clear() -> None:
    drop(folder() / shelf / name for shelf in SECTIONS for _, _, name in entries(shelf))
    for kernels in folder().glob("kernels/benchbox-*"):
        shutil.rmtree(kernels, ignore_errors=True)
    sweep()
    if left := sum(len(entries(shelf)) for shelf in SECTIONS):
        raise InputError(f"cannot delete {left:,} entries of {folder()}: they are read-only or in use")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. If the process is killed, the next one deletes it."""
    sweep()
    path = folder() / "scratch" / f"{digest_key(platform.node())}-{os.getpid()}-{uuid.uuid4().hex}"
    try:
        path.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"cannot write to the cache {folder()}: {error.strerror}; set BENCHBOX_CACHE") from None
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def sweep() -> None:
    """Delete the scratch folders of this machine's killed runs."""
    for path in (folder() / "scratch").glob(f"{digest_key(platform.node())}-*"):
        if not psutil.pid_exists(int(path.name.split("-")[1])):
            shutil.rmtree(path, ignore_errors=True)
