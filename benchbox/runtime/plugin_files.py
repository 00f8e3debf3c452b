"""Importing plugin files and the modules beside them, from source code that is read only once.

The code that runs is then the code that the cache key covers and that workers receive, even if a file is edited during
the run.
"""

import ast
import functools
import hashlib
import importlib
import importlib.abc
import importlib.util
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType

from benchbox.core.errors import InputError
from benchbox.runtime import cache


@dataclass
class PluginImporter(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    """Imports modules from source code that it holds in memory. It can be pickled and sent to a worker."""

    module_files: dict[str, Path] = field(default_factory=dict)
    sources: dict[Path, bytes] = field(default_factory=dict)
    identity: str = field(default_factory=lambda: uuid.uuid4().hex)
    """It is the same in every unpickled copy."""

    def install(self) -> None:
        """Become the active importer, and forget the modules of the previous one."""
        previous = active_importer()
        if previous.identity != self.identity:
            for name in [*previous.module_files, *self.module_files]:
                sys.modules.pop(name, None)
            sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if not isinstance(finder, PluginImporter))]

    def is_up_to_date(self) -> bool:
        """Whether this is the active importer, and none of its files has changed on disk."""
        with suppress(OSError):
            return self is active_importer() and all(
                file.read_bytes() == source for file, source in self.sources.items()
            )
        return False

    def import_plugin_file(self, file: Path) -> ModuleType:
        """Read a plugin file and the modules that it uses, and import it under a name that cannot hide a library."""
        file = file.resolve()
        module_name = f"benchbox_plugin_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"
        self.module_files[module_name] = file
        sources = read_sources_recursively(file, lambda name: self.find_sibling(name, file.parent), Path.read_bytes)
        for path, source in sources.items():
            self.sources[path] = source
            *packages, stem = path.relative_to(file.parent).with_suffix("").parts
            for depth in range(1, len(packages) + 1):
                self.add_module(".".join(packages[:depth]), file.parent.joinpath(*packages[:depth], "__init__.py"))
            if path != file and stem != "__init__":
                self.add_module(".".join([*packages, stem]), path)
        return importlib.import_module(module_name)

    def add_module(self, name: str, file: Path) -> None:
        """Make a file importable under a module name."""
        if name not in self.module_files:
            sys.modules.pop(name, None)
        if self.module_files.setdefault(name, file) != file:
            raise InputError(
                f"two plugins import different modules named {name!r}: {self.module_files[name]} and {file}"
            )

    def find_sibling(self, module_name: str, folder: Path) -> Path | None:
        """Return the module or package of a name in a plugin's folder, unless an installed library has that name."""
        for path in (folder / f"{module_name}.py", folder / module_name):
            if path.exists() and (
                module_name in self.module_files or (module_path(module_name) or path).parent == folder
            ):
                return path
        return None

    # The methods that Python's import system calls.

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self) if name in self.module_files else None

    def get_filename(self, name: str | None = None) -> str:
        return str(self.module_files[str(name)])

    def get_data(self, path: str) -> bytes:
        return self.sources.get(Path(path), b"")  # A folder without __init__.py is an empty package.

    def get_code(self, name: str) -> CodeType:
        return compile(self.get_data(self.get_filename(name)), self.get_filename(name), "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        """Cache compiled kernels under a digest of all the source, since numba misses an edit to a called kernel."""
        if not any(b"numba" in source for source in self.sources.values()):
            return super().exec_module(module)
        from numba import config

        settings = vars(config)
        previous_folder = settings["CACHE_DIR"]
        settings["CACHE_DIR"] = str(
            cache.cache_folder() / "kernels" / f"benchbox-{cache.digest_key(repr(self.sources))}"
        )
        try:
            return super().exec_module(module)
        finally:
            settings["CACHE_DIR"] = previous_folder


def active_importer() -> PluginImporter:
    """Return the importer of the plugin files that were loaded last, or an empty one."""
    importers = (finder for finder in sys.meta_path if isinstance(finder, PluginImporter))
    return next(importers, PluginImporter(identity=""))


def module_path(module_name: str) -> Path | None:
    """Return the file or folder that a top-level module would be imported from."""
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(module_name)
        if spec and spec.submodule_search_locations:
            return Path(next(iter(spec.submodule_search_locations))).resolve()
        if spec and spec.origin and spec.has_location:
            return Path(spec.origin).resolve()
    return None


def source_files(module_or_package: Path) -> list[Path]:
    """Return all the Python files of a package's folder, or a module's one file."""
    return sorted(module_or_package.rglob("*.py")) if module_or_package.is_dir() else [module_or_package]


def read_sources_recursively(
    module_or_package: Path, find_module: Callable[[str], Path | None], read_file: Callable[[Path], bytes]
) -> dict[Path, bytes]:
    """Read the source of a module or package, and of everything that it imports and that `find_module` finds."""
    sources: dict[Path, bytes] = {}
    queue, seen_names = [module_or_package], {"benchbox", *sys.stdlib_module_names}
    for root in queue:
        for file in source_files(root):
            sources[file] = read_file(file)
            for name in sorted(imported_module_names(sources[file]) - seen_names):
                seen_names.add(name)
                if (path := find_module(name)) and path not in queue:
                    queue.append(path)
    return sources


@functools.lru_cache(maxsize=4096)
def imported_module_names(source: bytes) -> frozenset[str]:
    """Return the top-level modules that source code imports, by a statement or by `import_module` with a constant."""
    names = []
    with suppress(SyntaxError, ValueError):  # The import itself reports these errors.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
            elif isinstance(node, ast.Call):
                function_name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
                if function_name in ("import_module", "__import__"):
                    names += [str(argument.value) for argument in node.args if isinstance(argument, ast.Constant)]
    return frozenset(name.partition(".")[0] for name in names)
