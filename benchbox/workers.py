"""One ordered `map` over threads, processes or a Dask cluster."""

import itertools
import multiprocessing
import os
import signal
import statistics
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import cv2
import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchbox.errors import PluginError
from benchbox.parcels import UnsendableError, deliver, pack

Item = TypeVar("Item")
Out = TypeVar("Out")

JOBS: ContextVar[int | None] = ContextVar("jobs", default=None)
WORTH_PROCESSES = 1.5
"""Seconds of remaining work above which starting processes pays."""
TASK_SECONDS = 0.025
"""Quicker items go several to a task, or handing them over would cost as much as doing them."""
TASK_ITEMS = 32
"""The most items in a task, since slow or large ones may follow quick ones."""
AHEAD = 8
"""Tasks per worker that may be under way or waiting to be collected, which bounds memory."""
FED = 8
"""The most processes for a stream. Its one reader keeps no more busy, and each takes memory."""
IDLE_SECONDS = 20
"""After this long without work a process ends, so none outlives a run that was killed."""


def cores() -> int:
    """How many cores to use: `--jobs`, or all that this process may run on."""
    process = psutil.Process()
    return JOBS.get() or (len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count()) or 1


@contextmanager
def limited(jobs: int | None) -> Iterator[None]:
    token = JOBS.set(jobs)
    try:
        yield
    finally:
        JOBS.reset(token)


@dataclass(frozen=True)
class Workers:
    """`count` local workers, or those of a Dask client. With a count of 0, the caller does the work itself."""

    count: int
    client: Any = None

    def map(self, function: Callable[[Item], Out], items: Sequence[Item], *, nogil: bool) -> Generator[Out, None, None]:
        """Results in order. BLAS keeps to one thread a task, so that they do not depend on the number of workers."""
        if not self.count or not items:
            yield from map(function, items)
        elif self.client is not None:
            submit = partial(self.client.submit, perform, partial(deliver, pack(function)), pure=False)
            yield from ordered(submit, items, AHEAD * self.count)
        elif nogil or not spreads(self.count):
            yield from on_threads(function, items, self.count if nogil else 1)
        else:
            yield from on_processes_if_slow(function, items, self.count)


INLINE = Workers(0)


def stream(function: Callable[[Item], Out], items: Iterable[Item]) -> Iterator[Out]:
    """For an unknown number of items, which may be large: threads begin, and processes take over if many come."""
    count, rest, start = cores(), iter(items), time.perf_counter()

    def opening() -> Iterator[Item]:
        for taken, item in enumerate(rest):
            yield item
            if taken >= 2 * AHEAD and time.perf_counter() - start > WORTH_PROCESSES / 5 and spreads(count):
                return

    yield from on_threads(function, opening(), count, ahead=2)
    for item in rest:
        yield from on_processes(pack(function), itertools.chain([item], rest), min(count, FED), ahead=2)


def spreads(count: int) -> bool:
    """Whether processes could help. A worker of someone else's pool may not start any."""
    return count > 1 and not multiprocessing.current_process().daemon


def perform(function: Callable[[Item], Out], task: list[Item]) -> tuple[list[Out], float]:
    # Once glibc has freed a block this large, it keeps smaller ones for reuse and spares their page faults.
    np.empty(2**24, np.uint8)
    start = time.perf_counter()
    return list(map(function, task)), time.perf_counter() - start


def ordered(submit: Callable[[list[Item]], Any], items: Iterable[Item], held: int) -> Iterator[Any]:
    """Each item's result, given a way to `perform` a task somewhere."""
    rest, size = iter(items), 1
    futures: deque[Any] = deque()
    while True:
        while len(futures) < held and (task := list(itertools.islice(rest, size))):
            futures.append(submit(task))
        if not futures:
            return
        results, seconds = futures.popleft().result()
        size = min(int(len(results) * TASK_SECONDS / max(seconds, TASK_SECONDS / 2)), TASK_ITEMS) or 1
        yield from results


@contextmanager
def threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """Even one worker is a thread of its own, which leaves the main one free to hear Ctrl-C."""
    pool, opencv = ThreadPoolExecutor(count), cv2.getNumThreads()
    try:
        cv2.setNumThreads(1)
        with threadpool_limits(1):
            yield pool
    except Exception:
        pool.shutdown(cancel_futures=True)
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        cv2.setNumThreads(opencv)


def on_threads(function: Callable[[Item], Out], items: Iterable[Item], count: int, ahead: int = AHEAD) -> Iterator[Out]:
    with threads(count) as pool:
        yield from ordered(lambda task: pool.submit(perform, function, task), items, ahead * count)


def on_processes_if_slow(function: Callable[[Item], Out], items: Sequence[Item], count: int) -> Iterator[Out]:
    """Begin in this process, and hand the rest to others once it is clear that there is enough of it."""
    seconds: deque[float] = deque(maxlen=9)
    done, tried = 0, False
    with threads(1) as pool:
        while (left := len(items) - done) > 0:
            known = done > 1 or sum(seconds) > WORTH_PROCESSES  # The first task also pays for imports.
            if not tried and done and known and left > 1 and statistics.median_low(seconds) * left > WORTH_PROCESSES:
                tried = True
                try:
                    for result in on_processes(pack(function), items[done:], min(count, left)):
                        done += 1
                        yield result
                except UnsendableError:
                    pass
                except PluginError as error:
                    # Code pickled by value has lost its file name; failing again here gives a readable traceback.
                    if "<dynamic-code>" in str(error):
                        function(items[done])
                    raise
                continue
            start = time.perf_counter()
            result = pool.submit(function, items[done]).result()
            seconds.append(time.perf_counter() - start)
            done += 1
            yield result


def on_processes(parcel: bytes, items: Iterable[Any], count: int, ahead: int = AHEAD) -> Iterator[Any]:
    import loky

    single = dict.fromkeys(
        ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
    )
    # Fresh processes each time: ones kept from earlier work could hold a module that has since been reloaded.
    pool = loky.ProcessPoolExecutor(
        count,
        timeout=IDLE_SECONDS,
        env=single,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    try:
        yield from ordered(partial(pool.submit, perform, partial(deliver, parcel)), items, ahead * count)
    except BrokenExecutor as error:
        raise PluginError(f"a worker process died: {error}") from None
    finally:
        pool.shutdown(kill_workers=True)
