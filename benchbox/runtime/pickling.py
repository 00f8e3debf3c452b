"""Sending a function to another process, with the plugin files that it needs."""

import functools
import pickle
import threading
from collections.abc import Callable
from typing import Any

from benchbox.core.errors import InputError
from benchbox.runtime import plugin_files

UNPICKLING = threading.Lock()


class UnsendableError(InputError):
    """A function cannot be rebuilt in another process."""


def pickle_with_plugins(function: Callable[..., Any]) -> bytes:
    import cloudpickle

    try:
        return pickle.dumps((plugin_files.current(), cloudpickle.dumps(function)))
    except Exception as error:
        raise UnsendableError(f"a plugin cannot be sent to the workers: {error}") from None


@functools.lru_cache(maxsize=2)
def unpickled(payload: bytes) -> Any:
    try:
        served, function = pickle.loads(payload)
        served.install()
        return pickle.loads(function)
    except Exception as error:
        raise UnsendableError(f"a worker cannot load a plugin: {error}") from None


def call_pickled(payload: bytes, item: Any) -> Any:
    with UNPICKLING:
        function = unpickled(payload)
    return function(item)
