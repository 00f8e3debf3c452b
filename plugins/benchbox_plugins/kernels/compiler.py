"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile on first call, keep the machine code on disk, and release the GIL.

    Sums may be reordered so that they vectorise; infinities keep their meaning. A kernel calls only kernels of its own
    file, because numba's cache does not notice an edit to another file.
    """
    fastmath = {"reassoc", "contract", "nsz", "arcp"}
    return cast(Function, numba.njit(nogil=True, cache=True, fastmath=fastmath, error_model="numpy")(function))
