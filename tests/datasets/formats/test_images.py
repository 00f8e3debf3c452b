import io

import numpy as np
import pytest
import tifffile
from PIL import Image

from benchbox import InputError
from benchbox.datasets.folder import folder
from benchbox.datasets.where import select_all

STORED = {
    1: lambda image: image,
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: np.transpose,
    6: np.rot90,
    7: lambda image: np.rot90(image, 2).T,
    8: lambda image: np.rot90(image, -1),
}
"""How an upright picture is stored under each EXIF orientation."""


def tiff(array):
    tifffile.imwrite(file := io.BytesIO(), array, photometric="minisblack")
    return file.getvalue()


def animation(make, masks, kind, **options):
    first, *rest = (Image.fromarray(mask * np.uint8(255)) for mask in masks)
    return make.saved(first, kind, save_all=True, append_images=rest, **options)


@pytest.mark.parametrize("kind", ["jpeg", "png", "tiff", "webp"])
def test_all_orientations_come_out_upright(make, kind):
    masks, files = make.walker(frames=8), {}
    for (orientation, store), mask in zip(STORED.items(), masks, strict=True):
        exif = Image.Exif()
        exif[0x0112] = orientation
        files[f"{orientation}.{kind}"] = make.saved(
            store(mask * np.uint8(255)), kind, exif=exif, quality=95 if kind in ("jpeg", "webp") else None
        )
    assert np.array_equal(make.read(make.write(files)), masks)


@pytest.mark.parametrize("dtype", [bool, "i1", ">u2", "i4", "u4", "i8", "f2", "f4", "f8"])
def test_tiff_of_any_number(make, dtype):
    masks = make.walker()
    root = make.write(
        {f"a/{t}.tif": tiff(mask.astype(dtype)) for t, mask in enumerate(masks)} | {"b.tif": tiff(masks.astype(dtype))}
    )
    assert np.array_equal(make.read(root / "a"), masks)
    assert np.array_equal(make.read(root / "b.tif"), masks)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("kind", "options"), [("tiff", {"compression": "tiff_lzw"}), ("gif", {}), ("png", {}), ("webp", {"lossless": True})]
)
def test_a_file_of_many_frames_is_a_clip(make, kind, options, packed):
    clips = {f"ann/walk/{take}": make.walker(take) for take in (1, 2)}
    clips["ann/walk/1"][0] = False
    files = {f"{name}.{kind}": animation(make, masks, kind, **options) for name, masks in clips.items()}
    dataset = folder(make.write({"a.zip": make.zipped(files)} if packed else files), select_all)
    assert [clip.name for clip in dataset.clips] == list(clips)
    assert all(np.array_equal(clip.load(), clips[clip.name]) for clip in dataset.clips)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["tiff", "gif", "png", "webp", "float64"])
@pytest.mark.parametrize("share", [0.5, 0.77, 0.95])
def test_a_cut_off_animation_is_refused(make, kind, share):
    masks = make.walker(frames=12)
    name, whole = ("a.tif", tiff(masks * 1.0)) if kind == "float64" else (f"a.{kind}", animation(make, masks, kind))
    with pytest.raises(InputError, match=f"{name}.*cut off"):
        make.read(make.write({name: whole[: int(share * len(whole))]}) / name)


def test_an_animation_among_single_frames_is_refused(make):
    root = make.write(make.pngs("a", make.walker()) | {"a/7.png": animation(make, make.walker(), "png")})
    with pytest.raises(InputError, match=r"7\.png holds several frames"):
        make.read(root)
