"""Every descriptor: through the command and the API, on small and large frames, and on one core and two."""

from measure import benchbox, call, in_turn, table
from peers import poisson, zernike
from threadpoolctl import threadpool_limits

import benchbox as api
from benchbox.loading import load
from benchbox.registry import Registry
from benchbox.windows import sliding

PEERS = {"poisson": poisson, "zernike": zernike}
LONG = 15
"""Seconds of one core's work on which a second core is tried, or all of CASIA-B's two views if that is less."""


def describing(name, dataset, jobs=1, **options):
    """Seconds, without loading the dataset or classifying more than a little."""
    flags = {"classifier": "nn", "transform": "none", "jobs": jobs, "cache": False}
    return api.run(name, dataset=dataset, **flags | options)[0].timings.describe


def per_frame(name, dataset):
    frames = sum(masks.usable for masks in load(dataset).masks)
    return in_turn(lambda: describing(name, dataset))[0] / frames


def second_core(name):
    def seconds(people, jobs):
        where = f"subject={','.join(f'{person + 1:03}' for person in range(people))}"
        return describing(name, "casia-b", jobs, where=where, windows="clip", protocol="leave-view-out")

    people = min(round(8 * LONG / seconds(8, 1)), 124)
    return seconds(people, 1) / seconds(people, 2)


def rows():
    for name in Registry().named(api.Descriptor):
        real, small, large = (
            per_frame(name, data) for data in ("weizmann", "mannequin:people=2", "mannequin:people=2:height=576")
        )
        [cost] = in_turn(lambda name=name: benchbox("run", "--dataset", "weizmann", "--descriptor", name, "--no-cache"))
        yield (
            f"`{name}`",
            cost,
            f"{real * 1e6:.0f}",
            f"{large * 1e6:.0f}",
            f"{large / small:.1f}x",
            f"{second_core(name):.2f}x",
        )


def peer_rows():
    clips = [api.crop(masks()) for masks in load("weizmann").masks]
    for name, peer in PEERS.items():
        with threadpool_limits(1):
            theirs = call(lambda peer=peer: [peer.describe(masks, sliding(masks)) for masks in clips])
        ours = describing(name, "weizmann")
        yield f"`{name}`", f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}x"


def main():
    headers = ["", "whole command on Weizmann", "µs a frame", "at 720 x 576", "growth for 16x the area", "two cores"]
    table("Descriptors", headers, rows())
    table("Descriptors beside libraries", ["", "benchbox", "libraries alone", "ratio"], peer_rows())
