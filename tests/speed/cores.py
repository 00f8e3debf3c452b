"""What a second core gains in describing, on a short job and a long one."""

import shutil
from functools import partial
from pathlib import Path

from descriptors import untrained_descriptor_names
from measure import in_turn, table
from scale import eleven_views

from benchbox.datasets.loading import load_dataset
from benchbox.experiments.experiment import Experiment
from benchbox.experiments.running import choose_single_recipe
from benchbox.extraction.extractor import Extractor
from benchbox.registry.discovery import Registry
from benchbox.runtime.executor import open_executor

JOBS = (3, 15)
"""Seconds of one core's work, or all of the clips if that is less."""
TRIAL = 200


def describing(recipe, data, clips, jobs):
    """Seconds, as a result records them: with reading the masks, starting any processes and writing the features."""
    with open_executor(jobs, cached=False) as place:
        return Extractor(recipe, data, range(clips), place.workers, cached=False).extract(place.folder).seconds


def rows():
    eleven_views(folder := Path("eleven"))
    data, registry = load_dataset("casia-b", folder), Registry()
    shutil.rmtree(folder)
    for name in untrained_descriptor_names():
        seconds = partial(describing, choose_single_recipe(Experiment(descriptor=[name]), data, registry), data)
        seconds(1, 1)  # Loads its kernels.
        pace, row = seconds(TRIAL, 1) / TRIAL, [f"`{name}`"]
        for job in JOBS:
            clips = min(round(job / pace), len(data.clips))
            one, two = in_turn(partial(seconds, clips, 1), partial(seconds, clips, 2))
            row += [f"{one:.1f} s", f"{one / two:.2f}x"]
        yield row


def main():
    table("Two cores", ["", "short job, one core", "gain", "long job, one core", "gain"], rows())
