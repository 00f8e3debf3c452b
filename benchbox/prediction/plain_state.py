"""What an estimator has learned, as JSON and arrays, so that reading it back runs no code."""

from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError

SEQUENCES = {"list": list, "tuple": tuple}


def encode(value: Any, arrays: list[Array], where: str = "") -> Any:
    """Whatever is not None, a whole number or text becomes `{kind: content}`. An array's content is its position."""
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        arrays.append(np.asarray(value))
        return {"array" if isinstance(value, np.ndarray) else "scalar": len(arrays) - 1}
    if type(value) in (type(None), bool, int, str):
        return value
    if type(value) is float:
        return {"float": repr(value)}
    if type(value) in SEQUENCES.values():
        return {type(value).__name__: [encode(item, arrays, where) for item in value]}
    if type(value) is dict:
        return {"dict": [[encode(key, arrays, where), encode(value[key], arrays, where or key)] for key in value]}
    raise InputError(
        f"its attribute {where} holds a {type(value).__name__}, and a model holds only numbers, text, arrays, lists "
        "and dicts; give it a __getstate__ and __setstate__ that use those"
    )


def decode(value: Any, arrays: list[Array]) -> Any:
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind in SEQUENCES:
        return SEQUENCES[kind](decode(item, arrays) for item in content)
    if kind == "dict":
        return {decode(key, arrays): decode(item, arrays) for key, item in content}
    if kind == "float":
        return float(content)
    return arrays[content] if kind == "array" else arrays[content][()]


def restore(estimator: Any, state: Any) -> Any:
    if hasattr(estimator, "__setstate__"):
        estimator.__setstate__(state)
    else:
        vars(estimator).update(state or {})
    return estimator
