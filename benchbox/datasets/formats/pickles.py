"""Reading a pickled numpy array without running anything that the pickle names.

Even numpy's own constructors are unsafe, since an object dtype turns bytes into pointers. So stand-ins collect the
arguments, and the array is built afterwards from plain bytes.
"""

import io
import pickle
import pickletools
import re
from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError

MAX_OPCODES = 1000
"""A pickle of one array takes about fifty opcodes."""
ALLOWED_NAMES = re.compile(
    r"numpy\.(ndarray|dtype)|numpy\._?core\.(multiarray\._reconstruct|numeric\._frombuffer)|_codecs\.encode"
)


class RecordedCall:
    """The arguments that the pickle would have called a function with, and the state that it would have set."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments, self.state = arguments, ()

    def __setstate__(self, state: Any) -> None:
        self.state = state


class RecordingUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[RecordedCall]:
        if not ALLOWED_NAMES.fullmatch(f"{module}.{name}"):
            raise pickle.UnpicklingError(f"it names {f'{module}.{name}'[:80]!r}, and loading data never runs code")
        return RecordedCall


def read_pickled_array(path: str, content: bytes) -> Array:
    try:
        # The unpickler would allocate whatever a length or a memo index claims.
        for step, (opcode, argument, _) in enumerate(pickletools.genops(content)):
            if step > MAX_OPCODES or ("PUT" in opcode.name and int(argument or 0) > MAX_OPCODES):
                raise pickle.UnpicklingError("it holds more than one array")
        return rebuild_array(RecordingUnpickler(io.BytesIO(content), encoding="latin1").load())
    except Exception as error:
        raise InputError(f"{path} is refused, since it is not a whole pickle of one numpy array: {error}") from None


def rebuild_array(call: Any) -> Array:
    if not isinstance(call, RecordedCall):
        raise TypeError(f"it holds a {type(call).__name__}")
    if call.state:
        _, shape, dtype, is_fortran, data = tuple[Any, ...](call.state)
        order, axes = "F" if is_fortran else "C", []
    else:
        data, dtype, shape, order, *axes = call.arguments
    if not re.fullmatch(r"[biuf][1248]", type_code := dtype.arguments[0]):
        raise TypeError("its elements are not numbers")
    if isinstance(data, RecordedCall):  # Before protocol 3, bytes are stored as text.
        data = data.arguments[0]
    buffer = data.encode("latin1") if isinstance(data, str) else data
    flat = np.frombuffer(buffer, np.dtype(type_code).newbyteorder(dtype.state[1]))
    return flat.reshape(shape).transpose(*axes) if order == "K" else flat.reshape(shape, order=order)
