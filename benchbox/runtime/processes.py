"""A pool of processes that lasts for one piece of work."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import loky
import psutil

from benchbox.core.errors import WorkerDiedError
from benchbox.runtime.batching import AHEAD, ordered, perform
from benchbox.runtime.pickling import call_pickled

THREAD_LIMITS = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
]


def spreads(count: int) -> bool:
    """Whether processes could help. A worker of someone else's pool may not start any."""
    return count > 1 and not multiprocessing.current_process().daemon


def on_processes(payload: bytes, items: Iterable[Any], count: int, ahead: int = AHEAD) -> Iterator[Any]:
    # Fresh processes each time: ones kept from earlier work could hold a module that has since been reloaded.
    pool = loky.ProcessPoolExecutor(
        count, env=dict.fromkeys(THREAD_LIMITS, "1"), initializer=serve, initargs=(os.getpid(),)
    )
    try:
        yield from ordered(partial(pool.submit, perform, partial(call_pickled, payload)), items, ahead * count)
    except BrokenExecutor as error:
        raise WorkerDiedError(f"a worker process died: {error}") from None
    finally:
        pool.shutdown(kill_workers=True)


def serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
