"""Whole commands, each for the second time."""

from pathlib import Path

import cv2
import numpy as np
from measure import DATA, benchbox, table

from benchbox.datasets import frames

BOARDS = Path(__file__).absolute().parents[2] / "leaderboards"
FOURIER = "run --dataset weizmann --descriptor fourier"


def long_video(path, repeats):
    """The real video, back and forth."""
    colours = list(frames.iter_colour_frames(DATA / "video/dog_walker.avi"))
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), 25, colours[0].shape[1::-1])
    for frame in (colours + colours[::-1]) * repeats:
        writer.write(np.ascontiguousarray(frame))
    writer.release()
    return 2 * repeats * len(colours)


def rows():
    for name in ("fourier", "hu"):
        benchbox("run", "--dataset", "weizmann", "--descriptor", name, "--out", name)
    [first], [second] = Path("fourier").iterdir(), Path("hu").iterdir()
    count = long_video("long.mp4", 14)
    lines = {
        "`list`": "list",
        "`run --descriptor fourier+hu`": f"{FOURIER}+hu",
        "`--track learned`": f"{FOURIER} --track learned",
        "`--classifier dtw`": f"{FOURIER} --classifier dtw",
        "`--classifier svm`": f"{FOURIER} --classifier svm",
        "`--transform codebook`": f"{FOURIER} --transform codebook",
        "`compare`": f"compare {first} {second}",
        "`compare --results`": f"compare meh hu --results {BOARDS / 'msr-action3d'} --track own",
        "`benchmark`, on one board": f"benchmark --descriptor zernike:degree=8 --boards {BOARDS / 'kimia-99'}",
        "`features`, to a CSV file": "features --dataset weizmann --descriptor fourier --out features.csv",
        "`errors`": f"errors {second} --out errors.pdf",
        "`fit`": "fit --dataset weizmann --out model",
        f"`predict --model`, {count:,} frames": "predict long.mp4 --model model",
    }
    for name, line in lines.items():
        benchbox(*line.split())
        yield name, benchbox(*line.split())
    yield "`leaderboard leaderboards/casia-b`", benchbox("leaderboard", BOARDS / "casia-b")


def main():
    table("Other commands", ["", "cost"], rows())
