"""`A+B`: the descriptors of a fusion, and their weights."""

from dataclasses import dataclass
from typing import Annotated, Any

from msgspec import Meta

from benchbox.core.components import Descriptor
from benchbox.core.errors import blame_plugin
from benchbox.registry import spec
from benchbox.registry.discovery import Registry
from benchbox.registry.parameters import Parameter, parameters_of

WEIGHT = Parameter("weight", Annotated[float, Meta(ge=0)], 1.0, "its share of a fusion's distance")


@dataclass(frozen=True)
class Fusion:
    descriptors: tuple[Any, ...]


def fuse(*descriptors: Any) -> Fusion:
    """As `A+B`, for descriptors that may also be functions, components or dicts of precomputed features."""
    return Fusion(descriptors)


def fusion_parts(given: Any, registry: Registry) -> list[tuple[Any, list[float]]]:
    """Each descriptor with its grid of weights. Anything but a fusion is one part."""
    found = list(given.descriptors) if isinstance(given, Fusion) else [given]
    found = [part for one in found for part in (split(one, registry) if isinstance(one, str) else [one])]
    return [weighted(part, registry) if len(found) > 1 and isinstance(part, str) else (part, [1.0]) for part in found]


def split(text: str, registry: Registry) -> list[str]:
    """A plus sign may also be in a name, a number or a path: after a value, it must lead a descriptor's name."""
    if is_one_name(text.partition(":")[0], registry):
        return [text]
    specs: list[str] = []
    for piece in text.split("+"):
        if specs and "=" in specs[-1] and not registry.called(Descriptor, piece.partition(":")[0].strip()):
            specs[-1] += f"+{piece}"
        else:
            specs.append(piece)
    return specs


def is_one_name(name: str, registry: Registry) -> bool:
    """Whether a name with a plus sign is one descriptor's. A fusion of known ones imports no more plugins to tell."""
    if "+" not in name:
        return False
    if all(registry.called(Descriptor, piece) for piece in name.split("+")):
        return bool(registry.in_sight(Descriptor, name))
    return bool(registry.called(Descriptor, name))


def weighted(text: str, registry: Registry) -> tuple[str, list[float]]:
    """A descriptor that has a parameter `weight` of its own keeps it."""
    name, grid = spec.parse_spec(text)
    if "weight" not in grid or "weight" in parameters_of(registry.find(Descriptor, name).function):
        return text, [1.0]
    with blame_plugin(text):
        weights = list(dict.fromkeys(map(WEIGHT.parse, grid.pop("weight"))))
    return spec.format_spec_grid(name, grid), weights
