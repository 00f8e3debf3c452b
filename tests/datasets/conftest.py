import io
import tarfile
import zipfile
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from benchbox.datasets import frames
from benchbox.datasets.read_settings import ReadSettings


def walker(seed=0, frames=6, height=48, width=64, step=3):
    """A figure that crosses the frame, different for each seed."""
    masks = np.zeros((frames, height, width), np.uint8)
    for t, mask in enumerate(masks):
        x = 10 + step * t % (width - 20)
        cv2.ellipse(mask, (x, height // 2), (5, height // 3), 0, 0, 360, 1, -1)
        mask[10 + seed % 13 : 14 + seed % 13, x : x + 7 + seed // 13 % 3] = 1
    return masks.astype(bool)


def pngs(folder, masks, start=1):
    return {
        f"{folder}/{start + t}.png": cv2.imencode(".png", mask * np.uint8(255))[1].tobytes()
        for t, mask in enumerate(masks)
    }


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(files, mode="w:gz"):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return file.getvalue()


def filmed(masks, seed=0):
    """The masks as a person in two colours before a textured wall, with sensor noise."""
    rng = np.random.default_rng(seed)
    wall = cv2.GaussianBlur(rng.integers(40, 200, (*masks.shape[1:], 3), np.uint8), (5, 5), 0)
    person = np.full_like(wall, (20, 30, 230))
    person[len(wall) // 2 :] = 220, 40, 20
    frames = np.where(masks[..., None], person, wall) + rng.normal(0, 2, (*masks.shape, 3))
    return frames.clip(0, 255).astype(np.uint8)


def encoded(frames, container="mp4", codec="libx264", pixels="yuv420p", times=None, prepare=None, options=None):
    """A video of masks or of RGB frames. `times` are in 25ths of a second, and `prepare` gets the stream."""
    with av.open(file := io.BytesIO(), "w", container) as video:
        stream = video.add_stream(codec, 25, options=options)
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *frames.shape[1:3], pixels
        if prepare:
            prepare(stream)
        for frame, time in zip(frames, times or range(len(frames)), strict=True):
            frame = frame * np.uint8(255) if frame.dtype == bool else frame
            kind = "rgb24" if frame.ndim == 3 else {1: "gray", 2: "gray16le"}[frame.itemsize]
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), kind)
            picture.pts = time
            video.mux(stream.encode(picture))
        video.mux(stream.encode())
    return file.getvalue()


def saved(image, kind="png", **options):
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def read(path, **parameters):
    return np.array(list(frames.iter_masks(path, ReadSettings.from_parameters("action", parameters))))


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.fixture
def make(tmp_path):
    """Makers of synthetic clips and of the files that hold them."""

    def write(files):
        for name, content in files.items():
            (path := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "data"

    def video(frames, codec="FFV1"):
        path = tmp_path / "made.avi"
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, frames.shape[2:0:-1])
        for frame in frames:
            writer.write(np.dstack([frame * np.uint8(255)] * 3) if frame.ndim == 2 else frame)
        writer.release()
        return path.read_bytes()

    makers = walker, pngs, npy, zipped, tarred, filmed, overlap, write, video, encoded, saved, read
    return SimpleNamespace(**{maker.__name__: maker for maker in makers})
