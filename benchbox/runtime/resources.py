"""The cores and memory that this process may use, within its container's limits."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import psutil

CORE_LIMIT: ContextVar[int | None] = ContextVar("core_limit", default=None)
CGROUP = Path("/sys/fs/cgroup")
CGROUP_MEMORY_FILES = [
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "rss"),
]
"""For each version of cgroups: the limit's file, the statistics' file, and its key for memory that cannot be freed."""


def usable_cores() -> int:
    """Return the number of cores that `--jobs` allows or, by default, that this process may use."""
    if limit := CORE_LIMIT.get():
        return limit
    import joblib

    return int(joblib.cpu_count())


@contextmanager
def limit_cores(jobs: int | None) -> Iterator[None]:
    """Make `usable_cores` return `jobs` inside the block. None means all cores."""
    token = CORE_LIMIT.set(jobs)
    try:
        yield
    finally:
        CORE_LIMIT.reset(token)


def free_memory() -> int:
    """Return the number of bytes that this process may still allocate."""
    free_bytes = psutil.virtual_memory().available
    for limit_file, statistics_file, used_key in CGROUP_MEMORY_FILES:
        with suppress(OSError, ValueError):  # There is no such cgroup, or its limit is "max".
            statistics = dict(line.split() for line in (CGROUP / statistics_file).read_text().splitlines())
            free_bytes = min(free_bytes, int((CGROUP / limit_file).read_text()) - int(statistics[used_key]))
    return free_bytes
