"""Times every descriptor through the command and the API, on small and large frames, and beside plain libraries."""

import functools
import importlib

from measure import benchbox, call, in_turn, table

import benchbox as api
from benchbox.datasets.loading import load_dataset
from benchbox.extraction.windows import sliding
from benchbox.registry.discovery import Registry
from benchbox.runtime.parallel import single_threaded_libraries

PEERS = "chamfer-rtransform", "poisson", "polar-histogram", "rtransform", "shape-flow", "zernike"
"""Descriptors with a module of the same name in `peers`."""


def untrained_descriptor_names():
    """List the descriptors that are fixed functions of masks. Those with pretrained weights are timed in their docs."""
    named = Registry().components_by_name(api.Descriptor)
    return [
        name
        for name, [descriptor] in named.items()
        if descriptor.scope != "dataset" and not descriptor.learns and not descriptor.outside_data
    ]


def seconds_to_describe(name, dataset):
    """Return the time that one run spends on describing, which leaves out loading and classifying."""
    flags = {"classifier": "nn", "transform": "none", "jobs": 1, "cache": False}
    return api.run(name, dataset=dataset, **flags)[0].timings.describe


def seconds_per_frame(name, dataset):
    frames = sum(masks.usable for masks in load_dataset(dataset).masks)
    return in_turn(lambda: seconds_to_describe(name, dataset))[0] / frames


def timing_rows():
    for name in untrained_descriptor_names():
        real, small, large = (
            seconds_per_frame(name, data)
            for data in ("weizmann", "mannequin:people=2", "mannequin:people=2:height=576")
        )
        [cost] = in_turn(lambda name=name: benchbox("run", "--dataset", "weizmann", "--descriptor", name, "--no-cache"))
        yield (
            f"`{name}`",
            cost,
            f"{real * 1e6:.0f}",
            f"{large * 1e6:.0f}",
            f"{large / small:.1f}x",
        )


def library_comparison_rows():
    """Both sides get the same cropped masks in memory on one thread, so neither pays for loading, filters or saving."""
    datasets = [
        [api.crop(masks()) for masks in load_dataset(name).masks]
        for name in ("weizmann", "mannequin:people=2:height=576")
    ]
    for name in PEERS:
        peer = importlib.import_module(f"peers.{name.replace('-', '_')}")
        sides, row = (Registry().find(api.Descriptor, name).function, peer.describe), [f"`{name}`"]
        for clips in datasets:
            with single_threaded_libraries():
                ours, theirs = in_turn(*(functools.partial(microseconds_per_frame, side, clips) for side in sides))
            row += [f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.1f}x"]
        yield row


def microseconds_per_frame(describe, clips):
    return call(lambda: [len(list(describe(masks, sliding(masks)))) for masks in clips]) * 1e6 / sum(map(len, clips))


def main():
    headers = ["", "whole command on Weizmann", "µs a frame", "at 720 x 576", "growth for 16x the area"]
    table("Descriptors", headers, timing_rows())
    headers = ["", "µs a frame", "libraries alone", "ratio", "at 720 x 576", "libraries alone", "ratio"]
    table("Descriptors beside libraries", headers, library_comparison_rows())
