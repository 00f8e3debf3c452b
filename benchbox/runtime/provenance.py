"""Identifying the source code, the libraries and the machine that a result came from."""

import functools
import hashlib
import inspect
import os
import platform
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from benchbox.runtime import plugin_files

DISTRIBUTION = "benchbox-shapes"
PACKAGES = ("benchbox", "benchbox_plugins")
"""The packages of that distribution. Their components are the built-in ones."""
CORE_LIBRARIES = {"numpy": "numpy", "scipy": "scipy", "numba": "numba", "scikit-learn": "sklearn", "mahotas": "mahotas"}
"""The distributions whose versions every result records, and their modules."""


def digest_of_parts(parts: Iterable[bytes]) -> str:
    """Return a short SHA-256 digest of a sequence of byte strings."""
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


def with_unix_line_endings(source: bytes) -> bytes:
    """Undo the change of line endings that git makes on Windows."""
    return source.replace(b"\r\n", b"\n")


@functools.cache
def harness_files() -> list[Path]:
    """Return the source files and network weights of benchbox and its built-in plugins."""
    roots = [plugin_files.module_path(package) for package in PACKAGES]
    return [file for root in roots if root for file in sorted([*root.rglob("*.py"), *root.rglob("*.onnx")])]


@functools.cache
def harness_digest() -> str:
    """Return a digest of the source code and network weights of benchbox and its built-in plugins."""
    return digest_of_parts(with_unix_line_endings(file.read_bytes()) for file in harness_files())


def is_built_in(function: Callable[..., Any]) -> bool:
    """Whether a function or class is part of benchbox, so that `harness_digest` covers its code."""
    return hasattr(function, "__qualname__") and str(getattr(function, "__module__", "")).partition(".")[0] in PACKAGES


def source_digest(function: Callable[..., Any]) -> str | None:
    """Return a digest of the source files that define a function or class, and that those import.

    It is None if the files do not determine what the function does: for a closure, a partial function or a callable
    object, for code in a notebook or `__main__`, and for a module that was edited after Python started.
    """
    if is_built_in(function):
        return digest_of_parts([function.__module__.encode(), function.__qualname__.encode()])
    function = getattr(function, "py_func", function)  # The Python function of a numba kernel.
    if not (inspect.isfunction(function) or inspect.isclass(function)):
        return None
    if "<locals>" in function.__qualname__ and not is_self_contained_function(function):
        return None
    if getattr(function, "__closure__", None):  # A decorator may have given it a module-level name.
        return None
    sources = module_sources(function.__module__)
    if sources is None:
        return None
    # Lambdas all have one name, so their position in the file tells them apart.
    positions = list(function.__code__.co_positions()) if inspect.isfunction(function) else []
    return digest_of_parts([f"{function.__qualname__} {positions}".encode(), *map(with_unix_line_endings, sources)])


def is_self_contained_function(function: Callable[..., Any]) -> bool:
    """Whether a nested function takes no value from the function around it, by closure or as a positional default."""
    return inspect.isfunction(function) and not function.__closure__ and not function.__defaults__


def module_sources(module_name: str) -> list[bytes] | None:
    """Return the source of a module's package and the local modules that it imports, or None if it is not known."""
    if module_name == "__main__" or module_name not in sys.modules:
        return None
    root = plugin_files.module_path(module_name.partition(".")[0])
    if root is None:
        return None
    plugin_sources = plugin_files.active_importer().sources

    def is_installed(path: Path) -> bool:
        return not {"site-packages", "dist-packages"}.isdisjoint(path.parts) and path not in plugin_sources

    def find_local_module(name: str) -> Path | None:
        # `harness_digest` and `installed_distributions` cover the other modules.
        path = None if name in PACKAGES else plugin_files.module_path(name)
        return None if path is None or is_installed(path) else path

    def read_file(file: Path) -> bytes:
        return plugin_sources[file] if file in plugin_sources else file.read_bytes()

    try:
        if is_installed(root):
            sources = {file: read_file(file) for file in plugin_files.source_files(root)}
        else:
            sources = plugin_files.read_sources_recursively(root, find_local_module, read_file)
    except OSError:
        return None
    return None if any_edited_since_start(sources.keys() - plugin_sources.keys()) else list(sources.values())


def any_edited_since_start(files: Iterable[Path]) -> bool:
    """Whether any of these source files may differ from the code that this process has imported."""
    try:
        return any(file.stat().st_mtime > process_start_time() for file in files)
    except OSError:
        return True


@functools.cache
def process_start_time() -> float:
    """Return when this process started, in seconds since the epoch."""
    start_time = psutil.Process().create_time()
    if sys.platform == "linux":  # There psutil counts from a boot time that is rounded down to whole seconds.
        start_time += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time()
    return start_time


def pickle_digest(function: Callable[..., Any], *values: Any) -> str:
    """Return a digest that tells apart the results of functions that have no `source_digest`.

    It may differ for equal functions and values, so it is never part of a cache key.
    """
    import cloudpickle

    sources = list(plugin_files.active_importer().sources.values())
    with suppress(OSError, TypeError, KeyError, AttributeError):
        sources.append(Path(inspect.getfile(sys.modules[function.__module__])).read_bytes())
    try:
        return digest_of_parts([*sources, cloudpickle.dumps((function, values))])
    except Exception:
        return digest_of_parts([*sources, repr((function, values)).encode()])


def installed_distributions() -> list[tuple[str, int]]:
    """Return each installed library's metadata folder, whose name holds its version, and when it was installed."""
    return [(path.name, path.stat().st_mtime_ns) for folder in sys.path for path in sorted(Path(folder).glob("*-info"))]


def library_versions() -> dict[str, str]:
    """Return the versions of Python, benchbox and its core libraries.

    An imported module is asked for its own version, since several distributions may install it, as with `cv2`.
    """
    import cv2

    versions = {"python": platform.python_version(), "code": harness_digest(), "opencv": cv2.__version__}
    versions[DISTRIBUTION] = installed_version(DISTRIBUTION)
    for distribution, module in CORE_LIBRARIES.items():
        versions[distribution] = getattr(sys.modules.get(module), "__version__", None) or installed_version(
            distribution
        )
    return versions


def declared_versions(distributions: Iterable[str]) -> dict[str, str]:
    """Return the installed versions of libraries, without importing them. Those not installed are left out."""
    versions = {}
    for distribution in distributions:
        with suppress(metadata.PackageNotFoundError):
            versions[distribution] = installed_version(distribution)
    return versions


def optional_versions() -> dict[str, str]:
    """Return the versions of PyTorch and JAX if this process has imported them, whether or not a plugin says so."""
    return {name: str(module.__version__) for name in ("torch", "jax") if (module := sys.modules.get(name))}


installed_version = functools.cache(metadata.version)


@functools.cache
def machine_description() -> str:
    """Return the processor, its number of cores and the operating system, and nothing that identifies the host."""
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores, {platform.system()}"
