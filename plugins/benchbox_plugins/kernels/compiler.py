"""The decorator that compiles every kernel."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

if "BENCHBOX_CACHE" in os.environ and not os.access(Path(__file__).parent, os.W_OK):
    # In a read-only install numba would look for a home folder, and there may be none.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(os.environ["BENCHBOX_CACHE"], "kernels", "benchbox-plugins")))
    numba.config.reload_config()  # type: ignore[no-untyped-call]


def compiled(function: Function) -> Function:
    """Compile a function with numba on its first call, keep the machine code on disk, and run it without the GIL.

    Sums may be reordered so that they vectorise, but infinities keep their meaning. A kernel should call only kernels
    of its own file, because numba's cache does not notice an edit to another file.
    """
    fastmath = {"reassoc", "contract", "nsz", "arcp"}
    kernel = numba.njit(nogil=True, cache=True, fastmath=fastmath, error_model="numpy")(function)
    return cast(Function, kernel)
