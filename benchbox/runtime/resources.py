"""The cores and memory that this process may use, within its container's limits."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import loky
import psutil

JOBS: ContextVar[int | None] = ContextVar("jobs", default=None)
CGROUP = Path("/sys/fs/cgroup")
MEMORY_FILES = [("memory.max", "memory.stat", "anon"), ("memory/memory.limit_in_bytes", "memory/memory.stat", "rss")]
"""For each version of cgroups: the limit, the statistics, and their line for memory that cannot be reclaimed."""


def usable_cores() -> int:
    return JOBS.get() or int(loky.cpu_count())


@contextmanager
def limit_cores(jobs: int | None) -> Iterator[None]:
    token = JOBS.set(jobs)
    try:
        yield
    finally:
        JOBS.reset(token)


def free_memory() -> int:
    free = psutil.virtual_memory().available
    for limit, statistics, held in MEMORY_FILES:
        with suppress(OSError, ValueError):  # There is no such cgroup, or its limit is "max".
            used = dict(line.split() for line in (CGROUP / statistics).read_text().splitlines())[held]
            free = min(free, int((CGROUP / limit).read_text()) - int(used))
    return free
