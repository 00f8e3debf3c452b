"""All pairs of MPEG-7 by `height-functions`, as a whole command on one core, beside dtaidistance's matching alone."""

import tempfile
from functools import partial

import numpy as np
from measure import benchbox, call, table
from peers import elastic

import benchbox as api
from benchbox_plugins.classifiers.elastic import Elastic, starting_cuts
from benchbox_plugins.geometry.point_features import unpack_point_features

SAMPLE = 1000


def peer_seconds(contours):
    """The faster of the peer's two ways, timed on a sample of the pairs. Turning the contours is not counted."""
    count, points, _ = contours.shape
    ways = [partial(way, band=round(Elastic.band * points)) for way in (elastic.in_one_call, elastic.abandoning)]
    seconds = np.zeros(len(ways))
    for a, b in np.random.default_rng(0).integers(count, size=(SAMPLE, 2)):
        views = contours[a], contours[a, ::-1, ::-1]
        turns = [np.roll(view, 2 * cut, axis=0) for view in views for cut in starting_cuts(points, Elastic.starts)]
        series = np.array([contours[b], *turns], float)
        seconds += [call(way, series) for way in ways]
    return seconds.min() / SAMPLE * count * (count - 1) / 2


def main():
    features, _ = api.features("height-functions", dataset="mpeg7", sequences=True)
    theirs = peer_seconds(unpack_point_features(np.concatenate(list(features))))
    with tempfile.TemporaryDirectory() as cache:
        ours = benchbox("run", "--dataset=mpeg7", "--descriptor=height-functions", "--jobs=1", BENCHBOX_CACHE=cache)
    table(
        "Contour matching",
        ["", "benchbox", "dtaidistance", "ratio"],
        [("All pairs of MPEG-7", ours, f"{theirs:.0f} s", f"{theirs / ours.seconds:.0f}x")],
    )
