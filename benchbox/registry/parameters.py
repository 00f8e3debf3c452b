"""A function's keyword-only arguments as parameters: their annotations parse and check values."""

import inspect
import math
import re
import sys
import typing
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
import numpy as np

from benchbox.core.errors import InputError, unknown_name_error

REQUIRED = inspect.Parameter.empty
TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "1": True, "0": False}


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Any
    default: Any
    help: str

    @property
    def is_path(self) -> bool:
        return Path in (self.annotation, *get_args(self.annotation))

    def parse(self, text: str) -> Any:
        if self.is_path and Path(text).expanduser().exists():
            return Path(text).expanduser()
        if self.default is not REQUIRED and text == format_value(publishable(self.default)):
            return self.default  # Whatever its type, so that a recorded SPEC can be run again.
        if text.lower() == "none" and (type(None) in get_args(self.annotation) or self.default is None):
            return None
        if self.is_path:
            raise InputError(f"{self.name}={text}: no such file")
        if isinstance(self.annotation, str):
            raise InputError(f"{self.name}: its annotation {self.annotation!r} names what the plugin does not import")
        if get_origin(self.annotation) is Literal:
            options = {format_value(option): option for option in get_args(self.annotation)}
            if text not in options:
                raise unknown_name_error(self.name, text, options)
            return options[text]
        for reading in readings(text):
            with suppress(msgspec.ValidationError, TypeError):
                return msgspec.convert(reading, self.annotation)
        raise InputError(f"{self.name}={text}: expected {self.expected}")

    @property
    def expected(self) -> str:
        return in_words(self.annotation)


def readings(text: str) -> Iterator[Any]:
    """What a text may stand for, the most specific first."""
    with suppress(ValueError):
        yield int(text)
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            yield number
    if text.lower() in TRUTH:
        yield TRUTH[text.lower()]
    yield text


def in_words(annotation: Any) -> str:
    arguments = get_args(annotation)
    if get_origin(annotation) is Annotated:
        signs = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<", "multiple_of": "divisible by"}
        bounds = [(sign, getattr(meta, name, None)) for meta in arguments[1:] for name, sign in signs.items()]
        limits = " and ".join(f"{sign} {bound}" for sign, bound in bounds if bound is not None)
        return f"{in_words(arguments[0])} {limits}".strip()
    if arguments:
        return " or ".join(map(format_value if get_origin(annotation) is Literal else in_words, arguments))
    words = {
        int: "a whole number",
        float: "a finite number",
        Any: "any value",
        bool: "true or false",
        str: "text",
        Path: "a file",
    }
    return "none" if annotation is type(None) else words.get(annotation, str(annotation))


def format_value(value: Any) -> str:
    """A value as it is typed in a SPEC."""
    if isinstance(value, list):
        return ",".join(map(format_value, value))
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def publishable(value: Any) -> Any:
    """A parameter as plain JSON, without this machine's folders or addresses."""
    if isinstance(value, PurePath) or (isinstance(value, str) and PurePath(value).is_absolute()):
        path = PurePath(value)
        return path.name if path.is_absolute() or ".." in path.parts else path.as_posix()
    if isinstance(value, np.generic):
        return publishable(value.item())
    if isinstance(value, Enum):
        return publishable(value.value)
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, tuple | list):
        return f"({' '.join(format_value(publishable(item)) for item in value)})"
    return str(value) if isinstance(value, float) else getattr(value, "__name__", type(value).__name__)


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    try:
        signature = inspect.signature(function)
    except ValueError:  # A function written in C.
        return {}
    helps = dict(re.findall(r"^\s*(\w+): (.+(?:\n +\S.*)*)", inspect.getdoc(function) or "", re.MULTILINE))
    return {
        name: Parameter(name, type_of(argument, function), argument.default, " ".join(helps.get(name, "").split()))
        for name, argument in signature.parameters.items()
        if argument.kind is argument.KEYWORD_ONLY
    }


def type_of(argument: inspect.Parameter, function: Callable[..., Any]) -> Any:
    """The annotation, or else the default's type. One written as text stays text if its names cannot be found."""
    if isinstance(argument.annotation, str):
        module = sys.modules.get(getattr(function, "func", function).__module__)
        with suppress(NameError, AttributeError):
            return eval(argument.annotation, {**vars(typing), "Path": Path, **vars(module or typing)})
    if argument.annotation is not REQUIRED:
        return argument.annotation
    if argument.default is None or argument.default is REQUIRED:
        return Any
    return Path if isinstance(argument.default, Path) else type(argument.default)
