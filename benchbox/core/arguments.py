"""Checking the arguments of the public functions, whose names mean the same in each."""

import functools
import inspect
from collections.abc import Callable
from numbers import Integral
from os import PathLike
from typing import ParamSpec, TypeVar

from msgspec import Struct

from benchbox.core.errors import InputError, unknown_name_error

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

PATH = (str, PathLike)
ONE = {
    **dict.fromkeys(["jobs", "window"], ((Integral,), "a whole number")),
    **dict.fromkeys(["tune", "cache", "rerun", "sequences", "summary", "force"], ((bool,), "True or False")),
    **dict.fromkeys(["data", "out", "suite", "path", "folder"], (PATH, "a path")),
}
SEVERAL = {
    "seed": ((Integral,), "a whole number"),
    "track": ((str,), "own, plain or learned"),
    "where": ((str,), "text such as 'view=090'"),
    "plugin": (PATH, "a path"),
    "results": ((*PATH, Struct), "paths or results"),
    "paths": (PATH, "a path"),
}


def validate_arguments(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Raise `InputError` for an argument that is unknown, missing or of the wrong type."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checking(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        for name in keywords.keys() - signature.parameters.keys():
            raise unknown_name_error("argument", name, signature.parameters)
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise InputError(f"benchbox.{function.__name__}: {error}") from None
        for name, value in given.items():
            if name in ONE | SEVERAL and value is not signature.parameters[name].default:
                kinds, words = (ONE | SEVERAL)[name]
                values = value if name in SEVERAL and isinstance(value, list | tuple) else [value]
                if not all(isinstance(one, kinds) for one in values):
                    raise InputError(f"{name}={value!r:.60}: expected {words}")
        return function(*arguments, **keywords)

    return checking
