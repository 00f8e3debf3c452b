"""A function's keyword-only arguments as parameters: their annotations parse and check values."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec

from benchbox.errors import InputError, unknown

REQUIRED = inspect.Parameter.empty
TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Any
    default: Any
    help: str

    def parse(self, text: str) -> Any:
        kinds = (self.annotation, *get_args(self.annotation))
        if type(None) in kinds and text.lower() == "none":
            return None
        if get_origin(self.annotation) is Literal:
            options = {spell(option): option for option in get_args(self.annotation)}
            if text not in options:
                raise unknown(self.name, text, options)
            return options[text]
        if Path in kinds:
            if not Path(text).expanduser().exists():
                raise InputError(f"{self.name}={text}: no such file")
            return Path(text).expanduser()
        given: Any = TRUTH.get(text.lower(), text) if bool in kinds else re.sub(r"^\.(?=\d+$)", "0.", text)
        try:
            value = msgspec.convert(given, self.annotation, strict=False)
        except (msgspec.ValidationError, TypeError):
            raise InputError(f"{self.name}={text}: expected {self.expected}") from None
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{self.name}={text}: expected a finite number")
        return value

    @property
    def expected(self) -> str:
        return in_words(self.annotation)


def in_words(annotation: Any) -> str:
    arguments = get_args(annotation)
    if get_origin(annotation) is Annotated:
        signs = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}
        bounds = [(sign, getattr(meta, name, None)) for meta in arguments[1:] for name, sign in signs.items()]
        limits = " and ".join(f"{sign} {bound}" for sign, bound in bounds if bound is not None)
        return f"{in_words(arguments[0])} {limits}".strip()
    if arguments:
        return " or ".join(map(spell if get_origin(annotation) is Literal else in_words, arguments))
    words = {int: "a whole number", float: "a number", bool: "true or false", str: "text", Path: "a file"}
    return "none" if annotation is type(None) else words.get(annotation, str(annotation))


def spell(value: Any) -> str:
    """A value as it is typed in a SPEC."""
    if isinstance(value, list):
        return ",".join(map(spell, value))
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def parameters(function: Callable[..., Any]) -> dict[str, Parameter]:
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError:  # An annotation names what is imported only for type checkers; defaults then give the types.
        signature = inspect.signature(function)
    except ValueError:  # A function written in C.
        return {}
    helps = dict(re.findall(r"^\s*(\w+): (.+(?:\n +\S.*)*)", inspect.getdoc(function) or "", re.MULTILINE))
    found = {}
    for name, argument in signature.parameters.items():
        if argument.kind is argument.KEYWORD_ONLY:
            annotation = argument.annotation
            if annotation is REQUIRED or isinstance(annotation, str):
                annotation = Path if isinstance(argument.default, Path) else type(argument.default)
                annotation = str if argument.default is None or argument.default is REQUIRED else annotation
            found[name] = Parameter(name, annotation, argument.default, " ".join(helps.get(name, "").split()))
    return found
