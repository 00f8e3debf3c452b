"""Calling a descriptor on a clip's frames or windows, and holding it to its contract."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchbox.core.arrays import Array, Masks, Span, crop
from benchbox.core.components import Descriptor
from benchbox.core.errors import PluginError, blame_plugin
from benchbox.extraction import stored_masks
from benchbox.registry.spec import Choice

UNDECLARED = "if its rows are steps in time, say sequence=True; if they are a set of local vectors, unordered=True"


@dataclass(frozen=True)
class FrameSegment:
    """Usable frames with no long gap among them, after the filters: cropped, and padded to the windows' end."""

    masks: Masks
    numbers: Array
    """Each frame's position in the clip."""
    spans: list[Span]
    padded: bool


def features_of(descriptor: Choice[Descriptor], stretches: Sequence[FrameSegment], name: str) -> list[Array]:
    """Each window's features, as finite float32 of one length."""
    component = descriptor.component
    windows: list[Array] = []
    first = None
    for stretch in stretches:
        values = {}
        for span, given, output in outputs(descriptor, stretch, name):
            with blame_plugin(place(descriptor, stretch, name, span), given):
                values[span] = own = numeric(output, component, frames=span[1] - span[0])
                first = own if first is None else first
                if (first.ndim, first.shape[-1]) != (own.ndim, own.shape[-1]):
                    message = f"the features' length changed from {first.shape[-1]} to shape {own.shape}"
                    raise PluginError(message, "constant length")
        if component.scope == "frame":
            windows += [np.vstack([values[frame, frame + 1] for frame in range(*span)]) for span in stretch.spans]
        else:
            windows += [values[span] for span in stretch.spans]
    return windows


def outputs(descriptor: Choice[Descriptor], stretch: FrameSegment, name: str) -> Iterator[tuple[Span, Masks, Any]]:
    """For each window, or each frame that is in one: its span, its masks, and what the descriptor returns."""
    masks, spans, scope = stretch.masks, stretch.spans, descriptor.component.scope
    if scope == "clip":
        with blame_plugin(place(descriptor, stretch, name, (0, len(masks))), masks):
            found = list(descriptor(masks, list(spans)))
            if len(found) != len(spans):
                raise PluginError(f"it gave features for {len(found)} windows, not {len(spans)}", "shape of the output")
        yield from ((span, masks[slice(*span)], output) for span, output in zip(spans, found, strict=True))
        return
    if scope == "frame":
        spans = sorted({(frame, frame + 1) for span in spans for frame in range(*span)})
    for first, stop in spans:
        given = crop(masks[first] if scope == "frame" else masks[first:stop])
        with blame_plugin(place(descriptor, stretch, name, (first, stop)), given):
            output = stored_masks.encode(given) if descriptor.component.learns else descriptor(given)
        yield (first, stop), given, output


def place(descriptor: Choice[Descriptor], stretch: FrameSegment, name: str, span: Span) -> str:
    first, last = stretch.numbers[span[0]], stretch.numbers[span[1] - 1]
    frames = f"frame {first}" if span[1] - span[0] == 1 else f"frames {first}-{last}"
    return f"{descriptor} on clip {name}, {frames}"


def numeric(output: Any, descriptor: Descriptor, frames: int) -> Array:
    if descriptor.unordered:
        dimensions, wanted = [2], "an (N, D) set"
    elif descriptor.scope == "frame":
        dimensions, wanted = [1], "a vector (or, with unordered=True, a set)"
    else:
        dimensions, wanted = [1, 2], "a vector or a (T, D) sequence"
    given = np.atleast_1d(output)
    if given.dtype.kind not in "biuf" or given.ndim not in dimensions or not given.size:
        got = "None" if output is None else f"{given.dtype} of shape {given.shape}"
        raise PluginError(f"expected {wanted} of real numbers, got {got}", "shape of the output")
    if given.ndim == 2 and len(given) > frames and is_undeclared(descriptor):
        raise PluginError(f"it gave {len(given)} rows for {frames} frames: {UNDECLARED}", "shape of the output")
    with np.errstate(over="ignore"):
        values = given.astype(np.float32)  # Always a copy: the descriptor may reuse its buffer.
    if not np.isfinite(values).all():
        raise PluginError("the features hold NaN, infinity or a value too large for float32", "finite")
    return values


def is_undeclared(descriptor: Descriptor) -> bool:
    """Whether rows are taken for steps in time without its having said so."""
    return descriptor.sequence is None and not descriptor.unordered
