"""Plugin files and the modules beside them, run from text that is read once.

The text that runs is then the text that the cache's key covers and that workers are sent, whatever is edited meanwhile.
"""

import ast
import hashlib
import importlib
import importlib.abc
import importlib.util
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType

from benchbox.core.errors import InputError
from benchbox.runtime import cache


def mentioned(text: bytes) -> Iterator[str]:
    """The top-level modules that the code imports, or names in a string as `import_module` would take it."""
    with suppress(SyntaxError, ValueError):  # The import itself reports these.
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
                yield from (str(name.value).partition(".")[0] for name in node.args if isinstance(name, ast.Constant))


def files_of(root: Path) -> list[Path]:
    return sorted(root.rglob("*.py")) if root.is_dir() else [root]


def reachable(start: Path, locate: Callable[[str], Path | None], read: Callable[[Path], bytes]) -> dict[Path, bytes]:
    """The text of a module or package, and of all that it imports in turn and that `locate` finds."""
    texts: dict[Path, bytes] = {}
    queue = [start]
    for root in queue:
        for file in files_of(root):
            texts[file] = read(file)
            for name in sorted(set(mentioned(texts[file])) - sys.stdlib_module_names - {"benchbox"}):
                if (found := locate(name)) and found not in queue:
                    queue.append(found)
    return texts


@dataclass
class Served(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    """An importer of modules from their text."""

    modules: dict[str, Path] = field(default_factory=dict)
    texts: dict[Path, bytes] = field(default_factory=dict)
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self) if name in self.modules else None

    def get_filename(self, name: str | None = None) -> str:
        return str(self.modules[str(name)])

    def get_data(self, path: str) -> bytes:
        return self.texts.get(Path(path), b"")  # A folder without __init__.py is an empty package.

    def get_code(self, name: str) -> CodeType:
        return compile(self.get_data(self.get_filename(name)), self.get_filename(name), "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        """Keep compiled kernels under a digest of all the text, since numba misses an edit to a kernel's callee."""
        if not any(b"numba" in text for text in self.texts.values()):
            return super().exec_module(module)
        from numba import config

        settings = vars(config)
        usual = settings["CACHE_DIR"]
        settings["CACHE_DIR"] = str(cache.folder() / "kernels" / f"benchbox-{cache.digest_key(repr(self.texts))}")
        try:
            return super().exec_module(module)
        finally:
            settings["CACHE_DIR"] = usual

    def install(self) -> None:
        """Take the place of the plugin files that were loaded before."""
        before = current()
        if before.token != self.token:
            for name in [*before.modules, *self.modules]:
                sys.modules.pop(name, None)
            sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if not isinstance(finder, Served))]

    def load(self, file: Path) -> ModuleType:
        """Import a plugin file under a name that cannot hide a library."""
        file = file.resolve()
        name = f"benchbox_plugin_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"
        self.modules[name] = file
        texts = reachable(file, lambda module: self.beside(module, file.parent), Path.read_bytes)
        for path, text in texts.items():
            self.texts[path] = text
            *packages, stem = path.relative_to(file.parent).with_suffix("").parts
            for depth in range(1, len(packages) + 1):
                self.serve(".".join(packages[:depth]), file.parent.joinpath(*packages[:depth], "__init__.py"))
            if path != file and stem != "__init__":
                self.serve(".".join([*packages, stem]), path)
        return importlib.import_module(name)

    def serve(self, name: str, path: Path) -> None:
        if name not in self.modules:
            sys.modules.pop(name, None)
        if self.modules.setdefault(name, path) != path:
            raise InputError(f"two plugins import different modules named {name!r}: {self.modules[name]} and {path}")

    def beside(self, name: str, folder: Path) -> Path | None:
        """The module of that name in a plugin's folder, unless an installed library has the name."""
        for path in (folder / f"{name}.py", folder / name):
            if path.exists() and (name in self.modules or (origin(name) or path).parent == folder):
                return path
        return None


def current() -> Served:
    return next((finder for finder in sys.meta_path if isinstance(finder, Served)), Served(token=""))


def origin(name: str) -> Path | None:
    """The file or folder that a top-level module is imported from."""
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(name)
        if spec and spec.submodule_search_locations:
            return Path(next(iter(spec.submodule_search_locations))).resolve()
        if spec and spec.origin and spec.has_location:
            return Path(spec.origin).resolve()
    return None
