import io
import itertools
import struct
from collections import Counter

import numpy as np
import pytest
from scipy.io import savemat

from benchbox import InputError
from benchbox.datasets.loading import load_dataset


def depths(masks):
    """Synthetic depths over the whole range of the sensor, so that no threshold but 0 gives the masks."""
    return masks * np.random.default_rng(0).integers(1, 4000, masks.shape, np.uint16)


def mat(**variables):
    savemat(file := io.BytesIO(), {name: np.moveaxis(value, 0, -1) for name, value in variables.items()})
    return file.getvalue()


def binary(frames):
    count, rows, columns = frames.shape
    return struct.pack(f"<{3 + frames.size}i", count, columns, rows, *frames.flat)


@pytest.mark.parametrize("form", ["bin", "mat", "zip"])
def test_every_form_of_msr_action3d_gives_the_same_clip(make, form):
    files = {
        "bin": {"a20_s10_e02_sdepth.bin": binary(depths(make.walker()))},
        "mat": {"a20_s10_e02_sdepth.mat": mat(depth=depths(make.walker()))},
        "zip": {"a.zip": make.zipped({"Depth/a20_s10_e02_sdepth.bin": binary(depths(make.walker()))})},
    }[form]
    data = load_dataset("msr-action3d", make.write(files))
    [clip] = data.clips
    assert (clip.name, clip.subject, clip.label, clip.take) == ("a20_s10_e02", "10", "pick-up-and-throw", "2")
    assert np.array_equal(data.masks[0](), make.walker())
    assert data.notes == ["Partial: 1 of 10 people, 1 of 567 clips."]
    assert (len(data.info.absent), data.info.directional) == (59, False)


@pytest.mark.slow
def test_all_of_utd_mhad_among_its_other_files_lacks_nothing(make):
    names = [f"a{a}_s{s}_t{t}" for a, s, t in itertools.product(range(1, 28), range(1, 9), range(1, 5))]
    noise = np.random.default_rng(0).random((len(names), 2, 12, 12)) < 0.3
    files = {f"Depth/{name}_depth.mat": mat(d_depth=depths(masks)) for name, masks in zip(names, noise, strict=True)}
    for name in ("a8_s1_t4", "a23_s6_t4", "a27_s8_t4"):
        del files[f"Depth/{name}_depth.mat"]
    others = {"Skeleton/a1_s1_t1_skeleton.mat": b"", "Depth/a1_s1_t1_inertial.mat": b"", "RGB/a1_s1_t1_color.avi": b""}
    data = load_dataset("utd-mhad", make.write({"all.zip": make.zipped(files | others)}))
    assert (len(data.clips), data.info.absent, data.notes, data.info.directional) == (861, [], [], True)
    assert len({clip.label for clip in data.clips}) == 27

    del files["Depth/a2_s3_t4_depth.mat"]
    assert load_dataset("utd-mhad", make.write({"all.zip": make.zipped(files)})).info.absent == ["a2_s3_t4"]


@pytest.mark.parametrize(
    ("extension", "content", "message"),
    [
        ("bin", b"", "truncated"),
        ("bin", binary(np.zeros((2, 4, 4), int))[:-4], "truncated"),
        ("bin", binary(np.zeros((0, 4, 4), int)), "no frames"),
        ("bin", struct.pack("<3i", 10**6, 320, 240), "over the limit"),
        ("bin", binary(np.ones((2, 4, 4), int)), "a depth at most of its pixels"),
        ("mat", mat(other=np.zeros((2, 4, 4))), "depth or d_depth"),
        ("mat", mat(depth=np.zeros((4, 4))), r"\(H, W, T\)"),
        ("mat", mat(depth=np.zeros((2, 320, 240), np.uint8)), "on its side"),
    ],
    ids=range(8),
)
def test_bad_depth_maps_are_named(make, extension, content, message):
    with pytest.raises(InputError, match=f"a01_s01_e01_sdepth.{extension}.*{message}"):
        load_dataset("msr-action3d", make.write({f"a01_s01_e01_sdepth.{extension}": content}))


def test_the_other_depth_dataset_is_recognised(make):
    with pytest.raises(InputError, match="use --dataset utd-mhad"):
        load_dataset("msr-action3d", make.write({"a1_s1_t1_depth.mat": b""}))


@pytest.mark.slow
def test_the_real_msr_action3d(real_data):
    data = load_dataset("msr-action3d", real_data("msr-action3d"))
    assert (len(data.clips), sum(masks.usable for masks in data.masks), data.info.absent) == (567, 22_797, [])
    assert sorted(size for size in Counter(clip.recording for clip in data.clips).values() if size > 1) == [2, 2, 2, 4]


def test_two_real_clips_of_utd_mhad(real_data):
    data = load_dataset("utd-mhad", real_data("utd-mhad-sample"))
    assert [clip.label for clip in data.clips] == ["swipe-left", "squat"]
    assert [masks.shape for masks in data.masks] == [(48, 240, 320), (50, 240, 320)]
