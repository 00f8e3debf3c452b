import io
import subprocess
import sys

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from benchbox import InputError
from benchbox.datasets.builtin.weizmann import weizmann
from benchbox.datasets.where import select_all


def mat(**variables):
    savemat(file := io.BytesIO(), variables, do_compression=True)
    return file.getvalue()


@pytest.fixture
def publishers(make):
    names = "daria_wave1", "lena_run1", "lena_run2"
    fields = {name: make.walker(seed).transpose(1, 2, 0) for seed, name in enumerate(names)}
    return mat(aligned_masks={name: masks[:9] for name, masks in fields.items()}, original_masks=fields)


@pytest.mark.parametrize("place", ["", "a", "a/classification_masks.mat", "b.zip"])
def test_the_file_its_folder_or_an_archive(make, publishers, place):
    files = {
        "a/classification_masks.mat": publishers,
        "a/aa.mat": mat(x=1),
        "b.zip": make.zipped({"c.mat": publishers}),
    }
    dataset = weizmann(make.write(files) / place, select_all)
    assert [(clip.name, clip.subject, clip.label, clip.take) for clip in dataset.clips] == [
        ("daria_wave1", "daria", "wave1", "1"),
        ("lena_run1", "lena", "run", "1"),
        ("lena_run2", "lena", "run", "2"),
    ]
    assert np.array_equal(dataset.clips[2].load(), make.walker(2))
    assert (len(dataset.absent), dataset.notes) == (20, ["Partial: 2 of 9 people, 3 of 93 clips."])


def test_bad_files_are_named(make, publishers):
    cases = {
        b"": "truncated",
        publishers[:-50]: "truncated",
        publishers[:200]: "truncated|no struct",
        b"<html>" * 50: r"not a \.mat file",
        b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM": "truncated",
        mat(scores=np.eye(2)): "no struct 'original_masks'",
        mat(original_masks=np.eye(2)): "no struct 'original_masks'",
        mat(original_masks={"daria_walk": "text"}): "daria_walk: expected masks",
        mat(original_masks={"other": np.ones((2, 2, 2))}): "other: expected the name",
    }
    for content, cause in cases.items():
        with pytest.raises(InputError, match=rf"a\.mat.*({cause})"):
            weizmann(make.write({"a.mat": content}), select_all)


def test_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match=r"expected classification_masks\.mat.*It is empty"):
        weizmann(tmp_path, select_all)


@pytest.mark.slow
def test_a_remembered_dataset_needs_no_scipy(make, publishers):
    weizmann(root := make.write({"a.mat": publishers}), select_all)
    code = "import sys, benchbox.datasets.loading as it; it.load_dataset('weizmann', sys.argv[1]); print(*sys.modules)"
    assert "scipy" not in subprocess.check_output([sys.executable, "-c", code, root], text=True).split()


def test_videos_take_the_nearest_empty_scene(make):
    walking, waving = make.walker(frames=30), make.walker(step=0)
    root = make.write(
        {
            "walk.zip": make.zipped({"daria_walk.avi": make.video(make.filmed(walking))}),
            "wave1.zip": make.zipped({"daria_wave1.avi": make.video(make.filmed(waving))}),
            "jack/eli_jack.avi": make.video(
                np.where(waving[..., None], np.uint8(255), make.filmed(waving)[..., :1] // [4, 4, 1]).astype(np.uint8)
            ),
        }
    )
    with pytest.raises(InputError, match=r"eli_jack\.avi.*add background videos"):
        weizmann(root, select_all)
    make.write({"bg_015.avi": make.video((make.filmed(waving & False)[..., :1] // [4, 4, 1]).astype(np.uint8))})
    for clip in weizmann(root, select_all).clips:
        assert make.overlap(clip.load(), walking if clip.label == "walk" else waving) > 0.9
    with pytest.raises(InputError, match=r"no \.mat file"):
        weizmann(root, select_all, source="masks")


@pytest.mark.slow
def test_the_real_masks(real_data):
    dataset = weizmann(real_data("weizmann"), select_all)
    fields = loadmat(next(real_data("weizmann").glob("*.mat")), simplify_cells=True)["original_masks"]
    assert (len(dataset.clips), len({clip.label for clip in dataset.clips})) == (93, 10)
    assert not dataset.absent and not dataset.notes
    assert all(np.array_equal(clip.load(), fields[clip.name].transpose(2, 0, 1)) for clip in dataset.clips)
