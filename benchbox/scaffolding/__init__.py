"""`benchbox plugin new`: a small package that installs, registers and passes its own test."""

import re
from importlib import resources
from pathlib import Path
from string import Template
from typing import Literal, TypeAlias

from benchbox.core import files
from benchbox.core.components import Classifier, Descriptor, Loader
from benchbox.core.errors import InputError
from benchbox.experiments.experiment import ALL, NONE
from benchbox.registry.discovery import Registry

PluginKind: TypeAlias = Literal["descriptor", "classifier", "dataset"]
COMPONENT_CLASSES = {"descriptor": Descriptor, "classifier": Classifier, "dataset": Loader}
EXAMPLE_RUN_FLAGS = {
    "descriptor": "--descriptor {} --descriptor edt-rtransform",
    "classifier": "--descriptor rtransform --classifier {} --classifier nn",
    "dataset": "--descriptor rtransform --dataset {} --data PATH",
}


def write_plugin_package(name: str, kind: PluginKind, parent: Path) -> Path:
    """Write the package into a new folder of that name, and return the folder."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > 60:
        raise InputError(f"{name!r} cannot name a plugin; use small letters, digits and hyphens, as in my-shape")
    if name in Registry().components_by_name(COMPONENT_CLASSES[kind]):
        raise InputError(f"there is already a {kind} named {name!r}; choose another name")
    if name in (ALL, NONE):
        raise InputError(f"{name!r} has a meaning of its own in `benchbox run`; choose another name")
    folder = parent / name
    if folder.exists():
        raise InputError(f"{folder} already exists, and nothing was changed; choose another name")
    module = f"benchbox_{kind}_{name.replace('-', '_')}"
    substitutions = {"name": name, "kind": kind, "module": module, "run_flags": EXAMPLE_RUN_FLAGS[kind].format(name)}
    template_by_file = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"{module}.py": kind,
        f"test_{module}.py": f"{kind}_test",
    }
    for file_name, template in template_by_file.items():
        text = (resources.files(__name__) / "templates" / f"{template}.txt").read_text("utf-8")
        files.write_atomically(folder / file_name, Template(text).substitute(substitutions))
    return folder
