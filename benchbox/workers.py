"""One ordered `map` over threads, processes or a Dask cluster."""

import functools
import os
import pickle
import signal
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

import psutil
from threadpoolctl import threadpool_limits

from benchbox import sources
from benchbox.errors import InputError, PluginError

Item = TypeVar("Item")
Out = TypeVar("Out")

JOBS: ContextVar[int | None] = ContextVar("jobs", default=None)
WORTH_PROCESSES = 1.5
"""Seconds of remaining work above which starting processes pays."""
AHEAD = 8
"""Tasks per worker that may be under way or waiting to be collected, which bounds memory."""
IDLE_SECONDS = 20
"""After this long without work a process ends, so none outlives a run that was killed."""
UNPACKING = threading.Lock()


class UnsendableError(InputError):
    """A function cannot be rebuilt in another process."""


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
            submit = functools.partial(self.client.submit, deliver, pack(function), pure=False)
            yield from ordered(submit, items, AHEAD * self.count)
        elif nogil or self.count == 1:
            yield from on_threads(function, items, self.count)
        else:
            yield from on_processes_if_slow(function, items, self.count)


INLINE = Workers(0)


def ordered(submit: Callable[[Item], Any], items: Iterable[Item], held: int) -> Iterator[Any]:
    futures: deque[Any] = deque()
    for item in items:
        futures.append(submit(item))
        if len(futures) >= held:
            yield futures.popleft().result()
    while futures:
        yield futures.popleft().result()


@contextmanager
def threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """Even one worker is a thread of its own, which leaves the main one free to hear Ctrl-C."""
    pool = ThreadPoolExecutor(count)
    try:
        with threadpool_limits(1):
            yield pool
    except Exception:
        pool.shutdown(cancel_futures=True)
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def on_threads(function: Callable[[Item], Out], items: Iterable[Item], count: int, ahead: int = AHEAD) -> Iterator[Out]:
    with threads(count) as pool:
        yield from ordered(lambda item: pool.submit(function, item), items, ahead * count)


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
                    for result in on_processes(pack(function), items[done:], count):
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


def on_processes(parcel: bytes, items: Sequence[Any], count: int) -> Iterator[Any]:
    import loky

    single = dict.fromkeys(
        ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
    )
    # Fresh processes each time: ones kept from earlier work could hold a module that has since been reloaded.
    pool = loky.ProcessPoolExecutor(
        min(count, len(items)),
        timeout=IDLE_SECONDS,
        env=single,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    try:
        yield from ordered(functools.partial(pool.submit, deliver, parcel), items, AHEAD * count)
    except BrokenExecutor as error:
        raise PluginError(f"a worker process died: {error}") from None
    finally:
        pool.shutdown(kill_workers=True)


def pack(function: Callable[..., Any]) -> bytes:
    """A function with the plugin files that it needs."""
    import cloudpickle

    try:
        return pickle.dumps((sources.current(), cloudpickle.dumps(function)))
    except Exception as error:
        raise UnsendableError(f"a plugin cannot be sent to the workers: {error}") from None


@functools.lru_cache(maxsize=2)
def unpack(parcel: bytes) -> Any:
    try:
        served, function = pickle.loads(parcel)
        served.install()
        return pickle.loads(function)
    except Exception as error:
        raise UnsendableError(f"a worker cannot load a plugin: {error}") from None


def deliver(parcel: bytes, item: Any) -> Any:
    with UNPACKING:
        function = unpack(parcel)
    return function(item)
