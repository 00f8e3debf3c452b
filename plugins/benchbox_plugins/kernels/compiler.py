"""The one way that kernels are compiled."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., object])

if "BENCHBOX_CACHE" in os.environ and not os.access(Path(__file__).parent, os.W_OK):
    # In a read-only install numba would look for a home folder, and there may be none.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(os.environ["BENCHBOX_CACHE"], "kernels", "benchbox-plugins")))
    numba.config.reload_config()  # type: ignore[no-untyped-call]


class MachineCode(FunctionCache):
    """numba's cache of a kernel. numba would first import all that compiling needs, for a quarter second."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            cast(Any, rtsys).initialize(context)
            return cast(Any, self)._load_overload(signature, context)
        except (AttributeError, TypeError, OSError):  # A later numba may work otherwise, and knows its own errors.
            return cast(Any, super()).load_overload(signature, context)


def compiled(function: Function) -> Function:
    """Compile on first call, keep the machine code on disk, and release the GIL.

    Sums may be reordered so that they vectorise; infinities keep their meaning. A kernel calls only kernels of its own
    file, because numba's cache does not notice an edit to another file.
    """
    fastmath = {"reassoc", "contract", "nsz", "arcp"}
    kernel: Any = numba.njit(nogil=True, cache=True, fastmath=fastmath, error_model="numpy")(function)
    kernel._cache = cast(Any, MachineCode)(function)
    return cast(Function, kernel)
