import pickle
import zipfile
from collections import Counter

import cv2
import numpy as np
import pytest

from benchbox import InputError
from benchbox.datasets import loading
from benchbox.datasets.builtin.casia_gait import casia_a, casia_b
from benchbox.datasets.where import select_all
from benchbox.runtime import parallel, resources

NAMES = [
    f"{who}/{walk}/{view}" for who in ("074", "075") for walk in ("nm-04", "nm-05", "bg-01") for view in ("054", "090")
]


@pytest.fixture
def clips(make):
    return {name: make.walker(seed, frames=3) for seed, name in enumerate(NAMES)}


def images(make, clips, prefix=""):
    return {file: data for name, masks in clips.items() for file, data in make.pngs(prefix + name, masks, 9).items()}


@pytest.mark.parametrize("form", ["publisher", "tarballs", "tree", "doubled", "pickles", "zip and tree"])
def test_every_form_of_casia_b_gives_the_same_clips(make, clips, form):
    tree = images(make, clips)
    tarballs = {
        f"silh/{who}.tar.gz": make.tarred({name: data for name, data in tree.items() if name.startswith(who)})
        for who in ("074", "075")
    }
    files = {
        "publisher": {"GaitDatasetB-silh.zip": make.zipped(tarballs)},
        "tarballs": tarballs,
        "tree": tree,
        "doubled": {f"silh/{name[:3]}/{name}": data for name, data in tree.items()},
        "pickles": {f"{name}/{name[-3:]}.pkl": pickle.dumps(masks * np.uint8(255)) for name, masks in clips.items()},
        "zip and tree": tree | {"a.zip": make.zipped(tree)},
    }[form]
    dataset = casia_b(make.write(files), select_all)
    assert sorted(clip.name for clip in dataset.clips) == sorted(clips)
    assert all(np.array_equal(clip.load(), clips[clip.name]) for clip in dataset.clips)


def test_roles_recordings_and_what_is_missing(make, clips):
    clips["075/nm-05/090"][:] = False
    root = make.write(images(make, clips))
    (root / "075/cl-01/090").mkdir(parents=True)
    dataset = casia_b(root, select_all)
    found = {clip.name: clip for clip in dataset.clips}
    assert [found[name].role for name in NAMES[::2]] == ["fit"] * 3 + ["gallery", "probe", "probe"]
    assert len({clip.recording for clip in dataset.clips}) == 6
    blank = found["075/nm-05/090"]
    assert (blank.subject, blank.label, blank.view, blank.condition, blank.take) == ("075", "075", "090", "nm", "05")
    assert len(dataset.absent) == 2 * 2 * 10 - 12
    assert dataset.notes == ["Partial: 2 of 124 people, 2 of 11 views."]
    assert "fit" not in {clip.role for clip in casia_b(root, select_all, fit=73).clips}


def test_specks_are_blank_and_long_gaps_are_breaks(make):
    masks = make.walker()
    masks[:2] = False
    masks[0, 9, :39] = masks[1, 9, :40] = True
    dataset = casia_b(
        make.write(make.pngs("001/nm-01/090", masks[:4]) | make.pngs("001/nm-01/090", masks[4:], 50)), select_all
    )
    [clip] = dataset.clips
    assert not clip.load()[0].any() and np.array_equal(clip.load()[1:], masks[1:])
    assert clip.breaks == (4,) and "Frames missing: 45" in dataset.notes[-1]


def test_copies_that_disagree_are_refused(make):
    files = make.pngs("001/nm-01/090", make.walker(0)) | {
        "a.zip": make.zipped(make.pngs("001/nm-01/090", make.walker(1)))
    }
    with pytest.raises(InputError, match="both the clip 001/nm-01/090, but differ"):
        casia_b(make.write(files), select_all)


def test_one_dataset_given_as_another(make):
    root = make.write({"a.zip": make.zipped(make.pngs("fyc/00_1", make.walker()))})
    with pytest.raises(InputError, match=r"expected frames such as 001/nm-01.*use --dataset casia-a"):
        casia_b(root, select_all)
    assert [clip.name for clip in casia_a(root, select_all).absent] == ["fyc/00_2", "fyc/00_3", "fyc/00_4"]


def test_an_unfinished_download_is_named(make):
    with pytest.raises(InputError, match=r"It holds a\.zip\.part"):
        casia_a(make.write({"a.zip.part": b"PK"}), select_all)


@pytest.mark.slow
def test_real_casia_a(real_data):
    dataset = casia_a(real_data("casia-a"), select_all)
    assert Counter(clip.view for clip in dataset.clips) == {"00": 80, "45": 80, "90": 80}
    assert sum(clip.load.shape[0] for clip in dataset.clips) == 19135
    assert not dataset.absent and not dataset.notes
    with zipfile.ZipFile(next(real_data("casia-a").glob("*.zip"))) as archive:
        for clip in dataset.clips[::13]:
            names = sorted(name for name in archive.namelist() if f"/{clip.name}/" in name and name.endswith(".png"))
            plain = [cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), 0) > 127 for name in names]
            assert np.array_equal(clip.load(), plain)


@pytest.mark.slow
def test_real_casia_b(real_data):
    data = loading.load_dataset("casia-b", real_data("casia-b"), ["view=054,090"])
    assert Counter(clip.condition for clip in data.clips if clip.role == "probe") == {"nm": 200, "bg": 199, "cl": 200}
    assert {"079/bg-02/054", "088/nm-03/054", "088/nm-04/054"} < set(data.info.absent)


@pytest.mark.slow
def test_processes_decode_what_threads_do_and_name_a_bad_file(make, monkeypatch):
    monkeypatch.setattr(parallel, "MIN_SECONDS_FOR_PROCESSES", -1)
    clips = {f"{who:03}/nm-01/090": make.walker(who, frames=2) for who in range(1, 40)}
    files = images(make, clips)
    with resources.limit_cores(2):
        dataset = casia_b(make.write({"a.zip": make.zipped(files)}), select_all)
        assert [clip.name for clip in dataset.clips] == list(clips)
        assert all(np.array_equal(clip.load(), clips[clip.name]) for clip in dataset.clips)
        with pytest.raises(InputError, match=r"a\.zip/039/nm-01/090/9\.png: it is empty"):
            casia_b(make.write({"a.zip": make.zipped(files | {"039/nm-01/090/9.png": b""})}), select_all)
