"""Loading CASIA-A with libraries alone: `python loading.py UNPACKED_FOLDER` prints the frames read and the seconds."""

import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np


def load(folder):
    """Each clip's masks in turn. Reading as grey is the quickest way that `imread` has."""
    clips = defaultdict(list)
    for file in sorted(map(str, Path(folder).rglob("*.png"))):
        clips[Path(file).parent].append(file)
    for files in clips.values():
        yield np.array([cv2.imread(file, cv2.IMREAD_GRAYSCALE) > 127 for file in files])


if __name__ == "__main__":
    start = time.perf_counter()
    print(sum(map(len, load(sys.argv[1]))), time.perf_counter() - start)
