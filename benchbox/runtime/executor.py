"""Where a command's work is done."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from benchbox.core.errors import InputError
from benchbox.runtime import cache, cluster
from benchbox.runtime.parallel import Workers
from benchbox.runtime.resources import limit_cores, usable_cores


@dataclass(frozen=True)
class Executor:
    """Where and how work is done. Nothing here changes a number."""

    workers: Workers
    folder: Path
    cached: bool


@contextmanager
def open_executor(jobs: int | None = None, scheduler: Any = None, *, cached: bool = True) -> Iterator[Executor]:
    if jobs is not None and not (isinstance(jobs, Integral) and jobs >= 1):
        raise InputError(f"--jobs must be at least 1, not {jobs}")
    with ExitStack() as stack:
        stack.enter_context(limit_cores(jobs))
        stack.enter_context(cache.trimmed())
        folder = stack.enter_context(cache.scratch_folder())
        workers = (
            Workers(usable_cores()) if scheduler is None else stack.enter_context(cluster.connect(scheduler, folder))
        )
        yield Executor(workers, folder, cached)
