"""Whole commands, beside the library-only script for `edt-rtransform`."""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from measure import DATA, PEERS, benchbox, call, command, in_turn, table

import benchbox as api
from benchbox.datasets import frames
from benchbox.registry.discovery import Registry

RUN = ["run", "--dataset", "weizmann", "--descriptor"]
PLUGIN = """
import numpy as np
import benchbox

def extent(mask):
    return np.array([mask.mean(), mask.shape[0] / mask.shape[1]])

@benchbox.hookimpl
def benchbox_descriptors():
    return [benchbox.Descriptor.per_frame("extent", extent)]
"""


def first_run():
    with tempfile.TemporaryDirectory() as empty:
        return benchbox(*RUN, "edt-rtransform", BENCHBOX_CACHE=empty, NUMBA_CACHE_DIR=empty)


def beside_the_script():
    Path("extent.py").write_text(PLUGIN)
    everything = [word for name in Registry().named(api.Descriptor) for word in ("--descriptor", name)][1:]
    masks = next((DATA / "weizmann").glob("*.mat"))
    measures = {
        "The library-only script": lambda: command(sys.executable, PEERS / "edt_rtransform.py", masks),
        "`edt-rtransform`, `--no-cache`": lambda: benchbox(*RUN, "edt-rtransform", "--no-cache"),
        "The same, first run: compiling and decoding too": first_run,
        "The same, cached": lambda: benchbox(*RUN, "edt-rtransform"),
        "A three-line plugin: the harness's own cost": lambda: benchbox(*RUN, "extent", "--plugin", "extent.py"),
        "Every descriptor with `nn`, `--no-cache`": lambda: benchbox(
            *RUN, *everything, "--classifier", "nn", "--no-cache"
        ),
    }
    costs = in_turn(*measures.values())
    return [(name, cost, f"{costs[0].seconds / cost.seconds:.2f}x") for name, cost in zip(measures, costs, strict=True)]


def long_video(path, repeats):
    """The real video, back and forth."""
    colours = list(frames.colours(DATA / "video/dog_walker.avi"))
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), 25, colours[0].shape[1::-1])
    for frame in (colours + colours[::-1]) * repeats:
        writer.write(np.ascontiguousarray(frame))
    writer.release()
    return 2 * repeats * len(colours)


def other_commands():
    for line in (
        "--help",
        "list",
        "cache",
        "run --descriptor edt-rtransform --no-cache",
        "data list",
        "data show weizmann",
        "data show casia-b",
        "show --descriptor edt-rtransform",
        "plugin check edt-rtransform",
        "leaderboard results --out board",
        "verify results",
    ):
        yield f"`{line}`", *in_turn(lambda line=line: benchbox(*line.split())), ""
    for repeats in (14, 140):
        count = long_video("long.mp4", repeats)
        [cost] = in_turn(lambda: benchbox("predict", "long.mp4", "--dataset", "weizmann", "--no-cache"))
        yield (
            f"`predict`, learning too, on {count:,} frames of video",
            cost,
            f"{count / 25 / cost.seconds:.0f}x real time",
        )
    fresh, cached = (api.run("poisson", dataset="weizmann", classifier=name)[0].timings for name in ("nn", "ridge"))
    yield "Describing with `poisson`: afresh, then cached", f"{fresh.describe:.2f} s, {cached.describe:.3f} s", ""
    [seconds] = in_turn(lambda: call(api.run, "edt-rtransform", dataset="weizmann", cache=False))
    yield '`benchbox.run("edt-rtransform")` on Weizmann, uncached', f"{seconds:.2f} s", ""


def main():
    table("Runs on Weizmann", ["", "cost", "speed against the script"], beside_the_script())
    table("Other commands", ["", "cost", ""], other_commands())
