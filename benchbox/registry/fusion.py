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
    """Descriptors whose distances are summed."""

    descriptors: tuple[Any, ...]


def fuse(*descriptors: Any) -> Fusion:
    """Combine descriptors by summing their distances, as ``A+B`` does in a SPEC.

    Parameters
    ----------
    *descriptors : str, callable, Descriptor or dict
        SPECs, functions, components, or dicts of precomputed features by clip name.

    Returns
    -------
    Fusion
        A value for the ``descriptor`` argument of `run`.

    Examples
    --------
    >>> results = benchbox.run(benchbox.fuse("zernike", "hu:weight=0.5"), dataset="mannequin:people=3")
    """
    return Fusion(descriptors)


def fusion_parts(descriptor: Any, registry: Registry) -> list[tuple[Any, list[float]]]:
    """Return each descriptor of a fusion with its grid of weights. Anything else is a single part of weight 1."""
    parts: list[Any] = []
    for part in descriptor.descriptors if isinstance(descriptor, Fusion) else [descriptor]:
        parts += split_fusion_spec(part, registry) if isinstance(part, str) else [part]
    is_fusion = len(parts) > 1
    return [
        separate_weights(part, registry) if is_fusion and isinstance(part, str) else (part, [1.0]) for part in parts
    ]


def split_fusion_spec(fusion_spec: str, registry: Registry) -> list[str]:
    """Split `A+B` into SPECs. A plus sign in a descriptor's name, a number or a path does not split."""
    first_name = fusion_spec.partition(":")[0]
    if "+" in first_name and registry.find_all(Descriptor, first_name):
        return [fusion_spec]
    specs: list[str] = []
    for piece in fusion_spec.split("+"):
        if specs and "=" in specs[-1] and not registry.find_all(Descriptor, piece.partition(":")[0].strip()):
            specs[-1] += f"+{piece}"
        else:
            specs.append(piece)
    return specs


def separate_weights(part_spec: str, registry: Registry) -> tuple[str, list[float]]:
    """Return a SPEC without its `weight`, and the weights. A descriptor with its own parameter `weight` keeps it."""
    name, grid = spec.parse_spec(part_spec)
    if "weight" not in grid or "weight" in parameters_of(registry.find(Descriptor, name).function):
        return part_spec, [1.0]
    with blame_plugin(part_spec):
        weights = list(dict.fromkeys(map(WEIGHT.parse, grid.pop("weight"))))
    return spec.format_spec_grid(name, grid), weights
