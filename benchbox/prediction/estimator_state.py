"""What an estimator has learned, as JSON and arrays, so that reading it back runs no code."""

from typing import Any

import numpy as np

from benchbox.core.arrays import Array
from benchbox.core.errors import InputError

SEQUENCE_TYPES = {"list": list, "tuple": tuple}


def encode_state(value: Any, arrays: list[Array], attribute: str = "") -> Any:
    """Convert a value to JSON. None, whole numbers and text stay as they are, and all else becomes `{kind: content}`.

    An array is appended to `arrays`, and its content is its position there. `attribute` names the value in errors.
    """
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        arrays.append(np.asarray(value))
        return {"array" if isinstance(value, np.ndarray) else "scalar": len(arrays) - 1}
    if type(value) in (type(None), bool, int, str):
        return value
    if type(value) is float:
        return {"float": repr(value)}
    if type(value) in SEQUENCE_TYPES.values():
        return {type(value).__name__: [encode_state(item, arrays, attribute) for item in value]}
    if type(value) is dict:
        return {
            "dict": [
                [encode_state(key, arrays, attribute), encode_state(value[key], arrays, attribute or key)]
                for key in value
            ]
        }
    raise InputError(
        f"its attribute {attribute} holds a {type(value).__name__}, and a model holds only numbers, text, "
        "arrays, lists and dicts; give it a __getstate__ and __setstate__ that use those"
    )


def decode_state(value: Any, arrays: list[Array]) -> Any:
    """Reverse `encode_state`."""
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind in SEQUENCE_TYPES:
        return SEQUENCE_TYPES[kind](decode_state(item, arrays) for item in content)
    if kind == "dict":
        return {decode_state(key, arrays): decode_state(item, arrays) for key, item in content}
    if kind == "float":
        return float(content)
    return arrays[content] if kind == "array" else arrays[content][()]


def restore_state(estimator: Any, state: Any) -> Any:
    """Give a new estimator the state of a fitted one, as unpickling would."""
    if hasattr(estimator, "__setstate__"):
        estimator.__setstate__(state)
    else:
        vars(estimator).update(state or {})
    return estimator
