"""Every loader, into an empty cache and again."""

import os
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from measure import DATA, call, in_turn, table
from peers import loading

from benchbox.datasets.loading import load_dataset


def synthetic_files():
    """The mannequin, in the layouts of which no real copy is at hand."""
    data = load_dataset("mannequin:people=2:takes=4:height=576", None, ["label=walk"])
    for clip, masks in zip(data.clips, data.masks, strict=True):
        folder = Path(f"muhavi/WalkLeftToRight_Actor{int(clip.subject[1:])}_Camera3_Sample{clip.take}")
        video = Path(f"videos/{clip.subject}/walk/horizontalview_{clip.subject}_walk_a{clip.take}.avi")
        for parent in (folder, video.parent):
            parent.mkdir(parents=True, exist_ok=True)
        writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*"MJPG"), 25, (320, 240))
        for number, mask in enumerate(masks() * np.uint8(255)):
            cv2.imwrite(str(folder / f"{number}.png"), mask)
            small = cv2.resize(mask, (320, 240))[..., None] > 127
            writer.write(np.where(small, np.uint8([30, 30, 160]), np.uint8([90, 160, 120])))
        writer.release()


def first_and_later(name, path):
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, BENCHBOX_CACHE=empty):
        return call(load_dataset, name, path), call(load_dataset, name, path)


def rows():
    synthetic_files()
    shutil.unpack_archive(next((DATA / "casia-a").glob("*.zip")), "casia-a")
    [plain] = in_turn(lambda: call(lambda: sum(map(len, loading.load("casia-a")))))
    cases = [("mannequin", None), ("weizmann", None), ("casia-a", None), ("casia-a", "casia-a"), ("casia-b", None)]
    for name, path in [*cases, ("muhavi-14", "muhavi"), ("casia-action", "videos"), ("folder", "videos")]:
        [(first, later)] = in_turn(lambda name=name, path=path: first_and_later(name, path))
        frames = sum(masks.shape[0] for masks in load_dataset(name, path).masks)
        kind = {"casia-a": ", unpacked", "muhavi": ", synthetic images", "videos": ", synthetic video"}.get(path, "")
        ratios = f"{plain / first:.1f}x and {plain / later:.0f}x a `cv2.imread` loop" if name == "casia-a" else ""
        yield f"`{name}`{kind}", f"{frames:,}", f"{first:.2f} s", f"{later:.3f} s", ratios


def main():
    table("Loaders", ["", "frames", "first load", "later", ""], rows())
