"""Mapping a function over items in parallel, with joblib's threads or processes, or on a Dask cluster.

Three things are added to joblib, each for a promise of the manual:

- Items are handed over in rounds. joblib does not wait for its results to be used, so memory could run out.
- A single worker is a background thread. joblib would use the main thread, where compiled code does not see Ctrl-C.
- Worker processes end with their map. joblib would reuse them, with modules that the user has reloaded since.
"""

import itertools
import multiprocessing
import os
import pickle
import signal
import statistics
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchbox.core.errors import InputError, PluginError, WorkerDiedError
from benchbox.runtime import plugin_files
from benchbox.runtime.resources import usable_cores

Item = TypeVar("Item")
Output = TypeVar("Output")

BATCHES_PER_WORKER = 16
"""The number of batches that each worker gets in one round. It bounds the results that wait in memory."""
BATCH_SECONDS = 0.025
"""Quicker items go several to a batch, since handing them over would cost as much as computing them."""
MAX_BATCH_SIZE = 32
MIN_SECONDS_FOR_PROCESSES = 1.5
"""With less work than this left, starting processes would cost more than it saves."""
MAX_STREAM_PROCESSES = 8
"""The one reader of a stream cannot keep more processes busy, and each takes memory."""
PROCESS_POOL_LOCK = threading.Lock()
"""joblib has one pool of processes, so only one map can use it at a time."""
UNPICKLING_LOCK = threading.Lock()


class NotPicklableError(InputError):
    """A function cannot be sent to another process, or cannot be rebuilt there."""


class BatchResult(NamedTuple):
    """The outputs for a batch of items, up to the first error."""

    outputs: list[Any]
    error: InputError | PluginError | None
    seconds: float


class Backend(Protocol):
    """Something that runs tasks in parallel."""

    def __call__(self, tasks: Iterable[Callable[[], BatchResult]], /) -> Iterable[BatchResult]:
        """Run the tasks, and yield their results in order."""


@dataclass(frozen=True)
class Workers:
    """`count` local workers, or the workers of a Dask cluster. With a count of 0, the caller does the work itself."""

    count: int
    cluster: Backend | None = None

    def map(
        self, function: Callable[[Item], Output], items: Sequence[Item], *, nogil: bool
    ) -> Generator[Output, None, None]:
        """Yield the function's output for each item, in order: from threads if `nogil` is true, else from processes.

        BLAS and OpenCV use one thread for each task, so that results do not depend on the number of workers.
        """
        if not self.count or not items:
            yield from map(function, items)
        elif self.cluster is not None:
            pickled_function = partial(call_pickled, pickle_with_plugins(function))
            yield from map_in_rounds(self.cluster, self.count, pickled_function, items)
        elif self.count == 1 or len(items) == 1:
            yield from map_in_background_thread(function, items)
        elif nogil:
            with joblib_threads(self.count) as backend:
                yield from map_in_rounds(backend, self.count, function, items)
        else:
            yield from map_in_processes_if_slow(function, items, self.count)


INLINE = Workers(0)


def map_over_stream(function: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
    """Like `Workers.map`, for an unknown number of large items whose outputs are small, such as files to decode.

    Threads begin the work, and processes take over if it goes on for long.
    """
    count, remaining_items = usable_cores(), iter(items)
    if count == 1:
        yield from map_in_background_thread(function, remaining_items)
        return
    start_time, may_hand_over = time.perf_counter(), may_start_processes()

    def items_for_threads() -> Iterator[Item]:
        for index, item in enumerate(remaining_items):
            yield item
            is_long = index >= BATCHES_PER_WORKER and time.perf_counter() - start_time > MIN_SECONDS_FOR_PROCESSES / 5
            if is_long and may_hand_over:
                return

    with joblib_threads(count) as backend:
        for result in backend(partial(run_batch, function, [item]) for item in items_for_threads()):
            yield from outputs_or_error(result)
    if next_items := list(itertools.islice(remaining_items, 1)):
        pickled_function = partial(call_pickled, pickle_with_plugins(function))
        tasks = (partial(run_batch, pickled_function, [item]) for item in itertools.chain(next_items, remaining_items))
        with joblib_processes(min(count, MAX_STREAM_PROCESSES), batch_size="auto") as backend:
            for result in backend(tasks):
                yield from outputs_or_error(result)


def map_in_rounds(
    backend: Backend, worker_count: int, function: Callable[[Item], Output], items: Sequence[Item]
) -> Iterator[Output]:
    """Yield the outputs in order. A round of batches starts only when the last round's outputs have been used."""
    start, batch_size = 0, 1
    while start < len(items):
        stop = min(start + worker_count * BATCHES_PER_WORKER * batch_size, len(items))
        batches = [items[first : first + batch_size] for first in range(start, stop, batch_size)]
        seconds = 0.0
        for result in backend([partial(run_batch, function, batch) for batch in batches]):
            seconds += result.seconds
            yield from outputs_or_error(result)
        items_per_batch = int(BATCH_SECONDS * (stop - start) / max(seconds, 1e-9))
        start, batch_size = stop, min(max(items_per_batch, 1), MAX_BATCH_SIZE)


def map_in_background_thread(
    function: Callable[[Item], Output], items: Iterable[Item]
) -> Generator[Output, None, None]:
    """Yield the outputs one after another, and leave the main thread free to receive Ctrl-C."""
    executor = ThreadPoolExecutor(1)
    try:
        with single_threaded_libraries():
            for item in items:
                yield from outputs_or_error(executor.submit(run_batch, function, [item]).result())
    finally:
        executor.shutdown(wait=False)


def map_in_processes_if_slow(function: Callable[[Item], Output], items: Sequence[Item], count: int) -> Iterator[Output]:
    """Begin in this process, and hand the remaining items to worker processes once it is clear that they are slow."""
    durations: list[float] = []
    with closing(map_in_background_thread(function, items)) as outputs:
        while len(durations) < len(items) and not is_worth_processes(durations, len(items) - len(durations)):
            start_time = time.perf_counter()
            output = next(outputs)
            durations.append(time.perf_counter() - start_time)
            yield output
    done = len(durations)
    if done == len(items):
        return
    try:
        pickled_function = partial(call_pickled, pickle_with_plugins(function))
        with joblib_processes(min(count, len(items) - done)) as backend:
            for output in map_in_rounds(backend, count, pickled_function, items[done:]):
                done += 1
                yield output
    except NotPicklableError:
        yield from map_in_background_thread(function, items[done:])
    except PluginError as error:
        # Code that was pickled by value has lost its file name. Failing again here gives a readable traceback.
        if "<dynamic-code>" in str(error):
            function(items[done])
        raise


def is_worth_processes(durations: Sequence[float], remaining_count: int) -> bool:
    """Whether the remaining items will take long enough to pay for starting processes."""
    if not durations or remaining_count < 2 or not may_start_processes():
        return False
    if len(durations) == 1:  # The first item also pays for imports, so it decides alone only if it was very slow.
        return durations[0] > MIN_SECONDS_FOR_PROCESSES
    return statistics.median_low(durations[-9:]) * remaining_count > MIN_SECONDS_FOR_PROCESSES


def may_start_processes() -> bool:
    """Whether the pool is free, and this process may have children. A `multiprocessing` worker may not."""
    return not PROCESS_POOL_LOCK.locked() and not multiprocessing.current_process().daemon


def run_batch(function: Callable[[Item], Output], batch: Sequence[Item]) -> BatchResult:
    """Apply a function to each item. An error is returned, so that the first in order is reported, not the quickest."""
    # Once glibc has freed a block of nearly 32 MiB, it reuses smaller blocks, which saves their page faults.
    np.empty(2**25 - 2**16, np.uint8)
    start_time, outputs = time.perf_counter(), []
    try:
        for item in batch:
            outputs.append(function(item))
    except (InputError, PluginError) as error:
        return BatchResult(outputs, error, time.perf_counter() - start_time)
    return BatchResult(outputs, None, time.perf_counter() - start_time)


def outputs_or_error(result: BatchResult) -> Iterator[Any]:
    """Yield a batch's outputs, and then raise its error if it has one."""
    yield from result.outputs
    if result.error is not None:
        raise result.error


# The backends.


@contextmanager
def joblib_backend(count: int, **options: Any) -> Iterator[Backend]:
    """Open a `joblib.Parallel` that yields results in order. Leaving the block cancels its unfinished tasks."""
    import joblib

    result_generators: list[Generator[BatchResult, None, None]] = []

    def run_tasks(tasks: Iterable[Callable[[], BatchResult]]) -> Iterable[BatchResult]:
        result_generators[:] = [parallel(joblib.delayed(task)() for task in tasks)]
        return result_generators[0]

    with joblib.Parallel(count, return_as="generator", **options) as parallel:
        try:
            yield run_tasks
        finally:
            for generator in result_generators:
                with warnings.catch_warnings(action="ignore"):  # joblib warns that tasks are cancelled.
                    generator.close()


@contextmanager
def joblib_threads(count: int) -> Iterator[Backend]:
    """Open a pool of threads."""
    with single_threaded_libraries(), joblib_backend(count, backend="threading") as backend:
        yield backend


@contextmanager
def joblib_processes(count: int, batch_size: int | str = 1) -> Iterator[Backend]:
    """Open a pool of new processes, at least two, which ends with the block."""
    import joblib
    from joblib.externals.loky import get_reusable_executor

    options = {"max_nbytes": None, "initializer": initialise_worker_process, "initargs": (os.getpid(),)}
    with PROCESS_POOL_LOCK, joblib.parallel_config("loky", inner_max_num_threads=1):
        try:
            with joblib_backend(count, batch_size=batch_size, **options) as backend:
                yield backend
        except BrokenExecutor as error:
            raise WorkerDiedError(f"a worker process died: {error}") from None
        finally:
            get_reusable_executor(reuse=True).shutdown(kill_workers=True)


def map_in_new_process(pickled_function: bytes, items: Sequence[Any]) -> list[Any]:
    """Apply a function from `pickle_with_plugins` to each item, in one process that has run nothing else."""
    with joblib_processes(2) as backend:
        [result] = backend([partial(run_batch, partial(call_pickled, pickled_function), items)])
    return list(outputs_or_error(result))


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Limit BLAS, OpenMP and OpenCV to one thread."""
    import cv2

    opencv_threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(opencv_threads)


def initialise_worker_process(parent_pid: int) -> None:
    """Limit OpenCV to one thread, leave Ctrl-C to the parent, and exit when the parent does, even if it is killed."""

    def exit_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_pid)
            while parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    threading.Thread(target=exit_with_parent, daemon=True).start()


# Sending a function to another process.


def pickle_with_plugins(function: Callable[..., Any]) -> bytes:
    """Pickle a function together with the source code of the plugin files that are loaded."""
    import cloudpickle

    try:
        return pickle.dumps((plugin_files.active_importer(), cloudpickle.dumps(function)))
    except Exception as error:
        raise NotPicklableError(f"a plugin cannot be sent to the workers: {error}") from None


@lru_cache(maxsize=2)
def unpickle_with_plugins(pickled_function: bytes) -> Any:
    """Invert `pickle_with_plugins`."""
    try:
        importer, function_bytes = pickle.loads(pickled_function)
        importer.install()
        return pickle.loads(function_bytes)
    except Exception as error:
        raise NotPicklableError(f"a worker cannot load a plugin: {error}") from None


def call_pickled(pickled_function: bytes, item: Any) -> Any:
    """Apply a function from `pickle_with_plugins` to an item. Each process unpickles it only once."""
    with UNPICKLING_LOCK:
        function = unpickle_with_plugins(pickled_function)
    return function(item)
