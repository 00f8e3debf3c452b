"""benchbox's parallel map beside joblib's, in describing Weizmann on two cores."""

from functools import partial

import joblib
from joblib.externals.loky import get_reusable_executor
from measure import call, in_turn, table

from benchbox.datasets.loading import load_dataset
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.grids import single_recipe
from benchbox.extraction.clip_features import describe_clip
from benchbox.registry.discovery import Registry
from benchbox.runtime.parallel import Workers, threads


def ours(work, clips, nogil):
    return call(lambda: list(Workers(2).map(work, clips, nogil=nogil)))


def theirs(work, clips, prefer):
    with threads(1):  # Keeps BLAS and OpenCV to one thread, as ours does.
        seconds = call(joblib.Parallel(2, prefer=prefer), map(joblib.delayed(work), clips))
    get_reusable_executor().shutdown()  # A command finds no processes waiting.
    return seconds


def rows():
    data = load_dataset("weizmann")
    clips = [(clip.name, masks) for clip, masks in zip(data.clips, data.masks, strict=True)]
    for name in ("hu", "skeleton"):
        recipe = single_recipe(Experiment(descriptor=[name]), data, Registry())
        work = partial(describe_clip, recipe)
        work(clips[0])  # Loads its kernels.
        sides = [partial(theirs, work, clips, prefer) for prefer in ("threads", "processes")]
        yield (
            f"`{name}`",
            *(f"{seconds:.2f} s" for seconds in in_turn(partial(ours, work, clips, recipe.nogil), *sides)),
        )


def main():
    table("Parallel maps", ["", "ours", "joblib's threads", "joblib's processes"], rows())
