"""What code, libraries and machine a number came from."""

import functools
import hashlib
import inspect
import os
import platform
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchbox.runtime import plugin_files

DISTRIBUTION = "benchbox-shapes"
LIBRARIES = {"numpy": "numpy", "scipy": "scipy", "numba": "numba", "scikit-learn": "sklearn", "mahotas": "mahotas"}
"""Distributions and their modules."""
PACKAGES = ("benchbox", "benchbox_plugins")


class UnknowableError(Exception):
    """The code that would run cannot be told from files."""


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


def with_unix_lines(text: bytes) -> bytes:
    """Git on Windows checks the same code out with other line ends."""
    return text.replace(b"\r\n", b"\n")


@functools.cache
def harness_files() -> list[Path]:
    return [
        file for package in PACKAGES if (root := plugin_files.origin(package)) for file in plugin_files.files_of(root)
    ]


@functools.cache
def harness_digest() -> str:
    """The code of benchbox and its built-in plugins."""
    return digest(with_unix_lines(file.read_bytes()) for file in harness_files())


def installed_distributions() -> list[tuple[str, int]]:
    """Every installed library's name and version, as its metadata folder spells them, and when it was installed."""
    return [(path.name, path.stat().st_mtime_ns) for folder in sys.path for path in sorted(Path(folder).glob("*-info"))]


def is_built_in(function: Callable[..., Any]) -> bool:
    """Whether `harness_digest` covers its code."""
    return hasattr(function, "__qualname__") and str(getattr(function, "__module__", "")).partition(".")[0] in PACKAGES


def code_digest(function: Callable[..., Any], *values: Any) -> str | None:
    """A digest of all the code behind a function, and of values; None if it cannot be known, as for a notebook's."""
    try:
        for file in harness_files():
            check_unedited(file)
        return digest(contents([function.__qualname__ if is_built_in(function) else function, *values], ingredients))
    except (UnknowableError, OSError, RecursionError):
        return None


def pickle_digest(function: Callable[..., Any], *values: Any) -> str:
    """Tells apart what `code_digest` cannot know. It may differ for equal values, so it never keys the cache."""
    import cloudpickle

    parts = list(plugin_files.current().texts.values())
    with suppress(OSError, TypeError, KeyError, AttributeError):
        parts.append(Path(inspect.getfile(sys.modules[function.__module__])).read_bytes())
    try:
        return digest([*parts, cloudpickle.dumps((function, values))])
    except Exception:
        return digest([*parts, repr((function, values)).encode()])


def check_unedited(file: Path) -> None:
    """A module edited since this process began may no longer be what the process runs."""
    if file.stat().st_mtime > started():
        raise UnknowableError


@functools.cache
def started() -> float:
    start = psutil.Process().create_time()
    if sys.platform == "linux":  # There psutil counts from a boot time that is cut to whole seconds.
        start += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time()
    return start


def contents(value: Any, other: Callable[[Any], Iterable[bytes]]) -> Iterator[bytes]:
    """Plain data as bytes; `other` takes whatever else is found in it."""
    if isinstance(value, str | bytes | int | float | complex | np.generic | Enum | None):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield repr((value.shape, value.dtype)).encode() + value.tobytes()
    elif isinstance(value, tuple | list | dict):
        yield repr((type(value), len(value))).encode()
        for item in value.items() if isinstance(value, dict) else value:
            yield from contents(item, other)
    else:
        yield from other(value)


def ingredients(value: Any) -> Iterator[bytes]:
    """All that determines a function: its module's code and constants, and the values that it closes over."""
    value = getattr(value, "py_func", value)
    if isinstance(value, functools.partial):
        yield from contents((value.func, value.args, value.keywords), ingredients)
    elif inspect.isfunction(value) or inspect.isclass(value):
        yield value.__qualname__.encode()
        yield from module_ingredients(value.__module__)
        if inspect.isfunction(value):
            yield repr((value.__code__.co_firstlineno, list(value.__code__.co_positions()))).encode()
            closed_over = [cell.cell_contents for cell in value.__closure__ or ()]
            if any(inner is value for inner in closed_over):
                raise UnknowableError
            yield from contents([value.__defaults__, closed_over], ingredients)
    else:
        raise UnknowableError


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts) and path not in plugin_files.current().texts


def module_ingredients(module: str) -> Iterator[bytes]:
    served = plugin_files.current()
    if module == "__main__" or module not in sys.modules or not (root := plugin_files.origin(module.partition(".")[0])):
        raise UnknowableError

    def read(file: Path) -> bytes:
        if file not in served.texts:
            check_unedited(file)
        return served.texts.get(file) or file.read_bytes()

    def locate(name: str) -> Path | None:
        found = None if name in PACKAGES else plugin_files.origin(name)
        return None if found is None or is_installed(found) else found

    # What an installed package imports is covered by `installed`.
    texts = (
        {file: read(file) for file in plugin_files.files_of(root)}
        if is_installed(root)
        else plugin_files.reachable(root, locate, read)
    )
    yield from map(with_unix_lines, texts.values())
    # Constants may have been read from a file or the environment at import.
    files = set(map(str, texts))
    for name, loaded in sorted(sys.modules.items()):
        names = getattr(loaded, "__dict__", {})
        for key, value in sorted(names.items()) if name == module or names.get("__file__") in files else ():
            if not key.startswith("__"):
                yield from contents(value, lambda _: ())


def library_versions() -> dict[str, str]:
    """As imported, since what is installed may differ: several wheels hold a `cv2`, and the last one wins."""
    import cv2

    found = {"python": platform.python_version(), "code": harness_digest(), "opencv": cv2.__version__}
    found[DISTRIBUTION] = installed_version(DISTRIBUTION)
    for library, module in LIBRARIES.items():
        found[library] = getattr(sys.modules.get(module), "__version__", None) or installed_version(library)
    return found


def declared_versions(distributions: Iterable[str]) -> dict[str, str]:
    """Return the installed versions of libraries, without importing them. Those not installed are left out."""
    versions = {}
    for distribution in distributions:
        with suppress(metadata.PackageNotFoundError):
            versions[distribution] = installed_version(distribution)
    return versions


def optional_versions() -> dict[str, str]:
    """Of the libraries that only trained descriptors need, if they have been imported."""
    return {name: str(module.__version__) for name in ("torch", "jax") if (module := sys.modules.get(name))}


installed_version = functools.cache(metadata.version)


@functools.cache
def machine_description() -> str:
    """The processor, cores and system, and nothing that identifies the host."""
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores, {platform.system()}"
