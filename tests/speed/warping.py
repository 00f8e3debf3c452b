"""`python tests/speed/warping.py MSR-Action3D.zip`: all pairs of its clips under DTW, beside dtaidistance's C code."""

import io
import sys
import time
import zipfile

import numpy as np
from dtaidistance import dtw_ndim
from measure import in_turn, table
from scipy.io import loadmat

import benchbox as api
from benchbox_plugins.classifiers.dtw import TimeWarping


def dataset(path):
    def load(name):
        with zipfile.ZipFile(path) as archive:
            return loadmat(io.BytesIO(archive.read(name)))["depth"].transpose(2, 0, 1) > 0

    with zipfile.ZipFile(path) as archive:
        files = {name.rpartition("/")[2][:11]: name for name in archive.namelist() if name.endswith("_sdepth.mat")}
    clips = [api.Clip(clip, clip[4:7], clip[:3], lambda name=name: load(name)) for clip, name in files.items()]
    return api.Dataset(clips, task="action", directional=True)


def rows(clips):
    for descriptor in ("hu", "rtransform"):
        sequences, _ = api.features(descriptor, dataset=clips, windows="clip", sequences=True)
        yield f"`{descriptor}`", sequences[0].shape[1], *compare(sequences, TimeWarping.band)


def compare(sequences, band):
    """One thread each, in processor time."""
    doubles, found = [sequence.astype(float) for sequence in sequences], {}

    def timed(name, function):
        start = time.thread_time()
        found[name] = function()
        return time.thread_time() - start

    ours, theirs = in_turn(
        lambda: timed("ours", lambda: TimeWarping(band=band, normalize=False).distances(sequences, sequences)),
        lambda: timed("theirs", lambda: dtw_ndim.distance_matrix_fast(doubles, window=band + 1, parallel=False)),
    )
    np.testing.assert_allclose(found["ours"], found["theirs"], rtol=1e-5)
    return f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}x"


if __name__ == "__main__":
    table("DTW", ["features", "width", "`dtw`", "dtaidistance", "ratio"], rows(dataset(sys.argv[1])))
